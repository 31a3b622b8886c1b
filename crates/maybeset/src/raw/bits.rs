//! A table read as single bits, lowest first.

use super::Cpu;

/// Returns the length of a table of `bits` bits: whole 64-bit words, so that a bit is reached by
/// one aligned load.
pub fn table_bytes(bits: u64) -> u64 {
    bits.div_ceil(64) * 8
}

/// Returns the offset of the byte that holds a bit.
#[inline(always)]
pub fn byte_of(bit: u64) -> usize {
    (bit / 8) as usize
}

/// Returns a word whose lowest bit is bit `bit` of `table`.
#[inline(always)]
pub(crate) fn word_from(table: &[u8], bit: u64) -> u64 {
    u64::from_le_bytes(table.as_chunks().0[(bit / 64) as usize]) >> (bit % 64)
}

/// Returns whether a bit is set.
#[inline(always)]
pub fn test(table: &[u8], bit: u64) -> bool {
    word_from(table, bit) & 1 == 1
}

/// Sets a bit, and returns whether it was clear.
#[inline(always)]
pub fn set(table: &mut [u8], bit: u64) -> bool {
    let bytes = &mut table.as_chunks_mut().0[(bit / 64) as usize];
    let (word, mask) = (u64::from_le_bytes(*bytes), 1 << (bit % 64));
    *bytes = (word | mask).to_le_bytes();
    word & mask == 0
}

/// Returns how many bits are set.
pub fn count_set(cpu: Cpu, table: &[u8]) -> u64 {
    cpu.run(
        #[inline(always)]
        |_| {
            let mut count = 0;
            for &word in table.as_chunks().0 {
                count += u64::from(u64::from_le_bytes(word).count_ones());
            }
            count
        },
    )
}
