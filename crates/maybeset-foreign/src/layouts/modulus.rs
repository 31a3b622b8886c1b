//! Exact remainders without a division, by Barrett's reduction.
//!
//! Multiplying by a reciprocal that was rounded down gives a quotient that is a little too low, and
//! so a remainder that is a few moduli too high. Subtracting the modulus wraps to a larger number
//! exactly when no correction is needed, so each correction is a `min`, which vectorises.

use maybeset::raw::Reduce;

/// Remainders of numbers up to 2^31.
#[derive(Clone, Copy, Debug)]
pub(super) struct Modulus32 {
    modulus: u32,
    reciprocal: u32,
}

impl Modulus32 {
    pub(super) fn new(modulus: u64) -> Self {
        // Any modulus above 2^31 leaves these numbers as they are.
        let modulus = u32::try_from(modulus).unwrap_or(u32::MAX);
        Self {
            modulus,
            reciprocal: u32::MAX / modulus,
        }
    }

    #[inline(always)]
    pub(super) fn remainder(self, number: u32) -> u32 {
        let quotient = ((u64::from(number) * u64::from(self.reciprocal)) >> 32) as u32;
        let remainder = number - quotient * self.modulus;
        remainder.min(remainder.wrapping_sub(self.modulus))
    }
}

/// Remainders of any 64-bit number, by a modulus up to 2^62.
#[derive(Clone, Copy, Debug)]
pub(super) struct Modulus64 {
    modulus: u64,
    reciprocal: u64,
}

impl Modulus64 {
    pub(super) fn new(modulus: u64) -> Self {
        Self {
            modulus,
            reciprocal: u64::MAX / modulus,
        }
    }

    #[inline(always)]
    pub(super) fn remainder(self, reduce: Reduce, number: u64) -> u64 {
        if reduce == Reduce::SCALAR {
            self.correct(number - reduce.reduce_range(self.reciprocal, number) * self.modulus)
        } else {
            self.remainder_in_lanes(number)
        }
    }

    /// Approximates the high half of a 64-bit product, which no vector unit has, by three 32-bit
    /// products. The quotient is low by at most 2, which costs one more correction.
    #[inline(always)]
    fn remainder_in_lanes(self, number: u64) -> u64 {
        let halves = |word: u64| (word >> 32, word & 0xffff_ffff);
        let ((high, low), (by_high, by_low)) = (halves(number), halves(self.reciprocal));
        let quotient = high * by_high + ((high * by_low) >> 32) + ((low * by_high) >> 32);
        let remainder = number - quotient * self.modulus;
        self.correct(remainder.min(remainder.wrapping_sub(2 * self.modulus)))
    }

    #[inline(always)]
    fn correct(self, remainder: u64) -> u64 {
        remainder.min(remainder.wrapping_sub(self.modulus))
    }
}

#[cfg(test)]
mod tests {
    use maybeset::KeyHasher;

    use super::*;

    /// Returns each power of two with its neighbours, and random numbers of every width.
    fn numbers() -> impl Iterator<Item = u64> {
        let edges = (0..64).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
        let random = (0..640).map(|index| KeyHasher::default().int(index) >> (index % 64));
        edges.chain(random).chain([u64::MAX])
    }

    #[test]
    fn every_method_returns_the_exact_remainder() {
        for modulus in numbers().filter(|modulus| (1..=1 << 62).contains(modulus)) {
            let (narrow, wide) = (Modulus32::new(modulus), Modulus64::new(modulus));
            let near_multiples = |number: u64| {
                let multiple = number - number % modulus;
                [number, multiple, multiple.saturating_sub(1)]
            };
            for number in numbers().flat_map(near_multiples) {
                let expected = number % modulus;
                assert_eq!(wide.remainder(Reduce::SCALAR, number), expected);
                assert_eq!(wide.remainder_in_lanes(number), expected);
                if number <= 1 << 31 {
                    assert_eq!(u64::from(narrow.remainder(number as u32)), expected);
                }
            }
        }
    }
}
