//! The key types that foreign filters accept, and their encoding as bytes.

use maybeset::{AsKey, Key, KeyHasher, KeyType};

use crate::{ForeignError, Format, digest::HashJob};

/// A key type that the foreign formats can encode: `str`, `[u8]`, every integer type, [`Int32`]
/// and [`DynKey`](crate::DynKey).
///
/// Equal integers of any primitive type are the same key. Java has only a signed `long`, so in the
/// JVM formats a value from 2^63 to 2^64 - 1 is the `long` with the same bits, as
/// `Long.parseUnsignedLong` returns, and one that needs more than 64 bits is rejected. RedisBloom
/// hashes the decimal text of any integer.
pub trait ForeignKey: Key {
    /// Returns the value of `key`, which each format encodes in its own way.
    fn value<'a>(key: Self::Ref<'a>) -> KeyValue<'a>;

    /// Runs `job` on `keys`. An override is not generic, so it is compiled once, in this crate.
    #[doc(hidden)]
    fn hash_batch(keys: &[Self::Ref<'_>], job: HashJob<'_>) {
        job.run::<Self>(keys);
    }
}

/// The value of a key, independent of its Rust type.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum KeyValue<'a> {
    /// UTF-8 text, or any bytes.
    Bytes(&'a [u8]),
    /// An integer of a signed type: a Java `long`, or decimal text in RedisBloom.
    Signed(i128),
    /// An integer of an unsigned type, encoded as [`Signed`](Self::Signed) is.
    Unsigned(u128),
    /// A Java `int`: see [`Int32`]. A value outside the range of `i32` is rejected.
    Int32(i128),
}

/// The key type of a filter of Java `int`s. Keys are passed as `i32`.
///
/// It matches Guava's `integerFunnel()`, Hadoop's `IntWritable` and Spark SQL's `xxhash64` of an
/// `INT`, which hash four bytes. In Spark and RedisBloom it is the same key as any equal integer.
/// The key type `i32` is a Java `long`, as every primitive integer type is.
#[derive(Debug)]
pub struct Int32;

impl Key for Int32 {
    type Ref<'a> = i32;
    const TYPE: KeyType = KeyType::Int;

    fn hash(key: i32, hasher: KeyHasher) -> u64 {
        i32::hash(key, hasher)
    }
}

impl AsKey<Int32> for i32 {
    fn as_key(&self) -> i32 {
        *self
    }
}

/// Implements [`ForeignKey`]. A `precompiled` type has its batch kernels compiled in this crate.
macro_rules! foreign_keys {
    ($($key:ty $(: $precompiled:ident)?),* => $value:expr) => {$(
        impl ForeignKey for $key {
            #[inline(always)]
            fn value<'a>(key: Self::Ref<'a>) -> KeyValue<'a> {
                ($value)(key)
            }

            $(foreign_keys!(@$precompiled);)?
        }
    )*};
    (@precompiled) => {
        #[inline(never)]
        fn hash_batch(keys: &[Self::Ref<'_>], job: HashJob<'_>) {
            job.run::<Self>(keys);
        }
    };
}

foreign_keys!(i8, i16, i32, i64, isize => |key| KeyValue::Signed(key as i128));
foreign_keys!(u8, u16, u32, u64: precompiled, usize => |key| KeyValue::Unsigned(key as u128));
foreign_keys!(i128 => KeyValue::Signed);
foreign_keys!(u128 => KeyValue::Unsigned);
foreign_keys!(Int32: precompiled => |key| KeyValue::Int32(i128::from(key)));
foreign_keys!([u8]: precompiled => KeyValue::Bytes);
foreign_keys!(str => |key| KeyValue::Bytes(str::as_bytes(key)));

pub(crate) const fn is_integer<K: Key + ?Sized>() -> bool {
    matches!(K::TYPE, KeyType::Int)
}

/// How a JVM format encodes an integer key as bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IntEncoding {
    /// A `long` is 8 bytes and an `int` is 4, most significant first.
    BigEndian,
    /// A `long` is 8 bytes and an `int` is 4, least significant first.
    LittleEndian,
    /// Both are the 8 little-endian bytes of a `long`.
    Widened,
}

impl<'a> KeyValue<'a> {
    /// Returns the bytes that a JVM format hashes. An integer is encoded into `buffer`.
    #[inline(always)]
    pub(crate) fn java_bytes(self, encoding: IntEncoding, buffer: &'a mut [u8; 8]) -> &'a [u8] {
        let (long, len) = match self {
            Self::Bytes(bytes) => return bytes,
            Self::Int32(value) if encoding != IntEncoding::Widened => (value as u64, 4),
            Self::Signed(value) | Self::Int32(value) => (value as u64, 8),
            Self::Unsigned(value) => (value as u64, 8),
        };
        if encoding == IntEncoding::BigEndian {
            *buffer = long.to_be_bytes();
            &buffer[8 - len..]
        } else {
            *buffer = long.to_le_bytes();
            &buffer[..len]
        }
    }
}

impl Format {
    /// Checks that a filter of this format can hold `key`. Inserting an invalid key returns the
    /// same error, and querying one returns `false`.
    ///
    /// # Errors
    ///
    /// [`ForeignError::EmptyKey`], [`ForeignError::WideInteger`] or [`ForeignError::Int32Range`].
    #[inline(always)]
    pub fn check_key<K: ForeignKey + ?Sized>(self, key: K::Ref<'_>) -> Result<(), ForeignError> {
        let fits_64_bits = match K::value(key) {
            KeyValue::Bytes([]) if !self.definition().accepts_empty_key => {
                return Err(ForeignError::EmptyKey);
            }
            KeyValue::Int32(value) if i32::try_from(value).is_err() => {
                return Err(ForeignError::Int32Range(value));
            }
            KeyValue::Bytes(_) | KeyValue::Int32(_) => true,
            KeyValue::Signed(value) => (i64::MIN.into()..=u64::MAX.into()).contains(&value),
            KeyValue::Unsigned(value) => value <= u64::MAX.into(),
        };
        let is_valid = fits_64_bits || self.definition().accepts_wide_integer;
        is_valid.ok_or(ForeignError::WideInteger(self))
    }
}
