//! Completions and man pages.

use crate::support::*;

#[test]
fn each_completion_script_lists_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_contains(
            &run(&format!("completions {shell}")).text(),
            &["members-column", "print-new"],
        );
    }
    run("completions dos").assert_error(&["dos", "bash"]);
}

#[test]
fn there_is_a_man_page_for_each_command() {
    let directory = TestDirectory::new();
    directory.run("man --dir man1").text();
    assert_contains(
        &directory.run("man").text(),
        &[".TH maybeset 1", r"maybeset\-join(1)"],
    );
    assert_contains(
        &directory.read("man1/maybeset-join.1"),
        &[r"\-\-members\-column", "Examples"],
    );
}
