//! The cuckoo filter: a key's fingerprint sits in one of two buckets of four slots (Fan, Andersen,
//! Kaminsky and Mitzenmacher, "Cuckoo filter: practically better than Bloom", 2014).

use core::fmt;

use libm::{ceil, exp2, log2, sqrt};

use crate::error::check_range;
use crate::hash_floor::Target;
use crate::model::{too_large, usable_bits};
use crate::probability::{at_least_once, probability_per_trial};
use crate::search::Sizing;
use crate::{Error, Grouped, Kind, MAX_BITS, Model, Spec, with_hash_floor};

const BUCKET_SLOTS: u64 = 4;

/// Buckets come in pairs: a key's two always differ in parity.
const PAIR_SLOTS: u64 = 2 * BUCKET_SLOTS;

const MIN_WIDTH: u32 = 7;
const MAX_WIDTH: u32 = 32;

/// The shape of a cuckoo filter.
///
/// Every geometry has spare slots, so that the probability of failing to insert that many distinct
/// keys is about one in a million or less:
///
/// - n keys get at least n/0.95 + √n + 24 slots;
/// - fingerprints have at least 7 bits up to a billion keys, and one more above that and for each
///   further factor of 256.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CuckooGeometry {
    capacity: u64,
    buckets: u64,
    fingerprint_bits: u32,
}

impl CuckooGeometry {
    /// Creates a table of `buckets` buckets, each of four fingerprints.
    ///
    /// # Errors
    ///
    /// If `fingerprint_bits` is not from 7 to 32, `buckets` is odd or zero, the table would exceed
    /// [`MAX_BITS`], or it is not sure to hold `capacity` keys.
    pub fn new(capacity: u64, buckets: u64, fingerprint_bits: u32) -> Result<Self, Error> {
        check_width(capacity, fingerprint_bits)?;
        let min_pairs = if capacity == 0 {
            1
        } else {
            pairs_for(capacity)
        };
        let max_pairs = MAX_BITS / CuckooSizing::unit_bits(fingerprint_bits);
        if min_pairs > max_pairs {
            return Err(too_large::<Self>(capacity));
        }
        let range = 2 * min_pairs..=2 * max_pairs;
        check_range("the bucket count for this capacity", buckets, range)?;
        if !buckets.is_multiple_of(2) {
            return Err(Error::OddBuckets { buckets });
        }
        Ok(Self {
            capacity,
            buckets,
            fingerprint_bits,
        })
    }

    /// Returns the smallest table that holds `capacity` fingerprints of this width.
    ///
    /// # Errors
    ///
    /// If the width is not from 7 to 32 or too narrow for that many keys, or the table would exceed
    /// [`MAX_BITS`].
    pub fn for_fingerprint_bits(capacity: u64, fingerprint_bits: u32) -> Result<Self, Error> {
        Self::new(capacity, 2 * pairs_for(capacity), fingerprint_bits)
    }

    /// Returns the number of buckets, which is even.
    pub const fn buckets(&self) -> u64 {
        self.buckets
    }

    /// Returns the width of a fingerprint.
    pub const fn fingerprint_bits(&self) -> u32 {
        self.fingerprint_bits
    }

    /// Returns the number of fingerprint slots in the table.
    pub const fn slots(&self) -> u64 {
        self.buckets * BUCKET_SLOTS
    }
}

impl Model for CuckooGeometry {
    const KIND: Kind = Kind::Cuckoo;

    fn for_rate(spec: Spec) -> Result<Self, Error> {
        let sizing = CuckooSizing::new(Target::new(spec)?);
        let keys = sizing.target.keys;
        let width_when_full = log2(sizing.entries_needed / sizing.min_pairs as f64 + 1.0);
        let (width, pairs) = sizing
            .minimize_bits(
                min_width_for(keys)..=MAX_WIDTH,
                ceil(width_when_full) as u32,
            )
            .ok_or(too_large::<Self>(keys))?;
        Self::new(spec.capacity(), 2 * pairs, width)
    }

    fn for_bits(capacity: u64, bits: u64) -> Result<Self, Error> {
        let smallest = Self::for_fingerprint_bits(capacity, min_width_for(capacity))?;
        let bits = usable_bits(Self::KIND, capacity, bits, smallest.bits())?;
        // A further bit doubles the fingerprints and costs far less than half of the buckets.
        let max_width = bits / smallest.slots();
        let width = max_width.min(MAX_WIDTH.into()) as u32;
        Self::new(capacity, 2 * (bits / CuckooSizing::unit_bits(width)), width)
    }

    fn capacity(&self) -> u64 {
        self.capacity
    }

    fn bits(&self) -> u64 {
        self.slots() * u64::from(self.fingerprint_bits)
    }

    fn rate_at(&self, keys: u64) -> f64 {
        cuckoo_rate(keys, self.buckets, self.fingerprint_bits)
    }
}

impl fmt::Display for CuckooGeometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (buckets, width) = (self.buckets, self.fingerprint_bits);
        write!(
            f,
            "{} buckets of four {width}-bit fingerprints",
            Grouped(buckets)
        )
    }
}

/// Returns the rate of any cuckoo filter that gives a key two of its buckets and keeps one
/// fingerprint value to mark an empty slot, whether or not the keys would fit. It includes the hash
/// floor.
///
/// With n keys, B buckets and F = 2^f - 1 fingerprints, that is 1 - (1 - 2/(BF))^n.
pub fn cuckoo_rate(keys: u64, buckets: u64, fingerprint_bits: u32) -> f64 {
    let pairs = buckets as f64 / 2.0;
    with_hash_floor(table_rate(keys, pairs, fingerprint_bits), keys)
}

fn table_rate(keys: u64, pairs: f64, width: u32) -> f64 {
    let entries = (pairs * fingerprints(width)).max(1.0);
    at_least_once(1.0 / entries, keys as f64)
}

fn fingerprints(width: u32) -> f64 {
    exp2(width.into()) - 1.0
}

/// Returns the minimum number of bucket pairs for `capacity` keys. Insertion first fails near 98%
/// load in a large table, and sooner and less predictably in a small one.
fn pairs_for(capacity: u64) -> u64 {
    let keys = capacity.max(1) as f64;
    ceil((keys / 0.95 + sqrt(keys) + 24.0) / PAIR_SLOTS as f64) as u64
}

/// Returns the minimum fingerprint width for `capacity` keys. Nine keys with one fingerprint and
/// one pair of buckets never fit. The probability of that grows in step with the keys, and falls
/// 256-fold with each further bit.
fn min_width_for(capacity: u64) -> u32 {
    let (mut width, mut max_keys) = (MIN_WIDTH, 1_000_000_000u64);
    while capacity > max_keys {
        (width, max_keys) = (width + 1, max_keys.saturating_mul(256));
    }
    width
}

fn check_width(keys: u64, fingerprint_bits: u32) -> Result<(), Error> {
    check_range(
        "the fingerprint width",
        fingerprint_bits,
        MIN_WIDTH..=MAX_WIDTH,
    )?;
    let needed = min_width_for(keys);
    if fingerprint_bits < needed {
        return Err(Error::FingerprintTooNarrow {
            keys,
            fingerprint_bits,
            needed,
        });
    }
    Ok(())
}

struct CuckooSizing {
    target: Target,
    min_pairs: u64,
    /// The number of distinct entries, pairs times fingerprints, that gives the rate.
    entries_needed: f64,
}

impl CuckooSizing {
    fn new(target: Target) -> Self {
        Self {
            target,
            min_pairs: pairs_for(target.keys),
            entries_needed: 1.0 / probability_per_trial(target.table_rate(), target.keys as f64),
        }
    }
}

impl Sizing for CuckooSizing {
    fn unit_bits(width: u32) -> u64 {
        PAIR_SLOTS * u64::from(width)
    }

    fn guess(&self, width: u32) -> f64 {
        (self.entries_needed / fingerprints(width)).max((self.min_pairs - 1) as f64)
    }

    fn is_sufficient(&self, width: u32, pairs: u64) -> bool {
        let rate = || table_rate(self.target.keys, pairs as f64, width);
        pairs >= self.min_pairs && self.target.is_met_by(rate())
    }
}
