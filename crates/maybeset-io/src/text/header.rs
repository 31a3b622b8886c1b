//! A table's header, and the search for a second one, which concatenating files leaves.

use fearless_simd::{Level, dispatch, prelude::*};
use hashbrown::HashSet;

use super::{
    dialect::Dialect,
    index::{RecordIndex, load_chunk},
    line::trim_line,
    row::Row,
};
use crate::{Delimiter, error::format_names, options::fold_name};

const LOWER_CASE_BIT: u8 = 0x20;
const NAME_HASH_COUNT: usize = 4096;

pub(super) struct Header {
    /// The record as it was read.
    pub(super) text: Vec<u8>,
    delimiter: Delimiter,
    names: Vec<Vec<u8>>,
    folded_names: Vec<String>,
    name_set: HashSet<String>,
    key_index: usize,
    /// Whether any name has each value of [`hash_name`].
    is_name_hash: Box<[bool; NAME_HASH_COUNT]>,
}

impl Header {
    pub(super) fn new(row: Row, text: &[u8], key_index: usize) -> Self {
        let mut is_name_hash = Box::new([false; NAME_HASH_COUNT]);
        for name in &row.values {
            is_name_hash[hash_name(name.trim_ascii())] = true;
        }
        let folded_names = Vec::from_iter(row.values.iter().map(|name| fold_name(name)));
        Self {
            text: text[row.range].into(),
            delimiter: row.delimiter,
            name_set: folded_names.iter().cloned().collect(),
            folded_names,
            names: row.values,
            key_index,
            is_name_hash,
        }
    }

    /// Returns whether the rows under `self` and under `other` can share one header.
    pub(super) fn is_equivalent(&self, other: &Self) -> bool {
        self.delimiter == other.delimiter && self.folded_names == other.folded_names
    }

    pub(super) fn describe(&self) -> String {
        match self.delimiter {
            Delimiter::NONE => format_names(&self.names),
            delimiter => format!("{} separated by {delimiter}", format_names(&self.names)),
        }
    }

    /// Returns the records of `text` that are headers, in order.
    pub(super) fn find_later_headers(
        &self,
        text: &[u8],
        index: &RecordIndex,
        dialect: &Dialect,
    ) -> Vec<(usize, Self)> {
        let (mut headers, mut record) = (Vec::new(), 0);
        let mut checked_length = 0;
        self.for_each_key_name(text, &mut |position| {
            if position < checked_length || position >= index.indexed_length() {
                return;
            }
            record += index.record_ends[record..]
                .iter()
                .take_while(|&&end| (end as usize) < position)
                .count();
            let range = index.find_record(record);
            checked_length = range.end;
            let fields = || {
                index
                    .iter_fields(range.clone())
                    .map(|field| trim_field(&text[field]))
            };
            let count_fields =
                |(total, names), field| (total + 1, names + usize::from(self.may_be_name(field)));
            let delimiter = match fields().fold((0, 0), count_fields) {
                // The row may have another separator. In prose, a space follows it.
                (1, _) => text[range.clone()]
                    .iter()
                    .map(|&byte| Delimiter::Byte(byte))
                    .find(|byte| Delimiter::DETECTED.contains(byte))
                    .filter(|&delimiter| {
                        let fields = text[range.clone()].split(|&byte| delimiter.matches(byte));
                        !fields.clone().any(|field| field.starts_with(b" "))
                            && self.is_header(&mut fields.map(trim_field))
                    }),
                (_, 2..) => self.is_header(&mut fields()).then_some(self.delimiter),
                _ => return,
            };
            let dialect = delimiter.map(|delimiter| Dialect {
                delimiter,
                width: None,
                key_index: None,
                ..*dialect
            });
            let row =
                dialect.and_then(|dialect| Row::parse(&text[range.clone()], 0, dialect, true));
            headers.extend(
                row.filter(|row| row.width() > 1)
                    .map(|row| (record, Self::new(row, &text[range], 0))),
            );
        });
        headers
    }

    /// Calls `action` with each position where a field may be the name of the key's column.
    fn for_each_key_name(&self, text: &[u8], action: &mut dyn FnMut(usize)) {
        let name = trim_line(&self.names[self.key_index]);
        let (Some(first), Some(last)) = (name.first(), name.last()) else {
            return;
        };
        let delimiter = if let Delimiter::Byte(byte) = self.delimiter {
            byte
        } else {
            b' '
        };
        dispatch!(Level::new(), simd => {
            for start in (0..text.len()).step_by(64) {
                let firsts = load_chunk(simd, text, start) | LOWER_CASE_BIT;
                let lasts = load_chunk(simd, text, start + name.len() - 1) | LOWER_CASE_BIT;
                let matches = firsts.simd_eq(first | LOWER_CASE_BIT) & lasts.simd_eq(last | LOWER_CASE_BIT);
                if !matches.any_true() {
                    continue;
                }
                let next = load_chunk(simd, text, start + name.len());
                // Whitespace, the quote and the comma are at most `,`.
                let ends = next.simd_le(b',') | next.simd_eq(b';') | next.simd_eq(b'|') | next.simd_eq(delimiter);
                let mut matches = (matches & ends).to_bitmask();
                while matches != 0 {
                    let position = start + matches.trailing_zeros() as usize;
                    if position == 0 || !text[position - 1].is_ascii_alphanumeric() {
                        action(position);
                    }
                    matches &= matches - 1;
                }
            }
        });
    }

    /// Returns whether the row of `fields` is a header: it has the name of the key's column, and
    /// either another name in the key's position or most of the names of the narrower row.
    fn is_header(&self, fields: &mut dyn Iterator<Item = &[u8]>) -> bool {
        let key_name = &self.folded_names[self.key_index];
        let (mut field_count, mut name_count, mut has_key_name, mut has_moved) =
            (0, 0, false, false);
        for field in fields {
            let folded = self.may_be_name(field).then(|| fold_name(field));
            if let Some(name) = folded.filter(|folded| self.name_set.contains(folded)) {
                has_key_name |= name == *key_name;
                has_moved |= name != *key_name && field_count == self.key_index;
                name_count += 1;
            }
            field_count += 1;
        }
        let has_most_names = match self.names.len() {
            1 => self.delimiter == Delimiter::NONE,
            width => name_count >= 2 && 2 * name_count > width.min(field_count),
        };
        has_key_name && (has_moved || has_most_names)
    }

    /// Rejects most values without folding them, which allocates.
    #[inline(always)]
    fn may_be_name(&self, value: &[u8]) -> bool {
        self.is_name_hash[hash_name(value)]
    }
}

/// Returns `field` without its padding and quotes.
#[inline(always)]
fn trim_field(field: &[u8]) -> &[u8] {
    match field {
        [b'#'..=0xee, .., b'#'..=0xff] => field,
        _ => trim_line(field)
            .trim_prefix(b"\"")
            .trim_suffix(b"\"")
            .trim_ascii(),
    }
}

/// Hashes the length of `name` and its first and last bytes, ignoring their case.
#[inline(always)]
fn hash_name(name: &[u8]) -> usize {
    let fold = |byte: &u8| usize::from((byte | LOWER_CASE_BIT).min(0x80));
    let (first, last) = name
        .first()
        .zip(name.last())
        .map_or((0, 0), |(first, last)| (fold(first), fold(last)));
    (first * 131 + last + name.len() * 1009) % NAME_HASH_COUNT
}
