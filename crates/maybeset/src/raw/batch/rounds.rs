//! Queries on a layout of several rounds, where a key that fails one skips the rest.

use core::cell::Cell;

use bytemuck::Pod;

use super::{
    PrefetchRange,
    pipeline::{Pipeline, for_each_unrolled, next_group},
};
use crate::raw::{Aligned, Cpu, GROUP, Hashing, Layout, Reduce, hash_into};

/// The number of keys that a query takes through all rounds together. Each round stalls for one
/// cache miss as it starts, which a long chunk amortises.
const CHUNK_LEN: usize = 2048;

#[inline(never)]
pub(super) fn test_in_rounds<L: Layout, T: Copy>(
    layout: L,
    cpu: Cpu,
    table: &[L::Word],
    keys: &[T],
    hashing: impl Hashing<T, L::Hash>,
    hits: &mut [bool],
) {
    cpu.run(
        #[inline(always)]
        move |cpu| {
            let mut pipeline = Pipeline::new(layout, cpu, PrefetchRange::of(table));
            let matches = &mut Aligned(MatchList::new()).0;
            for (keys, hits) in keys.chunks(CHUNK_LEN).zip(hits.chunks_mut(CHUNK_LEN)) {
                hits.fill(false);
                for &index in matches.retain_matches(&mut pipeline, table, keys, hashing) {
                    hits[usize::from(index)] = true;
                }
            }
        },
    );
}

/// The keys of a chunk that have passed every round so far.
struct MatchList<H> {
    hashes: [H; CHUNK_LEN],
    indices: [u16; CHUNK_LEN],
    passed: [bool; CHUNK_LEN],
}

impl<H: Pod + Default> MatchList<H> {
    #[inline(always)]
    fn new() -> Self {
        Self {
            hashes: [H::default(); CHUNK_LEN],
            indices: [0; CHUNK_LEN],
            passed: [false; CHUNK_LEN],
        }
    }

    /// Returns the indices of the keys that pass every round.
    #[inline(always)]
    fn retain_matches<L: Layout<Hash = H>, T: Copy>(
        &mut self,
        pipeline: &mut Pipeline<L>,
        table: &[L::Word],
        keys: &[T],
        hashing: impl Hashing<T, H>,
    ) -> &[u16] {
        let locator = pipeline.locator;
        let (layout, cpu) = (locator.layout, locator.cpu);
        for (slot, index) in self.indices[..keys.len()].iter_mut().zip(0..) {
            *slot = index;
        }
        let mut len = keys.len();
        for round in 0..layout.rounds() {
            let hashes = Cell::from_mut(&mut self.hashes[..]).as_slice_of_cells();
            let passed = Cell::from_mut(&mut self.passed[..]).as_slice_of_cells();
            let mut group = 0..0;
            pipeline.run(
                #[inline(always)]
                |probes| {
                    group = next_group(&group, len);
                    if !group.is_empty() {
                        let hashes = &hashes[group.start..][..GROUP];
                        if round == 0 {
                            hash_into(&keys[group.start..], hashing, hashes);
                        }
                        locator.locate(hashes, round, probes);
                    }
                    &passed[group.clone()]
                },
                #[inline(always)]
                |passed, probe| passed.set(layout.test(cpu, table, probe)),
            );
            len = compact(
                cpu,
                &mut self.hashes,
                &mut self.indices,
                &self.passed[..len],
            );
        }
        &self.indices[..len]
    }
}

/// Moves the hashes and indices that `keep` flags to the front of their lists, in order, and
/// returns how many they are.
///
/// It does not branch on the flags. That branch is what makes a single-key query slow: whether a
/// bit is set is unpredictable.
#[inline(always)]
pub(crate) fn compact<H: Pod>(
    cpu: Cpu,
    hashes: &mut [H],
    indices: &mut [u16],
    keep: &[bool],
) -> usize {
    let (hashes, indices) = (&mut hashes[..keep.len()], &mut indices[..keep.len()]);
    let (done, mut kept) = cpu.compress(hashes, keep);
    cpu.compress(indices, &keep[..done]);
    for_each_unrolled(
        keep.len() - done,
        #[inline(always)]
        |step| {
            let index = done + step;
            (hashes[kept], indices[kept]) = (hashes[index], indices[index]);
            kept += usize::from(keep[index]);
        },
    );
    kept
}

/// A layout of two rounds, as one.
#[derive(Clone, Copy)]
pub(super) struct BothRounds<L>(pub(super) L);

impl<L: Layout> Layout for BothRounds<L> {
    type Hash = L::Hash;
    type Probe = (L::Probe, L::Probe);
    type Word = L::Word;

    #[inline(always)]
    fn rounds(&self) -> u32 {
        1
    }

    #[inline(always)]
    fn locate(&self, reduce: Reduce, hash: L::Hash, _round: u32) -> Self::Probe {
        (
            self.0.locate(reduce, hash, 0),
            self.0.locate(reduce, hash, 1),
        )
    }

    #[inline(always)]
    fn lines(&self, (first, second): Self::Probe) -> impl IntoIterator<Item = usize> {
        self.0.lines(first).into_iter().chain(self.0.lines(second))
    }

    #[inline(always)]
    fn test(&self, cpu: Cpu, table: &[L::Word], (first, second): Self::Probe) -> bool {
        self.0.test(cpu, table, first) & self.0.test(cpu, table, second)
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;
    use core::fmt::Debug;

    use super::*;
    use crate::hash::mix;

    fn check<H: Pod + PartialEq + Debug>(hash: fn(u16) -> H) {
        for cpu in Cpu::available() {
            for (len, eighths) in (0..200).zip((0..=8).cycle()) {
                let keep = Vec::from_iter((0..len).map(|index| mix(index.into()) % 8 < eighths));
                let (mut hashes, mut indices): (Vec<_>, Vec<_>) =
                    (0..len).map(|index| (hash(index), index)).unzip();
                let kept = compact(cpu, &mut hashes, &mut indices, &keep);
                let expected = (0..len).filter(|&index| keep[usize::from(index)]);
                assert_eq!(indices[..kept], Vec::from_iter(expected.clone()));
                assert_eq!(hashes[..kept], Vec::from_iter(expected.map(hash)));
            }
        }
    }

    #[test]
    fn compacting_keeps_the_flagged_hashes_in_order_at_every_width() {
        check(|index| !index);
        check(|index| mix(index.into()));
        check(|index| [mix(index.into()), index.into()]);
        check(|index| [index, !index, index + 1]);
    }
}
