//! Guava's `BloomFilter`.
//!
//! The header is the strategy (a byte: 0 for MITZ_32, 1 for MITZ_64), the hash count (a byte) and
//! the size in 64-bit words (a big-endian `i32`).

use std::f64::consts::LN_2;

use maybeset::sizing::BloomGeometry;

use super::*;
use crate::{ForeignKey, digest::Digest, hashes::padded_words, key::IntEncoding};

pub(super) const DEFINITION: Definition = Definition {
    file_format: Format::Guava,
    variants: &[Variant::Mitz64, Variant::Mitz32],
    unit_bits: 64,
    max_bits: 64 * MAX_JAVA_INT,
    max_hashes: u8::MAX as u32,
    accepts_empty_key: true,
    accepts_wide_integer: false,
    can_intersect: false,
    is_chain: false,
    choose_size,
    read_header,
    write_header,
};

/// Derives the hash count from the rate, as Guava 33 does.
fn choose_size(request: SizeRequest) -> Result<ForeignGeometry, Error> {
    let bits = request.compute_bits(|bits| bits.max(1))?;
    let hashes = match request.target {
        Target::Rate(rate) => ((-libm::log(rate) / LN_2).round() as u32).max(1),
        Target::Bits(_) => request.optimal_hashes(bits).min(BloomGeometry::MAX_HASHES),
    };
    request.build(Variant::Mitz64, bits, hashes)
}

fn read_header(reader: &mut FileReader<'_>) -> Result<Header, Error> {
    match reader.read_field()? {
        [0, hashes] => reader.read_size(Variant::Mitz32, hashes.into()),
        [1, hashes] => reader.read_size(Variant::Mitz64, hashes.into()),
        [strategy, _] => Err(reader.unknown("strategy", strategy)),
    }
}

fn write_header(Header { geometry, .. }: &Header) -> Vec<u8> {
    let strategy = u8::from(geometry.variant == Variant::Mitz64);
    let words = ((geometry.bits / 64) as i32).to_be_bytes();
    [&[strategy, geometry.hashes as u8], &words[..]].concat()
}

#[inline(always)]
pub(crate) fn digest<K: ForeignKey + ?Sized>(key: K::Ref<'_>) -> Digest {
    murmur3_128(K::value(key).java_bytes(IntEncoding::LittleEndian, &mut [0; 8]))
}

/// MurmurHash3 x64_128 with seed 0.
#[inline(always)]
pub(crate) fn murmur3_128(key: &[u8]) -> [u64; 2] {
    let (blocks, tail) = key.as_chunks::<16>();
    let (mut a, mut b) = (0u64, 0u64);
    for block in blocks {
        let [low, high] = scramble(block);
        a = (a ^ low).rotate_left(27).wrapping_add(b);
        a = a.wrapping_mul(5).wrapping_add(0x52dc_e729);
        b = (b ^ high).rotate_left(31).wrapping_add(a);
        b = b.wrapping_mul(5).wrapping_add(0x3849_5ab5);
    }
    let ([low, high], len) = (scramble(tail), key.len() as u64);
    let [a, b] = cross_add(a ^ low ^ len, b ^ high ^ len);
    cross_add(avalanche(a), avalanche(b))
}

#[inline(always)]
fn scramble(block: &[u8]) -> [u64; 2] {
    const C1: u64 = 0x87c3_7b91_1142_53d5;
    const C2: u64 = 0x4cf5_ad43_2745_937f;
    let (low, high) = padded_words(block);
    [
        low.wrapping_mul(C1).rotate_left(31).wrapping_mul(C2),
        high.wrapping_mul(C2).rotate_left(33).wrapping_mul(C1),
    ]
}

#[inline(always)]
fn cross_add(a: u64, b: u64) -> [u64; 2] {
    let a = a.wrapping_add(b);
    [a, b.wrapping_add(a)]
}

#[inline(always)]
fn avalanche(word: u64) -> u64 {
    let word = (word ^ (word >> 33)).wrapping_mul(0xff51_afd7_ed55_8ccd);
    let word = (word ^ (word >> 33)).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    word ^ (word >> 33)
}
