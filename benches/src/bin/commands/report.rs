//! The results as Markdown.

use std::thread;

use maybeset::sizing::Grouped;
use maybeset_benches::page;

use crate::{
    jobs::{Results, UsagePair},
    process::Usage,
};

pub(crate) fn format_section(results: &Results) -> String {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    format!(
        "{}, {cores} cores, against {}. {} rows or lines, {} members to join, and {} keys in the filter.\n\n{}\n{}",
        page::describe_machine(),
        results.peers,
        Grouped(results.rows),
        Grouped(results.members),
        Grouped(results.filter_keys),
        format_usages(results),
        format_figures(results),
    )
}

fn format_usages(results: &Results) -> String {
    let cell = |usage: Usage| {
        let mebibytes = usage.peak_bytes as f64 / f64::from(1 << 20);
        format!("{:.2} s | {mebibytes:.0} MiB", usage.seconds)
    };
    let row = |job: &str, peer, usages: UsagePair| {
        format!(
            "| {job} | {} | {peer} | {} |\n",
            cell(usages.native),
            cell(usages.peer)
        )
    };
    let mut table = String::from("| Job | Time | Memory | Peer | Its time | Its memory |\n");
    table += "|---|--:|--:|---|--:|--:|\n";
    for &(format, usages) in &results.joins {
        table += &row(&format!("`join`, {}", format.name()), "Polars", usages);
    }
    table += &row("`filter`", "DCSO bloom", results.filter);
    table + &row("`build`", "DCSO bloom", results.build)
}

fn format_figures(results: &Results) -> String {
    let mut table = String::from("| Figure | Measured |\n|---|--:|\n");
    let mut row = |figure: &str, value: f64, unit: &str| {
        table += &format!("| {figure} | {value:.2}{unit} |\n");
    };
    let speed = |usages: UsagePair| usages.peer.seconds / usages.native.seconds;
    let memory = |one: Usage, other: Usage| one.peak_bytes as f64 / other.peak_bytes as f64;

    for &(format, usages) in &results.joins {
        let figure = format!("`join`, {}: speed against Polars", format.name());
        row(&figure, speed(usages), "x");
    }
    let (join, filter, build) = (results.joins[0].1, results.filter, results.build);
    row(
        "`join`, CSV: Polars' memory against ours",
        memory(join.peer, join.native),
        "x",
    );

    let lines_per_second = results.rows as f64 / filter.native.seconds;
    row("`filter`: lines per second", lines_per_second / 1e6, "M");
    row("`filter`: speed against DCSO bloom", speed(filter), "x");
    row("`build`: speed against DCSO bloom", speed(build), "x");
    for (keys, usage) in [("once", build.native), ("twice", results.repeated_build)] {
        let beyond = usage.peak_bytes.saturating_sub(results.filter_bytes) as f64;
        let figure = format!("`build`, each key {keys}: memory per key beyond the filter");
        row(&figure, beyond / results.filter_keys as f64, " B");
    }
    row(
        "`filter`, one key: the whole process",
        1e3 * results.one_key_seconds,
        " ms",
    );

    for (command, all, tenth) in [
        ("join", join.native, results.short_join),
        ("filter", filter.native, results.short_filter),
    ] {
        let figure = |label| format!("`{command}`, ten times the rows: {label}");
        row(&figure("time"), all.seconds / tenth.seconds, "x");

        row(&figure("memory"), memory(all, tenth), "x");
    }
    table
}
