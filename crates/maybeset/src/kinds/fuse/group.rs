//! Puts hashes roughly in order and drops duplicates.
//!
//! Order keeps the build's work in cache, and a duplicate would make every attempt fail.

use crate::{
    Error,
    distinct::deduplicate,
    raw::{Cpu, Table},
};

/// A group this size and its set of seen hashes fit the L1 cache.
const GROUP_KEYS: usize = 512;

/// More groups than this would evict each other's open cache lines while being filled.
const MAX_GROUPS: usize = 4096;

/// Takes a table of `len` hashes, and returns a table of the distinct ones, grouped by the high
/// bits of their `order`, with their number.
pub(super) fn group_distinct(
    cpu: Cpu,
    hashes: Table,
    len: usize,
    order: impl Fn(u64) -> u64,
) -> Result<(Table, usize), Error> {
    let groups = (len / GROUP_KEYS).next_power_of_two().clamp(2, MAX_GROUPS);
    let shift = u64::BITS - groups.ilog2();
    let mut table = Table::zeroed(8 * len as u64)?;
    let mut ends = Table::zeroed((groups * size_of::<usize>()) as u64)?;
    let ends = ends.cast_mut::<usize>();
    let grouped = table.cast_mut::<u64>();
    cpu.run(
        #[inline(always)]
        |_| {
            scatter(
                &hashes.cast()[..len],
                |hash| (order(hash) >> shift) as usize,
                grouped,
                ends,
            )
        },
    );
    drop(hashes);

    let mut seen = Table::zeroed(4 * (8 * len / groups).next_power_of_two() as u64)?;
    let (mut start, mut kept) = (0, 0);
    for &mut end in ends {
        let distinct = deduplicate(&mut grouped[start..end], seen.cast_mut());
        if kept < start {
            grouped.copy_within(start..start + distinct, kept);
        }
        (start, kept) = (end, kept + distinct);
    }
    Ok((table, kept))
}

/// Counting-sorts `hashes` into `grouped`, and stores each group's end index in `ends`.
#[inline(always)]
fn scatter(
    hashes: &[u64],
    group_of: impl Fn(u64) -> usize,
    grouped: &mut [u64],
    ends: &mut [usize],
) {
    for &hash in hashes {
        ends[group_of(hash)] += 1;
    }
    let mut start = 0;
    for end in ends.iter_mut() {
        start += core::mem::replace(end, start);
    }
    for &hash in hashes {
        let end = &mut ends[group_of(hash)];
        grouped[*end] = hash;
        *end += 1;
    }
}

#[cfg(test)]
mod tests {
    use alloc::{collections::BTreeSet, vec::Vec};

    use super::*;
    use crate::hash::mix;

    fn check(hashes: &[u64]) {
        let mut table = Table::zeroed(8 * hashes.len() as u64).unwrap();
        table.cast_mut().copy_from_slice(hashes);
        let (table, len) = group_distinct(Cpu::detect(), table, hashes.len(), |hash| hash).unwrap();
        let mut actual = table.cast::<u64>()[..len].to_vec();
        actual.sort_unstable();
        assert_eq!(
            actual,
            Vec::from_iter(BTreeSet::from_iter(hashes.iter().copied()))
        );
    }

    #[test]
    fn keeps_each_hash_once() {
        check(&[]);
        check(&[0, 0, u64::MAX, 0]);
        check(&Vec::from_iter((0..30_000).map(|key| mix(key % 7_000))));
    }

    #[test]
    fn handles_all_hashes_in_one_group() {
        check(&Vec::from_iter((0..60_000).map(|hash| hash % 50_000)));
    }
}
