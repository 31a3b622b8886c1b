//! The one loop that hashes ahead, prefetches and probes, for any [`Layout`].
//!
//! Keys move through it in groups. Hashing and locating a group is plain arithmetic, which the
//! compiler spreads across SIMD lanes. Only then does scalar code touch the table, and while it
//! probes one group it prefetches the next.
//!
//! The loops are never inlined, or a call with a few keys would set up their large stack frames.

mod pipeline;
mod prefetch_range;
mod rounds;

use core::cell::Cell;

pub use self::prefetch_range::PrefetchRange;
pub(crate) use self::rounds::compact;
use self::{
    pipeline::Pipeline,
    rounds::{BothRounds, test_in_rounds},
};

use super::{BitLayout, Cpu, Hashing, Layout, Reduce, layout::fits_l3_cache};

/// Returns whether `keys` keys are too few to amortise the loop's setup. The threshold is lower for
/// a table that misses the cache.
#[inline]
pub(crate) fn is_small_batch<W>(keys: usize, table: &[W]) -> bool {
    keys < if PrefetchRange::of(table).is_enabled() {
        16
    } else {
        40
    }
}

#[inline]
#[track_caller]
pub(crate) fn assert_one_hit_per_key(keys: usize, hits: usize) {
    assert!(
        keys == hits,
        "{keys} keys need {keys} results, but `hits` has length {hits}"
    );
}

/// Sets `hits` by calling `contains` on one key at a time.
#[inline(always)]
pub(crate) fn query_each<T: Copy>(keys: &[T], hits: &mut [bool], contains: impl Fn(T) -> bool) {
    for (&key, hit) in keys.iter().zip(hits) {
        *hit = contains(key);
    }
}

/// Sets `hits[i]` to whether `keys[i]` passes every round.
///
/// # Panics
///
/// If `keys` and `hits` differ in length.
#[inline]
#[track_caller]
pub fn contains<L: Layout, T: Copy>(
    layout: L,
    cpu: Cpu,
    table: &[L::Word],
    keys: &[T],
    hashing: impl Hashing<T, L::Hash>,
    hits: &mut [bool],
) {
    assert_one_hit_per_key(keys.len(), hits.len());
    // Many rounds cost about three times as much to set up.
    if is_small_batch(keys.len() / if layout.rounds() > 2 { 3 } else { 1 }, table) {
        if keys.len() > 2 && !fits_l3_cache(table) {
            prefetch_first_rounds(layout, PrefetchRange::of(table), keys, hashing);
        }
        return query_each(
            keys,
            hits,
            #[inline(always)]
            |key| layout.contains(cpu.for_single_key(), table, hashing.hash(key)),
        );
    }
    if L::IS_SINGLE_ROUND {
        return test_once(layout, cpu, table, keys, hashing, hits);
    }
    match layout.rounds() {
        1 => test_once(layout, cpu, table, keys, hashing, hits),
        2 if fits_l3_cache(table) => test_once(BothRounds(layout), cpu, table, keys, hashing, hits),
        _ => test_in_rounds(layout, cpu, table, keys, hashing, hits),
    }
}

/// Starts the cache misses of a few keys together. Most absent keys fail within two rounds.
#[inline(never)]
fn prefetch_first_rounds<L: Layout, T: Copy>(
    layout: L,
    prefetch_range: PrefetchRange,
    keys: &[T],
    hashing: impl Hashing<T, L::Hash>,
) {
    for hash in keys.iter().map(|&key| hashing.hash(key)) {
        for round in 0..layout.rounds().min(2) {
            let lines = layout.lines(layout.locate(Reduce::SCALAR, hash, round));
            lines
                .into_iter()
                .for_each(|offset| prefetch_range.prefetch(offset));
        }
    }
}

#[inline(never)]
fn test_once<L: Layout, T: Copy>(
    layout: L,
    cpu: Cpu,
    table: &[L::Word],
    keys: &[T],
    hashing: impl Hashing<T, L::Hash>,
    hits: &mut [bool],
) {
    let hits = Cell::from_mut(hits).as_slice_of_cells();
    cpu.run(
        #[inline(always)]
        move |cpu| {
            Pipeline::new(layout, cpu, PrefetchRange::of(table)).visit(
                keys,
                hashing,
                |group| &hits[group],
                #[inline(always)]
                |hit, probe| hit.set(layout.test(cpu, table, probe)),
            );
        },
    );
}

/// Sets the bits of every key.
#[inline]
pub fn set<L: BitLayout, T: Copy>(
    layout: L,
    cpu: Cpu,
    table: &mut [u8],
    keys: &[T],
    hashing: impl Hashing<T, L::Hash>,
) {
    if is_small_batch(keys.len(), table) {
        return keys
            .iter()
            .for_each(|&key| _ = layout.set_all(cpu.for_single_key(), table, hashing.hash(key)));
    }
    visit(
        layout,
        cpu,
        PrefetchRange::of(table),
        keys,
        hashing,
        #[inline(always)]
        move |cpu, _, probe| {
            layout.set(cpu, table, probe);
        },
    );
}

/// Calls `action` with each probe of each key, and the key's index. Within a round, keys come in
/// order. Mark `action` `#[inline(always)]`.
#[inline]
pub fn visit<L: Layout, T: Copy>(
    layout: L,
    cpu: Cpu,
    prefetch_range: PrefetchRange,
    keys: &[T],
    hashing: impl Hashing<T, L::Hash>,
    mut action: impl FnMut(Cpu, usize, L::Probe),
) {
    fold(
        layout,
        cpu,
        prefetch_range,
        keys,
        hashing,
        (),
        #[inline(always)]
        move |(), cpu, index, probe| action(cpu, index, probe),
    );
}

/// As [`visit`], passing a state from each call to the next. Unlike a captured variable, it stays
/// in registers.
#[inline(never)]
pub fn fold<L: Layout, T: Copy, S: Copy>(
    layout: L,
    cpu: Cpu,
    prefetch_range: PrefetchRange,
    keys: &[T],
    hashing: impl Hashing<T, L::Hash>,
    state: S,
    action: impl FnMut(S, Cpu, usize, L::Probe) -> S,
) -> S {
    cpu.run(
        #[inline(always)]
        move |cpu| {
            // As locals, these cannot be changed by a write to the table, so need no reloading.
            let (mut state, mut action) = (state, action);
            Pipeline::new(layout, cpu, prefetch_range).visit(
                keys,
                hashing,
                |group| group,
                #[inline(always)]
                |index, probe| state = action(state, cpu, index, probe),
            );
            state
        },
    )
}
