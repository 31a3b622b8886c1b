//! `maybeset remove`, and the cuckoo filter's handling of repeats.

use crate::support::*;

/// At this rate many keys are false positives when they arrive, and each must be stored even so.
const CROWDED: &str = "--kind cuckoo --fp 10% --capacity 10K";

#[test]
fn a_run_handles_a_repeated_key_once_and_the_other_keys_stay() {
    let directory = TestDirectory::new();
    directory.write("gone", list_users(0..5_000).repeat(20));
    directory.write("kept", list_users(5_000..10_000).repeat(20));
    for (build, add) in [
        ("gone kept", ""),
        ("gone", "kept"),
        ("gone", "kept --print-new"),
    ] {
        directory.build_filter(&format!("{build} {CROWDED}"));
        directory.run(&format!("add built.mbs {add}")).summary();
        assert_eq!(directory.read_info("built.mbs")["keys"], 10_000);
        assert_contains(
            &directory.run("remove built.mbs gone").summary(),
            &["keys 5,000"],
        );
        assert_eq!(directory.count_rows("filter built.mbs kept -v"), 0);
        assert!(directory.count_rows("filter built.mbs gone") < 10_000);
    }
}

#[test]
fn one_non_member_stops_the_whole_removal() {
    let directory = TestDirectory::new();
    directory
        .write("keys", "a\nb\n")
        .build_filter("keys --kind cuckoo --fp 1e-6");
    let parts = [
        "some, line 2",
        "\"z\" is certainly not",
        "nothing was removed",
        "fingerprint",
    ];
    directory
        .write("some", "a\nz\n")
        .assert_refused("remove built.mbs some", &parts);
}

#[test]
fn a_non_member_that_shares_a_members_fingerprint_stops_it_too() {
    let directory = TestDirectory::new();
    directory
        .write("keys", "a\n")
        .build_filter("keys --kind cuckoo --fp 10%");
    let twins = directory
        .write("others", list_users(0..100_000))
        .run("filter built.mbs others")
        .rows();
    directory.write("twin", twins.lines().next().unwrap());
    directory.assert_refused(
        "remove built.mbs keys twin",
        &["one fingerprint", "nothing was removed"],
    );
}

#[test]
fn a_key_added_in_too_many_runs_is_named() {
    let directory = TestDirectory::new();
    directory.write("keys", "a\n").build_filter(CROWDED);
    (0..8).for_each(|_| drop(directory.run("add built.mbs keys").summary()));
    directory.assert_refused(
        "add built.mbs keys",
        &["keys, line 1", "\"a\"", "every run"],
    );
}

#[test]
fn only_a_cuckoo_filter_removes() {
    let directory = TestDirectory::new();
    directory.write("keys", "a\n").build_filter("keys");
    directory.assert_refused(
        "remove built.mbs keys",
        &["blocked filter", "--kind cuckoo"],
    );
}
