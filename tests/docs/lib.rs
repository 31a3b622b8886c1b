//! Runs the Rust examples in the README and the manual.

#[doc = include_str!("../../README.md")]
#[cfg(doctest)]
mod readme {}

#[doc = include_str!("../../docs/library.md")]
#[cfg(doctest)]
mod library {}

#[doc = include_str!("../../docs/redis.md")]
#[cfg(doctest)]
mod redis {}

#[doc = include_str!("../../docs/interop.md")]
#[cfg(doctest)]
mod interop {}
