//! `maybeset merge`.

use crate::support::*;

fn build_parts(flags: &str, flags_of_b: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    for (name, keys, flags) in [("a", 0..1_000, flags), ("b", 500..1_500, flags_of_b)] {
        directory.write(name, list_users(keys).replace("user-", ""));
        directory
            .run(&format!("build {name} -o {name}.mbs {flags}"))
            .summary();
    }
    directory
}

#[test]
fn a_union_is_the_filter_of_all_the_keys() {
    for flags in [
        "",
        "--kind bloom --seed 3",
        "--kind bit-array --key-type int",
    ] {
        let flags = format!("--capacity 1500 {flags}");
        let directory = build_parts(&flags, &flags);
        directory.run("merge a.mbs b.mbs b.mbs -o a.mbs").summary();
        assert!(directory.read_bytes("a.mbs") == directory.build_filter(&format!("a b {flags}")));
    }
}

#[test]
fn an_intersection_keeps_the_common_keys() {
    let directory = build_parts("--capacity 1K --fp 1e-9", "--capacity 1K --fp 1e-9");
    directory
        .run("merge a.mbs b.mbs -o both --intersect")
        .summary();
    assert_eq!(
        directory.run("filter both a").rows(),
        list_users(500..1_000).replace("user-", "")
    );
}

#[test]
fn unlike_filters_are_refused_by_their_difference() {
    for (flags, difference) in [
        ("--capacity 3K", "size in bits"),
        ("--capacity 2K --seed 1", "seed: 0 and 1"),
        ("--capacity 2K --kind bloom", "kind: blocked and bloom"),
        ("--capacity 2K --key-type int", "key type: text and int"),
    ] {
        let told = ["a.mbs and b.mbs", difference, "the same --capacity"];
        build_parts("--capacity 2K", flags).assert_refused("merge a.mbs b.mbs -o a.mbs", &told);
    }
    build_parts("--kind cuckoo", "--kind cuckoo")
        .assert_refused("merge a.mbs b.mbs -o c", &["cuckoo", "merged"]);
}

#[test]
fn a_union_that_would_be_overfull_is_refused() {
    build_parts("", "").assert_refused(
        "merge a.mbs b.mbs -o c",
        &["1,000 keys", "about 1,", "--capacity 1."],
    );
}

#[test]
fn intersection_reports_the_rates_for_keys_in_no_input_and_in_some() {
    let directory = TestDirectory::new();
    for (name, keys) in [("a", 0..100_000), ("b", 100_000..200_000)] {
        directory
            .write(name, list_users(keys))
            .run(&format!("build {name} -o {name}.mbs"))
            .summary();
    }
    let summary = directory
        .run("merge a.mbs b.mbs -o both --intersect")
        .summary();
    assert_contains(&summary, &["for keys in no input", "for keys in only some"]);
    let (_, percentage) = summary
        .rsplit_once('%')
        .unwrap()
        .0
        .rsplit_once(' ')
        .unwrap();
    let expected = 1_000.0 * percentage.parse::<f64>().unwrap();
    let passed = directory.count_rows("filter both a") as f64;
    assert!(
        (passed - expected).abs() < 5.0 * expected.sqrt(),
        "{passed}: {summary}"
    );
}
