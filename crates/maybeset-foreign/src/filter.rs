//! One filter type for every format.

use std::{fmt, marker::PhantomData};

use maybeset::{BatchError, Encoded, Error, Filter, Lookup, Spec, Stats, raw::Cpu};

use crate::body::{Body, Merge};
use crate::{ForeignGeometry, ForeignKey, Format, Options, digest::Digester, layouts::CHUNK};

/// The minimum number of keys for which batch setup costs less than it saves.
const MIN_BATCH_KEYS: usize = 16;

/// A Bloom filter of another system, with that system's query results and file bytes.
///
/// It is used through [`Lookup`] and [`Filter`]. An insert fails only for a key that the format
/// [cannot hold](Format::check_key), or in a RedisBloom filter that is full and cannot grow.
pub struct ForeignFilter<K: ?Sized> {
    pub(crate) geometry: ForeignGeometry,
    pub(crate) body: Body,
    cpu: Cpu,
    key: PhantomData<fn(&K)>,
}

impl<K: ForeignKey + ?Sized> ForeignFilter<K> {
    /// Creates an empty filter, sized for `spec` by the sizing rule of `format`.
    ///
    /// # Errors
    ///
    /// As [`ForeignGeometry::for_rate`], or if allocation fails.
    pub fn new(format: Format, spec: Spec) -> Result<Self, Error> {
        Self::with_geometry(ForeignGeometry::for_rate(format, spec, Options::default())?)
    }

    /// Creates an empty filter with the given `geometry`.
    ///
    /// # Errors
    ///
    /// If allocation fails.
    pub fn with_geometry(geometry: ForeignGeometry) -> Result<Self, Error> {
        Ok(Self::from_parts((geometry, Body::empty(geometry)?)))
    }

    pub(crate) fn from_parts((geometry, body): (ForeignGeometry, Body)) -> Self {
        Self {
            geometry,
            body,
            cpu: Cpu::detect(),
            key: PhantomData,
        }
    }

    /// Returns the filter's format, variant and size.
    pub fn geometry(&self) -> ForeignGeometry {
        self.geometry
    }

    /// Copies the filter. Unlike `clone`, it does not panic if allocation fails.
    ///
    /// # Errors
    ///
    /// If allocation fails.
    pub fn try_to_owned(&self) -> Result<Self, Error> {
        let body = self.body.try_clone(self.geometry)?;
        Ok(Self { body, ..*self })
    }

    /// Adds every key of `other`, as Hadoop's `or`, Spark's `mergeInPlace` and Guava's `putAll` do.
    /// The result is the filter that both sets of keys would have built, so size each input for
    /// the total.
    ///
    /// # Errors
    ///
    /// [`Error::Unlike`] if the filters differ in format, variant, size, hashes or seed, and
    /// [`Error::Unsupported`] for RedisBloom. Nothing changes.
    pub fn union(&mut self, other: &Self) -> Result<(), Error> {
        (self.body).merge(&other.body, [self.geometry, other.geometry], Merge::Union)
    }

    /// Keeps only the keys that `other` may also hold, as Hadoop's `and` and Spark's
    /// `intersectInPlace` do. The estimated count is then too high.
    ///
    /// # Errors
    ///
    /// As [`union`](Self::union), and [`Error::Unsupported`] for Guava too.
    pub fn intersect(&mut self, other: &Self) -> Result<(), Error> {
        let geometries = [self.geometry, other.geometry];
        (self.body).merge(&other.body, geometries, Merge::Intersection)
    }

    #[inline(always)]
    fn is_valid_key<J: ForeignKey + ?Sized>(&self, key: J::Ref<'_>) -> bool {
        self.geometry.format.check_key::<J>(key).is_ok()
    }

    #[inline]
    fn contains_as<J: ForeignKey + ?Sized>(&self, key: J::Ref<'_>) -> bool {
        self.is_valid_key::<J>(key)
            && match &self.body {
                Body::Rehashed(layout, table) => layout.contains::<J>(table.bytes(), key),
                Body::Strided(digester, layout, table) => {
                    layout.contains(table.bytes(), digester.digest::<J>(key))
                }
                Body::Chain(chain) => chain.contains(Digester::Redis.digest::<J>(key)),
            }
    }

    /// As [`contains_many`](Lookup::contains_many), for keys of the type `J`. A filter of
    /// [`DynKey`](crate::DynKey) uses it for a batch of one type.
    #[track_caller]
    pub fn contains_many_as<J: ForeignKey + ?Sized>(&self, keys: &[J::Ref<'_>], hits: &mut [bool]) {
        assert_eq!(keys.len(), hits.len(), "`keys` and `hits` lengths differ");
        if keys.len() < MIN_BATCH_KEYS {
            return (keys.iter().zip(hits))
                .for_each(|(&key, hit)| *hit = self.contains_as::<J>(key));
        }
        let (cpu, scratch) = (self.cpu, &mut Vec::new());
        for (keys, hits) in keys.chunks(CHUNK).zip(hits.chunks_mut(CHUNK)) {
            match &self.body {
                Body::Rehashed(layout, table) => {
                    layout.contains_many::<J>(cpu, table.bytes(), keys, hits)
                }
                Body::Strided(digester, layout, table) => {
                    let digests = digester.digest_batch::<J>(cpu, keys, scratch);
                    layout.contains_many(cpu, table.bytes(), digests, hits);
                }
                Body::Chain(chain) => {
                    let digests = Digester::Redis.digest_batch::<J>(cpu, keys, scratch);
                    chain.contains_many(cpu, digests, hits);
                }
            }
            for (&key, hit) in keys.iter().zip(hits) {
                if !self.is_valid_key::<J>(key) {
                    *hit = false;
                }
            }
        }
    }

    #[inline]
    fn insert_as<J: ForeignKey + ?Sized>(&mut self, key: J::Ref<'_>) -> Result<bool, Error> {
        self.geometry.format.check_key::<J>(key)?;
        match &mut self.body {
            Body::Rehashed(layout, table) => Ok(layout.insert::<J>(table.bytes_mut(), key)),
            Body::Strided(digester, layout, table) => {
                Ok(layout.insert(table.bytes_mut(), digester.digest::<J>(key)))
            }
            Body::Chain(chain) => chain.insert(Digester::Redis.digest::<J>(key)),
        }
    }

    /// As [`insert_many`](Filter::insert_many), for keys of the type `J`.
    pub fn insert_many_as<J: ForeignKey + ?Sized>(
        &mut self,
        keys: &[J::Ref<'_>],
    ) -> Result<(), BatchError> {
        let (cpu, mut inserted, scratch) = (self.cpu, 0, &mut Vec::new());
        while let rest @ [first, ..] = &keys[inserted..] {
            let chunk = &rest[..rest.len().min(CHUNK)];
            let invalid = chunk.iter().position(|&key| !self.is_valid_key::<J>(key));
            let keys = &chunk[..invalid.unwrap_or(chunk.len())];
            if keys.len() < MIN_BATCH_KEYS {
                (self.insert_as::<J>(*first)).map_err(|cause| BatchError { inserted, cause })?;
                inserted += 1;
                continue;
            }
            match &mut self.body {
                Body::Rehashed(layout, table) => {
                    layout.insert_many::<J>(cpu, table.bytes_mut(), keys)
                }
                Body::Strided(digester, layout, table) => {
                    let digests = digester.digest_batch::<J>(cpu, keys, scratch);
                    layout.insert_many(cpu, table.bytes_mut(), digests);
                }
                Body::Chain(chain) => {
                    let digests = Digester::Redis.digest_batch::<J>(cpu, keys, scratch);
                    chain.insert_many(cpu, digests, inserted)?;
                }
            }
            inserted += keys.len();
        }
        Ok(())
    }
}

impl<K: ForeignKey + ?Sized> Lookup<K> for ForeignFilter<K> {
    #[inline]
    fn contains(&self, key: K::Ref<'_>) -> bool {
        self.contains_as::<K>(key)
    }

    #[track_caller]
    fn contains_many(&self, keys: &[K::Ref<'_>], hits: &mut [bool]) {
        self.contains_many_as::<K>(keys, hits);
    }

    /// Returns the size, key count and current rate. A RedisBloom filter's count is `BF.CARD`,
    /// which excludes keys that were false positives when inserted. For a table of a few hundred
    /// bits, [`ForeignGeometry::rate_at`] is more accurate than this rate.
    fn stats(&self) -> Stats {
        self.body.stats(self.geometry, self.cpu)
    }

    fn encode(&self) -> Result<Encoded<'_>, Error> {
        Ok(self.body.encode(self.geometry).into_iter().collect())
    }
}

impl<K: ForeignKey + ?Sized> Filter<K> for ForeignFilter<K> {
    #[inline]
    fn insert(&mut self, key: K::Ref<'_>) -> Result<bool, Error> {
        self.insert_as::<K>(key)
    }

    fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), BatchError> {
        self.insert_many_as::<K>(keys)
    }

    fn clear(&mut self) {
        self.body.clear();
    }
}

impl<K: ?Sized> Clone for ForeignFilter<K> {
    fn clone(&self) -> Self {
        let body = self.body.clone();
        Self { body, ..*self }
    }
}

impl<K: ForeignKey + ?Sized> fmt::Debug for ForeignFilter<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (geometry, format) = (self.geometry, self.geometry.format);
        write!(f, "{format} filter of {} keys ({geometry})", K::TYPE)
    }
}
