//! The trait that every kind's geometry implements.

use core::fmt::Debug;

use crate::{Error, Geometry, Kind, Request, Spec};

/// The maximum number of bits any geometry has. Sums and small multiples of sizes fit in a `u64`.
pub const MAX_BITS: u64 = 1 << 62;

/// The shape of one kind of filter, and the false-positive rate that shape gives.
///
/// Rates are averages over seeds, and include the [hash floor](crate::with_hash_floor).
pub trait Model: Copy + Debug + PartialEq + Into<Geometry> {
    /// The kind of filter described.
    const KIND: Kind;

    /// Returns the geometry with the fewest bits whose rate at capacity is at most the one
    /// requested.
    ///
    /// # Errors
    ///
    /// If the rate is unattainable, or the filter would exceed [`MAX_BITS`].
    fn for_rate(spec: Spec) -> Result<Self, Error>;

    /// Returns the geometry of at most `bits` bits with the lowest rate at `capacity` keys.
    ///
    /// # Errors
    ///
    /// If no geometry for that many keys is so small.
    fn for_bits(capacity: u64, bits: u64) -> Result<Self, Error>;

    /// Returns the number of distinct keys the geometry was made for.
    fn capacity(&self) -> u64;

    /// Returns the size of the table.
    fn bits(&self) -> u64;

    /// Returns the false-positive rate with `keys` distinct keys inserted.
    fn rate_at(&self, keys: u64) -> f64;

    /// Returns the false-positive rate at capacity.
    fn rate(&self) -> f64 {
        self.rate_at(self.capacity())
    }

    /// As [`for_rate`](Self::for_rate), with the fields of `options` that apply to this kind.
    #[doc(hidden)]
    fn for_rate_with(spec: Spec, _options: &Request<'_>) -> Result<Self, Error> {
        Self::for_rate(spec)
    }

    /// As [`for_bits`](Self::for_bits), with the fields of `options` that apply to this kind.
    #[doc(hidden)]
    fn for_bits_with(keys: u64, bits: u64, _options: &Request<'_>) -> Result<Self, Error> {
        Self::for_bits(keys, bits)
    }

    /// Returns the bits, the rate and the cache lines per query with `keys` distinct keys inserted.
    /// A kind that grows overrides it.
    #[doc(hidden)]
    fn evaluate_at(&self, keys: u64) -> Result<(u64, f64, u32), Error> {
        let geometry: Geometry = (*self).into();
        Ok((self.bits(), self.rate_at(keys), geometry.cache_lines()))
    }
}

/// Checks that `bits` covers the smallest size of a kind, and caps it at [`MAX_BITS`].
pub(crate) fn usable_bits(kind: Kind, keys: u64, bits: u64, needed: u64) -> Result<u64, Error> {
    if bits < needed {
        return Err(Error::TooFewBits {
            kind,
            keys,
            bits,
            needed,
        });
    }
    Ok(bits.min(MAX_BITS))
}

pub(crate) fn too_large<M: Model>(keys: u64) -> Error {
    Error::TooLarge {
        kind: M::KIND,
        keys,
    }
}
