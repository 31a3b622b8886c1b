//! The distribution of a 32-bit index over a table's bits.
//!
//! Without its sign it has 2^31 values. Taken modulo m, 2^31 mod m of the bits get one value more
//! than the rest. Those fill sooner and are probed more often, which matters from about 2^28 bits.
//! Bits beyond 2^31 get none.

use libm::expm1;

use crate::Variant;

/// The number of values of a non-negative 32-bit index.
pub(crate) const NARROW_INDEX_RANGE: u64 = 1 << 31;

/// Describes the effect of `variant`'s 32-bit index on a large table. `None` if it has 64 bits.
pub(super) fn describe_narrow_index(variant: Variant) -> Option<&'static str> {
    use Variant::{Jenkins, Mitz32, Mitz64, Murmur, NonScaling, Scaling, V1, V2};
    Some(match variant {
        Murmur | Jenkins => "its 32-bit hash cannot cover this many bits evenly",
        V1 => "v1's 32-bit index cannot cover this many bits evenly, as v2's does",
        Mitz32 => "mitz32's 32-bit index cannot cover this many bits evenly, as mitz64's does",
        V2 | Mitz64 | Scaling | NonScaling => return None,
    })
}

/// Returns how many of `bits` bits the index of `variant` can address.
pub(crate) fn addressable_bits(variant: Variant, bits: u64) -> u64 {
    describe_narrow_index(variant).map_or(bits, |_| bits.min(NARROW_INDEX_RANGE))
}

/// Two classes of bits: the size of each, and the probability that an index selects a given bit.
#[derive(Clone, Copy)]
pub(super) struct IndexDistribution([(f64, f64); 2]);

impl IndexDistribution {
    pub(super) fn uniform(bits: u64) -> Self {
        Self([(bits as f64, 1.0 / bits as f64), (0.0, 0.0)])
    }

    pub(super) fn of(variant: Variant, bits: u64) -> Self {
        if describe_narrow_index(variant).is_none() {
            return Self::uniform(bits);
        }
        let bits = addressable_bits(variant, bits);
        let (values, overweighted) = (NARROW_INDEX_RANGE / bits, NARROW_INDEX_RANGE % bits);
        let classes = [(bits - overweighted, values), (overweighted, values + 1)];
        Self(classes.map(|(bits, values)| (bits as f64, values as f64 / NARROW_INDEX_RANGE as f64)))
    }

    /// Returns the expected number of set bits, and the probability that an index selects one,
    /// after a Poisson number of indices with mean `draws`.
    pub(super) fn estimate_fill(self, draws: f64) -> (f64, f64) {
        (self.0.iter()).fold((0.0, 0.0), |(all_set, hit_rate), &(bits, probability)| {
            let set = -bits * expm1(-draws * probability);
            (all_set + set, hit_rate + set * probability)
        })
    }

    /// Returns the expected draws that set `set` bits, which must be fewer than are addressable.
    pub(super) fn estimate_draws(self, set: u64) -> f64 {
        // No table has a bit left clear after 64 draws for each.
        let (mut low, mut high) = (0.0, 64.0 * (self.0[0].0 + self.0[1].0));
        for _ in 0..100 {
            let middle = (low + high) / 2.0;
            if self.estimate_fill(middle).0 < set as f64 {
                low = middle
            } else {
                high = middle
            }
        }
        low
    }
}
