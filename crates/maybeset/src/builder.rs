//! Builds a filter of any kind from keys.

use alloc::{boxed::Box, string::String};
use core::{fmt, marker::PhantomData};

use maybeset_sizing::{Candidate, Request};

use crate::{
    AnyFilter, AsKey, CapacityMonitor, Count, DistinctHashes, Error, Geometry, HashFilter, Key,
    KeyHasher, Kind, Lookup, Stats, stream,
};

/// The number of keys that [`FilterBuilder::insert_many`] hashes per batch.
const HASH_BATCH_LEN: usize = 2048;

/// The parameters of a [`FilterBuilder`]. Fill in the rest with `..Default::default()`.
///
/// | Given | Size | Capacity |
/// |---|---|---|
/// | neither `capacity` nor `bits` | the smallest for `rate` | the distinct key count |
/// | `capacity` | the smallest for `rate` | `capacity` |
/// | `capacity` and `bits` | `bits` | `capacity` |
/// | `bits` | `bits` | what `bits` holds at `rate` |
///
/// If `rate` and `bits` are both given, `bits` is an upper limit. A static filter is always sized
/// for its distinct keys, and `capacity` only limits their count.
#[derive(Clone, Debug, Default)]
pub struct FilterOptions {
    /// The kind of filter.
    pub kind: Kind,
    /// The number of distinct keys to size for.
    pub capacity: Option<u64>,
    /// The false-positive rate at capacity. The default is [`DEFAULT_RATE`](crate::DEFAULT_RATE).
    pub rate: Option<f64>,
    /// The size of the table.
    pub bits: Option<u64>,
    /// The hash count, for a kind that takes one.
    pub hashes: Option<u32>,
    /// The capacity before the first growth, for a kind that grows.
    pub initial_capacity: Option<u64>,
    /// The hash function.
    pub hasher: KeyHasher,
    /// The note to save with the filter.
    pub note: String,
}

impl FilterOptions {
    /// Sizes the filter for `key_count` keys, or for as many as `bits` holds. A count of 0 is sized
    /// as 1, since a capacity of 0 means that none is recorded.
    fn solve(&self, key_count: Option<u64>) -> Result<Candidate, Error> {
        let request = Request {
            keys: key_count.map(|count| count.max(1)),
            rate: self.rate,
            bits: self.bits,
            hashes: self.hashes,
            initial_capacity: self.initial_capacity,
            ..Request::default()
        };
        Ok(request.with_default_rate().solve(self.kind)?)
    }

    /// Validates the options, and returns the geometry unless it needs the distinct keys first.
    fn solve_for_streaming(&self) -> Result<Option<Geometry>, Error> {
        let capabilities = self.kind.capabilities();
        let capacity = self.capacity.or(self.initial_capacity);
        let is_size_only = capacity.is_none() && self.bits.is_some();
        let unsupported = |operation| Err(Error::unsupported(self.kind, operation));
        if self.hashes.is_some() && !capabilities.custom_hash_count {
            return unsupported("take a hash count");
        }
        if self.initial_capacity.is_some() && !capabilities.grow {
            return unsupported("take an initial capacity");
        }
        if is_size_only && capabilities.grow {
            return unsupported("take a size without a capacity, since it grows");
        }
        let key_count = match capacity {
            None if is_size_only && capabilities.insert => self.solve(None)?.keys(),
            _ => capacity.unwrap_or(0),
        };
        let geometry = self.solve(Some(key_count))?.geometry();
        Ok(if capabilities.stores_duplicates || !capabilities.insert {
            None
        } else if is_size_only {
            Some(geometry.without_capacity())
        } else {
            capacity.map(|_| geometry)
        })
    }

    /// Returns the geometry for `key_count` collected keys.
    fn solve_for_collected(&self, key_count: u64) -> Result<Geometry, Error> {
        let capacity = match self.capacity {
            Some(capacity) if key_count > capacity.max(1) => {
                let geometry = self.solve(Some(capacity))?.geometry();
                let rate = geometry.rate_at(key_count);
                let stats = Box::new(Stats::new(geometry, Count::Exact(key_count), rate));
                return Err(Error::Overfull { stats });
            }
            _ if !self.kind.can_insert() => key_count,
            Some(capacity) => capacity,
            None if self.bits.is_some() => key_count.max(self.solve(None)?.keys()),
            None => key_count,
        };
        Ok(self.solve(Some(capacity))?.geometry())
    }
}

/// Builds a filter of any kind from keys, which may repeat, with or without a known capacity.
///
/// If the size is known and the kind ignores duplicates, keys go straight into the filter.
/// Otherwise their hashes are collected in a [`DistinctHashes`]. The filter's bytes depend on the
/// options and the sequence of keys, and not on how it is split into batches.
///
/// ```
/// use maybeset::{FilterBuilder, FilterOptions, Kind, Lookup};
///
/// let options = FilterOptions { kind: Kind::Fuse, rate: Some(0.001), ..Default::default() };
/// let mut builder = FilterBuilder::<str>::new(options)?;
/// builder.insert_all("alice\nbob\nalice".lines())?;
/// let filter = builder.build()?;
/// assert!(filter.contains("bob"));
/// assert_eq!(filter.stats().capacity, 2);
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct FilterBuilder<K: ?Sized> {
    options: FilterOptions,
    state: State,
    key_type: PhantomData<fn(&K)>,
}

enum State {
    Streaming(HashFilter, CapacityMonitor),
    Collecting(DistinctHashes),
}

impl<K: Key + ?Sized> FilterBuilder<K> {
    /// Creates a builder for `options`.
    ///
    /// # Errors
    ///
    /// If no key count could meet `options`, the kind does not take one of them, or the table
    /// cannot be allocated.
    pub fn new(options: FilterOptions) -> Result<Self, Error> {
        let state = match options.solve_for_streaming()? {
            Some(geometry) => State::Streaming(
                AnyFilter::with_geometry(geometry, options.hasher)?,
                CapacityMonitor::for_empty_filter(geometry.capacity()),
            ),
            None => State::Collecting(DistinctHashes::default()),
        };
        Ok(Self {
            options,
            state,
            key_type: PhantomData,
        })
    }

    /// Returns the hash function that [`insert_hashes`](Self::insert_hashes) expects.
    pub fn hasher(&self) -> KeyHasher {
        self.options.hasher
    }

    /// Adds the keys whose hashes are `hashes`, as [`KeyHasher::hash_many`] computes them.
    ///
    /// # Errors
    ///
    /// If memory runs out or a growing filter reaches its limit, after adding a prefix of the keys.
    pub fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Error> {
        match &mut self.state {
            State::Streaming(filter, monitor) => {
                monitor.record_inserts(hashes.len() as u64);
                filter.insert_hashes(hashes)
            }
            State::Collecting(distinct) => distinct.insert_many(hashes),
        }
    }

    /// Adds `keys`.
    ///
    /// # Errors
    ///
    /// As [`insert_hashes`](Self::insert_hashes).
    pub fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), Error> {
        let mut hashes = [0; HASH_BATCH_LEN];
        keys.chunks(HASH_BATCH_LEN).try_for_each(|keys| {
            let hashes = &mut hashes[..keys.len()];
            self.hasher().hash_many::<K>(keys, hashes);
            self.insert_hashes(hashes)
        })
    }

    /// Adds every item, in batches.
    ///
    /// # Errors
    ///
    /// As [`insert_hashes`](Self::insert_hashes).
    pub fn insert_all(&mut self, items: impl IntoIterator<Item: AsKey<K>>) -> Result<(), Error> {
        stream::for_each_batch(items.into_iter(), |keys| self.insert_many(keys))
    }

    /// Returns the filter of all keys added.
    ///
    /// # Errors
    ///
    /// [`Error::Overfull`] if they exceed the capacity, [`Error::Sizing`] if the options cannot be
    /// met for their count, or [`Error::OutOfMemory`]. About one cuckoo build in a million fails
    /// with [`Error::Crowded`], and needs another seed.
    pub fn build(self) -> Result<AnyFilter<K>, Error> {
        let mut filter = match self.state {
            State::Streaming(filter, mut monitor) => {
                monitor.check(|| filter.stats())?;
                filter
            }
            State::Collecting(mut distinct) => {
                let geometry = self.options.solve_for_collected(distinct.count()?)?;
                HashFilter::from_distinct(geometry, self.options.hasher, distinct)?
            }
        };
        filter.set_note(self.options.note);
        Ok(filter.cast_key())
    }
}

impl<K: ?Sized> fmt::Debug for FilterBuilder<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FilterBuilder")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
