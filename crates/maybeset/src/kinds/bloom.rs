//! The classic Bloom filter: k bits anywhere in the table.

use maybeset_sizing::{BloomGeometry, Model};

use crate::{
    Count, DEFAULT_SEED, Error, Key, Spec, TableFilter,
    file::HeaderCodec,
    hash::ROUND_MULTIPLIERS,
    raw::{BitLayout, Cpu, Layout, Owned, Reduce, bits},
    stats::estimate_fill,
    table_filter::KindLayout,
};

/// The classic Bloom filter, which sets k bits for each key.
///
/// It is the smallest filter that takes inserts at rates above about 0.2%: 9.6 bits per key at 1%.
/// A key touches up to k cache lines, so [`BlockedBloom`](crate::BlockedBloom) is faster.
pub type Bloom<K, A = Owned> = TableFilter<K, BloomLayout, A>;

impl<K: Key + ?Sized> Bloom<K> {
    /// Creates the smallest empty filter that meets `spec` by setting `hashes` bits per key.
    ///
    /// # Errors
    ///
    /// If `hashes` is not in 1 to 64, or no size meets `spec`, or memory runs out.
    pub fn with_hashes(spec: Spec, hashes: u32) -> Result<Self, Error> {
        Self::with_geometry(
            BloomGeometry::for_rate_with_hashes(spec, hashes)?,
            DEFAULT_SEED,
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BloomLayout {
    geometry: BloomGeometry,
}

/// The size of a common last-level cache.
const LAST_LEVEL_CACHE_BYTES: usize = 32 << 20;

const _: () = assert!(BloomGeometry::MAX_HASHES as usize <= ROUND_MULTIPLIERS.len());

impl From<BloomGeometry> for BloomLayout {
    fn from(geometry: BloomGeometry) -> Self {
        Self { geometry }
    }
}

impl BloomLayout {
    #[inline(always)]
    fn multipliers(&self) -> &'static [u64] {
        &ROUND_MULTIPLIERS[..ROUND_MULTIPLIERS.len().min(self.geometry.hashes() as usize)]
    }

    #[inline(always)]
    fn bit(&self, reduce: Reduce, hash: u64, multiplier: u64) -> u64 {
        reduce.reduce_range(self.geometry.bits(), hash.wrapping_mul(multiplier))
    }
}

impl Layout for BloomLayout {
    type Hash = u64;
    type Probe = u64;
    type Word = u8;

    #[inline(always)]
    fn rounds(&self) -> u32 {
        self.geometry.hashes()
    }

    /// Returns the bit index for `round`. Each round multiplies the hash by its own constant.
    /// Double hashing would save the multiply, but its short strides make a small filter miss a low
    /// rate many times over.
    #[inline(always)]
    fn locate(&self, reduce: Reduce, hash: u64, round: u32) -> u64 {
        let multiplier = ROUND_MULTIPLIERS[round as usize % ROUND_MULTIPLIERS.len()];
        self.bit(reduce, hash, multiplier)
    }

    #[inline(always)]
    fn lines(&self, bit: u64) -> impl IntoIterator<Item = usize> {
        [bits::byte_of(bit)]
    }

    #[inline(always)]
    fn test(&self, _: Cpu, table: &[u8], bit: u64) -> bool {
        bits::test(table, bit)
    }

    /// Tests the first three bits together, and then the rest. Branching on each bit mispredicts
    /// about once per key. Three bits together reject seven absent keys in eight with one
    /// predictable branch. Past the cache, a needless miss costs more than a misprediction.
    #[inline(always)]
    fn contains(&self, _: Cpu, table: &[u8], hash: u64) -> bool {
        if table.len() > LAST_LEVEL_CACHE_BYTES {
            let is_set =
                |&multiplier| bits::test(table, self.bit(Reduce::SCALAR, hash, multiplier));
            return self.multipliers().iter().all(is_set);
        }
        let all_set = |multipliers: &[u64]| {
            let word =
                |&multiplier| bits::word_from(table, self.bit(Reduce::SCALAR, hash, multiplier));
            multipliers.iter().map(word).fold(1, |all, word| all & word) == 1
        };
        match self.multipliers().split_first_chunk::<3>() {
            Some((first, rest)) => all_set(first) && all_set(rest),
            None => all_set(self.multipliers()),
        }
    }
}

impl BitLayout for BloomLayout {
    #[inline(always)]
    fn set_all(&self, _: Cpu, table: &mut [u8], hash: u64) -> bool {
        let layout = *self;
        let set = |&multiplier| bits::set(table, layout.bit(Reduce::SCALAR, hash, multiplier));
        self.multipliers()
            .iter()
            .map(set)
            .fold(false, |any_new, new| any_new | new)
    }

    #[inline(always)]
    fn set(&self, _: Cpu, table: &mut [u8], bit: u64) -> bool {
        bits::set(table, bit)
    }

    #[inline(always)]
    fn relocate(&self, bit: u64, start: usize) -> u64 {
        bit - 8 * start as u64
    }
}

impl KindLayout for BloomLayout {
    type Geometry = BloomGeometry;

    fn geometry(&self) -> BloomGeometry {
        self.geometry
    }

    #[inline]
    fn table_bytes(&self) -> u64 {
        bits::table_bytes(self.geometry.bits())
    }

    fn compute_fill(&self, cpu: Cpu, table: &[u8]) -> (Count, f64) {
        let set = bits::count_set(cpu, table);
        let density = set as f64 / self.geometry.bits() as f64;
        estimate_fill(
            self.geometry.estimate_keys(set),
            (0..self.geometry.hashes()).map(|_| density).product(),
        )
    }
}

impl HeaderCodec for BloomLayout {
    type Fields = (u64, u64, u32);

    fn to_fields(&self) -> Self::Fields {
        let geometry = self.geometry;
        (geometry.capacity(), geometry.bits(), geometry.hashes())
    }

    fn from_fields((capacity, bits, hashes): Self::Fields) -> Result<Self, Error> {
        Ok(BloomGeometry::new(capacity, bits, hashes)?.into())
    }
}
