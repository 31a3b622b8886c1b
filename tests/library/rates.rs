//! Measured false-positive rates against the models.

use maybeset::{
    AsKey, Geometry, Key, KeyHasher, Kind, Lookup,
    sizing::{BlockedGeometry, BloomGeometry, CuckooGeometry, Model},
};

use crate::support::{assert_agrees, build_sized, count_hits, size_geometry};

/// Pools builds under different seeds, since one small filter's rate deviates from the mean. Keys
/// are numbered, and `key` must give different keys for different numbers.
#[track_caller]
fn check_keys<K: Key + ?Sized, T: AsKey<K>>(
    geometry: Geometry,
    probes: u64,
    key: impl Fn(u64) -> T,
) {
    let keys = geometry.capacity();
    let builds = (1_000_000 / keys).clamp(1, 100_000);
    let probes_per_build = probes / builds;
    let found = (0..builds).map(|seed| {
        let filter = build_sized::<K>(geometry, seed, (0..keys).map(&key));
        assert_eq!(
            count_hits(&filter, (0..keys).map(&key)),
            keys,
            "{geometry} lost a key"
        );
        count_hits(&filter, (keys..keys + probes_per_build).map(&key))
    });
    assert_agrees(
        found.sum(),
        probes_per_build * builds,
        geometry.rate(),
        format!("{}: {geometry}", geometry.kind()),
    );
}

#[track_caller]
fn check(geometry: impl Into<Geometry>, probes: u64) {
    check_keys::<u64, _>(geometry.into(), probes, |number| number);
}

#[test]
fn every_kind_has_the_requested_rate() {
    for kind in Kind::ALL {
        for (rate, probes) in [
            (0.5, 1_000_000),
            (0.1, 1_000_000),
            (0.01, 5_000_000),
            (0.001, 20_000_000),
        ] {
            let geometry = size_geometry(kind, 100_000, rate);
            assert!(geometry.rate() <= rate);
            check(geometry, probes);
        }
    }
}

#[test]
fn patterned_keys_have_the_rate_of_random_ones() {
    let random = KeyHasher::new(1);
    let patterns: [&dyn Fn(u64) -> u64; 5] = [
        &|number| random.int(number),
        &u64::swap_bytes,
        &|number| number << 32,
        &|number| number << 20 | number,
        &|number| number.wrapping_mul(0x9e37_79b9_7f4a_7c15),
    ];
    for kind in Kind::ALL {
        let geometry = size_geometry(kind, 200_000, 0.01);
        for pattern in patterns {
            check_keys::<u64, _>(geometry, 3_000_000, pattern);
        }
        check_keys::<str, _>(geometry, 3_000_000, |number| format!("user-{number}"));
    }
}

/// Double hashing exceeds the rate several-fold at these sizes.
#[test]
fn tiny_filters_meet_a_low_rate() {
    for kind in [Kind::Bloom, Kind::Blocked, Kind::Cuckoo, Kind::Fuse] {
        for keys in [1, 2, 10, 100] {
            let geometry = size_geometry(kind, keys, 1e-5);
            assert!(geometry.rate() <= 1e-5);
            check(geometry, 50_000_000);
        }
    }
}

#[test]
fn more_bits_keep_lowering_a_blocked_rate() {
    let sizes = [
        (10, 5_000_000),
        (20, 50_000_000),
        (30, 200_000_000),
        (50, 200_000_000),
    ];
    let geometries =
        sizes.map(|(bits, _)| BlockedGeometry::for_bits(10_000, bits * 10_000).unwrap());
    assert!(geometries.is_sorted_by(|more, fewer| more.rate() > 20.0 * fewer.rate()));
    for (geometry, (_, probes)) in geometries.into_iter().zip(sizes) {
        check(geometry, probes);
    }
}

#[test]
fn the_sections_of_a_blocked_filter_are_independent() {
    for sections in [2, 3, 8] {
        check(
            BlockedGeometry::new(70_000, sections, 1_000).unwrap(),
            5_000_000,
        );
    }
}

#[test]
fn the_bits_of_a_bloom_filter_are_independent_at_any_k() {
    for hashes in [1, 2, 3, 16, 64] {
        let bits = 4_000 * u64::from(hashes).isqrt() + 250 * u64::from(hashes);
        check(BloomGeometry::new(1_000, bits, hashes).unwrap(), 10_000_000);
    }
}

/// A fingerprint taken from the bucket index's bits adds no information at a power-of-two size.
#[test]
fn a_cuckoo_fingerprint_is_independent_of_its_bucket() {
    check(CuckooGeometry::new(1 << 17, 1 << 16, 8).unwrap(), 3_000_000);
}

#[test]
fn a_cuckoo_filter_widens_for_a_low_rate() {
    let geometry = size_geometry(Kind::Cuckoo, 100_000, 1e-7);
    assert!(geometry.rate() <= 1e-7);
    check(geometry, 300_000_000);
}

#[test]
fn the_check_rejects_a_filter_a_tenth_worse_than_its_model() {
    let geometry = size_geometry(Kind::Bloom, 1_000_000, 0.01);
    let overfull = (1_000_000..)
        .step_by(1_000)
        .find(|&keys| geometry.rate_at(keys) > 0.011)
        .unwrap();
    let found = count_hits(
        &build_sized::<u64>(geometry, 0, 0..overfull),
        overfull..overfull + 3_000_000,
    );
    assert!(
        std::panic::catch_unwind(|| assert_agrees(found, 3_000_000, geometry.rate(), "")).is_err()
    );
}

#[test]
fn stats_give_the_current_rate_and_count_at_any_load() {
    for kind in Kind::ALL {
        for keys in [30_000, 100_000, 300_000] {
            let overfull = keys > 100_000;
            if overfull && kind.can_delete() {
                continue;
            }
            let filter = build_sized::<u64>(size_geometry(kind, 100_000, 0.02), 3, 0..keys);
            let stats = filter.stats();
            assert_eq!(stats.kind, kind.name());
            assert_agrees(
                count_hits(&filter, keys..keys + 5_000_000),
                5_000_000,
                stats.rate,
                kind,
            );
            assert!(
                stats.keys.get().unwrap().abs_diff(keys) < keys / 100,
                "{stats:?}"
            );
        }
    }
}

#[test]
fn filters_for_zero_keys_one_key_and_a_very_high_rate_work() {
    for kind in Kind::ALL {
        for (capacity, rate) in [(0, 0.01), (1, 0.01), (3, 0.99)] {
            let geometry = size_geometry(kind, capacity, rate);
            let empty = build_sized::<u64>(geometry, 0, 0..0);
            assert_eq!(count_hits(&empty, 0..10_000), 0, "{kind}");
            assert_eq!(
                (empty.stats().keys.get(), empty.stats().rate),
                (Some(0), 0.0),
                "{kind}"
            );
            let keys = capacity.max(1);
            assert_eq!(
                count_hits(&build_sized::<u64>(geometry, 0, 0..keys), 0..keys),
                keys,
                "{kind}"
            );
        }
    }
}

#[test]
fn a_nearly_empty_blocked_filter_reports_the_floor_of_its_patterns() {
    let geometry = BlockedGeometry::new(1, 1, 1).unwrap();
    let rate = build_sized::<u64>(geometry.into(), 0, [1]).stats().rate;
    assert!((rate / geometry.rate() - 1.0).abs() < 0.01, "{rate}");
}
