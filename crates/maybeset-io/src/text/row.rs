//! The first rows of a source, split into values, as header detection sees them.

use std::ops::Range;

use super::{
    buffer::{LineBuffer, check_length},
    dialect::Dialect,
    line::{is_skipped, trim_line},
};
use crate::{Cause, Delimiter, Quoting};

/// How far into a source header detection reads.
const MAX_LOOKAHEAD_BYTES: usize = 16 << 20;

pub(super) struct Row {
    pub(super) range: Range<usize>,
    pub(super) delimiter: Delimiter,
    pub(super) values: Vec<Vec<u8>>,
    /// Whether each field was in quotes.
    pub(super) is_quoted: Vec<bool>,
    pub(super) is_width_ambiguous: bool,
    /// An error in the row's quoting. Its first line was then split without regard to quotes,
    /// which is enough if the row is a title.
    pub(super) error: Option<Cause>,
}

impl Row {
    /// Splits the record at `start` of `text`. Returns `None` if that takes more bytes.
    pub(super) fn parse(
        text: &[u8],
        start: usize,
        dialect: Dialect,
        is_final: bool,
    ) -> Option<Self> {
        let text = &text[start..];
        let reading = match dialect.read_record(text, is_final) {
            Ok(reading) => reading?,
            Err(error) => {
                let unquoted = Dialect {
                    quoting: Some(Quoting::Disabled),
                    ..dialect
                };
                let row = (dialect.quoting != unquoted.quoting)
                    .then(|| Self::parse(text, 0, unquoted, true))??;
                let range = start..start + row.range.end;
                return Some(Self {
                    range,
                    error: Some(error),
                    ..row
                });
            }
        };
        let fields = (0..reading.field_ends.len()).map(|index| &text[reading.find_field(index)]);
        let decode = |field| dialect.decode_field(field, reading.syntax).into_owned();
        Some(Self {
            range: start..start + reading.length,
            delimiter: dialect.delimiter,
            values: fields.clone().map(decode).collect(),
            is_quoted: fields
                .map(|field| trim_line(field).starts_with(b"\""))
                .collect(),
            is_width_ambiguous: reading.is_width_ambiguous,
            error: None,
        })
    }

    pub(super) fn width(&self) -> usize {
        self.values.len()
    }

    pub(super) fn count_filled(&self) -> usize {
        self.values
            .iter()
            .filter(|value| !trim_line(value).is_empty())
            .count()
    }

    /// Returns whether the row is a comment, a phrase, or at least half empty.
    pub(super) fn is_like_title(&self) -> bool {
        match &self.values[..] {
            [first, ..] if first.starts_with(b"# ") => true,
            [only] => only.trim_ascii().contains(&b' '),
            _ => 2 * self.count_filled() <= self.width(),
        }
    }
}

impl LineBuffer {
    /// Returns the first line from `start` on that is neither blank nor a comment. Returns `None`
    /// at the end of the input, past the lookahead limit, and for a line past the length limit.
    pub(super) fn peek_content_line(
        &mut self,
        mut start: usize,
        comment: Option<u8>,
    ) -> Option<Range<usize>> {
        loop {
            let line = (start <= MAX_LOOKAHEAD_BYTES).then(|| self.peek_line(start))??;
            if !is_skipped(&self.bytes[line.clone()], comment) {
                return check_length(&self.bytes[line.clone()]).ok().map(|()| line);
            }
            start = line.end;
        }
    }

    /// Reads the record whose first line is the complete line at `start`, which is within the
    /// length limit.
    pub(super) fn peek_row(&mut self, start: usize, dialect: Dialect) -> Row {
        loop {
            if let Some(row) = Row::parse(self.lines(), start, dialect, self.is_final()) {
                return row;
            }
            self.fill();
        }
    }
}
