//! What each kind of filter supports.

use crate::{FuseGeometry, Kind};

/// The operations and options that a [`Kind`] supports. Code that serves several kinds reads these
/// fields instead of testing for a kind by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// Keys can be inserted after construction. Otherwise the kind is static: it is built from all
    /// its keys at once.
    pub insert: bool,
    /// Inserting a key again stores another copy. Otherwise it changes nothing.
    pub stores_duplicates: bool,
    /// Keys can be removed.
    pub remove: bool,
    /// The copies of a key can be counted.
    pub count: bool,
    /// The filter keeps its rate past its initial capacity, and takes
    /// [`Request::initial_capacity`](crate::Request::initial_capacity).
    pub grow: bool,
    /// Two filters with one geometry have a union and an intersection.
    pub merge: bool,
    /// The filter is one bit set in which an insert only sets bits, so it can be stored in Redis.
    pub bit_set: bool,
    /// The hash count is a parameter: [`Request::hashes`](crate::Request::hashes).
    pub custom_hash_count: bool,
    /// The kind exists for comparison, and is recommended only if no other is requested.
    pub baseline: bool,
    /// The maximum number of keys that one filter can be built from.
    pub max_keys: u64,
    /// The maximum temporary memory of a static build, in bytes per key.
    pub scratch_bytes_per_key: u64,
    /// The lowest version of the file format that has this kind.
    pub format_version: u32,
}

impl Kind {
    /// Returns what this kind supports.
    pub const fn capabilities(self) -> Capabilities {
        const INCREMENTAL: Capabilities = Capabilities {
            insert: true,
            stores_duplicates: false,
            remove: false,
            count: false,
            grow: false,
            merge: false,
            bit_set: false,
            custom_hash_count: false,
            baseline: false,
            max_keys: u64::MAX,
            scratch_bytes_per_key: 0,
            format_version: 1,
        };
        const BIT_SET: Capabilities = Capabilities {
            merge: true,
            bit_set: true,
            ..INCREMENTAL
        };
        match self {
            Self::BitArray => Capabilities {
                baseline: true,
                ..BIT_SET
            },
            Self::Bloom => Capabilities {
                custom_hash_count: true,
                ..BIT_SET
            },
            Self::Blocked => BIT_SET,
            Self::Cuckoo => Capabilities {
                stores_duplicates: true,
                remove: true,
                count: true,
                ..INCREMENTAL
            },
            Self::Fuse => Capabilities {
                insert: false,
                max_keys: FuseGeometry::MAX_KEYS,
                scratch_bytes_per_key: 24,
                ..INCREMENTAL
            },
            Self::Scalable => Capabilities {
                grow: true,
                ..INCREMENTAL
            },
        }
    }
}
