//! Spreads hashes over a range of any size.

use super::Cpu;

/// A method of mapping a hash onto a range. All methods give the same result.
///
/// The mapping is the high half of a 128-bit product (Lemire, 2019), which is one scalar
/// instruction but none in any vector unit. Where the ranges fit 32 bits, two narrow multiplies
/// do the same, and a loop over those vectorises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduce {
    narrow: bool,
}

impl Reduce {
    /// The method for a single key, which works for any range.
    pub const SCALAR: Self = Self { narrow: false };

    pub(super) const NARROW: Self = Self { narrow: true };

    /// Returns whether [`NARROW`](Self::NARROW) is valid, and faster, for a table of `bytes` bytes.
    #[inline(always)]
    pub(super) fn can_use_narrow(cpu: Cpu, bytes: usize) -> bool {
        cpu.has_wide_vectors() && bytes <= u32::MAX as usize / 8
    }

    /// Maps `hash` evenly onto `0..range`, by its high bits. The range must fit 32 bits or be at
    /// most the table's size in bits.
    #[inline(always)]
    pub fn reduce_range(self, range: u64, hash: u64) -> u64 {
        self.split(range, hash).0
    }

    /// As [`reduce_range`](Self::reduce_range), with the low half of the product: a hash independent of the result.
    #[inline(always)]
    pub fn split(self, range: u64, hash: u64) -> (u64, u64) {
        if self.narrow {
            debug_assert!(
                range <= u32::MAX.into(),
                "the range is larger than the table"
            );
            let range = range & 0xffff_ffff;
            let low = (hash & 0xffff_ffff) * range;
            let product = (hash >> 32) * range + (low >> 32);
            (product >> 32, product << 32 | low & 0xffff_ffff)
        } else {
            let (low, high) = hash.carrying_mul(range, 0);
            (high, low)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::remix;

    #[test]
    fn narrow_and_scalar_reductions_agree() {
        let hashes = || {
            [0, 1, u64::MAX]
                .into_iter()
                .chain((0..300).map(|n| remix(n, 0)))
        };
        for range in hashes()
            .map(|hash| hash >> 32 >> (hash % 32))
            .chain([u32::MAX.into()])
        {
            for hash in hashes() {
                assert_eq!(
                    Reduce::NARROW.split(range, hash),
                    Reduce::SCALAR.split(range, hash)
                );
            }
        }
    }

    #[test]
    fn a_table_of_2_to_the_32_bits_is_not_narrow() {
        assert!(!Reduce::can_use_narrow(Cpu::detect(), 1 << 29));
    }
}
