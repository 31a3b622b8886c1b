//! Approximate membership: "might this key be in the set?", with no false negatives and the
//! false-positive rate you ask for.
//!
//! ```
//! use maybeset::{BlockedBloom, Cuckoo, Filter, Fuse, Lookup, Remove, Spec};
//!
//! let spec = Spec::new(1_000_000, 0.01)?; // capacity, false-positive rate
//!
//! // Chosen at run time, used through the trait.
//! let mut seen: Box<dyn Filter<str>> = maybeset::new("bloom".parse()?, spec)?;
//! seen.insert("alice")?;
//! assert!(seen.contains("alice"));
//!
//! // Chosen at compile time, filled in batches.
//! let mut ids = BlockedBloom::<u64>::new(spec)?;
//! ids.insert_many(&[1, 2, 3])?;
//! let mut hits = [false; 2];
//! ids.contains_many(&[2, 9], &mut hits);
//!
//! let mut carts = Cuckoo::<str>::new(spec)?;
//! carts.insert("cart-7")?;
//! assert!(carts.remove("cart-7"));
//!
//! let blocklist = Fuse::<str>::from_keys(&["a.example", "b.example"], 0.001)?;
//! assert!(blocklist.contains("a.example"));
//! # Ok::<(), maybeset::Error>(())
//! ```
//!
//! | Type | Use it for |
//! |---|---|
//! | [`BlockedBloom`] | speed; the default |
//! | [`AtomicBloom`] | the same, filled by many threads at once |
//! | [`Bloom`] | the smallest size with inserts, at rates above about 0.2% |
//! | [`Cuckoo`] | removing keys |
//! | [`Fuse`] | the smallest size for a fixed set |
//! | [`ScalableBloom`] | an unknown number of keys |
//! | [`BitArray`] | a baseline to compare against |
//! | [`AnyFilter`] | a kind known only at run time, as in a file |
//!
//! The calls are on three traits, [`Lookup`], [`Filter`] and [`Remove`]. [`Key`] says what a key
//! can be, and [`Load`] reads a saved filter back. [`FilterBuilder`] builds any kind from keys.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | SIMD chosen at run time, huge pages, readers and writers. Without it the crate is `no_std` with `alloc` |
//! | `fs` (default) | saving to, loading from and mapping a path |
//! | `rayon` | `par_contains_many`, and `par_insert_many` for the Bloom filters |
//! | `serde` | `Serialize` and `Deserialize` for filters, [`Spec`] and [`Kind`] |
//! | `testing` | the property suite, to check your own implementation of the traits |

#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod any;
mod bit_rule;
mod builder;
mod capacity;
mod distinct;
mod error;
mod file;
mod hash;
mod hash_buffer;
pub mod interop;
mod key;
mod kinds;
mod merge;
mod metadata;
#[cfg(feature = "rayon")]
mod parallel;
pub mod raw;
mod static_builder;
mod stats;
mod stream;
mod table_filter;
#[cfg(feature = "testing")]
pub mod testing;
mod traits;

use alloc::boxed::Box;

pub use any::HashFilter;
pub use builder::{FilterBuilder, FilterOptions};
pub use capacity::CapacityMonitor;
pub use distinct::DistinctHashes;
pub use error::{BatchError, Error};
pub use file::{Encoded, FileInfo, Load};
pub use hash::{DEFAULT_SEED, KeyHasher};
pub use key::{AsKey, DynKey, Hashed, Key, KeyType, Pair};
#[cfg(target_has_atomic = "64")]
pub use kinds::AtomicBloom;
pub use kinds::{
    AnyFilter, BitArray, BlockedBloom, Bloom, Cuckoo, Fuse, FuseBuilder, ScalableBloom,
};
pub use maybeset_sizing::{self as sizing, Capabilities, DEFAULT_RATE, Geometry, Kind, Spec};
pub use raw::{Access, Owned, ReadOnly};
pub use static_builder::StaticBuilder;
pub use stats::{Basis, Count, Stats};
pub use stream::ContainsEach;
pub use table_filter::TableFilter;
pub use traits::{Filter, Lookup, Remove};

/// Creates an empty filter of a kind chosen at run time.
///
/// [`AnyFilter::with_geometry`] does the same for a given geometry or seed.
///
/// # Errors
///
/// If the kind cannot meet `spec`, or memory runs out, or the kind is static.
pub fn new<K: Key + ?Sized>(kind: Kind, spec: Spec) -> Result<Box<dyn Filter<K>>, Error> {
    AnyFilter::new(kind, spec)?.into_filter()
}
