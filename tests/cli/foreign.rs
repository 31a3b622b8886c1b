//! Other systems' formats. `tests/foreign` holds the library to those systems' own files.

use maybeset::{Filter, Lookup, Spec};
use maybeset_foreign::{ForeignFilter, Format};

use crate::support::*;

#[test]
fn each_format_is_built_as_the_library_builds_it_and_answers_alike() {
    let (directory, spec) = (TestDirectory::new(), Spec::new(30_000, 0.01).unwrap());
    let lines =
        |range: std::ops::Range<i64>| String::from_iter(range.map(|key| format!("{key}\n")));
    directory
        .write("a", lines(-15_000..0))
        .write("b", lines(0..15_000));
    directory.write("others", lines(15_000..50_000));
    for format in Format::ALL {
        let mut text = ForeignFilter::<str>::new(format, spec).unwrap();
        text.insert_all(lines(-15_000..15_000).lines()).unwrap();
        let mut int = ForeignFilter::<i64>::new(format, spec).unwrap();
        int.insert_all(-15_000..15_000).unwrap();
        let others = || 15_000..50_000;
        for (key_type, bytes, false_positives) in [
            (
                "text",
                text.to_bytes(),
                others()
                    .filter(|key| text.contains(&key.to_string()))
                    .count(),
            ),
            (
                "int",
                int.to_bytes(),
                others().filter(|&key| int.contains(key)).count(),
            ),
        ] {
            let (flags, bytes) = (
                format!("--format {format} --key-type {key_type}"),
                bytes.unwrap(),
            );
            assert!(
                directory.build_filter(&format!("a b a {flags}")) == bytes,
                "{flags}"
            );
            directory.build_filter(&format!("a --capacity 30K {flags}"));
            directory.run(&format!("add built.mbs b {flags}")).summary();
            assert!(directory.read_bytes("built.mbs") == bytes, "{flags}");
            let count =
                |inputs| directory.count_rows(&format!("filter built.mbs {inputs} {flags}"));
            assert_eq!(
                (count("a b"), count("others")),
                (30_000, false_positives as u64)
            );
        }
        let info = directory.read_info(&format!("built.mbs --format {format}"));
        assert_eq!(
            (&info["kind"], &info["bits"]),
            (&format.name().into(), &int.stats().bits.into())
        );
        assert!(info["key_type"].is_null());
    }
}

#[test]
fn the_real_programs_files_are_rebuilt_and_give_their_answers() {
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("foreign/fixtures");
    let fixture = |name: &str| std::fs::read(fixtures.join(name)).unwrap();
    let directory = TestDirectory::new();
    for (keys, key_type) in [("strings", "text"), ("longs", "int")] {
        directory.write("keys", fixture(&format!("keys/{keys}.txt")));
        directory.write("probes", fixture(&format!("keys/{keys}-probes.txt")));
        for (name, format, sizing) in [
            ("hadoop/murmur", "hadoop", ""),
            (
                "hadoop/jenkins",
                "hadoop",
                "--variant jenkins --bits 9586 --hashes 7",
            ),
            ("spark/v1", "spark", ""),
            ("spark/v2-seeded", "spark", "--seed 42 --bits 8086"),
            ("guava/mitz64", "guava", ""),
            ("redisbloom/single", "redisbloom", ""),
            ("redisbloom/scaled", "redisbloom", "--capacity 100"),
        ] {
            let flags = format!("--format {format} --key-type {key_type} --raw --quiet");
            let built = directory.run(&format!("build keys -o f {flags} {sizing}"));
            assert_eq!(built.code, Some(0));
            assert!(
                directory.read_bytes("f") == fixture(&format!("{name}-{keys}.bin")),
                "{name}"
            );
            let passed = directory.run(&format!("filter f probes {flags}")).text();
            assert!(
                passed.as_bytes() == fixture(&format!("{name}-{keys}.maybe.txt")),
                "{name}"
            );
        }
    }
}

#[test]
fn they_merge_where_their_own_system_does() {
    let directory = TestDirectory::new();
    directory
        .write("a", list_users(0..5_000))
        .write("b", list_users(5_000..10_000));
    for format in Format::ALL {
        let flags = format!("--format {format} --capacity 10K");
        for part in ["a", "b"] {
            directory
                .run(&format!("build {part} -o {part}.bin {flags}"))
                .summary();
        }
        let merge = format!("merge a.bin b.bin -o all --format {format}");
        if format == Format::RedisBloom {
            directory.assert_refused(&merge, &["redisbloom", "cannot be merged"]);
        } else {
            directory.run(&merge).summary();
            assert!(directory.read_bytes("all") == directory.build_filter(&format!("a b {flags}")));
        }
    }
}

#[test]
fn a_missing_or_wrong_flag_is_named() {
    let directory = TestDirectory::new();
    directory.write("keys", list_users(0..5_000));
    for format in ["hadoop", "spark", "guava", "redisbloom"] {
        let (whole, flag) = (
            directory.build_filter(&format!("keys --format {format}")),
            format!("--format {format}"),
        );
        for command in ["filter built.mbs keys", "add built.mbs keys"] {
            directory.assert_refused(command, &[&flag, "--key-type"]);
            directory.assert_refused(&format!("{command} --key-type text"), &[&flag]);
            directory.assert_refused(
                &format!("{command} {flag}"),
                &["--key-type text or --key-type int"],
            );
        }
        directory.assert_refused("info built.mbs", &[&flag]);
        directory.assert_refused("remove built.mbs keys", &[format, "--kind cuckoo"]);
        directory.assert_refused("merge built.mbs -o f", &[&flag]);
        directory.write("cut", &whole[..whole.len() - 1]);
        directory.assert_refused(&format!("info cut {flag}"), &["truncated"]);
    }
    directory.assert_refused("info built.mbs --format guava", &["--format redisbloom"]);
    directory.build_filter("keys");
    directory.assert_refused(
        "info built.mbs --format guava",
        &["maybeset filter", "leave out --format"],
    );
}

#[test]
fn a_rate_that_the_format_cannot_give_is_said_with_the_one_it_can() {
    let directory = TestDirectory::new();
    let run = directory
        .write("keys", list_users(0..1_000))
        .run("build keys -o f --format spark --fp 1e-6 -q");
    assert_contains(
        &run.summary(),
        &["warning", "gives a rate of", "not the 1e-6 asked for"],
    );
    assert_eq!(
        directory.count_rows("filter f keys --format spark --key-type text"),
        1_000
    );
}

#[test]
fn variants_seeds_and_sizes_reach_the_file() {
    let directory = TestDirectory::new();
    directory.write("keys", list_users(0..100));
    for (format, flags, shown) in [
        (
            "hadoop",
            "--variant jenkins --bits 1001 --hashes 3",
            ["jenkins", "1,001 bits", "hashes 3"],
        ),
        (
            "spark",
            "--seed 4294967291 --bits 1024",
            ["variant v2", "seed -5", "hashes 7"],
        ),
        (
            "spark",
            "--seed -5 --bits 1024",
            ["variant v2", "seed -5", "hashes 7"],
        ),
        (
            "guava",
            "--variant mitz32",
            ["mitz32", "capacity not recorded", "no checksum"],
        ),
        (
            "redisbloom",
            "--capacity 10 --expansion 4",
            ["scaling", "capacity 210", "grows"],
        ),
    ] {
        directory.run(&format!("build keys -o f --format {format} {flags}"));
        assert_contains(
            &directory.run(&format!("info f --format {format}")).text(),
            &shown,
        );
    }
    directory.assert_refused("build keys -o f --format guava --seed 1", &["seed"]);
    directory.assert_refused(
        "build keys -o f --format hadoop --capacity 1B",
        &["size in bits"],
    );
}

#[test]
fn overfilling_is_refused_whether_or_not_the_capacity_is_recorded() {
    let directory = TestDirectory::new();
    directory.write("keys", list_users(0..10_000));
    for flags in ["guava", "redisbloom --variant non-scaling"] {
        directory.assert_refused(
            &format!("build keys -o f --capacity 5K --format {flags}"),
            &["5,000", "--capacity"],
        );
    }
    directory.build_filter("--capacity 5K --format guava");
    directory.assert_refused(
        "add built.mbs keys --format guava --key-type text",
        &["hash count suit", "--capacity"],
    );
}

#[test]
fn int32_keys_are_those_of_guavas_integer_funnel() {
    let (directory, keys) = (
        TestDirectory::new(),
        include_str!("../foreign/fixtures/keys/ints.txt"),
    );
    directory.write("keys", keys).write("wide", "2147483648\n");
    directory.write(
        "guava",
        include_bytes!("../foreign/fixtures/guava/mitz64-ints.bin"),
    );
    let flags = "--format guava --key-type int32";
    assert_eq!(
        directory.count_rows(&format!("filter guava keys {flags}")),
        keys.lines().count() as u64
    );
    assert_eq!(
        directory.count_rows(&format!("filter guava wide {flags}")),
        0
    );
    directory.assert_refused(
        &format!("add guava wide {flags}"),
        &["wide, line 1", "2147483648"],
    );
}

#[test]
fn compare_measures_them_if_they_are_named() {
    let formats = Format::ALL.map(Format::name);
    for keys in ["--keys 200 --fp 5%", "--keys 50K --key-type int --fp 5%"] {
        let found = run(&format!(
            "compare {keys} --kind bloom,{} --json",
            formats.join(",")
        ))
        .json();
        assert_eq!(
            kinds(&found["rows"]),
            format!("bloom {}", formats.join(" "))
        );
        for row in rows(&found) {
            assert_eq!(
                (&row["verdict"], &row["false_negatives"]),
                (&"agrees".into(), &0.into())
            );
        }
    }
}
