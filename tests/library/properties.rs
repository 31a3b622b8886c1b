//! The property suite, for every kind and key type, and proof that it can fail.

use maybeset::{
    AnyFilter, AtomicBloom, BatchError, BlockedBloom, Cuckoo, Error, Filter, Fuse, Kind, Lookup,
    Pair, Remove, Spec, Stats, raw::Cpu, sizing::CuckooGeometry, testing,
};

macro_rules! suite_for {
    ($($name:ident: $key:ty),*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn every_kind_that_inserts() {
                for kind in Kind::ALL.into_iter().filter(|kind| kind.can_insert()) {
                    testing::check_filter(|spec| maybeset::new::<$key>(kind, spec).unwrap());
                }
            }

            #[test]
            fn atomic() {
                testing::check_filter(|spec| AtomicBloom::<$key>::new(spec).unwrap());
            }

            #[test]
            fn cuckoo_with_removals() {
                testing::check_remove(|spec| Cuckoo::<$key>::new(spec).unwrap());
            }

            #[test]
            fn fuse() {
                testing::check_lookup(|keys, rate| Fuse::<$key>::from_keys(keys, rate).unwrap());
            }
        }
    )*};
}

suite_for!(unsigned: u64, narrow: i16, wide: i128, text: str, bytes: [u8], pair: Pair<str, u32>);

#[test]
fn cuckoo_at_every_fingerprint_width() {
    for bits in 7..=32 {
        testing::check_remove(|spec| {
            let geometry = CuckooGeometry::for_fingerprint_bits(spec.capacity(), bits).unwrap();
            Cuckoo::<u64>::with_geometry(geometry, u64::from(bits)).unwrap()
        });
    }
}

#[test]
fn every_instruction_set_gives_the_scalar_bytes_and_answers() {
    let keys = Vec::from_iter(0..800_000);
    let sizes = [
        (0, 0.01),
        (1, 0.5),
        (777, 0.01),
        (5_000, 1e-4),
        (3_000, 1e-6),
        (700_000, 0.01),
    ];
    for kind in Kind::ALL.into_iter().filter(|kind| kind.can_insert()) {
        for (capacity, rate) in sizes {
            let Ok(empty) = AnyFilter::<u64>::new(kind, Spec::new(capacity, rate).unwrap()) else {
                continue;
            };
            let outcome = |cpu| {
                let mut filter = empty.clone().on_cpu(cpu).into_filter().unwrap();
                let (unbatched, batched) =
                    keys[..capacity as usize].split_at(capacity as usize / 2);
                let new = Vec::from_iter(unbatched.iter().map(|&key| filter.insert(key).unwrap()));
                filter.insert_many(batched).unwrap();
                let mut hits = vec![false; keys.len()];
                filter.contains_many(&keys, &mut hits);
                assert!(
                    keys.iter()
                        .zip(&hits)
                        .all(|(&key, &hit)| filter.contains(key) == hit)
                );
                (filter.to_bytes().unwrap(), filter.stats(), new, hits)
            };
            let scalar = outcome(Cpu::SCALAR);
            for cpu in Cpu::available() {
                assert!(
                    outcome(cpu) == scalar,
                    "{kind} for {capacity} keys on {}",
                    cpu.name()
                );
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    DropsKeyOnFailedInsert,
    OvercountsAFailedBatch,
    SkipsTheLastAnswer,
    RemovesEveryCopy,
    IgnoresClear,
    RejectsAllInserts,
    MatchesAllKeys,
}

#[derive(Debug)]
struct Faulty {
    inner: Cuckoo<u64>,
    last_accepted: u64,
    fault: Fault,
}

impl Lookup<u64> for Faulty {
    fn contains(&self, key: u64) -> bool {
        self.inner.contains(key) || (self.fault == Fault::MatchesAllKeys && !self.inner.is_empty())
    }

    fn contains_many(&self, keys: &[u64], hits: &mut [bool]) {
        let len = keys
            .len()
            .saturating_sub((self.fault == Fault::SkipsTheLastAnswer).into());
        (0..len).for_each(|index| hits[index] = self.contains(keys[index]));
    }

    /// Reports no count, so that each fault must be detected from query results.
    fn stats(&self) -> Stats {
        Stats {
            keys: maybeset::Count::Saturated,
            ..self.inner.stats()
        }
    }
}

impl Filter<u64> for Faulty {
    fn insert(&mut self, key: u64) -> Result<bool, Error> {
        if self.fault == Fault::RejectsAllInserts {
            return Err(Error::Other("no".into()));
        }
        let new = !self.contains(key);
        let result = self.inner.insert(key).map(|_| new);
        if result.is_ok() {
            self.last_accepted = key;
        } else if self.fault == Fault::DropsKeyOnFailedInsert {
            self.inner.remove(self.last_accepted);
        }
        result
    }

    fn insert_many(&mut self, keys: &[u64]) -> Result<(), BatchError> {
        let extra = usize::from(self.fault == Fault::OvercountsAFailedBatch);
        for (index, &key) in keys.iter().enumerate() {
            let inserted = (index + extra).min(keys.len() - 1);
            self.insert(key)
                .map_err(|cause| BatchError { inserted, cause })?;
        }
        Ok(())
    }

    fn clear(&mut self) {
        if self.fault != Fault::IgnoresClear {
            self.inner.clear();
        }
    }
}

impl Remove<u64> for Faulty {
    fn remove(&mut self, key: u64) -> bool {
        let removed = self.inner.remove(key);
        while self.fault == Fault::RemovesEveryCopy && self.inner.remove(key) {}
        removed
    }
}

fn check_with(fault: Fault) {
    testing::check_remove(|spec| Faulty {
        inner: Cuckoo::new(spec).unwrap(),
        last_accepted: 0,
        fault,
    });
}

#[test]
#[should_panic(expected = "false negative")]
fn the_suite_detects_a_dropped_key() {
    check_with(Fault::DropsKeyOnFailedInsert);
}

#[test]
#[should_panic(expected = "false negative")]
fn the_suite_detects_an_overcounted_batch() {
    check_with(Fault::OvercountsAFailedBatch);
}

#[test]
#[should_panic(expected = "single calls disagree")]
fn the_suite_detects_an_unwritten_result() {
    check_with(Fault::SkipsTheLastAnswer);
}

#[test]
#[should_panic(expected = "false negative")]
fn the_suite_detects_removal_of_every_copy() {
    check_with(Fault::RemovesEveryCopy);
}

#[test]
#[should_panic(expected = "it rejects a new key")]
fn the_suite_detects_rejection_of_every_insert() {
    check_with(Fault::RejectsAllInserts);
}

#[test]
#[should_panic(expected = "absent keys")]
fn the_suite_detects_a_filter_that_matches_every_key() {
    check_with(Fault::MatchesAllKeys);
}

#[test]
#[should_panic(expected = "an empty filter matches")]
fn the_suite_detects_a_no_op_clear() {
    check_with(Fault::IgnoresClear);
}

#[test]
#[should_panic(expected = "false negative")]
fn the_suite_detects_a_static_filter_that_skips_a_key() {
    testing::check_lookup(|keys, rate| {
        let mut filter =
            BlockedBloom::<u64>::new(Spec::new(keys.len() as u64, rate).unwrap()).unwrap();
        filter
            .insert_many(keys.get(1..).unwrap_or_default())
            .unwrap();
        filter
    });
}

/// From 2^32 bits on, the batch loop locates keys another way. Few pages are ever touched.
#[test]
#[cfg(target_pointer_width = "64")]
fn batches_and_single_calls_agree_on_either_side_of_2_to_the_32_bits() {
    let keys = Vec::from_iter(0..40);
    for kind in [Kind::Bloom, Kind::Blocked, Kind::Cuckoo] {
        for bits in [(1 << 32) - 1_024, (1 << 32) + 1_024, (1 << 33) + 64] {
            let geometry = maybeset::Geometry::for_bits(kind, bits / 10, bits).unwrap();
            let mut filter = AnyFilter::<u64>::with_geometry(geometry, 0)
                .unwrap()
                .into_filter()
                .unwrap();
            filter.insert_many(&keys[..20]).unwrap();
            assert!(keys[20..30].iter().all(|&key| filter.insert(key).unwrap()));
            for (key, hit) in filter.contains_each(0..100) {
                assert_eq!(
                    (hit, filter.contains(key)),
                    (key < 30, key < 30),
                    "{geometry}"
                );
            }
        }
    }
}
