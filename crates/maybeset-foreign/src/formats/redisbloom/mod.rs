//! RedisBloom's `BF.*` filter: a chain of Bloom filters, called links.

mod chain;
mod header;
mod link;

use std::fmt::NumBuffer;

pub(crate) use chain::Chain;
pub(crate) use link::LinkSize;
use maybeset::Basis;

use super::*;
use crate::{ForeignKey, KeyValue, digest::Digest, hashes::padded_word};

const FORMAT: Format = Format::RedisBloom;

/// RedisBloom lowers any higher rate to this.
const MAX_RATE: f64 = 0.25;
const MAX_EXPANSION: u64 = 32_768;

pub(super) const DEFINITION: Definition = Definition {
    file_format: FORMAT,
    variants: &[Variant::Scaling, Variant::NonScaling],
    unit_bits: 64,
    // Larger than any memory, and small enough that the sum over a chain cannot overflow.
    max_bits: 1 << 52,
    max_hashes: MAX_HASHES,
    accepts_empty_key: true,
    accepts_wide_integer: true,
    can_intersect: false,
    is_chain: true,
    choose_size,
    read_header: header::read_header,
    write_header: header::write_header,
};

fn choose_size(request: SizeRequest) -> Result<ForeignGeometry, Error> {
    let (capacity, options) = (request.capacity, request.options);
    // The rates of a scaling chain halve from link to link, and so sum to twice the first.
    let is_scaling = options.variant != Some(Variant::NonScaling);
    let share = if is_scaling { 0.5 } else { 1.0 };
    let first = match request.target {
        Target::Rate(rate) => LinkSize::for_rate(capacity, rate.min(MAX_RATE) * share)?,
        Target::Bits(bits) => LinkSize::for_bits(capacity, bits)?,
    };
    let hashes = options.hashes.unwrap_or(first.hashes);
    (hashes == first.hashes).ok_or(ForeignError::FixedHashes)?;
    FORMAT.check_range("expansion", options.expansion.into(), MAX_EXPANSION)?;
    let variant = request.choose_variant(Variant::Scaling)?;
    Ok(create_geometry(variant, first, options.expansion))
}

fn create_geometry(variant: Variant, first: LinkSize, expansion: u32) -> ForeignGeometry {
    let grows = variant == Variant::Scaling;
    ForeignGeometry {
        capacity: first.capacity,
        basis: if grows { Basis::Growing } else { Basis::Sized },
        first_link: Some(first),
        expansion,
        ..ForeignGeometry::for_table(FORMAT, variant, first.bits, first.hashes)
    }
}

const MULTIPLIER: u64 = 0xc6a4_a793_5bd1_e995;

/// MurmurHash64A.
#[inline(always)]
pub(crate) fn murmur64a(key: &[u8], seed: u64) -> u64 {
    let multiply = |word: u64| word.wrapping_mul(MULTIPLIER);
    let shift = |word: u64| word ^ (word >> 47);
    let (words, tail) = key.as_chunks();
    let mut state = seed ^ multiply(key.len() as u64);
    for &word in words {
        state = multiply(state ^ multiply(shift(multiply(u64::from_le_bytes(word)))));
    }
    if !tail.is_empty() {
        state = multiply(state ^ padded_word(tail));
    }
    shift(multiply(shift(state)))
}

/// Hashes the bytes that a Redis client sends for `key`.
#[inline(always)]
pub(crate) fn digest<K: ForeignKey + ?Sized>(key: K::Ref<'_>) -> Digest {
    let (mut signed, mut unsigned) = (NumBuffer::new(), NumBuffer::new());
    let (mut wide_signed, mut wide_unsigned) = (NumBuffer::new(), NumBuffer::new());
    // Formatting 64 bits is much faster than formatting 128.
    let bytes = match K::value(key) {
        KeyValue::Bytes(bytes) => bytes,
        KeyValue::Signed(value) | KeyValue::Int32(value) => match i64::try_from(value) {
            Ok(value) => value.format_into(&mut signed).as_bytes(),
            Err(_) => value.format_into(&mut wide_signed).as_bytes(),
        },
        KeyValue::Unsigned(value) => match u64::try_from(value) {
            Ok(value) => value.format_into(&mut unsigned).as_bytes(),
            Err(_) => value.format_into(&mut wide_unsigned).as_bytes(),
        },
    };
    let first = murmur64a(bytes, MULTIPLIER);
    [first, murmur64a(bytes, first)]
}
