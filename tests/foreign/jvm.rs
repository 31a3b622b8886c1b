//! The real Hadoop, Spark and Guava classes, given filters that we wrote.

use std::{env, fs, path::Path, process::Command};

use maybeset::{AsKey, Filter, Lookup, Spec, testing::SampleKey};
use maybeset_foreign::{
    ForeignFilter, ForeignGeometry, ForeignKey, Format, Int32, Options, Variant,
};

use crate::support::list_variants;

/// One third of the key count. Rust inserts the first third, and the JVM the last.
const PART_SIZE: usize = 10_000;

fn check_against_jvm<K: ForeignKey + ?Sized, T: AsKey<K> + ToString>(
    directory: &Path,
    key_type: &str,
    keys: &[T],
) {
    let (members, more) = (&keys[..PART_SIZE], &keys[2 * PART_SIZE..]);
    for (extension, keys) in [("probes", keys), ("more", more)] {
        let lines = String::from_iter(keys.iter().map(|key| key.to_string() + "\n"));
        fs::write(directory.join(format!("{key_type}.{extension}")), lines).unwrap();
    }
    let jvm_variants = list_variants().filter(|&(format, _)| format != Format::RedisBloom);
    let filters = Vec::from_iter(jvm_variants.map(|(format, variant)| {
        let options = Options {
            seed: if variant == Variant::V2 { -77 } else { 0 },
            ..variant.into()
        };
        let spec = Spec::new(PART_SIZE as u64, 0.02).unwrap();
        let geometry = ForeignGeometry::for_rate(format, spec, options).unwrap();
        let mut filter = ForeignFilter::<K>::with_geometry(geometry).unwrap();
        filter.insert_all(members).unwrap();
        let name = format!("{format}.{variant}.{key_type}");
        filter.save(directory.join(&name)).unwrap();
        (name, filter)
    }));

    let class_path =
        env::var_os("MAYBESET_CLASS_PATH").expect("`cargo xtask test` sets MAYBESET_CLASS_PATH");
    let mut java = Command::new("java");
    java.arg("-cp")
        .arg(class_path)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/foreign/Interop.java"));
    let output = java
        .arg(directory)
        .args(filters.iter().map(|(name, _)| name))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    for (name, mut filter) in filters {
        let read = |extension| fs::read(directory.join(format!("{name}.{extension}"))).unwrap();
        let jvm_hits = Vec::from_iter(read("answers").into_iter().map(|answer| answer == b'1'));
        assert!(
            jvm_hits[..PART_SIZE].iter().all(|&hit| hit),
            "{name} has a false negative"
        );
        assert!(
            filter.contains_each(keys).map(|(_, hit)| hit).eq(jvm_hits),
            "{name} returns different results"
        );
        filter.insert_all(more).unwrap();
        assert!(
            filter.to_bytes().unwrap() == read("more"),
            "{name} has different bytes after inserts"
        );
    }
}

#[test]
#[ignore = "needs Java and Spark's jars: `cargo xtask test` sets them up and runs it"]
fn the_real_classes_find_every_key_and_match_our_results_and_bytes() {
    let directory = tempfile::tempdir().unwrap();
    let ids = || 1..=3 * PART_SIZE as u64;
    check_against_jvm::<i64, _>(
        directory.path(),
        "longs",
        &Vec::from_iter(ids().map(i64::sample)),
    );
    let ints = ids().skip(4).map(|id| i64::sample(id) as i32);
    let ints = Vec::from_iter([0, -1, i32::MIN, i32::MAX].into_iter().chain(ints));
    check_against_jvm::<Int32, _>(directory.path(), "ints", &ints);
    let text = |id| {
        format!(
            "{id}{}{}",
            "é키".repeat(id as usize % 3),
            "x".repeat(id as usize % 401)
        )
    };
    check_against_jvm::<str, _>(
        directory.path(),
        "strings",
        &Vec::from_iter(ids().map(text)),
    );
}
