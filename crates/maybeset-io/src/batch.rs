//! A batch of records, with the key of each.

use std::{fmt, ops::AddAssign};

use maybeset::KeyHasher;
use maybeset_dynamic::{Key, KeyBatch, KeyType};

use crate::{Cause, Error, Location, ReadOptions, quote_excerpt, text::Block};

/// The numbers of rows read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowCounts {
    /// The rows. Blank lines, comments, titles and headers are not rows.
    pub rows: u64,
    /// The rows whose key is empty or null.
    pub keyless: u64,
}

impl AddAssign for RowCounts {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.keyless += other.keyless;
    }
}

/// Consecutive records of one source. Keys and records are numbered separately, since not every
/// record has a key.
#[derive(Default)]
pub struct RecordBatch<'a> {
    pub(crate) block: Block<'a>,
    /// The line number of the first record. It is known only in a scan's ordered step.
    pub(crate) first_line: u64,
    /// The value of each key, if they are integers. A negative one is its two's complement.
    integers: Option<Vec<u64>>,
}

impl RecordBatch<'_> {
    /// Returns the number of keys.
    pub fn key_count(&self) -> usize {
        self.block.keys.trimmed.len()
    }

    /// Returns the key at `index` as the input spells it, without quotes, escapes and padding.
    #[inline(always)]
    pub fn key_text(&self, index: usize) -> &[u8] {
        &self.block.text[self.block.keys.trimmed[index].range()]
    }

    /// Returns the bytes that identify the key at `index`: its text, or an integer's eight bytes.
    #[inline(always)]
    pub(crate) fn key_bytes(&self, index: usize) -> &[u8] {
        match &self.integers {
            Some(integers) => bytemuck::bytes_of(&integers[index]),
            None => self.key_text(index),
        }
    }

    /// Replaces `hashes` with the hash of the [`key_bytes`](Self::key_bytes) of each key.
    pub(crate) fn hash_key_bytes(&self, hasher: KeyHasher, hashes: &mut Vec<u64>) {
        hashes.clear();
        match &self.integers {
            Some(integers) => hashes.extend(
                integers
                    .iter()
                    .map(move |value| hasher.bytes(bytemuck::bytes_of(value))),
            ),
            None => hashes.extend(self.iter_texts().map(move |text| hasher.bytes(text))),
        }
    }

    #[inline(always)]
    fn iter_texts(&self) -> impl Iterator<Item = &[u8]> {
        let text = &self.block.text[..];
        self.block
            .keys
            .trimmed
            .iter()
            .map(move |span| &text[span.range()])
    }

    /// Replaces the rows of `keys` with this batch's keys.
    pub fn copy_keys(&self, keys: &mut KeyBatch) -> Result<(), Error> {
        keys.clear();
        let texts = self.iter_texts();
        Ok(match &self.integers {
            None => keys.extend_text(texts),
            Some(integers) if keys.hasher().is_some() => keys.extend_ints(integers),
            // RedisBloom hashes an integer's digits, and so its sign.
            Some(integers) => texts.zip(integers).try_for_each(|(text, &value)| {
                keys.push(Key::Signed(if text[0] == b'-' {
                    value.cast_signed().into()
                } else {
                    value.into()
                }))
            }),
        }?)
    }

    /// Returns an error with `cause` at the line of the key at `index`. Call it only in a scan's
    /// ordered step.
    pub fn locate_error(&self, index: usize, cause: impl Into<Cause>) -> Error {
        self.locate_at_record(self.find_record(index), cause.into())
    }

    /// Returns the record of the key at `index`.
    #[inline(always)]
    pub(crate) fn find_record(&self, index: usize) -> usize {
        self.block.keys.trimmed[index].record as usize
    }

    pub(crate) fn count_rows(&self) -> RowCounts {
        let rows = self.block.record_count() - self.block.skipped_records.len();
        RowCounts {
            rows: rows as u64,
            keyless: (rows - self.key_count()) as u64,
        }
    }

    /// Returns the error in the record after the last.
    pub(crate) fn take_error(&mut self) -> Result<(), Error> {
        let cause = self.block.error.take();
        cause.map_or(Ok(()), |cause| {
            Err(self.locate_at_record(self.block.record_count(), cause))
        })
    }

    fn locate_at_record(&self, record: usize, cause: Cause) -> Error {
        let (source, line) = (
            self.block.source.to_string(),
            self.first_line + self.block.count_lines_before(record),
        );
        Error {
            location: Some(Location { source, line }),
            cause: Box::new(cause),
        }
    }

    /// Finds the records and their keys. After an error, the records before it remain.
    pub(crate) fn parse(&mut self, options: &ReadOptions) {
        self.block.parse(options);
        if !options.key_type.is_some_and(KeyType::is_integer) {
            return;
        }
        let mut integers = self.integers.take().unwrap_or_default();
        integers.clear();
        integers
            .extend((0..self.key_count()).map_while(|index| parse_integer(self.key_text(index))));
        if integers.len() < self.key_count() {
            let cause = Cause::InvalidInteger(quote_excerpt(self.key_text(integers.len())));
            self.block.fail_at(self.find_record(integers.len()), cause);
        }
        self.block.keys.untrimmed.clear();
        self.integers = Some(integers);
    }

    /// Fails at the first key if it is an integer with a zero fraction, as pandas writes a column of
    /// integers that has a null. Returns whether it did.
    pub(crate) fn reject_float_key(&mut self) -> bool {
        let key = self.key_text(0);
        let is_float = key.contains(&b'.') && parse_integer(key).is_some();
        if is_float {
            let cause = Cause::AmbiguousKeyType(quote_excerpt(key));
            self.block.fail_at(self.find_record(0), cause);
        }
        is_float
    }
}

impl fmt::Debug for RecordBatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "RecordBatch({} keys of {})",
            self.key_count(),
            self.block.source
        )
    }
}

/// Parses an integer from -2^63 to 2^64 - 1, which may have a sign, leading zeros and a zero fraction.
#[inline]
fn parse_integer(text: &[u8]) -> Option<u64> {
    let text = str::from_utf8(text).ok()?;
    text.parse().ok().or_else(|| {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let whole = (!fraction.is_empty() && fraction.bytes().all(|digit| digit == b'0'))
            .then_some(whole)?;
        whole
            .parse()
            .ok()
            .or_else(|| whole.parse().ok().map(i64::cast_unsigned))
    })
}
