//! Finds the ends of a block's records and fields, 64 bytes at a time, as one bit per byte.
//!
//! The bytes inside quotes are a running XOR of the quotes' bits (Langdale and Lemire, arXiv
//! 1902.08318). A record on which the possible syntaxes could disagree goes to
//! [`Dialect::read_record`] instead. `csv-core` and `simd-csv` read one given dialect, and cannot
//! report that.

use std::{iter, mem, ops::Range};

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x64};

use super::{
    dialect::{Dialect, Syntax},
    line::{BOM, is_padding, trim_line},
};
use crate::{Cause, Delimiter, Quoting, options::MAX_RECORD_BYTES};

const CHUNK_BYTES: usize = 64;

/// The bits that one unaligned load of a word is certain to give.
const WINDOW_BITS: usize = 56;

#[derive(Default)]
pub(super) struct RecordIndex {
    /// The position of each record's newline.
    pub(super) record_ends: Vec<u32>,
    /// Bit i is set if a field ends at byte i. A zero word follows the last chunk.
    field_ends: Vec<[u8; 8]>,
    /// Likewise for the doubled quotes, backslashes and CRs inside quotes.
    escapes: Vec<[u8; 8]>,
    /// The records with a newline inside quotes, or in possible IANA TSV a tab, except the `resolved`.
    spanning_records: Vec<u32>,
    /// The records that [`Dialect::read_record`] read, in order, each with its syntax.
    pub(super) resolved: Vec<(u32, Syntax)>,
}

impl RecordIndex {
    pub(super) fn clear(&mut self) {
        self.record_ends.clear();
        self.field_ends.clear();
        self.escapes.clear();
        self.spanning_records.clear();
        self.resolved.clear();
    }

    /// Returns the position where `record` starts. The record count gives the indexed length.
    #[inline(always)]
    pub(super) fn find_start(&self, record: usize) -> usize {
        (record.checked_sub(1)).map_or(0, |previous| self.record_ends[previous] as usize + 1)
    }

    /// Returns the length of the text that the indexed records cover.
    pub(super) fn indexed_length(&self) -> usize {
        self.find_start(self.record_ends.len())
    }

    /// Returns the range of `record`, newline included.
    #[inline(always)]
    pub(super) fn find_record(&self, record: usize) -> Range<usize> {
        self.find_start(record)..self.record_ends[record] as usize + 1
    }

    /// Indexes `text` as one record per line.
    pub(super) fn index_lines(&mut self, text: &[u8]) {
        dispatch!(Level::new(), simd => {
            for start in (0..text.len()).step_by(CHUNK_BYTES) {
                let newlines = load_chunk(simd, text, start).simd_eq(b'\n').to_bitmask();
                push_positions(&mut self.record_ends, start, newlines);
            }
        });
    }

    /// Indexes the complete records of a table's `text`. An error is in the record after them.
    pub(super) fn index_table(
        &mut self,
        text: &[u8],
        dialect: &Dialect,
        is_final: bool,
    ) -> Result<(), Cause> {
        self.field_ends.resize(text.len() / CHUNK_BYTES + 2, [0; 8]);
        self.escapes.resize(self.field_ends.len(), [0; 8]);
        let level = Level::new();
        loop {
            let is_irregular = dispatch!(level, simd => self.index_regular(simd, text, dialect));
            let start = self.indexed_length();
            let is_too_long = text.len() - start > MAX_RECORD_BYTES;
            if start == text.len() || !(is_irregular || is_final || is_too_long) {
                return Ok(());
            }
            let Some(reading) = dialect.read_record(&text[start..], is_final)? else {
                return Ok(());
            };
            let end = start + reading.length;
            let bytes = self.field_ends.as_flattened_mut();
            bytes[start / 8] &= (1 << (start % 8)) - 1;
            bytes[start / 8 + 1..=end / 8].fill(0);
            for position in reading.field_ends.iter().map(|&end| start + end as usize) {
                bytes[position / 8] |= 1 << (position % 8);
            }
            self.resolved
                .push((self.record_ends.len() as u32, reading.syntax));
            self.record_ends.push(end as u32 - 1);
        }
    }

    /// Continues the index up to the first record with irregular quoting, and returns whether it
    /// found one.
    #[inline(always)]
    fn index_regular<S: Simd>(&mut self, simd: S, text: &[u8], dialect: &Dialect) -> bool {
        let first = self.indexed_length();
        let has_quotes = dialect.quoting != Some(Quoting::Disabled);
        // The bits from `first` on, in the first chunk.
        let mut live = u64::MAX << (first % CHUNK_BYTES);
        // Each is the bit that the previous chunk's last byte contributes to this one.
        let (mut after_separator, mut after_closing) = (live.isolate_lowest_one(), 0);
        let (mut after_closing_cr, mut after_backslash, mut in_quotes) = (0, 0, 0);
        let (mut after_doubled, mut after_span) = (false, false);
        for start in (first - first % CHUNK_BYTES..text.len()).step_by(CHUNK_BYTES) {
            let chunk = load_chunk(simd, text, start);
            macro_rules! find {
                ($byte:expr) => {
                    chunk.simd_eq($byte).to_bitmask() & live
                };
            }
            let newlines = find!(b'\n');
            let separators = newlines
                | match dialect.delimiter {
                    Delimiter::Byte(delimiter) => find!(delimiter),
                    Delimiter::Whitespace => find!(b' ') | find!(b'\t'),
                };
            let field_starts = shift_with_carry(separators, &mut after_separator);
            let field_ends = match dialect.delimiter {
                Delimiter::Byte(_) => separators,
                Delimiter::Whitespace => newlines | (separators & !field_starts),
            };
            let mut irregular = if let Some(comment) = dialect.comment {
                find!(comment)
            } else {
                0
            };
            let (mut quotes, backslashes) = (find!(b'"'), find!(b'\\'));
            let (mut quoted, mut spanning) = (0, 0);
            let carries = in_quotes | after_closing | after_closing_cr | after_backslash;
            if has_quotes && (quotes | backslashes | carries != 0 || after_doubled || after_span) {
                quoted = running_xor(quotes) ^ in_quotes;
                // A quote that does not start a field, as in `5" disk`, is text.
                let mut may_open = field_starts | after_closing;
                while let misplaced @ 1.. = quotes & quoted & !(may_open | quotes << 1) {
                    let bit = misplaced.trailing_zeros();
                    if starts_padded_field(&text[first..start + bit as usize], dialect.delimiter) {
                        may_open |= 1 << bit;
                    } else {
                        quotes ^= 1 << bit;
                        quoted ^= u64::MAX << bit;
                    }
                }
                in_quotes = (quoted >> 63).wrapping_neg();

                let returns = find!(b'\r');
                let closed = shift_with_carry(quotes & !quoted, &mut after_closing);
                irregular |= closed & !(quotes | separators | returns);
                irregular |= shift_with_carry(closed & returns, &mut after_closing_cr) & !newlines;
                if dialect
                    .quoting
                    .is_some_and(|quoting| quoting != Quoting::Double)
                {
                    irregular |= backslashes;
                } else if dialect.quoting.is_none() {
                    let escaped = shift_with_carry(backslashes, &mut after_backslash);
                    // After a doubled quote, a record is not well-formed with backslash escapes.
                    let doubled =
                        fill_to_record_end(closed & quotes, newlines & !quoted, &mut after_doubled);
                    irregular |= escaped & !doubled & (find!(b'"') | separators | returns);
                }
                let escapes = quoted & (closed | backslashes | returns);
                let word = &mut self.escapes[start / CHUNK_BYTES];
                *word = (u64::from_le_bytes(*word) | escapes).to_le_bytes();
                let spans = quoted
                    & if dialect.may_be_unquoted {
                        separators
                    } else {
                        newlines
                    };
                spanning = fill_to_record_end(spans, newlines & !quoted, &mut after_span);
            }
            let word = &mut self.field_ends[start / CHUNK_BYTES];
            *word = (u64::from_le_bytes(*word) & !live | field_ends & !quoted).to_le_bytes();
            let record_ends = newlines & !quoted & irregular.wrapping_sub(1) & !irregular;
            push_positions(&mut self.record_ends, start, record_ends);
            spanning &= record_ends;
            while spanning != 0 {
                let record = self.record_ends.len()
                    - (record_ends >> spanning.trailing_zeros()).count_ones() as usize;
                if dialect.may_be_unquoted && !self.fills_header(text, record, dialect) {
                    self.record_ends.truncate(record);
                    return true;
                }
                self.spanning_records.push(record as u32);
                spanning &= spanning - 1;
            }
            if irregular != 0 {
                return true;
            }
            live = u64::MAX;
        }
        false
    }

    /// Returns whether a record may have several lines.
    pub(super) fn may_span_lines(&self) -> bool {
        !(self.spanning_records.is_empty() && self.resolved.is_empty())
    }

    /// Returns the first record that [hides rows](Dialect::hides_rows), apart from the `resolved`.
    pub(super) fn find_hidden_rows(&self, text: &[u8], dialect: &Dialect) -> Option<usize> {
        dispatch!(Level::new(), simd => {
            for record in self.spanning_records.iter().map(|&record| record as usize) {
                let range = (record < self.record_ends.len()).then(|| self.find_record(record))?;
                if may_hold_two_rows(simd, text, range.clone(), dialect) && dialect.hides_rows(&text[range]) {
                    return Some(record);
                }
            }
            None
        })
    }

    /// Returns whether `record` is exactly as wide as the header, and its last field is not blank.
    /// Reading it without quotes then gives no better row.
    #[inline(always)]
    fn fills_header(&self, text: &[u8], record: usize, dialect: &Dialect) -> bool {
        let range = self.find_record(record);
        let last = dialect
            .width
            .and_then(|width| self.find_field(range.clone(), width - 1));
        last.is_some_and(|last| last.end + 1 == range.end && !trim_line(&text[last]).is_empty())
    }

    /// Returns the range of the field at `index` of the record at `record`.
    #[inline(always)]
    pub(super) fn find_field(&self, record: Range<usize>, index: usize) -> Option<Range<usize>> {
        // Bit i is set if a field starts at byte i. Most keys lie within the first window.
        let mut starts = load_window(&self.field_ends, record.start) << 1 | 1;
        for _ in 0..index.min(WINDOW_BITS + 1) {
            starts &= starts.wrapping_sub(1);
        }
        let (start, end) = match starts & starts.wrapping_sub(1) {
            0 => return self.iter_fields(record).nth(index),
            later => (starts.trailing_zeros(), later.trailing_zeros() - 1),
        };
        let field = record.start + start as usize..record.start + end as usize;
        (field.end < record.end).then_some(field)
    }

    /// Iterates over the ranges of the fields of the record at `record`.
    #[inline(always)]
    pub(super) fn iter_fields(&self, record: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let (mut start, mut position) = (record.start, record.start);
        let mut ends = load_window(&self.field_ends, position);
        iter::from_fn(move || {
            while ends == 0 {
                position += WINDOW_BITS;
                ends = (position < record.end).then(|| load_window(&self.field_ends, position))?;
            }
            let end = position + ends.trailing_zeros() as usize;
            ends &= ends - 1;
            (end < record.end).then(|| mem::replace(&mut start, end + 1)..end)
        })
    }

    /// Returns whether the quoted text at `range` may differ from its value.
    #[inline(always)]
    pub(super) fn has_escape(&self, range: Range<usize>) -> bool {
        let find_escape =
            |position| position + load_window(&self.escapes, position).trailing_zeros() as usize;
        (range.clone().step_by(WINDOW_BITS))
            .any(|position| find_escape(position) < range.end.min(position + WINDOW_BITS))
    }

    /// Returns the largest field count of any record. Running totals avoid a loop of unpredictable
    /// length per record.
    pub(super) fn find_max_width(&self) -> usize {
        // The default target has no instruction to count bits.
        dispatch!(Level::new(), _simd => {
            let (mut totals, mut total) = (vec![0; self.field_ends.len()], 0);
            for (slot, &word) in totals.iter_mut().zip(&self.field_ends) {
                total += u64::from_le_bytes(word).count_ones();
                *slot = total;
            }
            let (mut previous_total, mut max_width) = (0, 0);
            for newline in self.record_ends.iter().map(|&end| end as usize) {
                let (chunk, bit) = (newline / CHUNK_BYTES, newline % CHUNK_BYTES);
                let later = u64::from_le_bytes(self.field_ends[chunk]) >> bit >> 1;
                let total = totals[chunk] - later.count_ones();
                (previous_total, max_width) = (total, max_width.max(total - previous_total));
            }
            max_width as usize
        })
    }
}

/// Returns the [`WINDOW_BITS`] bits of `words` from `position` on.
#[inline(always)]
fn load_window(words: &[[u8; 8]], position: usize) -> u64 {
    let word = words.as_flattened()[position / 8..].first_chunk();
    u64::from_le_bytes(*word.expect("a zero word follows")) >> (position % 8)
        & ((1 << WINDOW_BITS) - 1)
}

/// Loads the chunk of `text` at `start`. Bytes past the end are 0xff, which is no separator.
#[inline(always)]
pub(super) fn load_chunk<S: Simd>(simd: S, text: &[u8], start: usize) -> u8x64<S> {
    let rest = text.get(start..).unwrap_or_default();
    if let Some(chunk) = rest.first_chunk() {
        return u8x64::load_array_ref(simd, chunk);
    }
    std::hint::cold_path();
    let mut padded = [0xff; CHUNK_BYTES];
    padded[..rest.len()].copy_from_slice(rest);
    u8x64::load_array(simd, padded)
}

/// Returns whether the bytes of `text` at `record` include enough separators for two rows.
#[inline(always)]
fn may_hold_two_rows<S: Simd>(
    simd: S,
    text: &[u8],
    record: Range<usize>,
    dialect: &Dialect,
) -> bool {
    let (Delimiter::Byte(delimiter), Some(width)) = (dialect.delimiter, dialect.width) else {
        return true;
    };
    let mut separator_count = 0;
    for start in record.clone().step_by(CHUNK_BYTES) {
        let separators = load_chunk(simd, text, start)
            .simd_eq(delimiter)
            .to_bitmask();
        separator_count +=
            (separators << CHUNK_BYTES.saturating_sub(record.end - start)).count_ones();
    }
    separator_count as usize + 2 >= 2 * width
}

/// Returns the bits of the bytes that follow those of `bits`, and updates `carry` for the next chunk.
#[inline(always)]
fn shift_with_carry(bits: u64, carry: &mut u64) -> u64 {
    bits << 1 | mem::replace(carry, bits >> 63)
}

/// Returns the bits after each of `marks` up to the next of `record_ends`, inclusive, except those
/// of further marks. `carry` continues a record from the previous chunk.
#[inline(always)]
fn fill_to_record_end(marks: u64, record_ends: u64, carry: &mut bool) -> u64 {
    let sum;
    (sum, *carry) = (!record_ends).carrying_add(marks, *carry);
    sum ^ !record_ends
}

#[inline(always)]
fn running_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32]
        .into_iter()
        .fold(bits, |bits, shift| bits ^ bits << shift)
}

/// Returns whether only padding lies between the start of a field and the end of `before`.
fn starts_padded_field(before: &[u8], delimiter: Delimiter) -> bool {
    let is_content = |&byte: &u8| delimiter.matches(byte) || !is_padding(byte);
    let before = &before[..before
        .iter()
        .rposition(is_content)
        .map_or(0, |index| index + 1)];
    let starts_line = |text: &[u8]| text.last().is_none_or(|&byte| byte == b'\n');
    starts_line(before.trim_suffix(BOM)) || delimiter.matches(before[before.len() - 1])
}

/// Appends the positions of the set bits of a chunk's `mask`. It writes four at a time and discards
/// the surplus, since the branch that would end an exact loop is unpredictable.
#[inline(always)]
fn push_positions(positions: &mut Vec<u32>, start: usize, mut mask: u64) {
    let mut length = positions.len();
    loop {
        positions.extend_from_slice(&[(); 4].map(|()| {
            let position = start as u32 + mask.trailing_zeros();
            length += usize::from(mask != 0);
            mask &= mask.wrapping_sub(1);
            position
        }));
        if mask == 0 {
            return positions.truncate(length);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ReadOptions;

    #[test]
    fn index_agrees_with_reading_each_record() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let alphabet = b"aaaab,,\t\t \n\n\"\"\"\\\r#";
            let alphabet = &alphabet[..random.usize(13..=alphabet.len())];
            let mut text =
                Vec::from_iter((0..random.usize(..200)).map(|_| *random.choice(alphabet).unwrap()));
            text.push(b'\n');
            let quotings = [
                Quoting::Double,
                Quoting::Backslash,
                Quoting::BackslashInQuotes,
                Quoting::Disabled,
            ]
            .map(Some);
            let options = ReadOptions {
                quoting: *random.choice(&[quotings, [None; 4]].concat()).unwrap(),
                comment: random.bool().then_some(b'#'),
                ..ReadOptions::default()
            };
            let delimiters = [Delimiter::TAB, Delimiter::Byte(b','), Delimiter::Whitespace];
            let mut dialect = Dialect::new(random.choice(delimiters).unwrap(), &options);
            dialect.width = random.bool().then(|| random.usize(1..4));

            let mut index = RecordIndex::default();
            let result = index.index_table(&text, &dialect, true);
            let context = format!("{} in {dialect:?}", text.escape_ascii());
            for record in (0..index.record_ends.len()).map(|record| index.find_record(record)) {
                let Ok(reading) = dialect.read_record(&text[record.start..], true) else {
                    // The index leaves this check to the block's parser.
                    assert!(dialect.hides_rows(&text[record]), "{context}");
                    continue;
                };
                let fields = (0..).map_while(|field| index.find_field(record.clone(), field));
                let ends = Vec::from_iter(fields.map(|field| (field.end - record.start) as u32));
                let reading = reading.unwrap();
                assert_eq!(
                    (record.len(), ends),
                    (reading.length, reading.field_ends),
                    "{context}"
                );
            }
            assert_eq!(
                result.is_ok(),
                index.indexed_length() == text.len(),
                "{context}"
            );
        }
    }
}
