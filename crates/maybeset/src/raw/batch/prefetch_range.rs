//! A table's address range, for prefetching.

use crate::raw::prefetch;

/// Tables up to this size fit in the L2 cache, where prefetching is slower.
const L2_CACHE_BYTES: usize = 512 << 10;

/// A table's address and length, held without a borrow so that the loop can prefetch while its
/// caller writes.
#[derive(Clone, Copy, Debug)]
pub struct PrefetchRange {
    start: *const u8,
    pub(super) bytes: usize,
    is_enabled: bool,
}

impl PrefetchRange {
    /// Returns the range of `table`.
    #[inline(always)]
    pub fn of<W>(table: &[W]) -> Self {
        let bytes = size_of_val(table);
        Self {
            start: table.as_ptr().cast(),
            bytes,
            is_enabled: bytes > L2_CACHE_BYTES,
        }
    }

    /// Returns a range of `bytes` bytes with prefetching disabled, for a caller that does its own.
    #[cfg(feature = "rayon")]
    #[inline(always)]
    pub(crate) fn disabled(bytes: usize) -> Self {
        Self {
            start: core::ptr::null(),
            bytes,
            is_enabled: false,
        }
    }

    /// Returns whether the table is large enough to benefit from prefetching.
    #[inline(always)]
    pub fn is_enabled(self) -> bool {
        self.is_enabled
    }

    /// Starts loading the cache line at a byte offset.
    #[inline(always)]
    pub fn prefetch(self, offset: usize) {
        prefetch(self.start.wrapping_add(offset));
    }
}
