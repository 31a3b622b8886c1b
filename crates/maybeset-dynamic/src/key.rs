//! Keys whose type is a run-time value.

use std::fmt;

use maybeset::{Key as _, KeyHasher};
use maybeset_foreign::DynKey;
/// One key of any [`KeyType`]. An integer may have any of the integer variants.
pub use maybeset_foreign::KeyValue as Key;

use crate::Error;

/// The type of a filter's keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KeyType {
    /// Any bytes. A string is its UTF-8.
    #[default]
    Text,
    /// Integers, which are Java's `long` in the JVM formats.
    Int,
    /// Java's `int`, as in Guava's `integerFunnel()`. In the native format it is [`Int`](Self::Int).
    Int32,
}

impl KeyType {
    /// Every key type.
    pub const ALL: [Self; 3] = [Self::Text, Self::Int, Self::Int32];

    /// Returns the name used in files, on the command line and in Python.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Int => "int",
            Self::Int32 => "int32",
        }
    }

    /// Returns the key type named `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|key_type| key_type.name() == name)
    }

    /// Returns whether the keys are integers.
    #[inline(always)]
    pub fn is_integer(self) -> bool {
        self != Self::Text
    }

    /// Returns the type that a native file records for this one.
    pub(crate) fn to_native(self) -> Self {
        if self.is_integer() {
            Self::Int
        } else {
            Self::Text
        }
    }

    #[inline(always)]
    pub(crate) fn of_key(key: Key<'_>) -> Self {
        if matches!(key, Key::Bytes(_)) {
            Self::Text
        } else {
            Self::Int
        }
    }

    /// Checks that a filter of this type accepts keys of the type `found`.
    #[inline(always)]
    pub(crate) fn check_accepts(self, found: Self) -> Result<(), Error> {
        (self.is_integer() == found.is_integer()).ok_or_else(|| Error::WrongKeyType {
            expected: self,
            found,
        })
    }

    /// Returns the integer `value` as a foreign filter of this type hashes it.
    #[inline(always)]
    pub(crate) fn wrap_integer(self, value: i128) -> Key<'static> {
        if self == Self::Int32 {
            Key::Int32(value)
        } else {
            Key::Signed(value)
        }
    }

    /// Returns `key` as a foreign filter of this type hashes it.
    #[inline(always)]
    pub(crate) fn wrap_key(self, key: Key<'_>) -> Result<Key<'_>, Error> {
        Ok(match key {
            Key::Bytes(_) => key,
            _ => self.wrap_integer(to_signed(key)?),
        })
    }
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Returns the hash that a native filter with `hasher` stores for `key`.
#[inline(always)]
pub(crate) fn hash_key(key: Key<'_>, hasher: KeyHasher) -> u64 {
    match key {
        Key::Bytes(bytes) => hasher.bytes(bytes),
        Key::Signed(value) if let Ok(value) = i64::try_from(value) => i64::hash(value, hasher),
        _ => DynKey::hash(key, hasher),
    }
}

#[inline(always)]
pub(crate) fn to_signed(key: Key<'_>) -> Result<i128, Error> {
    match key {
        Key::Signed(value) | Key::Int32(value) => Ok(value),
        Key::Unsigned(value) if let Ok(value) = value.try_into() => Ok(value),
        _ => Err(Error::IntegerRange),
    }
}
