//! The filter, and its queries and updates.

use std::path::Path;

use maybeset::{
    BatchError, CapacityMonitor, Encoded, Filter, HashFilter, KeyHasher, Kind, Lookup, ReadOnly,
    Remove, Stats, interop::check_equal,
};
use maybeset_foreign::{DynKey, ForeignFilter};

use crate::{Error, FilterInfo, Format, Key, KeyBatch, KeyType, key::hash_key};

/// A filter of any format, kind and key type.
///
/// An insert stores its keys even past the capacity, since a rejected key would be a false
/// negative. [`check_capacity`](Self::check_capacity) then reports the overfilling.
#[derive(Debug)]
pub struct DynFilter {
    storage: Storage,
    key_type: KeyType,
    monitor: CapacityMonitor,
}

#[derive(Debug)]
pub(crate) enum Storage {
    Native(HashFilter, KeyHasher),
    Mapped(HashFilter<ReadOnly<'static>>, KeyHasher),
    Foreign(ForeignFilter<DynKey>),
}

/// How two filters are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// Keeps the keys that are in either filter.
    Union,
    /// Keeps the keys that are in both.
    Intersection,
}

/// Evaluates `$native` on a native filter, owned or mapped, or `$foreign` on a foreign one.
macro_rules! dispatch {
    ($storage:expr, $filter:ident => $body:expr) => {
        dispatch!($storage, ($filter, _) => $body, $filter => $body)
    };
    ($storage:expr, ($filter:pat, $hasher:pat) => $native:expr, $other:pat => $foreign:expr) => {
        match $storage {
            Storage::Native($filter, $hasher) => $native,
            Storage::Mapped($filter, $hasher) => $native,
            Storage::Foreign($other) => $foreign,
        }
    };
}

impl DynFilter {
    pub(crate) fn new(storage: Storage, key_type: KeyType) -> Self {
        Self {
            storage,
            key_type,
            monitor: CapacityMonitor::default(),
        }
    }

    /// Records that the filter holds at most `insert_count` keys, so that no capacity check reads
    /// its table until they could exceed the capacity.
    pub(crate) fn set_insert_count(&mut self, insert_count: u64) {
        let capacity = dispatch!(&self.storage,
            (filter, _) => filter.geometry().capacity(),
            filter => {
                // A foreign table can be so small that it saturates below its capacity.
                let geometry = filter.geometry();
                geometry.capacity().min((geometry.bits() - 1) / u64::from(geometry.hashes()))
            }
        );
        self.monitor = CapacityMonitor::for_empty_filter(capacity);
        self.monitor.record_inserts(insert_count);
    }

    /// Returns the native filter, unless this one is foreign or mapped.
    pub fn as_native(&self) -> Option<&HashFilter> {
        let Storage::Native(filter, _) = &self.storage else {
            return None;
        };
        Some(filter)
    }

    /// Returns the foreign filter, if this is one.
    pub fn as_foreign(&self) -> Option<&ForeignFilter<DynKey>> {
        dispatch!(&self.storage, (_, _) => None, filter => Some(filter))
    }

    /// Returns the format of the filter's file.
    pub fn format(&self) -> Format {
        self.as_foreign().map_or(Format::Native, |filter| {
            Format::Foreign(filter.geometry().format())
        })
    }

    /// Returns the kind of a native filter.
    pub fn kind(&self) -> Option<Kind> {
        dispatch!(&self.storage, (filter, _) => Some(filter.kind()), _ => None)
    }

    /// Returns the name of the kind, or of a foreign filter's format.
    pub fn kind_name(&self) -> &'static str {
        self.kind().map_or(self.format().name(), Kind::name)
    }

    /// Returns the type of the keys.
    #[inline]
    pub fn key_type(&self) -> KeyType {
        self.key_type
    }

    /// Returns the note that is saved with the filter. A foreign filter's is empty.
    pub fn note(&self) -> &str {
        dispatch!(&self.storage, (filter, _) => filter.note(), _ => "")
    }

    /// Sets the note of a native filter.
    pub fn set_note(&mut self, note: &str) -> Result<(), Error> {
        self.require_native("hold a note")?.0.set_note(note);
        Ok(())
    }

    /// Describes the filter. It reads the whole table.
    pub fn info(&self) -> FilterInfo {
        let (hashes, fingerprint_bits, variant, seed) = dispatch!(&self.storage,
            (filter, _) => (filter.geometry().hashes(), filter.geometry().fingerprint_bits(), None, filter.seed().into()),
            filter => {
                let geometry = filter.geometry();
                (Some(geometry.hashes()), None, Some(geometry.variant()), geometry.seed().into())
            }
        );
        FilterInfo {
            format: self.format(),
            stats: self.storage.stats(),
            hashes,
            fingerprint_bits,
            variant,
            seed,
        }
    }

    /// Returns the pieces of the filter's file.
    pub fn encode(&self) -> Result<Encoded<'_>, Error> {
        Ok(dispatch!(&self.storage, filter => filter.encode())?)
    }

    /// Replaces the file at `path` atomically.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        Ok(dispatch!(&self.storage, filter => filter.save(path))?)
    }

    /// Returns a copy that owns its tables.
    pub fn try_clone(&self) -> Result<Self, Error> {
        let storage = dispatch!(&self.storage,
            (filter, hasher) => Storage::Native(filter.try_to_owned()?, *hasher),
            filter => Storage::Foreign(filter.try_to_owned()?)
        );
        Ok(Self { storage, ..*self })
    }

    /// Returns an empty batch for this filter's keys.
    #[inline]
    pub fn new_batch(&self) -> KeyBatch {
        KeyBatch::new(Some(self.key_type), self.storage.hasher())
    }

    /// Returns whether `key` may be a member.
    #[inline(always)]
    pub fn contains(&self, key: Key<'_>) -> Result<bool, Error> {
        self.key_type.check_accepts(KeyType::of_key(key))?;
        Ok(dispatch!(&self.storage,
            (filter, hasher) => filter.contains(hash_key(key, *hasher)),
            filter => filter.contains(self.key_type.wrap_key(key)?)
        ))
    }

    /// As [`contains`](Self::contains) for an owned filter of the default kind, inlined, since
    /// dispatching on the kind costs as much as the probe. Returns `None` for any other filter, or
    /// a `key` of the wrong type.
    #[inline(always)]
    pub fn try_contains_inline(&self, key: Key<'_>) -> Option<bool> {
        match &self.storage {
            Storage::Native(HashFilter::Blocked(filter), hasher)
                if self.key_type == KeyType::of_key(key) =>
            {
                Some(filter.contains(hash_key(key, *hasher)))
            }
            _ => None,
        }
    }

    /// Sets each of `hits` to whether that row of `batch` may be a member.
    ///
    /// # Panics
    ///
    /// If `hits` is shorter than the batch, or the batch is for another hasher or key type. The
    /// other batch calls check the batch too.
    pub fn contains_batch(&self, batch: &KeyBatch, hits: &mut [bool]) {
        self.assert_compatible(batch);
        let key_hits = &mut hits[..batch.key_count()];
        dispatch!(&self.storage,
            (filter, _) => filter.contains_many(&batch.hashes, key_hits),
            filter => batch.query_in(filter, self.key_type, key_hits)
        );
        batch.expand_to_rows(hits);
    }

    /// Checks that the filter takes inserts, which a static or mapped one does not.
    pub fn check_insertable(&mut self) -> Result<(), Error> {
        Ok(self.insert_batch(&self.new_batch())?)
    }

    /// Inserts `key`, and returns whether it was certainly new.
    #[inline(always)]
    pub fn insert(&mut self, key: Key<'_>) -> Result<bool, Error> {
        self.key_type.check_accepts(KeyType::of_key(key))?;
        let is_new = match &mut self.storage {
            Storage::Native(filter, hasher) => {
                filter.as_filter()?.insert(hash_key(key, *hasher))?
            }
            Storage::Foreign(filter) => filter.insert(self.key_type.wrap_key(key)?)?,
            Storage::Mapped(..) => return Err(READ_ONLY.into()),
        };
        self.monitor.record_inserts(1);
        Ok(is_new)
    }

    /// As [`insert`](Self::insert), under the conditions of
    /// [`try_contains_inline`](Self::try_contains_inline). If it returns `None`, nothing has changed.
    #[inline(always)]
    pub fn try_insert_inline(&mut self, key: Key<'_>) -> Option<bool> {
        match &mut self.storage {
            Storage::Native(HashFilter::Blocked(filter), hasher)
                if self.key_type == KeyType::of_key(key) =>
            {
                self.monitor.record_inserts(1);
                filter.insert(hash_key(key, *hasher)).ok()
            }
            _ => None,
        }
    }

    /// Inserts the key at `index` of `batch`, and returns whether it was certainly new.
    pub fn insert_at(&mut self, batch: &KeyBatch, index: usize) -> Result<bool, Error> {
        self.assert_compatible(batch);
        self.monitor.record_inserts(1);
        Ok(match &mut self.storage {
            Storage::Native(filter, _) => filter.as_filter()?.insert(batch.hashes[index]),
            Storage::Foreign(filter) => filter.insert(batch.get_key(index, self.key_type)),
            Storage::Mapped(..) => Err(READ_ONLY),
        }?)
    }

    /// Inserts the keys of `batch` in order, up to the first that is rejected.
    pub fn insert_batch(&mut self, batch: &KeyBatch) -> Result<(), BatchError> {
        self.assert_compatible(batch);
        self.monitor.record_inserts(batch.key_count() as u64);
        let before_first = |cause| BatchError { inserted: 0, cause };
        match &mut self.storage {
            Storage::Native(filter, _) => filter
                .as_filter()
                .map_err(before_first)?
                .insert_many(&batch.hashes),
            Storage::Foreign(filter) => batch.insert_into(filter, self.key_type),
            Storage::Mapped(..) => Err(before_first(READ_ONLY)),
        }
    }

    /// Returns [`maybeset::Error::Overfull`] if the filter [is overfull](Stats::is_overfull). It
    /// reads the table only if the inserts since the last check could have overfilled it.
    pub fn check_capacity(&mut self) -> Result<(), Error> {
        Ok(self.monitor.check(|| self.storage.stats())?)
    }

    /// As [`check_capacity`](Self::check_capacity), but cheap enough to follow every insert. It
    /// may report overfilling up to 1/32 of the capacity late.
    #[inline(always)]
    pub fn poll_capacity(&mut self) -> Result<(), Error> {
        if self.monitor.is_check_due() {
            self.check_capacity()
        } else {
            Ok(())
        }
    }

    /// Removes one copy of `key`, and returns whether there was one.
    pub fn remove(&mut self, key: Key<'_>) -> Result<bool, Error> {
        self.key_type.check_accepts(KeyType::of_key(key))?;
        let (filter, hasher) = self.require_native("remove keys")?;
        Ok(filter.as_remove()?.remove(hash_key(key, hasher)))
    }

    /// Removes one copy of the key of each of `hashes`, and returns how many were found.
    pub fn remove_hashes(&mut self, hashes: &[u64]) -> Result<usize, Error> {
        let (filter, _) = self.require_native("remove keys")?;
        Ok(filter.as_remove()?.remove_many(hashes))
    }

    /// Removes every key.
    pub fn clear(&mut self) -> Result<(), Error> {
        match &mut self.storage {
            Storage::Native(filter, _) => filter.as_filter()?.clear(),
            Storage::Foreign(filter) => filter.clear(),
            Storage::Mapped(..) => return Err(READ_ONLY.into()),
        }
        self.set_insert_count(0);
        Ok(())
    }

    /// Combines `other` into this filter. After an error, nothing has changed.
    pub fn merge(&mut self, other: &Self, operation: Merge) -> Result<(), Error> {
        macro_rules! merge {
            ($target:ident, $source:ident) => {
                match operation {
                    Merge::Union => $target.union($source),
                    Merge::Intersection => $target.intersect($source),
                }
            };
        }
        check_equal("format", self.format(), other.format())?;
        check_equal("key type", self.key_type, other.key_type)?;
        self.monitor = CapacityMonitor::default();
        Ok(match (&mut self.storage, &other.storage) {
            (Storage::Native(target, _), Storage::Native(source, _)) => merge!(target, source),
            (Storage::Native(target, _), Storage::Mapped(source, _)) => merge!(target, source),
            (Storage::Foreign(target), Storage::Foreign(source)) => merge!(target, source),
            _ => Err(READ_ONLY),
        }?)
    }

    fn require_native(
        &mut self,
        operation: &'static str,
    ) -> Result<(&mut HashFilter, KeyHasher), maybeset::Error> {
        match &mut self.storage {
            Storage::Native(filter, hasher) => Ok((filter, *hasher)),
            Storage::Mapped(..) => Err(READ_ONLY),
            Storage::Foreign(filter) => Err(maybeset::Error::Unsupported {
                kind: filter.geometry().format().name(),
                operation,
            }),
        }
    }

    /// Hashes from another hasher would give false negatives.
    fn assert_compatible(&self, batch: &KeyBatch) {
        let has_key_type = batch
            .key_type()
            .is_none_or(|found| self.key_type.check_accepts(found).is_ok());
        assert!(
            has_key_type && batch.hasher() == self.storage.hasher(),
            "the batch is for another filter"
        );
    }
}

const READ_ONLY: maybeset::Error = maybeset::Error::Unsupported {
    kind: "mapped",
    operation: "be changed",
};

impl Storage {
    #[inline]
    fn hasher(&self) -> Option<KeyHasher> {
        dispatch!(self, (_, hasher) => Some(*hasher), _ => None)
    }

    fn stats(&self) -> Stats {
        dispatch!(self, filter => filter.stats())
    }
}
