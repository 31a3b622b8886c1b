//! Dispatches to each format's hash function: the only step that depends on the key type.

use std::cell::Cell;

use maybeset::raw::{Cpu, Hashing, hash_into};

use crate::formats::{guava, redisbloom, spark};
use crate::layouts::{Matrix, Rehashed};
use crate::{ForeignKey, key::is_integer};

/// A key's two hashes. Spark's have 32 bits each, and are the low and high halves of the first.
pub(crate) type Digest = [u64; 2];

/// The hash function of a format that uses double hashing.
#[derive(Clone, Copy, Debug)]
pub enum Digester {
    Spark { seed: u32 },
    SparkSql { seed: u32 },
    Guava,
    Redis,
}

impl Digester {
    #[inline(always)]
    pub(crate) fn digest<K: ForeignKey + ?Sized>(self, key: K::Ref<'_>) -> Digest {
        match self {
            Self::Spark { seed } => spark::digest::<K>(key, seed),
            Self::SparkSql { seed } => spark::digest::<u64>(spark::xxhash64::<K>(key), seed),
            Self::Guava => guava::digest::<K>(key),
            Self::Redis => redisbloom::digest::<K>(key),
        }
    }

    /// Returns the digests of `keys`, stored in `scratch`.
    pub(crate) fn digest_batch<'s, K: ForeignKey + ?Sized>(
        self,
        cpu: Cpu,
        keys: &[K::Ref<'_>],
        scratch: &'s mut Vec<Digest>,
    ) -> &'s [Digest] {
        scratch.resize(keys.len(), Digest::default());
        K::hash_batch(keys, HashJob::Digests(self, cpu, scratch));
        scratch
    }

    /// Fills `digests`, which is as long as `keys`.
    pub(crate) fn digest_many<K: ForeignKey + ?Sized>(
        self,
        cpu: Cpu,
        keys: &[K::Ref<'_>],
        digests: &mut [Digest],
    ) {
        /// Evaluates `$digest` for each key, in code compiled for `cpu`, and prefetches text keys.
        macro_rules! digest_each {
            (|$key:ident| $digest:expr) => {{
                let digests = Cell::from_mut(&mut *digests).as_slice_of_cells();
                let hashing = Prefetching(
                    #[inline(always)]
                    move |$key| $digest,
                    #[inline(always)]
                    |key| K::address(key),
                );
                cpu.run(
                    #[inline(always)]
                    move |_| hash_into(keys, hashing, digests),
                )
            }};
        }
        match self {
            Self::Spark { seed } if const { is_integer::<K>() } => {
                digest_each!(|key| spark::digest::<K>(key, seed));
            }
            Self::Spark { seed } => cpu.run(
                #[inline(always)]
                |_| spark::digest_in_lanes::<K>(keys, seed, digests),
            ),
            Self::SparkSql { seed } => {
                digest_each!(|key| [spark::xxhash64::<K>(key), 0]);
                spark::digest_in_place(cpu, seed, digests);
            }
            Self::Guava => digest_each!(|key| guava::digest::<K>(key)),
            Self::Redis => digest_each!(|key| redisbloom::digest::<K>(key)),
        }
    }
}

/// A digest function, and a function that returns the address of a key's bytes.
#[derive(Clone, Copy)]
struct Prefetching<F, A>(F, A);

impl<T, F, A> Hashing<T, Digest> for Prefetching<F, A>
where
    F: Fn(T) -> Digest + Copy,
    A: Fn(T) -> Option<*const u8> + Copy,
{
    #[inline(always)]
    fn hash(&self, key: T) -> Digest {
        self.0(key)
    }

    #[inline(always)]
    fn address(&self, key: T) -> Option<*const u8> {
        self.1(key)
    }
}

/// A hash function and the buffer that it fills, for [`ForeignKey::hash_batch`].
#[derive(Debug)]
pub enum HashJob<'a> {
    Digests(Digester, Cpu, &'a mut [Digest]),
    Positions(Rehashed, Cpu, &'a mut Matrix),
}

impl HashJob<'_> {
    /// Hashes `keys` with the SIMD kernels.
    pub(crate) fn run<K: ForeignKey + ?Sized>(self, keys: &[K::Ref<'_>]) {
        match self {
            Self::Digests(digester, cpu, digests) => digester.digest_many::<K>(cpu, keys, digests),
            Self::Positions(layout, cpu, list) => layout.fill::<K>(cpu, keys, list),
        }
    }
}
