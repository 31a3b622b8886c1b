//! A block of whole records: checks its rows and extracts their keys.

use std::ops::Range;

use super::{
    buffer::check_length,
    detect::Layout,
    dialect::Dialect,
    header::Header,
    index::RecordIndex,
    json,
    keys::KeySpans,
    line::{count_lines, find_trimmed, is_skipped, strip_comment, strip_ending, trim_line},
};
use crate::{Cause, Delimiter, Quoting, ReadOptions, Source, options::MAX_RECORD_BYTES};

/// Its buffers are reused from block to block.
pub(crate) struct Block<'a> {
    pub(crate) source: &'a Source,
    /// Each record ends in a newline. Parsing appends the decoded keys.
    pub(crate) text: Vec<u8>,
    /// In the first block of a source, the number of lines before `text`.
    pub(crate) lines_above: Option<u64>,
    pub(crate) line_count: u64,
    /// The header as it was read, in the first block of the input that has one.
    pub(crate) header_text: Vec<u8>,
    pub(crate) keys: KeySpans,
    /// The records that are not rows: blank lines, comments and repeated headers.
    pub(crate) skipped_records: Vec<u32>,
    /// The error in the record after the last.
    pub(crate) error: Option<Cause>,
    pub(super) layout: Layout,
    /// Empty until the block is parsed, unless the reader needed it to find the block's end.
    pub(super) index: RecordIndex,
}

impl Default for Block<'_> {
    fn default() -> Self {
        Self {
            source: &Source::Stdin,
            text: Vec::new(),
            lines_above: None,
            line_count: 0,
            header_text: Vec::new(),
            keys: KeySpans::default(),
            skipped_records: Vec::new(),
            error: None,
            layout: Layout::Lines,
            index: RecordIndex::default(),
        }
    }
}

impl Block<'_> {
    pub(crate) fn record_count(&self) -> usize {
        self.index.record_ends.len()
    }

    /// Returns `record` as it was read, with its line ending.
    #[inline(always)]
    pub(crate) fn record_text(&self, record: usize) -> &[u8] {
        &self.text[self.index.find_record(record)]
    }

    pub(crate) fn count_lines_before(&self, record: usize) -> u64 {
        count_lines(&self.text[..self.index.find_start(record)])
    }

    /// Finds the records and their keys. After an error, the records before it remain.
    pub(crate) fn parse(&mut self, options: &ReadOptions) {
        self.keys.reset(options.is_raw);
        self.skipped_records.clear();
        let layout = std::mem::take(&mut self.layout);
        match &layout {
            _ if self.record_count() > 0 => {}
            Layout::Table { dialect, .. } => {
                if let Err(cause) = self.index.index_table(&self.text, dialect, true) {
                    self.error = Some(cause);
                }
            }
            Layout::Lines | Layout::Json(_) => self.index.index_lines(&self.text),
        }
        self.line_count = match self.index.may_span_lines() {
            true => count_lines(&self.text),
            false => self.record_count() as u64,
        };
        if self.text.len() > MAX_RECORD_BYTES {
            self.for_each_record(0..self.record_count(), |text, _, _, _, range| {
                check_length(&text[range])
            });
        }

        let records = 0..self.record_count();
        match (&layout, options.comment) {
            (Layout::Lines, None) => {
                self.for_each_record(records, |text, _, keys, record, line| {
                    keys.push_range(
                        text,
                        record,
                        line.start..line.start + strip_ending(&text[line]).len(),
                    );
                    Ok(())
                })
            }
            (Layout::Lines, Some(comment)) => {
                self.for_each_record(records, |text, _, keys, record, line| {
                    let key = strip_comment(strip_ending(&text[line.clone()]), comment);
                    if key.len() == strip_ending(&text[line]).len() || !trim_line(key).is_empty() {
                        keys.push_value(text, record, key.into(), false);
                    }
                    Ok(())
                })
            }
            (Layout::Json(name), comment) => {
                self.for_each_record(records, |text, _, keys, record, line| {
                    let line = trim_line(&text[line]);
                    if line.first().is_some_and(|&first| Some(first) != comment)
                        && let Some(key) = json::read_field(line, name)?
                    {
                        keys.push_value(text, record, key, false);
                    }
                    Ok(())
                })
            }
            (
                Layout::Table {
                    dialect,
                    key_index,
                    header,
                },
                _,
            ) => self.parse_table(dialect, *key_index, header.as_deref()),
        }
        self.text.append(&mut self.keys.decoded);
        self.find_skipped_records(&layout, options.comment);
    }

    fn parse_table(&mut self, dialect: &Dialect, key_index: usize, header: Option<&Header>) {
        if let Some(header) = header {
            self.check_later_headers(header, dialect);
        }
        if dialect.quoting.is_none()
            && let Some(record) = self.index.find_hidden_rows(&self.text, dialect)
        {
            self.fail_at(record, Cause::AmbiguousQuotes);
        }
        // A stray separator cannot move a key that comes first.
        if let Some(width) = dialect.width.filter(|_| header.is_some() && key_index > 0)
            && self.index.find_max_width() > width
        {
            self.for_each_record(0..self.record_count(), |text, index, _, _, row| {
                check_surplus_fields(text, index, row, width)
            });
        }

        let resolved = std::mem::take(&mut self.index.resolved);
        let mut next_record = 0;
        for &(record, syntax) in &resolved {
            self.extract_regular_keys(next_record..record as usize, dialect, key_index);
            next_record = record as usize + 1;
            self.for_each_record(
                record as usize..next_record,
                |text, index, keys, record, row| {
                    if let Some(field) = find_key_field(text, index, row, dialect, key_index)? {
                        keys.push_value(
                            text,
                            record,
                            dialect.decode_field(&text[field], syntax),
                            true,
                        );
                    }
                    Ok(())
                },
            );
        }
        self.index.resolved = resolved;
        self.extract_regular_keys(next_record..self.record_count(), dialect, key_index);

        if !self.skipped_records.is_empty() {
            for spans in [&mut self.keys.trimmed, &mut self.keys.untrimmed] {
                spans.retain(|span| self.skipped_records.binary_search(&span.record).is_err());
            }
        }
    }

    /// Extracts the keys of `records`, on whose field boundaries all syntaxes agree.
    fn extract_regular_keys(&mut self, records: Range<usize>, dialect: &Dialect, key_index: usize) {
        let has_quotes = dialect.quoting != Some(Quoting::Disabled);
        let is_quoted_for_certain = has_quotes && !dialect.may_be_unquoted;
        let keeps_padding = dialect.delimiter != Delimiter::Whitespace;
        self.for_each_record(
            records,
            #[inline(always)]
            |text, index, keys, record, row| {
                let Some(field) = find_key_field(text, index, row.clone(), dialect, key_index)?
                else {
                    return Ok(());
                };
                if let [b'#'..=0xee, .., b'!'..=0xff] = text[field.clone()] {
                    keys.push_trimmed(record, field);
                    return Ok(());
                }
                let value = strip_ending(&text[field.clone()]);
                let trimmed = match value {
                    [b'"', .., b'"'] => 0..value.len(),
                    _ => find_trimmed(value),
                };
                let inner =
                    field.start + trimmed.start + 1..(field.start + trimmed.end).saturating_sub(1);
                match &value[trimmed] {
                    [b'"', .., b'"']
                        if is_quoted_for_certain && !index.has_escape(inner.clone()) =>
                    {
                        keys.push_range(text, record, inner);
                    }
                    [b'"', ..] if has_quotes => {
                        let reading = dialect
                            .read_record(&text[row], true)?
                            .expect("the record is complete");
                        keys.push_value(
                            text,
                            record,
                            dialect.decode_field(value, reading.syntax),
                            true,
                        );
                    }
                    key => keys.push_value(
                        text,
                        record,
                        if keeps_padding { value } else { key }.into(),
                        false,
                    ),
                }
                Ok(())
            },
        );
    }

    /// Skips each repetition of `header`, and fails at a header that differs from it.
    fn check_later_headers(&mut self, header: &Header, dialect: &Dialect) {
        for (record, later) in header.find_later_headers(&self.text, &self.index, dialect) {
            if !later.is_equivalent(header) {
                let (found, expected) = (later.describe(), header.describe());
                let first_source = self.source.to_string();
                return self.fail_at(
                    record,
                    Cause::HeadersDiffer {
                        found,
                        expected,
                        first_source,
                    },
                );
            }
            self.skipped_records.push(record as u32);
        }
    }

    /// Only a record without a key can be blank, and most blocks have none.
    fn find_skipped_records(&mut self, layout: &Layout, comment: Option<u8>) {
        if self.keys.trimmed.len() == self.record_count() {
            return;
        }
        // In TSV, a line of enough tabs to reach the key's column is a row of empty fields.
        let min_tabs = match layout {
            Layout::Table {
                dialect, key_index, ..
            } if dialect.delimiter == Delimiter::TAB => (*key_index).max(1),
            _ => usize::MAX,
        };
        let mut keyed_records = self.keys.trimmed.iter().map(|span| span.record).peekable();
        for record in 0..self.index.record_ends.len() {
            if keyed_records.next_if_eq(&(record as u32)).is_some() {
                continue;
            }
            let text = &self.text[self.index.find_record(record)];
            let is_empty_row = || {
                trim_line(text).is_empty()
                    && text.iter().filter(|&&byte| byte == b'\t').count() >= min_tabs
            };
            if is_skipped(text, comment) && !is_empty_row() {
                self.skipped_records.push(record as u32);
            }
        }
    }

    /// Removes `record` and those after it, and makes `cause` the block's error.
    pub(crate) fn fail_at(&mut self, record: usize, cause: Cause) {
        self.index.record_ends.truncate(record);
        for spans in [&mut self.keys.trimmed, &mut self.keys.untrimmed] {
            spans.retain(|span| (span.record as usize) < record);
        }
        self.skipped_records
            .retain(|&skipped| (skipped as usize) < record);
        self.error = Some(cause);
    }

    /// Calls `action` with the number and range of each of `records` that remains, and fails at
    /// the first error.
    #[inline(always)]
    fn for_each_record(
        &mut self,
        records: Range<usize>,
        mut action: impl FnMut(
            &[u8],
            &RecordIndex,
            &mut KeySpans,
            usize,
            Range<usize>,
        ) -> Result<(), Cause>,
    ) {
        let records = records.start.min(self.record_count())..records.end.min(self.record_count());
        let mut start = self.index.find_start(records.start);
        for (record, &newline) in (records.start..).zip(&self.index.record_ends[records]) {
            let end = newline as usize + 1;
            if let Err(cause) = action(&self.text, &self.index, &mut self.keys, record, start..end)
            {
                return self.fail_at(record, cause);
            }
            start = end;
        }
    }
}

/// Returns the range of the key's field in `row`, or `None` if the row is blank or a comment.
#[inline(always)]
fn find_key_field(
    text: &[u8],
    index: &RecordIndex,
    row: Range<usize>,
    dialect: &Dialect,
    key_index: usize,
) -> Result<Option<Range<usize>>, Cause> {
    match index.find_field(row.clone(), key_index) {
        None if !is_skipped(&text[row], dialect.comment) => Err(Cause::RowTooShort(key_index + 1)),
        field => Ok(field),
    }
}

/// Some programs end every row with a separator, so the fields after the first `width` may be blank.
fn check_surplus_fields(
    text: &[u8],
    index: &RecordIndex,
    row: Range<usize>,
    width: usize,
) -> Result<(), Cause> {
    let is_blank = |field: Range<usize>| trim_line(&text[field]).is_empty();
    (index.iter_fields(row).skip(width).all(is_blank)).ok_or(Cause::RowTooWide(width))
}
