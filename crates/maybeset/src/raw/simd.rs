//! The choice of instruction set, and the only code that names vector types.
#![allow(unsafe_code)]

use alloc::vec::Vec;

use bytemuck::Pod;
use fearless_simd::{Level, prelude::*, u32x8};

/// Eight little-endian 32-bit lanes, in each of which a key sets one bit.
pub(crate) type Block = [u8; BLOCK_BYTES];
pub(crate) const BLOCK_BYTES: usize = 32;

/// A lane's bit is the top five bits of the pattern times its multiplier. These are the
/// multipliers of Apache Parquet's split-block filter.
const LANE_MULTIPLIERS: [u32; 8] = [
    0x47b6_137b,
    0x4497_4d91,
    0x8824_ad5b,
    0xa2b7_289d,
    0x7054_95c7,
    0x2df1_424b,
    0x9efc_4947,
    0x5c6b_fb31,
];

/// An instruction set that this CPU is known to have. All of them give the same bytes.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(Backend);

#[derive(Clone, Copy, Debug)]
enum Backend {
    Scalar,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx2(fearless_simd::Avx2),
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx512(fearless_simd::Avx512),
    /// Code compiled for SSE2, on a CPU that has AVX2. Only [`Cpu::for_single_key`] makes it.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx2FromSse2(fearless_simd::Sse2),
    #[cfg(all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little"
    ))]
    Neon(fearless_simd::Neon),
}

/// Evaluates `$vector` in code compiled for the back end, or else `$scalar`. Before `$vector`, it
/// binds `$mask` to the bits that a pattern selects.
macro_rules! select {
    ($cpu:expr, $simd:ident $(, $mask:ident = $pattern:expr)? => $vector:expr, scalar => $scalar:expr) => {
        match $cpu.0 {
            Backend::Scalar => $scalar,
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Backend::Avx2($simd) => select!(@in $simd $(, $mask = $pattern)? => $vector),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Backend::Avx512($simd) => select!(@in $simd $(, $mask = $pattern)? => $vector),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Backend::Avx2FromSse2($simd) => {
                // SAFETY: this back end is made only from one that proves AVX2.
                $(let $mask = unsafe { mask_from_sse2($simd, $pattern) };)?
                $vector
            }
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Backend::Neon($simd) => select!(@in $simd $(, $mask = $pattern)? => $vector),
        }
    };
    (@in $simd:ident $(, $mask:ident = $pattern:expr)? => $vector:expr) => {
        $simd.vectorize(
            #[inline(always)]
            move || {
                $(let $mask = vector_mask($simd, $pattern);)?
                $vector
            },
        )
    };
}

impl Cpu {
    /// Plain integer code, which the others are tested against.
    pub const SCALAR: Self = Self(Backend::Scalar);

    /// Returns the best instruction set of this CPU. Without the `std` feature, the best one
    /// compiled for.
    #[inline]
    pub fn detect() -> Self {
        Self::best_within(Level::try_detect().unwrap_or(Level::baseline()))
    }

    /// Returns every instruction set of this CPU, from [`SCALAR`](Self::SCALAR) up.
    pub fn available() -> Vec<Self> {
        let best = Self::detect();
        let mut all = alloc::vec![Self::SCALAR];
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if let Backend::Avx512(avx512) = best.0 {
            all.extend(
                avx512
                    .level()
                    .as_avx2()
                    .map(|avx2| Self(Backend::Avx2(avx2))),
            );
        }
        all.extend((!matches!(best.0, Backend::Scalar)).then_some(best));
        all
    }

    /// Returns the instruction set's name, such as `AVX2`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Backend::Scalar => "scalar",
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Backend::Avx2(_) | Backend::Avx2FromSse2(_) => "AVX2",
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Backend::Avx512(_) => "AVX-512",
            #[cfg(all(
                target_arch = "aarch64",
                target_feature = "neon",
                target_endian = "little"
            ))]
            Backend::Neon(_) => "NEON",
        }
    }

    #[inline(always)]
    fn best_within(level: Level) -> Self {
        Self(match level {
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Level::Avx2(avx2) => Backend::Avx2(avx2),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Level::Avx512(avx512) => Backend::Avx512(avx512),
            #[cfg(all(
                target_arch = "aarch64",
                target_feature = "neon",
                target_endian = "little"
            ))]
            Level::Neon(neon) => Backend::Neon(neon),
            // SSE has no shift by a count for each lane, so it gains nothing.
            _ => Backend::Scalar,
        })
    }

    /// Runs `work` in a function compiled for this instruction set.
    ///
    /// Mark `work` and all that it calls `#[inline(always)]`. The `Cpu` it is given is then a
    /// constant, so the calls made on it need no further dispatch.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce(Self) -> R) -> R {
        // Not `select!`, whose arm for single keys would inline a second scalar copy of `work`.
        match self.0 {
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Backend::Avx2(simd) => select!(@in simd => work(Self::best_within(simd.level()))),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Backend::Avx512(simd) => select!(@in simd => work(Self::best_within(simd.level()))),
            #[cfg(all(
                target_arch = "aarch64",
                target_feature = "neon",
                target_endian = "little"
            ))]
            Backend::Neon(simd) => select!(@in simd => work(Self::best_within(simd.level()))),
            _ => work(Self::SCALAR),
        }
    }

    /// Returns the same CPU, for work too short to amortise a call into code compiled for it.
    #[inline(always)]
    pub(crate) fn for_single_key(self) -> Self {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if !cfg!(target_feature = "avx2") {
            let sse2 = Level::baseline()
                .as_sse2()
                .filter(|_| self.has_wide_vectors());
            return Self(sse2.map_or(Backend::Scalar, Backend::Avx2FromSse2));
        }
        self
    }

    /// Returns whether a vector holds four or more 64-bit lanes.
    #[inline(always)]
    pub(super) fn has_wide_vectors(self) -> bool {
        cfg!(all(target_arch = "x86_64", target_feature = "sse2"))
            && !matches!(self.0, Backend::Scalar)
    }

    /// Moves the items that `keep` flags to the front, in order, for as much of the list as one
    /// instruction can do that for a whole vector. Returns how many items it read, and kept.
    #[inline(always)]
    #[allow(unused_variables, reason = "only AVX-512 has the instruction")]
    pub(super) fn compress<T: Pod>(self, items: &mut [T], keep: &[bool]) -> (usize, usize) {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if let Backend::Avx512(simd) = self.0
            && 64usize.is_multiple_of(size_of::<T>())
        {
            return simd.vectorize(
                #[inline(always)]
                || vector_compress(simd, items, keep),
            );
        }
        (0, 0)
    }

    /// Returns the bits that `pattern` selects, as the block's four little-endian 64-bit words.
    #[inline(always)]
    pub(crate) fn block_mask(self, pattern: u32) -> [u64; 4] {
        select!(
            self,
            simd, mask = pattern => bytemuck::cast(mask.to_array()),
            scalar => scalar_mask(pattern)
        )
    }

    /// Returns whether `block` has all the bits of `pattern`.
    #[inline(always)]
    pub(crate) fn block_contains(self, block: &Block, pattern: u32) -> bool {
        select!(
            self,
            simd, mask = pattern => covers(load(simd, block), mask),
            scalar => scalar_contains(block, pattern)
        )
    }

    /// Sets the bits of `pattern` in `block`, and returns whether any was clear.
    #[inline(always)]
    pub(crate) fn block_insert(self, block: &mut Block, pattern: u32) -> bool {
        select!(
            self,
            simd, mask = pattern => {
                let lanes = load(simd, block);
                *block = bytemuck::cast((lanes | mask).to_array());
                !covers(lanes, mask)
            },
            scalar => scalar_insert(block, pattern)
        )
    }
}

// Few x86-64 CPUs lack AVX2, so the scalar calls are marked cold. They stay visible to the
// optimiser, or a caller's loop would reload the filter's fields after each.
#[cfg_attr(all(target_arch = "x86_64", target_feature = "sse2"), cold)]
#[inline]
fn scalar_contains(block: &Block, pattern: u32) -> bool {
    let words = block
        .as_chunks()
        .0
        .iter()
        .map(|&word| u64::from_le_bytes(word));
    let missing_bits = words
        .zip(scalar_mask(pattern))
        .map(|(word, mask)| mask & !word);
    missing_bits.fold(0, |all, word| all | word) == 0
}

#[cfg_attr(all(target_arch = "x86_64", target_feature = "sse2"), cold)]
#[inline]
fn scalar_insert(block: &mut Block, pattern: u32) -> bool {
    let before = *block;
    for (word, mask) in block.as_chunks_mut().0.iter_mut().zip(scalar_mask(pattern)) {
        *word = (u64::from_le_bytes(*word) | mask).to_le_bytes();
    }
    *block != before
}

#[inline(always)]
fn scalar_mask(pattern: u32) -> [u64; 4] {
    let bit = |lane: usize| 1u64 << (pattern.wrapping_mul(LANE_MULTIPLIERS[lane]) >> 27);
    core::array::from_fn(|word| bit(2 * word) | bit(2 * word + 1) << 32)
}

#[inline(always)]
fn vector_mask<S: Simd>(simd: S, pattern: u32) -> u32x8<S> {
    let positions = (u32x8::load_array(simd, LANE_MULTIPLIERS) * pattern) >> 27;
    u32x8::splat(simd, 1) << positions
}

/// Computes [`vector_mask`] in a form that can be inlined into a caller compiled for SSE2, which no
/// AVX2 intrinsic can. That spares a single-key query a call, and the registers a call takes. The
/// 128-bit forms leave the upper halves of the registers clean, so they mix freely with SSE code.
///
/// # Safety
///
/// The CPU must have AVX2.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
unsafe fn mask_from_sse2(simd: fearless_simd::Sse2, pattern: u32) -> u32x8<fearless_simd::Sse2> {
    use core::arch::{asm, x86_64::__m128i};

    let splat = |value: u32| bytemuck::cast::<_, __m128i>([value; 4]);
    let mut halves: [__m128i; 2] = bytemuck::cast(LANE_MULTIPLIERS);
    for half in &mut halves {
        // SAFETY: the caller promises AVX2, and the instructions touch only these registers. The
        // block is not `pure`, so that it cannot be hoisted above the check for AVX2.
        unsafe {
            asm!(
                "vpmulld {mask}, {patterns}, {multipliers}",
                "vpsrld {mask}, {mask}, 27",
                "vpsllvd {mask}, {ones}, {mask}",
                mask = out(xmm_reg) *half,
                multipliers = in(xmm_reg) *half,
                patterns = in(xmm_reg) splat(pattern),
                ones = in(xmm_reg) splat(1),
                options(nomem, nostack, preserves_flags),
            );
        }
    }
    u32x8::load_array(simd, bytemuck::cast(halves))
}

/// Compresses `items` as bytes, each under its item's flag, so that one loop serves every item
/// size.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
fn vector_compress<S: Simd, T: Pod>(simd: S, items: &mut [T], keep: &[bool]) -> (usize, usize) {
    use fearless_simd::u8x64;

    let (bytes, size) = (bytemuck::cast_slice_mut::<T, u8>(items), size_of::<T>());
    let first_owners = u8x64::load_array(simd, core::array::from_fn(|byte| (byte / size) as u8));
    let (mut read, mut kept) = (0, 0);
    for flags in bytemuck::cast_slice::<bool, u8>(keep).as_chunks().0 {
        let (flags, mut owners) = (u8x64::load_array(simd, *flags), first_owners);
        for _ in 0..size {
            let mask = flags.swizzle_dyn(owners).simd_eq(1);
            let vector = u8x64::from_slice(simd, &bytes[read..][..64]).compress(mask);
            bytes[kept..][..64].copy_from_slice(&vector.to_array());
            kept += mask.to_bitmask().count_ones() as usize;
            (read, owners) = (read + 64, owners + (64 / size) as u8);
        }
    }
    (read / size, kept / size)
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block) -> u32x8<S> {
    u32x8::load_array(simd, bytemuck::cast(*block))
}

#[inline(always)]
fn covers<S: Simd>(lanes: u32x8<S>, mask: u32x8<S>) -> bool {
    (mask & !lanes).simd_eq(0).all_true()
}
