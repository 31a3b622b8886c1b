//! Times the contenders of a case in interleaved runs, so that machine noise affects them equally.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use maybeset::raw::Table;

use crate::{
    contenders::{Built, Contender, Role},
    grid::{Case, Family, Operation, Row},
    keys::{BenchKey, Workload},
};

/// The minimum repetition of a measurement.
#[derive(Clone, Copy, Debug)]
pub struct Repetition {
    /// The minimum total time of each contender on an operation.
    pub time: Duration,
    /// The minimum number of runs, unless one takes over four seconds.
    pub runs: u32,
}

const LONG_RUN: Duration = Duration::from_secs(4);

/// Runs tasks `0..tasks` round-robin, and returns the shortest time of each.
pub fn measure_best_times(
    repetition: Repetition,
    tasks: usize,
    mut run_once: impl FnMut(usize) -> Duration,
) -> Vec<Duration> {
    let mut best = vec![Duration::MAX; tasks];
    let mut spent = vec![Duration::ZERO; tasks];
    for run in 0.. {
        let due = |task: &usize| {
            spent[*task] < repetition.time || (run < repetition.runs && best[*task] < LONG_RUN)
        };
        let due = Vec::from_iter((0..tasks).filter(due));
        if due.is_empty() {
            break;
        }
        for task in due {
            let time = run_once(task);
            best[task] = best[task].min(time);
            spent[task] += time;
        }
    }
    best
}

/// Runs `work`, and returns its duration and result.
pub fn timed<R>(work: impl FnOnce() -> R) -> (Duration, R) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed(), result)
}

/// Touches and frees more memory than a large build takes. A virtual machine's host reclaims idle
/// pages, so the contender after a slow one would otherwise pay to fault them in.
fn warm_free_memory(case: Case) {
    if case.keys > 10_000_000 {
        let bytes_per_key = if case.family == Family::Fuse { 40 } else { 8 };
        let mut memory = Table::zeroed(bytes_per_key * case.keys as u64).expect("there is memory");
        memory
            .bytes_mut()
            .iter_mut()
            .step_by(4096)
            .for_each(|byte| *byte = 1);
        black_box(memory);
    }
}

/// Measures one case.
///
/// # Panics
///
/// If a filter other than a Rust peer has a false negative.
pub fn measure_case<T: BenchKey>(
    case: Case,
    workload: &Workload<T>,
    contenders: &[Contender<T>],
    repetition: Repetition,
) -> Vec<Row> {
    let mut filters: Vec<Option<Built<T>>> = contenders.iter().map(|_| None).collect();
    let builders =
        Vec::from_iter((0..contenders.len()).filter(|&index| contenders[index].times_builds));
    let build_times = measure_best_times(repetition, builders.len(), |task| {
        let index = builders[task];
        // The first set comes last, since its filter is the one kept.
        let times = workload.member_sets().rev().map(|members| {
            filters[index] = None;
            warm_free_memory(case);
            let (time, filter) = timed(|| (contenders[index].build)(members));
            filters[index] = Some(filter);
            time
        });
        times.sum()
    });
    let filters = Vec::from_iter((filters.into_iter().zip(contenders)).map(
        |(filter, contender)| filter.unwrap_or_else(|| (contender.build)(workload.members())),
    ));

    let mut hits = vec![false; workload.absent.len()];
    let mut rows = Vec::from_iter(contenders.iter().zip(&filters).map(|(contender, filter)| {
        (filter.query)(&workload.half_present, &mut hits);
        let complete = hits
            .iter()
            .zip(&workload.is_member)
            .all(|(&hit, &member)| hit || !member);
        assert!(
            complete || contender.role == Role::Peer,
            "{} has a false negative",
            contender.name
        );
        (filter.query)(&workload.absent, &mut hits);
        Row {
            case,
            key_type: T::NAME.into(),
            name: contender.name.into(),
            role: contender.role,
            nanos: [None; 3],
            measured_rate: hits.iter().filter(|&&hit| hit).count() as f64 / hits.len() as f64,
            bits_per_key: (filter.bits)() as f64 / case.keys as f64,
        }
    }));

    let nanos = |time: Duration, keys: usize| Some(time.as_nanos() as f64 / keys as f64);
    for (&index, time) in builders.iter().zip(build_times) {
        rows[index].nanos[Operation::Build as usize] =
            nanos(time, workload.member_sets().len() * case.keys);
    }
    let queried =
        Vec::from_iter((0..contenders.len()).filter(|&index| contenders[index].times_queries));
    for (operation, probes) in [
        (Operation::Absent, &workload.absent),
        (Operation::HalfPresent, &workload.half_present),
    ] {
        let times = measure_best_times(repetition, queried.len(), |task| {
            timed(|| (filters[queried[task]].query)(black_box(probes), black_box(&mut hits))).0
        });
        for (&index, time) in queried.iter().zip(times) {
            rows[index].nanos[operation as usize] = nanos(time, probes.len());
        }
    }
    rows
}
