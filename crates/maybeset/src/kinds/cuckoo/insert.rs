//! Insertion, with eviction when both buckets are full.

use core::hint::select_unpredictable;

use super::{
    bucket::{Buckets, SLOTS, Word},
    probe::Candidates,
};
use crate::raw::{Cpu, Hashing, Reduce, batch};

/// Returns the number of buckets within `moves` evictions of a key's two buckets.
const fn count_reachable(moves: u32) -> usize {
    2 * (SLOTS.pow(moves + 1) - 1) / (SLOTS - 1)
}

/// The number of keys stored before their evictions are processed.
const CHUNK_LEN: usize = 1024;

/// Smaller batches are inserted one key at a time. The stored bytes depend on this value, so it
/// does not vary with the table's size.
const MIN_BATCH_LEN: usize = 24;

/// How many evictions ahead the alternate buckets are prefetched.
const EVICTION_PREFETCH_DISTANCE: usize = 8;

impl<W: Word> Buckets<W> {
    /// Stores a fingerprint, or changes nothing and returns `false`.
    #[inline(always)]
    pub(super) fn insert(&self, table: &mut [u8], key: Candidates) -> bool {
        self.store_if_free(table, key) || self.store_by_evicting(table, key)
    }

    /// Stores a fingerprint in the emptier of its buckets, if that has a free slot. It is
    /// branchless, and balancing the buckets delays the first evictions.
    #[inline(always)]
    fn store_if_free(&self, table: &mut [u8], key: Candidates) -> bool {
        let [first, second] = key.buckets;
        let (in_first, in_second) = (self.read(table, first), self.read(table, second));
        let select_change = |chosen: bool, bucket: W| {
            let change = bucket ^ self.push_fingerprint(bucket, key.fingerprint());
            select_unpredictable(chosen & self.has_free_slot(bucket), change, W::ZERO)
        };
        // Both are written, at least one with no change. A store whose address waited on the loads
        // would stall the loads of the keys behind it.
        self.flip(table, first, select_change(in_first <= in_second, in_first));
        self.flip(
            table,
            second,
            select_change(in_first > in_second, in_second),
        );
        self.has_free_slot(in_first) | self.has_free_slot(in_second)
    }

    /// Evicts a fingerprint to free a slot in one of two full buckets. Nearly every search ends
    /// within three moves, and needs no allocation.
    #[inline(never)]
    fn store_by_evicting(&self, table: &mut [u8], key: Candidates) -> bool {
        self.search(table, key, &mut [0; count_reachable(2)])
            || (self.count(table, key) < 2 * SLOTS
                && self.search(table, key, &mut alloc::vec![0; count_reachable(6)]))
    }

    /// Searches breadth first for the shortest chain of moves that ends in a free slot, and only
    /// then makes them, so that a failure changes nothing. A shortest chain visits no bucket twice.
    ///
    /// `tree` lists full buckets: the key's two, and from `2 + 4i` on, the alternate buckets of the
    /// four fingerprints in bucket `i`.
    #[inline(always)]
    fn search(&self, table: &mut [u8], key: Candidates, tree: &mut [u64]) -> bool {
        tree[..2].copy_from_slice(&key.buckets);
        for node in 0..tree.len() {
            let alternates = self.find_alternates(table, tree[node]);
            let mut free = 0u32;
            for (slot, &alternate) in alternates.iter().enumerate() {
                free |= u32::from(self.has_free_slot(self.read(table, alternate))) << slot;
            }
            if free != 0 {
                let slot = free.trailing_zeros() as usize % SLOTS;
                self.shift_chain(table, tree, node, slot, alternates[slot], key.fingerprint());
                return true;
            }
            let first_child = 2 + SLOTS * node;
            if let Some(children) = tree.get_mut(first_child..first_child + SLOTS) {
                children.copy_from_slice(&alternates);
            }
        }
        false
    }

    /// Returns the alternate bucket of each fingerprint in bucket `address`.
    #[inline(always)]
    fn find_alternates(&self, table: &[u8], address: u64) -> [u64; SLOTS] {
        let bucket = self.read(table, address);
        let mut alternates = [0; SLOTS];
        for (slot, alternate) in alternates.iter_mut().enumerate() {
            *alternate =
                self.alternate_bucket(Reduce::SCALAR, address, self.fingerprint(bucket, slot));
        }
        alternates
    }

    /// Moves the fingerprint in `slot` of `node` out to the bucket `free`, fills each gap from the
    /// node's parent, and puts `fingerprint` in the last.
    #[inline(always)]
    fn shift_chain(
        &self,
        table: &mut [u8],
        tree: &[u64],
        mut node: usize,
        mut slot: usize,
        free: u64,
        fingerprint: u32,
    ) {
        let evicted = self.fingerprint(self.read(table, tree[node]), slot);
        let bucket = self.read(table, free);
        self.flip(table, free, bucket ^ self.push_fingerprint(bucket, evicted));
        while let Some(child) = node.checked_sub(2) {
            let (parent, parent_slot) = (child / SLOTS, child % SLOTS);
            let moved = self.fingerprint(self.read(table, tree[parent]), parent_slot);
            self.replace(table, tree[node], slot, moved);
            (node, slot) = (parent, parent_slot);
        }
        self.replace(table, tree[node], slot, fingerprint);
    }

    /// Stores keys up to the first that does not fit, and returns how many that was.
    pub(super) fn insert_many<T: Copy>(
        self,
        cpu: Cpu,
        table: &mut [u8],
        keys: &[T],
        hashing: impl Hashing<T, u64>,
    ) -> usize {
        let mut inserted = 0;
        for chunk in keys.chunks(CHUNK_LEN) {
            let is_small = chunk.len() < MIN_BATCH_LEN;
            let stored = if is_small {
                0
            } else {
                self.insert_chunk(cpu, table, chunk, hashing)
            };
            // Later keys may have taken the slot that the first rejected one needed, so the rest go
            // one at a time.
            let retried = (chunk[stored..].iter())
                .take_while(|&&key| self.insert(table, self.candidates(hashing.hash(key))))
                .count();
            inserted += stored + retried;
            if stored + retried < chunk.len() {
                break;
            }
        }
        inserted
    }

    /// Stores a prefix of `keys`, and returns its length.
    ///
    /// Keys that find both buckets full are deferred. That keeps an unpredictable branch out of the
    /// first pass, and lets the second overlap the misses of many evictions.
    fn insert_chunk<T: Copy>(
        self,
        cpu: Cpu,
        table: &mut [u8],
        keys: &[T],
        hashing: impl Hashing<T, u64>,
    ) -> usize {
        let prefetch_range = batch::PrefetchRange::of(table);
        let locate = |index: usize| self.candidates(hashing.hash(keys[index]));
        let mut deferred = [0u16; CHUNK_LEN];
        let (slots, buckets) = (&mut deferred, &mut *table);
        let count = batch::fold(
            self,
            cpu,
            prefetch_range,
            keys,
            hashing,
            0,
            #[inline(always)]
            move |count, _, index, key| {
                slots[count % CHUNK_LEN] = index as u16;
                count + usize::from(!self.store_if_free(buckets, key))
            },
        );

        let deferred = &deferred[..count];
        let prefetch_count = if prefetch_range.is_enabled() {
            count
        } else {
            0
        };
        let mut upcoming = deferred[..prefetch_count].iter();
        let prefetch_alternates = |table: &[u8], &index: &u16| {
            for address in locate(index.into()).buckets {
                let alternates = self
                    .find_alternates(table, address)
                    .map(|alternate| self.byte_bounds(alternate));
                alternates
                    .as_flattened()
                    .iter()
                    .for_each(|&offset| prefetch_range.prefetch(offset));
            }
        };
        upcoming
            .by_ref()
            .take(EVICTION_PREFETCH_DISTANCE)
            .for_each(|index| prefetch_alternates(table, index));
        for &index in deferred {
            if let Some(upcoming) = upcoming.next() {
                prefetch_alternates(table, upcoming);
            }
            if !self.store_by_evicting(table, locate(index.into())) {
                for later in usize::from(index) + 1..keys.len() {
                    if deferred.binary_search(&(later as u16)).is_err() {
                        self.remove(table, locate(later));
                    }
                }
                return index.into();
            }
        }
        keys.len()
    }
}
