//! What is measured, and the shape of the results.

use serde::{Deserialize, Serialize};

use crate::contenders::Role;

/// The numbers of keys: tables that fit the L1 cache, the L3 cache, and neither.
pub const SIZES: [usize; 3] = [10_000, 1_000_000, 100_000_000];

/// The requested false-positive rates.
pub const RATES: [f64; 2] = [0.01, 0.000_1];

/// A maybeset filter and the peers that it is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[allow(missing_docs)]
pub enum Family {
    Bloom,
    Blocked,
    Cuckoo,
    Fuse,
    Scalable,
    Atomic,
}

impl Family {
    /// Returns its name in the results.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Returns the name of the Rust peer.
    pub fn peer(self) -> &'static str {
        match self {
            Self::Bloom | Self::Atomic => "fastbloom",
            Self::Blocked => "sbbf-rs",
            Self::Cuckoo => "the fastest of three",
            Self::Fuse => "xorf",
            Self::Scalable => "growable-bloom-filter",
        }
    }
}

/// What is timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Sizing, allocating and filling a filter.
    Build,
    /// Querying absent keys.
    Absent,
    /// Querying keys of which a random half are present.
    HalfPresent,
}

impl Operation {
    /// In the order of [`Row::nanos`].
    pub const ALL: [Self; 3] = [Self::Build, Self::Absent, Self::HalfPresent];
}

/// A point of the grid, for one key type.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The filter measured.
    pub family: Family,
    /// How many keys it holds.
    pub keys: usize,
    /// The requested false-positive rate.
    pub rate: f64,
}

/// One contender's results in one case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    /// The case.
    pub case: Case,
    /// `u64` or `text`.
    pub key_type: String,
    /// The library.
    pub name: String,
    /// Its role in the comparison.
    pub role: Role,
    /// The best nanoseconds per key for each [`Operation`] that was timed.
    pub nanos: [Option<f64>; 3],
    /// The fraction of absent keys that it matched.
    pub measured_rate: f64,
    /// The size of its table.
    pub bits_per_key: f64,
}

impl Row {
    /// Returns the best nanoseconds per key for `operation`, if it was timed.
    pub fn time(&self, operation: Operation) -> Option<f64> {
        self.nanos[operation as usize]
    }
}
