//! The size of one link in a RedisBloom chain.

use super::{FORMAT, ForeignError};

// RedisBloom's own 15 digits of ln 2 and its square. The exact ones would change the header.
#[allow(clippy::approx_constant)]
const LN_2: f64 = 0.693_147_180_559_945;
const LN_2_SQUARED: f64 = 0.480_453_013_918_201;

/// A link's header fields, except its key count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LinkSize {
    pub(crate) capacity: u64,
    pub(crate) rate: f64,
    pub(crate) bits_per_key: f64,
    pub(crate) bits: u64,
    pub(crate) hashes: u32,
}

impl LinkSize {
    pub(crate) fn for_rate(capacity: u64, rate: f64) -> Result<Self, ForeignError> {
        // The header stores this to the last digit. The server takes the C library's logarithm,
        // and so must we: the `libm` crate's differs from it at 1%.
        let bits_per_key = -rate.ln() / LN_2_SQUARED;
        let bits = ((capacity as f64 * bits_per_key) as u64).max(1);
        Ok(Self {
            capacity,
            rate,
            bits_per_key,
            hashes: FORMAT.check_hashes(Self::hashes_for(bits_per_key))?,
            bits: FORMAT.check_bits(bits)?.next_multiple_of(64),
        })
    }

    /// Returns a link of `bits` bits, with the rate for which RedisBloom would choose that size.
    pub(crate) fn for_bits(capacity: u64, bits: u64) -> Result<Self, ForeignError> {
        // A lower rate would only add hashes, which cost time.
        const MIN_RATE: f64 = 1e-19;
        let bits = FORMAT.check_bits(bits)?;
        let rate = libm::exp(-(bits as f64 / capacity as f64) * LN_2_SQUARED);
        let size = Self::for_rate(capacity, rate.clamp(MIN_RATE, 1.0f64.next_down()))?;
        let bits = bits.next_multiple_of(64);
        Ok(Self { bits, ..size })
    }

    /// Returns the link that is appended when this one is full.
    pub(crate) fn next(&self, expansion: u32) -> Result<Self, ForeignError> {
        let capacity = self.capacity.saturating_mul(expansion.into());
        Self::for_rate(capacity, self.rate / 2.0)
    }

    /// Returns whether the fields are consistent, within another maths library's rounding. The next
    /// link is sized from them, so a small file could otherwise cause an allocation of any size.
    pub(crate) fn is_consistent(&self) -> bool {
        let minimum = Self::for_rate(self.capacity, self.rate);
        self.capacity > 0
            && self.rate < 1.0
            && Self::hashes_for(self.bits_per_key) == self.hashes.into()
            && minimum.is_ok_and(|minimum| {
                minimum.bits <= self.bits + 64
                    && (self.bits_per_key / minimum.bits_per_key - 1.0).abs() < 1e-9
            })
    }

    fn hashes_for(bits_per_key: f64) -> u64 {
        (LN_2 * bits_per_key).ceil() as u64
    }
}
