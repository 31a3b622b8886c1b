//! The traits that the batch loop requires of a filter.

use bytemuck::Pod;

use super::{Cpu, Reduce};

/// The table size up to which a probe is assumed to hit the L3 cache.
const L3_CACHE_BYTES: usize = 4 << 20;

/// Returns whether `table` fits in the L3 cache. Probing a second round for every key then costs
/// less than finding out which keys need it, by a branch that a mixed stream mispredicts or by
/// sorting.
#[inline(always)]
pub(super) fn fits_l3_cache<W>(table: &[W]) -> bool {
    size_of_val(table) <= L3_CACHE_BYTES
}

/// Maps a hash to probes of a table, and tests them.
///
/// A key has one probe in each round, and may be present only if all of them pass. Mark every
/// method `#[inline(always)]`, so that it is compiled for the CPU that the batch loop chose.
pub trait Layout: Copy {
    /// A key's hash, of any width: an integer, or an array of them.
    type Hash: Pod + Default;
    /// The position that a round reads, and the value that it expects.
    type Probe: Copy + Default;
    /// What the table is a slice of: `u8`, unless threads write to it at once.
    type Word;

    /// Whether [`rounds`](Self::rounds) is always 1. The loops for several rounds, two thirds of a
    /// query's code, are then not compiled.
    const IS_SINGLE_ROUND: bool = false;

    /// Returns how many probes a key has. At least one.
    fn rounds(&self) -> u32;

    /// Returns the key's probe in `round`. It must accept any hash, read no table, and be plain
    /// arithmetic if it is to run across SIMD lanes.
    fn locate(&self, reduce: Reduce, hash: Self::Hash, round: u32) -> Self::Probe;

    /// Returns a byte offset in each cache line that testing `probe` reads.
    fn lines(&self, probe: Self::Probe) -> impl IntoIterator<Item = usize>;

    /// Returns whether `probe` passes.
    fn test(&self, cpu: Cpu, table: &[Self::Word], probe: Self::Probe) -> bool;

    /// Returns whether one key may be present. One round is a case of its own so that it compiles
    /// to straight-line code.
    #[inline(always)]
    fn contains(&self, cpu: Cpu, table: &[Self::Word], hash: Self::Hash) -> bool {
        if self.rounds() == 1 {
            return self.test(cpu, table, self.locate(Reduce::SCALAR, hash, 0));
        }
        let first = self.test(cpu, table, self.locate(Reduce::SCALAR, hash, 0));
        if !(first | fits_l3_cache(table)) {
            return false;
        }
        let mut passed = first & self.test(cpu, table, self.locate(Reduce::SCALAR, hash, 1));
        for round in 2..self.rounds() {
            if !passed {
                break;
            }
            passed = self.test(cpu, table, self.locate(Reduce::SCALAR, hash, round));
        }
        passed
    }
}

/// A layout that stores a key by setting bits, so that inserts cannot fail and their order does
/// not matter.
pub trait BitLayout: Layout<Word = u8> {
    /// Makes `probe` pass, and returns whether it failed before.
    fn set(&self, cpu: Cpu, table: &mut [u8], probe: Self::Probe) -> bool;

    /// Returns the same probe in a part of the table that holds it and starts at byte `start`, a
    /// multiple of 64. Threads use it to fill one part each.
    fn relocate(&self, probe: Self::Probe, start: usize) -> Self::Probe;

    /// Adds one key, and returns whether it was certainly new.
    #[inline(always)]
    fn set_all(&self, cpu: Cpu, table: &mut [u8], hash: Self::Hash) -> bool {
        let mut new = self.set(cpu, table, self.locate(Reduce::SCALAR, hash, 0));
        for round in 1..self.rounds() {
            new |= self.set(cpu, table, self.locate(Reduce::SCALAR, hash, round));
        }
        new
    }
}
