//! Locates, tests and removes a key's fingerprint.

use core::hint::select_unpredictable;

use super::bucket::{Buckets, Word};
use crate::raw::{Cpu, Hashing, Layout, Reduce, batch};

/// A key's fingerprint, and the addresses of the two buckets it may be in.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Candidates {
    pub(super) buckets: [u64; 2],
    /// As wide as the addresses, so that a group of these can be stored from vectors.
    fingerprint: u64,
}

impl Candidates {
    #[inline(always)]
    pub(super) fn fingerprint(self) -> u32 {
        self.fingerprint as u32
    }
}

impl<W: Word> Buckets<W> {
    #[inline(always)]
    pub(super) fn candidates(&self, hash: u64) -> Candidates {
        self.locate(Reduce::SCALAR, hash, 0)
    }

    /// Returns the alternate bucket of a fingerprint that is in the bucket `address`.
    ///
    /// The two buckets' numbers sum to an odd number that depends only on the fingerprint, modulo
    /// the even bucket count. So the rule is its own inverse, has no fixed point, and needs no
    /// power of two. The fingerprint is scrambled because sums linear in it would tie each bucket
    /// to a few hundred neighbours, which fill up long before the table does.
    #[inline(always)]
    pub(super) fn alternate_bucket(&self, reduce: Reduce, address: u64, fingerprint: u32) -> u64 {
        let spread = fingerprint.wrapping_mul(0x9e37_79b1);
        let scrambled = (spread ^ (spread >> 16)).wrapping_mul(0x85eb_ca6b);
        let sum = reduce.reduce_range(self.bucket_count, u64::from(scrambled) << 32) | 1;
        let difference = self.address(sum).wrapping_sub(address);
        let wrapped = difference.wrapping_add(self.table_bits);
        select_unpredictable((difference as i64) < 0, wrapped, difference)
    }

    pub(super) fn count(&self, table: &[u8], key: Candidates) -> usize {
        let slots = key
            .buckets
            .map(|address| self.fingerprints(self.read(table, address)));
        slots
            .as_flattened()
            .iter()
            .filter(|&&stored| stored == key.fingerprint())
            .count()
    }

    #[inline(always)]
    pub(super) fn remove(&self, table: &mut [u8], key: Candidates) -> bool {
        let [first, second] = key.buckets;
        let in_first = self.matches(self.peek(table, first), key.fingerprint()) != W::ZERO;
        let address = select_unpredictable(in_first, first, second);
        let bucket = self.read(table, address);
        let matches = self.matches(bucket, key.fingerprint());
        if matches != W::ZERO {
            self.flip(
                table,
                address,
                bucket ^ self.remove_first_match(bucket, matches),
            );
        }
        matches != W::ZERO
    }

    #[inline(always)]
    pub(super) fn remove_many<T: Copy>(
        self,
        cpu: Cpu,
        table: &mut [u8],
        keys: &[T],
        hashing: impl Hashing<T, u64>,
    ) -> usize {
        if batch::is_small_batch(keys.len(), table) {
            let mut removed = 0;
            for &key in keys {
                removed += usize::from(self.remove(table, self.candidates(hashing.hash(key))));
            }
            return removed;
        }
        batch::fold(
            self,
            cpu,
            batch::PrefetchRange::of(table),
            keys,
            hashing,
            0,
            #[inline(always)]
            move |removed, _, _, key| removed + usize::from(self.remove(table, key)),
        )
    }
}

impl<W: Word> Layout for Buckets<W> {
    type Hash = u64;
    type Probe = Candidates;
    type Word = u8;

    const IS_SINGLE_ROUND: bool = true;

    #[inline(always)]
    fn rounds(&self) -> u32 {
        1
    }

    /// Returns the fingerprint and both buckets of `hash`. The bucket comes from what is left of
    /// the hash once the fingerprint is drawn, so the two share no bits at any size. The
    /// fingerprint goes first because the other bucket waits on it. It is never zero, which marks
    /// an empty slot.
    #[inline(always)]
    fn locate(&self, reduce: Reduce, hash: u64, _round: u32) -> Candidates {
        let (reduced, rest) = reduce.split(self.max_fingerprint.into(), hash);
        let first = self.address(reduce.reduce_range(self.bucket_count, rest));
        let fingerprint = reduced + 1;
        Candidates {
            buckets: [
                first,
                self.alternate_bucket(reduce, first, fingerprint as u32),
            ],
            fingerprint,
        }
    }

    #[inline(always)]
    fn lines(&self, key: Candidates) -> impl IntoIterator<Item = usize> {
        let ([a, b], [c, d]) = (
            self.byte_bounds(key.buckets[0]),
            self.byte_bounds(key.buckets[1]),
        );
        [a, b, c, d]
    }

    #[inline(always)]
    fn test(&self, _: Cpu, table: &[u8], key: Candidates) -> bool {
        let first = self.matches(self.peek(table, key.buckets[0]), key.fingerprint());
        let second = self.matches(self.peek(table, key.buckets[1]), key.fingerprint());
        first | second != W::ZERO
    }
}

#[cfg(test)]
mod tests {
    use maybeset_sizing::{CuckooGeometry, Model};

    use super::*;
    use crate::{hash::mix, kinds::tests::check_spread};

    #[test]
    fn the_two_buckets_differ_and_are_mutual_alternates() {
        for (count, width) in [(2, 7), (6, 9), (1_000, 16), ((1 << 33) + 64, 32)] {
            let buckets = Buckets::<u128>::new(CuckooGeometry::new(0, count, width).unwrap());
            for key in (0..10_000)
                .map(mix)
                .chain([u64::MAX])
                .map(|hash| buckets.candidates(hash))
            {
                let [first, second] = key.buckets;
                assert!(first != second && second < buckets.table_bits);
                assert_eq!(
                    buckets.alternate_bucket(Reduce::SCALAR, second, key.fingerprint()),
                    first
                );
                assert!((1..=buckets.max_fingerprint).contains(&key.fingerprint()));
            }
        }
    }

    #[test]
    #[cfg(target_pointer_width = "64")]
    fn probes_cover_a_table_past_32_bit_indices() {
        let geometry = CuckooGeometry::new(1, (1 << 33) + 64, 11).unwrap();
        check_spread(Buckets::<u64>::new(geometry), geometry.bits() / 8 + 16);
    }
}
