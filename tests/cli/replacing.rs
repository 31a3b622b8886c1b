//! Which files a command replaces, and what other commands see meanwhile.

use std::fs::{self, File};

use crate::support::*;

#[test]
fn only_a_filter_or_an_empty_file_is_replaced_without_force() {
    let directory = TestDirectory::new();
    directory
        .write("part-00001", "a\n")
        .build_filter("part-00001");
    for (name, content) in [
        ("part-00000", b"b\n".into()),
        ("x.parquet", b"PAR1\x15\0\0PAR1".into()),
        ("x.mbs", gzip(b"b\n")),
    ] {
        for command in [
            "build part-00001",
            "merge built.mbs",
            "redis pull unix:no-socket key",
        ] {
            let arguments = format!("{command} -o {name}");
            directory
                .write(name, &content)
                .assert_refused(&arguments, &[name, "other than a filter", "--force"]);
        }
        directory
            .run(&format!("build part-00001 -o {name} --force"))
            .summary();
        assert!(directory.read_bytes(name) == directory.read_bytes("built.mbs"));
    }
    directory.assert_refused(
        "build part-00001 -o part-00001 --force",
        &["the keys are read from it"],
    );

    let truncated = directory.read_bytes("built.mbs")[..20].to_vec();
    directory
        .write("built.mbs", truncated)
        .build_filter("part-00001");
    directory.write("filter.txt", "");
    for format in [
        "spark",
        "hadoop",
        "guava",
        "redisbloom",
        "maybeset",
        "maybeset",
    ] {
        directory
            .run(&format!(
                "build part-00001 -o filter.txt --format {format} --capacity 1K"
            ))
            .summary();
    }
}

#[test]
fn self_sized_build_without_keys_replaces_no_filter() {
    let directory = TestDirectory::new();
    directory
        .write("keys", "a\n")
        .write("header", "id,n\n,1\n")
        .build_filter("keys");
    for input in [
        "",
        "header -c id",
        "--kind fuse",
        "--kind fuse --memory 1MB",
        "--format spark",
    ] {
        directory.assert_refused(
            &format!("build -o built.mbs {input}"),
            &["no key", "built.mbs", "--capacity"],
        );
    }
    directory.build_filter("--capacity 10");
    assert_eq!(directory.count_rows("filter built.mbs keys"), 0);
}

#[test]
fn overwriting_a_filter_changes_no_running_command() {
    let directory = TestDirectory::new();
    let other = directory
        .write("other", "x\n")
        .build_filter("other --capacity 100K");
    for replacement in [&other[..], &[]] {
        directory
            .write("keys", list_users(0..100_000))
            .run("build keys -o live.mbs")
            .summary();
        let mut running = directory.start("filter live.mbs");
        running.send("user-0\n");
        assert_eq!(running.read_line(), "user-0");
        fs::write(directory.path("live.mbs"), replacement).unwrap();
        for line in list_users(1..100).lines() {
            running.send(&format!("{line}\n"));
            assert_eq!(running.read_line(), line);
        }
        assert_eq!(running.finish(), Some(0));
    }
}

#[test]
fn mapped_filter_gives_the_same_rows() {
    let directory = TestDirectory::new();
    directory
        .write("keys", list_users(0..1_000))
        .write("rows", list_users(500..9_000))
        .build_filter("keys");
    assert_eq!(
        directory.run("filter built.mbs rows --mmap").rows(),
        directory.run("filter built.mbs rows").rows()
    );
    directory.assert_refused(
        "filter built.mbs rows --mmap --format spark",
        &["--mmap", "spark"],
    );
}

/// On Windows and SMB, a lock on the filter itself would make reads through other handles fail.
#[test]
fn writer_holds_no_lock_on_the_filter_itself() {
    let directory = TestDirectory::new();
    directory.build_filter("--capacity 10");
    let mut running = directory.start("add built.mbs --print-new");
    running.send("a\n");
    assert_eq!(running.read_line(), "a");
    let try_lock = |name| File::open(directory.path(name)).unwrap().try_lock().is_ok();
    assert_eq!(
        ["built.mbs", ".built.mbs.lock"].map(try_lock),
        [true, false]
    );
    assert_eq!(running.finish(), Some(0));
    assert_eq!(directory.list_names(), ["built.mbs"]);
}
