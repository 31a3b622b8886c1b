//! `maybeset size`. The figures that the manual quotes are checked with the manual.

use maybeset::Kind;
use serde_json::json;

use crate::support::*;

fn run_size(arguments: &str) -> serde_json::Value {
    run(&format!("size {arguments} --json")).json()
}

#[test]
fn each_of_the_three_quantities_is_solved_from_the_other_two() {
    let sized = run_size("--keys 1M --fp 1%");
    assert_eq!(kinds(&sized["rows"]), Kind::ALL.map(Kind::name).join(" "));
    for row in rows(&sized) {
        let given = format!(
            "--kind {} --bits {}",
            row["kind"].as_str().unwrap(),
            row["bits"]
        );
        assert!(number(&row["predicted_fp"]) <= 0.01);
        assert!(
            number(&run_size(&format!("{given} --keys 1M"))["rows"][0]["predicted_fp"]) <= 0.01
        );
        let keys = number(&run_size(&format!("{given} --fp 1%"))["rows"][0]["keys"]);
        assert!((1e6..1.01e6).contains(&keys), "{keys}: {row}");
    }
}

#[test]
fn a_row_describes_its_kind() {
    let document = run_size("--keys 1M --kind cuckoo,bloom");
    let fields = [
        "hashes",
        "fingerprint_bits",
        "cache_lines",
        "can_delete",
        "can_merge",
    ];
    let described = |index: usize| json!(fields.map(|field| &document["rows"][index][field]));
    assert_eq!(described(0), json!([7, null, 7, false, true]));
    assert_eq!(described(1), json!([null, 10, 2, true, false]));
    assert!((number(&document["rows"][0]["overhead"]) - 0.444).abs() < 0.001);
    assert_eq!(document["textbook"]["bits"], 9_585_058);
}

#[test]
fn the_recommendation_honours_needs() {
    for (flags, kind) in [
        ("", "blocked"),
        ("--need delete", "cuckoo"),
        ("--need grow", "scalable"),
        ("--fixed-set", "fuse"),
        ("--fixed-set --need merge", "blocked"),
    ] {
        assert_eq!(run_size(&format!("--keys 1B {flags}"))["recommended"], kind);
    }
    assert_eq!(
        kinds(&run_size("--keys 1M --need merge")["skipped"]),
        "cuckoo fuse scalable"
    );
}

#[test]
fn a_fixed_set_gets_a_kind_that_can_be_built_from_that_many_keys() {
    let document = run_size("--keys 10B --fixed-set");
    let recommended: Kind = document["recommended"].as_str().unwrap().parse().unwrap();
    assert!(recommended.capabilities().max_keys >= 10_000_000_000);
    assert_eq!(kinds(&document["skipped"]), "fuse");
    assert_contains(&document["skipped"].to_string(), &["3,500,000,000"]);
}

#[test]
fn equivalent_requests_give_the_same_result() {
    let expected = run_size("--keys 1000000 --fp 0.01 --bits 16000000");
    assert_eq!(
        run_size("--keys 1,000,000 --fp 1/100 --memory 2MB"),
        expected
    );
    assert_eq!(run_size("--keys 1e6 --fp 1% --bits 16M"), expected);
}

#[test]
fn an_impossible_request_says_what_would_be_enough() {
    run("size --keys 1M --fp 1% --memory 1KB").assert_error(&[
        "1,000,000 keys",
        "1,199,120 bytes",
        "enough",
    ]);
    run("size --keys 1M --fp 1% --memory 1MB").assert_error(&["--fixed-set to use fuse"]);
    run("size --keys 500M --fp 1e-12").assert_error(&["lowest rate possible is 5.43e-11"]);
    run("size --keys 1M --need delete --need merge").assert_error(&["both delete", "merge"]);
    run("size --keys 1.8e19 --kind bloom").assert_error(&["no rate is possible"]);
    run("size --keys 1e18 --fp 11%").assert_error(&["2^62 bits"]);
    run("size --fp 1%").assert_error(&["--keys", "--memory"]);
}

#[test]
fn the_table_fits_eighty_columns_at_the_extremes() {
    for arguments in [
        "--keys 0",
        "--keys 1 --fp 0.99",
        "--keys 1T --fp 1e-6",
        "--memory 1TB",
    ] {
        let text = run(&format!("size {arguments}")).text();
        assert!(text.lines().all(|line| line.len() <= 80), "{text}");
        assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
    }
}
