//! One kind's solution to a request.

use crate::bound::min_bits_per_key;
use crate::{Error, Geometry, Kind};

/// A geometry, with its size and rate at some key count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    geometry: Geometry,
    keys: u64,
    bits: u64,
    rate: f64,
    cache_lines: u32,
}

impl Candidate {
    /// Evaluates `geometry` with `keys` distinct keys, which may be under or over its capacity.
    ///
    /// # Errors
    ///
    /// If the kind cannot be built from that many keys, or cannot grow that far.
    pub fn new(geometry: Geometry, keys: u64) -> Result<Self, Error> {
        let kind = geometry.kind();
        let limit = kind.capabilities().max_keys;
        if keys > limit {
            return Err(Error::TooManyKeys { kind, keys, limit });
        }
        let (bits, rate, cache_lines) = geometry.evaluate_at(keys)?;
        Ok(Self {
            geometry,
            keys,
            bits,
            rate,
            cache_lines,
        })
    }

    /// Returns the kind of filter.
    pub const fn kind(&self) -> Kind {
        self.geometry.kind()
    }

    /// Returns the geometry to build.
    pub const fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// Returns the key count.
    pub const fn keys(&self) -> u64 {
        self.keys
    }

    /// Returns the size in bits.
    pub const fn bits(&self) -> u64 {
        self.bits
    }

    /// Returns the predicted false-positive rate.
    pub const fn rate(&self) -> f64 {
        self.rate
    }

    /// Returns the [cache lines](Geometry::cache_lines) a query reads, at most.
    pub const fn cache_lines(&self) -> u32 {
        self.cache_lines
    }

    /// Returns the size in bits per key. An empty filter counts as holding one key.
    pub fn bits_per_key(&self) -> f64 {
        self.bits as f64 / self.keys.max(1) as f64
    }

    /// Returns the memory beyond the [lower bound](min_bits_per_key) for the rate obtained, as a
    /// fraction of that bound: about 0.44 for a classic Bloom filter. An empty filter counts as
    /// holding one key.
    pub fn overhead(&self) -> f64 {
        let rate = match self.keys {
            0 => self.geometry.rate_at(1),
            _ => self.rate,
        };
        self.bits_per_key() / min_bits_per_key(rate) - 1.0
    }
}
