//! The 3-wise binary fuse filter (Graf and Lemire, "Binary fuse filters: fast and smaller than xor
//! filters", 2022).

use core::fmt;

use libm::{log, round};

use crate::error::check_range;
use crate::hash_floor::Target;
use crate::model::{too_large, usable_bits};
use crate::{Error, Grouped, Kind, MAX_BITS, Model, Spec, with_hash_floor};

/// A key has one slot in each of this many consecutive segments.
pub(crate) const ARITY: u32 = 3;

const MAX_SEGMENT_LENGTH: u32 = 1 << 18;
const MAX_WIDTH: u32 = 32;

/// The shape of a binary fuse filter. Its [capacity](Model::capacity) is the number of keys it is
/// built from, and with f-bit fingerprints its rate is 2^-f for any set but the empty one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FuseGeometry {
    keys: u64,
    segment_length: u32,
    segments: u64,
    fingerprint_bits: u32,
}

impl FuseGeometry {
    /// The maximum number of keys that one filter is built from. The build indexes slots with 32
    /// bits, which keeps its scratch small.
    pub const MAX_KEYS: u64 = 3_500_000_000;

    /// Creates a table of `segments` segments in all, each of `segment_length` fingerprints.
    ///
    /// # Errors
    ///
    /// If `fingerprint_bits` is not from 1 to 32, `segment_length` is not a power of two up to
    /// 2^18, there are fewer than three segments or fewer slots than keys, or the table would
    /// exceed [`MAX_BITS`].
    pub fn new(
        keys: u64,
        segment_length: u32,
        segments: u64,
        fingerprint_bits: u32,
    ) -> Result<Self, Error> {
        check_width(fingerprint_bits)?;
        check_range("the segment length", segment_length, 1..=MAX_SEGMENT_LENGTH)?;
        if !segment_length.is_power_of_two() {
            return Err(Error::SegmentNotPowerOfTwo {
                length: segment_length,
            });
        }
        let max = max_segments(segment_length, fingerprint_bits);
        check_range("the segment count", segments, ARITY.into()..=max)?;
        let geometry = Self {
            keys,
            segment_length,
            segments,
            fingerprint_bits,
        };
        check_range("the key count of this table", keys, 0..=geometry.slots())?;
        Ok(geometry)
    }

    /// Returns the table for `keys` distinct keys, with fingerprints of this width.
    ///
    /// # Errors
    ///
    /// If the width is not from 1 to 32, or the table would exceed [`MAX_BITS`].
    pub fn for_fingerprint_bits(keys: u64, fingerprint_bits: u32) -> Result<Self, Error> {
        check_width(fingerprint_bits)?;
        let (segment_length, segments) = segments_for(keys);
        if segments > max_segments(segment_length, fingerprint_bits) {
            return Err(too_large::<Self>(keys));
        }
        Self::new(keys, segment_length, segments, fingerprint_bits)
    }

    /// Returns the table to try after this one's build has failed, for the `failures`-th time in
    /// all.
    ///
    /// Some tables of few segments fail for nearly every hash, so they gain a segment after 2
    /// failures. Larger ones fail rarely, and gain one after 10.
    ///
    /// # Errors
    ///
    /// If the table would exceed [`MAX_BITS`].
    pub fn after_failure(&self, failures: u32) -> Result<Self, Error> {
        let failures_per_growth = if self.segments < 64 { 2 } else { 10 };
        let segments = self.segments + u64::from(failures.is_multiple_of(failures_per_growth));
        Self::new(
            self.keys,
            self.segment_length,
            segments,
            self.fingerprint_bits,
        )
    }

    /// Returns the slots in a segment: a power of two.
    pub const fn segment_length(&self) -> u32 {
        self.segment_length
    }

    /// Returns the number of segments, including the last two, in which no key starts.
    pub const fn segments(&self) -> u64 {
        self.segments
    }

    /// Returns the number of fingerprints in the table.
    pub const fn slots(&self) -> u64 {
        self.segments * self.segment_length as u64
    }

    /// Returns the width of a fingerprint.
    pub const fn fingerprint_bits(&self) -> u32 {
        self.fingerprint_bits
    }
}

impl Model for FuseGeometry {
    const KIND: Kind = Kind::Fuse;

    fn for_rate(spec: Spec) -> Result<Self, Error> {
        let (keys, rate) = (spec.capacity(), spec.rate());
        let lowest = with_hash_floor(table_rate(MAX_WIDTH), keys.max(1));
        if rate < lowest && lowest > Target::lowest_rate(keys) {
            let kind = Self::KIND;
            return Err(Error::BelowFingerprintFloor { kind, rate, lowest });
        }
        let target = Target::new(spec)?;
        let width = (1..MAX_WIDTH).find(|&width| target.is_met_by(table_rate(width)));
        Self::for_fingerprint_bits(keys, width.unwrap_or(MAX_WIDTH))
    }

    fn for_bits(capacity: u64, bits: u64) -> Result<Self, Error> {
        let slots = Self::for_fingerprint_bits(capacity, 1)?.slots();
        let max_width = usable_bits(Self::KIND, capacity, bits, slots)? / slots;
        Self::for_fingerprint_bits(capacity, max_width.min(MAX_WIDTH.into()) as u32)
    }

    fn capacity(&self) -> u64 {
        self.keys
    }

    fn bits(&self) -> u64 {
        self.slots() * u64::from(self.fingerprint_bits)
    }

    fn rate_at(&self, keys: u64) -> f64 {
        match keys {
            0 => 0.0,
            _ => with_hash_floor(table_rate(self.fingerprint_bits), keys),
        }
    }
}

impl fmt::Display for FuseGeometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (slots, width) = (self.slots(), self.fingerprint_bits);
        write!(f, "{} slots for {width}-bit fingerprints", Grouped(slots))
    }
}

fn table_rate(width: u32) -> f64 {
    1.0 / (1u64 << width) as f64
}

fn check_width(width: u32) -> Result<(), Error> {
    check_range("the fingerprint width", width, 1..=MAX_WIDTH)
}

fn max_segments(segment_length: u32, width: u32) -> u64 {
    MAX_BITS / (u64::from(segment_length) * u64::from(width))
}

/// Returns the segment length and count. The constants are the paper's, found by experiment: even a
/// different rounding makes some sizes much harder to build.
fn segments_for(keys: u64) -> (u32, u64) {
    let keys = keys.max(2) as f64;
    let log_keys = log(keys);
    let length = (1u64 << (log_keys / log(3.33) + 2.25) as u32).min(u64::from(MAX_SEGMENT_LENGTH));
    let slots_per_key = (0.875 + 0.25 * log(1e6) / log_keys).max(1.125);
    let slots = round(keys * slots_per_key) as u64;
    (length as u32, slots.div_ceil(length).max(ARITY.into()))
}
