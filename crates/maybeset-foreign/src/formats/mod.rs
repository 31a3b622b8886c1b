//! The foreign formats. Each has a module with its [`Definition`], header codec and hash.

pub(crate) mod guava;
pub(crate) mod hadoop;
pub(crate) mod redisbloom;
pub(crate) mod spark;

use maybeset::Error;

use crate::file::{FileReader, Header};
use crate::geometry::{SizeRequest, Target};
use crate::{ForeignError, ForeignGeometry, Variant, named_enum::named_enum};

/// The hash count limit of a format that has none of its own. It allows the thousands that Spark
/// derives from many bits and few keys, and bounds the cost of an insert after a corrupt header.
const MAX_HASHES: u32 = 1 << 14;

const MAX_JAVA_INT: u64 = i32::MAX as u64;

named_enum! {
    /// Another system's filter: its file format, hash function and key encoding.
    pub enum Format, UnknownFormat {
        /// `org.apache.hadoop.util.bloom.BloomFilter`.
        Hadoop = "hadoop",
        /// `org.apache.spark.util.sketch.BloomFilter`.
        Spark = "spark",
        /// Spark's file, holding `xxhash64(key)`, as `might_contain` is used in Spark SQL.
        SparkSql = "spark-sql",
        /// `com.google.common.hash.BloomFilter`.
        Guava = "guava",
        /// The concatenated chunks of `BF.SCANDUMP`, header first.
        RedisBloom = "redisbloom",
    }
}

/// A format's limits, capabilities, sizing rule and header codec.
pub(crate) struct Definition {
    /// The format that its files are detected as.
    file_format: Format,
    pub(crate) variants: &'static [Variant],
    /// A table's size in bits is a multiple of this.
    pub(crate) unit_bits: u64,
    max_bits: u64,
    max_hashes: u32,
    pub(crate) accepts_empty_key: bool,
    /// Whether an integer may need more than 64 bits.
    pub(crate) accepts_wide_integer: bool,
    pub(crate) can_intersect: bool,
    /// Whether a filter is a RedisBloom chain of tables, and not a single table.
    is_chain: bool,
    pub(crate) choose_size: fn(SizeRequest) -> Result<ForeignGeometry, Error>,
    pub(crate) read_header: fn(&mut FileReader<'_>) -> Result<Header, Error>,
    pub(crate) write_header: fn(&Header) -> Vec<u8>,
}

impl Format {
    #[inline(always)]
    pub(crate) const fn definition(self) -> Definition {
        match self {
            Self::Hadoop => hadoop::DEFINITION,
            Self::Spark | Self::SparkSql => spark::DEFINITION,
            Self::Guava => guava::DEFINITION,
            Self::RedisBloom => redisbloom::DEFINITION,
        }
    }

    /// Returns the format that [`resembling`](Self::resembling) reports for this format's files.
    /// Formats with the same result cannot be distinguished by content.
    pub const fn file_format(self) -> Self {
        self.definition().file_format
    }

    /// Returns whether the file records a capacity. If so, sizing by bits also depends on it.
    pub const fn records_capacity(self) -> bool {
        self.definition().is_chain
    }

    /// Returns whether [`Options::expansion`](crate::Options::expansion) applies.
    pub const fn takes_expansion(self) -> bool {
        self.definition().is_chain
    }

    /// Returns whether [`redis_chunks`](crate::ForeignFilter::redis_chunks) is supported.
    pub const fn can_push_to_redis(self) -> bool {
        self.definition().is_chain
    }

    pub(crate) fn check_hashes(self, hashes: impl Into<i128>) -> Result<u32, ForeignError> {
        let max = self.definition().max_hashes.into();
        Ok(self.check_range("hash count", hashes.into(), max)? as u32)
    }

    pub(crate) fn check_bits(self, bits: impl Into<i128>) -> Result<u64, ForeignError> {
        self.check_range("size in bits", bits.into(), self.definition().max_bits)
    }

    /// Returns `value` if it is from 1 to `max`. The error names it as `what`.
    fn check_range(self, what: &'static str, value: i128, max: u64) -> Result<u64, ForeignError> {
        let valid = (1..=max.into()).contains(&value).then_some(value as u64);
        valid.ok_or(ForeignError::OutOfRange {
            format: self,
            what,
            value,
            range: 1..=max,
        })
    }
}
