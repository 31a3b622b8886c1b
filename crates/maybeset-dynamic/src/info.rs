//! The description of a filter.

use maybeset::{Basis, Stats};
use maybeset_foreign::Variant;

use crate::Format;

/// A filter's parameters and present state.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FilterInfo {
    /// The format of its file.
    pub format: Format,
    /// Its size, key count and rate.
    pub stats: Stats,
    /// The number of bits that a key sets, in a Bloom filter.
    pub hashes: Option<u32>,
    /// The width of a fingerprint, in a kind that stores them.
    pub fingerprint_bits: Option<u32>,
    /// The variant of a foreign format.
    pub variant: Option<Variant>,
    /// The seed of its hash function.
    pub seed: i128,
}

impl FilterInfo {
    /// Returns the capacity that the filter was sized for. It is `None` if the filter was given
    /// only a size, or was read from a format that does not record one.
    pub fn capacity(&self) -> Option<u64> {
        (self.stats.basis != Basis::Inferred).then_some(self.stats.capacity)
    }

    /// Returns whether the filter grows when it reaches its capacity.
    pub fn grows(&self) -> bool {
        self.stats.basis == Basis::Growing
    }
}
