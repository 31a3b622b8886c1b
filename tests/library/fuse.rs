//! Building fuse filters.

use std::assert_matches;

use maybeset::{Error, Fuse, FuseBuilder, Key, KeyHasher, KeyType, Lookup};

use crate::support::{assert_agrees, contains_all, count_hits};

fn build(keys: u64, seed: u64, bits: u32) -> Fuse<u64> {
    let mut builder = FuseBuilder::new(seed);
    builder.insert_all(0..keys).unwrap();
    builder.build_with_fingerprint_bits(bits).unwrap()
}

#[test]
fn tiny_and_boundary_sizes_build() {
    for keys in (0..=64).chain(11_480..=11_521) {
        for seed in 0..40 {
            let filter = build(keys, seed, 8);
            assert!(filter.len() == keys && contains_all(&filter, 0..keys));
        }
    }
}

#[test]
fn every_width_holds_its_keys_at_its_rate() {
    for bits in 1..=32 {
        let filter = build(5_000, 0, bits);
        assert!(contains_all(&filter, 0..5_000));
        assert_agrees(
            count_hits(&filter, 5_000..2_005_000),
            2_000_000,
            0.5f64.powi(bits as i32),
            bits,
        );
    }
}

/// The sizes just after the segment length doubles are the hardest.
#[test]
fn a_million_keys_or_more_take_at_most_1_14_slots_each() {
    for keys in [1_000_000, 1_376_000, 1_383_538, 1_383_539, 1_398_101] {
        for seed in 0..3 {
            let slots = build(keys, seed, 8).geometry().slots();
            assert!(
                slots as f64 <= 1.14 * keys as f64,
                "{keys} keys took {slots} slots"
            );
        }
    }
}

#[test]
fn bytes_do_not_depend_on_duplicates_or_order() {
    let once = Fuse::<u64>::from_items(0..50_000, 0.01).unwrap();
    let twice = Fuse::<u64>::from_items((0..50_000).rev().chain(0..50_000), 0.01).unwrap();
    assert_eq!(twice.to_bytes().unwrap(), once.to_bytes().unwrap());

    let one_key = Fuse::<str>::from_keys(&["again"; 100_000], 0.01).unwrap();
    assert!(one_key.len() == 1 && one_key.contains("again"));
}

#[test]
fn an_empty_set_matches_nothing_even_at_one_bit() {
    let filter = Fuse::<u64>::from_keys(&[], 0.5).unwrap();
    assert!(filter.is_empty());
    assert_eq!(count_hits(&filter, 0..10_000), 0);
}

#[test]
fn bad_requests_are_errors() {
    for rate in [0.0, 1.0, f64::NAN, 1e-12] {
        assert_matches!(Fuse::<u64>::from_keys(&[1], rate), Err(Error::Sizing(_)));
    }
    for bits in [0, 33] {
        assert!(
            FuseBuilder::<u64>::new(0)
                .build_with_fingerprint_bits(bits)
                .is_err()
        );
    }
    let error = Fuse::<u64>::from_items(0..u64::MAX, 0.01).unwrap_err();
    assert_matches!(error, Error::TooManyKeys { .. });
}

/// A key whose hash function is the identity.
enum Unmixed {}

impl Key for Unmixed {
    type Ref<'a> = u64;
    const TYPE: KeyType = KeyType::Named("unmixed");

    fn hash(key: u64, _: KeyHasher) -> u64 {
        key
    }
}

#[test]
fn patterned_hashes_build_within_a_tenth_of_the_expected_size() {
    let expected_slots = build(20_000, 0, 8).geometry().slots();
    let random = KeyHasher::new(0);
    let patterns: [&dyn Fn(u64) -> u64; 3] =
        [&|number| number, &|number| number << 49, &|number| {
            random.int(number) << 20 >> 20
        }];
    for pattern in patterns {
        let keys = Vec::from_iter((0..20_000).map(pattern));
        let filter = Fuse::<Unmixed>::from_keys(&keys, 0.01).unwrap();
        assert!(keys.iter().all(|&key| filter.contains(key)));
        assert!(filter.geometry().slots() <= expected_slots + expected_slots / 10);
    }
}
