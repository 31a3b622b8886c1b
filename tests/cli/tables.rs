//! Tables and JSON Lines, however they were saved.

use crate::support::*;

/// Enough for several blocks.
const ROWS: u32 = 30_000;

fn generate_table(header: &str, row: impl Fn(u32) -> String) -> String {
    header.to_owned() + &String::from_iter((0..ROWS).map(|number| row(number) + "\n"))
}

#[test]
fn every_form_of_a_table_gives_the_same_keys() {
    let clean = generate_table("when,id,note\n", |n| format!("t{n},{n},hello"));
    let crlf = clean.replace('\n', "\r\n");
    let json = generate_table("", |n| {
        format!(r#"{{"when":"t","id":"{n}","more":{{"id":"x"}}}}"#)
    });
    let (first, second) = clean.as_bytes().split_at(1001);
    let quoted = generate_table("\"when\",\"id\",\"no\nte\"\n", |n| {
        format!("\"a,\"\"b\"\"\n,c\",\"{n}\",\"\n\"")
    });
    let titled = format!("Events of 2026\nExported by: id, \"all\"\n\n{clean}");
    let forms: Vec<(&str, Vec<u8>, &str)> = vec![
        ("clean", clean.clone().into(), "id"),
        ("numbered", clean.clone().into(), "2 --header"),
        (
            "headless",
            generate_table("", |n| format!("t,{n}")).into(),
            "2 --no-header",
        ),
        ("crlf", crlf.clone().into(), "id"),
        (
            "last-crlf",
            generate_table("a,id\r\n", |n| format!("t,{n}\r")).into(),
            "id",
        ),
        (
            "two-crs",
            generate_table("a,id\r\r\n", |n| format!("t,{n}\r\r")).into(),
            "id",
        ),
        (
            "joined-marks",
            generate_table("id,a\n", |n| format!("\u{feff}\"{n}\",t")).into(),
            "id",
        ),
        (
            "joined-marks-before",
            generate_table("a,id\n", |n| format!("\u{feff}\"a,b\",{n}")).into(),
            "id",
        ),
        (
            "last-separators",
            generate_table("a,id\r\n", |n| format!("t,{n}, ,\r")).into(),
            "id",
        ),
        (
            "wider-after-the-key",
            generate_table("id,a\n", |n| format!("{n},t,u")).into(),
            "id",
        ),
        (
            "comment",
            format!("# exported today, by us, 9 rows\n{clean}").into(),
            "id",
        ),
        (
            "name-in-title",
            format!(
                "Export of times, id\n{}",
                generate_table("id,a,b\n", |n| format!("{n},t,u"))
            )
            .into(),
            "id",
        ),
        (
            "titled-column",
            generate_table("Events\nOf last year\nid\n", |n| n.to_string()).into(),
            "id",
        ),
        ("no-last-newline", clean.trim_end().into(), "id"),
        (
            "mark",
            generate_table("\u{feff}id,a\n", |n| format!("{n},t")).into(),
            "id",
        ),
        (
            "utf-16le",
            utf16(&crlf.replace(',', "\t"), u16::to_le_bytes),
            "id",
        ),
        ("utf-16be", utf16(&clean, u16::to_be_bytes), "id"),
        ("gzips", [gzip(first), gzip(second)].concat(), "id"),
        ("zstd", zstd(clean.as_bytes()), "id"),
        (
            "blank-lines",
            format!("\n{}", clean.replace('\n', "\n\n \r\n")).into(),
            "2 --header",
        ),
        ("quoted", quoted.clone().into(), "id"),
        (
            "quoted-crlf",
            quoted.replace('\n', "\r\n").into(),
            "2 --header",
        ),
        (
            "inch-marks",
            generate_table("a,id\n", |n| format!("5\" disk,{n}")).into(),
            "id",
        ),
        (
            "typed",
            generate_table("a, id\n", |n| format!("x, \"{n}\" ")).into(),
            "id",
        ),
        ("padded", clean.replace(',', " \t, ").into(), "id"),
        (
            "semicolons",
            generate_table("a;id\n", |n| format!("1,5;{n}")).into(),
            "2 --header",
        ),
        ("tabs", clean.replace(',', "\t").into(), "2 --header"),
        ("bars", clean.replace(',', "|").into(), "id"),
        ("colons", clean.replace(',', ":").into(), "id --delimiter :"),
        (
            "one-column",
            generate_table("id\n", |n| n.to_string()).into(),
            "id",
        ),
        ("titles", titled.into(), "id"),
        (
            "padded-titles",
            format!("Events,,\n,,\n{clean}").into(),
            "id",
        ),
        ("separator-line", format!("sep=,\n{clean}").into(), "id"),
        ("other-case", clean.replacen("id", " ID ", 1).into(), "id"),
        ("json", json.clone().into(), "id"),
        (
            "json-numbers",
            generate_table("", |n| format!(r#"{{ "Id" : {n} }}"#)).into(),
            "id",
        ),
        (
            "json-escapes",
            json.replace(r#":"1"#, r#":"\u0031"#).into(),
            "id",
        ),
        (
            "json-crlf",
            format!("\u{feff}{}", json.replace('\n', "\r\n\r\n")).into(),
            "id",
        ),
    ];
    let directory = TestDirectory::new();
    let filter =
        (directory.write("members", generate_table("", |n| n.to_string()))).build_filter("members");
    for (name, content, column) in forms {
        let input = format!("{name} --column {column}");
        assert!(
            directory.write(name, content).build_filter(&input) == filter,
            "{name}"
        );
        for command in ["filter built.mbs", "join members"] {
            assert_eq!(
                directory.count_rows(&format!("{command} {input}")),
                u64::from(ROWS),
                "{name}"
            );
            assert_eq!(
                directory.count_rows(&format!("{command} {input} -v")),
                0,
                "{name}"
            );
        }
    }
    let compared = directory.run(&format!("compare quoted -c id {QUICK_FLAGS} --json"));
    assert_eq!(compared.json()["rows"][0]["keys"], ROWS);
}

fn prepare_members() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("members", "a\nb\n12345678901234567890123\n");
    directory.build_filter("members --capacity 100 --fp 1e-9");
    directory
}

#[test]
fn rows_come_out_as_they_came_under_one_header() {
    let directory = prepare_members();
    directory.write("one", "Title\n\nid;n\r\n\"a\";\"1\r\n2\"\r\nz;3\r\n");
    directory.write("empty", "");
    directory.write("two", "ID; n\n b ;4");
    for command in ["filter built.mbs", "join members"] {
        let passed = |flags| {
            directory
                .run(&format!("{command} one empty two -c id {flags}"))
                .rows()
        };
        assert_eq!(passed(""), "id;n\r\n\"a\";\"1\r\n2\"\r\n b ;4\n");
        assert_eq!(passed("-v"), "id;n\r\nz;3\r\n");
    }
}

#[test]
fn a_json_number_keeps_all_its_digits() {
    let rows = "{\"id\":12345678901234567890123}\n{\"id\":12345678901234567890124}\n";
    assert_eq!(
        prepare_members()
            .write("rows", rows)
            .count_rows("join members rows -c id"),
        1
    );
}

#[test]
fn an_empty_or_null_key_is_no_member_and_is_counted() {
    let directory = prepare_members();
    directory.write("csv", "id,n\n,1\n\"\",2\n ,3\n\na,4\n");
    directory.write(
        "json",
        "{}\n{\"id\":null}\n{\"id\":\"\"}\n\n{\"id\":\"a\"}\n",
    );
    directory.write(
        "tsv",
        directory.read("csv").replace(",1", ",").replace(',', "\t"),
    );
    for input in ["csv -c id", "tsv -c id --escape double", "json -c id"] {
        for command in [
            "filter built.mbs",
            "join members",
            "add built.mbs",
            "build -o f",
        ] {
            let summary = directory.run(&format!("{command} {input}")).summary();
            assert_contains(&summary, &["4 rows read (3 rows with an empty key)"]);
        }
        assert_eq!(
            directory.count_rows(&format!("filter built.mbs {input} -v")),
            3
        );
        assert_eq!(directory.count_rows(&format!("join members {input} -v")), 3);
    }
}

#[test]
fn a_bad_table_is_an_error_at_its_line_and_changes_no_file() {
    let long = generate_table("n,id\n", |n| format!("\"\n\",{n}")) + "short\n";
    let cut = gzip(generate_table("n,id\n", |n| format!("1,{n}")).as_bytes());
    let cases: [(&[u8], &str, &[&str]); 21] = [
        (
            b"n,name,id\n1,Smith, J,a\n",
            "id",
            &["line 2", "more fields"],
        ),
        (
            b"n,name,id\n1,x,a\n2,\"a \"x\", b\",a\n",
            "3 --header",
            &["line 3", "more fields"],
        ),
        (b"n\tid\n1\t1\ta\n", "id", &["line 2", "more fields"]),
        (
            b"n,login,role\n1,,\n2,b,id\n3,c,x\n",
            "id",
            &["line 1", "\"login\""],
        ),
        (
            b",login,role\n0,a,id\n1,b,x\n",
            "id",
            &["line 1", "\"login\""],
        ),
        (b"login\na\nid\nb\n", "id", &["line 1", "\"login\""]),
        (
            b"Account,1\nn,id\n1,a\n",
            "id",
            &["line 1", "blank line above"],
        ),
        (b"n,2024\n1,a\n", "2024 --header", &["line 1", "give 2"]),
        (b"a,b\n1,2\n", "id", &["line 1", "\"id\"", "\"a\", \"b\""]),
        (
            b"a,b\n1,2\n",
            "3 --header",
            &["line 1", "no column 3", "\"a\", \"b\""],
        ),
        (
            b"Id,ID\n1,2\n",
            "id",
            &["line 1", "columns 1 and 2", "\"Id\", \"ID\""],
        ),
        (
            b"Title\na,b\n1,2\n",
            "1 --header",
            &["line 1", "title", "by name"],
        ),
        (b"a,b;c\n1,2;3\n", "1 --header", &["line 1", "--delimiter"]),
        (b"n,id\n1,2\n\n3\n", "id", &["line 4", "too short"]),
        (long.as_bytes(), "id", &["line 60002", "too short"]),
        (b"n,id\n1,2\n3,\"4\n5,6\n", "id", &["line 3", "not closed"]),
        (b"n,id\n1,\"2\n3,\"4\"\n", "id", &["line 2", "not closed"]),
        (&cut[..cut.len() / 2], "id", &["line ", "truncated"]),
        (b"{\"a\":1,\"b\":2}\n", "id", &["line 1", "\"a\", \"b\""]),
        (
            b"{\"id\":1}\n{\"id\":\n",
            "id",
            &["line 2", "not a JSON object"],
        ),
        (b"{\"id\":1}\n{\"id\":[1]}\n", "id", &["line 2", "a list"]),
    ];
    let directory = prepare_members();
    for (content, column, parts) in cases {
        directory.write("bad", content);
        for command in [
            "build -o built.mbs",
            "add built.mbs",
            "join members --count",
        ] {
            directory.assert_refused(
                &format!("{command} bad -c {column}"),
                &[&["bad, line"], parts].concat(),
            );
        }
    }
    directory.write("bad", "n,id\n1,2\n3,4.5\n");
    directory.assert_refused(
        "build bad -c id -o f --key-type int",
        &["bad, line 3", "\"4.5\""],
    );
    directory.write("other", "id,n\n1,2\n");
    directory.assert_refused(
        "build bad other -c id -o f",
        &["other, line 1", "headers differ", "in bad, has"],
    );
}

#[test]
fn a_value_with_the_columns_name_in_it_is_no_header() {
    let directory = prepare_members();
    for rows in ["word\na\nword; to word\nb\n", "word\na\nb\nword; to word\n"] {
        assert_eq!(
            directory
                .write("rows", rows)
                .count_rows("join members rows -c word"),
            2
        );
    }
}

#[test]
fn rows_that_are_matched_as_whole_lines_get_a_warning() {
    let directory = prepare_members();
    directory
        .write("table", "id,n\na,1\n")
        .write("quoted", gzip(b"\"id\"\n\"a\"\n"));
    for arguments in ["filter built.mbs quoted", "join members table"] {
        let run = directory.run(arguments);
        assert_eq!(run.code, Some(0));
        assert_contains(
            &run.stderr,
            &["warning: each whole line", "--column", "--lines"],
        );
        assert_eq!(directory.count_rows(&format!("{arguments} --lines")), 0);
    }
}
