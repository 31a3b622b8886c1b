//! Files of format 1, which every later release must open and write.
//!
//! A case with no file fails, after writing one to be reviewed and committed. A committed file is
//! never rewritten.

use std::{fs, path::PathBuf};

use maybeset::{
    AnyFilter, AsKey, Geometry, Key, Kind, Load, Lookup, Pair,
    sizing::{
        BitArrayGeometry, BlockedGeometry, BloomGeometry, CuckooGeometry, FuseGeometry,
        ScalableGeometry,
    },
};

use crate::support::{build_sized, count_hits, size_geometry};

const SEED: u64 = 0x0123_4567_89ab_cdef;

/// Returns each case's name, geometry and number of keys.
fn list_cases() -> Vec<(&'static str, Geometry, u64)> {
    let fuse = |keys, bits| {
        FuseGeometry::for_fingerprint_bits(keys, bits)
            .unwrap()
            .into()
    };
    vec![
        (
            "bit-array",
            BitArrayGeometry::new(200, 3_001).unwrap().into(),
            200,
        ),
        (
            "bloom",
            BloomGeometry::new(200, 1_501, 5).unwrap().into(),
            200,
        ),
        (
            "blocked",
            BlockedGeometry::new(200, 1, 7).unwrap().into(),
            200,
        ),
        (
            "blocked-sections",
            BlockedGeometry::new(200, 3, 3).unwrap().into(),
            200,
        ),
        (
            "cuckoo",
            CuckooGeometry::new(200, 64, 7).unwrap().into(),
            240,
        ),
        (
            "cuckoo-wide",
            CuckooGeometry::new(200, 66, 31).unwrap().into(),
            240,
        ),
        ("fuse", fuse(200, 5), 200),
        ("fuse-retried", fuse(RETRIED_KEYS, 3), RETRIED_KEYS),
        ("fuse-empty", fuse(0, 1), 0),
        (
            "scalable",
            ScalableGeometry::new(20, 0.01).unwrap().into(),
            200,
        ),
    ]
}

/// A size whose first attempt nearly always fails, as it does with the text keys.
const RETRIED_KEYS: u64 = 11_520;

fn check<K: Key + ?Sized, T: AsKey<K>>(
    suffix: &str,
    cases: &[(&str, Geometry, u64)],
    key: impl Fn(u64) -> T,
) {
    let mut missing = vec![];
    for &(name, geometry, keys) in cases {
        let path = PathBuf::from_iter([
            env!("CARGO_MANIFEST_DIR"),
            "golden",
            &format!("{name}.{suffix}.mbs"),
        ]);
        let mut rebuilt = build_sized::<K>(geometry, SEED, (0..keys).map(&key));
        rebuilt.set_note(format!("{keys} keys"));
        let Ok(file) = fs::read(&path) else {
            rebuilt.save(&path).unwrap();
            missing.push(path);
            continue;
        };
        let loaded = AnyFilter::<K>::from_bytes(&file).unwrap();
        assert_eq!(
            count_hits(&loaded, (0..keys).map(&key)),
            keys,
            "{name} lost a key"
        );
        assert_eq!((loaded.kind(), loaded.seed()), (geometry.kind(), SEED));
        assert!(
            loaded.to_bytes().unwrap() == file,
            "{name} is not saved as it was loaded"
        );
        assert!(
            rebuilt.to_bytes().unwrap() == file,
            "{name} is not built as it was"
        );
    }
    assert!(missing.is_empty(), "wrote {missing:?}");
}

#[test]
fn int_files_load_and_rebuild() {
    check::<i64, _>("int", &list_cases(), |number| {
        (number as i64 - 100) * 1_000_003
    });
}

#[test]
fn text_files_load_and_rebuild() {
    check::<str, _>("text", &list_cases(), |number| {
        format!("{number}{}", "é".repeat(number as usize % 150))
    });
}

/// A key's hash is the same for every kind, so two kinds are enough here.
#[test]
fn files_of_wide_integers_and_pairs_load_and_rebuild() {
    check::<i128, _>("wide-int", &list_cases()[1..3], |number| {
        (i128::from(number) - 100) << 60
    });
    check::<Pair<str, u64>, _>("pair", &list_cases()[1..3], |number| {
        (format!("user-{}", number / 10), number % 10)
    });
}

#[test]
fn the_check_values_in_the_specification_match() {
    let specification = include_str!("../../docs/format.md");
    let hasher = maybeset::KeyHasher::new;
    for (check, hash) in [
        ("42 with seed 0", u64::hash(42, hasher(0))),
        ("−1 with seed 7", i8::hash(-1, hasher(7))),
        ("`alice` with seed 0", str::hash("alice", hasher(0))),
        ("`alice` with seed 7", str::hash("alice", hasher(7))),
    ] {
        assert!(
            specification.contains(&format!("| {check} | `{hash:#018x}` |")),
            "{check}"
        );
    }
}

/// Filters from two releases merge, or share a Redis key, only if these stay.
#[test]
fn sizes_for_a_spec_are_stable() {
    for (keys, rate, bits, hashes) in [
        (1, 0.5, [2, 2, 256], [1, 8]),
        (100, 0.01, [9_951, 962, 1_280], [7, 8]),
        (1_000, 0.01, [99_500, 9_595, 10_752], [7, 8]),
        (1_000, 1e-6, [999_999_501, 28_760, 32_256], [20, 24]),
        (
            1_000_000,
            0.001,
            [999_499_918, 14_377_642, 16_889_856],
            [10, 8],
        ),
        (
            1_000_000,
            0.0001,
            [9_999_499_998, 19_172_958, 21_058_560],
            [13, 16],
        ),
        (
            1_000_000_000,
            0.01,
            [99_499_163_011, 9_592_954_730, 10_529_234_944],
            [7, 8],
        ),
    ] {
        let sized = [Kind::BitArray, Kind::Bloom, Kind::Blocked]
            .map(|kind| size_geometry(kind, keys, rate));
        assert_eq!(sized.map(|geometry| geometry.bits()), bits);
        assert_eq!([sized[1].hashes(), sized[2].hashes()], hashes.map(Some));
    }
}
