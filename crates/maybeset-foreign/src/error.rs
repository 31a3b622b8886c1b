//! The errors that are specific to foreign formats.

use std::ops::RangeInclusive;

use maybeset::{Error, sizing::Grouped};

use crate::{Format, Variant};

/// An error that is specific to other systems' filters.
///
/// Calls that can also fail in other ways return a [`maybeset::Error`], and carry this in
/// [`Error::Other`], from which it can be downcast.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ForeignError {
    /// The text names no [`Format`].
    #[error("`{0}` is not a format: use {names}", names = Format::ALL.map(Format::name).join(", "))]
    UnknownFormat(String),

    /// The text names no [`Variant`].
    #[error("`{0}` is not a variant: use {names}", names = Variant::names(|_| true))]
    UnknownVariant(String),

    /// The variant belongs to another format.
    #[error("a {format} filter has no variant {variant}: use {}", Variant::names(|other| other.is_of(*format)))]
    WrongVariant {
        /// The requested format.
        format: Format,
        /// The requested variant.
        variant: Variant,
    },

    /// The seed cannot be stored.
    #[error(
        "this filter cannot have the seed {0}: only Spark's v2 stores a seed, and it has 32 bits"
    )]
    Seed(i64),

    /// A size or count, requested or read from a header, is outside the format's limits.
    #[error(
        "a {format} filter's {what} must be from {} to {}, not {}{}",
        Grouped(*range.start()), Grouped(*range.end()),
        if *value < 0 { "-" } else { "" }, Grouped(value.unsigned_abs() as u64)
    )]
    OutOfRange {
        /// The filter's format.
        format: Format,
        /// What the value counts.
        what: &'static str,
        /// The value.
        value: i128,
        /// The values allowed.
        range: RangeInclusive<u64>,
    },

    /// A hash count was given for RedisBloom, whose server rejects any but the one it derives.
    #[error("a redisbloom filter's hash count follows from its rate, and cannot be chosen")]
    FixedHashes,

    /// The bytes do not start as a file of the format does.
    #[error("this is not a {format} filter: {reason}")]
    NotThisFormat {
        /// The requested format.
        format: Format,
        /// The header field that is invalid, and its value.
        reason: String,
    },

    /// The dump is from an early RedisBloom, which computes bit positions differently.
    #[error("this redisbloom filter is of a legacy kind ({0}); build it again from its keys")]
    Legacy(&'static str),

    /// Hadoop throws on an empty key.
    #[error("a hadoop filter cannot hold an empty key")]
    EmptyKey,

    /// The integer cannot be represented as a Java `long`.
    #[error("a {0} filter cannot hold an integer that needs more than 64 bits")]
    WideInteger(Format),

    /// The value of a [`KeyValue::Int32`](crate::KeyValue::Int32) is not a Java `int`.
    #[error("an int32 key must be from -2147483648 to 2147483647, not {0}")]
    Int32Range(i128),
}

impl From<ForeignError> for Error {
    fn from(error: ForeignError) -> Self {
        Self::Other(Box::new(error))
    }
}
