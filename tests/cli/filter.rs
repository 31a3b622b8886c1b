//! `maybeset filter`.

use maybeset::{Bloom, Filter, Lookup, Pair, Spec};

use crate::support::*;

#[test]
fn rows_pass_in_order_and_the_inverse_passes_the_rest() {
    let (directory, lines) = (TestDirectory::new(), list_users(0..200_000));
    let spec = Spec::new(50_000, 0.05).unwrap();
    let mut filter = Bloom::<str>::new(spec).unwrap();
    filter.insert_all(lines.lines().step_by(4)).unwrap();
    filter
        .save(directory.write("lines", &lines).path("f"))
        .unwrap();

    let (maybe, not): (Vec<_>, Vec<_>) =
        (lines.split_inclusive('\n')).partition(|line| filter.contains(line.trim_end()));
    assert!(directory.run("filter f lines").rows() == maybe.concat());
    assert!(directory.run("filter f lines -v").rows() == not.concat());
    assert_eq!(
        directory.count_rows("filter f lines lines -v"),
        2 * not.len() as u64
    );
}

#[test]
fn keys_that_were_stored_with_their_padding_are_found() {
    let (directory, padded) = (TestDirectory::new(), " a\nb\t\n \n");
    directory
        .write("padded", padded)
        .build_filter("padded --raw --fp 1e-9");
    assert_eq!(directory.run("filter built.mbs padded").rows(), padded);
    assert_eq!(directory.run("filter built.mbs padded -v").rows(), "");
    assert_eq!(
        directory
            .write("bare", "a\nb\n")
            .count_rows("filter built.mbs bare"),
        0
    );
    assert_eq!(
        directory
            .write("table", "k,v\n\" a\",1\n")
            .count_rows("filter built.mbs table -c k"),
        1
    );

    directory.build_filter("bare --fp 1e-9");
    assert_eq!(directory.count_rows("filter built.mbs padded"), 2);
    assert_eq!(directory.count_rows("filter built.mbs padded --raw"), 0);
}

#[test]
fn bytes_that_are_not_text_pass_through() {
    let directory = TestDirectory::new();
    directory
        .write("members", b"caf\xe9\n")
        .build_filter("members --fp 1e-9");
    for (rows, flags, passed) in [
        (&b"caf\xe8\ncaf\xe9\n"[..], "", &b"caf\xe9\n"[..]),
        (
            b"k,\xff\ncaf\xe8,1\ncaf\xe9,\xfe\n",
            "-c k",
            b"k,\xff\ncaf\xe9,\xfe\n",
        ),
        (
            b"{\"k\":\"caf\xe8\"}\n{\"k\":\"caf\xe9\"}\n",
            "-c k",
            b"{\"k\":\"caf\xe9\"}\n",
        ),
    ] {
        let mut command = directory
            .write("rows", rows)
            .command(&format!("filter built.mbs rows {flags}"));
        assert_eq!(command.output().unwrap().stdout, passed);
    }
}

#[test]
fn a_row_from_a_slow_pipe_comes_out_before_the_next_goes_in() {
    let directory = TestDirectory::new();
    directory
        .write("members", "a\nb\n")
        .build_filter("members --fp 1e-9");
    for command in ["filter built.mbs", "join members"] {
        for (flags, lines) in [
            ("", ["a", "b", "a"]),
            ("-c id", ["id,n", "a,1", "\"b\",2"]),
            ("-c id -d whitespace", ["id n", "a 1", "b  2"]),
            ("-c 1 --header", ["id,n", "a,1", "b,2"]),
            ("-c id", [r#"{"id":"a"}"#, r#"{"id":"b"}"#, r#"{"id":"a"}"#]),
        ] {
            let mut running = directory.start(&format!("{command} {flags}"));
            for line in lines {
                running.send(&format!("{line}\n"));
                assert_eq!(running.read_line(), line);
            }
            assert_eq!(running.finish(), Some(0));
        }
    }
}

#[test]
fn an_error_ends_the_run_while_the_pipe_is_still_open() {
    let directory = TestDirectory::new();
    directory
        .write("members", "1\n")
        .build_filter("members --key-type int");
    let mut running = directory.start("filter built.mbs");
    running.send("1\nx\n");
    let _still_open = running.child.stdin.take();
    assert_eq!(running.read_line(), "1");
    assert_eq!(running.finish(), Some(2));
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_the_input() {
    let (directory, lines) = (TestDirectory::new(), list_users(0..100_000));
    directory.write("members", &lines).build_filter("members");
    for command in [
        "filter built.mbs --count",
        "join members --count",
        "build -o f --capacity 1M",
    ] {
        let mut running = directory.start(command);
        (0..100).for_each(|_| running.send(&lines));
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", running.child.id())).unwrap();
        let peak = status
            .split("VmHWM:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next();
        let peak_bytes = 1024 * peak.unwrap().parse::<usize>().unwrap();
        assert!(
            peak_bytes < 100 * lines.len() / 2,
            "{command}: {peak_bytes}"
        );
        assert_eq!(running.finish(), Some(0));
    }
}

#[test]
fn a_filter_of_other_keys_is_refused() {
    let directory = TestDirectory::new();
    directory
        .write("keys", "1\n")
        .build_filter("keys --key-type int");
    directory.assert_refused(
        "filter built.mbs keys --key-type text",
        &["int keys", "--key-type"],
    );
    assert_eq!(
        directory.count_rows("filter built.mbs keys --key-type int"),
        1
    );

    let pairs = Bloom::<Pair<u8, str>>::new(Spec::new(1, 0.1).unwrap()).unwrap();
    pairs.save(directory.path("pairs")).unwrap();
    directory.assert_refused("filter pairs keys", &["(int, text) keys", "library"]);
}

#[test]
fn arguments_in_the_wrong_place_are_named() {
    let directory = TestDirectory::new();
    directory
        .write("keys", list_users(0..9))
        .build_filter("keys");
    directory.assert_refused(
        "filter keys built.mbs",
        &["keys", "not a maybeset filter", "maybeset build"],
    );
    directory.assert_refused(
        "join built.mbs keys",
        &["built.mbs", "NUL byte", "a filter"],
    );
    directory.assert_refused("filter built.mbs keys missing", &["cannot read missing"]);
    directory.assert_refused("filter missing keys", &["cannot read missing"]);
    directory.assert_refused("add missing keys", &["cannot read missing"]);
}

/// A single name may be a title, so it is written only with the row after it.
#[test]
fn single_column_is_streamed_from_its_first_row() {
    let directory = TestDirectory::new();
    directory.write("members", "a\nb\n");
    let mut running = directory.start("join members -c id");
    running.send("id\na\n");
    assert_eq!([running.read_line(), running.read_line()], ["id", "a"]);
    running.send("b\n");
    assert_eq!(running.read_line(), "b");
}
