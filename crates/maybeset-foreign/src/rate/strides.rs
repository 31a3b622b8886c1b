//! The excess rate of double hashing: between about 0.1/m and 2/m in a table of m bits.
//!
//! Two of a key's positions coincide as often as independent ones do, and so do two of a probe's
//! with two of a member's. But positions a stride apart then tend to coincide too:
//!
//! - a probe with a short cycle has d distinct bits, not k, and matches with probability f^d,
//!   where f is the fraction of bits set;
//! - a member that runs along a probe's own stride sets t of its bits at once.
//!
//! How often depends on the divisors of m and on where the sums wrap, so there is no closed form.
//! Each event is sampled on its own, which is right to the first order in k²/m.

use libm::{expm1, log1p, pow};

use super::sampler::{ProbeSampler, Rng};
use super::simulated;

/// The maximum sample count of a prediction, and the minimum, which `stats` uses for speed.
const MAX_SAMPLES: u32 = 1 << 16;
const MIN_SAMPLES: u32 = 1 << 10;

/// Returns the rate for `keys` keys, given the rate with `independent` positions.
pub(super) fn rate(sampler: &ProbeSampler, independent: f64, keys: u64) -> f64 {
    if is_negligible(sampler, independent, keys) {
        return independent;
    }
    simulated::rate(sampler, independent, keys).unwrap_or_else(|| {
        let draws = keys as f64 * f64::from(sampler.hashes);
        let fill = -expm1(draws * log1p(-1.0 / sampler.bits as f64));
        // An excess that is a small fraction of the rate needs less precision.
        let samples = (f64::from(MAX_SAMPLES) * max_excess(sampler) / independent) as u32;
        let samples = samples.clamp(MIN_SAMPLES, MAX_SAMPLES);
        add_excess(sampler, independent, fill, keys, samples)
    })
}

/// As [`rate`], with fewer samples, for a table of which the fraction `fill` is set.
pub(super) fn rate_at_fill(sampler: &ProbeSampler, independent: f64, fill: f64, keys: u64) -> f64 {
    if is_negligible(sampler, independent, keys) {
        return independent;
    }
    add_excess(sampler, independent, fill, keys, MIN_SAMPLES)
}

fn is_negligible(sampler: &ProbeSampler, independent: f64, keys: u64) -> bool {
    keys == 0 || sampler.rounds < 2 || max_excess(sampler) < 1e-3 * independent
}

fn max_excess(sampler: &ProbeSampler) -> f64 {
    4.0 / sampler.bits as f64
}

fn add_excess(sampler: &ProbeSampler, independent: f64, fill: f64, keys: u64, samples: u32) -> f64 {
    let (bits, rounds) = (sampler.bits as f64, sampler.rounds as f64);
    let all_set = Vec::from_iter((0..=sampler.rounds).map(|bits| pow(fill, bits as f64)));
    let (baseline, one_fewer) = (all_set[sampler.rounds], all_set[sampler.rounds - 1]);
    // A member that sets `shared` of the probe's bits, against as many members setting one each.
    let gain_by_member = |shared: usize| {
        all_set[sampler.rounds - shared] - baseline - shared as f64 * (1.0 - fill) * one_fewer
    };
    // A probe with few distinct bits matches more often, but such members also set fewer.
    let gain_by_cycle = |distinct: usize| {
        let unset = (sampler.rounds - distinct) as f64 * keys as f64 / bits * (1.0 - fill);
        all_set[distinct] - baseline - unset * rounds * one_fewer
    };
    let (mut cycles, mut members, rng) = (0.0, 0.0, &mut Rng::default());
    for _ in 0..samples {
        if let Some((weight, positions)) = sampler.force_cycle(rng) {
            cycles += weight * gain_by_cycle(positions.len());
        }
        let (weight, shared) = sampler.force_overlap(rng);
        members += weight * gain_by_member(shared);
    }
    // Independent positions coincide one pair at a time, which `independent` has counted already.
    let cycles = cycles / f64::from(samples) - gain_by_cycle(sampler.rounds - 1);
    let members = members / f64::from(samples) - gain_by_member(2);
    let probability = sampler.coincidences();
    let excess = probability * cycles + keys as f64 * 2.0 * probability.powi(2) * members;
    (independent + excess).clamp(0.0, 1.0)
}
