//! Adapts the `cuckoofilter` crate to maybeset's traits.
//!
//! When that crate finds no slot for a key, it evicts a key that it had accepted. The adapter
//! avoids this by rejecting keys at 90% load. If an eviction still happens, the lost key is
//! unknown, so every query returns `true` until the filter is cleared.

use std::{fmt, hash::DefaultHasher, marker::PhantomData};

use anyhow::{Result, ensure};
use cuckoofilter::CuckooFilter;
use maybeset::{Basis, Count, Error, Filter, Lookup, Stats, sizing::cuckoo_rate};

use super::keys::StoredKey;
use crate::numbers::show;

pub(super) const NAME: &str = "cuckoo-crate";
pub(super) const FINGERPRINT_BITS: u32 = 8;

const BUCKET_SLOTS: u64 = 4;
const MAX_LOAD_PERCENT: u64 = 90;

/// The crate gives one key in B the same bucket twice. In a smaller table, that would take its
/// rate measurably below the model's.
const MIN_SLOTS: u64 = 256 * BUCKET_SLOTS;

/// The crate draws a bucket from 32 bits of hash.
const MAX_SLOTS: u64 = BUCKET_SLOTS << 32;

/// The size of the crate's table, which is always a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct CrateGeometry {
    pub(super) capacity: u64,
    slots: u64,
}

impl CrateGeometry {
    /// Creates the smallest table for `capacity` keys or, given `bits`, the largest that fits.
    pub(super) fn new(capacity: u64, bits: Option<u64>) -> Result<Self> {
        let max = max_keys(MAX_SLOTS);
        ensure!(
            capacity <= max,
            "it holds at most {} keys",
            show::count(max)
        );
        let needed = (100 * capacity).div_ceil(MAX_LOAD_PERCENT);
        let slots = needed.next_power_of_two().max(MIN_SLOTS);
        let min = Self { capacity, slots };
        let Some(bits) = bits else { return Ok(min) };
        ensure!(
            min.bits() <= bits,
            "its table is a power of two, and needs {} for {}",
            show::memory(min.bits()),
            show::pluralize(capacity, "key")
        );
        let slots = (slots << (bits / min.bits()).ilog2()).min(MAX_SLOTS);
        Ok(Self { capacity, slots })
    }

    pub(super) fn bits(self) -> u64 {
        self.slots * u64::from(FINGERPRINT_BITS)
    }

    pub(super) fn rate_at(self, keys: u64) -> f64 {
        cuckoo_rate(keys, self.slots / BUCKET_SLOTS, FINGERPRINT_BITS)
    }
}

fn max_keys(slots: u64) -> u64 {
    slots * MAX_LOAD_PERCENT / 100
}

pub(super) struct CuckooCrate<K: ?Sized> {
    table: CuckooFilter<DefaultHasher>,
    geometry: CrateGeometry,
    /// The crate takes no seed, so this is hashed along with each key.
    seed: u64,
    has_lost_a_key: bool,
    key: PhantomData<fn(&K)>,
}

impl<K: StoredKey + ?Sized> CuckooCrate<K> {
    pub(super) fn new(geometry: CrateGeometry, seed: u64) -> Self {
        Self {
            table: CuckooFilter::with_capacity(geometry.slots as usize),
            geometry,
            seed,
            has_lost_a_key: false,
            key: PhantomData,
        }
    }

    fn add(&mut self, key: K::Ref<'_>) -> Result<(), Error> {
        self.table.add(&(self.seed, key)).map_err(|_| {
            self.has_lost_a_key = true;
            self.full()
        })
    }

    fn full(&self) -> Error {
        Error::Full {
            keys: self.table.len() as u64,
            capacity: self.geometry.capacity,
        }
    }
}

impl<K: StoredKey + ?Sized> Lookup<K> for CuckooCrate<K> {
    fn contains(&self, key: K::Ref<'_>) -> bool {
        self.has_lost_a_key || self.table.contains(&(self.seed, key))
    }

    fn stats(&self) -> Stats {
        let held = self.table.len() as u64;
        let (keys, rate) = if self.has_lost_a_key {
            (Count::Saturated, 1.0)
        } else {
            (Count::Exact(held), self.geometry.rate_at(held))
        };
        Stats {
            kind: NAME,
            bits: self.geometry.bits(),
            capacity: self.geometry.capacity,
            basis: Basis::Sized,
            keys,
            rate,
        }
    }
}

impl<K: StoredKey + ?Sized> Filter<K> for CuckooCrate<K> {
    /// Skips a key that already matches, since a ninth copy would make the crate fail.
    fn insert(&mut self, key: K::Ref<'_>) -> Result<bool, Error> {
        if self.contains(key) {
            return Ok(false);
        }
        if self.table.len() as u64 >= max_keys(self.geometry.slots) {
            return Err(self.full());
        }
        self.add(key).map(|()| true)
    }

    fn clear(&mut self) {
        *self = Self::new(self.geometry, self.seed);
    }
}

impl<K: ?Sized> fmt::Debug for CuckooCrate<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("CuckooCrate"))
            .field("geometry", &self.geometry)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use maybeset::testing::check_filter;

    use super::*;

    fn sized_for<K: StoredKey + ?Sized>(capacity: u64) -> CuckooCrate<K> {
        CuckooCrate::new(CrateGeometry::new(capacity, None).unwrap(), 7)
    }

    #[test]
    fn passes_the_property_suite() {
        check_filter(|spec| sized_for::<u64>(spec.capacity()));
        check_filter(|spec| sized_for::<[u8]>(spec.capacity()));
    }

    #[test]
    fn a_key_that_the_crate_drops_is_still_found() {
        let mut filter = sized_for::<u64>(100);
        // Bypassing the load limit is the only reliable way to make the crate fail.
        let accepted = (0..).take_while(|&key| filter.add(key).is_ok()).count() as u64;
        assert!((0..accepted + 10_000).all(|key| filter.contains(key)));
        assert_eq!(filter.stats().keys, Count::Saturated);

        filter.clear();
        assert!(!(0..accepted).any(|key| filter.contains(key)));
        assert!(filter.insert(1).unwrap());
    }

    #[test]
    fn the_table_doubles_past_ninety_percent_load() {
        let slots = |keys, bits| {
            CrateGeometry::new(keys, bits)
                .map(|geometry| geometry.slots)
                .ok()
        };
        assert_eq!(slots(3686, None), Some(4096));
        assert_eq!(slots(3687, None), Some(8192));
        assert_eq!(slots(3687, Some(8 * 8192 - 1)), None);
        assert_eq!(slots(3687, Some(8 * 20_000)), Some(16_384));
        assert_eq!(slots(u64::MAX, None), None);
    }
}
