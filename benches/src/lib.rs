//! Benchmarks maybeset against its peers. `cargo xtask bench` runs it.
#![allow(missing_debug_implementations)]

pub mod contenders;
pub mod extras;
pub mod grid;
pub mod keys;
pub mod measure;
pub mod page;
pub mod report;
