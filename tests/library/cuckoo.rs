//! Cuckoo filter insertion, rejection and removal.

use std::assert_matches;

use maybeset::{
    Cuckoo, Error, Filter, Lookup, Remove,
    sizing::{CuckooGeometry, Model},
};

use crate::support::{contains_all, count_hits, create_spec};

#[test]
fn a_failed_insert_changes_no_byte_and_loses_no_key() {
    let mut filter = Cuckoo::<u64>::new(create_spec(64, 0.01)).unwrap();
    let (mut accepted, mut failures) = (vec![], 0);
    for key in 0.. {
        let before = filter.to_bytes().unwrap();
        match filter.insert(key) {
            Ok(_) => accepted.push(key),
            Err(error) => {
                assert_matches!(error, Error::Full { capacity: 64, keys } if keys == filter.len());
                assert_eq!(filter.to_bytes().unwrap(), before);
                assert_eq!(filter.insert_many(&[key, key + 1]).unwrap_err().inserted, 0);
                assert_eq!(filter.to_bytes().unwrap(), before);
                failures += 1;
            }
        }
        if failures == 100 {
            break;
        }
    }
    assert_eq!(count_hits(&filter, &accepted), accepted.len() as u64);
}

#[test]
fn the_full_capacity_is_accepted_at_any_size_and_width() {
    let capacities = (0..300).chain([1_000, 1_024, 4_096, 10_000, 65_536, 300_000]);
    for capacity in capacities {
        for bits in [7, 8, 10, 16, 17, 31, 32] {
            let geometry = CuckooGeometry::for_fingerprint_bits(capacity, bits).unwrap();
            let mut batched = Cuckoo::<u64>::with_geometry(geometry, capacity).unwrap();
            let mut unbatched = batched.clone();
            batched.insert_all(0..capacity).unwrap();
            assert!((0..capacity).all(|key| unbatched.insert(key).is_ok()));
            assert!(contains_all(&batched, 0..capacity) && contains_all(&unbatched, 0..capacity));
            assert_eq!((batched.len(), unbatched.len()), (capacity, capacity));
        }
    }
}

/// The capacity is at 95% load. The margin above it is what makes a rejection below it so unlikely.
#[test]
fn the_first_rejection_is_above_97_percent_load() {
    for bits in [7, 12, 20] {
        let geometry = CuckooGeometry::for_fingerprint_bits(1_000_000, bits).unwrap();
        let mut filter = Cuckoo::<u64>::with_geometry(geometry, 0).unwrap();
        let inserted = filter.insert_all(0..).unwrap_err().inserted as u64;
        let load = inserted as f64 / geometry.slots() as f64;
        assert!(load > 0.97, "rejected at load {load} with {bits} bits");
        assert!(contains_all(&filter, 0..inserted));
        assert!((0..inserted).all(|key| filter.remove(key)));
        assert_eq!(
            count_hits(&filter, 0..geometry.capacity() * 2),
            0,
            "a rejected key was stored"
        );
    }
}

#[test]
fn surplus_copies_are_rejected_with_their_own_error() {
    let mut filter = Cuckoo::<u64>::new(create_spec(1_000, 0.01)).unwrap();
    let bits = filter.stats().bits;
    for copy in 0..10_000 {
        match filter.insert(u64::MAX) {
            Ok(new) => assert!(copy < 8 && new == (copy == 0)),
            Err(error) => assert!(copy >= 8 && matches!(error, Error::TooManyCopies { limit: 8 })),
        }
    }
    let error = filter.insert_many(&[1_000, u64::MAX, 1_001]).unwrap_err();
    assert!(error.inserted == 1 && matches!(error.cause, Error::TooManyCopies { .. }));
    // A false positive of the repeated key is one more copy of it, and is rejected as well.
    let collision_count = (0..900).filter(|&key| filter.count(key) == 8).count();
    assert_eq!(
        (0..900).filter(|&key| filter.insert(key).is_err()).count(),
        collision_count
    );
    assert!(contains_all(&filter, 0..900));
    assert_eq!((filter.count(u64::MAX), filter.stats().bits), (8, bits));
    assert_eq!(filter.len(), 909 - collision_count as u64);
}

#[test]
fn removing_a_key_keeps_the_other_keys() {
    let mut filter = Cuckoo::<u64>::new(create_spec(10_000, 0.1)).unwrap();
    filter.insert_all(0..10_000).unwrap();
    assert!((0..10_000).step_by(2).all(|key| filter.remove(key)));
    assert_eq!(count_hits(&filter, (1..10_000).step_by(2)), 5_000);
    assert_eq!(filter.len(), 5_000);
}

#[test]
fn batch_removal_equals_sequential_removal() {
    for (capacity, rate) in [(30, 0.01), (1_000, 0.1), (1_000, 1e-7), (500_000, 0.01)] {
        let mut batched = Cuckoo::<u64>::new(create_spec(capacity, rate)).unwrap();
        batched.insert_all(0..capacity).unwrap();
        let mut unbatched = batched.clone();
        // Each key occurs twice in a row, and a third of them were never inserted.
        let keys = Vec::from_iter((capacity..3 * capacity - capacity / 2).map(|key| key / 2));
        let removed = keys.iter().filter(|&&key| unbatched.remove(key)).count();
        assert_eq!(batched.remove_many(&keys), removed);
        assert!(removed as u64 >= capacity / 2 && removed < keys.len());
        assert!(batched.to_bytes().unwrap() == unbatched.to_bytes().unwrap());
    }
}

#[test]
fn removing_an_absent_key_changes_nothing() {
    let mut filter = Cuckoo::<str>::new(create_spec(10, 1e-6)).unwrap();
    filter.insert("here").unwrap();
    let before = filter.to_bytes().unwrap();
    assert!(!filter.remove("gone"));
    assert_eq!(filter.to_bytes().unwrap(), before);
}

#[test]
fn a_full_filter_accepts_an_insert_after_each_removal() {
    let mut filter = Cuckoo::<u64>::new(create_spec(20_000, 0.01)).unwrap();
    filter.insert_all(0..20_000).unwrap();
    for key in 0..400_000 {
        assert!(filter.remove(key));
        filter.insert(key + 20_000).unwrap();
    }
    assert!(contains_all(&filter, 400_000..420_000));
}

#[test]
fn a_rejection_below_the_capacity_reports_duplicates() {
    let mut filter = Cuckoo::<u64>::new(create_spec(100_000, 1e-6)).unwrap();
    let error = filter
        .insert_all((0..100_000).map(|number| number / 5))
        .unwrap_err();
    assert_matches!(
        error.cause,
        Error::Crowded {
            capacity: 100_000,
            ..
        }
    );
    assert!(contains_all(&filter, 0..error.inserted as u64 / 5));
}
