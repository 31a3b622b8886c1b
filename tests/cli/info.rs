//! `maybeset info`, and damaged filter files.

use crate::support::*;

#[test]
fn it_describes_the_filter_at_its_present_fill() {
    let directory = TestDirectory::new();
    directory.write("keys", list_users(0..5_000));
    let mut build = directory.command("build keys -o f --capacity 10K --seed 18446744073709551615");
    Run::of(build.args(["--note", "March\n\x1b[2J"])).summary();

    let info = directory.read_info("f");
    assert_eq!(
        (&info["kind"], &info["key_type"]),
        (&"blocked".into(), &"text".into())
    );
    assert_eq!(
        (&info["capacity"], &info["seed"]),
        (&10_000.into(), &u64::MAX.into())
    );
    assert_eq!(info["note"], "March\n\x1b[2J");
    assert!((number(&info["keys"]) - 5_000.0).abs() < 150.0, "{info}");
    assert!(
        (1e-4..1e-3).contains(&number(&info["predicted_fp"])),
        "{info}"
    );
    assert!(
        directory
            .read_bytes("f")
            .len()
            .abs_diff(number(&info["bits"]) as usize / 8)
            <= 256
    );
    assert_contains(
        &directory.run("info f").text(),
        &["capacity 10,000", r"note March\n\u{1b}[2J"],
    );
}

#[test]
fn every_command_refuses_a_damaged_file() {
    let directory = TestDirectory::new();
    let whole = directory
        .write("keys", list_users(0..1_000))
        .build_filter("keys --kind cuckoo");
    let mut flipped = whole.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for (content, cause) in [
        (&flipped[..], "damaged"),
        (&whole[..whole.len() - 1], "truncated"),
        (&whole[..20], "truncated"),
        (&[&whole[..], b"\n"].concat(), "damaged"),
        (&[], "cannot read bad"),
    ] {
        directory.write("bad", content);
        for command in [
            "info bad",
            "filter bad keys",
            "add bad keys",
            "remove bad keys",
            "merge bad -o f",
        ] {
            directory.assert_refused(command, &["cannot read bad", cause]);
        }
    }
}
