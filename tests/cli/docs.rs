//! Runs the commands in the manual, and checks the output shown under them.
//!
//! A `console` block is one command and its output, or the start of it if `...` follows. An `sh`
//! block is commands that must succeed. `SNAPSHOTS=overwrite cargo test -p maybeset-tests --test
//! cli docs` rewrites the output and the images.

use std::{fs, path::Path};

use snapbox::{Data, assert_data_eq};

use crate::support::*;

/// Prefixes of commands that are not run. The first takes a gigabyte and a minute or more. The
/// second needs a server, and `tests/redis` covers it.
const SKIPPED_COMMANDS: [&str; 2] = ["maybeset compare --keys 1B", "maybeset redis "];

/// Lines that start otherwise are shown and not run.
const PROGRAMS: [&str; 4] = ["maybeset ", "seq ", "head ", "printf "];

const ELISION: &str = "...\n";

fn check_page(page: &str) {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let directory = TestDirectory::new();
    directory.write("ids.txt", list_users(0..10_000));
    directory.write("others.txt", list_users(10_000..50_000));
    directory.write("events.csv", format!("user\n{}", list_users(9_000..11_000)));
    for name in ["users", "visitors", "hosts", "more-hosts"] {
        directory.write(&format!("{name}.txt"), list_users(0..1_000));
    }
    directory.write("numbers.txt", "7\n42\n");
    directory.write("orders.csv", "order,user_id\n1,42\n2,43\n");
    fs::create_dir_all(directory.path("docs/images")).unwrap();

    let text = fs::read_to_string(docs.join(page)).unwrap();
    let mut command_count = 0;
    let mut run_line = |line: &str| {
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
        let is_run = starts_with_any(&PROGRAMS) && !starts_with_any(&SKIPPED_COMMANDS);
        command_count += usize::from(is_run);
        is_run.then(|| {
            let run = Run::of(&mut directory.shell(line));
            assert_eq!(run.code, Some(0), "{line}: {}", run.stderr);
            run.stdout + &run.stderr
        })
    };
    let parts = text.split("```").map(|part| {
        if let Some(lines) = part.strip_prefix("sh\n") {
            lines.lines().for_each(|line| drop(run_line(line)));
        }
        let transcript = part
            .strip_prefix("console\n$ ")
            .and_then(|block| block.split_once('\n'));
        let rerun = transcript.and_then(|(command, shown)| {
            let output = truncate_to_shown(shown, run_line(command)?);
            Some(format!("console\n$ {command}\n{output}"))
        });
        rerun.unwrap_or(part.into())
    });
    let rerun = Vec::from_iter(parts).join("```");
    assert!(command_count > 0);
    assert_matches_file(rerun, &docs.join(page));

    for image in fs::read_dir(directory.path("docs/images"))
        .unwrap()
        .map(Result::unwrap)
    {
        let drawn = fs::read_to_string(image.path()).unwrap();
        assert_matches_file(drawn, &docs.join("images").join(image.file_name()));
    }
}

/// Returns all of `output` or, if `shown` is truncated, as many paragraphs as `shown` has.
fn truncate_to_shown(shown: &str, output: String) -> String {
    if !shown.ends_with(ELISION) {
        return output;
    }
    let paragraphs = output.split("\n\n").take(shown.split("\n\n").count());
    format!("{}\n{ELISION}", Vec::from_iter(paragraphs).join("\n\n"))
}

#[track_caller]
fn assert_matches_file(content: String, path: &Path) {
    let file = Data::read_from(path, Some(snapbox::data::DataFormat::Text));
    assert_data_eq!(content, file.raw());
}

#[test]
fn readme() {
    check_page("../README.md");
}

#[test]
fn cli() {
    check_page("cli.md");
}

#[test]
fn theory() {
    check_page("theory.md");
}

#[test]
fn interop() {
    check_page("interop.md");
}

#[test]
fn choosing() {
    check_page("choosing.md");
}

#[test]
fn the_readme_shows_the_real_table_apart_from_its_times() {
    let strip_timings = |table: &str| {
        let rows = table.lines().filter(|line| line.contains("  agrees "));
        Vec::from_iter(rows.map(|row| {
            let cells = Vec::from_iter(row.split_whitespace());
            cells[..cells.len() - 2].join(" ")
        }))
    };
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_maybeset-under-test"))
        .arg("compare")
        .env_remove("COLUMNS")
        .output()
        .unwrap();
    let shown = strip_timings(include_str!("../../README.md"));
    assert!(!shown.is_empty());
    assert_eq!(
        shown,
        strip_timings(&String::from_utf8(output.stdout).unwrap())
    );
}
