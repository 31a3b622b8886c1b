//! The index rules, which map a key's hashes to bit positions.
//!
//! A table holds exactly the bytes of the file, so saving copies nothing.

mod modulus;
mod rehashed;
mod strided;

use bytemuck::Pod;
use maybeset::raw::{BitLayout, Cpu, Layout, Reduce, bits};
pub(crate) use rehashed::{Matrix, Rehashed};
pub(crate) use strided::{Rule, Strided};

/// The number of keys hashed before the table is accessed. Their hashes stay in the L1 cache.
pub(crate) const CHUNK: usize = 2048;

/// Computes a key's bit position in each round.
trait Positions: Copy {
    type Hash: Pod + Default;
    /// `u32` where that is enough, since a vector holds twice as many.
    type Bit: Copy + Default + Into<u64> + TryFrom<u64>;

    fn bit(&self, reduce: Reduce, hash: Self::Hash, round: u32) -> Self::Bit;
}

/// The layout that sets one bit per round, given the positions and the round count.
#[derive(Clone, Copy)]
struct Bits<P>(P, u32);

impl<P: Positions> Layout for Bits<P> {
    type Hash = P::Hash;
    type Probe = P::Bit;
    type Word = u8;

    #[inline(always)]
    fn rounds(&self) -> u32 {
        self.1
    }

    #[inline(always)]
    fn locate(&self, reduce: Reduce, hash: P::Hash, round: u32) -> P::Bit {
        self.0.bit(reduce, hash, round)
    }

    #[inline(always)]
    fn lines(&self, bit: P::Bit) -> impl IntoIterator<Item = usize> {
        [bits::byte_of(bit.into())]
    }

    #[inline(always)]
    fn test(&self, _: Cpu, table: &[u8], bit: P::Bit) -> bool {
        bits::test(table, bit.into())
    }
}

impl<P: Positions> BitLayout for Bits<P> {
    #[inline(always)]
    fn set(&self, _: Cpu, table: &mut [u8], bit: P::Bit) -> bool {
        bits::set(table, bit.into())
    }

    #[inline(always)]
    fn relocate(&self, bit: P::Bit, start: usize) -> P::Bit {
        (bit.into() - 8 * start as u64).try_into().unwrap_or(bit)
    }
}
