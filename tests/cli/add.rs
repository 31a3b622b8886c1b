//! `maybeset add`.

use std::io::{BufRead, BufReader};

use crate::support::*;

#[test]
fn adding_gives_the_filter_that_all_the_keys_would_have() {
    let directory = TestDirectory::new();
    directory
        .write("a", list_users(0..30_000))
        .write("b", list_users(20_000..60_000));
    let flags = "--capacity 60K --seed 9 --note March";
    let whole = directory.build_filter(&format!("a b {flags}"));
    for add in ["add built.mbs b", "add built.mbs b --print-new"] {
        directory.build_filter(&format!("a {flags}"));
        directory.run(add).summary();
        assert!(directory.read_bytes("built.mbs") == whole, "{add}");
    }
}

#[test]
fn each_new_key_is_printed_once() {
    let directory = TestDirectory::new();
    directory.write("old", list_users(0..100));
    directory.write("rows", format!("id\n{}", list_users(50..30_000).repeat(2)));
    for flags in ["", "--kind bloom", "--kind cuckoo", "--kind scalable"] {
        directory.build_filter(&format!("old --capacity 40K --fp 1e-8 {flags}"));
        let add = "add built.mbs rows -c id --print-new";
        assert!(
            directory.run(add).rows() == list_users(100..30_000),
            "{flags}"
        );
        assert_eq!(directory.run("add built.mbs old --print-new").rows(), "");
    }
}

#[test]
fn if_the_output_fails_nothing_is_remembered() {
    let directory = TestDirectory::new();
    let empty = directory.write("keys", "a\n").build_filter("--capacity 10");
    let mut add = directory.command("add built.mbs keys --print-new");
    Run::of(add.stdout(closed_pipe())).assert_error(&["built.mbs is unchanged", "standard output"]);
    #[cfg(target_os = "linux")]
    Run::of(add.stdout(std::fs::File::create("/dev/full").unwrap())).assert_error(&["No space"]);
    assert!(directory.read_bytes("built.mbs") == empty);
}

#[test]
fn a_kill_leaves_the_old_file_and_no_lock() {
    let directory = TestDirectory::new();
    let empty = directory.build_filter("--capacity 10");
    let mut running = directory.start("add built.mbs --print-new");
    running.send("a\n");
    assert_eq!(running.read_line(), "a");
    running.child.kill().unwrap();
    running.finish();
    assert!(directory.read_bytes("built.mbs") == empty);
    directory.run("add built.mbs").summary();
    assert_eq!(directory.list_names(), ["built.mbs"]);
}

#[test]
fn an_add_waits_for_another_and_sees_its_keys() {
    let directory = TestDirectory::new();
    directory.build_filter("--capacity 10 --fp 1e-9");
    let mut first = directory.start("add built.mbs --print-new");
    first.send("a\n");
    assert_eq!(first.read_line(), "a");

    let mut second = directory.start("add built.mbs --print-new");
    let mut remarks = BufReader::new(second.child.stderr.take().unwrap()).lines();
    assert_contains(&remarks.next().unwrap().unwrap(), &["waiting", "built.mbs"]);
    second.send("a\nb\n");
    assert_eq!(first.finish(), Some(0));
    assert_eq!(second.read_line(), "b");
    assert_eq!(second.finish(), Some(0));
}

#[test]
fn adds_at_the_same_time_lose_nothing() {
    let directory = TestDirectory::new();
    let whole = directory
        .write("all", list_users(0..12_000))
        .build_filter("all");
    directory.build_filter("--capacity 12K");
    std::thread::scope(|scope| {
        for part in 0..12 {
            let directory = directory.write(
                &part.to_string(),
                list_users(1_000 * part..1_000 * (part + 1)),
            );
            let add = move || directory.run(&format!("add built.mbs {part}"));
            scope.spawn(move || assert_eq!(add().code, Some(0)));
        }
    });
    assert!(directory.read_bytes("built.mbs") == whole);
}

#[test]
fn a_filter_is_not_overfilled() {
    let directory = TestDirectory::new();
    directory
        .write("a", list_users(0..10_000))
        .write("b", list_users(10_000..20_000));
    for (kind, parts) in [
        ("blocked", ["would hold about", "--capacity 2"]),
        ("cuckoo", ["sized for 10,000 keys", "--capacity 1"]),
        ("fuse", ["fuse filter", "build it again"]),
    ] {
        directory.build_filter(&format!("a --kind {kind}"));
        directory.assert_refused("add built.mbs b", &parts);
    }
    directory.run("build -o empty.mbs").summary();
    directory.assert_refused("add empty.mbs a", &["--capacity"]);
    directory.build_filter("a");
    directory.run("add built.mbs a").summary();
    directory.build_filter("a --kind scalable");
    directory.run("add built.mbs b").summary();
    assert_eq!(directory.count_rows("filter built.mbs a b"), 20_000);
}

#[test]
fn printing_stops_when_the_filter_is_overfull_and_not_when_the_input_ends() {
    let directory = TestDirectory::new();
    directory.build_filter("--capacity 100");
    let mut running = directory.start("add built.mbs --print-new");
    running.send(&list_users(0..300));
    let _still_open = running.child.stdin.take();
    assert_eq!(running.finish(), Some(2));
}

#[test]
fn filter_without_a_capacity_is_not_filled_past_what_its_hash_count_suits() {
    let directory = TestDirectory::new();
    directory
        .write("few", list_users(0..700))
        .write("many", list_users(0..100_000));
    for (size, format) in [
        ("--memory 1KB", ""),
        ("--memory 1KB --kind bloom", ""),
        (
            "--capacity 800 --format spark",
            "--format spark --key-type text",
        ),
        (
            "--bits 8000 --hashes 7 --format hadoop",
            "--format hadoop --key-type text",
        ),
    ] {
        directory.build_filter(size);
        directory
            .run(&format!("add built.mbs few {format}"))
            .summary();
        for flags in ["", "--print-new"] {
            directory.assert_refused(
                &format!("add built.mbs many {format} {flags}"),
                &["hash count suit", "--capacity"],
            );
        }
    }
}

#[test]
fn cuckoo_filter_of_a_given_size_has_the_capacity_of_that_size() {
    let directory = TestDirectory::new();
    directory
        .write("keys", list_users(0..2))
        .build_filter("--kind cuckoo --memory 1MB");
    directory.run("add built.mbs keys").summary();
    let advice = directory
        .run("size --kind cuckoo --memory 1MB --json")
        .json();
    assert_eq!(
        directory.read_info("built.mbs")["capacity"],
        advice["rows"][0]["keys"]
    );
}
