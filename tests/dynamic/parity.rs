//! The typed builder, the dynamic builder and the command line write the same bytes.

use std::{fmt::Display, fs, process::Command};

use maybeset::{AsKey, FilterBuilder, FilterOptions, Kind, Lookup};
use maybeset_dynamic::{BuildOptions, DynFilterBuilder, Key, KeyType};

use crate::support::{encode_filter, list_options};

/// With its repeats, the larger count is enough for `DistinctHashes` to use all its shards.
const DISTINCT_COUNTS: [i64; 2] = [700, 7_000];

#[test]
fn integer_keys_give_identical_bytes() {
    check_parity::<i64, _>(
        KeyType::Int,
        |number| number * 7919 - 1_000_000,
        |&key| Key::Signed(key.into()),
    );
}

#[test]
fn text_keys_give_identical_bytes() {
    check_parity::<str, _>(
        KeyType::Text,
        |number| format!("é-{number}"),
        |key| Key::Bytes(key.as_bytes()),
    );
}

fn check_parity<K: maybeset::Key + ?Sized, T: AsKey<K> + Clone + Display>(
    key_type: KeyType,
    create_key: fn(i64) -> T,
    to_dynamic_key: fn(&T) -> Key<'_>,
) {
    for distinct_count in DISTINCT_COUNTS {
        // Ten copies of each key would not fit a kind that stores duplicates.
        let keys = Vec::from_iter(
            (0..10 * distinct_count).map(|index| create_key(index % distinct_count)),
        );
        let lines = String::from_iter(keys.iter().map(|key| format!("{key}\n")));
        for capacity in [None, Some(2 * distinct_count as u64)] {
            for options in list_options() {
                let options = BuildOptions {
                    capacity,
                    ..options
                };
                let expected = build_with_command(&options, key_type, &lines);
                let actual = build_dynamic(options.clone(), &keys, to_dynamic_key);
                assert!(
                    actual == expected,
                    "DynFilterBuilder, {distinct_count} keys, {options:?}"
                );
                if let Some(kind) = options.kind {
                    let actual = build_typed::<K>(kind, capacity, keys.iter().cloned());
                    assert!(
                        actual == expected,
                        "FilterBuilder, {distinct_count} keys, {options:?}"
                    );
                }
            }
        }
    }
}

fn build_typed<K: maybeset::Key + ?Sized>(
    kind: Kind,
    capacity: Option<u64>,
    keys: impl Iterator<Item: AsKey<K>>,
) -> Vec<u8> {
    let options = FilterOptions {
        kind,
        capacity,
        ..FilterOptions::default()
    };
    let mut builder = FilterBuilder::<K>::new(options).unwrap();
    builder.insert_all(keys).unwrap();
    builder.build().unwrap().to_bytes().unwrap()
}

fn build_dynamic<T>(
    options: BuildOptions,
    keys: &[T],
    to_dynamic_key: fn(&T) -> Key<'_>,
) -> Vec<u8> {
    let mut builder = DynFilterBuilder::new(options).unwrap();
    for keys in keys.chunks(333) {
        let mut batch = builder.new_batch();
        for key in keys {
            batch.push(to_dynamic_key(key)).unwrap();
        }
        builder.insert_batch(&batch).unwrap();
    }
    encode_filter(&builder.build().unwrap())
}

fn build_with_command(options: &BuildOptions, key_type: KeyType, lines: &str) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("keys"), lines).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_maybeset-under-test"))
        .current_dir(directory.path())
        .args(["build", "keys", "-o", "filter"])
        .args([
            "--format",
            options.format.name(),
            "--key-type",
            key_type.name(),
        ])
        .args(options.kind.map(|kind| format!("--kind={kind}")))
        .args(options.capacity.map(|count| format!("--capacity={count}")))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    fs::read(directory.path().join("filter")).unwrap()
}
