//! The typed API, which hashes keys and delegates to [`RemoteFilter`].

use std::{
    fmt,
    marker::PhantomData,
    sync::{Arc, OnceLock},
};

use maybeset::{AsKey, DEFAULT_SEED, Geometry, Key, KeyHasher, Kind, Spec};
use redis::ConnectionLike;

use crate::{
    Claim, Error, Expiry, RedisStats, claim,
    expiry::TtlPolicy,
    remote::{FilterConfig, RemoteFilter},
    transfer::{ValuePrefix, read_prefix},
    value::ValueLayout,
};

/// A family of filters with one geometry, seed and key type, such as one for each user.
///
/// It holds no connection. Create it once, share it between threads, and call [`at`](Self::at) for
/// each filter.
pub struct RedisFilters<K: ?Sized> {
    config: FilterConfig,
    key: PhantomData<fn(&K)>,
}

impl<K: Key + ?Sized> RedisFilters<K> {
    /// Creates filters that meet `spec`. They are of the `bloom` kind, which takes the least memory
    /// and the fewest commands. A missing Redis key is an empty filter.
    ///
    /// # Errors
    ///
    /// If no filter meets `spec` within [`MAX_VALUE_BYTES`](crate::MAX_VALUE_BYTES).
    pub fn new(spec: Spec) -> Result<Self, Error> {
        Self::with_geometry(Geometry::for_rate(Kind::Bloom, spec)?, DEFAULT_SEED)
    }

    /// As [`new`](Self::new), for a given geometry and hasher or seed.
    ///
    /// # Errors
    ///
    /// If the filter is too large, or its kind is not `bloom`, `blocked` or `bit-array`.
    pub fn with_geometry(
        geometry: impl Into<Geometry>,
        hasher: impl Into<KeyHasher>,
    ) -> Result<Self, Error> {
        let layout = ValueLayout::new(geometry.into(), hasher.into(), K::TYPE.to_name()?)?;
        Ok(Self::from_layout(layout, false))
    }

    /// Reads the geometry and seed from the filter under `name`, such as a [pushed](crate::push)
    /// one.
    ///
    /// Their calls create nothing: a missing Redis key is [`Error::Missing`]. Treating an evicted
    /// filter as empty would make every member a false negative.
    ///
    /// # Errors
    ///
    /// If `name` does not hold a filter of keys `K`.
    pub fn existing(
        connection: &mut dyn ConnectionLike,
        name: impl AsRef<[u8]>,
    ) -> Result<Self, Error> {
        match read_prefix(connection, name.as_ref())? {
            ValuePrefix::String(prefix) => Ok(Self::from_layout(
                ValueLayout::decode_for::<K>(&prefix)?,
                true,
            )),
            ValuePrefix::RedisBloom => Err(Error::NotAFilter),
        }
    }

    fn from_layout(layout: ValueLayout, must_exist: bool) -> Self {
        Self {
            config: FilterConfig {
                layout,
                ttl_policy: TtlPolicy::default(),
                must_exist,
                capacity_check: OnceLock::new(),
                read_runner: Arc::default(),
            },
            key: PhantomData,
        }
    }

    /// Sets the time to live that writes apply.
    ///
    /// # Errors
    ///
    /// If the time is under a millisecond or over a hundred years.
    pub fn with_expiry(mut self, expiry: Expiry) -> Result<Self, Error> {
        self.config.ttl_policy = expiry.try_into()?;
        Ok(self)
    }

    /// Returns the geometry of each filter.
    pub fn geometry(&self) -> Geometry {
        self.config.layout.rule.geometry()
    }

    /// Returns the hash function of the keys.
    pub fn hasher(&self) -> KeyHasher {
        self.config.layout.hasher
    }

    /// Returns the seed of the [`hasher`](Self::hasher).
    pub fn seed(&self) -> u64 {
        self.hasher().seed()
    }

    /// Returns the filter under the Redis key `name`. Nothing is sent until it is used.
    pub fn at<'a>(
        &'a self,
        connection: &'a mut dyn ConnectionLike,
        name: &'a (impl AsRef<[u8]> + ?Sized),
    ) -> RedisFilter<'a, K> {
        RedisFilter {
            remote: RemoteFilter {
                connection,
                name: name.as_ref(),
                config: &self.config,
            },
            key: PhantomData,
        }
    }
}

/// One filter in Redis. Each write is atomic, and creates the filter if it is missing.
///
/// Inserts store their keys even in an overfull filter, since a dropped key would be a false
/// negative. [`claim_first`](Self::claim_first) and [`stats`](Self::stats) report that state.
///
/// # Errors
///
/// Every call checks the stored geometry, seed and key type in the same atomic step as its work.
/// If they are not this client's it changes nothing, and returns [`Error::Unlike`] or
/// [`Error::NotAFilter`].
pub struct RedisFilter<'a, K: ?Sized> {
    remote: RemoteFilter<'a>,
    key: PhantomData<fn(&K)>,
}

impl<K: Key + ?Sized> RedisFilter<'_, K> {
    /// Adds `key` in one round trip, and returns whether it was certainly new. Of concurrent
    /// inserts of one key, at most one returns `true`.
    pub fn insert(&mut self, key: K::Ref<'_>) -> Result<bool, Error> {
        self.remote.insert(&[self.hash_key(key)])
    }

    /// Adds every key in one round trip.
    pub fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), Error> {
        self.remote.insert_many(&self.hash_keys(keys))
    }

    /// Returns whether `key` may be in the set, in one round trip.
    pub fn contains(&mut self, key: K::Ref<'_>) -> Result<bool, Error> {
        Ok(self.contains_many(&[key])? != [false])
    }

    /// Returns whether each of `keys` may be in the set, in one round trip.
    pub fn contains_many(&mut self, keys: &[K::Ref<'_>]) -> Result<Vec<bool>, Error> {
        self.remote.contains_many(&self.hash_keys(keys))
    }

    /// Returns the first candidate that has certainly not been seen, and records it. Two racing
    /// clients never get the same one. An overfull filter records nothing and returns
    /// [`Claim::Overfull`].
    ///
    /// A small filter is fetched once and the candidates are tested here, so the usual cost is two
    /// round trips however many there are.
    pub fn claim_first<T: AsKey<K>>(
        &mut self,
        candidates: impl IntoIterator<Item = T>,
    ) -> Result<Claim<T>, Error> {
        let mut candidates = Vec::from_iter(candidates);
        let hashes = Vec::from_iter(
            candidates
                .iter()
                .map(|candidate| self.hash_key(candidate.as_key())),
        );
        Ok(match claim::claim_first(&mut self.remote, &hashes)? {
            Claim::Claimed(index) => Claim::Claimed(candidates.swap_remove(index)),
            Claim::AllSeen => Claim::AllSeen,
            Claim::Overfull(stats) => Claim::Overfull(stats),
        })
    }

    /// Returns the filter's fill, estimated count, current rate and remaining TTL. The server
    /// counts the set bits of the whole table.
    pub fn stats(&mut self) -> Result<RedisStats, Error> {
        self.remote.stats()
    }

    fn hash_key(&self, key: K::Ref<'_>) -> u64 {
        K::hash(key, self.remote.config.layout.hasher)
    }

    fn hash_keys(&self, keys: &[K::Ref<'_>]) -> Vec<u64> {
        keys.iter().map(|&key| self.hash_key(key)).collect()
    }
}

impl<K: ?Sized> Clone for RedisFilters<K> {
    fn clone(&self) -> Self {
        Self {
            config: self.config.clone(),
            key: PhantomData,
        }
    }
}

impl<K: Key + ?Sized> fmt::Debug for RedisFilters<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let geometry = self.geometry();
        let kind = geometry.kind();
        write!(f, "{kind} filters of {} keys ({geometry})", K::TYPE)
    }
}

impl<K: ?Sized> fmt::Debug for RedisFilter<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RedisFilter({})", self.remote.name.escape_ascii())
    }
}
