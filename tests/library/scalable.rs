//! Growth.

use std::assert_matches;

use maybeset::{
    Filter, Lookup, ScalableBloom,
    sizing::{Model, ScalableGeometry},
};

use crate::support::{assert_agrees, contains_all, count_hits, create_spec};

/// Measures one key after each growth, when the rate is no lower than it was just before.
#[test]
fn the_rate_stays_under_the_ceiling_at_each_growth() {
    for (initial, ceiling) in [(1, 0.01), (100, 0.01), (100, 0.3)] {
        let mut filter = ScalableBloom::<u64>::new(create_spec(initial, ceiling)).unwrap();
        for key in 0..1_000_000 {
            let stages = filter.stages();
            filter.insert(key).unwrap();
            if filter.stages() > stages {
                let found = count_hits(&filter, 1 << 40..(1 << 40) + 500_000);
                assert!(
                    found as f64 / 500_000.0 < ceiling,
                    "{found} hits after {key} keys"
                );
            }
        }
        assert!(filter.stages() >= 13 && filter.stats().rate < ceiling);
        assert!(contains_all(&filter, 0..1_000_000));
    }
}

#[test]
fn a_grown_filter_agrees_with_its_model() {
    for ceiling in [0.5, 0.1, 0.01] {
        let geometry = ScalableGeometry::new(1_000, ceiling).unwrap();
        let found = (0..100).map(|seed| {
            let mut filter = ScalableBloom::<u64>::with_geometry(geometry, seed).unwrap();
            filter.insert_all(0..25_000).unwrap();
            count_hits(&filter, 25_000..75_000)
        });
        assert_agrees(found.sum(), 5_000_000, geometry.rate_at(25_000), ceiling);
    }
}

#[test]
fn duplicate_keys_do_not_cause_growth() {
    let mut filter = ScalableBloom::<u64>::new(create_spec(100, 0.01)).unwrap();
    filter.insert_all(0..5_000).unwrap();
    let before = filter.to_bytes().unwrap();
    for _ in 0..5 {
        filter.insert_all(0..5_000).unwrap();
        assert!((0..5_000).all(|key| !filter.insert(key).unwrap()));
    }
    assert_eq!(filter.to_bytes().unwrap(), before);

    let mut filter = ScalableBloom::<u64>::new(create_spec(100, 0.01)).unwrap();
    filter
        .insert_all((0..100_000).map(|number| number % 90))
        .unwrap();
    assert_eq!(filter.stages(), 1);
}

#[test]
fn batches_give_the_bytes_of_single_inserts() {
    let keys = Vec::from_iter((0..60_000).map(|number| number % 41_000));
    for ceiling in [0.5, 0.01, 1e-6] {
        let mut batched = ScalableBloom::<u64>::new(create_spec(50, ceiling)).unwrap();
        let mut unbatched = batched.clone();
        batched.insert_many(&keys).unwrap();
        assert!(keys.iter().all(|&key| unbatched.insert(key).is_ok()));
        assert_eq!(batched.to_bytes().unwrap(), unbatched.to_bytes().unwrap());
    }
}

#[test]
fn clearing_shrinks_to_the_first_stage() {
    let empty = ScalableBloom::<u64>::new(create_spec(10, 0.01)).unwrap();
    let mut filter = empty.clone();
    filter.insert_all(0..1_000).unwrap();
    filter.clear();
    assert_eq!(filter.to_bytes().unwrap(), empty.to_bytes().unwrap());
}

#[test]
fn the_growth_limit_is_an_error_that_keeps_every_key() {
    let mut filter = ScalableBloom::<u64>::new(create_spec(100, 1e-13)).unwrap();
    let error = filter.insert_all(0..).unwrap_err();
    let inserted = error.inserted as u64;
    assert_matches!(error.cause, maybeset::Error::CannotGrow { keys, .. } if keys == inserted);
    assert!(contains_all(&filter, 0..inserted) && !filter.contains(inserted));
}
