//! `maybeset join`.

use std::collections::HashSet;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use crate::support::*;

/// One record, as the `csv` crate writes it.
fn write_record(fields: &[&str], separator: u8, quotes_all: bool, is_crlf: bool) -> String {
    let mut writer = csv::WriterBuilder::new();
    writer.delimiter(separator);
    if quotes_all {
        writer.quote_style(csv::QuoteStyle::Always);
    }
    if is_crlf {
        writer.terminator(csv::Terminator::CRLF);
    }
    let mut writer = writer.from_writer(Vec::new());
    writer.write_record(fields).unwrap();
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

/// Few enough letters for keys to recur, and all that could confuse a parser.
const FIELD: &str = "[aAé ,;|\t\"\n]{0,3}";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_keeps_the_rows_that_a_naive_join_keeps(
        members in vec(FIELD, 0..60),
        rows in vec([FIELD, FIELD, FIELD], 0..80),
        // The most takes the table past the end of a block.
        repeats in prop::sample::select(&[1, 1, 1, 700][..]),
        separator in prop::sample::select(&b",;|\t"[..]),
        column in 0..3usize,
        (quotes_all, is_crlf, is_raw, is_json) in any::<(bool, bool, bool, bool)>(),
    ) {
        let key = |field: &String| match is_raw {
            true => field.clone(),
            false => field.trim_matches([' ', '\t']).to_owned(),
        };
        let set = HashSet::<_>::from_iter(members.iter().map(key).filter(|key| !key.is_empty()));
        let line = |[x, y, z]: &[String; 3]| match is_json {
            true => format!("{}\n", serde_json::json!({"x": x, "y": y, "z": z})),
            false => write_record(&[x, y, z], separator, quotes_all, is_crlf),
        };
        let header = if is_json { String::new() } else { line(&["x", "y", "z"].map(String::from)) };
        let table = |is_expected: &dyn Fn(bool) -> bool| {
            let expected = rows.iter().filter(|row| is_expected(set.contains(&key(&row[column]))));
            header.clone() + &String::from_iter(expected.map(line)).repeat(repeats)
        };
        let listed = members.iter().map(|key| write_record(&["1", key], b',', false, false));
        let directory = TestDirectory::new();
        directory.write("members", format!("n,key\n{}", String::from_iter(listed)));
        directory.write("rows", table(&|_| true));

        let (name, raw) = (["x", "y", "z"][column], if is_raw { "--raw" } else { "" });
        let join = format!("join members rows --members-column key --column {name} {raw} --escape double");
        prop_assert_eq!(directory.run(&join).rows(), table(&|is_member| is_member));
        prop_assert_eq!(directory.run(&(join + " -v")).rows(), table(&|is_member| !is_member));
    }
}

#[test]
fn false_positives_are_caught_and_counted() {
    let directory = TestDirectory::new();
    directory.write("members", list_users(0..100_000).repeat(2));
    directory.write("rows", list_users(50_000..400_000));
    directory.build_filter("members");
    let passed = directory.count_rows("filter built.mbs rows");
    assert!(passed > 52_000);

    let run = directory.run("join members rows");
    let counts = [
        "100000 members; 350000 rows read".to_owned(),
        format!("{} dropped by the filter", 350_000 - passed),
        format!("{} false positives caught", passed - 50_000),
        "50000 kept".to_owned(),
    ];
    assert_contains(
        &run.stderr.replace(',', ""),
        &counts.each_ref().map(|key| &**key),
    );
    assert!(run.rows() == list_users(50_000..100_000));
    assert!(directory.run("join members rows -v").rows() == list_users(100_000..400_000));
}

#[test]
fn the_members_may_be_a_table_of_another_shape() {
    let directory = TestDirectory::new();
    directory
        .write("commas", "a,1\nb,2\n")
        .write("colons", "a:1\nb:2\n");
    directory
        .write("tabs", "a\tx\nb\ty\nc\tz\n")
        .write("lines", "a\nb\nc\n");
    for arguments in [
        "commas tabs --column 1 --delimiter tab",
        "colons tabs --column 1 --members-delimiter :",
        "colons colons --column 1 --delimiter :",
        "colons lines --delimiter :",
    ] {
        let join = format!("join {arguments} --members-column 1 --no-header");
        assert_eq!(directory.count_rows(&join), 2, "{arguments}");
    }
    directory.write("unclear", "a,b;c\n");
    directory.assert_refused(
        "join unclear lines --members-column 1 --members-no-header",
        &["--members-delimiter"],
    );
}
