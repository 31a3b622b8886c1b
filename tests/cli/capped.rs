//! Under a limit on address space, what does not fit is an error and not an abort.
#![cfg(target_os = "linux")]

use xxhash_rust::xxh3::xxh3_64;

use crate::support::*;

#[track_caller]
fn assert_refused_within_1_gb(directory: &TestDirectory, script: &str, parts: &[&str]) {
    let mut shell = directory.shell(&format!("ulimit -v 1000000 && {script}"));
    Run::of(&mut shell).assert_error(parts);
}

#[test]
fn an_oversized_request_is_refused() {
    let directory = prepare_filter();
    let kinds = ["bit-array", "bloom", "blocked", "cuckoo", "scalable"];
    let kinds = kinds.map(|kind| format!("--kind {kind}"));
    let formats = ["spark", "guava", "redisbloom"].map(|format| format!("--format {format}"));
    for choice in kinds.iter().chain(&formats) {
        let script = format!("maybeset build keys -o large --capacity 5B {choice}");
        assert_refused_within_1_gb(&directory, &script, &["cannot allocate", "fewer keys"]);
    }
    assert_eq!(directory.list_names(), ["built.mbs", "keys"]);
}

#[test]
fn a_header_that_claims_gigabytes_is_refused() {
    let directory = prepare_filter();
    // The count of bits is at offset 48, and the header ends in its checksum.
    let mut lying = directory.build_filter("keys --kind bloom");
    lying[48..56].copy_from_slice(&(1u64 << 37).to_le_bytes());
    let checksum = xxh3_64(&lying[..120]);
    lying[120..128].copy_from_slice(&checksum.to_le_bytes());
    directory.write("maybeset", lying);
    directory.write("spark", b"\0\0\0\x01\0\0\0\x07\x7f\xff\xff\xffshort");
    directory.write("guava", b"\x01\x07\x7f\xff\xff\xffshort");
    for format in ["maybeset", "spark", "guava"] {
        let file = format!("{format} --format {format}");
        for command in [
            format!("info {file}"),
            format!("filter {file} keys --key-type text"),
            format!("add {file} keys --key-type text"),
        ] {
            assert_refused_within_1_gb(&directory, &format!("maybeset {command}"), &["truncated"]);
        }
    }
}

#[test]
fn an_endless_line_is_refused() {
    let directory = prepare_filter();
    for command in [
        "build -o new.mbs",
        "filter built.mbs",
        "filter built.mbs --column user",
        "add built.mbs",
        "join keys",
        "join - keys",
        "compare -",
    ] {
        let script = format!("tr '\\0' a < /dev/zero 2> /dev/null | maybeset {command}");
        assert_refused_within_1_gb(&directory, &script, &["line 1", "longer than 64 MiB"]);
    }
}

#[test]
fn compare_refuses_what_will_not_fit() {
    let directory = TestDirectory::new();
    directory.write("keys", list_users(0..3_000_000));
    for (kilobytes, arguments, parts) in [
        (100_000, "keys", ["keys, line ", "give fewer keys"]),
        (
            400_000,
            "--keys 300M --kind cuckoo-crate",
            ["cannot measure", "is free"],
        ),
        (
            400_000,
            "--keys 50M --kind fuse",
            ["cannot measure", "is free"],
        ),
    ] {
        let script = format!("ulimit -v {kilobytes} && maybeset compare {arguments}");
        Run::of(&mut directory.shell(&script)).assert_error(&parts);
    }
}

#[test]
fn build_that_runs_out_of_memory_is_an_error() {
    let directory = TestDirectory::new();
    directory.write("keys", list_users(0..6_000_000));
    let mut failure_count = 0;
    for kilobytes in (44_000..=60_000).step_by(2_000) {
        for input in ["keys", "< keys", "keys --kind fuse", "keys --capacity 25M"] {
            let script = format!("ulimit -v {kilobytes} && maybeset build -q -o built.mbs {input}");
            let run = Run::of(&mut directory.shell(&script));
            if run.code != Some(0) {
                run.assert_error(&[]);
                failure_count += 1;
            }
        }
    }
    assert!(failure_count > 0);
}
