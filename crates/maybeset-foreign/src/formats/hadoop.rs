//! Hadoop's `BloomFilter`.
//!
//! The header is -1, the hash count, the hash type (a byte) and the size in bits. The legacy header
//! is the hash count and the size in bits, and implies Jenkins. Integers are big-endian `i32`s.

use maybeset::sizing::BloomGeometry;

use super::*;
use crate::hashes::{BlockHash, padded_words, signed_byte, split_words};
use crate::key::IntEncoding;

const VERSION: i32 = -1;

pub(super) const DEFINITION: Definition = Definition {
    file_format: Format::Hadoop,
    variants: &[Variant::Murmur, Variant::Jenkins],
    unit_bits: 1,
    max_bits: MAX_JAVA_INT,
    max_hashes: MAX_HASHES,
    accepts_empty_key: false,
    accepts_wide_integer: false,
    can_intersect: true,
    is_chain: false,
    choose_size,
    read_header,
    write_header,
};

/// Applies the textbook formula, rounded up. Hadoop has no sizing rule of its own.
fn choose_size(request: SizeRequest) -> Result<ForeignGeometry, Error> {
    let bits = request.compute_bits(|bits| bits.saturating_add(1))?;
    let hashes = match request.target {
        Target::Rate(_) => request.optimal_hashes(bits),
        Target::Bits(_) => request.optimal_hashes(bits).min(BloomGeometry::MAX_HASHES),
    };
    request.build(Variant::Murmur, bits, hashes)
}

fn read_header(reader: &mut FileReader<'_>) -> Result<Header, Error> {
    let (variant, hashes) = match reader.read_java_int()? {
        VERSION => match (reader.read_java_int()?, reader.read_field()?) {
            (hashes, [0]) => (Variant::Jenkins, hashes),
            (hashes, [1]) => (Variant::Murmur, hashes),
            (_, [hash_type]) => return Err(reader.unknown("hash type", hash_type)),
        },
        hashes if Format::Hadoop.check_hashes(hashes).is_ok() => (Variant::Jenkins, hashes),
        version => return Err(reader.unknown("version", version)),
    };
    reader.read_size(variant, hashes)
}

fn write_header(Header { geometry, .. }: &Header) -> Vec<u8> {
    let prefix = [VERSION, geometry.hashes as i32].map(i32::to_be_bytes);
    let hash_type = u8::from(geometry.variant == Variant::Murmur);
    let bits = (geometry.bits as i32).to_be_bytes();
    [prefix.as_flattened(), &[hash_type], &bits].concat()
}

/// MurmurHash2, but with the bytes of the tail reversed and signed.
pub(crate) struct HadoopMurmur;

const MULTIPLIER: u32 = 0x5bd1_e995;

impl BlockHash<1> for HadoopMurmur {
    const ENCODING: IntEncoding = IntEncoding::BigEndian;

    #[inline(always)]
    fn split(key: &[u8]) -> (impl ExactSizeIterator<Item = [u32; 1]>, [u32; 1]) {
        split_words(key)
    }

    #[inline(always)]
    fn start(seed: u32, len: u32) -> [u32; 1] {
        [seed ^ len]
    }

    #[inline(always)]
    fn absorb([state]: [u32; 1], [word]: [u32; 1]) -> [u32; 1] {
        let word = word.wrapping_mul(MULTIPLIER);
        [state.wrapping_mul(MULTIPLIER) ^ (word ^ (word >> 24)).wrapping_mul(MULTIPLIER)]
    }

    #[inline(always)]
    fn finish([state]: [u32; 1], [tail]: [u32; 1], len: u32) -> u32 {
        let reversed = tail.swap_bytes() >> 8 >> (24 - 8 * (len % 4));
        let tail = signed_byte(reversed, 0)
            ^ signed_byte(reversed, 1) << 8
            ^ signed_byte(reversed, 2) << 16;
        let state = (state ^ tail).wrapping_mul(if len.is_multiple_of(4) { 1 } else { MULTIPLIER });
        let state = (state ^ (state >> 13)).wrapping_mul(MULTIPLIER);
        state ^ (state >> 15)
    }
}

/// Bob Jenkins's lookup3 (`hashlittle`), for keys that are not empty.
pub(crate) struct Jenkins;

const BLOCK_BYTES: usize = 12;

#[inline(always)]
fn load_block(bytes: &[u8]) -> [u32; 3] {
    let (low, high) = padded_words(bytes);
    [low as u32, (low >> 32) as u32, high as u32]
}

#[inline(always)]
fn add([a, b, c]: [u32; 3], [x, y, z]: [u32; 3]) -> [u32; 3] {
    [a.wrapping_add(x), b.wrapping_add(y), c.wrapping_add(z)]
}

impl BlockHash<3> for Jenkins {
    const ENCODING: IntEncoding = IntEncoding::BigEndian;

    /// The tail is never empty: a last block that is whole is still the tail.
    #[inline(always)]
    fn split(key: &[u8]) -> (impl ExactSizeIterator<Item = [u32; 3]>, [u32; 3]) {
        let (body, tail) = key.split_at(key.len().saturating_sub(1) / BLOCK_BYTES * BLOCK_BYTES);
        let blocks = body.as_chunks::<BLOCK_BYTES>().0.iter();
        (blocks.map(|block| load_block(block)), load_block(tail))
    }

    #[inline(always)]
    fn start(seed: u32, len: u32) -> [u32; 3] {
        [0xdead_beef_u32.wrapping_add(len).wrapping_add(seed); 3]
    }

    /// Each step changes the first register, and then the three rotate by one.
    #[inline(always)]
    fn absorb(state: [u32; 3], block: [u32; 3]) -> [u32; 3] {
        let [mut a, mut b, mut c] = add(state, block);
        for rotation in [4, 6, 8, 16, 19, 4] {
            (a, b, c) = (
                b,
                c.wrapping_add(b),
                a.wrapping_sub(c) ^ c.rotate_left(rotation),
            );
        }
        [a, b, c]
    }

    #[inline(always)]
    fn finish(state: [u32; 3], tail: [u32; 3], _len: u32) -> u32 {
        let [mut a, mut b, mut c] = add(state, tail);
        for rotation in [14, 11, 25, 16, 4, 14, 24] {
            (a, b, c) = (b, (c ^ b).wrapping_sub(b.rotate_left(rotation)), a);
        }
        b
    }
}
