//! Builds a static filter of any kind from its geometry and keys.

use core::fmt;

use crate::{AnyFilter, Error, Geometry, Key, KeyHasher, hash_buffer::HashBuffer};

/// Builds a filter of any static kind for a given geometry. It is to those kinds what
/// [`AnyFilter::with_geometry`] is to the others, and [`FilterBuilder`](crate::FilterBuilder) ends
/// in it.
///
/// The filter has the geometry's rate, and is sized for the distinct keys added. Every key added,
/// duplicates included, takes the kind's
/// [`scratch_bytes_per_key`](crate::Capabilities::scratch_bytes_per_key).
///
/// ```
/// use maybeset::{Geometry, Kind, Lookup, Spec, StaticBuilder};
///
/// let geometry = Geometry::for_rate(Kind::Fuse, Spec::new(2, 0.001)?)?;
/// let mut builder = StaticBuilder::<str>::new(geometry, 7)?;
/// builder.insert_many(&["alice", "bob"])?;
/// let filter = builder.build()?;
/// assert!(filter.contains("bob"));
/// assert_eq!((filter.geometry(), filter.seed()), (geometry, 7));
///
/// let incremental = Geometry::for_rate(Kind::Bloom, Spec::new(2, 0.001)?)?;
/// assert!(StaticBuilder::<str>::new(incremental, 7).is_err());
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct StaticBuilder<K: ?Sized> {
    geometry: Geometry,
    buffer: HashBuffer<K>,
}

impl<K: Key + ?Sized> StaticBuilder<K> {
    /// Creates a builder for `geometry` and a hasher or seed, and reserves memory for its capacity.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] unless the kind is static, or as [`insert_many`](Self::insert_many).
    pub fn new(geometry: Geometry, hasher: impl Into<KeyHasher>) -> Result<Self, Error> {
        if geometry.kind().can_insert() {
            return Err(Error::unsupported(
                geometry.kind(),
                "be built as a static filter",
            ));
        }
        let mut buffer = HashBuffer::new(geometry.kind(), hasher.into());
        buffer.reserve(geometry.capacity())?;
        Ok(Self { geometry, buffer })
    }

    /// Adds `keys`.
    ///
    /// # Errors
    ///
    /// If memory runs out or the kind's [`max_keys`](crate::Capabilities::max_keys) is exceeded.
    /// None of `keys` is then added.
    pub fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), Error> {
        self.buffer.insert_many(keys)
    }

    /// Returns the filter of all keys added.
    ///
    /// # Errors
    ///
    /// If memory runs out, or the keys were crafted to defeat the seed.
    pub fn build(self) -> Result<AnyFilter<K>, Error> {
        AnyFilter::from_buffer(self.geometry, self.buffer)
    }
}

impl<K: ?Sized> fmt::Debug for StaticBuilder<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StaticBuilder")
            .field("geometry", &self.geometry)
            .field("keys", &self.buffer.len)
            .finish_non_exhaustive()
    }
}
