//! Tests whether a measured rate agrees with a predicted one.

use statrs::function::beta::beta_reg;

/// The confidence of an interval. It is high because a false alarm in any row fails the run.
pub(crate) const CONFIDENCE: f64 = 0.999_99;

/// The relative error in a rate that is allowed for the variance between builds.
pub(crate) const TOLERANCE: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Agrees,
    Disagrees,
    /// No disagreement was detected, but there were too few probes to detect a small one.
    Underpowered,
}

impl Verdict {
    pub(super) fn new(interval: Interval, predicted: f64, has_enough_probes: bool) -> Self {
        if interval.low > predicted * (1.0 + TOLERANCE)
            || interval.high < predicted * (1.0 - TOLERANCE)
        {
            Self::Disagrees
        } else if has_enough_probes {
            Self::Agrees
        } else {
            Self::Underpowered
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Agrees => "agrees",
            Self::Disagrees => "disagrees",
            Self::Underpowered => "underpowered",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Interval {
    /// Returns the rates under which `hits` in `probes` is in neither tail (Clopper and Pearson,
    /// 1934).
    ///
    /// statrs truncates its continued fraction near the middle of a large distribution, which makes
    /// its inverse inaccurate. Bisection needs accuracy only in the tails, where it converges.
    pub(super) fn clopper_pearson(hits: u64, probes: u64) -> Self {
        let tail = (1.0 - CONFIDENCE) / 2.0;
        let measured = hits as f64 / probes as f64;
        let at_least = |hits: u64, rate| beta_reg(hits as f64, (probes - hits + 1) as f64, rate);
        Self {
            low: bisect(0.0, measured, |rate| at_least(hits, rate) > tail),
            high: bisect(measured, 1.0, |rate| 1.0 - at_least(hits + 1, rate) < tail),
        }
    }
}

/// Returns the lowest point at which `is_past` holds. It never evaluates `low` or `high`.
fn bisect(mut low: f64, mut high: f64, is_past: impl Fn(f64) -> bool) -> f64 {
    loop {
        let middle = low.midpoint(high);
        if middle <= low || middle >= high {
            return middle;
        }
        *(if is_past(middle) { &mut high } else { &mut low }) = middle;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bounds are SciPy's `beta.ppf(5e-6, k, n - k + 1)` and `beta.isf(5e-6, k + 1, n - k)`.
    #[test]
    fn intervals_match_scipy() {
        for (hits, probes, low, high) in [
            (0, 1_000_000, 0.0, 1.2205998152e-05),
            (1, 10, 5.0000112500e-07, 7.9597882787e-01),
            (10, 10, 2.9505093853e-01, 1.0),
            (3, 200_000_000, 1.5658177847e-10, 9.7400100329e-08),
            (200, 200_000_000, 7.1792780499e-07, 1.3494775400e-06),
            (19_990, 20_000, 9.9839265461e-01, 9.9992323725e-01),
            (20_000, 40_000, 4.8894598614e-01, 5.1105401386e-01),
            (20_000, 2_000_000, 9.6922384241e-03, 1.0314306236e-02),
            (20_000, 200_000_000, 9.6907534037e-05, 1.0315923465e-04),
            (
                20_000,
                2_000_000_000_000,
                9.6907384442e-09,
                1.0315939760e-08,
            ),
            (1_000_000, 100_000_000, 9.9561100377e-03, 1.0044020725e-02),
            (100_000_000, 200_000_000, 4.9984382684e-01, 5.0015617316e-01),
        ] {
            let interval = Interval::clopper_pearson(hits, probes);
            let measured = hits as f64 / probes as f64;
            // The tolerance is relative to the interval's width, which is stricter at large counts.
            for (actual, expected) in [(interval.low, low), (interval.high, high)] {
                let allowed = 1e-3 * f64::abs(expected - measured);
                assert!(
                    (actual - expected).abs() <= allowed,
                    "{hits} in {probes}: {actual:e}"
                );
            }
        }
    }

    #[test]
    fn only_an_interval_wholly_outside_the_tolerance_disagrees() {
        let verdict = |low, high, enough| Verdict::new(Interval { low, high }, 0.01, enough);
        assert_eq!(verdict(0.010_19, 0.011, true), Verdict::Agrees);
        assert_eq!(verdict(0.010_21, 0.011, true), Verdict::Disagrees);
        assert_eq!(verdict(0.009, 0.009_81, false), Verdict::Underpowered);
        assert_eq!(verdict(0.009, 0.009_79, false), Verdict::Disagrees);
    }

    #[test]
    fn one_hit_refutes_a_rate_of_zero() {
        let verdict = |hits| Verdict::new(Interval::clopper_pearson(hits, 1_000_000), 0.0, true);
        assert_eq!([0, 1].map(verdict), [Verdict::Agrees, Verdict::Disagrees]);
    }
}
