//! Key files, however they were saved.

use std::fs::File;

use serde_json::Value;

use crate::support::*;

fn run_compare(content: impl AsRef<[u8]>, flags: &str) -> Run {
    let arguments = format!("compare keys {QUICK_FLAGS} {flags} --json");
    TestDirectory::new().write("keys", content).run(&arguments)
}

fn count_distinct(content: impl AsRef<[u8]>, flags: &str) -> Value {
    run_compare(content, flags).json()["rows"][0]["keys"].clone()
}

/// In `compare`, every member is also offered as an absent key, and all are left out only if all were read alike.
#[test]
fn every_form_of_a_file_gives_the_same_keys() {
    let clean = format!("José\n키\ntwo words\n{}", list_users(0..20_000));
    let (first, second) = clean.as_bytes().split_at(1001);
    let crlf = clean.replace('\n', "\r\n");
    let skippable_frame = [0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9];
    let forms: [(&str, Vec<u8>); 15] = [
        ("two-crs", clean.replace('\n', "\r\r\n").into()),
        ("crlf", crlf.clone().into()),
        ("no-last-newline", clean.trim_end().into()),
        ("mark", format!("\u{feff}{clean}").into()),
        ("utf-16le", utf16(&crlf, u16::to_le_bytes)),
        ("utf-16be", utf16(&clean, u16::to_be_bytes)),
        ("blank-lines", clean.replace('\n', "\n\n \t\r\n").into()),
        ("padded", clean.replace('\n', " \t\r\n\t ").into()),
        ("repeated", clean.repeat(2).into()),
        ("gzip", gzip(clean.as_bytes())),
        ("gzips", [gzip(first), gzip(second)].concat()),
        ("gzipped-utf-16", gzip(&utf16(&crlf, u16::to_le_bytes))),
        ("zstd", zstd(clean.as_bytes())),
        ("zstds", [zstd(first), zstd(second)].concat()),
        (
            "parallel-zstd",
            [&skippable_frame[..], &zstd(clean.as_bytes())].concat(),
        ),
    ];
    let directory = TestDirectory::new();
    directory.write("clean", &clean);
    let filter = directory.build_filter("clean");
    for (name, content) in forms {
        directory.write(name, content);
        assert!(directory.build_filter(name) == filter, "{name}");
        for command in ["filter built.mbs", "join clean"] {
            let non_members = directory.run(&format!("{command} {name} -v")).rows();
            assert_eq!(non_members, "", "{command} {name}");
        }
        for [members, absent] in [[name, "clean"], ["clean", name]] {
            let run = directory.run(&format!("compare {members} --absent {absent}"));
            run.assert_error(&[absent, "holds no key that is not a member"]);
        }
    }
}

#[test]
fn standard_input_is_read_like_a_file() {
    let directory = TestDirectory::new();
    directory.write("keys.gz", gzip(list_users(0..5_000).as_bytes()));
    let mut piped = directory.command(&format!("compare - {QUICK_FLAGS} --json"));
    let piped = Run::of(piped.stdin(File::open(directory.path("keys.gz")).unwrap())).json();
    assert_eq!(
        strip_timings(&piped),
        strip_timings(&run_compare(list_users(0..5_000), "").json())
    );
    assert_eq!(piped["rows"][0]["keys"], 5_000);
}

#[test]
fn keys_are_bytes() {
    assert_eq!(
        count_distinct(b"caf\xe9\ncaf\xe8\ncaf\xc3\xa9\n\0\n", "--raw"),
        4
    );
    assert_eq!(count_distinct(b"\xef\xbb\xbf\xe9\n\xe8\n", ""), 2);
    assert_eq!(count_distinct("Alice\nalice\n", ""), 2);
}

#[test]
fn raw_keeps_spaces_but_not_line_endings() {
    let content = "a\n a\na\t\r\na\r\n \n\n";
    assert_eq!(count_distinct(content, ""), 1);
    assert_eq!(count_distinct(content, "--raw"), 4);
}

#[test]
fn lines_that_end_in_cr_alone_are_not_taken_for_one_key() {
    for content in ["a\rb\rc\r", "a\rb\rc\r\n", "a\rb\nc\n"] {
        run_compare(content, "").assert_error(&["keys, line 1", "CR alone"]);
    }
    assert_eq!(count_distinct("a\rb\rc\r", "--raw"), 1);
    assert_eq!(count_distinct("a\nc\rd", ""), 2);
}

#[test]
fn wide_text_that_is_not_read_is_refused() {
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        run_compare(&utf16("ann\nbob\n", bytes_of)[2..], "")
            .assert_error(&["keys", "UTF-16 without"]);
    }
    run_compare(b"\xff\xfe\0\0a\0\0\0", "").assert_error(&["keys", "UTF-32"]);
}

#[test]
fn integers_are_told_apart_by_value() {
    let content = "7\n007\n+7\n 7 \n-7\n-9223372036854775808\n18446744073709551615\n";
    assert_eq!(count_distinct(content, "--key-type int"), 4);
    for bad in ["7.5", "seven", "18446744073709551616", "1,000"] {
        run_compare(format!("1\n\n{bad}\n"), "--key-type int").assert_error(&["keys, line 3", bad]);
    }
}

#[test]
fn a_long_line_is_a_key_up_to_the_limit() {
    assert_eq!(count_distinct("x".repeat(1 << 20) + "\nz", ""), 2);

    let longest = "x".repeat(64 << 20);
    let content = format!("a\n{longest}\r\n{longest}x\n");
    run_compare(zstd(content.as_bytes()), "").assert_error(&["keys, line 3", "64 MiB"]);
}

#[test]
fn a_long_line_does_not_end_the_input() {
    let (directory, lines) = (TestDirectory::new(), "x".repeat(1 << 20) + "\nz\n");
    directory.write("keys", &lines).build_filter("keys");
    assert!(directory.run("filter built.mbs keys").rows() == lines);
}

#[test]
fn a_cut_or_damaged_archive_is_an_error() {
    let text = list_users(0..50_000);
    for archive in [gzip(text.as_bytes()), zstd(text.as_bytes())] {
        for kept in [4, archive.len() / 2, archive.len() - 1] {
            run_compare(&archive[..kept], "").assert_error(&["keys, line ", "truncated"]);
        }
    }
    let mut archive = gzip(text.as_bytes());
    *archive.iter_mut().nth_back(5).unwrap() ^= 1;
    run_compare(archive, "").assert_error(&["keys, line ", "damaged"]);
}

#[test]
fn an_unreadable_file_is_named() {
    run("compare missing.txt").assert_error(&["cannot read missing.txt"]);
    run("compare --absent missing.txt").assert_error(&["cannot read missing.txt"]);
    run("compare .").assert_error(&["cannot read ."]);
    Run::of(TestDirectory::new().command("compare").arg("two\nlines"))
        .assert_error(&[r"two\nlines"]);
}
