//! The hashes that a static filter is built from.

use crate::{Error, Key, KeyHasher, Kind, metadata::FilterMetadata, raw::Table};

/// A growable array of key hashes, duplicates included, and the metadata of their filter.
pub(crate) struct HashBuffer<K: ?Sized> {
    /// Holds `len` hashes, followed by spare capacity.
    pub(crate) hashes: Table,
    pub(crate) len: usize,
    pub(crate) metadata: FilterMetadata<K>,
    max_len: u64,
}

impl<K: Key + ?Sized> HashBuffer<K> {
    /// Creates an empty buffer that takes as many keys as a filter of `kind` can be built from.
    pub(crate) fn new(kind: Kind, hasher: KeyHasher) -> Self {
        Self {
            hashes: Table::empty(),
            len: 0,
            metadata: FilterMetadata::new(hasher),
            max_len: kind.capabilities().max_keys,
        }
    }

    pub(crate) fn reserve(&mut self, additional: u64) -> Result<(), Error> {
        let (keys, limit) = ((self.len as u64).saturating_add(additional), self.max_len);
        if keys > limit {
            return Err(Error::TooManyKeys { keys, limit });
        }
        let capacity = self.hashes.bytes().len() as u64 / 8;
        if keys > capacity {
            self.hashes
                .grow(keys.max(capacity + capacity / 2).saturating_mul(8))?;
        }
        Ok(())
    }

    /// Appends the hashes of all `keys` or, after an error, of none.
    pub(crate) fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), Error> {
        self.reserve(keys.len() as u64)?;
        self.metadata
            .hash_into(keys, &mut self.hashes.cast_mut()[self.len..]);
        self.len += keys.len();
        Ok(())
    }
}
