//! The false positives that no table can prevent: absent keys that share a member's 64-bit hash.

use libm::expm1;

use crate::probability::union_probability;
use crate::{Error, Spec};

const HASH_VALUES: f64 = (1u128 << 64) as f64;

/// Adds to a table's `rate` the probability that an absent key has the same 64-bit hash as one of
/// `keys` members, which is about `keys` / 2^64.
pub fn with_hash_floor(rate: f64, keys: u64) -> f64 {
    union_probability(rate, hash_floor(keys))
}

fn hash_floor(keys: u64) -> f64 {
    -expm1(-(keys as f64) / HASH_VALUES)
}

/// A [`Spec`] whose rate is at least twice the hash floor.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// The keys to size for: at least one.
    pub(crate) keys: u64,
    rate: f64,
    floor: f64,
}

impl Target {
    pub(crate) fn new(spec: Spec) -> Result<Self, Error> {
        let (keys, rate) = (spec.capacity().max(1), spec.rate());
        let lowest = Self::lowest_rate(keys);
        if rate < lowest {
            return Err(Error::BelowHashFloor { keys, rate, lowest });
        }
        let floor = hash_floor(keys);
        Ok(Self { keys, rate, floor })
    }

    /// Returns the minimum rate for `keys` keys: twice the hash floor, since sizes diverge at the
    /// floor.
    pub(crate) fn lowest_rate(keys: u64) -> f64 {
        2.0 * hash_floor(keys)
    }

    /// Returns whether `table_rate`, with the hash floor added, meets the target.
    pub(crate) fn is_met_by(&self, table_rate: f64) -> bool {
        union_probability(table_rate, self.floor) <= self.rate
    }

    /// Returns the rate left for the table, up to rounding.
    pub(crate) fn table_rate(&self) -> f64 {
        (self.rate - self.floor) / (1.0 - self.floor)
    }
}
