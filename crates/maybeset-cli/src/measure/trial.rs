//! Measures one filter: times it on one thread, then counts its errors on all threads.

use std::{ops::Range, thread};

use maybeset::{BatchError, Error, KeyHasher, Lookup};

use super::keys::StoredKey;
use super::{
    FilterConfig, Workload,
    config::PendingFilter,
    keys::{BATCH_LEN, Keys, Salted, split_batches},
    schedule::{ProbeLimit, Schedule, ScheduleInput},
    sweep::scale_by_ratio,
    threads::run_workers,
    timing::Timings,
    workload::mean_bytes,
};

/// A build can reject a key by chance. After this many consecutive rejections, it counts as full.
const MAX_ATTEMPTS: u64 = 3;

const TIMED_PROBES: u64 = 128 * BATCH_LEN;

/// Builds are timed until they have cost about this much.
const TIMED_BUILD_COST: f64 = 3.5e6;

/// The memory that builds on other threads may take.
const MAX_PARALLEL_BUILD_BYTES: u64 = 64_000_000;

// Approximate costs in units of one short key, which bound the run time of extreme requests.
const EMPTY_BUILD_COST: f64 = 48.0;
const ZEROED_BITS_PER_UNIT: f64 = 4096.0;
const HASHED_BYTES_PER_UNIT: f64 = 128.0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ErrorCounts {
    pub(crate) false_positives: u64,
    pub(crate) false_negatives: u64,
    /// Builds that rejected a key, and were retried with another seed.
    pub(crate) rejected_builds: u64,
    /// The keys that a build had accepted, if it rejected a key in every attempt.
    pub(super) full_after: Option<u64>,
}

impl ErrorCounts {
    fn merge(self, other: Self) -> Self {
        Self {
            false_positives: self.false_positives + other.false_positives,
            false_negatives: self.false_negatives + other.false_negatives,
            rejected_builds: self.rejected_builds + other.rejected_builds,
            full_after: self.full_after.into_iter().chain(other.full_after).min(),
        }
    }
}

/// A filter's size and speed. Times are medians, and cover only the calls to the filter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    /// The size of the first build. Retries or growth can make it differ from the plan.
    pub(super) bits: u64,
    /// Per key, allocation included. `None` if there are no keys.
    pub(crate) build_ns: Option<f64>,
    /// Per absent key.
    pub(crate) query_ns: f64,
}

pub(super) enum TrialResult {
    Measured(ErrorCounts, Cost),
    Full { after: u64 },
}

enum Attempt<K: ?Sized> {
    Built(Box<dyn Lookup<K>>, Timings),
    Rejected { after: u64 },
}

pub(super) struct Trial<'a> {
    pub(super) config: FilterConfig,
    pub(super) schedule: Schedule,
    workload: &'a Workload,
    timed_builds: u64,
    seeds: KeyHasher,
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        config: FilterConfig,
        workload: &'a Workload,
        probe_limit: ProbeLimit,
        seed: u64,
    ) -> Self {
        let key_cost = |bytes: f64| (bytes / HASHED_BYTES_PER_UNIT).max(1.0);
        let absent = workload.absent.as_ref();
        let input = ScheduleInput {
            rate: config.predicted,
            averaging_keys: config.averaging_keys(),
            absent_keys: absent.map(|keys| keys.len() as u64),
            build_cost: EMPTY_BUILD_COST
                + config.bits as f64 / ZEROED_BITS_PER_UNIT
                + config.keys as f64 * key_cost(workload.member_bytes),
            probe_cost: key_cost(absent.map_or(0.0, mean_bytes)),
        };
        Self {
            config,
            schedule: input.schedule(probe_limit),
            workload,
            timed_builds: ((TIMED_BUILD_COST / input.build_cost) as u64).clamp(1, 1001),
            seeds: KeyHasher::new(seed),
        }
    }

    /// Returns the total that [`run`](Self::run) reports as progress.
    pub(super) fn work(&self) -> u64 {
        let passes = 2 * self.schedule.builds + self.timed_builds - 1;
        (passes.saturating_mul(self.config.keys)).saturating_add(self.schedule.probes)
    }

    /// Returns `keys` for build `number`. Foreign filters take no seed, so their keys are salted in
    /// every build but the first.
    fn salt_keys<'k>(&self, number: u64, keys: &'k dyn Keys) -> Salted<'k> {
        let is_salted = number > 0 && self.config.contender.is_foreign();
        let salt = if is_salted { self.seeds.int(number) } else { 0 };
        Salted { keys, salt }
    }

    /// Measures the filters that `start` makes from a seed.
    pub(super) fn run<K: StoredKey + ?Sized>(
        &self,
        start: &(dyn Fn(u64) -> Result<PendingFilter<K>, Error> + Sync),
        advance: &(dyn Fn(u64) + Sync),
    ) -> Result<TrialResult, Error> {
        Runner {
            trial: self,
            start,
            advance,
        }
        .run()
    }
}

struct Runner<'a, K: StoredKey + ?Sized> {
    trial: &'a Trial<'a>,
    start: &'a (dyn Fn(u64) -> Result<PendingFilter<K>, Error> + Sync),
    advance: &'a (dyn Fn(u64) + Sync),
}

impl<K: StoredKey + ?Sized> Runner<'_, K> {
    fn run(&self) -> Result<TrialResult, Error> {
        let (config, schedule) = (&self.trial.config, self.trial.schedule);
        let mut build_times = Vec::new();
        for number in 1..self.trial.timed_builds {
            if let (Attempt::Built(_, timings), _) = self.build(number)? {
                build_times.push(timings);
            }
        }
        let (first, rejected_builds) = match self.build(0)? {
            (Attempt::Rejected { after }, _) => return Ok(TrialResult::Full { after }),
            (Attempt::Built(filter, timings), rejections) => {
                build_times.push(timings);
                (filter, rejections)
            }
        };
        let cost = Cost {
            query_ns: self.time_queries(&*first),
            build_ns: (config.keys > 0)
                .then(|| Timings::sum_medians(&build_times) / config.keys as f64),
            bits: first.stats().bits,
        };
        let core_count = thread::available_parallelism().map_or(1, usize::from) as u64;
        let mut errors = ErrorCounts {
            rejected_builds,
            ..self.check(&*first, 0, core_count)
        };
        drop(first);

        // Threads share either the builds or each build's keys, whichever memory allows.
        let is_small =
            config.peak_bytes().saturating_mul(core_count - 1) <= MAX_PARALLEL_BUILD_BYTES;
        let (build_threads, query_threads) = if is_small && schedule.builds > core_count {
            (core_count, 1)
        } else {
            (1, core_count)
        };
        let check_builds = |tasks: &mut dyn Iterator<Item = u64>| {
            let mut results = tasks.map(|task| self.build_and_check(task + 1, query_threads));
            results.try_fold(ErrorCounts::default(), |sum, next| Ok(sum.merge(next?)))
        };
        for worker_errors in
            run_workers::<Result<_, Error>>(build_threads, schedule.builds - 1, &check_builds)
        {
            errors = errors.merge(worker_errors?);
        }
        Ok(match errors.full_after {
            Some(after) => TrialResult::Full { after },
            None => TrialResult::Measured(errors, cost),
        })
    }

    fn build_and_check(&self, number: u64, thread_count: u64) -> Result<ErrorCounts, Error> {
        let (attempt, rejected_builds) = self.build(number)?;
        let errors = match attempt {
            Attempt::Built(filter, _) => self.check(&*filter, number, thread_count),
            Attempt::Rejected { after } => ErrorCounts {
                full_after: Some(after),
                ..ErrorCounts::default()
            },
        };
        Ok(ErrorCounts {
            rejected_builds,
            ..errors
        })
    }

    /// Returns the last attempt at build `number`, and the count of rejected attempts before it.
    fn build(&self, number: u64) -> Result<(Attempt<K>, u64), Error> {
        let mut rejections = 0;
        loop {
            let seed = self.trial.seeds.int(number * MAX_ATTEMPTS + rejections);
            match self.attempt(number, seed)? {
                Attempt::Rejected { .. } if rejections + 1 < MAX_ATTEMPTS => rejections += 1,
                attempt => return Ok((attempt, rejections)),
            }
        }
    }

    fn attempt(&self, number: u64, seed: u64) -> Result<Attempt<K>, Error> {
        let members = self.trial.salt_keys(number, &*self.trial.workload.members);
        let mut timings = Timings::default();
        let mut pending = timings.time(|| (self.start)(seed))?;
        let mut scratch = Vec::new();
        for range in split_batches(0..self.trial.config.keys) {
            let earlier = range.start;
            let keys = read_typed_batch::<K>(&members, range, &mut scratch);
            match timings.time(|| pending.insert_many(&keys)) {
                Ok(()) => (self.advance)(keys.len() as u64),
                Err(BatchError {
                    inserted,
                    cause: Error::Full { .. } | Error::Crowded { .. } | Error::TooManyCopies { .. },
                }) => {
                    let after = earlier + inserted as u64;
                    return Ok(Attempt::Rejected { after });
                }
                Err(error) => return Err(error.cause),
            }
        }
        let filter = timings.time(|| pending.finish())?;
        Ok(Attempt::Built(filter, timings))
    }

    /// Queries every member, and the share of the probes that belongs to build `number`.
    fn check(&self, filter: &dyn Lookup<K>, number: u64, thread_count: u64) -> ErrorCounts {
        let (member_count, schedule) = (self.trial.config.keys, self.trial.schedule);
        let workload = self.trial.workload;
        let first_probe = |build| scale_by_ratio(schedule.probes, build, schedule.builds);
        let count_hits = |keys: &dyn Keys, range: Range<u64>| -> u64 {
            let keys = &self.trial.salt_keys(number, keys);
            let batch_count = (range.end - range.start).div_ceil(BATCH_LEN);
            let counts = run_workers(thread_count, batch_count, &|tasks| {
                let mut scratch = Vec::new();
                let count_batch_hits = |task| {
                    let start = range.start + task * BATCH_LEN;
                    let end = start + BATCH_LEN.min(range.end - start);
                    let keys = read_typed_batch::<K>(keys, start..end, &mut scratch);
                    let mut hits = vec![false; keys.len()];
                    filter.contains_many(&keys, &mut hits);
                    (self.advance)(keys.len() as u64);
                    hits.into_iter().map(u64::from).sum::<u64>()
                };
                tasks.map(count_batch_hits).sum::<u64>()
            });
            counts.into_iter().sum()
        };
        let probes = first_probe(number)..first_probe(number + 1);
        ErrorCounts {
            false_negatives: member_count - count_hits(&*workload.members, 0..member_count),
            false_positives: count_hits(workload.probes(), probes),
            ..ErrorCounts::default()
        }
    }

    /// Returns the nanoseconds per query. It uses generated non-members even if the user gave
    /// absent keys, since a short list would stay in cache.
    fn time_queries(&self, filter: &dyn Lookup<K>) -> f64 {
        let (mut scratch, mut hits) = (Vec::new(), vec![false; BATCH_LEN as usize]);
        let mut timings = Timings::default();
        for range in split_batches(0..TIMED_PROBES) {
            let keys =
                read_typed_batch::<K>(&*self.trial.workload.non_members, range, &mut scratch);
            timings.time(|| filter.contains_many(&keys, &mut hits));
        }
        timings.median() / BATCH_LEN as f64
    }
}

fn read_typed_batch<'a, K: StoredKey + ?Sized>(
    keys: &'a dyn Keys,
    range: Range<u64>,
    scratch: &'a mut Vec<u8>,
) -> Vec<K::Ref<'a>> {
    let stored = keys.batch(range, scratch);
    stored.into_iter().map(K::from_stored).collect()
}
