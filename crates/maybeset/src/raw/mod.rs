//! The parts that filters are made of, for crates that add a layout of their own.
//!
//! The data flow is key, hash, probes of a [`Table`], result. A [`Layout`] maps a hash to probes,
//! and [`batch`] runs any layout over many keys.
//!
//! This module can change in any release, so a crate that uses it should pin the exact version.

pub mod batch;
pub mod bits;
mod hashing;
mod layout;
mod line;
mod reduce;
mod simd;
mod table;

use hashing::GROUP;
pub use hashing::{Hashing, hash_into};
pub use layout::{BitLayout, Layout};
use line::Aligned;
pub use line::prefetch;
pub use reduce::Reduce;
pub use simd::Cpu;
pub(crate) use simd::{BLOCK_BYTES, Block};
#[cfg(target_has_atomic = "64")]
pub(crate) use table::Shared;
pub use table::{Access, Owned, ReadOnly, Table};
