//! Turns running out of memory into an error message and exit code 2, in place of an abort.
#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    hint,
};

use maybeset::sizing::Grouped;

/// Only tables and exact sets reach this size. They are allocated fallibly, and report failure with
/// more context. Smaller allocations may be infallible.
const MIN_FALLIBLE_BYTES: usize = 256 << 20;

/// The system's allocator, except that the process exits if a small allocation fails.
#[derive(Debug)]
pub struct ExitingAllocator;

// SAFETY: each method passes its arguments to `System`, whose contract is the same, and returns its
// result unchanged. `check_allocated` neither allocates nor unwinds.
unsafe impl GlobalAlloc for ExitingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller guarantees that `layout` is not zero-sized.
        check_allocated(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller guarantees that `layout` is not zero-sized.
        check_allocated(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: `pointer` came from `System` with `layout`, and the caller guarantees `new_size`.
        check_allocated(
            unsafe { System.realloc(pointer, layout, new_size) },
            new_size,
        )
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System` with `layout`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[inline]
fn check_allocated(pointer: *mut u8, size: usize) -> *mut u8 {
    if pointer.is_null() && size < MIN_FALLIBLE_BYTES {
        crate::exit::exit_with_error(format_args!(
            "cannot allocate {} bytes, since memory has run out; give fewer keys, or build with \
             --capacity, with which a Bloom filter needs no memory but its own",
            Grouped(size as u64)
        ));
    }
    pointer
}

/// Returns whether `bytes` can be allocated. The pages are never touched, so this takes only
/// address space.
pub(crate) fn can_allocate(bytes: u64) -> bool {
    let Some(layout) = usize::try_from(bytes)
        .ok()
        .and_then(|size| Layout::array::<u8>(size.max(1)).ok())
    else {
        return false;
    };
    // SAFETY: `layout` is not zero-sized, and the allocation is freed with it, once.
    unsafe {
        let pointer = hint::black_box(System.alloc(layout));
        if !pointer.is_null() {
            System.dealloc(pointer, layout);
        }
        !pointer.is_null()
    }
}
