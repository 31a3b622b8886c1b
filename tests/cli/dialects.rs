//! Inputs that have several readings give the right one, or an error that names the deciding flag.

use std::{io::Write, thread, time::Duration};

use crate::support::*;

fn prepare_members() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("members", "alice\nbob\ncarol\ndave\na\"b\nsize 5\"\n");
    directory.write("events", "event,user\n1,alice\n2,bob\n3,zed\n");
    directory
}

/// Returns the rows of `content` that `join` keeps.
#[track_caller]
fn join_rows(content: impl AsRef<[u8]>, flags: &str) -> String {
    prepare_members()
        .write("rows", content)
        .run(&format!("join members rows {flags}"))
        .rows()
}

/// Checks that `join` and `build` both reject `content`, with each of `parts` in the error.
#[track_caller]
fn assert_rejected(content: impl AsRef<[u8]>, flags: &str, parts: &[&str]) {
    let directory = prepare_members();
    directory.write("rows", content);
    for command in ["join members --count", "build -o filter"] {
        directory.assert_refused(&format!("{command} rows {flags}"), parts);
    }
}

#[test]
fn quoted_span_that_hides_rows_is_ambiguous() {
    let tsv = "user\titem\nzed\t\"Best TV\nbob\tcable\ncarol\tmonitor 27\"\ndave\tmouse\n";
    for table in [tsv.to_owned(), tsv.replace('\t', ",")] {
        assert_rejected(
            &table,
            "-c user",
            &["line 2", "--no-quotes", "--escape double"],
        );
        let count_rows = |flags| join_rows(&table, flags).lines().count() - 1;
        assert_eq!(
            ["-c user --no-quotes", "-c user --escape double"].map(count_rows),
            [3, 1]
        );
    }
    assert_rejected(
        "user,\"item\nbob,27\"\ndave,x\n",
        "-c user",
        &["line 1", "--no-quotes"],
    );
}

#[test]
fn tsv_with_unpaired_quotes_is_read_without_quoting() {
    let filler = "t\tt\tzed\n".repeat(100_000);
    for row in [
        "\"Rolling\tx\tbob\n",
        "\"Giliap\t\"Giliap\tbob\n",
        "\"a\tb\"\tbob\n",
        "\"Heroes\"\t\"\tbob\n",
    ] {
        let table = format!("title\toriginal\tuser\n{row}{filler}x\ty\tdave\n");
        let expected = format!("title\toriginal\tuser\n{row}x\ty\tdave\n");
        assert_eq!(join_rows(&table, "-c user"), expected);
        assert_eq!(
            join_rows(&table, "-c 3 --no-header"),
            expected.split_once('\n').unwrap().1
        );
    }
}

#[test]
fn quoted_multi_line_fields_are_read_without_a_flag() {
    let tsv = "note\tuser\tmore\n\"two\nlines\"\tbob\t\"a \"\"b\"\"\nc\"\n\"a\tb\"\tdave\tx\n";
    for table in [
        tsv.to_owned(),
        tsv.replace('\t', ","),
        tsv.replace('\n', "\r\n"),
    ] {
        assert_eq!(join_rows(&table, "-c user"), table);
    }
}

#[test]
fn quoted_key_in_tsv_needs_a_quoted_header_or_a_flag() {
    assert_rejected(
        "user\tn\n\"bob\"\t1\n",
        "-c user",
        &["line 2", "--escape double", "--no-quotes"],
    );
    assert_eq!(
        join_rows("user\tn\n\"bob\"\t1\n", "-c user --escape double --count"),
        "1\n"
    );
    assert_eq!(
        join_rows("user\tn\n\"bob\"\t1\n", "-c user --no-quotes --count"),
        "0\n"
    );
    assert_eq!(
        join_rows("\"user\"\t\"n\"\n\"bob\"\t1\n", "-c user --count"),
        "1\n"
    );
}

#[test]
fn backslash_escapes_are_read() {
    let spark = "n,user\n1,\"a\\\"b\"\n2,\"size 5\\\"\"\n\"x\\\", y\",bob\n";
    for flags in ["-c user", "-c user --escape backslash"] {
        assert_eq!(join_rows(spark, flags), spark);
    }
    let unquoted = "n,user\n1,a\\\"b\n";
    assert_rejected(unquoted, "-c user", &["line 2", "--escape backslash"]);
    assert_eq!(join_rows(unquoted, "-c user --escape backslash"), unquoted);
}

#[test]
fn backslashes_in_ordinary_csv_are_text() {
    let directory = TestDirectory::new();
    directory.write(
        "paths",
        "C:\\dir\\\n\\\\server\\share\na\\\\b\nC:\\a, b\\\n",
    );
    directory.write(
        "rows",
        "n,path\n1,C:\\dir\\\n2,\\\\server\\share\n3,a\\\\b\n4,\"C:\\a, b\\\"\n",
    );
    assert_eq!(directory.count_rows("join paths rows -c path"), 4);
}

#[test]
fn second_header_that_differs_is_an_error() {
    for second in [
        "event,user,ip\n3,carol,x",
        "user,event\ncarol,3",
        "\u{feff}\"USER\",\"Event\"\r\ncarol,3",
        "user;event\ncarol;3",
        "\u{feff}user,event\r\ncarol,3",
    ] {
        let table = format!("event,user\n1,alice\n2,bob\n{second}\n");
        assert_rejected(table, "-c user", &["line 4", "headers differ"]);
    }
    assert_rejected(
        "user,event\nbob,1\nip,user,event\nx,dave,2\n",
        "-c 1 --header",
        &["line 3", "headers differ"],
    );
    assert_rejected(
        "user\nalice\nevent,user\n1,bob\n",
        "-c user",
        &["line 3", "headers differ"],
    );
}

#[test]
fn repeated_header_is_not_a_row() {
    for header in ["event,user\n", ",user\n"] {
        let table = format!("\u{feff}{header}1,zed\n").repeat(2);
        assert_eq!(
            join_rows(table, "-c user -v"),
            format!("{header}1,zed\n1,zed\n")
        );
    }
}

#[test]
fn column_names_as_values_are_data() {
    let table = "user,email,role,contact\nalice,a@example.com,user,email\n";
    assert_eq!(join_rows(table, "-c user"), table);
}

#[test]
fn pause_in_a_pipe_changes_nothing() {
    let directory = prepare_members();
    let mut running = directory.start("join members -c user");
    running.send("user\n");
    thread::sleep(Duration::from_millis(500));
    running.send("event,user\n1,alice\n");
    let expected = join_rows("user\nevent,user\n1,alice\n", "-c user");
    assert_eq!(expected, "event,user\n1,alice\n");
    assert_eq!(
        [running.read_line(), running.read_line()],
        *Vec::from_iter(expected.lines())
    );
}

#[test]
fn table_without_a_column_is_an_error() {
    let directory = prepare_members();
    directory.build_filter("members --kind cuckoo --capacity 100");
    for table in [
        "user,plan\nalice,\"pro, yearly\"\nbob,free\n",
        "\u{feff}user;plan\r\nalice;pro\r\n",
        "alice\t\"pro\nbob\tfree\n",
        "{\"user\":\"alice\"}\n",
        "[\n  \"alice\"\n]\n",
        "\"alice\"\n\"bob\"\n",
        "\tuser\n0\talice\n1\tbob\n",
        "user,address\nalice,\"1 Main St\nSpringfield\nIL, USA\"\nbob,x\n",
        "user,plan\nalice,pro,\nbob,free,\n",
        "user,plan\nalice,pro\nbob,free\n(2 rows)\n",
    ] {
        directory.write("table", table);
        let mut piped = directory.shell("cat table | maybeset join - events -c user -v");
        Run::of(&mut piped).assert_error(&[
            "standard input",
            "--members-column",
            "--members-lines",
        ]);
        for command in [
            "build -o new",
            "add built.mbs",
            "remove built.mbs",
            "compare",
            "join events --members-column user",
        ] {
            directory.assert_refused(&format!("{command} table"), &["--column", "--lines"]);
        }
        let line_count = table.lines().count() as u64;
        assert_eq!(directory.count_rows("join table table"), line_count);
        assert_eq!(
            directory.count_rows("join table events -c user --members-lines"),
            0
        );
        directory.run("build table -o lines --lines").summary();
        assert_eq!(directory.count_rows("filter lines table"), line_count);
    }
    for list in ["Smith, J\nCher\n", "Smith, J\n", "a\t\nb\t\n", "\"a\"\nb\n"] {
        directory
            .write("list", list)
            .run("build list -o new")
            .summary();
    }
}

#[test]
fn column_number_needs_a_header_flag() {
    let directory = prepare_members();
    directory.write("plans", "alice,pro\nbob,free\n");
    assert_rejected(
        "alice,pro\nbob,free\n",
        "-c 1",
        &["--header", "--no-header"],
    );
    for flags in ["-c user", "-c 2 --header"] {
        let join = format!("join plans events --members-column 1 {flags}");
        directory.assert_refused(&join, &["--members-header", "--members-no-header"]);
        assert_eq!(
            directory.count_rows(&format!("{join} --members-no-header")),
            2
        );
        assert_eq!(directory.count_rows(&format!("{join} --members-header")), 1);
    }
}

#[test]
fn nul_byte_is_an_error_unless_raw() {
    let mut tar = b"members.txt".to_vec();
    tar.resize(512, 0);
    tar.extend(b"alice\nbob\n");
    let lz4 = b"\x04\x22\x4d\x18\x64\x40\xa7\x06\0\0\x80alice\n\0\0\0\0";
    for content in [
        gzip(&tar),
        gzip(&gzip(b"alice\n")),
        lz4.into(),
        b"ORC\n\x03\0\0\0".into(),
        b"ARROW1\0\0".into(),
    ] {
        for flags in ["", "-c user"] {
            assert_rejected(&content, flags, &["NUL byte", "--raw"]);
        }
    }
    assert_rejected(
        "n,user\n1,bob\n2\0,dave\n",
        "-c user",
        &["line 3", "NUL byte"],
    );
    assert_eq!(
        join_rows("n,user\n2\0,dave\n", "-c user --raw"),
        "n,user\n2\0,dave\n"
    );
}

#[test]
fn integers_written_as_floats_need_a_key_type() {
    let directory = TestDirectory::new();
    directory
        .write("ids", "1001\n-7\n")
        .write("pandas", "user,v\n,b\n1001.0,a\n1002.0,c\n");
    directory.write("spelled", "1001.0\n+1001\n001001\n-7.00\n1002\n");
    directory.build_filter("ids --fp 1e-9");
    for arguments in [
        "join ids pandas -c user --count",
        "join pandas ids --members-column user",
        "build pandas -c user -o new",
        "filter built.mbs spelled",
    ] {
        directory.assert_refused(arguments, &["1001.0", "--key-type int", "--key-type text"]);
        directory
            .run(&format!("{arguments} --key-type text"))
            .summary();
    }
    assert_eq!(
        directory.count_rows("join ids pandas -c user --key-type int"),
        1
    );
    assert_eq!(directory.count_rows("join ids spelled --key-type int"), 4);
    directory.build_filter("ids --fp 1e-9 --key-type int");
    assert_eq!(directory.count_rows("filter built.mbs spelled"), 4);
}

#[test]
fn lists_with_comments_and_runs_of_spaces_are_read() {
    let directory = TestDirectory::new();
    let expected = directory
        .write("clean", "a.example\nb.example\nc.example/#top\n")
        .build_filter("clean");
    let hosts = "# The \"hosts\n#\n\n0.0.0.0   a.example # it's \"new\n  127.0.0.1\t\tb.example\r\n  # end\n:: c.example/#top\n";
    assert!(
        directory
            .write("hosts", hosts)
            .build_filter("hosts -c 2 --no-header -d whitespace --comment #")
            == expected
    );
    let list = "# name, source\na.example  # ads\n\t# more\nb.example\nc.example/#top\n";
    assert!(
        directory
            .write("list", list)
            .build_filter("list --comment #")
            == expected
    );
    let table = "# \"exported\nnote,host\nflat #5,a.example\n#x,y\n1,b.example\n2,c.example/#top\n";
    assert!(
        directory
            .write("table", table)
            .build_filter("table -c host --comment #")
            == expected
    );
    assert_eq!(
        directory.count_rows("join clean table -c host --comment # -v"),
        0
    );
}

#[test]
fn long_zstd_windows_and_padded_gzip_are_read() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(31).unwrap();
    encoder
        .write_all(b"alice\n")
        .and_then(|()| encoder.flush())
        .unwrap();
    assert_eq!(join_rows(encoder.finish().unwrap(), ""), "alice\n");
    assert_eq!(
        join_rows([gzip(b"alice\n"), vec![0; 100_000]].concat(), ""),
        "alice\n"
    );
    assert_rejected(
        [gzip(b"alice\n"), b"\0\0trailing text".into()].concat(),
        "",
        &["damaged"],
    );
}

#[test]
fn members_can_have_their_own_quoting() {
    let directory = prepare_members();
    directory.write("quoted", "user\tn\n\"bob\"\t1\n");
    let join = "join quoted events --members-column user -c user";
    directory.assert_refused(join, &["--members-escape double", "--members-no-quotes"]);
    assert_eq!(directory.count_rows(&format!("{join} --escape double")), 1);
    assert_eq!(
        directory.count_rows(&format!("{join} --no-quotes --members-escape double")),
        1
    );
    assert_eq!(
        directory.count_rows(&format!("{join} --members-no-quotes")),
        0
    );
}

#[test]
fn json_lines_below_a_comment_are_not_read_as_a_table() {
    let rows = "# export\n{\"tags\":[\"a\",\"user\",\"b\"],\"user\":\"bob\"}\n";
    assert_rejected(
        rows,
        "-c user",
        &["line 1", "not a JSON object", "--comment"],
    );
    assert_eq!(join_rows(rows, "-c user --comment # --count"), "1\n");
}

#[test]
fn table_below_a_title_is_not_a_list() {
    let directory = prepare_members();
    for table in [
        "Members\nuser,plan\nalice,pro\nbob,free\n",
        "user\n\"alice\"\n\"bob\"\n\"carol\"\n",
    ] {
        directory
            .write("table", table)
            .assert_refused("join table events -c user", &["--members-column"]);
    }
}

#[test]
fn title_with_the_columns_name_is_not_the_header() {
    let table = "event,user,ip\n1,alice,x\n";
    for titles in [
        "User,,\n,,\n",
        "User,,\nExported 2026,,\n,,\n",
        "User\nExported today\n",
        "# columns: event, user\n# made today\n",
    ] {
        assert_eq!(join_rows(format!("{titles}{table}"), "-c user"), table);
    }
}

#[test]
fn swapped_columns_are_found_among_other_names_and_in_any_case() {
    for (table, column) in [
        (
            "event,user,ts,ip\n1,alice,1,1\nuser,event,time,address\nbob,2,2,2\n",
            "user",
        ),
        (",user\n0,alice\nuser,\nbob,0\n", "user"),
        ("имя,событие\nalice,1\nСобытие,Имя\n2,bob\n", "имя"),
    ] {
        assert_rejected(
            table,
            &format!("-c {column}"),
            &["line 3", "headers differ"],
        );
    }
}

#[test]
fn rows_that_end_in_a_separator_are_not_hidden_by_quotes() {
    let table = "user,item\nzed,\"Best TV,\nbob,cable,\ncarol,monitor 27\",\n";
    for table in [table.to_owned(), table.replace(',', "\t")] {
        assert_rejected(table, "-c user", &["line 2", "--no-quotes"]);
    }
    let quoted = "\"user\",\"address\"\n\"alice\",\"1 Main St\nSpringfield, IL\"\n";
    assert_eq!(join_rows(quoted, "-c user"), quoted);
}

#[test]
fn backslash_outside_quotes_is_an_escape_only_if_that_is_given() {
    assert_rejected(
        "user,path\nalice,D:\\\nzed\nbob,x\n",
        "-c user",
        &["line 2", "--escape backslash"],
    );
    assert_rejected(
        "user,n\nalice,a\\,b\n",
        "-c user",
        &["line 2", "--escape backslash"],
    );

    let directory = TestDirectory::new();
    directory
        .write("members", "D:\\\nSmith, J\n")
        .write("python", "user\nSmith\\, J\n")
        .write("spark", "D:\\,1\nE:\\,2\n");
    assert_eq!(
        directory.count_rows("join members python -c user --escape backslash"),
        1
    );
    let join = "join members spark -c 1 --no-header -d , --escape";
    directory.assert_refused(&format!("{join} backslash"), &["backslash-in-quotes"]);
    assert_eq!(
        directory.count_rows(&format!("{join} backslash-in-quotes")),
        1
    );
}
