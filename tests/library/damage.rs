//! Truncated, corrupted and forged files.

use std::assert_matches;

use maybeset::{AnyFilter, Error, FileInfo, Filter, Kind, Load, Lookup, Remove};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::{build_each_kind, build_sized, size_geometry};

const VERSION: usize = 8;
const HASH: usize = 16;
const KIND: usize = 36;
const GEOMETRY: usize = 40;

fn encode_each_kind() -> impl Iterator<Item = Vec<u8>> {
    build_each_kind(40).map(|filter| filter.to_bytes().unwrap())
}

fn header_len(file: &[u8]) -> usize {
    u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize
}

/// Returns `file` with `value` written at `offset` and the header's checksum recomputed.
fn patch_header(file: &[u8], offset: usize, value: &[u8]) -> Vec<u8> {
    let (mut file, end) = (file.to_vec(), header_len(file) - 8);
    file[offset..][..value.len()].copy_from_slice(value);
    let checksum = xxh3_64(&file[..end]);
    file[end..][..8].copy_from_slice(&checksum.to_le_bytes());
    file
}

/// Returns the errors from copying, viewing and streaming, which must all fail.
#[track_caller]
fn collect_load_errors(file: &[u8]) -> [Error; 3] {
    [
        AnyFilter::<u64>::from_bytes(file).unwrap_err(),
        AnyFilter::<u64>::view(file).unwrap_err(),
        AnyFilter::<u64>::read_from(file).unwrap_err(),
    ]
}

#[test]
fn every_proper_prefix_of_a_file_is_reported_as_truncated() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("cut");
    for file in encode_each_kind() {
        for len in 0..file.len() {
            std::fs::write(&path, &file[..len]).unwrap();
            let from_path = AnyFilter::<u64>::load(&path).unwrap_err();
            for error in collect_load_errors(&file[..len])
                .into_iter()
                .chain([from_path])
            {
                assert_matches!(error, Error::Truncated { found, .. } if found == len as u64);
            }
        }
    }
}

#[test]
fn any_flipped_bit_is_rejected() {
    for mut file in encode_each_kind() {
        for bit in 0..8 * file.len() {
            file[bit / 8] ^= 1 << (bit % 8);
            for error in collect_load_errors(&file) {
                assert!(
                    bit / 8 < HASH || matches!(error, Error::Damaged { .. }),
                    "{error}"
                );
            }
            file[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

#[test]
fn bytes_after_the_filter_are_rejected() {
    for file in encode_each_kind() {
        let error = AnyFilter::<u64>::from_bytes(&[&file[..], b"\n"].concat()).unwrap_err();
        assert_matches!(error, Error::Damaged { .. });
    }
}

#[test]
fn other_files_and_newer_files_have_their_own_errors() {
    for other in [&b"a"[..], b"id,name\n1,alice\n2,bob\n", &[0; 500]] {
        assert!(
            collect_load_errors(other)
                .iter()
                .all(|error| matches!(error, Error::NotAFilter))
        );
    }
    let file = encode_each_kind().next().unwrap();
    for (offset, name) in [(VERSION, "format version"), (HASH, "hash function")] {
        for error in collect_load_errors(&patch_header(&file, offset, &2u32.to_le_bytes())) {
            assert_matches!(error, Error::Newer { field, found: 2, known: 1 } if field == name);
        }
    }
}

#[test]
fn out_of_range_fields_with_a_valid_checksum_are_damage() {
    let file = |kind| {
        build_sized::<u64>(size_geometry(kind, 40, 0.05), 0, 0..40)
            .to_bytes()
            .unwrap()
    };
    let cases: [(Kind, usize, &[u8]); 12] = [
        (Kind::Bloom, KIND, &99u32.to_le_bytes()),
        (Kind::Bloom, GEOMETRY + 8, &0u64.to_le_bytes()),
        (Kind::Bloom, GEOMETRY + 8, &u64::MAX.to_le_bytes()),
        (Kind::Bloom, GEOMETRY + 16, &0u32.to_le_bytes()),
        (Kind::Bloom, GEOMETRY + 16, &u32::MAX.to_le_bytes()),
        (Kind::Bloom, GEOMETRY + 20, &u64::MAX.to_le_bytes()),
        (Kind::Blocked, GEOMETRY + 8, &0u32.to_le_bytes()),
        (Kind::Cuckoo, GEOMETRY + 20, &39u64.to_le_bytes()),
        (Kind::Cuckoo, GEOMETRY + 20, &u64::MAX.to_le_bytes()),
        (Kind::Fuse, GEOMETRY + 8, &3u32.to_le_bytes()),
        (Kind::Scalable, GEOMETRY + 24, &(1u64 << 40).to_le_bytes()),
        (Kind::Scalable, GEOMETRY, &f64::NAN.to_le_bytes()),
    ];
    for (kind, offset, value) in cases {
        for error in collect_load_errors(&patch_header(&file(kind), offset, value)) {
            assert_matches!(error, Error::Damaged { .. }, "{kind} at {offset}: {error}");
        }
    }
}

#[test]
fn a_fuse_header_with_no_keys_over_a_filled_table_is_damage() {
    let encode = |key_count| {
        build_sized::<u64>(size_geometry(Kind::Fuse, 40, 1e-6), 0, 0..key_count)
            .to_bytes()
            .unwrap()
    };
    AnyFilter::<u64>::view(&encode(0)).unwrap();
    for key_count in [1, 40] {
        let file = patch_header(&encode(key_count), GEOMETRY, &0u64.to_le_bytes());
        let unverified = AnyFilter::<u64>::view_unverified(&file).unwrap_err();
        for error in collect_load_errors(&file).into_iter().chain([unverified]) {
            assert_matches!(error, Error::Damaged { .. });
        }
    }
}

#[test]
fn a_bit_count_below_the_bits_that_are_set_is_damage() {
    for kind in [Kind::BitArray, Kind::Bloom] {
        let geometry = maybeset::Geometry::for_bits(kind, 100, 128).unwrap();
        let file = build_sized::<u64>(geometry, 0, 0..100).to_bytes().unwrap();
        for error in collect_load_errors(&patch_header(&file, GEOMETRY + 8, &100u64.to_le_bytes()))
        {
            assert_matches!(error, Error::Damaged { .. });
        }
    }
}

/// Uses a filter in every way it allows. The answers may be wrong, but nothing may panic.
fn run_all_operations(view: &AnyFilter<u64, maybeset::ReadOnly<'_>>) {
    let keys = Vec::from_iter(0..200);
    let mut hits = [false; 200];
    view.contains_many(&keys, &mut hits);
    assert!(
        keys.iter()
            .zip(hits)
            .all(|(&key, hit)| view.contains(key) == hit)
    );
    assert!(
        (0.0..=1.0).contains(&view.stats().rate),
        "{:?}",
        view.stats()
    );

    let mut owned = view.try_to_owned().unwrap();
    if let Ok(mut filter) = owned.as_remove() {
        keys.iter().for_each(|&key| _ = filter.remove(key));
    }
    if let Ok(mut filter) = owned.as_filter() {
        let inserted = filter
            .insert_many(&keys)
            .map_or_else(|error| error.inserted, |()| keys.len());
        assert!(keys[..inserted].iter().all(|&key| filter.contains(key)));
    }
}

#[test]
fn no_header_field_can_cause_a_panic() {
    let values = [
        0,
        1,
        2,
        3,
        31,
        33,
        64,
        65,
        1 << 20,
        1 << 32,
        1 << 62,
        u64::MAX,
    ];
    let mut opened = 0;
    for file in encode_each_kind() {
        for offset in (HASH..header_len(&file) - 16).step_by(4) {
            for (value, width) in values
                .into_iter()
                .flat_map(|value| [(value, 4), (value, 8)])
            {
                let file = patch_header(&file, offset, &value.to_le_bytes()[..width]);
                let streamed = AnyFilter::<u64>::read_from(&file[..]);
                assert!(streamed.is_ok() || AnyFilter::<u64>::view(&file).is_err());
                if let Ok(view) = AnyFilter::<u64>::view_unverified(&file) {
                    run_all_operations(&view);
                    opened += 1;
                }
            }
        }
    }
    assert!(opened > 100);
}

#[test]
fn no_table_can_cause_a_panic_when_checks_are_skipped() {
    let mut random = fastrand::Rng::with_seed(1);
    for mut file in encode_each_kind() {
        let start = header_len(&file);
        for round in 0..200 {
            let sparse = round % 2 == 0;
            file[start..].fill_with(|| match round {
                0 => 0xff,
                _ if sparse && random.bool() => 0,
                _ => random.u8(..),
            });
            assert!(FileInfo::from_bytes(&file).is_ok() && AnyFilter::<u64>::view(&file).is_err());
            run_all_operations(&AnyFilter::<u64>::view_unverified(&file).unwrap());
        }
    }
}

/// Whether a file opens must not depend on how some later release would size it.
#[test]
fn a_scalable_filter_opens_at_a_rate_that_sizing_would_reject() {
    let file = build_sized::<u64>(size_geometry(Kind::Scalable, 40, 0.05), 0, 0..40)
        .to_bytes()
        .unwrap();
    let filter =
        AnyFilter::<u64>::from_bytes(&patch_header(&file, GEOMETRY, &1e-20f64.to_le_bytes()))
            .unwrap();
    assert!((0..40).all(|key| filter.contains(key)));
}
