//! Small formulas that keep their precision when a probability is tiny.

use libm::{expm1, log1p};

/// The relative size below which a term does not change a sum.
pub(crate) const NEGLIGIBLE: f64 = f64::EPSILON / 2.0;

/// Returns the probability that at least one of `trials` independent trials succeeds: 1 - (1 -
/// probability)^trials.
pub(crate) fn at_least_once(probability: f64, trials: f64) -> f64 {
    if trials == 0.0 {
        return 0.0;
    }
    -expm1(trials * log1p(-probability))
}

/// Returns the probability for each trial that makes [`at_least_once`] equal `overall`.
pub(crate) fn probability_per_trial(overall: f64, trials: f64) -> f64 {
    at_least_once(overall, 1.0 / trials)
}

/// Returns the probability of at least one of two independent events.
pub(crate) fn union_probability(first: f64, second: f64) -> f64 {
    first + (1.0 - first) * second
}

/// Returns `base` to the power `exponent` by repeated squaring, which is several times faster than
/// `pow`.
pub(crate) fn power(mut base: f64, mut exponent: u32) -> f64 {
    let mut result = 1.0;
    while exponent > 0 {
        if exponent % 2 == 1 {
            result *= base;
        }
        base *= base;
        exponent /= 2;
    }
    result
}
