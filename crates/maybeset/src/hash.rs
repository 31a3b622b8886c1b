//! The seeded 64-bit hash that every key goes through, and the arithmetic that spreads it.
//!
//! Saved filters depend on every constant here. `docs/format.md` specifies them.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Key, metadata::KeyHashing, raw::Cpu};

/// The seed of a filter that was given none. It is fixed so that filters built separately can be
/// merged.
pub const DEFAULT_SEED: u64 = 0;

/// 2^64 divided by the golden ratio, which is odd.
pub(crate) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A filter's seeded hash function. Constructors take one, or a `u64` seed instead, filters return
/// theirs from `hasher()`, and [`Key::hash`] receives it.
///
/// It is fast, not cryptographic: someone who knows the seed can craft false positives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyHasher {
    seed: u64,
    /// The seed, scrambled. Without mixing, seeds 1 and 2 would hash a run of counters to the same
    /// set.
    int_salt: u64,
}

impl KeyHasher {
    /// Creates the hash function for `seed`.
    #[inline]
    pub const fn new(seed: u64) -> Self {
        Self {
            seed,
            int_salt: remix(seed, 0),
        }
    }

    /// Returns the seed it was made from.
    pub const fn seed(self) -> u64 {
        self.seed
    }

    /// Returns the same hash function with another `seed`, to chain the fields of a composite key.
    #[inline(always)]
    pub(crate) const fn with_seed(self, seed: u64) -> Self {
        Self::new(seed)
    }

    /// Sets `hashes[i]` to the hash of `keys[i]`, with SIMD for integers and prefetching for strings.
    ///
    /// # Panics
    ///
    /// If `keys` and `hashes` differ in length.
    pub fn hash_many<K: Key + ?Sized>(self, keys: &[K::Ref<'_>], hashes: &mut [u64]) {
        assert_eq!(keys.len(), hashes.len(), "`hashes` needs one slot per key");
        KeyHashing::<K>::new(self).hash_into(Cpu::detect(), keys, hashes);
    }

    /// Hashes an integer. No two values share a hash.
    #[inline(always)]
    pub const fn int(self, value: u64) -> u64 {
        mix(value ^ self.int_salt)
    }

    /// Hashes bytes with XXH3-64.
    #[inline(always)]
    pub fn bytes(self, bytes: &[u8]) -> u64 {
        xxh3_64_with_seed(bytes, self.seed)
    }
}

impl From<u64> for KeyHasher {
    #[inline]
    fn from(seed: u64) -> Self {
        Self::new(seed)
    }
}

/// Identifies the hash function in messages, by its seed.
impl core::fmt::Display for KeyHasher {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.seed.fmt(f)
    }
}

impl Default for KeyHasher {
    fn default() -> Self {
        Self::new(DEFAULT_SEED)
    }
}

/// Returns the SplitMix64 finaliser (Stafford's variant 13). Unlike a folded multiply it is a
/// bijection, and a loop over it vectorises.
#[inline(always)]
pub(crate) const fn mix(x: u64) -> u64 {
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Returns the `index`-th of a family of independent hashes drawn from one.
#[inline(always)]
pub(crate) const fn remix(hash: u64, index: u64) -> u64 {
    mix(hash.wrapping_add(GOLDEN.wrapping_mul(index + 1)))
}

/// Unrelated odd multipliers, one for each round of a layout. The first leaves the hash as it is.
pub(crate) const ROUND_MULTIPLIERS: [u64; 64] = {
    let mut multipliers = [1; 64];
    let mut round = 1;
    while round < multipliers.len() {
        multipliers[round] = remix(0, round as u64) | 1;
        round += 1;
    }
    multipliers
};
