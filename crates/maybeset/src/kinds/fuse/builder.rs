//! Collects keys' hashes, and retries the build until it succeeds.

use core::fmt;

use maybeset_sizing::{FuseGeometry, Model};

use super::{Fuse, FuseLayout, group::group_distinct, peel};
use crate::{
    AsKey, BatchError, Error, Key, KeyHasher, Kind, Spec,
    hash_buffer::HashBuffer,
    raw::{Cpu, Table},
    stream,
};

/// Random keys seldom need five attempts. Only keys crafted against the seed reach this limit.
const MAX_ATTEMPTS: u32 = 40;

/// Collects the keys of a [`Fuse`] filter, keeping eight bytes of each.
///
/// Building takes at most 24 bytes of scratch per key, those eight included, plus at most 20 KB.
/// The filter depends on the set of keys and the seed, not on their order or duplicates.
///
/// ```
/// use maybeset::{FuseBuilder, Lookup};
///
/// let mut builder = FuseBuilder::<u64>::new(42);
/// builder.insert_all(0..1_000)?;
/// builder.insert_many(&[5, 6, 7])?;
/// let filter = builder.build_with_fingerprint_bits(8)?;
/// assert_eq!(filter.len(), 1_000);
/// assert!(filter.contains(999));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct FuseBuilder<K: ?Sized>(pub(super) HashBuffer<K>);

impl<K: Key + ?Sized> FuseBuilder<K> {
    /// The maximum number of keys that one filter is built from, duplicates included. Numbering
    /// slots in 32 bits is what keeps the scratch small.
    pub const MAX_KEYS: u64 = FuseGeometry::MAX_KEYS;

    /// The maximum scratch of a build, in bytes per key given.
    pub const SCRATCH_BYTES_PER_KEY: u64 = Kind::Fuse.capabilities().scratch_bytes_per_key;

    /// Creates a builder whose filter will hash with `hasher`, or with a seed.
    pub fn new(hasher: impl Into<KeyHasher>) -> Self {
        Self(HashBuffer::new(Kind::Fuse, hasher.into()))
    }

    /// As [`new`](Self::new), with capacity for `keys` keys.
    ///
    /// # Errors
    ///
    /// As [`insert_many`](Self::insert_many).
    pub fn with_capacity(keys: usize, hasher: impl Into<KeyHasher>) -> Result<Self, Error> {
        let mut builder = Self::new(hasher);
        builder.0.reserve(keys as u64)?;
        Ok(builder)
    }

    /// Adds keys.
    ///
    /// # Errors
    ///
    /// If memory runs out or there would be more than [`MAX_KEYS`](Self::MAX_KEYS). None of the
    /// keys is then added.
    pub fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), Error> {
        self.0.insert_many(keys)
    }

    /// Adds every item.
    ///
    /// # Errors
    ///
    /// As [`insert_many`](Self::insert_many), except that the items it counts have been added.
    pub fn insert_all(
        &mut self,
        items: impl IntoIterator<Item: AsKey<K>>,
    ) -> Result<(), BatchError> {
        stream::insert_all(items.into_iter(), |keys| {
            self.insert_many(keys)
                .map_err(|cause| BatchError { inserted: 0, cause })
        })
    }

    /// Builds the smallest filter with at most the false-positive rate `rate`.
    ///
    /// # Errors
    ///
    /// If `rate` is not above 2^-32 and below 1, memory runs out, or the keys were crafted to
    /// defeat the seed.
    pub fn build(self, rate: f64) -> Result<Fuse<K>, Error> {
        self.build_sized(&|keys| FuseGeometry::for_rate(Spec::new(keys, rate)?))
    }

    /// Builds a filter whose false-positive rate is 2^-`bits`.
    ///
    /// # Errors
    ///
    /// If `bits` is not in 1 to 32, and otherwise as [`build`](Self::build).
    pub fn build_with_fingerprint_bits(self, bits: u32) -> Result<Fuse<K>, Error> {
        self.build_sized(&|keys| FuseGeometry::for_fingerprint_bits(keys, bits))
    }

    fn build_sized(self, size: SizeFn<'_>) -> Result<Fuse<K>, Error> {
        let HashBuffer {
            hashes,
            len,
            metadata,
            ..
        } = self.0;
        let (layout, table) = build_table(metadata.cpu, hashes, len, size)?;
        Ok(Fuse {
            layout,
            table,
            metadata,
        })
    }
}

/// Returns the geometry for a distinct key count.
type SizeFn<'a> = &'a dyn Fn(u64) -> Result<FuseGeometry, maybeset_sizing::Error>;

/// Builds the table for the first `len` of `hashes`, retrying until peeling succeeds.
fn build_table(
    cpu: Cpu,
    hashes: Table,
    len: usize,
    size: SizeFn<'_>,
) -> Result<(FuseLayout, Table), Error> {
    // An invalid rate or width fails here, before the work.
    size(0)?;
    let (mut hashes, len) = group_distinct(cpu, hashes, len, |hash| hash)?;
    let mut layout = FuseLayout::new(size(len as u64)?, 0);
    loop {
        if let Some(table) = peel::solve(cpu, layout, &hashes.cast()[..len])? {
            return Ok((layout, table));
        }
        let failures = layout.retries + 1;
        if failures == MAX_ATTEMPTS {
            return Err(Error::Unbuildable { attempts: failures });
        }
        layout = FuseLayout::new(layout.geometry.after_failure(failures)?, failures);
        (hashes, _) = group_distinct(cpu, hashes, len, |hash| layout.remix_for_retry(hash))?;
    }
}

impl<K: Key + ?Sized> fmt::Debug for FuseBuilder<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FuseBuilder")
            .field("keys", &self.0.len)
            .finish_non_exhaustive()
    }
}
