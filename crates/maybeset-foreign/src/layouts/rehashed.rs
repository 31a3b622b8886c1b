//! Hadoop's rule: each position comes from hashing the key again, seeded by the hash before.

use maybeset::raw::{Cpu, Reduce, batch, bits};

use super::{Bits, CHUNK, Positions, modulus::Modulus32};
use crate::formats::hadoop::{HadoopMurmur, Jenkins};
use crate::hashes::{BlockHash, LANES, Lanes};
use crate::{ForeignKey, Variant, digest::HashJob};

/// The maximum size of a [`Matrix`], unless one group of keys has more positions.
const MAX_MATRIX_POSITIONS: usize = 8 * CHUNK;

/// A batch query computes every position of a key, but a single-key query stops at the first clear
/// bit. Above this many rounds, the extra hashing costs more than SIMD saves.
const MAX_PRECOMPUTED_ROUNDS: u32 = 64;

/// Hadoop's index rule for a given table size and hash count.
#[derive(Clone, Copy, Debug)]
pub struct Rehashed {
    jenkins: bool,
    rounds: u32,
    modulus: Modulus32,
}

impl Rehashed {
    pub(crate) fn new(variant: Variant, bits: u64, rounds: u32) -> Self {
        Self {
            jenkins: variant == Variant::Jenkins,
            rounds,
            modulus: Modulus32::new(bits),
        }
    }

    #[inline(always)]
    fn bit(&self, hash: u32) -> u32 {
        self.modulus.remainder((hash as i32).unsigned_abs())
    }

    #[inline(always)]
    fn positions<K: ForeignKey + ?Sized>(self, key: K::Ref<'_>) -> impl Iterator<Item = u64> {
        let mut hash = 0;
        (0..self.rounds).map(move |_| {
            hash = if self.jenkins {
                Jenkins::hash_key::<K>(key, hash)
            } else {
                HadoopMurmur::hash_key::<K>(key, hash)
            };
            self.bit(hash).into()
        })
    }

    #[inline]
    pub(crate) fn contains<K: ForeignKey + ?Sized>(&self, table: &[u8], key: K::Ref<'_>) -> bool {
        self.positions::<K>(key).all(|bit| bits::test(table, bit))
    }

    /// Inserts `key`, and returns whether any bit changed.
    #[inline]
    pub(crate) fn insert<K: ForeignKey + ?Sized>(&self, table: &mut [u8], key: K::Ref<'_>) -> bool {
        self.positions::<K>(key)
            .fold(false, |new, bit| new | bits::set(table, bit))
    }

    pub(crate) fn contains_many<K: ForeignKey + ?Sized>(
        &self,
        cpu: Cpu,
        table: &[u8],
        keys: &[K::Ref<'_>],
        hits: &mut [bool],
    ) {
        if self.rounds > MAX_PRECOMPUTED_ROUNDS {
            let pairs = keys.iter().zip(hits);
            return pairs.for_each(|(&key, hit)| *hit = self.contains::<K>(table, key));
        }
        let mut matrix = Matrix::new(self.rounds, keys.len());
        for (keys, hits) in keys.chunks(matrix.width).zip(hits.chunks_mut(matrix.width)) {
            K::hash_batch(keys, HashJob::Positions(*self, cpu, &mut matrix));
            matrix.test(cpu, table, hits);
        }
    }

    pub(crate) fn insert_many<K: ForeignKey + ?Sized>(
        &self,
        cpu: Cpu,
        table: &mut [u8],
        keys: &[K::Ref<'_>],
    ) {
        let mut matrix = Matrix::new(self.rounds, keys.len());
        for keys in keys.chunks(matrix.width) {
            K::hash_batch(keys, HashJob::Positions(*self, cpu, &mut matrix));
            matrix.set(cpu, table, keys.len());
        }
    }

    pub(crate) fn fill_scalar<K: ForeignKey + ?Sized>(
        self,
        keys: &[K::Ref<'_>],
        matrix: &mut Matrix,
    ) {
        for (column, &key) in keys.iter().enumerate() {
            for (round, bit) in self.positions::<K>(key).enumerate() {
                matrix.bits[round * matrix.width + column] = bit as u32;
            }
        }
    }

    pub(crate) fn fill<K: ForeignKey + ?Sized>(
        self,
        cpu: Cpu,
        keys: &[K::Ref<'_>],
        matrix: &mut Matrix,
    ) {
        if self.jenkins {
            self.fill_by::<Jenkins, _, K>(cpu, keys, matrix);
        } else {
            self.fill_by::<HadoopMurmur, _, K>(cpu, keys, matrix);
        }
    }

    fn fill_by<H: BlockHash<N>, const N: usize, K: ForeignKey + ?Sized>(
        self,
        cpu: Cpu,
        keys: &[K::Ref<'_>],
        matrix: &mut Matrix,
    ) {
        cpu.run(
            #[inline(always)]
            move |_| {
                let mut lanes = Lanes::<H, N>::new();
                for start in (0..keys.len()).step_by(LANES) {
                    let (keys, mut hashes) = (&keys[start..], [0; LANES]);
                    lanes.load::<K>(keys);
                    for row in matrix.bits.chunks_exact_mut(matrix.width) {
                        hashes = lanes.hash::<K>(keys, &hashes);
                        for (bit, &hash) in row[start..][..LANES].iter_mut().zip(&hashes) {
                            *bit = self.bit(hash);
                        }
                    }
                }
            },
        );
    }
}

/// Every bit position of a batch of keys, with one row per round.
///
/// The batch loop needs random access to each round's position, which chained hashes do not allow.
/// Across SIMD lanes, precomputing all of them costs less than probing them does.
#[derive(Debug)]
pub struct Matrix {
    bits: Vec<u32>,
    /// The number of keys per row: a multiple of [`LANES`].
    width: usize,
    rounds: u32,
}

impl Matrix {
    fn new(rounds: u32, keys: usize) -> Self {
        let width = (MAX_MATRIX_POSITIONS / rounds as usize)
            .min(CHUNK)
            .min(keys);
        let width = width.max(1).next_multiple_of(LANES);
        Self {
            bits: vec![0; width * rounds as usize],
            width,
            rounds,
        }
    }

    fn test(&self, cpu: Cpu, table: &[u8], hits: &mut [bool]) {
        const COLUMNS: [u16; CHUNK] = {
            let (mut columns, mut index) = ([0; CHUNK], 0);
            while index < CHUNK {
                columns[index] = index as u16;
                index += 1;
            }
            columns
        };
        let (bits, width) = (&self.bits[..], self.width);
        let layout = Bits(Columns { bits, width }, self.rounds);
        let columns = &COLUMNS[..hits.len()];
        batch::contains(layout, cpu, table, columns, |column| column, hits);
    }

    /// Sets the bits of the first `keys` columns. Order is irrelevant, so each is a one-round key.
    fn set(&self, cpu: Cpu, table: &mut [u8], keys: usize) {
        let layout = Bits(Identity, 1);
        if keys == self.width {
            return batch::set(layout, cpu, table, &self.bits, |bit| bit);
        }
        for row in self.bits.chunks_exact(self.width) {
            batch::set(layout, cpu, table, &row[..keys], |bit| bit);
        }
    }
}

/// The positions in a [`Matrix`], by a key's column.
#[derive(Clone, Copy)]
struct Columns<'a> {
    bits: &'a [u32],
    width: usize,
}

impl Positions for Columns<'_> {
    type Hash = u16;
    type Bit = u32;

    #[inline(always)]
    fn bit(&self, _: Reduce, column: u16, round: u32) -> u32 {
        self.bits[round as usize * self.width + usize::from(column)]
    }
}

/// A hash that is its own position.
#[derive(Clone, Copy)]
struct Identity;

impl Positions for Identity {
    type Hash = u32;
    type Bit = u32;

    #[inline(always)]
    fn bit(&self, _: Reduce, bit: u32, _: u32) -> u32 {
        bit
    }
}
