//! The rate of one table.

use libm::pow;
use maybeset::Count;
use maybeset::sizing::{BloomGeometry, Estimate, Model, textbook, with_hash_floor};

use super::distribution::{IndexDistribution, addressable_bits};
use super::{sampler::ProbeSampler, strides};
use crate::{Variant, layouts::Rule};

pub(crate) struct TableModel {
    variant: Variant,
    bits: u64,
    addressable_bits: u64,
    hashes: u32,
}

impl TableModel {
    pub(crate) fn new(variant: Variant, bits: u64, hashes: u32) -> Self {
        Self {
            variant,
            bits,
            addressable_bits: addressable_bits(variant, bits),
            hashes,
        }
    }

    fn distribution(&self) -> IndexDistribution {
        IndexDistribution::of(self.variant, self.bits)
    }

    fn sampler(&self) -> Option<ProbeSampler> {
        Rule::of(self.variant)
            .map(|rule| ProbeSampler::new(rule, self.addressable_bits, self.hashes))
    }

    fn classic_rate(&self, bits: u64, keys: u64) -> f64 {
        match BloomGeometry::new(keys, bits, self.hashes) {
            Ok(classic) => classic.rate(),
            Err(_) => with_hash_floor(textbook::bloom_rate(keys, bits, self.hashes), keys),
        }
    }

    /// Returns the rate if positions were uniform and independent.
    pub(super) fn ideal_rate(&self, keys: u64) -> f64 {
        self.classic_rate(self.bits, keys)
    }

    /// Returns the rate if positions were independent.
    pub(super) fn independent_rate(&self, keys: u64) -> f64 {
        if keys == 0 {
            return 0.0;
        }
        let draws = keys as f64 * f64::from(self.hashes);
        let hit_rate = |distribution: IndexDistribution| {
            pow(distribution.estimate_fill(draws).1, self.hashes.into())
        };
        // Only one of the two matters at any size: the exact model's excess, or the skew.
        let skew = hit_rate(self.distribution())
            - hit_rate(IndexDistribution::uniform(self.addressable_bits));
        (self.classic_rate(self.addressable_bits, keys) + skew.max(0.0)).min(1.0)
    }

    pub(super) fn rate(&self, keys: u64) -> f64 {
        let rate = self.independent_rate(keys);
        (self.sampler()).map_or(rate, |sampler| strides::rate(&sampler, rate, keys))
    }

    /// Estimates the key count and rate of a table with `set` bits set.
    pub(crate) fn estimate_at_fill(&self, set: u64) -> (Count, f64) {
        let table = BloomGeometry::new(0, self.addressable_bits, 1).ok();
        let Some(uniform) = table.and_then(|table| table.estimate_keys(set)) else {
            return (Count::Saturated, 1.0);
        };
        let draws = self.distribution().estimate_draws(set);
        let hashes = f64::from(self.hashes);
        let estimate = Estimate {
            keys: draws / hashes,
            deviation: uniform.deviation / hashes,
        };
        let keys = estimate.keys.round() as u64;
        let hit_rate = self.distribution().estimate_fill(draws).1;
        let rate = with_hash_floor(pow(hit_rate, hashes), keys);
        let with_strides = |sampler| strides::rate_at_fill(&sampler, rate, hit_rate, keys);
        let rate = self.sampler().map_or(rate, with_strides);
        (Count::Estimated(estimate), rate)
    }
}
