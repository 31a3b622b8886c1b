//! The search for a minimum size, which every model shares.

use core::ops::RangeInclusive;

use crate::MAX_BITS;

/// Returns the minimum value in `range` that satisfies `is_sufficient`, which must be monotonic.
///
/// It runs an exponential search from `guess` and then bisects. A guess that is exact once rounded
/// up takes two tests, and the result does not depend on the guess.
pub(crate) fn find_minimum(
    range: RangeInclusive<u64>,
    guess: f64,
    mut is_sufficient: impl FnMut(u64) -> bool,
) -> Option<u64> {
    let (mut low, mut high) = range.into_inner();
    let mut found = None;
    let mut next = (guess as u64).saturating_add(1);
    let mut stride = 1u64;
    while low <= high {
        let value = next.clamp(low, high);
        if is_sufficient(value) {
            found = Some(value);
            if value == low {
                break;
            }
            high = value - 1;
            next = value - stride.min((value - low).div_ceil(2));
        } else {
            if value == high {
                break;
            }
            low = value + 1;
            next = value + stride.min((high - value).div_ceil(2));
        }
        stride = stride.saturating_mul(2);
    }
    found
}

/// A sizing problem with two unknowns: a *shape* (the hashes, sections or fingerprint width), and
/// the number of *units* that a table of that shape is made of.
pub(crate) trait Sizing {
    /// Returns the bits by which a table of this shape grows with each unit.
    fn unit_bits(shape: u32) -> u64;

    /// Returns an estimate of the minimum sufficient number of units.
    fn guess(&self, shape: u32) -> f64;

    /// Returns whether the table meets the target.
    fn is_sufficient(&self, shape: u32, units: u64) -> bool;

    /// Returns the minimum sufficient number of units, up to `max`.
    fn find_min_units(&self, shape: u32, max: u64) -> Option<u64> {
        find_minimum(1..=max, self.guess(shape), |units| {
            self.is_sufficient(shape, units)
        })
    }

    /// Returns the shape and units with the fewest bits. A tie goes to the lower shape, as the
    /// faster.
    ///
    /// At any one size, the rate falls and then rises with the shape. So this solves
    /// `initial_shape` and searches from it in both directions, until a shape is insufficient at
    /// the best size so far.
    fn minimize_bits(&self, shapes: RangeInclusive<u32>, initial_shape: u32) -> Option<(u32, u64)> {
        let (first, last) = shapes.into_inner();
        let start = initial_shape.clamp(first, last);
        let bits_of = |(shape, units)| units * Self::unit_bits(shape);
        let max_units = |shape| MAX_BITS / Self::unit_bits(shape);

        let mut best = self
            .find_min_units(start, max_units(start))
            .map(|units| (start, units));
        let mut try_shape = |shape| {
            // Rounded up, so that a shape which loses only by rounding does not end the search.
            let matching = best
                .map_or(MAX_BITS, bits_of)
                .div_ceil(Self::unit_bits(shape));
            let matching = matching.min(max_units(shape));
            if !self.is_sufficient(shape, matching) {
                return false;
            }
            let candidate = (
                shape,
                self.find_min_units(shape, matching - 1).unwrap_or(matching),
            );
            if best.is_none_or(|best| (bits_of(candidate), candidate) < (bits_of(best), best)) {
                best = Some(candidate);
            }
            true
        };
        (first..start).rev().all(&mut try_shape);
        (start + 1..=last).all(&mut try_shape);
        best
    }
}

#[cfg(test)]
mod tests {
    use super::find_minimum;

    #[test]
    fn finds_the_boundary_from_any_guess() {
        for boundary in 0..40 {
            for guess in [f64::NAN, -1.0, 0.0, 7.5, 19.0, 31.0, f64::INFINITY] {
                let expected = (3..=33).find(|&size| size >= boundary);
                assert_eq!(
                    find_minimum(3..=33, guess, |size| size >= boundary),
                    expected
                );
            }
        }
    }

    #[test]
    fn an_exact_guess_takes_two_tests_and_the_worst_two_per_bit() {
        for (boundary, guess, allowed) in [
            (1000, 999.2, 2),
            (0, f64::INFINITY, 130),
            (u64::MAX, 0.0, 130),
            (u64::MAX / 3, 0.0, 130),
        ] {
            let mut tests = 0;
            let found = find_minimum(0..=u64::MAX, guess, |size| {
                tests += 1;
                size >= boundary
            });
            assert_eq!(found, Some(boundary));
            assert!(tests <= allowed, "{tests} tests for {boundary}");
        }
    }
}
