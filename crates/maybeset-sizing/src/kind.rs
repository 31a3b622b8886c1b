//! The kinds of filter, and what each can do.

use core::fmt;
use core::str::FromStr;

use crate::{Error, Excerpt};

/// A kind of filter.
///
/// It prints as its [name](Self::name), and parses from that name in any letter case, with `_`
/// accepted for `-`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Kind {
    /// One hash and one bit per key: the baseline.
    BitArray,
    /// The classic Bloom filter: several bits per key, anywhere in the table.
    Bloom,
    /// A Bloom filter that keeps a key's bits together, for speed.
    #[default]
    Blocked,
    /// A table of fingerprints, from which keys can be deleted.
    Cuckoo,
    /// A binary fuse filter: the smallest, for a set that never changes.
    Fuse,
    /// A chain of blocked filters that grows with the keys.
    Scalable,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 6] = [
        Self::BitArray,
        Self::Bloom,
        Self::Blocked,
        Self::Cuckoo,
        Self::Fuse,
        Self::Scalable,
    ];

    /// Returns the name used on the command line and in configuration.
    pub const fn name(self) -> &'static str {
        match self {
            Self::BitArray => "bit-array",
            Self::Bloom => "bloom",
            Self::Blocked => "blocked",
            Self::Cuckoo => "cuckoo",
            Self::Fuse => "fuse",
            Self::Scalable => "scalable",
        }
    }

    /// Returns whether keys can be added once the filter is built.
    pub const fn can_insert(self) -> bool {
        self.capabilities().insert
    }

    /// Returns whether keys can be removed.
    pub const fn can_delete(self) -> bool {
        self.capabilities().remove
    }

    /// Returns whether the filter keeps its rate past the capacity it was made with.
    pub const fn can_grow(self) -> bool {
        self.capabilities().grow
    }

    /// Returns whether two filters of one geometry have a union and an intersection.
    pub const fn can_merge(self) -> bool {
        self.capabilities().merge
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let spelling = text.bytes().map(|byte| match byte {
            b'_' => b'-',
            _ => byte.to_ascii_lowercase(),
        });
        Self::ALL
            .into_iter()
            .find(|kind| kind.name().bytes().eq(spelling.clone()))
            .ok_or_else(|| Error::UnknownKind {
                name: Excerpt::of(text),
            })
    }
}
