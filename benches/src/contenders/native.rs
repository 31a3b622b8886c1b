//! Our filters, through each way of calling them.

use std::{hint::black_box, rc::Rc};

use maybeset::{
    AtomicBloom, BlockedBloom, Bloom, Cuckoo, DEFAULT_SEED, Filter, Fuse, Lookup, ScalableBloom,
    Spec,
    raw::Cpu,
    sizing::{CuckooGeometry, Model},
};

use super::{Built, Contender, Role, initial_capacity, peer_slots};
use crate::{
    grid::{Case, Family},
    keys::BenchKey,
};

const NAME: &str = "maybeset";

pub(super) fn all<T: BenchKey>(case: Case) -> Vec<Contender<T>> {
    let spec = Spec::new(case.keys as u64, case.rate).unwrap();
    match case.family {
        Family::Bloom => with_threads(
            move |cpu| Bloom::<T::Key>::new(spec).unwrap().on_cpu(cpu),
            |filter, keys| filter.par_insert_many(keys),
        ),
        Family::Blocked => with_threads(
            move |cpu| BlockedBloom::<T::Key>::new(spec).unwrap().on_cpu(cpu),
            |filter, keys| filter.par_insert_many(keys),
        ),
        Family::Atomic => list_incremental(move |cpu| AtomicBloom::new(spec).unwrap().on_cpu(cpu)),
        Family::Scalable => {
            let spec = Spec::new(initial_capacity(case) as u64, case.rate).unwrap();
            list_incremental(move |cpu| ScalableBloom::new(spec).unwrap().on_cpu(cpu))
        }
        Family::Cuckoo => {
            // Builds get the peers' table, so that the load is equal. Queries get the usual one.
            let at_equal_load = list_incremental(move |cpu| {
                let bits = CuckooGeometry::for_rate(spec).unwrap().fingerprint_bits();
                let geometry = CuckooGeometry::new(0, peer_slots(case) as u64 / 4, bits).unwrap();
                Cuckoo::with_geometry(geometry, DEFAULT_SEED)
                    .unwrap()
                    .on_cpu(cpu)
            });
            let usual = list_incremental(move |cpu| Cuckoo::new(spec).unwrap().on_cpu(cpu));
            let threads = Contender::new(NAME, Role::Threads, move |keys| {
                let mut filter = Cuckoo::<T::Key>::new(spec).unwrap();
                filter.insert_many(keys).unwrap();
                wrap_parallel(filter)
            });
            (at_equal_load.into_iter().map(Contender::builds_only))
                .chain(
                    usual
                        .into_iter()
                        .chain([threads])
                        .map(Contender::queries_only),
                )
                .collect()
        }
        Family::Fuse => {
            let build = move |keys: &[T]| Fuse::<T::Key>::from_keys(keys, case.rate).unwrap();
            vec![
                Contender::new(NAME, Role::Batch, move |keys| wrap_batch(build(keys))),
                Contender::new(NAME, Role::Avx2, move |keys| {
                    wrap_batch(build(keys).on_cpu(narrower_cpu().unwrap_or(Cpu::SCALAR)))
                })
                .queries_only(),
                Contender::new(NAME, Role::Single, move |keys| wrap_single_key(build(keys)))
                    .queries_only(),
                Contender::new(NAME, Role::Threads, move |keys| wrap_parallel(build(keys)))
                    .queries_only(),
                Contender::new(NAME, Role::Dynamic, move |keys| {
                    wrap_batch(black_box(Box::new(build(keys)) as Box<dyn Lookup<T::Key>>))
                })
                .queries_only(),
            ]
        }
    }
}

/// Returns AVX2, if this CPU also has a wider instruction set.
pub(super) fn narrower_cpu() -> Option<Cpu> {
    let mut narrower = Cpu::available();
    narrower.pop();
    narrower.into_iter().find(|cpu| cpu.name() == "AVX2")
}

fn list_incremental<T: BenchKey, F: Filter<T::Key> + 'static>(
    empty: impl Fn(Cpu) -> F + Copy + 'static,
) -> Vec<Contender<T>> {
    let on = move |role, cpu| {
        Contender::new(NAME, role, move |keys| {
            let mut filter = empty(cpu);
            filter.insert_many(keys).unwrap();
            wrap_batch(filter)
        })
    };
    vec![
        on(Role::Batch, Cpu::detect()),
        on(Role::Avx2, narrower_cpu().unwrap_or(Cpu::SCALAR)),
        Contender::new(NAME, Role::Single, move |keys| {
            let mut filter = empty(Cpu::detect());
            for &key in keys {
                filter.insert(key).unwrap();
            }
            wrap_single_key(filter)
        }),
        Contender::new(NAME, Role::Dynamic, move |keys| {
            let mut filter = black_box(Box::new(empty(Cpu::detect())) as Box<dyn Filter<T::Key>>);
            filter.insert_many(keys).unwrap();
            wrap_batch(filter)
        }),
    ]
}

fn with_threads<T: BenchKey, F: Filter<T::Key> + 'static>(
    empty: impl Fn(Cpu) -> F + Copy + 'static,
    par_insert_many: fn(&mut F, &[T]),
) -> Vec<Contender<T>> {
    let mut contenders = list_incremental(empty);
    contenders.push(Contender::new(NAME, Role::Threads, move |keys| {
        let mut filter = empty(Cpu::detect());
        par_insert_many(&mut filter, keys);
        wrap_parallel(filter)
    }));
    contenders
}

fn wrap_parallel<T: BenchKey>(filter: impl Lookup<T::Key> + 'static) -> Built<T> {
    built(filter, |filter, keys, hits| {
        filter.par_contains_many(keys, hits)
    })
}

fn built<T: BenchKey, F: Lookup<T::Key> + 'static>(
    filter: F,
    query: impl Fn(&F, &[T], &mut [bool]) + 'static,
) -> Built<T> {
    let filter = Rc::new(filter);
    let sized = Rc::clone(&filter);
    Built {
        bits: Box::new(move || sized.stats().bits),
        query: Box::new(move |keys, hits| query(&filter, keys, hits)),
    }
}

fn wrap_batch<T: BenchKey>(filter: impl Lookup<T::Key> + 'static) -> Built<T> {
    built(filter, |filter, keys, hits| {
        filter.contains_many(keys, hits)
    })
}

fn wrap_single_key<T: BenchKey>(filter: impl Lookup<T::Key> + 'static) -> Built<T> {
    built(filter, |filter, keys, hits| {
        for (&key, hit) in keys.iter().zip(hits) {
            *hit = filter.contains(key);
        }
    })
}
