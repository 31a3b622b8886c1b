//! `maybeset compare` without a sweep.

use maybeset::{
    BlockedBloom, Filter, KeyHasher, Kind, Lookup, Spec,
    sizing::{BlockedGeometry, Model},
};
use serde_json::Value;

use crate::support::*;

fn list_default_kinds() -> String {
    Kind::ALL.map(Kind::name).join(" ") + " cuckoo-crate"
}

#[track_caller]
fn assert_all_agree(document: &Value) {
    for row in rows(document) {
        assert_eq!(row["verdict"], "agrees", "{row}");
        assert_eq!(row["false_negatives"], 0, "{row}");
    }
}

#[test]
fn by_default_every_kind_is_measured_on_a_million_keys() {
    let document = run("compare --json").json();
    assert_eq!(kinds(&document["rows"]), list_default_kinds());
    assert_all_agree(&document);
    for row in rows(&document) {
        let [predicted, measured, low, high, probes] =
            ["predicted_fp", "measured_fp", "ci_low", "ci_high", "probes"]
                .map(|field| number(&row[field]));
        assert_eq!(row["keys"], 1_000_000);
        assert_eq!(predicted <= 0.01, row["kind"] != "cuckoo-crate", "{row}");
        assert!(
            low < measured && measured < high && high / low < 1.07,
            "{row}"
        );
        assert_eq!(measured, number(&row["false_positives"]) / probes);
        assert!(number(&row["build_ns"]) > 0.0 && number(&row["query_ns"]) > 0.0);
    }
}

#[test]
fn integers_and_files_agree_too() {
    let directory = TestDirectory::new();
    let integers: String = (-2_000..2_000)
        .map(|integer| format!("{integer}\n"))
        .collect();
    directory
        .write("ints", integers)
        .write("users", list_users(0..4_000));
    for keys in ["--keys 4000 --key-type int", "ints --key-type int", "users"] {
        let kinds = "--kind bit-array,bloom,blocked --kind cuckoo,fuse,cuckoo-crate";
        let document = directory
            .run(&format!("compare {keys} {kinds} --fp 10% --json"))
            .json();
        assert_all_agree(&document);
        assert_eq!(rows(&document).len(), 6);
        assert_eq!(document["rows"][0]["keys"], 4_000);
    }
}

#[test]
fn a_pattern_gives_the_members_that_it_names() {
    let directory = TestDirectory::new();
    directory.write("probes", "5\n6\n4294967296\n-1\n");
    for (pattern, heading, absent) in [
        ("counter", "keys from a counter", "2 absent keys"),
        ("shifted", "keys from a shifted counter", "3 absent keys"),
        ("random", "generated int keys,", "4 absent keys"),
    ] {
        let arguments = format!("--keys 10 --key-type int --pattern {pattern} --absent probes");
        let printed = directory
            .run(&format!("compare {arguments} {QUICK_FLAGS}"))
            .text();
        assert_contains(&printed, &[heading, absent]);
    }
}

#[test]
fn a_scalable_filter_is_measured_after_growing_and_the_table_says_when_it_has_not() {
    let grown = "compare --kind scalable --keys 20K --fp 10% --initial-capacity 2000";
    let document = run(&format!("{grown} --json")).json();
    assert_all_agree(&document);
    let sized = run(&format!("{} --json", grown.replace("compare", "size"))).json();
    for field in ["bits", "stages", "predicted_fp"] {
        assert_eq!(document["rows"][0][field], sized["rows"][0][field]);
    }
    assert_eq!(document["rows"][0]["stages"], 4);

    let ungrown = run("compare --kind scalable --keys 20K --probes 1K").text();
    assert_contains(&ungrown, &["has not grown", "--initial-capacity"]);
}

#[test]
fn a_seed_fixes_the_counts() {
    let measure = |seed| {
        let arguments = "compare --keys 50K --kind bloom,fuse --probes 500K --json";
        strip_timings(&run(&format!("{arguments} --seed {seed}")).json())
    };
    let first = measure(1);
    assert_eq!(first, measure(1));
    assert_ne!(first, measure(2));
}

#[test]
fn csv_holds_the_rows_of_the_json_and_remarks_go_to_standard_error() {
    let arguments = "compare --keys 1000 --bits 5000 --kind bloom,cuckoo,fuse --probes 10K";
    let expected = strip_timings(&run(&format!("{arguments} --json")).json());
    let csv = run(&format!("{arguments} --csv"));
    assert_contains(&csv.stderr, &["cuckoo is skipped", "would be enough"]);

    let mut reader = csv::Reader::from_reader(csv.stdout.as_bytes());
    let names = reader.headers().unwrap().clone();
    let rows = reader.records().map(|record| {
        let value = |text: &str| match text {
            "" => Value::Null,
            _ => serde_json::from_str(text).unwrap_or(text.into()),
        };
        Value::from_iter(names.iter().zip(record.unwrap().iter().map(value)))
    });
    let rows = Value::from_iter(rows);
    assert_eq!(strip_timings(&Value::from_iter([("rows", rows)])), expected);
}

#[test]
fn the_table_is_split_to_fit_a_narrow_screen() {
    let arguments = "compare --keys 1000 --fp 0.01% --probes 100";
    let count_fuse_lines =
        |text: &str| text.lines().filter(|line| line.starts_with("fuse")).count();
    let narrow = run(arguments).text();
    assert!(
        narrow.lines().all(|line| line.chars().count() <= 80),
        "{narrow}"
    );
    assert_eq!(count_fuse_lines(&narrow), 2);
    let piped = Run::of(
        TestDirectory::new()
            .command(arguments)
            .env_remove("COLUMNS"),
    )
    .text();
    assert_eq!(count_fuse_lines(&piped), 1);
    assert!(!piped.contains('\x1b'));
    assert_contains(&piped, &["8-bit fingerprints"]);
}

#[test]
fn kinds_that_cannot_meet_the_rate_are_skipped_except_cuckoo_crate() {
    let document = run("compare --fp 1e-10 --keys 100K --probes 2 --json").json();
    assert_eq!(kinds(&document["skipped"]), "bit-array fuse");
    assert_eq!(
        kinds(&document["rows"]),
        "bloom blocked cuckoo scalable cuckoo-crate"
    );
    assert!(
        rows(&document)
            .iter()
            .all(|row| row["verdict"] == "underpowered")
    );
}

#[test]
fn an_underpowered_run_reports_a_sufficient_probe_limit() {
    let arguments = "compare --keys 100K --kind blocked --json --probes";
    let underpowered = run(&format!("{arguments} 1000")).json();
    assert_eq!(underpowered["rows"][0]["verdict"], "underpowered");
    assert_eq!(underpowered["rows"][0]["probes"], 1000);
    let note = underpowered["notes"][0].as_str().unwrap();
    let enough = note
        .split(' ')
        .skip_while(|&word| word != "--probes")
        .nth(1);
    assert_all_agree(&run(&format!("{arguments} {}", enough.unwrap())).json());
}

#[test]
fn an_empty_filter_matches_nothing() {
    let directory = TestDirectory::new();
    directory.write("empty", "");
    for keys in ["--keys 0", "empty", "- --key-type int"] {
        let document = directory.run(&format!("compare {keys} --json")).json();
        assert_eq!(kinds(&document["rows"]), list_default_kinds());
        assert_all_agree(&document);
        assert!(rows(&document).iter().all(|row| row["measured_fp"] == 0.0));
    }
}

#[test]
fn one_key_is_measured_over_many_builds() {
    let directory = TestDirectory::new();
    let arguments = "compare one --fp 10% --kind bloom,fuse --json";
    let document = directory.write("one", "alice").run(arguments).json();
    assert_all_agree(&document);
    assert!(
        rows(&document)
            .iter()
            .all(|row| number(&row["builds"]) > 1e5)
    );
}

#[test]
fn an_absent_key_counts_once_per_build_and_a_member_is_excluded() {
    let directory = TestDirectory::new();
    directory.write("members", list_users(0..20));
    directory.write("absent", list_users(0..23).repeat(2));
    let document = directory
        .run("compare members --absent absent --fp 20% --kind bloom --json")
        .json();
    assert_all_agree(&document);
    let row = &document["rows"][0];
    assert!(number(&row["probes"]) <= 3.0 * number(&row["builds"]));
    assert_contains(&document["notes"].to_string(), &["3 absent keys", "(43)"]);

    let all_members = directory.run("compare members --absent members");
    all_members.assert_error(&["members holds no key that is not a member"]);
}

#[test]
fn a_few_absent_keys_against_a_large_set_give_a_wide_interval() {
    let directory = TestDirectory::new();
    let arguments = "compare --absent absent --kind blocked --json";
    let document = directory
        .write("absent", list_users(0..3))
        .run(arguments)
        .json();
    let row = &document["rows"][0];
    assert_eq!(row["verdict"], "underpowered");
    assert!(number(&row["ci_high"]) > 0.1, "{row}");
    assert_contains(&document["notes"].to_string(), &["more absent keys"]);
}

/// The absent keys are picked from the false positives of the one filter that the run builds.
#[test]
fn a_rate_that_disagrees_is_exit_one() {
    const KEYS: u64 = 1_000_000;
    let geometry = BlockedGeometry::for_rate(Spec::new(KEYS, 0.01).unwrap()).unwrap();
    let mut filter =
        BlockedBloom::<u64>::with_geometry(geometry, KeyHasher::new(0).int(0)).unwrap();
    filter.insert_all(0..KEYS).unwrap();
    let line = |key| format!("{key}\n");
    let false_positives = (KEYS..).filter(|&key| filter.contains(key)).take(100);

    let directory = TestDirectory::new();
    directory.write("members", String::from_iter((0..KEYS).map(line)));
    directory.write("absent", String::from_iter(false_positives.map(line)));
    let arguments = "compare members --absent absent --key-type int --kind blocked --probes 100";
    let closed_output = Run::of(directory.command(arguments).stdout(closed_pipe()));
    assert_eq!(closed_output.code, Some(1), "{closed_output:?}");
    let run = directory.run(arguments);
    assert_eq!(run.code, Some(1), "{run:?}");
    assert_contains(&run.stdout, &["100.0% disagrees", "models: 1 of 1"]);
}

/// The limits cover a failure at each step: planning, starting threads, and building.
#[test]
#[cfg(target_os = "linux")]
fn an_address_space_limit_gives_success_or_one_error_line() {
    let directory = TestDirectory::new();
    let compare = "compare --keys 20K --probes 20K --kind blocked,fuse";
    let run_limited = |kilobytes: u32, arguments: &str| {
        let script = format!("ulimit -v {kilobytes} && exec timeout 60 \"$BINARY\" {arguments}");
        Run::of(&mut directory.shell(&script))
    };
    for kilobytes in [50_000, 100_000, 150_000, 200_000, 400_000] {
        run_limited(kilobytes, "size --keys 1B").text();
        let run = run_limited(kilobytes, compare);
        if run.code != Some(0) {
            run.assert_error(&["memory"]);
        }
    }
    run_limited(50_000, compare).assert_error(&["cannot measure", "is free"]);
}

#[test]
#[cfg(target_os = "linux")]
fn counts_are_the_same_if_no_thread_can_start() {
    let directory = TestDirectory::new();
    // Threads share the builds of a small filter, and the keys of a large one.
    for keys in ["50K", "1M"] {
        let arguments = format!("compare --keys {keys} --probes 500K --kind blocked,fuse --json");
        // Each new thread's stack would exceed the address-space limit.
        let mut limited = directory.shell(&format!("ulimit -v 1000000 && maybeset {arguments}"));
        let document = Run::of(limited.env("RUST_MIN_STACK", "2000000000")).json();
        assert_eq!(
            strip_timings(&document),
            strip_timings(&run(&arguments).json())
        );
    }
}
