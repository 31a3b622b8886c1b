//! The error types.

use alloc::{
    boxed::Box,
    string::{String, ToString},
};

use maybeset_sizing::Grouped;

use crate::{KeyType, Kind, Stats};

/// Why a filter could not be made, changed, merged, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The capacity, rate or geometry is out of range.
    #[error(transparent)]
    Sizing(#[from] maybeset_sizing::Error),

    /// An allocation failed.
    #[error("cannot allocate {} bytes; use fewer keys or a higher rate", Grouped(*bytes))]
    OutOfMemory {
        /// The size of the allocation that failed.
        bytes: u64,
    },

    /// A cuckoo filter has no free slot for the key.
    #[error("the filter is full: it was sized for {} keys and holds {}", Grouped(*capacity), Grouped(*keys))]
    Full {
        /// The keys it holds.
        keys: u64,
        /// The keys it was sized for.
        capacity: u64,
    },

    /// A build has more keys than its capacity, by [`Stats::is_overfull`].
    #[error(
        "the filter has a capacity of {} keys and would hold {}",
        Grouped(stats.capacity),
        stats.keys.get().map_or("far more".into(), |keys| Grouped(keys).to_string())
    )]
    Overfull {
        /// The capacity, key count and rate that the filter would have.
        stats: Box<Stats>,
    },

    /// A cuckoo filter is below its capacity, but copies of keys fill the buckets the key may use.
    #[error(
        "the filter has no free slot for this key although it holds only {} of {}: \
         duplicate keys fill their buckets, so insert each key once", Grouped(*keys), Grouped(*capacity)
    )]
    Crowded {
        /// The keys it holds, counting each copy.
        keys: u64,
        /// The distinct keys it was sized for.
        capacity: u64,
    },

    /// A cuckoo filter already holds as many copies of the key as it can.
    #[error("the filter already holds {limit} copies of this key, which is the maximum")]
    TooManyCopies {
        /// The maximum number of copies of one key that fit.
        limit: usize,
    },

    /// There are more keys than a fuse filter can be built from.
    #[error("a fuse filter is built from at most {} keys, not {}", Grouped(*limit), Grouped(*keys))]
    TooManyKeys {
        /// The keys given, duplicates included.
        keys: u64,
        /// The maximum number of keys allowed.
        limit: u64,
    },

    /// Every attempt at building a fuse filter failed, which takes keys crafted against its seed.
    #[error("{attempts} attempts at a fuse filter of these keys failed; use another seed")]
    Unbuildable {
        /// How many attempts were made.
        attempts: u32,
    },

    /// A scalable filter's next stage would need a rate that a 64-bit hash cannot give.
    #[error(
        "the filter cannot grow past {} keys and keep a rate of {rate:e}; use a higher rate or a larger first stage", Grouped(*keys)
    )]
    CannotGrow {
        /// The keys that its stages hold.
        keys: u64,
        /// The requested rate.
        rate: f64,
    },

    /// The kind of filter does not support the operation.
    #[error("a {kind} filter cannot {operation}")]
    Unsupported {
        /// The filter's kind.
        kind: &'static str,
        /// The operation.
        operation: &'static str,
    },

    /// Two filters cannot be merged, because they map the same key to different bits.
    #[error("the filters differ in {property}: {ours} and {theirs}")]
    Unlike {
        /// The first difference found.
        property: &'static str,
        /// Its value in the filter merged into.
        ours: String,
        /// Its value in the other filter.
        theirs: String,
    },

    /// The filter's kind differs from the type that it is converted to.
    #[error("this is a {found} filter, not a {expected} filter")]
    WrongKind {
        /// The kind it is.
        found: Kind,
        /// The requested kind.
        expected: Kind,
    },

    /// The file holds another type of key, so it would miss its members if it were opened.
    #[error("the filter holds {found} keys, not {expected} keys")]
    WrongKeyType {
        /// The key type in the file.
        found: String,
        /// The requested key type.
        expected: KeyType,
    },

    /// A [`KeyType::Named`] has the name of a built-in key type, whose hash it need not share.
    #[error("the key type name {name:?} is reserved for built-in keys; choose another")]
    ReservedKeyType {
        /// The name.
        name: &'static str,
    },

    /// The bytes do not start as a filter file does.
    #[error("this is not a maybeset filter file")]
    NotAFilter,

    /// A later release wrote the file, using something that this one does not know.
    #[error(
        "the file needs a newer maybeset: its {field} is {found}, and this one reads up to {known}"
    )]
    Newer {
        /// The header field with the unknown value.
        field: &'static str,
        /// Its value.
        found: u32,
        /// The highest value this release knows.
        known: u32,
    },

    /// The file ends early.
    #[error("the file is truncated: it needs at least {} bytes and has {}", Grouped(*needed), Grouped(*found))]
    Truncated {
        /// The minimum length implied by the part read so far.
        needed: u64,
        /// The length it has.
        found: u64,
    },

    /// A checksum fails, or the file contradicts itself.
    #[error("the file is damaged: {reason}")]
    Damaged {
        /// What is wrong with it.
        reason: String,
    },

    /// The note, with the rest of the header, is too long to save.
    #[error("the note is too long: it makes a header of {bytes} bytes, and the limit is {limit}")]
    NoteTooLong {
        /// The size that the header would have.
        bytes: usize,
        /// The largest header allowed.
        limit: usize,
    },

    /// A failure of a filter from another crate.
    #[error(transparent)]
    Other(Box<dyn core::error::Error + Send + Sync>),

    /// Reading or writing failed.
    #[cfg(feature = "std")]
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub(crate) const fn static_kind(kind: Kind) -> Self {
        Self::unsupported(kind, "take inserts: it is built from all its keys at once")
    }

    pub(crate) const fn unsupported(kind: Kind, operation: &'static str) -> Self {
        let kind = kind.name();
        Self::Unsupported { kind, operation }
    }
}

/// A batch of inserts stopped: exactly the first [`inserted`](Self::inserted) keys were inserted.
#[derive(Debug, thiserror::Error)]
#[error("the batch stopped after {inserted} keys: {cause}")]
pub struct BatchError {
    /// How many keys were inserted, which is the index of the one rejected.
    pub inserted: usize,
    /// Why that key was rejected.
    pub cause: Error,
}

impl BatchError {
    /// Returns the same error, with `inserted` counted from the start of a larger batch with
    /// `earlier` keys before it.
    pub(crate) fn after(self, earlier: usize) -> Self {
        Self {
            inserted: earlier + self.inserted,
            ..self
        }
    }
}

impl From<BatchError> for Error {
    fn from(error: BatchError) -> Self {
        error.cause
    }
}

impl From<core::convert::Infallible> for Error {
    fn from(never: core::convert::Infallible) -> Self {
        match never {}
    }
}
