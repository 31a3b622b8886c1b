//! Buckets of four fingerprints, packed end to end and handled as one integer each.
//!
//! A bucket fills from its low end. So a smaller integer is an emptier bucket, adding a
//! fingerprint is a shift, and a bucket is full when its top slot is.

use core::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use maybeset_sizing::{CuckooGeometry, Model};

use crate::raw::Cpu;

pub(super) const SLOTS: usize = 4;

/// An integer wide enough for a bucket.
pub(super) trait Word:
    Copy
    + Ord
    + From<u32>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const ZERO: Self;

    fn load(table: &[u8], offset: usize) -> Self;
    fn store(self, table: &mut [u8], offset: usize);
    fn low_u32(self) -> u32;
    fn wrapping_mul(self, alternate_bucket: Self) -> Self;
    fn wrapping_sub(self, alternate_bucket: Self) -> Self;
    fn count_ones(self) -> u32;
    fn trailing_zeros(self) -> u32;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            const ZERO: Self = 0;

            #[inline(always)]
            fn load(table: &[u8], offset: usize) -> Self {
                Self::from_le(bytemuck::pod_read_unaligned(&table[offset..offset + size_of::<Self>()]))
            }

            #[inline(always)]
            fn store(self, table: &mut [u8], offset: usize) {
                table[offset..offset + size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
            }

            #[inline(always)]
            fn low_u32(self) -> u32 {
                self as u32
            }

            #[inline(always)]
            fn wrapping_mul(self, alternate_bucket: Self) -> Self {
                self.wrapping_mul(alternate_bucket)
            }

            #[inline(always)]
            fn wrapping_sub(self, alternate_bucket: Self) -> Self {
                self.wrapping_sub(alternate_bucket)
            }

            #[inline(always)]
            fn count_ones(self) -> u32 {
                self.count_ones()
            }

            #[inline(always)]
            fn trailing_zeros(self) -> u32 {
                self.trailing_zeros()
            }
        }
    )*};
}

words!(u64, u128);

/// How to read, search and change the buckets of one geometry.
#[derive(Clone, Copy, Debug)]
pub(super) struct Buckets<W> {
    pub(super) bucket_count: u64,
    pub(super) max_fingerprint: u32,
    pub(super) table_bits: u64,
    bucket_bits: u32,
    /// The bits in a slot.
    width: u32,
    /// The lowest bit of each slot.
    low_bits: W,
    /// The highest bit of each slot.
    high_bits: W,
    /// Every bit of a bucket.
    mask: W,
    /// The smallest value of a full bucket.
    min_full_value: W,
}

impl<W: Word> Buckets<W> {
    #[inline]
    pub(super) fn new(geometry: CuckooGeometry) -> Self {
        let width = geometry.fingerprint_bits();
        let max_fingerprint = u32::MAX >> (u32::BITS - width);
        let low_bits = (0..SLOTS).fold(W::ZERO, |low_bits, _| low_bits << width | W::from(1));
        Self {
            bucket_count: geometry.buckets(),
            max_fingerprint,
            table_bits: geometry.bits(),
            bucket_bits: SLOTS as u32 * width,
            width,
            low_bits,
            high_bits: low_bits << (width - 1),
            mask: low_bits.wrapping_mul(max_fingerprint.into()),
            min_full_value: W::from(1) << (3 * width),
        }
    }

    /// Returns the bit at which a bucket starts, which the other methods take as `address`. It is a
    /// multiple of eight except at an odd width, which leaves four bits of the word to spare.
    #[inline(always)]
    pub(super) fn address(&self, bucket: u64) -> u64 {
        bucket * u64::from(self.bucket_bits)
    }

    /// Returns the first and last byte that reading a bucket touches.
    #[inline(always)]
    pub(super) fn byte_bounds(&self, address: u64) -> [usize; 2] {
        let offset = (address / 8) as usize;
        [offset, offset + size_of::<W>() - 1]
    }

    /// Returns a bucket, with whatever follows it in the bits above.
    #[inline(always)]
    pub(super) fn peek(&self, table: &[u8], address: u64) -> W {
        W::load(table, (address / 8) as usize) >> (address % 8) as u32
    }

    #[inline(always)]
    pub(super) fn read(&self, table: &[u8], address: u64) -> W {
        self.peek(table, address) & self.mask
    }

    /// Flips the bits of a bucket that are set in `change`.
    #[inline(always)]
    pub(super) fn flip(&self, table: &mut [u8], address: u64, change: W) {
        let offset = (address / 8) as usize;
        (W::load(table, offset) ^ change << (address % 8) as u32).store(table, offset);
    }

    #[inline(always)]
    pub(super) fn has_free_slot(&self, bucket: W) -> bool {
        bucket < self.min_full_value
    }

    /// Returns zero unless a slot holds `fingerprint`. The lowest bit set is the top bit of the
    /// first such slot; higher ones may be borrows.
    #[inline(always)]
    pub(super) fn matches(&self, bucket: W, fingerprint: u32) -> W {
        let differences = bucket ^ self.low_bits.wrapping_mul(fingerprint.into());
        differences.wrapping_sub(self.low_bits) & !differences & self.high_bits
    }

    /// Returns `bucket`, which must [have a free slot](Self::has_free_slot), with `fingerprint`
    /// added.
    #[inline(always)]
    pub(super) fn push_fingerprint(&self, bucket: W, fingerprint: u32) -> W {
        bucket << self.width | fingerprint.into()
    }

    /// Returns a bucket without the first slot in [`matches`](Self::matches), and with the gap
    /// closed.
    #[inline(always)]
    pub(super) fn remove_first_match(&self, bucket: W, matches: W) -> W {
        let below = !(!W::ZERO << (matches.trailing_zeros() + 1 - self.width));
        bucket & below | bucket >> self.width & !below
    }

    #[inline(always)]
    pub(super) fn fingerprint(&self, bucket: W, slot: usize) -> u32 {
        (bucket >> (slot as u32 * self.width)).low_u32() & self.max_fingerprint
    }

    #[inline(always)]
    pub(super) fn fingerprints(&self, bucket: W) -> [u32; SLOTS] {
        core::array::from_fn(|slot| self.fingerprint(bucket, slot))
    }

    /// Puts `fingerprint` in a slot, in place of what is there.
    #[inline(always)]
    pub(super) fn replace(&self, table: &mut [u8], address: u64, slot: usize, fingerprint: u32) {
        let bucket = self.read(table, address);
        let change = W::from(self.fingerprint(bucket, slot) ^ fingerprint);
        self.flip(table, address, change << (slot as u32 * self.width));
    }

    /// Returns how many slots of the table hold a fingerprint.
    pub(super) fn count_occupied(self, cpu: Cpu, table: &[u8]) -> u64 {
        cpu.run(
            #[inline(always)]
            move |_| {
                let mut occupied = 0;
                for index in 0..self.bucket_count {
                    let bucket = self.peek(table, self.address(index));
                    // With its top bit forced on, a slot loses that bit to the subtraction only
                    // if the rest of it is zero, and never borrows from the next.
                    let tops = (bucket | self.high_bits).wrapping_sub(self.low_bits) | bucket;
                    occupied += u64::from((tops & self.high_bits).count_ones());
                }
                occupied
            },
        )
    }
}
