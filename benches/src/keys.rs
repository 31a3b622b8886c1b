//! The keys of the benchmark: random `u64`s and 16-byte strings.

use std::hash::Hash;

use maybeset::{Key, KeyHasher};

/// A key as it is held in memory, ready to pass.
pub trait BenchKey: Copy + Hash + Send + Sync + 'static {
    /// The key type of our filters.
    type Key: Key<Ref<'static> = Self> + ?Sized;

    /// Its name in the results.
    const NAME: &'static str;

    /// Generates `len` distinct keys, with indices from `first`.
    fn generate(first: u64, len: usize) -> Vec<Self>;

    /// Copies keys so that they lie in memory in the order given, as freshly read ones would.
    fn copy_contiguous(keys: Vec<Self>) -> Vec<Self>;

    /// Converts `keys` to `u64`s, for a peer that takes only those and mixes them itself.
    fn as_integers(keys: &[Self]) -> std::borrow::Cow<'_, [u64]>;

    /// One key of [`as_integers`](Self::as_integers).
    fn as_integer(self) -> u64;

    /// Returns maybeset's hash of the key, for the peers that take a hash.
    #[inline(always)]
    fn native_hash(self) -> u64 {
        Self::Key::hash(self, const { KeyHasher::new(maybeset::DEFAULT_SEED) })
    }
}

impl BenchKey for u64 {
    type Key = u64;
    const NAME: &'static str = "u64";

    fn generate(first: u64, len: usize) -> Vec<Self> {
        let hasher = KeyHasher::new(u64::MAX);
        (first..)
            .take(len)
            .map(|number| hasher.int(number))
            .collect()
    }

    fn copy_contiguous(keys: Vec<Self>) -> Vec<Self> {
        keys
    }

    fn as_integers(keys: &[Self]) -> std::borrow::Cow<'_, [u64]> {
        keys.into()
    }

    #[inline(always)]
    fn as_integer(self) -> u64 {
        self
    }
}

impl BenchKey for &'static str {
    type Key = str;
    const NAME: &'static str = "text";

    fn generate(first: u64, len: usize) -> Vec<Self> {
        let hex = |key: u64| {
            (0..16).map(move |digit| b"0123456789abcdef"[(key >> (4 * digit)) as usize % 16])
        };
        let mut digits = Vec::with_capacity(16 * len);
        u64::generate(first, len)
            .into_iter()
            .for_each(|key| digits.extend(hex(key)));
        split(String::from_utf8(digits).expect("hex digits are ASCII"))
    }

    fn copy_contiguous(keys: Vec<Self>) -> Vec<Self> {
        split(keys.concat())
    }

    fn as_integers(keys: &[Self]) -> std::borrow::Cow<'_, [u64]> {
        keys.iter().map(|key| key.as_integer()).collect()
    }

    #[inline(always)]
    fn as_integer(self) -> u64 {
        self.native_hash()
    }
}

/// The text is leaked: it is made once for each size, and needed until the run is nearly over.
fn split(text: String) -> Vec<&'static str> {
    let text: &'static str = text.leak();
    (0..text.len() / 16)
        .map(|index| &text[16 * index..][..16])
        .collect()
}

/// The keys for one size of filter.
#[derive(Debug)]
pub struct Workload<T> {
    /// One or more sets of members, concatenated. Small builds rotate through them, so that the
    /// branch predictor cannot memorise one. Queries use the filter of the first.
    sets: Vec<T>,
    keys: usize,
    /// Keys that are in no set.
    pub absent: Vec<T>,
    /// Members and absent keys, each chosen with probability 1/2.
    pub half_present: Vec<T>,
    /// Which of `half_present` are members.
    pub is_member: Vec<bool>,
}

impl<T: BenchKey> Workload<T> {
    /// Generates the keys for filters of `keys` members.
    pub fn new(keys: usize) -> Self {
        // Enough probes to evict a large table from the cache between passes.
        let probes = if keys > 10_000_000 { 4 << 20 } else { 1 << 18 };
        let sets = T::generate(0, keys * (200_000 / keys).max(1));
        let absent = T::generate(1 << 62, probes);
        let mut random = fastrand::Rng::with_seed(1);
        let is_member = Vec::from_iter((0..probes).map(|_| random.bool()));
        let mixed =
            (is_member.iter().zip(T::generate(1 << 63, probes))).map(|(&member, non_member)| {
                if member {
                    sets[random.usize(..keys)]
                } else {
                    non_member
                }
            });
        let half_present = T::copy_contiguous(mixed.collect());
        Self {
            sets,
            keys,
            absent,
            half_present,
            is_member,
        }
    }

    /// Returns the members of the filter that is queried.
    pub fn members(&self) -> &[T] {
        &self.sets[..self.keys]
    }

    /// Returns each set of members.
    pub fn member_sets(&self) -> std::slice::Chunks<'_, T> {
        self.sets.chunks(self.keys)
    }
}
