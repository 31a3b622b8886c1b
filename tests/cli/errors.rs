//! Bad flags, and output that cannot be written.

use crate::support::*;

#[test]
fn a_bad_number_is_one_line_that_names_the_flag() {
    for command in ["size", "compare"] {
        for (flag, value, cause) in [
            ("--fp", "nan", "above 0 and below 1"),
            ("--fp", "-0.1", "above 0 and below 1"),
            ("--fp", "0", "above 0 and below 1"),
            ("--fp", "1", "write 1%"),
            ("--fp", "2", "write 2%"),
            ("--keys", "-5", "negative"),
            ("--keys", "1,5", "comma"),
            ("--keys", "1e30", "2^64"),
            ("--bits", "0", "at least 1"),
            ("--memory", "1G", "GB or GiB"),
            ("--hashes", "65", "1..=64"),
            ("--kind", "blom", "bit-array, bloom"),
        ] {
            run(&format!("{command} {flag} {value}")).assert_error(&[flag, value, cause]);
        }
    }
}

#[test]
fn flags_that_contradict_or_would_be_ignored_are_refused() {
    for (arguments, parts) in [
        ("compare --fp 1% --bits 1M", ["--fp", "--bits"]),
        ("compare --fp 1% --memory 1MB", ["--fp", "--memory"]),
        ("size --bits 1M --memory 1MB", ["--bits", "--memory"]),
        ("compare keys.txt --keys 5", ["KEYS_FILE", "--keys"]),
        ("compare --raw", ["--raw", "from a file"]),
        ("compare --json --csv", ["--json", "--csv"]),
        ("compare - --absent -", ["standard input", "not both"]),
        (
            "compare --hashes 3 --kind fuse",
            ["--hashes", "only to bloom"],
        ),
        ("compare --hashes 3 --sweep hashes", ["--hashes", "--sweep"]),
        (
            "compare --sweep load --keys 0",
            ["sweep", "at least one key"],
        ),
        (
            "compare --sweep load --kind fuse",
            ["fuse", "does not fill"],
        ),
        (
            "size --keys 9 --initial-capacity 3 --kind bloom",
            ["--initial-capacity", "scalable"],
        ),
        (
            "compare --probe 5",
            ["--probe", "similar argument exists: '--probes'"],
        ),
        ("compare --sweep size", ["size", "hashes, bits, load"]),
        ("build -o f --fp 1% --bits 1M", ["--fp", "--bits"]),
        ("build -o f --hashes 3", ["--hashes", "--kind bloom"]),
        ("build -o f --no-header", ["--no-header", "--column"]),
        ("build -o f --variant v2", ["--variant", "maybeset"]),
        ("build -o f --format guava --kind fuse", ["--kind", "guava"]),
        ("build -o f --format spark --note x", ["--note", "spark"]),
        (
            "build -o f --kind scalable --bits 1M",
            ["grows", "--capacity"],
        ),
        ("join -", ["standard input", "not both"]),
        ("compar", ["compar", "'compare'"]),
    ] {
        run(arguments).assert_error(&parts);
    }
}

#[test]
fn a_run_that_cannot_be_made_is_refused_before_it_starts() {
    run("compare --keys 1000T").assert_error(&["PB of memory", "maybeset size"]);
    run("compare --keys 500M --fp 1e-12").assert_error(&["lowest rate possible"]);
    run("compare --kind bit-array --fp 1e-9").assert_error(&["bit-array", "125 TB"]);
    run("compare --memory 1PB").assert_error(&["of that size", "1.00 PB of memory"]);
    run("compare --bits 1").assert_error(&["would match nearly everything"]);
}

#[test]
fn help_has_examples() {
    let commands = "build filter join add remove merge info size compare redis completions man";
    for command in commands.split(' ').chain([""]) {
        let help = run(&format!("{command} --help")).text();
        assert_contains(&help, &["Usage: maybeset", "Examples: maybeset"]);
        assert!(help.lines().all(|line| line.len() <= 80), "{help}");
        let examples = help.split("Examples:\n").nth(1).unwrap().lines();
        let mut examples = examples.take_while(|line| !line.is_empty());
        assert!(
            examples.all(|line| line.starts_with("  maybeset")),
            "{help}"
        );
    }
    assert_contains(&run("--version").text(), &["maybeset 0."]);
}

fn list_printing_commands() -> [String; 9] {
    [
        "filter built.mbs keys",
        "filter built.mbs keys --count",
        "join keys keys",
        "info built.mbs",
        "completions bash",
        "man",
        "--help",
        "size --keys 1M",
        &format!("compare --keys 1K {QUICK_FLAGS}"),
    ]
    .map(String::from)
}

#[test]
fn a_closed_pipe_is_no_error() {
    for arguments in list_printing_commands() {
        Run::of(prepare_filter().command(&arguments).stdout(closed_pipe())).text();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_device_is_an_error() {
    for arguments in list_printing_commands() {
        let full = std::fs::File::options()
            .write(true)
            .open("/dev/full")
            .unwrap();
        let run = Run::of(prepare_filter().command(&arguments).stdout(full));
        run.assert_error(&["standard output", "No space left"]);
    }
}
