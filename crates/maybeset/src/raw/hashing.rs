//! How the batch loop turns keys into hashes.

use core::{cell::Cell, ops::Range};

use super::{line::LINE_BYTES, prefetch};

/// The keys that the batch loop hashes and locates together, which is also how far ahead the bytes
/// of keys and of the table are prefetched.
pub(super) const GROUP: usize = 64;

/// Which keys are prefetched if they lie in the slice itself, as integers do. The batch loop reads a
/// group of them in a burst and then pauses, which the CPU's own prefetcher follows badly.
const INLINE_PREFETCH_RANGE: Range<usize> = 4 * GROUP..5 * GROUP;

/// A hash function from keys `T` to hashes `H`. Any `Fn(T) -> H + Copy` is one.
pub trait Hashing<T, H>: Copy {
    /// Returns the key's hash.
    fn hash(&self, key: T) -> H;

    /// Returns where the memory that hashing `key` reads begins, if it is behind a pointer.
    #[inline(always)]
    fn address(&self, _key: T) -> Option<*const u8> {
        None
    }
}

impl<T, H, F: Fn(T) -> H + Copy> Hashing<T, H> for F {
    #[inline(always)]
    fn hash(&self, key: T) -> H {
        self(key)
    }
}

/// Fills `hashes` from the start of `keys`, up to the shorter length, and prefetches for the keys
/// that follow. A string's bytes are a cache miss of their own, and often a worse one than the
/// table.
#[inline(always)]
pub fn hash_into<T: Copy, H>(keys: &[T], hashing: impl Hashing<T, H>, hashes: &[Cell<H>]) {
    let upcoming = keys.get(GROUP..).unwrap_or_default();
    if upcoming
        .first()
        .is_some_and(|&key| hashing.address(key).is_none())
    {
        for index in INLINE_PREFETCH_RANGE.step_by(LINE_BYTES / size_of::<T>().clamp(1, LINE_BYTES))
        {
            prefetch(keys.as_ptr().wrapping_add(index));
        }
    }
    let (with_prefetch, without_prefetch) = hashes.split_at(hashes.len().min(upcoming.len()));
    for ((slot, &key), upcoming) in with_prefetch.iter().zip(keys).zip(upcoming) {
        if let Some(address) = hashing.address(*upcoming) {
            prefetch(address);
            prefetch(core::ptr::from_ref(upcoming).wrapping_add(2 * GROUP));
        }
        slot.set(hashing.hash(key));
    }
    for (slot, &key) in without_prefetch.iter().zip(&keys[with_prefetch.len()..]) {
        slot.set(hashing.hash(key));
    }
}
