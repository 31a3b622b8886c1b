//! Seeded 32-bit hashes, of one key or of many across SIMD lanes.

use std::marker::PhantomData;

use maybeset::raw::prefetch;

use crate::ForeignKey;
use crate::key::{IntEncoding, is_integer};

/// The number of keys hashed in parallel.
pub(crate) const LANES: usize = 64;

/// The maximum number of blocks per lane. Every lane takes as long as the longest.
const MAX_BLOCKS: usize = 32;

/// A hash that absorbs a key in blocks of `N` words, and has a state of `N` words. Only
/// [`split`](Self::split) may branch.
pub(crate) trait BlockHash<const N: usize> {
    const ENCODING: IntEncoding;

    /// Returns the blocks to absorb, and the tail padded with zeros.
    fn split(key: &[u8]) -> (impl ExactSizeIterator<Item = [u32; N]>, [u32; N]);

    fn start(seed: u32, len: u32) -> [u32; N];

    fn absorb(state: [u32; N], block: [u32; N]) -> [u32; N];

    fn finish(state: [u32; N], tail: [u32; N], len: u32) -> u32;

    #[inline(always)]
    fn hash(key: &[u8], seed: u32) -> u32 {
        let ((blocks, tail), len) = (Self::split(key), key.len() as u32);
        let mut state = Self::start(seed, len);
        for block in blocks {
            state = Self::absorb(state, block);
        }
        Self::finish(state, tail, len)
    }

    #[inline(always)]
    fn hash_key<K: ForeignKey + ?Sized>(key: K::Ref<'_>, seed: u32) -> u32 {
        Self::hash(K::value(key).java_bytes(Self::ENCODING, &mut [0; 8]), seed)
    }
}

/// One block per lane, in structure-of-arrays layout.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row<const N: usize>([[u32; LANES]; N]);

impl<const N: usize> Row<N> {
    const ZERO: Self = Self([[0; LANES]; N]);

    #[inline(always)]
    fn get(&self, lane: usize) -> [u32; N] {
        let mut block = [0; N];
        for (word, words) in block.iter_mut().zip(&self.0) {
            *word = words[lane];
        }
        block
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, block: [u32; N]) {
        for (words, &word) in self.0.iter_mut().zip(&block) {
            words[lane] = word;
        }
    }
}

/// Transposed keys: row i holds block i of each key.
///
/// Spark hashes a key twice and Hadoop once for every bit, each time seeded by the last result.
/// One such chain cannot be sped up, but many can run across SIMD lanes, and the branches on a
/// key's length are then taken only once.
pub(crate) struct Lanes<H, const N: usize> {
    rows: [Row<N>; MAX_BLOCKS],
    tails: Row<N>,
    lens: [u32; LANES],
    block_counts: [u32; LANES],
    rows_used: usize,
    /// A mask of the lanes whose key exceeds [`MAX_BLOCKS`], and is hashed by scalar code.
    too_long: u64,
    hash: PhantomData<H>,
}

impl<H: BlockHash<N>, const N: usize> Lanes<H, N> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self {
            rows: [Row::ZERO; MAX_BLOCKS],
            tails: Row::ZERO,
            lens: [0; LANES],
            block_counts: [0; LANES],
            rows_used: 0,
            too_long: 0,
            hash: PhantomData,
        }
    }

    /// Loads the first [`LANES`] keys, and prefetches those that follow.
    #[inline(always)]
    pub(crate) fn load<K: ForeignKey + ?Sized>(&mut self, keys: &[K::Ref<'_>]) {
        if const { is_integer::<K>() } {
            self.transpose::<K>(keys);
        } else {
            self.transpose_text::<K>(keys);
        }
    }

    /// Transposes out of line: in AVX-512 code the stores become a scatter, at 3 times the cost.
    #[inline(never)]
    fn transpose_text<K: ForeignKey + ?Sized>(&mut self, keys: &[K::Ref<'_>]) {
        self.transpose::<K>(keys);
    }

    #[inline(always)]
    fn transpose<K: ForeignKey + ?Sized>(&mut self, keys: &[K::Ref<'_>]) {
        let (mut rows_used, mut too_long) = (0, 0);
        for (lane, &key) in keys[..keys.len().min(LANES)].iter().enumerate() {
            if let Some(address) = keys.get(lane + LANES).and_then(|&next| K::address(next)) {
                prefetch(address);
            }
            let mut buffer = [0; 8];
            let key = K::value(key).java_bytes(H::ENCODING, &mut buffer);
            let (blocks, tail) = H::split(key);
            if blocks.len() > MAX_BLOCKS {
                too_long |= 1 << lane;
                continue;
            }
            rows_used = rows_used.max(blocks.len());
            self.tails.set(lane, tail);
            self.lens[lane] = key.len() as u32;
            self.block_counts[lane] = blocks.len() as u32;
            for (row, block) in self.rows.iter_mut().zip(blocks) {
                row.set(lane, block);
            }
        }
        (self.rows_used, self.too_long) = (rows_used, too_long);
    }

    /// Hashes the `keys` last loaded, with one seed per lane. Unused lanes hold arbitrary values.
    #[inline(always)]
    pub(crate) fn hash<K: ForeignKey + ?Sized>(
        &self,
        keys: &[K::Ref<'_>],
        seeds: &[u32; LANES],
    ) -> [u32; LANES] {
        let mut states = Row::ZERO;
        for (lane, &seed) in seeds.iter().enumerate() {
            states.set(lane, H::start(seed, self.lens[lane]));
        }
        for (row, index) in self.rows[..self.rows_used].iter().zip(0..) {
            for (lane, &blocks) in self.block_counts.iter().enumerate() {
                // A select would become a masked store, which stalls the next row's load.
                let mask = (u32::wrapping_sub(index, blocks) as i32 >> 31) as u32;
                let mut state = states.get(lane);
                let absorbed = H::absorb(state, row.get(lane));
                for (word, &new) in state.iter_mut().zip(&absorbed) {
                    *word ^= (*word ^ new) & mask;
                }
                states.set(lane, state);
            }
        }
        let mut hashes = [0; LANES];
        for (lane, hash) in hashes.iter_mut().enumerate() {
            *hash = H::finish(states.get(lane), self.tails.get(lane), self.lens[lane]);
        }
        let mut remaining = self.too_long;
        while remaining != 0 {
            let lane = remaining.trailing_zeros() as usize;
            hashes[lane] = H::hash_key::<K>(keys[lane], seeds[lane]);
            remaining &= remaining - 1;
        }
        hashes
    }
}

#[cfg(test)]
mod tests {
    use std::array;

    use maybeset::raw::Cpu;

    use super::*;
    use crate::formats::{hadoop::*, spark::SparkMurmur};

    fn check_lanes<H: BlockHash<N>, const N: usize>() {
        let bytes = Vec::from_iter((0..500u32).map(|index| (index * 157) as u8));
        let keys = Vec::from_iter((0..500).map(|index| &bytes[..index * 37 % 500]));
        let seeds = array::from_fn(|lane| (lane as u32).wrapping_mul(0x9e37_79b9));
        let mut lanes = Lanes::<H, N>::new();
        for cpu in Cpu::available() {
            for keys in keys.chunks(LANES) {
                lanes.load::<[u8]>(keys);
                let hashes = cpu.run(
                    #[inline(always)]
                    |_| lanes.hash::<[u8]>(keys, &seeds),
                );
                for (lane, key) in keys.iter().enumerate() {
                    let expected = H::hash(key, seeds[lane]);
                    assert_eq!(hashes[lane], expected, "{} bytes", key.len());
                }
            }
        }
    }

    #[test]
    fn lanes_agree_with_one_key_at_every_length() {
        check_lanes::<HadoopMurmur, _>();
        check_lanes::<Jenkins, _>();
        check_lanes::<SparkMurmur, _>();
    }
}
