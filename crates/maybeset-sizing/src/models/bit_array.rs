//! One hash and one bit per key.

use core::fmt;

use crate::display::Plural;
use crate::error::check_range;
use crate::estimate::FillModel;
use crate::hash_floor::Target;
use crate::model::{too_large, usable_bits};
use crate::probability::{at_least_once, probability_per_trial};
use crate::search::find_minimum;
use crate::{Error, Estimate, Kind, MAX_BITS, Model, Spec, with_hash_floor};

/// The shape of a bit array. With n keys in m bits, its rate is 1 - (1 - 1/m)^n.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitArrayGeometry {
    pub(crate) capacity: u64,
    bits: u64,
}

impl BitArrayGeometry {
    /// Creates an array of exactly `bits` bits.
    ///
    /// # Errors
    ///
    /// If `bits` is not from 1 to [`MAX_BITS`].
    pub fn new(capacity: u64, bits: u64) -> Result<Self, Error> {
        check_range("the bit count", bits, 1..=MAX_BITS)?;
        Ok(Self { capacity, bits })
    }

    /// Returns the number of keys that would set `set_bits` bits, or `None` if the table is
    /// saturated.
    pub fn estimate_keys(&self, set_bits: u64) -> Option<Estimate> {
        FillModel::scattered(self.bits, 1).estimate(set_bits)
    }
}

impl Model for BitArrayGeometry {
    const KIND: Kind = Kind::BitArray;

    fn for_rate(spec: Spec) -> Result<Self, Error> {
        let target = Target::new(spec)?;
        let guess = 1.0 / probability_per_trial(target.table_rate(), target.keys as f64);
        let is_sufficient = |bits| target.is_met_by(table_rate(target.keys, bits));
        let bits = find_minimum(1..=MAX_BITS, guess, is_sufficient)
            .ok_or(too_large::<Self>(target.keys))?;
        Self::new(target.keys, bits)
    }

    fn for_bits(capacity: u64, bits: u64) -> Result<Self, Error> {
        Self::new(capacity, usable_bits(Self::KIND, capacity, bits, 1)?)
    }

    fn capacity(&self) -> u64 {
        self.capacity
    }

    fn bits(&self) -> u64 {
        self.bits
    }

    fn rate_at(&self, keys: u64) -> f64 {
        with_hash_floor(table_rate(keys, self.bits), keys)
    }
}

impl fmt::Display for BitArrayGeometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, 1 hash", Plural(self.bits, "bit"))
    }
}

fn table_rate(keys: u64, bits: u64) -> f64 {
    at_least_once(1.0 / bits as f64, keys as f64)
}
