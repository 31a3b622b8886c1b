//! Double hashing, as Spark, Guava and RedisBloom do it: a start, a stride, and a remainder.

use maybeset::raw::{BitLayout, Cpu, Layout, Reduce, batch, bits};

use super::modulus::{Modulus32, Modulus64};
use super::{Bits, CHUNK, Positions};
use crate::{Variant, digest::Digest};

/// Java writes each 64-bit word big-endian, which moves a bit to the opposite byte of its word.
const BIG_ENDIAN: u32 = 56;

/// The mapping from a digest to a sequence of sums, and from a sum to a non-negative number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// Spark's V1 and Guava's MITZ_32: sums of 32 bits, complemented if negative.
    Narrow,
    /// Sums of 64 bits from hashes of 32, complemented if negative.
    SparkV2,
    /// Sums of 64 bits, without their sign bit.
    Guava,
    /// Unsigned sums of 64 bits.
    Redis,
}

impl Rule {
    /// Returns the rule of `variant`, or `None` if it does not use double hashing.
    pub(crate) fn of(variant: Variant) -> Option<Self> {
        match variant {
            Variant::Murmur | Variant::Jenkins => None,
            Variant::V1 | Variant::Mitz32 => Some(Self::Narrow),
            Variant::V2 => Some(Self::SparkV2),
            Variant::Mitz64 => Some(Self::Guava),
            Variant::Scaling | Variant::NonScaling => Some(Self::Redis),
        }
    }

    /// Returns the unreduced position in `round`, and whether it was complemented.
    #[inline(always)]
    pub(crate) fn number(self, digest: Digest, round: u32) -> (u64, bool) {
        let (low, high) = (digest[0] as i32, (digest[0] >> 32) as i32);
        let wide_sum = digest[0].wrapping_add(digest[1].wrapping_mul(round.into()));
        // Spark and MITZ_32 count their rounds from one.
        let strides = round as i32 + 1;
        match self {
            Self::Narrow => {
                let sum = low.wrapping_add(high.wrapping_mul(strides));
                (((sum ^ (sum >> 31)) as u32).into(), sum < 0)
            }
            Self::SparkV2 => {
                let start = i64::from(low) * i64::from(i32::MAX);
                let sum = start + i64::from(high) * i64::from(strides);
                ((sum ^ (sum >> 63)) as u64, sum < 0)
            }
            Self::Guava => (wide_sum & (u64::MAX >> 1), false),
            Self::Redis => (wide_sum, false),
        }
    }
}

/// Defines the positions of one rule as a type, so that the batch loop is compiled for each.
macro_rules! positions {
    ($name:ident($modulus:ty): $hash:ty => $bit:ty, |$by:ident, $reduce:pat_param, $digest:ident, $round:ident| $body:expr) => {
        #[derive(Clone, Copy)]
        struct $name($modulus);

        impl Positions for $name {
            type Hash = $hash;
            type Bit = $bit;

            #[inline(always)]
            fn bit(&self, $reduce: Reduce, $digest: $hash, $round: u32) -> $bit {
                let $by = self.0;
                $body
            }
        }
    };
}

positions!(Narrow(Modulus32): u64 => u32, |modulus, _, halves, round| {
    modulus.remainder(Rule::Narrow.number([halves, 0], round).0 as u32) ^ BIG_ENDIAN
});
positions!(SparkV2(Modulus64): u64 => u64, |modulus, reduce, halves, round| {
    modulus.remainder(reduce, Rule::SparkV2.number([halves, 0], round).0) ^ u64::from(BIG_ENDIAN)
});
positions!(Guava(Modulus64): Digest => u64, |modulus, reduce, digest, round| {
    modulus.remainder(reduce, Rule::Guava.number(digest, round).0) ^ u64::from(BIG_ENDIAN)
});
positions!(Redis(Modulus64): Digest => u64, |modulus, reduce, digest, round| {
    modulus.remainder(reduce, Rule::Redis.number(digest, round).0)
});

/// A [`Rule`] for a given table size and hash count.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strided {
    rule: Rule,
    rounds: u32,
    narrow: Modulus32,
    wide: Modulus64,
}

/// Evaluates `$body` with the rule's layout, and the part of a digest that it takes.
macro_rules! with_layout {
    ($strided:expr, ($layout:ident, $part:ident) => $body:expr) => {{
        let (first, both) = (|digest: Digest| digest[0], |digest: Digest| digest);
        let Strided { rule, rounds, narrow, wide } = *$strided;
        match rule {
            Rule::Narrow => with_layout!(@arm Narrow(narrow), rounds, first, $layout, $part, $body),
            Rule::SparkV2 => with_layout!(@arm SparkV2(wide), rounds, first, $layout, $part, $body),
            Rule::Guava => with_layout!(@arm Guava(wide), rounds, both, $layout, $part, $body),
            Rule::Redis => with_layout!(@arm Redis(wide), rounds, both, $layout, $part, $body),
        }
    }};
    (@arm $positions:expr, $rounds:ident, $taken:ident, $layout:ident, $part:ident, $body:expr) => {{
        let ($layout, $part) = (Bits($positions, $rounds), $taken);
        $body
    }};
}

impl Strided {
    pub(crate) fn new(rule: Rule, bits: u64, rounds: u32) -> Self {
        Self {
            rule,
            rounds,
            narrow: Modulus32::new(bits),
            wide: Modulus64::new(bits),
        }
    }

    #[inline]
    pub(crate) fn contains(&self, table: &[u8], digest: Digest) -> bool {
        with_layout!(self, (layout, part) => layout.contains(Cpu::SCALAR, table, part(digest)))
    }

    /// Inserts `digest`, and returns whether any bit changed.
    #[inline]
    pub(crate) fn insert(&self, table: &mut [u8], digest: Digest) -> bool {
        with_layout!(self, (layout, part) => layout.set_all(Cpu::SCALAR, table, part(digest)))
    }

    pub(crate) fn contains_many(
        &self,
        cpu: Cpu,
        table: &[u8],
        digests: &[Digest],
        hits: &mut [bool],
    ) {
        with_layout!(self, (layout, part) => batch::contains(layout, cpu, table, digests, part, hits));
    }

    pub(crate) fn insert_many(&self, cpu: Cpu, table: &mut [u8], digests: &[Digest]) {
        with_layout!(self, (layout, part) => batch::set(layout, cpu, table, digests, part));
    }

    /// Inserts by RedisBloom's rule, and counts the keys that set a bit. That depends on the order
    /// in which bits are set, so each sum goes through the batch loop as a key of one round.
    pub(crate) fn insert_counting(&self, cpu: Cpu, table: &mut [u8], digests: &[Digest]) -> u64 {
        debug_assert_eq!(self.rule, Rule::Redis);
        let layout = Bits(Redis(self.wide), 1);
        let (rounds, extent) = (self.rounds as usize, batch::PrefetchRange::of(table));
        let chunk_len = (2 * CHUNK / rounds).min(digests.len()).max(1);
        let (mut sums, mut changed) =
            (vec![0; chunk_len * rounds], vec![false; chunk_len * rounds]);
        let mut new_keys = 0;
        for digests in digests.chunks(chunk_len) {
            let len = digests.len() * rounds;
            for (sums, &digest) in sums.chunks_exact_mut(rounds).zip(digests) {
                for (sum, round) in sums.iter_mut().zip(0..) {
                    *sum = Rule::Redis.number(digest, round).0;
                }
            }
            let (table, changed) = (&mut *table, &mut changed[..len]);
            batch::visit(
                layout,
                cpu,
                extent,
                &sums[..len],
                |sum| [sum, 0],
                #[inline(always)]
                |_, index, bit| changed[index] = bits::set(table, bit),
            );
            let any = |bits: &&[bool]| bits.iter().fold(false, |any, &bit| any | bit);
            new_keys += changed.chunks_exact(rounds).filter(any).count() as u64;
        }
        new_keys
    }
}
