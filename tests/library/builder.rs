//! `FilterBuilder`, `DistinctHashes` and `HashFilter`.

use std::assert_matches;

use maybeset::{
    AnyFilter, Basis, Count, DistinctHashes, DynKey, Error, Filter, FilterBuilder, FilterOptions,
    HashFilter, KeyHasher, KeyType, Kind, Load, Lookup, sizing,
};

use crate::support::{build_each_kind, build_sized, contains_all, size_geometry};

fn create_options(kind: Kind, capacity: Option<u64>, bits: Option<u64>) -> FilterOptions {
    FilterOptions {
        kind,
        capacity,
        bits,
        hasher: KeyHasher::new(7),
        ..FilterOptions::default()
    }
}

/// Builds a filter from each of `0..key_count` twice.
fn build_filter(options: FilterOptions, key_count: u64) -> Result<AnyFilter<u64>, Error> {
    let mut builder = FilterBuilder::new(options).expect("the options are valid");
    builder.insert_all((0..key_count).chain(0..key_count))?;
    builder.build()
}

#[test]
fn every_kind_is_sized_for_its_distinct_keys_by_default() {
    for kind in Kind::ALL {
        for key_count in [0, 1, 5_000] {
            let filter = build_filter(create_options(kind, None, None), key_count).unwrap();
            assert!(contains_all(&filter, 0..key_count), "{kind}");
            let capacity = key_count.max(kind.can_insert().into());
            assert_eq!(filter.geometry(), size_geometry(kind, capacity, 0.01));
            if let Count::Exact(count) = filter.stats().keys {
                assert_eq!(count, key_count, "{kind}");
            }
        }
    }
}

#[test]
fn a_build_equals_inserting_into_a_filter_of_that_capacity() {
    for kind in Kind::ALL {
        let filter = build_filter(create_options(kind, Some(3_000), None), 2_000).unwrap();
        let capacity = if kind.can_insert() { 3_000 } else { 2_000 };
        let expected = build_sized::<u64>(size_geometry(kind, capacity, 0.01), 7, 0..2_000);
        assert_eq!(filter.stats(), expected.stats());
        if !kind.capabilities().stores_duplicates {
            assert!(filter.to_bytes().unwrap() == expected.to_bytes().unwrap());
        }
    }
}

#[test]
fn bytes_do_not_depend_on_batch_boundaries_or_prehashing() {
    let keys = Vec::from_iter((0..30_000).map(|index| (index * index % 20_011).to_string()));
    let keys = Vec::from_iter(keys.iter().map(String::as_str));
    let mut hashes = vec![0; keys.len()];
    KeyHasher::new(7).hash_many::<str>(&keys, &mut hashes);
    for kind in Kind::ALL {
        for capacity in [None, Some(11_000)] {
            let options = FilterOptions {
                note: "members".into(),
                ..create_options(kind, capacity, None)
            };
            let mut builder = FilterBuilder::<str>::new(options.clone()).unwrap();
            builder.insert_many(&keys).unwrap();
            let expected = builder.build().unwrap();
            assert_eq!(expected.note(), "members");
            for batch_len in [1, 777] {
                let mut builder = FilterBuilder::<DynKey>::new(options.clone()).unwrap();
                for batch in hashes.chunks(batch_len) {
                    builder.insert_hashes(batch).unwrap();
                }
                let mut filter = builder.build().unwrap();
                filter.set_key_type(KeyType::Text);
                assert!(filter.to_bytes().unwrap() == expected.to_bytes().unwrap());
            }
        }
    }
}

#[test]
fn invalid_options_fail_before_any_key_is_added() {
    for kind in Kind::ALL {
        let is_accepted = |change: fn(&mut FilterOptions)| {
            let mut options = create_options(kind, None, None);
            change(&mut options);
            FilterBuilder::<u64>::new(options).is_ok()
        };
        assert!(!is_accepted(|options| options.rate = Some(1.0)));
        assert!(!is_accepted(|options| options.rate = Some(1e-30)));
        assert!(!is_accepted(|options| options.bits = Some(1)));
        assert!(!is_accepted(|options| options.capacity = Some(u64::MAX)));
        let capabilities = kind.capabilities();
        assert_eq!(
            [
                is_accepted(|options| options.hashes = Some(3)),
                is_accepted(|options| options.initial_capacity = Some(10)),
                is_accepted(|options| options.bits = Some(10_000)),
            ],
            [
                capabilities.custom_hash_count,
                capabilities.grow,
                !capabilities.grow
            ]
        );
    }
}

#[test]
fn every_candidate_of_a_request_can_be_built() {
    for (keys, rate, bits) in [
        (Some(0), Some(0.5), None),
        (Some(3_000), Some(1e-4), None),
        (Some(3_000), None, Some(9_000)),
        (None, Some(0.9), Some(4_000)),
    ] {
        let request = sizing::Request {
            keys,
            rate,
            bits,
            ..Default::default()
        };
        for candidate in request.advise().unwrap().candidates() {
            let options = FilterOptions {
                rate,
                ..create_options(candidate.kind(), Some(candidate.keys()), bits)
            };
            let filter = build_filter(options, candidate.keys());
            assert!(
                contains_all(&filter.unwrap(), 0..candidate.keys()),
                "{candidate:?}"
            );
        }
    }
    let too_large = create_options(Kind::Fuse, Some(10_000_000_000), None);
    assert_matches!(
        FilterBuilder::<u64>::new(too_large),
        Err(Error::Sizing(sizing::Error::TooManyKeys { .. }))
    );
}

#[test]
fn too_many_keys_is_an_error_with_both_counts() {
    for kind in Kind::ALL {
        match build_filter(create_options(kind, Some(1_000), None), 2_000) {
            Ok(filter) => assert!(kind.can_grow() && contains_all(&filter, 0..2_000)),
            Err(Error::Overfull { stats }) => {
                assert!(!kind.can_grow() && stats.is_overfull());
                assert_eq!(stats.capacity, 1_000);
                assert!(stats.keys.get().unwrap().abs_diff(2_000) < 150, "{kind}");
            }
            Err(error) => panic!("{kind}: {error}"),
        }
    }
    for kind in [Kind::Bloom, Kind::Blocked] {
        let options = create_options(kind, None, Some(8_192));
        let filter = build_filter(options.clone(), 700).unwrap();
        assert_eq!(filter.stats().bits, 8_192);
        assert_matches!(
            build_filter(options, 3_000),
            Err(Error::Overfull { stats }) if stats.basis == Basis::Inferred
        );
    }
}

#[test]
fn a_cuckoo_filter_given_only_a_size_has_the_capacity_of_that_size() {
    let options = create_options(Kind::Cuckoo, None, Some(80_000));
    let mut filter = build_filter(options.clone(), 0).unwrap();
    let capacity = filter.stats().capacity;
    assert!(size_geometry(Kind::Cuckoo, capacity, 0.01).bits() <= 80_000);
    assert!(size_geometry(Kind::Cuckoo, capacity + 1, 0.01).bits() > 80_000);
    filter.as_filter().unwrap().insert_all(0..capacity).unwrap();
    assert!(filter.stats().rate <= 0.01);

    let dense = build_filter(options.clone(), 10_000).unwrap();
    assert!(dense.stats().capacity == 10_000 && dense.stats().bits <= 80_000);
    assert_matches!(
        build_filter(options, 12_000),
        Err(Error::Sizing(sizing::Error::TooFewBits {
            keys: 12_000,
            ..
        }))
    );
}

#[test]
fn distinct_hashes_yields_each_hash_once() {
    let expected = Vec::from_iter((0..700_000).map(|index| index << 20));
    let mut distinct = DistinctHashes::default();
    assert_eq!(distinct.count().unwrap(), 0);
    for hashes in [&expected[..], &[0; 5_000], &expected[..]] {
        distinct.insert_many(hashes).unwrap();
    }
    assert_eq!(distinct.count().unwrap(), 700_000);
    distinct.insert_many(&expected[..9]).unwrap();
    let mut actual = Vec::new();
    let collect = |batch: &[u64]| {
        actual.extend_from_slice(batch);
        Ok::<_, Error>(())
    };
    distinct.drain(collect).unwrap();
    actual.sort_unstable();
    assert!(actual == expected);
}

#[test]
fn a_hash_filter_keeps_and_checks_the_key_type_of_its_file() {
    for typed in build_each_kind(100) {
        let bytes = typed.to_bytes().unwrap();
        let view = HashFilter::view(&bytes).unwrap();
        assert_eq!((&*view.key_type(), view.hasher()), ("int", typed.hasher()));
        assert!((0..100).all(|key| view.contains(view.hasher().int(key))));
        assert!(view.to_bytes().unwrap() == bytes);

        let mut text = view.try_to_owned().unwrap();
        text.set_key_type("text");
        if typed.kind().can_merge() {
            assert_matches!(
                text.union(&view),
                Err(Error::Unlike { property, .. }) if property == "key type"
            );
        }
        assert_matches!(text.into_typed::<u64>(), Err(Error::WrongKeyType { .. }));
        assert!(contains_all(&view.into_typed::<u64>().unwrap(), 0..100));
    }
}
