//! `--sweep`.

use maybeset::Kind;
use serde_json::Value;

use crate::support::*;

const SMALL: &str = "--keys 20K --probes 50K";

fn get_column(document: &Value, kind: &str, field: &str) -> Vec<f64> {
    let of_kind = rows(document).iter().filter(|row| row["kind"] == kind);
    of_kind.map(|row| number(&row[field])).collect()
}

#[test]
fn hashes_varies_only_the_hash_count_and_marks_the_best() {
    let arguments = format!("compare {SMALL} --bits 160K --sweep hashes");
    let document = run(&format!("{arguments} --json")).json();
    assert_eq!(
        get_column(&document, "bloom", "hashes"),
        Vec::from_iter((1..=12).map(f64::from))
    );
    assert_eq!(get_column(&document, "bloom", "bits"), [160_000.0; 12]);
    assert_eq!(document["best_hashes"], 6);

    let text = run(&arguments).text();
    assert_contains(&text, &["hashes (k)", "best: k = 6"]);
    let plot = text.lines().filter(|line| line.contains(['│', '┤']));
    assert_eq!(
        plot.flat_map(|line| line.matches('o')).count(),
        12,
        "{text}"
    );
    assert!(
        text.lines().all(|line| line.chars().count() <= 80),
        "{text}"
    );
}

#[test]
fn bits_covers_every_kind_that_fits_and_none_beats_the_bound() {
    let document = run(&format!("compare {SMALL} --sweep bits --json")).json();
    for kind in Kind::ALL.map(Kind::name) {
        let sizes = get_column(&document, kind, "bits_per_key");
        let rates = get_column(&document, kind, "predicted_fp");
        assert!(
            sizes.len() >= 4 && sizes.is_sorted_by(|a, b| a < b),
            "{kind}"
        );
        assert!(rates.is_sorted_by(|a, b| a > b), "{kind}");
        assert!(
            sizes
                .iter()
                .zip(rates)
                .all(|(bits, rate)| rate > (-bits).exp2())
        );
    }
    assert_eq!(
        get_column(&document, "cuckoo-crate", "bits"),
        [8.0 * 32_768.0]
    );
}

#[test]
fn load_runs_to_twice_the_capacity_or_to_a_rejection() {
    let kind_flags = "--kind bloom,cuckoo,fuse,scalable";
    let document = run(&format!("compare {SMALL} {kind_flags} --sweep load --json")).json();
    let loads = Vec::from_iter((0..=8).map(|quarters| f64::from(quarters * 5_000)));
    assert_eq!(get_column(&document, "bloom", "keys"), loads);
    assert!(get_column(&document, "bloom", "measured_fp")[8] > 0.15);
    assert!(get_column(&document, "scalable", "measured_fp")[8] < 0.01);
    assert_eq!(get_column(&document, "cuckoo", "keys"), loads[..5]);
    assert_eq!(kinds(&document["refusals"]), "cuckoo");
    assert!((20_000.0..21_500.0).contains(&number(&document["refusals"][0]["after_keys"])));
    assert_eq!(kinds(&document["skipped"]), "fuse");
}

#[test]
fn load_on_a_file_ends_with_all_its_keys() {
    let directory = TestDirectory::new();
    let arguments = format!("compare keys {QUICK_FLAGS} --sweep load --json");
    let document = directory
        .write("keys", list_users(0..8_000))
        .run(&arguments)
        .json();
    assert_eq!(get_column(&document, "blocked", "capacity"), [4_000.0; 9]);
    assert_eq!(get_column(&document, "blocked", "keys")[8], 8_000.0);
}

#[test]
fn extreme_sweeps_still_draw() {
    let directory = TestDirectory::new();
    for sweep in ["hashes", "bits", "load"] {
        for request in ["--keys 1", "--keys 3 --fp 0.99", "--keys 100 --fp 1e-15"] {
            let flags = "--kind bloom --probes 20 --report page";
            let text = directory
                .run(&format!("compare {request} --sweep {sweep} {flags}"))
                .text();
            for drawn in [text, directory.read("page")] {
                assert!(!drawn.contains("NaN") && !drawn.contains("inf"), "{drawn}");
            }
        }
    }
}
