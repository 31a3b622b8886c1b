//! A filter whose kind is known only at run time.

use alloc::{
    borrow::Cow,
    boxed::Box,
    string::{String, ToString},
};
use core::fmt;

use crate::{
    AnyFilter, DistinctHashes, DynKey, Encoded, Error, Filter, Geometry, Key, KeyHasher, Kind,
    Lookup, Remove, Spec, StaticBuilder, Stats,
    kinds::dispatch,
    merge,
    raw::{Access, Owned},
};

impl<K: Key + ?Sized> AnyFilter<K> {
    /// Creates the smallest empty filter of `kind` that meets `spec`.
    ///
    /// # Errors
    ///
    /// As [`new`](crate::new).
    pub fn new(kind: Kind, spec: Spec) -> Result<Self, Error> {
        Self::with_geometry(Geometry::for_rate(kind, spec)?, KeyHasher::default())
    }

    /// Creates an empty filter of a given geometry and hasher or seed.
    ///
    /// # Errors
    ///
    /// If memory runs out, or the kind is static.
    pub fn with_geometry(geometry: Geometry, hasher: impl Into<KeyHasher>) -> Result<Self, Error> {
        Self::empty(geometry, hasher.into())
    }

    /// Borrows the filter as one that takes inserts.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] for a static kind.
    pub fn as_filter(&mut self) -> Result<impl Filter<K>, Error> {
        dispatch!(self, filter if insert => Ok(filter as &mut dyn Filter<K>),
            else Err(Error::static_kind(filter.kind())))
    }

    /// As [`as_filter`](Self::as_filter), by value.
    pub fn into_filter(self) -> Result<Box<dyn Filter<K>>, Error> {
        dispatch!(self, filter if insert => Ok(Box::new(filter)),
            else Err(Error::static_kind(filter.kind())))
    }

    /// Borrows the filter as one that removes keys.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] unless the kind supports removal.
    pub fn as_remove(&mut self) -> Result<impl Remove<K>, Error> {
        dispatch!(self, filter if remove => Ok(filter as &mut dyn Remove<K>),
            else Err(Error::unsupported(filter.kind(), "remove keys")))
    }

    /// As [`as_remove`](Self::as_remove), by value.
    pub fn into_remove(self) -> Result<Box<dyn Remove<K>>, Error> {
        dispatch!(self, filter if remove => Ok(Box::new(filter)),
            else Err(Error::unsupported(filter.kind(), "remove keys")))
    }

    /// As [`TableFilter::union`](crate::TableFilter::union). Also fails if the kinds differ or
    /// cannot be merged.
    pub fn union(&mut self, other: &AnyFilter<K, impl Access>) -> Result<(), Error> {
        let kind = self.kind();
        merge::check_equal("kind", kind, other.kind())?;
        dispatch!((self, other), (target, source) if merge => target.union(source),
            else Err(Error::unsupported(kind, "be merged")))
    }

    /// As [`TableFilter::intersect`](crate::TableFilter::intersect). Also fails if the kinds differ
    /// or cannot be merged.
    pub fn intersect(&mut self, other: &AnyFilter<K, impl Access>) -> Result<(), Error> {
        let kind = self.kind();
        merge::check_equal("kind", kind, other.kind())?;
        dispatch!((self, other), (target, source) if merge => target.intersect(source),
            else Err(Error::unsupported(kind, "be merged")))
    }
}

impl<K: Key + ?Sized, A: Access> AnyFilter<K, A> {
    /// Returns the filter's kind.
    pub fn kind(&self) -> Kind {
        dispatch!(AnyFilter, self, filter => filter.kind())
    }

    /// Returns the filter's geometry.
    pub fn geometry(&self) -> Geometry {
        dispatch!(AnyFilter, self, filter => filter.geometry().into())
    }

    /// Returns the filter's hash function.
    pub fn hasher(&self) -> KeyHasher {
        dispatch!(AnyFilter, self, filter => filter.hasher())
    }

    /// Returns the seed of the [`hasher`](Self::hasher).
    pub fn seed(&self) -> u64 {
        self.hasher().seed()
    }

    /// Returns the name of the key type, as the filter's file records it.
    pub fn key_type(&self) -> Cow<'_, str> {
        dispatch!(AnyFilter, self, filter => filter.metadata.key_type())
    }

    pub(crate) fn cast_key<J: Key + ?Sized>(self) -> AnyFilter<J, A> {
        dispatch!(AnyFilter, self, filter => filter.cast_key::<J>().into())
    }

    /// Returns the note that is saved with the filter.
    pub fn note(&self) -> &str {
        dispatch!(AnyFilter, self, filter => filter.note())
    }

    /// Sets the note that is saved with the filter.
    pub fn set_note(&mut self, note: impl Into<String>) {
        dispatch!(AnyFilter, self, filter => filter.set_note(note));
    }

    /// Uses `cpu` in place of the best instruction set, to test or time it.
    #[doc(hidden)]
    #[must_use]
    pub fn on_cpu(self, cpu: crate::raw::Cpu) -> Self {
        dispatch!(AnyFilter, self, filter => filter.on_cpu(cpu).into())
    }

    /// Returns a copy that owns its tables.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn try_to_owned(&self) -> Result<AnyFilter<K>, Error> {
        dispatch!(AnyFilter, self, filter => filter.try_to_owned().map(AnyFilter::from))
    }
}

/// A filter of any kind that takes 64-bit hashes, and whose key type is a run-time value. A
/// program that handles several key types through it compiles each layout's loops once.
///
/// Loading accepts any key type, and [`key_type`](AnyFilter::key_type) reports it. A new filter's
/// is `hash` until [`set_key_type`](Self::set_key_type) is called. Merging compares key types.
///
/// ```
/// use maybeset::{BlockedBloom, Filter, HashFilter, Load, Lookup, Spec};
///
/// let mut ids = BlockedBloom::<u32>::new(Spec::new(100, 0.01)?)?;
/// ids.insert(7)?;
///
/// let loaded = HashFilter::from_bytes(&ids.to_bytes()?)?;
/// assert_eq!(loaded.key_type(), "int");
/// assert!(loaded.contains(loaded.hasher().int(7)));
/// assert!(loaded.into_typed::<i64>()?.contains(7));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type HashFilter<A = Owned> = AnyFilter<DynKey, A>;

impl<A: Access> HashFilter<A> {
    /// Sets the key type that the file records: a [`KeyType`](crate::KeyType) or its name.
    pub fn set_key_type(&mut self, key_type: impl fmt::Display) {
        let name = Some(key_type.to_string());
        dispatch!(AnyFilter, self, filter => filter.metadata.dynamic_key_type = name);
    }

    /// Converts to a filter that takes keys of type `K`, without copying the table.
    ///
    /// # Errors
    ///
    /// [`Error::WrongKeyType`] if the filter holds another key type.
    pub fn into_typed<K: Key + ?Sized>(self) -> Result<AnyFilter<K, A>, Error> {
        if !K::IS_DYNAMIC {
            K::TYPE.check_name(&self.key_type())?;
        }
        Ok(self.cast_key())
    }
}

impl<K: for<'a> Key<Ref<'a> = u64>> AnyFilter<K> {
    /// Inserts `hashes` without a trait object, whose vtable would compile every query loop too.
    pub(crate) fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Error> {
        dispatch!(self, filter if insert => Ok(filter.insert_many(hashes)?),
            else Err(Error::static_kind(filter.kind())))
    }

    /// Builds a filter of any kind that holds `hashes`.
    pub(crate) fn from_distinct(
        geometry: Geometry,
        hasher: KeyHasher,
        hashes: DistinctHashes,
    ) -> Result<Self, Error> {
        if geometry.kind().can_insert() {
            let mut filter = Self::empty(geometry, hasher)?;
            hashes.drain(|batch| filter.insert_hashes(batch))?;
            return Ok(filter);
        }
        let mut builder = StaticBuilder::<K>::new(geometry, hasher)?;
        hashes.drain(|batch| builder.insert_many(batch))?;
        builder.build()
    }
}

impl<K: Key + ?Sized, A: Access> Lookup<K> for AnyFilter<K, A> {
    fn contains(&self, key: K::Ref<'_>) -> bool {
        dispatch!(AnyFilter, self, filter => filter.contains(key))
    }

    fn contains_many(&self, keys: &[K::Ref<'_>], hits: &mut [bool]) {
        dispatch!(AnyFilter, self, filter => filter.contains_many(keys, hits));
    }

    fn stats(&self) -> Stats {
        dispatch!(AnyFilter, self, filter => filter.stats())
    }

    fn encode(&self) -> Result<Encoded<'_>, Error> {
        dispatch!(AnyFilter, self, filter => filter.encode())
    }
}

impl<K: Key + ?Sized> Clone for AnyFilter<K> {
    fn clone(&self) -> Self {
        dispatch!(AnyFilter, self, filter => filter.clone().into())
    }
}

impl<K: Key + ?Sized, A: Access> fmt::Debug for AnyFilter<K, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        dispatch!(AnyFilter, self, filter => filter.fmt(f))
    }
}
