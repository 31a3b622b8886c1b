//! The Markdown tables.

use clap::ValueEnum;

use super::{
    Results,
    ratios::{Speedups, best_time},
};
use crate::{
    contenders::Role,
    extras::Extra,
    grid::{Family, Operation, Row},
};

/// Formats a Markdown table.
pub fn format_table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: String| format!("| {cells} |\n");
    let rule = format!("|{}\n", "---|".repeat(header.len()));
    let body = String::from_iter(rows.into_iter().map(|row| line(row.join(" | "))));
    line(header.join(" | ")) + &rule + &body
}

/// Formats `ratio`, rounded down so that 0.999 is never shown as 1.00.
pub fn format_ratio(ratio: f64) -> String {
    format!("{:.2}x", (ratio * 100.0).floor() / 100.0)
}

/// Formats a key count, as in `10K` or `1M`.
pub fn format_count(keys: usize) -> String {
    match keys {
        1_000_000.. => format!("{}M", keys as f64 / 1e6),
        _ => format!("{}K", keys as f64 / 1e3),
    }
}

/// Returns the geometric mean and the minimum of the speedups in each comparison.
pub(super) fn format_summary(results: &Results) -> String {
    let mut lines = Vec::new();
    let mut add_line = |label: String, roles, include: &dyn Fn(&Row, Operation) -> bool| {
        if let Some(speedups) = Speedups::collect(&results.rows, roles, include) {
            lines.push(vec![
                label,
                format_ratio(speedups.mean()),
                format_ratio(speedups.min()),
            ]);
        }
    };
    for (role, calls) in [(Role::Batch, "batch"), (Role::Single, "single-key")] {
        for &family in Family::value_variants() {
            let label = format!(
                "`{}` {calls} calls against {}",
                family.name(),
                family.peer()
            );
            add_line(label, (role, Role::Peer), &|row, _| {
                row.case.family == family
            });
        }
    }
    for family in [Family::Bloom, Family::Blocked] {
        for (suffix, max_keys) in [("", usize::MAX), (", 10K and 1M keys", 1_000_000)] {
            let label = format!("`{}` against Boost.Bloom{suffix}", family.name());
            add_line(label, (Role::Batch, Role::Boost), &|row, _| {
                row.case.family == family && row.case.keys <= max_keys
            });
        }
    }
    let label = "`blocked` queries against the limit, 100M keys".into();
    add_line(label, (Role::Batch, Role::Limit), &|row, _| {
        row.case.keys >= 100_000_000
    });
    let label = "`dyn Filter` against the concrete type".into();
    add_line(label, (Role::Dynamic, Role::Batch), &|_, _| true);
    for (work, is_build) in [("queries", false), ("Bloom builds", true)] {
        let label = format!("Two threads against one, {work}");
        add_line(label, (Role::Threads, Role::Batch), &|_, operation| {
            (operation == Operation::Build) == is_build
        });
    }
    let summary = format_table(&["Speed of", "Geometric mean", "Worst cell"], lines);
    format!("Measured on {}.\n\n{summary}", results.machine)
}

pub(super) fn format_headline(results: &Results) -> String {
    let lines = Family::value_variants().iter().map(|&family| {
        let mean = |roles| {
            let speedups =
                Speedups::collect(&results.rows, roles, |row, _| row.case.family == family);
            speedups.map_or(String::new(), |speedups| format_ratio(speedups.mean()))
        };
        let roles = [
            (Role::Batch, Role::Peer),
            (Role::Avx2, Role::Peer),
            (Role::Single, Role::Peer),
            (Role::Batch, Role::Boost),
        ];
        [format!("`{}`", family.name()), family.peer().into()]
            .into_iter()
            .chain(roles.map(mean))
            .collect()
    });
    let header = [
        "Filter",
        "Rust peer",
        "Batch calls",
        "The same, on AVX2",
        "Single-key calls",
        "Batch, against Boost.Bloom",
    ];
    format!(
        "{}\nMeasured on {}.\n",
        format_table(&header, lines),
        results.machine
    )
}

pub(super) fn format_extras(extras: &[Extra]) -> String {
    let megabytes = |bytes: u64| format!("{:.1} MB", bytes as f64 / 1e6);
    let lines = extras.iter().map(|extra| {
        let tiny =
            |[native, peer]: [f64; 2]| format!("{native:.0} ns ({})", format_ratio(peer / native));
        let [peak, end] = extra
            .resident_bytes
            .map(|bytes| bytes.map(megabytes))
            .unwrap_or_default();
        vec![
            format!("`{}`", extra.kind),
            format!("{:.0} ns", extra.sizing_nanos),
            extra.tiny_nanos.map(tiny).unwrap_or_default(),
            megabytes(extra.table_bytes),
            end,
            peak,
            format!("{:.1} GB/s", extra.verify_speed / 1e9),
            format!("{:.1} GB/s", extra.load_speed / 1e9),
        ]
    });
    let header = [
        "Kind",
        "Sizing",
        "100-key filter",
        "Table",
        "Resident",
        "Peak",
        "Verify",
        "Load",
    ];
    format_table(&header, lines)
}

pub(super) fn format_grid(rows: &[Row]) -> String {
    let header = [
        "Keys",
        "Type",
        "Requested",
        "Library",
        "Build",
        "Absent",
        "Half present",
        "Rate",
        "Bits per key",
    ];
    let sections = Family::value_variants().iter().filter_map(|&family| {
        let mut shown = Vec::from_iter(
            rows.iter()
                .filter(|row| row.case.family == family && row.role != Role::Dynamic),
        );
        shown.sort_by_key(|row| row.case.keys);
        let table = format_table(&header, shown.iter().map(|row| format_grid_line(rows, row)));
        (!shown.is_empty()).then(|| {
            format!(
                "<details><summary>{}</summary>\n\n{table}\n</details>\n",
                family.name()
            )
        })
    });
    Vec::from_iter(sections).join("\n")
}

fn format_grid_line(rows: &[Row], row: &Row) -> Vec<String> {
    let (library, against) = match row.role {
        Role::Batch => ("maybeset, batch", Some(Role::Peer)),
        Role::Avx2 => ("maybeset, batch on AVX2", Some(Role::Peer)),
        Role::Single => ("maybeset, single", Some(Role::Peer)),
        Role::Threads => ("maybeset, two threads", Some(Role::Batch)),
        _ => (&row.name[..], None),
    };
    let cell = |operation| {
        let Some(time) = row.time(operation) else {
            return String::new();
        };
        match against.and_then(|role| best_time(rows, row, role, operation)) {
            Some(peer) if peer < time => format!("{time:.2} (**{}**)", format_ratio(peer / time)),
            Some(peer) => format!("{time:.2} ({})", format_ratio(peer / time)),
            None => format!("{time:.2}"),
        }
    };
    let rate = match row.role {
        Role::Limit => String::new(),
        _ => format!("{:.4}%", 100.0 * row.measured_rate),
    };
    let case = [
        format_count(row.case.keys),
        row.key_type.clone(),
        format!("{}%", 100.0 * row.case.rate),
        library.into(),
    ];
    [
        &case[..],
        &Operation::ALL.map(cell),
        &[rate, format!("{:.1}", row.bits_per_key)],
    ]
    .concat()
}
