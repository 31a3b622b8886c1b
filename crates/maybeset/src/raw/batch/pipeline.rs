//! Processes one group of probes while it prefetches the next.

use core::{cell::Cell, ops::Range};

use super::PrefetchRange;
use crate::raw::{Aligned, Cpu, GROUP, Hashing, Layout, Reduce, hash_into};

/// What an action receives for each key in a group: its index, or the cell for its result.
pub(super) trait Tags {
    type Tag;

    fn len(&self) -> usize;
    fn get(&self, index: usize) -> Self::Tag;
}

impl Tags for Range<usize> {
    type Tag = usize;

    #[inline(always)]
    fn len(&self) -> usize {
        self.end - self.start
    }

    #[inline(always)]
    fn get(&self, index: usize) -> usize {
        self.start + index
    }
}

impl<'a, T> Tags for &'a [T] {
    type Tag = &'a T;

    #[inline(always)]
    fn len(&self) -> usize {
        <[T]>::len(self)
    }

    #[inline(always)]
    fn get(&self, index: usize) -> &'a T {
        &self[index]
    }
}

pub(super) struct Pipeline<L: Layout> {
    pub(super) locator: Locator<L>,
    /// The group being probed and the one being prefetched, in either order.
    probes: Aligned<[[L::Probe; GROUP]; 2]>,
}

impl<L: Layout> Pipeline<L> {
    #[inline(always)]
    pub(super) fn new(layout: L, cpu: Cpu, prefetch_range: PrefetchRange) -> Self {
        Self {
            locator: Locator {
                layout,
                cpu,
                prefetch_range,
            },
            probes: Aligned([[L::Probe::default(); GROUP]; 2]),
        }
    }

    /// Takes each group of keys through every round. `tags` gives what `action` needs to know
    /// of the keys in a range.
    #[inline(always)]
    pub(super) fn visit<T: Copy, G: Tags>(
        &mut self,
        keys: &[T],
        hashing: impl Hashing<T, L::Hash>,
        tags: impl Fn(Range<usize>) -> G,
        action: impl FnMut(G::Tag, L::Probe),
    ) {
        let locator = self.locator;
        let hashes = &Aligned([L::Hash::default(); GROUP].map(Cell::new)).0;
        let (mut group, mut round) = (0..0, locator.layout.rounds());
        self.run(
            #[inline(always)]
            |probes| {
                if round == locator.layout.rounds() {
                    (group, round) = (next_group(&group, keys.len()), 0);
                    hash_into(&keys[group.start..], hashing, hashes);
                }
                if !group.is_empty() {
                    locator.locate(hashes, round, probes);
                }
                round += 1;
                tags(group.clone())
            },
            action,
        );
    }

    /// Calls `action` on the probes of one group after another. `locate` fills in a group's probes
    /// and returns a tag for each, or none when it is done.
    #[inline(always)]
    pub(super) fn run<G: Tags>(
        &mut self,
        mut locate: impl FnMut(&mut [L::Probe; GROUP]) -> G,
        mut action: impl FnMut(G::Tag, L::Probe),
    ) {
        let Locator {
            layout,
            prefetch_range,
            ..
        } = self.locator;
        let prefetch = |probe: &L::Probe| {
            layout
                .lines(*probe)
                .into_iter()
                .for_each(|offset| prefetch_range.prefetch(offset));
        };
        let [mut current, mut next] = self.probes.0.each_mut();
        let mut current_tags = None::<G>;
        loop {
            let next_tags = locate(next);
            match current_tags {
                Some(tags) if !prefetch_range.is_enabled() => {
                    for_each_unrolled(
                        tags.len().min(GROUP),
                        #[inline(always)]
                        |index| action(tags.get(index), current[index]),
                    );
                }
                Some(tags) => {
                    for index in 0..tags.len().min(GROUP) {
                        prefetch(&next[index]);
                        action(tags.get(index), current[index]);
                    }
                }
                None if !prefetch_range.is_enabled() => {}
                None => next.iter().take(next_tags.len()).for_each(prefetch),
            }
            if next_tags.len() == 0 {
                return;
            }
            current_tags = Some(next_tags);
            core::mem::swap(&mut current, &mut next);
        }
    }
}

/// Calls `step` on `0..len`, unrolled by four. A loop of one short step takes half as long again if
/// it happens to straddle a cache line.
#[inline(always)]
pub(super) fn for_each_unrolled(len: usize, mut step: impl FnMut(usize)) {
    let mut index = 0;
    while index + 4 <= len {
        for index in [index, index + 1, index + 2, index + 3] {
            step(index);
        }
        index += 4;
    }
    for index in index..len {
        step(index);
    }
}

#[inline(always)]
pub(super) fn next_group(group: &Range<usize>, len: usize) -> Range<usize> {
    group.end..len.min(group.end + GROUP)
}

#[derive(Clone, Copy)]
pub(super) struct Locator<L> {
    pub(super) layout: L,
    pub(super) cpu: Cpu,
    prefetch_range: PrefetchRange,
}

impl<L: Layout> Locator<L> {
    /// Locates a whole group even if fewer keys are left, since a loop of fixed length needs no
    /// scalar tail. Stale hashes give probes that are never tested.
    #[inline(always)]
    pub(super) fn locate(
        self,
        hashes: &[Cell<L::Hash>],
        round: u32,
        probes: &mut [L::Probe; GROUP],
    ) {
        // Each arm is compiled for its constants. A layout's first round is often its simplest.
        match (
            Reduce::can_use_narrow(self.cpu, self.prefetch_range.bytes),
            round,
        ) {
            (true, 0) => self.locate_by(Reduce::NARROW, hashes, 0, probes),
            (true, _) => self.locate_by(Reduce::NARROW, hashes, round, probes),
            (false, _) => self.locate_by(Reduce::SCALAR, hashes, round, probes),
        }
    }

    #[inline(always)]
    fn locate_by(
        self,
        reduce: Reduce,
        hashes: &[Cell<L::Hash>],
        round: u32,
        probes: &mut [L::Probe; GROUP],
    ) {
        for (probe, hash) in probes.iter_mut().zip(&hashes[..GROUP]) {
            *probe = self.layout.locate(reduce, hash.get(), round);
        }
    }
}
