//! Spark's `BloomFilter`, of keys or of their `xxhash64` (Spark SQL).
//!
//! The header is the version (1 or 2), the hash count, the seed (only in version 2) and the size in
//! 64-bit words, as big-endian `i32`s.

use std::hint::select_unpredictable;

use maybeset::raw::Cpu;
use xxhash_rust::xxh64::xxh64;

use super::*;
use crate::hashes::{BlockHash, LANES, Lanes, signed_byte, split_words};
use crate::{ForeignKey, KeyValue, digest::Digest, key::IntEncoding, rate::NARROW_INDEX_RANGE};

pub(super) const DEFINITION: Definition = Definition {
    file_format: Format::Spark,
    variants: &[Variant::V1, Variant::V2],
    unit_bits: 64,
    max_bits: 64 * MAX_JAVA_INT,
    max_hashes: MAX_HASHES,
    accepts_empty_key: true,
    accepts_wide_integer: false,
    can_intersect: true,
    is_chain: false,
    choose_size,
    read_header,
    write_header,
};

/// Derives the hash count from the unrounded size, as Spark does: merging requires equal counts.
fn choose_size(request: SizeRequest) -> Result<ForeignGeometry, Error> {
    let bits = request.compute_bits(|bits| bits.max(1))?;
    let needs_v2 = bits > NARROW_INDEX_RANGE || request.options.seed != 0;
    let variant = if needs_v2 { Variant::V2 } else { Variant::V1 };
    request.build(variant, bits, request.optimal_hashes(bits).min(MAX_HASHES))
}

fn read_header(reader: &mut FileReader<'_>) -> Result<Header, Error> {
    let mut read_int = || reader.read_java_int();
    let (variant, hashes, seed) = match read_int()? {
        1 => (Variant::V1, read_int()?, 0),
        2 => (Variant::V2, read_int()?, read_int()?),
        version => return Err(reader.unknown("version", version)),
    };
    let mut header = reader.read_size(variant, hashes)?;
    header.geometry.seed = seed;
    Ok(header)
}

fn write_header(Header { geometry, .. }: &Header) -> Vec<u8> {
    let (hashes, words) = (geometry.hashes as i32, (geometry.bits / 64) as i32);
    let fields: &[i32] = if geometry.variant == Variant::V2 {
        &[2, hashes, geometry.seed, words]
    } else {
        &[1, hashes, words]
    };
    Vec::from_iter(fields.iter().flat_map(|field| field.to_be_bytes()))
}

/// The seed of Spark SQL's `xxhash64` function.
const SQL_SEED: u64 = 42;

/// MurmurHash3 x86_32, but each byte of the tail is signed and takes a full round of its own.
pub(crate) struct SparkMurmur;

impl BlockHash<1> for SparkMurmur {
    const ENCODING: IntEncoding = IntEncoding::Widened;

    #[inline(always)]
    fn split(key: &[u8]) -> (impl ExactSizeIterator<Item = [u32; 1]>, [u32; 1]) {
        split_words(key)
    }

    #[inline(always)]
    fn start(seed: u32, _len: u32) -> [u32; 1] {
        [seed]
    }

    #[inline(always)]
    fn absorb([state]: [u32; 1], [word]: [u32; 1]) -> [u32; 1] {
        let word = word
            .wrapping_mul(0xcc9e_2d51)
            .rotate_left(15)
            .wrapping_mul(0x1b87_3593);
        let state = (state ^ word).rotate_left(13);
        [state.wrapping_mul(5).wrapping_add(0xe654_6b64)]
    }

    #[inline(always)]
    fn finish([mut state]: [u32; 1], [tail]: [u32; 1], len: u32) -> u32 {
        for index in 0..3 {
            let [absorbed] = Self::absorb([state], [signed_byte(tail, index)]);
            state = select_unpredictable(index < len % 4, absorbed, state);
        }
        state ^= len;
        state = (state ^ (state >> 16)).wrapping_mul(0x85eb_ca6b);
        state = (state ^ (state >> 13)).wrapping_mul(0xc2b2_ae35);
        state ^ (state >> 16)
    }
}

#[inline(always)]
pub(crate) fn digest<K: ForeignKey + ?Sized>(key: K::Ref<'_>, seed: u32) -> Digest {
    let first = SparkMurmur::hash_key::<K>(key, seed);
    pack_halves(first, SparkMurmur::hash_key::<K>(key, first))
}

#[inline(always)]
pub(crate) fn digest_in_lanes<K: ForeignKey + ?Sized>(
    keys: &[K::Ref<'_>],
    seed: u32,
    digests: &mut [Digest],
) {
    let mut lanes = Lanes::<SparkMurmur, _>::new();
    for (group, digests) in digests.chunks_mut(LANES).enumerate() {
        let keys = &keys[group * LANES..];
        lanes.load::<K>(keys);
        let first = lanes.hash::<K>(keys, &[seed; LANES]);
        let second = lanes.hash::<K>(keys, &first);
        for ((digest, first), second) in digests.iter_mut().zip(&first).zip(&second) {
            *digest = pack_halves(*first, *second);
        }
    }
}

/// Replaces each `xxhash64` result in `digests` by its digest. As a separate pass, this vectorises.
pub(crate) fn digest_in_place(cpu: Cpu, seed: u32, digests: &mut [Digest]) {
    cpu.run(
        #[inline(always)]
        |_| {
            for slot in digests {
                *slot = digest::<u64>(slot[0], seed);
            }
        },
    );
}

#[inline(always)]
fn pack_halves(low: u32, high: u32) -> Digest {
    [u64::from(low) | u64::from(high) << 32, 0]
}

#[inline(always)]
pub(crate) fn xxhash64<K: ForeignKey + ?Sized>(key: K::Ref<'_>) -> u64 {
    match K::value(key) {
        KeyValue::Bytes(bytes) => xxh64(bytes, SQL_SEED),
        KeyValue::Int32(int) => xxh64(&(int as i32).to_le_bytes(), SQL_SEED),
        KeyValue::Signed(long) => xxh64_of_long(long as u64, SQL_SEED),
        KeyValue::Unsigned(long) => xxh64_of_long(long as u64, SQL_SEED),
    }
}

/// XXH64 of eight little-endian bytes.
#[inline(always)]
pub(crate) fn xxh64_of_long(long: u64, seed: u64) -> u64 {
    const P1: u64 = 0x9e37_79b1_85eb_ca87;
    const P2: u64 = 0xc2b2_ae3d_27d4_eb4f;
    const P3: u64 = 0x1656_67b1_9e37_79f9;
    const P4: u64 = 0x85eb_ca77_c2b2_ae63;
    const P5: u64 = 0x27d4_eb2f_1656_67c5;
    let word = long.wrapping_mul(P2).rotate_left(31).wrapping_mul(P1);
    let state = (seed.wrapping_add(P5 + 8) ^ word).rotate_left(27);
    let state = state.wrapping_mul(P1).wrapping_add(P4);
    let state = (state ^ (state >> 33)).wrapping_mul(P2);
    let state = (state ^ (state >> 29)).wrapping_mul(P3);
    state ^ (state >> 32)
}
