//! The Bloom filters of Hadoop, Spark, Guava and RedisBloom, bit for bit, behind the traits of
//! [`maybeset`].
//!
//! ```
//! use maybeset::{Filter, Lookup, Spec};
//! use maybeset_foreign::{ForeignFilter, Format};
//!
//! let mut members = ForeignFilter::<i64>::new(Format::Spark, Spec::new(1_000, 0.01)?)?;
//! members.insert_many(&[1, 2, 3])?;
//! let bytes = members.to_bytes()?; // what Spark's `BloomFilter.readFrom` takes
//!
//! let copy = ForeignFilter::<i64>::from_bytes(Format::Spark, &bytes)?;
//! assert!(copy.contains(2));
//! # Ok::<(), maybeset::Error>(())
//! ```
//!
//! A [`Format`] names the system, a [`ForeignGeometry`] sizes a filter as that system would and
//! predicts its actual rate, and a [`ForeignFilter`] holds the keys.
//!
//! These files record neither their format nor their key type, and have no checksum. A filter
//! opened with the wrong key type misses its members, and nothing can detect that.

#![forbid(unsafe_code)]

mod body;
mod digest;
mod dynamic;
mod error;
mod file;
mod filter;
mod formats;
mod geometry;
mod hashes;
mod key;
mod layouts;
mod named_enum;
mod rate;
mod variant;

pub use dynamic::DynKey;
pub use error::ForeignError;
pub use file::RedisChunk;
pub use filter::ForeignFilter;
pub use formats::Format;
pub use geometry::{ForeignGeometry, Options};
pub use key::{ForeignKey, Int32, KeyValue};
pub use rate::Shortfall;
pub use variant::Variant;
