//! Filling a filter on several threads.
//!
//! Each thread owns a partition of the table, locates every key, and sets only the probes in its
//! partition. Locating is cheap beside a cache miss, so repeating it costs less than atomic writes
//! or passing probes between threads would.

use rayon::prelude::*;

use crate::{
    Key, KeyType, TableFilter,
    raw::{
        BitLayout, Cpu, Hashing,
        batch::{self, PrefetchRange},
    },
    table_filter::KindLayout,
};

/// The minimum batch that amortises waking a thread.
pub(crate) const KEYS_PER_TASK: usize = 1 << 15;

/// Smaller partitions have too few cache misses to gain from more threads.
const MIN_PARTITION_BYTES: usize = 2 << 20;

/// With more threads, the repeated locating costs more than sharing the cache misses saves.
const MAX_THREADS: usize = 8;

/// The number of keys hashed per pass.
const HASH_BATCH_LEN: usize = 1 << 19;

/// The number of probes that a thread prefetches ahead of the one it sets.
const PREFETCH_DISTANCE: usize = 64;

/// The number of probes that a thread sets at a time.
const SET_BATCH_LEN: usize = 64;

const RING_LEN: usize = (PREFETCH_DISTANCE + SET_BATCH_LEN).next_power_of_two();

/// For [`BitArray`](crate::BitArray), [`Bloom`](crate::Bloom) and
/// [`BlockedBloom`](crate::BlockedBloom).
impl<K: Key + ?Sized, L: KindLayout + BitLayout<Hash = u64>> TableFilter<K, L> {
    /// As [`insert_many`](crate::Filter::insert_many), with the same result, on up to eight
    /// threads of the current rayon pool. A small filter or a short batch gets one thread.
    /// Keys other than integers take up to 4 MiB of scratch.
    pub fn par_insert_many(&mut self, keys: &[K::Ref<'_>]) {
        let (layout, cpu, hashing) = (self.layout, self.metadata.cpu, self.metadata.hashing);
        let table = self.table.bytes_mut();
        let thread_count = (rayon::current_num_threads().min(MAX_THREADS))
            .min(table.len() / MIN_PARTITION_BYTES)
            .min(keys.len() / KEYS_PER_TASK);
        if thread_count < 2 {
            return batch::set(layout, cpu, table, keys, hashing);
        }
        if K::TYPE == KeyType::Int {
            return set_in_partitions(layout, cpu, thread_count, table, keys, hashing);
        }
        // Other keys cost too much to hash on every thread.
        let mut hashes = alloc::vec![0; keys.len().min(HASH_BATCH_LEN)];
        for keys in keys.chunks(HASH_BATCH_LEN) {
            let hashes = &mut hashes[..keys.len()];
            (keys
                .par_chunks(KEYS_PER_TASK)
                .zip(hashes.par_chunks_mut(KEYS_PER_TASK)))
            .for_each(|(keys, hashes)| self.metadata.hash_into(keys, hashes));
            set_in_partitions(layout, cpu, thread_count, table, hashes, |hash| hash);
        }
    }
}

fn set_in_partitions<L: BitLayout + Sync, T: Copy + Sync>(
    layout: L,
    cpu: Cpu,
    thread_count: usize,
    table: &mut [u8],
    keys: &[T],
    hashing: impl Hashing<T, L::Hash> + Sync,
) {
    let table_bytes = table.len();
    // Whole cache lines, so that no probe straddles two partitions.
    let partition_bytes = table_bytes.div_ceil(thread_count).next_multiple_of(64);
    table
        .par_chunks_mut(partition_bytes)
        .enumerate()
        .for_each(|(index, partition)| {
            set_in_partition(
                layout,
                cpu,
                table_bytes,
                index * partition_bytes,
                partition,
                keys,
                hashing,
            );
        });
}

/// Sets those probes of `keys` that lie in `partition`, which starts `start` bytes into the table.
fn set_in_partition<L: BitLayout, T: Copy>(
    layout: L,
    cpu: Cpu,
    table_bytes: usize,
    start: usize,
    partition: &mut [u8],
    keys: &[T],
    hashing: impl Hashing<T, L::Hash>,
) {
    let prefetch_range = PrefetchRange::of(partition);
    let mut pending = [L::Probe::default(); RING_LEN];
    let (ring, table) = (&mut pending, &mut *partition);
    let (head, tail) = batch::fold(
        layout,
        cpu,
        PrefetchRange::disabled(table_bytes),
        keys,
        hashing,
        (0, 0),
        #[inline(always)]
        move |(mut head, mut tail), cpu, _, probe| {
            let offset = layout
                .lines(probe)
                .into_iter()
                .next()
                .unwrap_or(0)
                .wrapping_sub(start);
            let is_in_partition = offset < table.len();
            prefetch_range.prefetch(core::hint::select_unpredictable(is_in_partition, offset, 0));
            ring[tail % RING_LEN] = probe;
            tail += usize::from(is_in_partition);
            if tail - head == PREFETCH_DISTANCE + SET_BATCH_LEN {
                for index in head..head + SET_BATCH_LEN {
                    layout.set(cpu, table, layout.relocate(ring[index % RING_LEN], start));
                }
                head += SET_BATCH_LEN;
            }
            (head, tail)
        },
    );
    for index in head..tail {
        layout.set(
            cpu,
            partition,
            layout.relocate(pending[index % RING_LEN], start),
        );
    }
}
