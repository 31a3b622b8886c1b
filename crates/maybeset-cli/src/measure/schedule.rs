//! Computes a measurement's probe count and build count before it starts.
//!
//! The interval treats probes as independent trials. A filter's true rate varies with its seed,
//! widely if it is small, so probes are spread over independently seeded builds.

/// The expected false positives needed to detect a rate that is 5% off.
pub(crate) const DECISIVE_HITS: f64 = 20_000.0;

/// The default limit on a row's probes.
pub(super) const DEFAULT_PROBES: u64 = 200_000_000;

/// The probe count for a filter that should match nothing.
const PROBES_FOR_NO_HITS: f64 = 1e6;

/// The minimum total of keys over all builds of a decisive measurement.
const POOLED_KEYS: f64 = 1e6;

const PROBES_PER_POOLED_KEY: f64 = 10.0;

/// The limit on a row's probes.
#[derive(Clone, Copy, Debug)]
pub(super) enum ProbeLimit {
    Given(u64),
    Default(u64),
}

/// What a schedule depends on. Costs are in units of one short key inserted or looked up.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScheduleInput {
    pub(super) rate: f64,
    /// The key count that determines the variance of one build's rate.
    pub(super) averaging_keys: u64,
    /// The number of distinct absent keys, if limited. A build queries each at most once.
    pub(super) absent_keys: Option<u64>,
    pub(super) build_cost: f64,
    pub(super) probe_cost: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Schedule {
    pub(crate) builds: u64,
    pub(crate) probes: u64,
    /// The probe limit that a verdict needs, if the current limit is lower.
    pub(crate) required_probe_limit: Option<f64>,
}

impl ScheduleInput {
    pub(super) fn schedule(&self, probe_limit: ProbeLimit) -> Schedule {
        let decisive = match self.rate {
            0.0 => PROBES_FOR_NO_HITS,
            rate => (DECISIVE_HITS / rate).ceil(),
        };
        let probe_limit = match probe_limit {
            // More probes are useless if under 0.01 false positives are expected.
            ProbeLimit::Default(probes) if probes as f64 * self.rate < 0.01 => PROBES_FOR_NO_HITS,
            ProbeLimit::Default(probes) | ProbeLimit::Given(probes) => probes as f64,
        };
        let mut probes = decisive
            .min((probe_limit / self.probe_cost).floor())
            .max(1.0);
        let mut builds = self.builds_for(probes);

        // A low probe limit does not reduce the number of builds.
        let build_cost_limit = probe_limit.max(DEFAULT_PROBES as f64);
        if self.rebuild_cost(builds) > build_cost_limit {
            builds = (build_cost_limit / PROBES_PER_POOLED_KEY / self.build_cost).ceil();
            probes = probes.min(self.probes_supported_by(builds)).max(builds);
        }

        let required_probe_limit = (probes < decisive).then(|| {
            let for_builds = self.rebuild_cost(self.builds_for(decisive));
            let for_builds = Some(for_builds).filter(|&cost| cost > DEFAULT_PROBES as f64);
            (decisive * self.probe_cost)
                .max(for_builds.unwrap_or(0.0))
                .ceil()
        });
        Schedule {
            builds: builds as u64,
            probes: probes as u64,
            required_probe_limit,
        }
    }

    /// Returns the cost of all `builds` but the first, which is always made.
    fn rebuild_cost(&self, builds: f64) -> f64 {
        (builds - 1.0) * self.build_cost
    }

    fn builds_for(&self, probes: f64) -> f64 {
        let for_variance = match self.averaging_keys {
            0 => 1.0,
            keys => POOLED_KEYS.max(probes / PROBES_PER_POOLED_KEY) / keys as f64,
        };
        let for_fresh_probes = probes / self.max_probes_per_build();
        for_variance.max(for_fresh_probes).ceil().min(probes)
    }

    /// Returns the maximum probes at which the interval still dominates the variance of `builds`.
    fn probes_supported_by(&self, builds: f64) -> f64 {
        let fresh = builds * self.max_probes_per_build();
        if self.averaging_keys == 0 {
            return fresh;
        }
        let pooled = builds * self.averaging_keys as f64;
        let hits = DECISIVE_HITS * pooled / POOLED_KEYS;
        (fresh
            .min(pooled * PROBES_PER_POOLED_KEY)
            .min(hits / self.rate))
        .floor()
    }

    fn max_probes_per_build(&self) -> f64 {
        self.absent_keys.map_or(f64::INFINITY, |keys| keys as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEFAULT_LIMIT: ProbeLimit = ProbeLimit::Default(DEFAULT_PROBES);

    fn input(keys: u64, rate: f64) -> ScheduleInput {
        ScheduleInput {
            rate,
            averaging_keys: keys,
            absent_keys: None,
            build_cost: keys as f64 + 32.0,
            probe_cost: 1.0,
        }
    }

    #[test]
    fn small_filters_and_low_rates_take_more_builds() {
        for (keys, rate, builds, probes, required_probe_limit) in [
            (1_000_000, 0.01, 1, 2_000_000, None),
            (1_000, 0.01, 1_000, 2_000_000, None),
            (1_000_000, 0.001, 2, 20_000_000, None),
            (1_000_000_000, 0.02, 1, 1_000_000, None),
            (1, 0.1, 200_000, 200_000, None),
            (0, 0.0, 1, 1_000_000, None),
            (1_000_000, 1e-6, 20, 200_000_000, Some(2e10)),
        ] {
            let expected = Schedule {
                builds,
                probes,
                required_probe_limit,
            };
            assert_eq!(
                input(keys, rate).schedule(DEFAULT_LIMIT),
                expected,
                "{keys} at {rate}"
            );
        }
    }

    #[test]
    fn every_schedule_keeps_its_limits_and_reports_a_sufficient_probe_limit() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut up_to = |digits: f64| 10f64.powf(digits * random.f64());
        for case in 0..20_000 {
            let keys = up_to(9.0) as u64 - 1;
            let input = ScheduleInput {
                averaging_keys: keys.min(up_to(12.0) as u64),
                absent_keys: (case % 2 == 0).then(|| up_to(7.0) as u64),
                probe_cost: if case % 3 == 0 { up_to(3.0) } else { 1.0 },
                ..input(keys, if keys == 0 { 0.0 } else { 1.0 / up_to(6.0) })
            };
            let probe_limit = up_to(10.0) as u64;
            let Schedule {
                builds,
                probes,
                required_probe_limit,
            } = input.schedule(ProbeLimit::Given(probe_limit));
            assert!(
                1 <= builds && builds <= probes && probes <= probe_limit,
                "{input:?}"
            );
            assert!(probes.div_ceil(builds) <= input.absent_keys.unwrap_or(u64::MAX));
            assert!(input.rebuild_cost(builds as f64) <= probe_limit.max(DEFAULT_PROBES) as f64);
            if let Some(needed) = required_probe_limit.filter(|&needed| needed < 1e15) {
                let again = input.schedule(ProbeLimit::Given(needed as u64));
                assert_eq!(again.required_probe_limit, None, "{input:?}");
            }
        }
    }
}
