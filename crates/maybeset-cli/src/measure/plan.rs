//! Selects the filters that a comparison builds.

use anyhow::{Context, Result, bail, ensure};
use maybeset::sizing::{Advice, Request, min_bits_per_key};

use super::{Contender, FilterConfig, REFERENCE_KIND, Sweep};
use crate::numbers::show;

/// A filter past both limits is built only if `--kind` names it. Some kinds reach a low rate only
/// by being nearly empty: a bit array for a million keys at 1e-5 takes 12 GB.
const MAX_DEFAULT_BYTES: u64 = 2_000_000_000;
const MAX_DEFAULT_OVERHEAD_FACTOR: f64 = 10.0;

/// The memory that a run takes besides its filter.
const WORKING_BYTES: u64 = 100_000_000;

/// The parameters of a comparison.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CompareOptions<'a> {
    /// The key count, and the rate or the size.
    pub(crate) request: Request<'a>,
    /// Empty means all but other systems' formats.
    pub(crate) contenders: &'a [Contender],
    pub(crate) sweep: Option<Sweep>,
}

#[derive(Clone, Debug)]
pub(crate) struct Skipped {
    pub(crate) contender: Contender,
    pub(crate) reason: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) sweep: Option<Sweep>,
    /// The key count that the filters are sized for.
    pub(crate) capacity: u64,
    /// The rate that they are sized for. `None` if `bits` is given instead.
    pub(crate) rate: Option<f64>,
    pub(crate) bits: Option<u64>,
    pub(super) configs: Vec<FilterConfig>,
    /// Many more points of a sweep than are measured, for drawing the models.
    pub(crate) curves: Vec<FilterConfig>,
    pub(crate) skipped: Vec<Skipped>,
}

impl Plan {
    /// Sizes each contender of `options`. Fails if none can be built in `free_bytes`.
    pub(crate) fn new(options: CompareOptions<'_>, free_bytes: u64) -> Result<Self> {
        let CompareOptions { request, sweep, .. } = options;
        check_fits(request.bits.unwrap_or(0) / 8, free_bytes)
            .context("cannot measure a filter of that size")?;
        let mut plan = Self {
            sweep,
            capacity: request.keys.unwrap_or(0),
            rate: request.rate,
            bits: request.bits,
            configs: Vec::new(),
            curves: Vec::new(),
            skipped: Vec::new(),
        };
        for contender in Contender::all().filter(|&contender| options.includes(contender)) {
            if let Err(reason) = plan.add(contender, options, free_bytes) {
                let reason = format!("{reason:#}");
                plan.skipped.push(Skipped { contender, reason });
            }
        }
        // The `cuckoofilter` crate ignores the rate, so its row alone does not meet the request.
        let meets_request = |config: &FilterConfig| {
            config.contender.kind().is_some() || options.is_named(config.contender)
        };
        if plan.configs.iter().any(meets_request) {
            return Ok(plan);
        }
        let reported = (plan.skipped.iter())
            .min_by_key(|skipped| skipped.contender != Contender::Native(REFERENCE_KIND))
            .expect("each contender is planned or skipped");
        let Skipped { contender, reason } = reported;
        bail!("cannot measure {contender}: {reason}")
    }

    /// Returns `keys` as a fraction of the capacity.
    pub(crate) fn load(&self, keys: u64) -> f64 {
        keys as f64 / self.capacity.max(1) as f64
    }

    /// Returns the largest member count of any filter.
    pub(crate) fn max_keys(&self) -> u64 {
        (self.configs.iter()).fold(0, |max, config| max.max(config.keys))
    }

    fn is_oversized(&self, config: &FilterConfig) -> bool {
        let min_bits = |rate| self.capacity as f64 * min_bits_per_key(rate);
        let is_wasteful = |rate| config.bits as f64 > MAX_DEFAULT_OVERHEAD_FACTOR * min_bits(rate);
        config.bits / 8 > MAX_DEFAULT_BYTES && self.rate.is_some_and(is_wasteful)
    }

    fn add(
        &mut self,
        contender: Contender,
        options: CompareOptions<'_>,
        free_bytes: u64,
    ) -> Result<()> {
        let request = &options.request;
        let (configs, curve) = match options.sweep {
            Some(sweep) => sweep.compute_points_and_curve(contender, request)?,
            None => (vec![FilterConfig::solve(contender, request)?], vec![]),
        };
        for config in &configs {
            check_fits(config.peak_bytes(), free_bytes)?;
            ensure!(
                options.is_named(contender) || !self.is_oversized(config),
                "it would take {}; name it with --kind to measure it anyway",
                show::memory(config.bits)
            );
        }
        self.configs.extend(configs);
        self.curves.extend(curve);
        Ok(())
    }
}

impl CompareOptions<'_> {
    /// Returns the recommendation among the native kinds requested, if there is one.
    pub(crate) fn advice(&self) -> Option<Advice> {
        let advice = self.request.advise().ok();
        advice.filter(|_| self.contenders.is_empty() || !self.request.kinds.is_empty())
    }

    fn is_named(&self, contender: Contender) -> bool {
        self.contenders.contains(&contender)
    }

    fn includes(&self, contender: Contender) -> bool {
        (self.contenders.is_empty() && !contender.is_foreign()) || self.is_named(contender)
    }
}

fn check_fits(bytes: u64, free_bytes: u64) -> Result<()> {
    let bytes = bytes.saturating_add(WORKING_BYTES);
    ensure!(
        bytes <= free_bytes,
        "building it takes {} of memory, and {} is free; `maybeset size` predicts without building",
        show::bytes(bytes),
        show::bytes(free_bytes)
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use maybeset::Kind;

    use super::*;

    fn plan(keys: u64, rate: f64, contenders: &[Contender], free_bytes: u64) -> Result<Plan> {
        let options = CompareOptions {
            request: Request {
                keys: Some(keys),
                rate: Some(rate),
                ..Request::default()
            },
            contenders,
            sweep: None,
        };
        Plan::new(options, free_bytes)
    }

    fn list_skipped(plan: Result<Plan>) -> Vec<&'static str> {
        let entries = plan.unwrap().skipped;
        Vec::from_iter(entries.iter().map(|entry| entry.contender.name()))
    }

    #[test]
    fn what_will_not_fit_is_skipped_counting_the_scratch_of_a_fuse_build() {
        assert_eq!(
            list_skipped(plan(100_000_000, 0.01, &[], 2_000_000_000)),
            ["fuse"]
        );
        let message = plan(100_000_000, 0.01, &[], 200_000_000)
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("220 MB of memory, and 200 MB is free"),
            "{message}"
        );
    }

    #[test]
    fn a_huge_and_nearly_empty_filter_is_built_only_by_name() {
        assert_eq!(
            list_skipped(plan(200_000_000, 0.01, &[], u64::MAX)),
            ["bit-array"]
        );
        assert_eq!(
            list_skipped(plan(1_000_000, 1e-12, &[], u64::MAX)),
            ["bit-array", "cuckoo", "fuse"]
        );
        let named = [Contender::Native(Kind::BitArray)];
        assert!(plan(200_000_000, 0.01, &named, u64::MAX).is_ok());
    }
}
