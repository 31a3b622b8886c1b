//! The errors of building, opening and using a [`DynFilter`](crate::DynFilter).

use std::io;

use maybeset_foreign::ForeignError;

use crate::{Format, KeyType};

/// Why a filter could not be built, opened or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An error of the underlying filter.
    #[error(transparent)]
    Filter(#[from] maybeset::Error),

    /// A field of [`BuildOptions`](crate::BuildOptions) is set that the format would ignore.
    #[error("`{option}` does not apply to the {format} format")]
    UnusedOption {
        /// The field's name.
        option: &'static str,
        /// The format requested.
        format: Format,
    },

    /// The seed does not fit the format's field.
    #[error("the seed {0} is out of range")]
    SeedRange(i128),

    /// A key is text and the filter holds integers, or the reverse.
    #[error("the filter holds {expected} keys, not {found} keys")]
    WrongKeyType {
        /// The filter's key type.
        expected: KeyType,
        /// The type of the key, or the type requested.
        found: KeyType,
    },

    /// The file holds a key type that is not a [`KeyType`], such as a pair.
    #[error("the filter holds {0} keys, so only the Rust library can open it")]
    UnsupportedKeyType(String),

    /// Another system's file was opened without a key type.
    #[error("a {0} file does not record its key type, and a wrong guess would miss its members")]
    KeyTypeRequired(Format),

    /// An integer key is too large for any foreign format.
    #[error("another system's filter takes no integer of 2^127 or more")]
    IntegerRange,

    /// The temporary file of a foreign build could not be written or read.
    #[error("cannot keep the keys in a temporary file: {0}")]
    Spool(io::Error),
}

impl From<ForeignError> for Error {
    fn from(error: ForeignError) -> Self {
        Self::Filter(error.into())
    }
}

impl From<maybeset::BatchError> for Error {
    fn from(error: maybeset::BatchError) -> Self {
        Self::Filter(error.cause)
    }
}

impl From<maybeset::sizing::Error> for Error {
    fn from(error: maybeset::sizing::Error) -> Self {
        Self::Filter(error.into())
    }
}
