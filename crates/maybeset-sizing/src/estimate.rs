//! Estimates the key count of a Bloom-like table from its set bits.

use libm::{expm1, log1p, sqrt};

/// An estimate of the number of distinct keys in a filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The most likely number of keys.
    pub keys: f64,
    /// The standard deviation of that number.
    pub deviation: f64,
}

/// How the set bits of one layout's table grow with the key count.
pub(crate) struct FillModel {
    pub(crate) bits: u64,
    /// The bits a key sets, counting duplicates.
    pub(crate) hashes: u32,
    /// The logarithm of the probability that one key leaves a given bit clear.
    pub(crate) log_stays_clear: f64,
    /// The variance added because a key's bits share a block, for each bit of the table and in
    /// units of the squared load.
    pub(crate) clustering: f64,
}

impl FillModel {
    /// Creates the model of a table in which each hash selects any bit.
    pub(crate) fn scattered(bits: u64, hashes: u32) -> Self {
        Self {
            bits,
            hashes,
            log_stays_clear: f64::from(hashes) * log1p(-1.0 / bits as f64),
            clustering: 0.0,
        }
    }

    /// Inverts the expected fraction of set bits. A full table could hold any number of keys.
    pub(crate) fn estimate(&self, set_bits: u64) -> Option<Estimate> {
        let (bits, hashes) = (self.bits as f64, f64::from(self.hashes));
        let share = set_bits as f64 / bits;
        if share >= 1.0 {
            return None;
        }
        let keys = log1p(-share) / self.log_stays_clear;
        let load = hashes * keys / bits;
        let variance = bits * (expm1(load) - load + self.clustering * load * load);
        Some(Estimate {
            keys,
            deviation: sqrt(variance.max(0.0)) / hashes,
        })
    }
}
