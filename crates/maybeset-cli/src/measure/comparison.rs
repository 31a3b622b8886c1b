//! Runs a plan, and holds its results.

use anyhow::{Context, Result};
use maybeset_dynamic::KeyType;

use super::{
    Contender, FilterConfig, KeySummary, Plan, Sweep, Verdict, Workload,
    schedule::{DEFAULT_PROBES, ProbeLimit, Schedule},
    trial::{Cost, ErrorCounts, Trial, TrialResult},
    verdict::Interval,
};

/// The probe limit per point of a sweep. A chart needs fewer false positives than a verdict.
const DEFAULT_SWEEP_PROBES: u64 = DEFAULT_PROBES / 10;

/// Receives the progress of a run, counted in keys inserted or queried.
pub(crate) trait Progress: Sync {
    fn begin(&self, contender: Contender, done: u64, total: u64);
    fn advance(&self, work: u64);
}

#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub(crate) plan: Plan,
    pub(crate) keys: KeySummary,
    pub(crate) seed: u64,
    pub(crate) rows: Vec<Row>,
    pub(crate) rejections: Vec<Rejection>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub(crate) config: FilterConfig,
    pub(crate) schedule: Schedule,
    pub(crate) errors: ErrorCounts,
    pub(crate) interval: Interval,
    pub(crate) verdict: Verdict,

    pub(crate) cost: Cost,
}

/// A filter that rejected a key after `after` inserts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rejection {
    pub(crate) contender: Contender,
    pub(crate) after: u64,
}

impl Comparison {
    pub(crate) fn run(
        plan: Plan,
        workload: &Workload,
        max_probes: Option<u64>,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let is_load_sweep = plan.sweep == Some(Sweep::Load);
        let default = plan.sweep.map_or(DEFAULT_PROBES, |_| DEFAULT_SWEEP_PROBES);
        let probe_limit = max_probes.map_or(ProbeLimit::Default(default), ProbeLimit::Given);
        let trials: Vec<_> = (plan.configs.iter())
            .map(|&config| Trial::new(config, workload, probe_limit, seed))
            .collect();
        let work =
            |trials: &[Trial<'_>]| trials.iter().map(Trial::work).fold(0, u64::saturating_add);

        let mut comparison = Self {
            plan,
            keys: workload.summary.clone(),
            seed,
            rows: Vec::new(),
            rejections: Vec::new(),
        };
        for (index, trial) in trials.iter().enumerate() {
            let (config, contender) = (trial.config, trial.config.contender);
            // Its later points have more keys, so they would be rejected too.
            if is_load_sweep && comparison.find_rejection(contender).is_some() {
                continue;
            }
            progress.begin(contender, work(&trials[..index]), work(&trials));
            let advance = |work| progress.advance(work);
            let result = match workload.summary.key_type {
                KeyType::Text => trial.run::<[u8]>(&|seed| config.start(seed), &advance),
                KeyType::Int | KeyType::Int32 => {
                    trial.run::<u64>(&|seed| config.start(seed), &advance)
                }
            };
            match result.with_context(|| format!("cannot build {contender}"))? {
                TrialResult::Measured(errors, cost) => {
                    comparison.rows.push(Row::new(trial, errors, cost))
                }
                TrialResult::Full { after } => {
                    comparison.rejections.push(Rejection { contender, after })
                }
            }
        }
        Ok(comparison)
    }

    pub(crate) fn find_rejection(&self, contender: Contender) -> Option<&Rejection> {
        (self.rejections.iter()).find(|rejection| rejection.contender == contender)
    }

    /// Returns the point with the lowest predicted rate, in a sweep of hash counts.
    pub(crate) fn best_hashes(&self) -> Option<&FilterConfig> {
        let curve = (self.plan.curves.iter()).filter(|_| self.plan.sweep == Some(Sweep::Hashes));
        curve.min_by(|a, b| a.predicted.total_cmp(&b.predicted))
    }
}

impl Row {
    fn new(trial: &Trial<'_>, errors: ErrorCounts, cost: Cost) -> Self {
        let (mut config, schedule) = (trial.config, trial.schedule);
        config.bits = cost.bits;
        let interval = Interval::clopper_pearson(errors.false_positives, schedule.probes);
        let is_decisive = schedule.required_probe_limit.is_none();
        Self {
            config,
            schedule,
            errors,
            interval,
            verdict: Verdict::new(interval, config.predicted, is_decisive),

            cost,
        }
    }

    pub(crate) fn measured(&self) -> f64 {
        self.errors.false_positives as f64 / self.schedule.probes as f64
    }

    /// Returns whether the filter has a false negative, or a rate that disagrees with its model.
    pub(crate) fn has_failed(&self) -> bool {
        self.errors.false_negatives > 0 || self.verdict == Verdict::Disagrees
    }
}

#[cfg(test)]
mod tests {
    use maybeset::{
        Bloom, Error, Filter, Kind, Lookup, Spec, Stats,
        sizing::{Model, Request},
    };

    use super::{
        super::{Pattern, config::PendingFilter},
        *,
    };

    fn size_config(kind: Kind, keys: u64, rate: f64) -> FilterConfig {
        let request = Request {
            keys: Some(keys),
            rate: Some(rate),
            ..Request::default()
        };
        request.solve(kind).unwrap().into()
    }

    /// Measures the filters that `start` creates against the model of `claimed`.
    fn measure_against(
        claimed: FilterConfig,
        seed: u64,
        start: impl Fn(u64) -> Result<PendingFilter<u64>, Error> + Sync,
    ) -> Row {
        let workload = Workload::generated(KeyType::Int, Pattern::Random, seed);
        let probe_limit = ProbeLimit::Default(DEFAULT_PROBES);
        let trial = Trial::new(claimed, &workload, probe_limit, seed);
        match trial.run(&start, &|_| ()).unwrap() {
            TrialResult::Measured(errors, cost) => Row::new(&trial, errors, cost),
            TrialResult::Full { after } => panic!("full after {after} keys"),
        }
    }

    #[test]
    fn a_filter_ten_percent_off_its_model_disagrees() {
        for (seed, kind, keys) in [
            (1, Kind::Bloom, 1_000),
            (2, Kind::Blocked, 100_000),
            (3, Kind::BitArray, 50),
        ] {
            let claimed = size_config(kind, keys, 0.01);
            for (rate, verdict) in [
                (0.011, Verdict::Disagrees),
                (0.01, Verdict::Agrees),
                (0.009, Verdict::Disagrees),
            ] {
                let built = size_config(kind, keys, rate);
                assert!((built.predicted / claimed.predicted - rate / 0.01).abs() < 0.005);
                let row = measure_against(claimed, seed, |seed| built.start(seed));
                assert_eq!(row.verdict, verdict, "{row:?}");
                assert_eq!(row.has_failed(), verdict == Verdict::Disagrees);
            }
        }
    }

    /// Accepts its last key without storing it.
    #[derive(Debug)]
    struct Lossy {
        inner: Bloom<u64>,
        remaining: u64,
    }

    impl Lookup<u64> for Lossy {
        fn contains(&self, key: u64) -> bool {
            self.inner.contains(key)
        }

        fn stats(&self) -> Stats {
            self.inner.stats()
        }
    }

    impl Filter<u64> for Lossy {
        fn insert(&mut self, key: u64) -> Result<bool, Error> {
            self.remaining -= 1;
            if self.remaining == 0 {
                Ok(true)
            } else {
                self.inner.insert(key)
            }
        }

        fn clear(&mut self) {
            self.inner.clear();
        }
    }

    #[test]
    fn a_filter_that_loses_one_key_fails_though_its_rate_agrees() {
        const KEYS: u64 = 100_000;
        let geometry = Model::for_rate(Spec::new(KEYS, 0.01).unwrap()).unwrap();
        let row = measure_against(size_config(Kind::Bloom, KEYS, 0.01), 0, |seed| {
            let inner = Bloom::with_geometry(geometry, seed)?;
            Ok(PendingFilter::Filter(Box::new(Lossy {
                inner,
                remaining: KEYS,
            })))
        });
        assert_eq!(row.verdict, Verdict::Agrees);
        assert!((1..=row.schedule.builds).contains(&row.errors.false_negatives));
        assert!(row.has_failed());
    }

    #[test]
    fn a_build_that_rejects_a_key_is_counted_and_retried() {
        let [config, too_small] = [1_000, 10].map(|keys| size_config(Kind::Cuckoo, keys, 0.01));
        let row = measure_against(config, 0, |seed| match seed % 200 {
            0 => too_small.start(seed),
            _ => config.start(seed),
        });
        assert!(row.errors.rejected_builds > 0);
        assert_eq!((row.verdict, row.has_failed()), (Verdict::Agrees, false));
    }

    #[test]
    fn a_rejection_below_the_capacity_is_also_retried() {
        let config = size_config(Kind::Cuckoo, 1_000, 0.01);
        let row = measure_against(config, 0, |seed| {
            let mut pending = config.start(seed)?;
            if seed % 200 == 0 {
                // Copies fill whole pairs of buckets, long before the table is full.
                (0..100).for_each(|key| _ = pending.insert_many(&[key; 8]));
            }
            Ok(pending)
        });
        assert!(row.errors.rejected_builds > 0);
        assert_eq!((row.verdict, row.has_failed()), (Verdict::Agrees, false));
    }
}
