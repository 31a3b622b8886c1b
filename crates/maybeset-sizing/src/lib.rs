//! Exact false-positive models and sizing for Bloom, cuckoo and fuse filters.
//!
//! The crate is pure arithmetic: it neither hashes nor allocates. A *geometry* is the shape of one
//! filter. Its [`Model`] gives the rate of that shape, averaged over seeds, and finds the smallest
//! shape for a rate or the best one for a size.
//!
//! ```
//! use maybeset_sizing::{BloomGeometry, Model, Spec};
//!
//! let bloom = BloomGeometry::for_rate(Spec::new(1_000_000, 0.01)?)?;
//! assert_eq!((bloom.bits(), bloom.hashes()), (9_592_957, 7));
//! assert!(bloom.rate() <= 0.01);
//! assert!(bloom.rate_at(2_000_000) > 0.15);
//! # Ok::<(), maybeset_sizing::Error>(())
//! ```
//!
//! [`Geometry`] does the same for a [`Kind`] chosen at run time, and a [`Request`] sizes all kinds
//! side by side and recommends one.
//!
//! All arithmetic beyond the basic operations goes through `libm`, so that a size is the same on
//! every platform.

#![no_std]
#![forbid(unsafe_code)]

mod bound;
mod capabilities;
mod choose;
mod display;
mod error;
mod estimate;
mod geometry;
mod hash_floor;
mod kind;
mod model;
mod models;
mod need;
mod probability;
mod search;
mod spec;
pub mod textbook;

pub use bound::{min_bits_per_key, min_rate};
pub use capabilities::Capabilities;
pub use choose::advice::Advice;
pub use choose::candidate::Candidate;
pub use choose::recommendation::Reason;
pub use choose::request::Request;
pub use display::Grouped;
pub use error::{Error, Excerpt};
pub use estimate::Estimate;
pub use geometry::Geometry;
pub use hash_floor::with_hash_floor;
pub use kind::Kind;
pub use model::{MAX_BITS, Model};
pub use models::*;
pub use need::Need;
pub use spec::{DEFAULT_RATE, Spec};
