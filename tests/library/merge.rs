//! Union and intersection.

use maybeset::{
    AnyFilter, BlockedBloom, Count, Error, Filter, Geometry, Kind, Load, Lookup, Spec,
    sizing::{BlockedGeometry, BloomGeometry},
};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::support::{assert_agrees, build_sized, count_hits, create_spec, size_geometry};

const MERGEABLE: [Kind; 3] = [Kind::BitArray, Kind::Bloom, Kind::Blocked];

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn union_and_intersection_match_the_set_operations(
        kind in prop::sample::select(&MERGEABLE[..]),
        rate in prop::sample::select(&[0.2, 0.01, 1e-4][..]),
        left in prop::collection::vec(0..500u64, 0..300),
        right in prop::collection::vec(0..500u64, 0..300),
        seed: u64,
    ) {
        let build = |keys: &[u64]| build_sized::<u64>(size_geometry(kind, 200, rate), seed, keys);
        let mut union = build(&left);
        union.union(&build(&right)).unwrap();
        let whole = build(&[&left[..], &right].concat());
        prop_assert_eq!(union.to_bytes().unwrap(), whole.to_bytes().unwrap());

        let (ours, theirs, mut common) = (build(&left), build(&right), build(&left));
        common.intersect(&theirs).unwrap();
        for key in 0..600 {
            prop_assert_eq!(common.contains(key), ours.contains(key) && theirs.contains(key));
        }
    }
}

#[test]
fn the_count_after_a_union_is_of_distinct_keys() {
    for kind in MERGEABLE {
        let geometry = size_geometry(kind, 2_000, 0.01);
        let mut filter = build_sized::<u64>(geometry, 0, 0..1_000);
        for _ in 0..2 {
            filter.union(&build_sized(geometry, 0, 500..1_500)).unwrap();
            let Count::Estimated(count) = filter.stats().keys else {
                panic!("{kind} has no estimate")
            };
            assert!((count.keys - 1_500.0).abs() < 4.0 * count.deviation && count.deviation < 30.0);
        }
    }
}

#[test]
fn the_rate_after_an_intersection_is_the_measured_one() {
    for kind in MERGEABLE {
        let geometry = size_geometry(kind, 50_000, 0.05);
        let mut filter = build_sized::<u64>(geometry, 0, 0..50_000);
        filter
            .intersect(&build_sized(geometry, 0, 20_000..70_000))
            .unwrap();
        assert_agrees(
            count_hits(&filter, 100_000..5_100_000),
            5_000_000,
            filter.stats().rate,
            kind,
        );
    }
}

#[test]
fn common_keys_estimates_the_intersection() {
    let mut ours = BlockedBloom::<u64>::new(create_spec(100_000, 0.01)).unwrap();
    let mut theirs = ours.clone();
    ours.insert_all(0..50_000).unwrap();
    theirs.insert_all(40_000..90_000).unwrap();
    assert!(ours.common_keys(&theirs).unwrap().unwrap().abs_diff(10_000) < 600);
}

#[test]
fn a_saturated_filter_reports_saturation() {
    for kind in MERGEABLE {
        let stats = build_sized::<u64>(size_geometry(kind, 10, 0.1), 0, 0..100_000).stats();
        assert_eq!((stats.keys, stats.rate), (Count::Saturated, 1.0));
        assert_eq!(stats.keys.to_string(), "saturated");
    }
}

#[test]
fn incompatible_filters_are_an_error_that_names_the_difference() {
    let bloom = |bits, hashes| Geometry::from(BloomGeometry::new(100, bits, hashes).unwrap());
    let blocked =
        |sections, blocks| Geometry::from(BlockedGeometry::new(100, sections, blocks).unwrap());
    let cases = [
        (
            bloom(1_024, 8),
            bloom(1_023, 8),
            0,
            "size in bits: 1024 and 1023",
        ),
        (
            bloom(1_024, 8),
            bloom(1_024, 7),
            0,
            "hashes per key: 8 and 7",
        ),
        (blocked(1, 4), blocked(2, 2), 0, "hashes per key: 8 and 16"),
        (bloom(1_024, 8), blocked(1, 4), 0, "kind: bloom and blocked"),
        (bloom(1_024, 8), bloom(1_024, 8), 9, "seed: 0 and 9"),
    ];
    for (ours, theirs, seed, difference) in cases {
        let (mut ours, theirs) = (
            build_sized::<u64>(ours, 0, 0..50),
            build_sized(theirs, seed, 50..100),
        );
        let before = ours.to_bytes().unwrap();
        for error in [
            ours.union(&theirs).unwrap_err(),
            ours.intersect(&theirs).unwrap_err(),
        ] {
            assert_eq!(
                error.to_string(),
                format!("the filters differ in {difference}")
            );
        }
        assert_eq!(ours.to_bytes().unwrap(), before);
    }
}

#[test]
fn exactly_the_mergeable_kinds_merge_with_a_view() {
    for kind in Kind::ALL {
        let mut filter = build_sized::<u64>(size_geometry(kind, 100, 0.01), 0, 0..50);
        let bytes = filter.to_bytes().unwrap();
        match filter.union(&AnyFilter::view(&bytes).unwrap()) {
            Ok(()) => assert!(kind.can_merge()),
            Err(error) => assert!(!kind.can_merge() && matches!(error, Error::Unsupported { .. })),
        }
    }
}

#[test]
fn a_filter_is_overfull_past_its_capacity_and_never_at_it() {
    for kind in [Kind::BitArray, Kind::Bloom, Kind::Blocked] {
        for (capacity, too_many) in [(10, 60), (1_000, 1_250)] {
            let geometry = Geometry::for_rate(kind, Spec::new(capacity, 0.01).unwrap()).unwrap();
            for seed in 0..200 {
                let filter = AnyFilter::<u64>::with_geometry(geometry, seed).unwrap();
                let mut filter = filter.into_filter().unwrap();
                filter.insert_all(0..capacity).unwrap();
                assert!(!filter.stats().is_overfull(), "{kind} {seed}");
                filter.insert_all(capacity..too_many).unwrap();
                assert!(filter.stats().is_overfull(), "{kind} {seed}");
            }
        }
    }
}

#[test]
fn a_filter_without_a_capacity_is_overfull_past_its_inferred_capacity() {
    let geometry = size_geometry(Kind::Bloom, 100, 0.01).without_capacity();
    let is_overfull = |keys: u64| {
        build_sized::<u64>(geometry, 0, 0..keys)
            .stats()
            .is_overfull()
    };
    assert_eq!([140, 300, 30_000].map(is_overfull), [false, true, true]);
}

#[test]
fn a_filter_sized_for_no_keys_can_be_overfull() {
    for kind in [Kind::BitArray, Kind::Bloom, Kind::Blocked] {
        let filter = build_sized::<u64>(size_geometry(kind, 0, 0.01), 0, 0..80);
        assert!(filter.stats().is_overfull(), "{kind}");
    }
}

#[test]
fn a_filter_that_grows_is_never_overfull() {
    let filter = build_sized::<u64>(size_geometry(Kind::Scalable, 1_000, 0.01), 0, 0..514_000);
    let stats = filter.stats();
    assert!(stats.keys.get().unwrap() > stats.capacity && !stats.is_overfull());
}
