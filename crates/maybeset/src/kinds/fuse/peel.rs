//! Solves for a fuse filter's slots.
//!
//! A slot that only one key uses can be set last, to whatever that key needs. Peeling such keys
//! off frees other slots in turn, and the slots are then set in the reverse order. All three
//! passes go through the batch loop, which overlaps their cache misses.

use core::cell::Cell;

use super::{FuseLayout, load};
use crate::{
    Error,
    raw::{
        Cpu, Layout, Reduce, Table,
        batch::{self, PrefetchRange},
    },
    table_filter::KindLayout,
};

/// The maximum number of queued slots that are peeled in one batch.
const BATCH_LEN: usize = 2048;

/// Returns the table for distinct `hashes`, or `None` if some keys cannot be peeled.
pub(super) fn solve(cpu: Cpu, layout: FuseLayout, hashes: &[u64]) -> Result<Option<Table>, Error> {
    let slots = layout.geometry.slots();
    let mut counters = Table::zeroed(8 * slots)?;
    let mut order = Table::zeroed(4 * (slots + 1))?;
    let (counters, order) = (counters.cast_mut(), order.cast_mut());

    count_keys(cpu, layout, hashes, counters);
    let peeled = peel(cpu, layout, hashes, counters, order);
    if peeled < hashes.len() {
        return Ok(None);
    }
    let mut table = Table::zeroed(layout.table_bytes())?;
    order[..peeled].reverse();
    assign(cpu, layout, counters, &order[..peeled], table.bytes_mut());
    Ok(Some(table))
}

/// Locates a key in the table of counters, which has a `u64` for each slot.
///
/// The low half of a counter counts the slot's keys and the high half sums their indices, so a
/// counter of one key names it.
#[derive(Clone, Copy)]
struct CounterLayout(FuseLayout);

#[derive(Clone, Copy, Default)]
struct Edge {
    slots: [u64; 3],
    hash: u64,
}

impl Layout for CounterLayout {
    type Hash = u64;
    type Probe = Edge;
    type Word = u64;

    #[inline(always)]
    fn rounds(&self) -> u32 {
        1
    }

    #[inline(always)]
    fn locate(&self, reduce: Reduce, hash: u64, _round: u32) -> Edge {
        Edge {
            slots: self.0.slots(reduce, self.0.remix_for_retry(hash)),
            hash,
        }
    }

    #[inline(always)]
    fn lines(&self, edge: Edge) -> impl IntoIterator<Item = usize> {
        edge.slots.map(|slot| 8 * slot as usize)
    }

    /// Returns whether the key can be peeled.
    fn test(&self, _: Cpu, counters: &[u64], edge: Edge) -> bool {
        edge.slots
            .iter()
            .any(|&slot| has_one_key(counters[slot as usize]))
    }
}

#[inline(always)]
fn has_one_key(counter: u64) -> bool {
    counter as u32 == 1
}

fn count_keys(cpu: Cpu, layout: FuseLayout, hashes: &[u64], counters: &mut [u64]) {
    batch::visit(
        CounterLayout(layout),
        cpu,
        PrefetchRange::of(counters),
        hashes,
        |hash| hash,
        #[inline(always)]
        move |_, index, edge| {
            for slot in edge.slots {
                let counter = &mut counters[slot as usize];
                *counter = counter.wrapping_add((index as u64) << 32 | 1);
            }
        },
    );
}

/// Lists in `order` the slot that each key is peeled from, and returns how many were. The counter
/// of such a slot is replaced by its key's hash.
///
/// Peeling proceeds inward from the sparse ends of the table. The next segment is scanned only when
/// the queue is short, which keeps the working set in cache.
fn peel(
    cpu: Cpu,
    layout: FuseLayout,
    hashes: &[u64],
    counters: &mut [u64],
    order: &mut [u32],
) -> usize {
    let prefetch_range = PrefetchRange::of(counters);
    let counters = Cell::from_mut(counters).as_slice_of_cells();
    let length = layout.geometry.segment_length() as usize;
    let mut batch = [0; BATCH_LEN];
    // `order[..peeled]` is the result so far, and `order[head..tail]` the queue. A slot joins it
    // once, when it has been scanned and has one key, and may lose that key while it waits.
    let (mut peeled, mut head, mut tail, mut scanned) = (0, 0, 0, 0);
    loop {
        while tail - head < BATCH_LEN / 8 && scanned < counters.len() {
            for (slot, counter) in (scanned..).zip(&counters[scanned..scanned + length]) {
                order[tail] = slot as u32;
                tail += usize::from(has_one_key(counter.get()));
            }
            scanned += length;
        }
        if head == tail {
            return peeled;
        }
        let batch = &mut batch[..BATCH_LEN.min(tail - head)];
        batch.copy_from_slice(&order[head..][..batch.len()]);
        head += batch.len();
        let (batch, order) = (&*batch, &mut *order);
        (peeled, tail) = batch::fold(
            CounterLayout(layout),
            cpu,
            prefetch_range,
            batch,
            move |slot| hashes[(counters[slot as usize].get() >> 32) as usize],
            (peeled, tail),
            #[inline(always)]
            move |(peeled, mut tail), _, index, edge| {
                // A slot that lost its key has a counter of zero, so these writes do not affect the
                // result. That is cheaper than a branch.
                let peeled_slot = batch[index];
                let counter = counters[peeled_slot as usize].get();
                for slot in edge.slots.map(|slot| slot as usize) {
                    let remaining = counters[slot].get().wrapping_sub(counter);
                    counters[slot].set(remaining);
                    order[tail] = slot as u32;
                    tail += usize::from(has_one_key(remaining) & (slot < scanned) & (counter != 0));
                }
                counters[peeled_slot as usize].set(edge.hash);
                order[peeled] = peeled_slot;
                (peeled + usize::from(counter != 0), tail)
            },
        );
    }
}

fn assign(cpu: Cpu, layout: FuseLayout, hash_by_slot: &[u64], order: &[u32], table: &mut [u8]) {
    batch::visit(
        layout,
        cpu,
        PrefetchRange::of(table),
        order,
        move |slot| hash_by_slot[slot as usize],
        #[inline(always)]
        move |_, index, triple| {
            let start = layout.start_of(order[index].into());
            let word = load(table, start) | u64::from(layout.residue(table, triple)) << (start % 8);
            table[(start / 8) as usize..][..8].copy_from_slice(&word.to_le_bytes());
        },
    );
}
