//! A filter's statistics.

use core::fmt;

use maybeset_sizing::{Estimate, Geometry, textbook, with_hash_floor};

/// A filter's size and current state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stats {
    /// The kind's name, such as `blocked`. It is text so that filters from elsewhere can give one.
    pub kind: &'static str,
    /// The size of the table.
    pub bits: u64,
    /// The number of keys it is sized for.
    pub capacity: u64,
    /// How `capacity` was determined.
    pub basis: Basis,
    /// The keys it holds.
    pub keys: Count,
    /// The false-positive rate to expect at the current fill, overfull or not.
    pub rate: f64,
}

impl Stats {
    /// Returns the stats of a filter with `geometry` that holds `keys` at the false-positive `rate`.
    pub(crate) fn new(geometry: Geometry, keys: Count, rate: f64) -> Self {
        let bits = geometry.bits();
        let (capacity, basis) = match (geometry.capacity(), geometry.hashes()) {
            (0, Some(hashes)) => (textbook::bloom_capacity(bits, hashes), Basis::Inferred),
            (capacity, _) => (capacity, Basis::Sized),
        };
        Self {
            kind: geometry.kind().name(),
            bits,
            capacity,
            basis,
            keys,
            rate,
        }
    }
}

/// Returns a Bloom filter's key count and rate, given the rate at which its table passes a hash.
pub(crate) fn estimate_fill(estimate: Option<Estimate>, table_rate: f64) -> (Count, f64) {
    let keys = Count::from(estimate);
    let rate = keys.get().map(|keys| with_hash_floor(table_rate, keys));
    (keys, rate.unwrap_or(1.0))
}

/// How a filter's capacity was determined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// The keys it was sized for.
    Sized,
    /// The key count for which its hash count is optimal, since the filter records no capacity. The
    /// hash count is rounded, so the filter is overfull only at 1.5 times this capacity.
    Inferred,
    /// The keys it can hold before it next grows. It is never overfull.
    Growing,
}

/// A filter's exact or estimated key count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    /// The filter counts its keys.
    Exact(u64),
    /// The number of distinct keys, estimated from the bits that are set.
    Estimated(Estimate),
    /// Every bit is set, so the count cannot be estimated.
    Saturated,
}

impl Count {
    /// Returns the count or the rounded estimate, or `None` if the filter is saturated.
    pub fn get(self) -> Option<u64> {
        match self {
            Self::Exact(keys) => Some(keys),
            Self::Estimated(estimate) => Some((estimate.keys + 0.5) as u64),
            Self::Saturated => None,
        }
    }
}

impl From<Option<Estimate>> for Count {
    fn from(estimate: Option<Estimate>) -> Self {
        estimate.map_or(Self::Saturated, Self::Estimated)
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(keys) => write!(f, "{keys}"),
            Self::Estimated(estimate) => write!(f, "about {:.0}", estimate.keys),
            Self::Saturated => f.write_str("saturated"),
        }
    }
}
