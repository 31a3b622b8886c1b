//! The memory of a filter's table.
#![allow(unsafe_code)]

use alloc::boxed::Box;
#[cfg(target_has_atomic = "64")]
use core::sync::atomic::AtomicU64;
use core::{fmt, marker::PhantomData, ptr::NonNull};

use super::line::{Aligned, LINE_BYTES};
use crate::Error;

/// A filter's bytes: owned, borrowed or mapped.
///
/// An [`Owned`] table is zeroed, aligned so that no block straddles two cache lines and, when
/// large, on huge pages.
pub struct Table<A = Owned> {
    /// Valid for reads while `storage` and any lifetime in `A` last. If `A` is `Owned` or `Shared`
    /// it is also aligned to `LINE_BYTES`, valid for writes, and the only way to the memory.
    bytes: NonNull<[u8]>,
    storage: Storage,
    access: PhantomData<A>,
}

/// The owner of a table's memory. Moving it does not move the memory.
enum Storage {
    Borrow,
    /// A `Box` held as a pointer, since moving a `Box` would invalidate pointers into it.
    Heap(NonNull<[u8]>),
    #[cfg(feature = "fs")]
    File {
        _map: alloc::sync::Arc<memmap2::Mmap>,
    },
}

impl Drop for Storage {
    #[inline]
    fn drop(&mut self) {
        if let Self::Heap(allocation) = self {
            // SAFETY: the pointer came from `Box::leak`, and this is its only owner.
            drop(unsafe { Box::from_raw(allocation.as_ptr()) });
        }
    }
}

/// Marks a table, or a filter, that owns its memory and can be changed.
#[derive(Debug)]
pub struct Owned;

/// Marks a table, or a filter, that reads borrowed or mapped bytes, which may be unaligned.
#[derive(Debug)]
pub struct ReadOnly<'a>(PhantomData<&'a [u8]>);

/// Marks a table that threads change at once. It is not an [`Access`]: a plain read would race.
#[cfg(target_has_atomic = "64")]
pub(crate) struct Shared;

/// [`Owned`] or [`ReadOnly`].
pub trait Access: sealed::Sealed + Send + Sync {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Owned {}
    impl Sealed for super::ReadOnly<'_> {}
}

impl Access for Owned {}
impl Access for ReadOnly<'_> {}

// SAFETY: a table is in effect a `Box<[u8]>`, a `&[u8]` or a `Box<[AtomicU64]>`, and hands out
// references as they do. All three are `Send`.
unsafe impl<A> Send for Table<A> {}
// SAFETY: as above; all three are `Sync`.
unsafe impl<A> Sync for Table<A> {}

impl<A> Table<A> {
    fn new(bytes: NonNull<[u8]>, storage: Storage) -> Self {
        Self {
            bytes,
            storage,
            access: PhantomData,
        }
    }
}

impl<A: Access> Table<A> {
    /// Returns the table's bytes.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `bytes` is valid while `self` is. Under an `Access`, writing needs `&mut self`.
        unsafe { self.bytes.as_ref() }
    }

    /// Returns a copy that can be changed.
    pub fn try_to_owned(&self) -> Result<Table, Error> {
        let mut copy = Table::zeroed(self.bytes.len() as u64)?;
        copy.bytes_mut().copy_from_slice(self.bytes());
        Ok(copy)
    }
}

impl Table {
    /// Allocates `len` zero bytes.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the allocation fails.
    #[inline]
    pub fn zeroed(len: u64) -> Result<Self, Error> {
        let table = usize::try_from(len).ok().and_then(Self::allocate);
        table.ok_or(Error::OutOfMemory { bytes: len })
    }

    /// Allocates `len` zero bytes and aligns them manually, because an allocator given this
    /// alignment cannot use `calloc`, and would write zeros over pages that are zero already.
    #[inline]
    fn allocate(len: usize) -> Option<Self> {
        let padded = bytemuck::try_zeroed_slice_box::<u8>(len.checked_add(LINE_BYTES - 1)?).ok()?;
        let allocation = NonNull::from(Box::leak(padded));
        // SAFETY: the allocation was just leaked, so nothing else refers to it.
        let padded = unsafe { &mut *allocation.as_ptr() };
        let bytes = &mut align_start(padded, LINE_BYTES)[..len];
        #[cfg(all(feature = "std", target_os = "linux"))]
        request_huge_pages(bytes);
        Some(Self::new(NonNull::from(bytes), Storage::Heap(allocation)))
    }

    pub(crate) fn empty() -> Self {
        Self::new(
            NonNull::slice_from_raw_parts(NonNull::<Aligned<()>>::dangling().cast(), 0),
            Storage::Borrow,
        )
    }

    /// Lengthens the table to `len` bytes with zeros.
    pub(crate) fn grow(&mut self, len: u64) -> Result<(), Error> {
        let mut longer = Self::zeroed(len)?;
        longer.bytes_mut()[..self.bytes.len()].copy_from_slice(self.bytes());
        *self = longer;
        Ok(())
    }

    /// Returns the table as scratch space for integers, whose size must divide its length.
    #[inline(always)]
    pub(crate) fn cast<T: bytemuck::Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes())
    }

    #[inline(always)]
    pub(crate) fn cast_mut<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(self.bytes_mut())
    }

    /// Returns the table's bytes, mutably.
    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: an owned table is valid for writes, and `&mut self` excludes other references.
        unsafe { self.bytes.as_mut() }
    }

    #[cfg(target_has_atomic = "64")]
    pub(crate) fn into_shared(self) -> Table<Shared> {
        Table::new(self.bytes, self.storage)
    }
}

/// Returns what is left of `memory` from its first address that is a multiple of `alignment`.
#[inline]
fn align_start(memory: &mut [u8], alignment: usize) -> &mut [u8] {
    let start = memory.as_ptr().addr().wrapping_neg() % alignment;
    memory.get_mut(start..).unwrap_or_default()
}

/// Advises the kernel to back `memory` with huge pages, which avoids most page faults and TLB
/// misses. Only pages wholly inside `memory` are advised, so it never exceeds its size, but all of
/// it is resident after few inserts. A failure is ignored.
#[cfg(all(feature = "std", target_os = "linux"))]
#[inline]
fn request_huge_pages(memory: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let pages = align_start(memory, HUGE_PAGE)
        .as_chunks_mut::<HUGE_PAGE>()
        .0;
    if !pages.is_empty() {
        // SAFETY: the range is ours, and this advice changes how it is backed, not what it holds.
        unsafe {
            libc::madvise(
                pages.as_mut_ptr().cast(),
                size_of_val(pages),
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

#[cfg(target_has_atomic = "64")]
impl Table<Shared> {
    #[inline(always)]
    pub(crate) fn words(&self) -> &[AtomicU64] {
        let words = self.bytes.len() / size_of::<AtomicU64>();
        // SAFETY: a shared table was an owned one, so it is aligned, initialised and writable,
        // and this is the only way to reach it until `into_owned` consumes it.
        unsafe { core::slice::from_raw_parts(self.bytes.as_ptr().cast(), words) }
    }

    pub(crate) fn into_owned(self) -> Table {
        Table::new(self.bytes, self.storage)
    }
}

impl<'a> Table<ReadOnly<'a>> {
    /// Creates a view of `bytes`.
    pub fn borrowed(bytes: &'a [u8]) -> Self {
        Self::new(NonNull::from(bytes), Storage::Borrow)
    }
}

#[cfg(feature = "fs")]
impl Table<ReadOnly<'static>> {
    /// Creates a view of part of a mapped file, which it keeps mapped.
    pub(crate) fn mapped(
        map: alloc::sync::Arc<memmap2::Mmap>,
        range: core::ops::Range<usize>,
    ) -> Self {
        Self::new(NonNull::from(&map[range]), Storage::File { _map: map })
    }
}

impl Clone for Table {
    /// Panics if memory runs out. [`Table::try_to_owned`] returns an error instead.
    fn clone(&self) -> Self {
        self.try_to_owned()
            .unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<A> fmt::Debug for Table<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table({} bytes)", self.bytes.len())
    }
}
