//! Filters shared between threads.

use std::{sync::mpsc, thread};

use maybeset::{AtomicBloom, BitArray, BlockedBloom, Bloom, Filter, Load, Lookup};

use crate::support::{build_each_kind, contains_all, create_spec};

#[test]
fn concurrent_inserts_give_the_bytes_of_sequential_inserts() {
    // Few blocks, so that the threads contend for the same words.
    for (capacity, rate) in [(10_000, 0.01), (10_000, 1e-5), (2_000, 0.01)] {
        let keys = Vec::from_iter(0..10_000);
        let mut sequential = BlockedBloom::<u64>::new(create_spec(capacity, rate)).unwrap();
        let empty = sequential.clone();
        sequential.insert_many(&keys).unwrap();
        for _ in 0..20 {
            let shared = AtomicBloom::from(empty.clone());
            thread::scope(|scope| {
                scope.spawn(|| shared.insert_many(&keys[..5_000]));
                scope.spawn(|| keys[5_000..].iter().for_each(|&key| _ = shared.insert(key)));
            });
            assert!(contains_all(&shared, 0..10_000));
            assert_eq!(shared.stats(), sequential.stats());
            assert_eq!(shared.to_bytes().unwrap(), sequential.to_bytes().unwrap());
            assert_eq!(
                BlockedBloom::from(shared).to_bytes().unwrap(),
                sequential.to_bytes().unwrap()
            );
        }
    }
}

#[test]
fn concurrent_inserts_of_one_key_return_true_at_least_once() {
    let shared = AtomicBloom::<u64>::new(create_spec(10_000, 1e-9)).unwrap();
    let insert_all = || Vec::from_iter((0..10_000).map(|key| shared.insert(key)));
    let (first, second) = thread::scope(|scope| {
        let first = scope.spawn(insert_all);
        (insert_all(), first.join().unwrap())
    });
    assert!(
        first
            .iter()
            .zip(&second)
            .all(|(first, second)| first | second)
    );
    assert!(contains_all(&shared, 0..10_000));
    assert!(!insert_all().contains(&true));
}

#[test]
fn a_key_is_found_by_another_thread_once_its_insert_has_returned() {
    let shared = &AtomicBloom::<u64>::new(create_spec(100_000, 1e-4)).unwrap();
    let (inserted, to_check) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            for key in 0..100_000 {
                shared.insert(key);
                inserted.send(key).unwrap();
            }
        });
        assert_eq!(
            to_check
                .into_iter()
                .filter(|&key| shared.contains(key))
                .count(),
            100_000
        );
    });
}

#[test]
fn a_filter_saved_during_inserts_is_valid() {
    let shared = AtomicBloom::<u64>::new(create_spec(300_000, 0.01)).unwrap();
    shared.insert_all(0..1_000);
    thread::scope(|scope| {
        let writer = scope.spawn(|| (1_000..300_000).for_each(|key| _ = shared.insert(key)));
        loop {
            let saved = AtomicBloom::<u64>::from_bytes(&shared.to_bytes().unwrap()).unwrap();
            assert!(
                contains_all(&saved, 0..1_000)
                    && contains_all(&shared.snapshot().unwrap(), 0..1_000)
            );
            if writer.is_finished() {
                break;
            }
        }
    });
}

#[test]
fn parallel_builds_give_the_same_bytes() {
    let keys = Vec::from_iter(0..300_000);
    macro_rules! check {
        ($filter:expr) => {
            let mut sequential = $filter.unwrap();
            let empty = sequential.clone();
            sequential.insert_many(&keys).unwrap();
            for threads in [1, 2, 3, 7] {
                let mut filter = empty.clone();
                let pool = rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()
                    .unwrap();
                pool.install(|| filter.par_insert_many(&keys));
                assert!(
                    filter.to_bytes().unwrap() == sequential.to_bytes().unwrap(),
                    "{filter:?}"
                );
            }
        };
    }
    check!(BitArray::<u64>::new(create_spec(1_300_001, 0.01)));
    check!(Bloom::<u64>::new(create_spec(13_000_001, 0.01)));
    check!(BlockedBloom::<u64>::new(create_spec(13_000_001, 0.01)));
    check!(BlockedBloom::<u64>::new(create_spec(5_000_001, 1e-5)));
    check!(BlockedBloom::<u64>::new(create_spec(100, 0.01)));
}

#[test]
fn parallel_queries_give_the_same_answers() {
    let keys = Vec::from_iter(0..200_001);
    for filter in build_each_kind(50_000) {
        let mut hits = vec![false; keys.len()];
        filter.par_contains_many(&keys, &mut hits);
        assert!(
            keys.iter()
                .zip(hits)
                .all(|(&key, hit)| filter.contains(key) == hit)
        );
    }
}
