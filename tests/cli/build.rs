//! `maybeset build`.

use std::fs::File;

use maybeset::{AnyFilter, BlockedBloom, Filter, Kind, Load, Lookup, Spec};

use crate::support::*;

#[test]
fn every_kind_is_sized_for_the_distinct_keys_and_keeps_its_rate() {
    let directory = TestDirectory::new();
    directory.write("text", list_users(0..50_000).repeat(3));
    directory.write("text-non_members", list_users(50_000..250_000));
    directory.write("int", directory.read("text").replace("user", ""));
    directory.write(
        "int-non_members",
        directory.read("text-non_members").replace("user", ""),
    );
    for kind in Kind::ALL {
        for keys in ["text", "int"] {
            directory.build_filter(&format!("{keys} --kind {kind} --key-type {keys} --seed 5"));
            let info = directory.read_info("built.mbs");
            assert_eq!(
                (&info["kind"], &info["capacity"]),
                (&kind.name().into(), &50_000.into())
            );
            assert_eq!(
                directory.count_rows(&format!("filter built.mbs {keys}")),
                150_000
            );

            let passed =
                directory.count_rows(&format!("filter built.mbs {keys}-non_members")) as f64;
            let expected = 200_000.0 * number(&info["predicted_fp"]);
            assert!(
                (passed - expected).abs() < 5.0 * expected.sqrt(),
                "{kind}: {passed}"
            );
            assert!(passed < 2_000.0 + 5.0 * 2_000f64.sqrt(), "{kind}: {passed}");
        }
    }
}

#[test]
fn the_file_is_the_one_the_library_makes() {
    let (directory, keys) = (TestDirectory::new(), list_users(0..400_000));
    let mut filter = BlockedBloom::<str>::new(Spec::new(400_000, 0.001).unwrap()).unwrap();
    filter.insert_all(keys.lines()).unwrap();
    directory.write("keys", keys.repeat(2));
    for arguments in ["keys --fp 0.1%", "keys --fp 0.1% --capacity 400K"] {
        assert!(directory.build_filter(arguments) == filter.to_bytes().unwrap());
    }

    let bytes = directory
        .write("ints", "-7\n007\n")
        .build_filter("ints --key-type int --fp 1e-6");
    let ints = AnyFilter::<i32>::from_bytes(&bytes).unwrap();
    assert_eq!(
        [-7, 7, 8].map(|key| ints.contains(key)),
        [true, true, false]
    );
}

#[test]
fn a_pipe_and_several_files_give_the_bytes_of_one_file() {
    let directory = TestDirectory::new();
    directory.write("a", list_users(0..30_000).trim_end());
    directory.write("b", list_users(30_000..60_000));
    directory.write("all", list_users(0..60_000));
    for kind in Kind::ALL {
        let whole = directory.build_filter(&format!("all --kind {kind}"));
        assert!(directory.build_filter(&format!("a b --kind {kind}")) == whole);
        let mut piped = directory.start(&format!("build -o piped.mbs --kind {kind}"));
        piped.send(&list_users(0..60_000));
        assert_eq!(piped.finish(), Some(0));
        assert!(directory.read_bytes("piped.mbs") == whole, "{kind}");
    }
}

#[test]
fn only_a_self_sized_filter_is_said_to_need_a_capacity() {
    let directory = TestDirectory::new();
    directory.write("keys", list_users(0..1_000));
    let summary = |flags| directory.run(&format!("build keys -o f {flags}")).summary();
    assert_contains(
        &summary(""),
        &[
            "1,000 rows read",
            "f: blocked",
            "add or merge",
            "--capacity",
        ],
    );
    for flags in [
        "--capacity 1K",
        "--bits 10K",
        "--kind scalable",
        "--kind fuse",
    ] {
        assert!(!summary(flags).contains("--capacity"), "{flags}");
    }
    assert_eq!(directory.run("build keys -o f --quiet").text(), "");
}

#[test]
fn no_keys_give_a_filter_that_matches_nothing() {
    let directory = TestDirectory::new();
    directory.write("keys", list_users(0..1_000));
    for kind in Kind::ALL {
        directory
            .run(&format!("build --kind {kind} -o {kind}"))
            .summary();
        assert_eq!(
            directory.count_rows(&format!("filter {kind} keys")),
            0,
            "{kind}"
        );
    }
}

#[test]
fn too_many_keys_for_the_capacity_are_refused_with_their_count() {
    let directory = TestDirectory::new();
    directory
        .write("keys", list_users(0..10_000))
        .build_filter("keys");
    for kind in ["blocked", "bloom", "bit-array", "cuckoo", "fuse"] {
        for capacity in ["1,000", "9,000"] {
            let arguments = format!("build keys -o built.mbs --kind {kind} --capacity {capacity}");
            directory.assert_refused(&arguments, &[capacity, "would hold", "--capacity 1"]);
        }
        directory.build_filter(&format!("keys keys --kind {kind} --capacity 10K"));
    }
    directory.assert_refused(
        "build keys -o f --capacity 10",
        &["10 keys", "larger --capacity"],
    );
    directory.build_filter("keys --kind scalable --capacity 10");
    assert_eq!(directory.count_rows("filter built.mbs keys"), 10_000);
}

#[test]
fn a_fixed_size_has_no_capacity_and_takes_the_keys_that_its_hash_count_suits() {
    let directory = TestDirectory::new();
    directory.write("keys", list_users(0..3_000));
    directory.write("more", list_users(3_000..4_000));
    directory.build_filter("keys --kind bloom --memory 1KB --hashes 2");
    directory.run("add built.mbs more").summary();
    let info = directory.read_info("built.mbs");
    assert_eq!(
        (number(&info["bits"]), number(&info["hashes"])),
        (8_000.0, 2.0)
    );
    assert!(info["capacity"].is_null());
    assert!((number(&info["predicted_fp"]) - 0.4).abs() < 0.03, "{info}");

    for kind in ["blocked", "cuckoo", "fuse"] {
        directory.build_filter(&format!("keys --kind {kind} --bits 64K"));
        assert!((56_000.0..=64_000.0).contains(&number(&directory.read_info("built.mbs")["bits"])));
        assert_eq!(directory.count_rows("filter built.mbs keys"), 3_000);
    }

    for size in ["--bits 256", "--memory 1KB"] {
        directory.assert_refused(
            &format!("build keys -o f {size}"),
            &["hash count suit", "--capacity"],
        );
    }
    directory.build_filter("keys --memory 1KB --capacity 3K");
}

#[test]
fn a_key_input_is_never_overwritten() {
    let directory = TestDirectory::new();
    directory.write("keys", "a\n").build_filter("keys");
    std::fs::hard_link(directory.path("keys"), directory.path("alias")).unwrap();
    for arguments in [
        "build keys -o keys",
        "build keys -o ./alias",
        "add built.mbs built.mbs",
    ] {
        directory.assert_refused(arguments, &["the keys are read from it"]);
    }
    let keys = File::open(directory.path("keys")).unwrap();
    Run::of(directory.command("build -o keys").stdin(keys)).assert_error(&["read from it"]);
    for arguments in [
        "filter built.mbs keys",
        "join keys keys",
        "add built.mbs keys --print-new",
    ] {
        let keys = File::options().append(true).open(directory.path("keys"));
        Run::of(directory.command(arguments).stdout(keys.unwrap()))
            .assert_error(&["keys is both an input and the output"]);
    }
    for (arguments, name) in [
        ("join keys -", "keys"),
        ("filter built.mbs keys", "built.mbs"),
        ("info built.mbs", "built.mbs"),
    ] {
        let file = File::options().append(true).open(directory.path(name));
        Run::of(directory.command(arguments).stdout(file.unwrap()))
            .assert_error(&[name, "both an input and the output"]);
    }
    assert_eq!(directory.read("keys"), "a\n");
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_even_to_a_file_that_is_not_there_yet() {
    let directory = TestDirectory::new();
    std::os::unix::fs::symlink("real.mbs", directory.path("built.mbs")).unwrap();
    directory.write("keys", "a\n").build_filter("--capacity 10");
    directory.run("add built.mbs keys").summary();
    assert_eq!(directory.count_rows("filter real.mbs keys"), 1);
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_leaves_the_old_file_whole() {
    let directory = TestDirectory::new();
    let old = directory.write("keys", "a\n").build_filter("--capacity 1M");
    for arguments in [
        "build keys -o built.mbs --capacity 1M",
        "add built.mbs keys",
    ] {
        let script = format!("trap '' XFSZ; ulimit -f 100 && maybeset {arguments}");
        Run::of(&mut directory.shell(&script)).assert_error(&["cannot write built.mbs"]);
        assert!(directory.read_bytes("built.mbs") == old);
        assert_eq!(directory.list_names(), ["built.mbs", "keys"]);
    }
}
