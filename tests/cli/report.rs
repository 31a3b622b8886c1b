//! `--report` and `--chart`.

use std::fs::{self, File};

use crate::support::*;

#[test]
fn the_report_is_self_contained_and_records_its_command() {
    let directory = TestDirectory::new();
    let arguments = "compare --keys 20K --probes 50K --seed 77 --report page.html --json";
    let document = directory.run(arguments).json();
    let page = directory.read("page.html");
    assert_eq!(page.matches("<svg").count(), 2);
    assert_eq!(page.matches("<tr>").count(), 1 + rows(&document).len());
    assert_contains(
        &page,
        &[
            &format!("<code>maybeset {arguments}</code>"),
            "<dd>77</dd>",
            "<dt>CPU</dt>",
            "Use blocked",
            "Speed against space",
            "nanoseconds per query",
        ],
    );
    for reference in ["<script", "<link", "src=", "href=", "url(", "@import"] {
        assert!(!page.contains(reference), "{reference}");
    }
}

#[test]
#[cfg(unix)]
fn a_file_name_is_escaped() {
    let name = "<img src=x onerror=\"go()\"> & 'co'\x1b[31m.txt";
    let directory = TestDirectory::new();
    directory
        .write(name, list_users(0..5_000))
        .write("<b>", "non-member");
    let mut command =
        directory.command("compare --kind bloom --probes 10 --absent <b> --report page");
    let text = Run::of(command.arg(name).env("CLICOLOR_FORCE", "1")).text();
    assert_contains(&text, &[r"\u{1b}[31m.txt"]);
    let page = directory.read("page");
    assert!(!page.contains("<img") && !page.contains("<b>"), "{page}");
    assert_contains(
        &page,
        &["from &lt;img src=x onerror=&quot;go()&quot;&gt; &amp; 'co'"],
    );
}

/// The missing key file would be the error if the keys were read first.
#[test]
fn an_unwritable_path_fails_before_any_work() {
    for flag in ["--report", "--chart"] {
        for path in ["no/such/directory", ".", "directory/", "-"] {
            let run = run(&format!("compare missing.txt {flag} {path}"));
            run.assert_error(&[&format!("cannot write {path}")]);
        }
    }
    run("compare --report same --chart ./same").assert_error(&["the same file"]);
}

#[test]
fn a_key_input_is_never_overwritten() {
    let directory = TestDirectory::new();
    directory.write("keys", "alice\n");
    fs::hard_link(directory.path("keys"), directory.path("alias")).unwrap();
    for arguments in [
        "keys --report keys",
        "keys --chart ./keys",
        "keys --report alias",
        "--absent keys --report keys",
        "- --report keys",
    ] {
        let mut command = directory.command(&format!("compare {arguments}"));
        let run = Run::of(command.stdin(File::open(directory.path("keys")).unwrap()));
        run.assert_error(&["the keys are read from it"]);
        assert_eq!(directory.read("keys"), "alice\n");
    }
}

#[test]
fn only_earlier_output_or_an_empty_file_is_replaced_without_force() {
    let directory = TestDirectory::new();
    let compare = |flags: &str| format!("compare --keys 1K {QUICK_FLAGS} {flags}");
    directory
        .run(&compare("--report report --chart chart"))
        .text();
    let (report, chart) = (directory.read("report"), directory.read("chart"));
    for (flag, name, own_output, other_output, start) in [
        ("--report", "out.html", &report, &chart, "<!DOCTYPE html>"),
        ("--chart", "out.svg", &chart, &report, "<svg "),
    ] {
        let assert_replaced = |content: &str, flags: &str| {
            directory
                .write(name, content)
                .run(&compare(&format!("{flag} {name} --seed 1 {flags}")))
                .text();
            let written = directory.read(name);
            assert!(
                written.starts_with(start) && written != content,
                "{content}"
            );
        };
        assert_replaced("", "");
        assert_replaced(own_output, "");
        for content in [
            "user,amount\nalice,3\n",
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<title>Sales</title>\n",
            "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"500\">\n<title>Logo</title>",
            other_output,
        ] {
            for name in [name, "data.csv", "data"] {
                directory
                    .write(name, content)
                    .assert_refused(&compare(&format!("{flag} {name}")), &[name, "--force"]);
            }
            assert_replaced(content, "--force");
        }
    }
}

#[test]
fn a_failed_run_leaves_the_old_page_and_nothing_else() {
    let directory = TestDirectory::new();
    let failed = directory
        .write("page", "old")
        .run("compare missing --report page --chart new --force");
    failed.assert_error(&["missing"]);
    assert_eq!(directory.read("page"), "old");
    assert_eq!(fs::read_dir(directory.path("")).unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn a_link_is_written_through() {
    let directory = TestDirectory::new();
    directory.write("target", "old");
    std::os::unix::fs::symlink("target", directory.path("link")).unwrap();
    directory
        .run(&format!(
            "compare --keys 5K {QUICK_FLAGS} --chart link --force"
        ))
        .text();
    assert!(directory.read("target").starts_with("<svg"));
}

#[test]
fn a_sweep_of_hashes_recommends_the_kind_that_it_measured() {
    let directory = TestDirectory::new();
    directory
        .run("compare --keys 20K --sweep hashes --probes 10 --report page")
        .text();
    assert_contains(&directory.read("page"), &["Use bloom"]);
}

#[test]
fn a_label_near_the_right_edge_runs_leftwards() {
    let directory = TestDirectory::new();
    let arguments = "compare --keys 10K --sweep load --kind cuckoo,cuckoo-crate --probes 10";
    directory.run(&format!("{arguments} --chart chart")).text();
    assert_contains(&directory.read("chart"), &[r#""end">cuckoo-crate rejects"#]);
}
