//! Criterion benchmarks of our own calls, for day-to-day tuning:
//! `cargo bench --package maybeset-benches -- blocked/10000/u64`.
#![allow(missing_docs)]

use std::{cell::LazyCell, hint::black_box};

use clap::ValueEnum;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use maybeset_benches::{
    contenders::{self, Role},
    grid::{Case, Family, RATES, SIZES},
    keys::{BenchKey, Workload},
};

fn bench_case<T: BenchKey>(criterion: &mut Criterion, case: Case, workload: &Workload<T>) {
    let name = format!(
        "{}/{}/{}/{}",
        case.family.name(),
        case.keys,
        T::NAME,
        case.rate
    );
    let mut group = criterion.benchmark_group(name);
    let native = contenders::all::<T>(case).into_iter();
    for contender in native.filter(|contender| matches!(contender.role, Role::Batch | Role::Single))
    {
        let id = |operation| format!("{:?}/{operation}", contender.role).to_lowercase();
        if contender.times_builds {
            let mut sets = workload.member_sets().cycle();
            group.throughput(Throughput::Elements(case.keys as u64));
            group.bench_function(id("build"), |bencher| {
                bencher.iter(|| sets.next().map(&contender.build))
            });
        }
        if contender.times_queries {
            let filter = LazyCell::new(|| (contender.build)(workload.members()));
            let mut hits = vec![false; workload.absent.len()];
            group.throughput(Throughput::Elements(hits.len() as u64));
            for (operation, probes) in [
                ("absent", &workload.absent),
                ("half", &workload.half_present),
            ] {
                group.bench_function(id(operation), |bencher| {
                    let query = &filter.query;
                    bencher.iter(|| query(probes, black_box(&mut hits)));
                });
            }
        }
    }
}

fn bench_key_type<T: BenchKey>(criterion: &mut Criterion) {
    // The largest size takes too long for Criterion's hundred samples.
    for &keys in &SIZES[..2] {
        let workload = Workload::<T>::new(keys);
        for &family in Family::value_variants() {
            for rate in RATES {
                bench_case(criterion, Case { family, keys, rate }, &workload);
            }
        }
    }
}

criterion_group!(benches, bench_key_type::<u64>, bench_key_type::<&str>);
criterion_main!(benches);
