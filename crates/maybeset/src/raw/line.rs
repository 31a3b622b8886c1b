//! Cache-line size, alignment and prefetching.
#![allow(unsafe_code)]

pub(super) const LINE_BYTES: usize = 64;

/// A value that starts a cache line. Vector stores to an array on the stack otherwise straddle
/// lines depending on the stack depth, which changes a batch call's time by up to a fifth.
#[repr(align(64))]
pub(super) struct Aligned<T>(pub(super) T);

const _: () = assert!(align_of::<Aligned<()>>() == LINE_BYTES);

/// Hints that `address` is about to be read. Any address will do: a prefetch never faults.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse2") => {
            use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: the target has SSE, and the instruction accesses no memory.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
        }
        target_arch = "aarch64" => {
            // SAFETY: `prfm` is part of every AArch64 CPU, and changes no register, flag or memory.
            unsafe {
                core::arch::asm!(
                    "prfm pldl1keep, [{address}]",
                    address = in(reg) address,
                    options(nostack, preserves_flags, readonly),
                );
            }
        }
        _ => {
            let _ = address;
        }
    }
}
