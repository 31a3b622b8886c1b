//! Sizing errors.

use core::fmt;
use core::ops::RangeInclusive;

use crate::display::{Grouped, KindList, LowestRate, Plural};
use crate::{Kind, Need};

/// A parameter that is not valid, or a request that cannot be met.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The rate is not a probability strictly between 0 and 1.
    #[error("the false-positive rate must be above 0 and below 1, not {rate:?}")]
    RateOutOfRange {
        /// The requested rate.
        rate: f64,
    },

    /// Collisions between 64-bit key hashes would use up more than half of the rate.
    #[error(
        "a rate of {rate:e} is unattainable for {}, because 64-bit hashes collide; {}",
        Plural(*keys, "key"),
        LowestRate(*lowest)
    )]
    BelowHashFloor {
        /// The number of keys.
        keys: u64,
        /// The requested rate.
        rate: f64,
        /// The lowest rate that can be requested.
        lowest: f64,
    },

    /// The widest fingerprint is too narrow for the rate.
    #[error(
        "a rate of {rate:e} is unattainable for a {kind} filter, even with the widest \
         fingerprint; {}",
        LowestRate(*lowest)
    )]
    BelowFingerprintFloor {
        /// The kind being sized.
        kind: Kind,
        /// The requested rate.
        rate: f64,
        /// The lowest rate that can be requested.
        lowest: f64,
    },

    /// The filter would exceed [`MAX_BITS`](crate::MAX_BITS).
    #[error(
        "a {kind} filter for {} would need more than 2^62 bits; \
         use fewer keys or a higher rate",
        Plural(*keys, "key")
    )]
    TooLarge {
        /// The kind being sized.
        kind: Kind,
        /// The number of keys.
        keys: u64,
    },

    /// The key count exceeds the kind's [`max_keys`](crate::Capabilities::max_keys).
    #[error(
        "a {kind} filter is built from at most {} keys, not {}",
        Grouped(*limit),
        Grouped(*keys)
    )]
    TooManyKeys {
        /// The kind being sized.
        kind: Kind,
        /// The number of keys.
        keys: u64,
        /// The maximum number of keys.
        limit: u64,
    },

    /// No filter of this kind fits in the memory given.
    #[error(
        "a {kind} filter for {} does not fit in {}; {} ({}) would be enough",
        Plural(*keys, "key"),
        Plural(*bits, "bit"),
        Plural(*needed, "bit"),
        Plural(needed.div_ceil(8), "byte")
    )]
    TooFewBits {
        /// The kind being sized.
        kind: Kind,
        /// The number of keys.
        keys: u64,
        /// The size given, in bits.
        bits: u64,
        /// The minimum sufficient size, in bits.
        needed: u64,
    },

    /// In the memory given, the filter would answer "maybe" to nearly every key.
    #[error(
        "a {kind} filter for {} in {} would match nearly everything; \
         even a rate of 50% needs {} ({})",
        Plural(*keys, "key"),
        Plural(*bits, "bit"),
        Plural(*needed, "bit"),
        Plural(needed.div_ceil(8), "byte")
    )]
    Saturated {
        /// The kind being sized.
        kind: Kind,
        /// The number of keys.
        keys: u64,
        /// The size given, in bits.
        bits: u64,
        /// The bits that would give a rate of one half.
        needed: u64,
    },

    /// A request gives fewer than two of `keys`, `rate` and `bits`.
    #[error("give at least two of the key count, the rate and the memory")]
    Underspecified,

    /// The kind lacks a required capability.
    #[error(
        "a {kind} filter cannot {need}; kinds that can: {}",
        KindList(|kind| need.is_met_by(kind))
    )]
    Lacks {
        /// The kind being sized.
        kind: Kind,
        /// The missing capability.
        need: Need,
    },

    /// No kind has both capabilities.
    #[error(
        "no kind of filter can both {first} ({}) and {second} ({}); remove one of them",
        KindList(|kind| first.is_met_by(kind)),
        KindList(|kind| second.is_met_by(kind))
    )]
    NeedsConflict {
        /// One need.
        first: Need,
        /// The other.
        second: Need,
    },

    /// A field of a geometry lies outside its range.
    #[error(
        "{name} must be from {} to {}, not {}",
        Grouped(*min),
        Grouped(*max),
        Grouped(*value)
    )]
    OutOfRange {
        /// The field, in words.
        name: &'static str,
        /// The value given.
        value: u64,
        /// The smallest valid value.
        min: u64,
        /// The greatest valid value.
        max: u64,
    },

    /// A cuckoo filter pairs its buckets, so their number is even.
    #[error("the bucket count must be even, not {}", Grouped(*buckets))]
    OddBuckets {
        /// The count given.
        buckets: u64,
    },

    /// A fuse filter's segment length is a power of two.
    #[error("the segment length must be a power of two, not {}", Grouped(u64::from(*length)))]
    SegmentNotPowerOfTwo {
        /// The length given.
        length: u32,
    },

    /// So many keys would share a cuckoo fingerprint that an insert might fail.
    #[error(
        "fingerprints of {fingerprint_bits} bits repeat too often among {}; \
         use at least {needed} bits",
        Plural(*keys, "key")
    )]
    FingerprintTooNarrow {
        /// The number of keys.
        keys: u64,
        /// The width given.
        fingerprint_bits: u32,
        /// The smallest width for that many keys.
        needed: u32,
    },

    /// The text names no [`Kind`].
    #[error("unknown filter kind \"{name}\"; the kinds are {}", KindList(|_| true))]
    UnknownKind {
        /// The text given.
        name: Excerpt,
    },
}

pub(crate) fn check_range<T: Copy + Into<u64>>(
    name: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), Error> {
    let [value, min, max] = [value, *range.start(), *range.end()].map(T::into);
    if (min..=max).contains(&value) {
        Ok(())
    } else {
        Err(Error::OutOfRange {
            name,
            value,
            min,
            max,
        })
    }
}

/// The start of a rejected text, held inline because this crate does not allocate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Excerpt {
    bytes: [u8; Self::MAX_LEN],
    whole_length: usize,
}

impl Excerpt {
    const MAX_LEN: usize = 24;

    pub(crate) fn of(text: &str) -> Self {
        let mut bytes = [0; Self::MAX_LEN];
        let kept = text.len().min(Self::MAX_LEN);
        bytes[..kept].copy_from_slice(&text.as_bytes()[..kept]);
        Self {
            bytes,
            whole_length: text.len(),
        }
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The truncation may have split the last character.
        for chunk in self.bytes[..self.whole_length.min(Self::MAX_LEN)].utf8_chunks() {
            write!(f, "{}", chunk.valid().escape_debug())?;
        }
        if self.whole_length > Self::MAX_LEN {
            f.write_str("...")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{self}\"")
    }
}
