//! Helpers for the formats' hash functions.
//!
//! Hadoop's and Spark's Murmur hashes process a key's tail unlike the standard ones, so no crate
//! matches them. The standard hashes are implemented here too, so that they inline: only then does
//! a loop over integer keys vectorise.

mod block;

pub(crate) use block::{BlockHash, LANES, Lanes};

/// Returns the first 8 bytes as a little-endian word, padded with zeros. Overlapping loads replace
/// a variable-length copy, which would be a call.
#[inline(always)]
pub(crate) fn padded_word(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let Some(&word) = bytes.first_chunk() {
        u64::from_le_bytes(word)
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(first))
            | u64::from(u32::from_le_bytes(last)) << (8 * (len - 4))
    } else if len > 0 {
        let byte = |index: usize| u64::from(bytes[index]) << (8 * index);
        byte(0) | byte(len / 2) | byte(len - 1)
    } else {
        0
    }
}

/// Returns the first 16 bytes as two [padded words](padded_word).
#[inline(always)]
pub(crate) fn padded_words(bytes: &[u8]) -> (u64, u64) {
    let rest = bytes.get(8..).unwrap_or_default();
    (padded_word(bytes), padded_word(rest))
}

/// Splits `key` into whole little-endian 32-bit words and a tail of 0 to 3 bytes.
#[inline(always)]
pub(crate) fn split_words(key: &[u8]) -> (impl ExactSizeIterator<Item = [u32; 1]>, [u32; 1]) {
    let (words, rest) = key.as_chunks();
    let tail = match key.last_chunk() {
        // An overlapping load needs no branch on the length of the tail.
        Some(&last) => (u64::from(u32::from_le_bytes(last)) >> (32 - 8 * rest.len())) as u32,
        None => padded_word(rest) as u32,
    };
    (words.iter().map(|&word| [u32::from_le_bytes(word)]), [tail])
}

/// Returns byte `index` of `word`, sign-extended as Java widens a `byte`.
#[inline(always)]
pub(crate) fn signed_byte(word: u32, index: u32) -> u32 {
    (word >> (8 * index)) as i8 as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::{guava::*, hadoop::*, redisbloom::*, spark::*};

    #[test]
    fn the_32_bit_hashes_match_their_test_vectors() {
        let hashes = |key: &str| {
            [HadoopMurmur::hash, Jenkins::hash, SparkMurmur::hash]
                .map(|hash| hash(key.as_bytes(), 0))
        };
        assert_eq!(hashes("hello"), [0xe561_29cb, 0x34cb_bc6e, 0xb21f_6e00]);
        assert_eq!(
            hashes("안녕하세요"),
            [0x3e83_9e79, 0x4078_da4b, 0xba3a_16d2]
        );
    }

    #[test]
    fn xxh64_of_a_long_is_that_of_its_bytes() {
        for long in (0..100u64).map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15)) {
            let expected = xxhash_rust::xxh64::xxh64(&long.to_le_bytes(), !long);
            assert_eq!(xxh64_of_long(long, !long), expected);
        }
    }

    #[test]
    fn the_standard_hashes_match_other_implementations_at_every_length() {
        let bytes = Vec::from_iter((0..100u8).map(|index| index.wrapping_mul(157)));
        for key in (0..bytes.len()).map(|len| &bytes[..len]) {
            assert_eq!(
                murmur3_128(key),
                <[u64; 2]>::from(mur3::murmurhash3_x64_128(key, 0))
            );
            assert_eq!(murmur64a(key, 7), murmur2::murmur64a(key, 7));
        }
    }
}
