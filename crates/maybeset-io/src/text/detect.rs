//! Determines from the first rows of a source what it is, and where its keys are.

use std::{ops::Range, sync::Arc};

use super::{
    buffer::{LineBuffer, check_length},
    dialect::Dialect,
    header::Header,
    json,
    line::{count_lines, is_skipped, strip_ending, trim_line},
    row::Row,
    shape::Shape,
};
use crate::{Cause, Column, ColumnName, Delimiter, ReadOptions, error::format_names};

/// The most rows above a header.
const MAX_TITLE_ROWS: usize = 100;
/// The rows that decide between two separators, or between two possible headers.
const SAMPLE_ROWS: usize = 10;
/// The objects that are searched for a JSON field.
const MAX_JSON_OBJECTS: usize = 10_000;

/// Where a record's key is.
#[derive(Clone, Default)]
pub(super) enum Layout {
    #[default]
    Lines,
    Table {
        dialect: Dialect,
        key_index: usize,
        header: Option<Arc<Header>>,
    },
    Json(ColumnName),
}

impl Layout {
    pub(super) fn header(&self) -> Option<&Header> {
        match self {
            Self::Table { header, .. } => header.as_deref(),
            Self::Lines | Self::Json(_) => None,
        }
    }

    /// Returns whether the rows of `self` and of `other` can be written as one output.
    pub(super) fn is_compatible(&self, other: &Self) -> bool {
        match (self.header(), other.header()) {
            (Some(header), Some(other)) => header.is_equivalent(other),
            _ => self.describe() == other.describe(),
        }
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Self::Json(_) => "JSON Lines".into(),
            Self::Table {
                header: Some(header),
                ..
            } => header.describe(),
            Self::Table { dialect, .. } if dialect.delimiter != Delimiter::NONE => {
                format!("fields separated by {}", dialect.delimiter)
            }
            Self::Table { .. } | Self::Lines => "one column".into(),
        }
    }
}

pub(super) struct LayoutDetector<'a> {
    buffer: &'a mut LineBuffer,
    options: &'a ReadOptions,
    /// The start of the first data row, or of the row that an error refers to.
    position: usize,
    discarded_lines: u64,
    /// Whether the job writes a result for each line, so that none may wait for the next.
    is_streaming: bool,
}

impl<'a> LayoutDetector<'a> {
    /// Consumes `buffer` up to the first data row. Returns the number of lines consumed, and the
    /// layout unless the source has no rows.
    pub(super) fn detect(
        buffer: &'a mut LineBuffer,
        options: &'a ReadOptions,
        is_streaming: bool,
    ) -> (u64, Result<Option<Layout>, Cause>) {
        let mut detector = Self {
            buffer,
            options,
            position: 0,
            discarded_lines: 0,
            is_streaming,
        };
        let mut layout = detector.detect_layout();
        // If the input ended early, the cause of that explains any other error.
        if !matches!(layout, Ok(Some(_)))
            && detector.buffer.is_exhausted
            && let Err(cause) = detector.buffer.take_error()
        {
            (detector.position, layout) = (detector.buffer.bytes.len(), Err(cause));
        }
        detector.discard_lines();
        (detector.discarded_lines, layout)
    }

    /// Removes the lines before `position` from the buffer.
    fn discard_lines(&mut self) {
        self.discarded_lines += count_lines(&self.buffer.bytes[..self.position]);
        self.buffer.bytes.drain(..self.position);
        self.position = 0;
    }

    fn detect_layout(&mut self) -> Result<Option<Layout>, Cause> {
        let options = self.options;
        // Under `is_raw`, a line of spaces is a key.
        let skips_blanks = options.column.is_some() || !options.is_raw;
        let first = loop {
            let Some(line) = self.buffer.peek_line(self.position) else {
                return Ok(None);
            };
            check_length(self.text(&line))?;
            self.check_line_endings(strip_ending(self.text(&line)))?;
            if !(skips_blanks && is_skipped(self.text(&line), options.comment)) {
                break line;
            }
            self.position = line.end;
            if 2 * self.position > self.buffer.bytes.len() {
                self.discard_lines();
            }
        };
        self.discard_lines();
        let first = 0..first.len();

        let Some(column) = &options.column else {
            if !options.allows_table_as_lines
                && let Some(shape) = self.buffer.describe_table(options, !self.is_streaming)
            {
                return Err(Cause::LooksLikeTable(shape));
            }
            return Ok(Some(Layout::Lines));
        };
        let line = trim_line(self.text(&first));
        let is_json = options.delimiter.is_none() && json::starts_object(line);
        (options.delimiter.is_some() || !json::starts_array(line)).ok_or(Cause::JsonArray)?;
        Ok(Some(match column {
            Column::Named(name) if is_json => self.find_json_field(name)?,
            Column::Named(name) => self.find_header(name)?,
            Column::Numbered(_) if is_json => {
                return Err(Cause::NumberedJsonField(format_names(&json::list_names(
                    line,
                )?)));
            }
            Column::Numbered(number) => self.read_first_row(number.get() - 1)?,
        }))
    }

    /// Rejects a first line with a CR outside quotes, since it would be many lines read as one.
    fn check_line_endings(&self, line: &[u8]) -> Result<(), Cause> {
        let is_table = self.options.column.is_some();
        let mut unquoted = line.split(|&byte| is_table && byte == b'"').step_by(2);
        let is_valid =
            (self.options.is_raw && !is_table) || !unquoted.any(|text| text.contains(&b'\r'));
        is_valid.ok_or(Cause::CarriageReturn)
    }

    /// An object may omit a field that is null, but a field that no object has is a mistake.
    fn find_json_field(&mut self, name: &ColumnName) -> Result<Layout, Cause> {
        let (mut start, mut most_names) = (0, Vec::new());
        for _ in 0..MAX_JSON_OBJECTS {
            let Some(line) = self.peek_line(start) else {
                break;
            };
            self.position = line.start;
            let names = json::list_names(trim_line(self.text(&line)))?;
            if names.iter().any(|found| name.match_name(found).is_some()) {
                self.position = 0;
                return Ok(Layout::Json(name.clone()));
            }
            if names.len() > most_names.len() {
                most_names = names;
            }
            start = line.end;
        }
        self.position = 0;
        Err(Cause::UnknownColumn {
            name: name.to_string(),
            columns: format_names(&most_names),
        })
    }

    /// The header is the first row that has `name` as a field, unless it continues a table that
    /// began directly above it.
    fn find_header(&mut self, name: &ColumnName) -> Result<Layout, Cause> {
        (self.options.has_header != Some(false))
            .ok_or(Cause::NameWithoutHeader(name.to_string()))?;
        let (mut start, mut is_in_later_row) = (0, false);
        // The widths of the rows since the last blank line that are not like titles.
        let mut widths_above = Vec::new();
        let mut fullest: Option<Row> = None;
        for _ in 0..=MAX_TITLE_ROWS {
            let Some(line) = self.peek_line(start) else {
                break;
            };
            if self.options.delimiter.is_none() && json::starts_object(trim_line(self.text(&line)))
            {
                return Err(Cause::InvalidJson("a later line is one".into()));
            }
            if line.start != start {
                widths_above.clear();
            }
            if let Some(row) = self.split_at_name(line.start, name) {
                // One word may still be a title, so a single column needs two rows above.
                let count_above = widths_above
                    .iter()
                    .filter(|&&width| width == row.width())
                    .count();
                if count_above <= usize::from(row.width() == 1) {
                    let header = self.find_fuller_header(&row, name).unwrap_or(row);
                    return self.select_named_column(header, name);
                }
                is_in_later_row = true;
            }
            let row = self.split_widest(line.start);
            if row.count_filled() == 0 {
                widths_above.clear();
            }
            widths_above.extend((!row.is_like_title()).then_some(row.width()));
            start = row.range.end;
            if !is_in_later_row
                && fullest
                    .as_ref()
                    .is_none_or(|fullest| row.count_filled() > fullest.count_filled())
            {
                fullest = Some(row);
            }
        }
        let fullest = fullest.expect("the first line is complete");
        self.position = fullest.range.start;
        let (name, columns) = (name.to_string(), format_names(&fullest.values));
        Err(match is_in_later_row {
            true => Cause::NameInLaterRow { name, columns },
            false => Cause::UnknownColumn { name, columns },
        })
    }

    /// A title can have the column's name in it. Returns a fuller row with the name, if only titles
    /// lie between the two and it is as wide as the row below it.
    fn find_fuller_header(&mut self, title: &Row, name: &ColumnName) -> Option<Row> {
        let is_exact =
            |value: &Vec<u8>| name.match_name(value).is_some() && !value.starts_with(b" ");
        let is_certain =
            title.count_filled() > 1 && !title.is_like_title() && title.values.iter().any(is_exact);
        (!is_certain).then_some(())?;
        let mut start = title.range.end;
        for _ in 0..SAMPLE_ROWS {
            start = self.peek_line(start)?.start;
            if let Some(row) = self.split_at_name(start, name) {
                let is_wider = row.delimiter == title.delimiter && row.width() >= title.width();
                let is_fuller =
                    row.count_filled() > title.count_filled() && (title.width() == 1 || is_wider);
                // Under a header with several names, a row as wide is data.
                let is_value = title.count_filled() > 1
                    && row.width() == title.width()
                    && !title.values[0].starts_with(b"#");
                return (is_fuller && !is_value && self.has_uniform_rows(start, row.delimiter, 2))
                    .then_some(row);
            }
            start = Some(self.split_widest(start))
                .filter(Row::is_like_title)?
                .range
                .end;
        }
        None
    }

    /// Returns whether there are rows from `start` on, and `delimiter` splits up to `max_rows` of
    /// them into the same number of fields.
    fn has_uniform_rows(&mut self, start: usize, delimiter: Delimiter, max_rows: usize) -> bool {
        let run = self
            .buffer
            .measure_run(start, Shape::Fields(delimiter), max_rows, self.options);
        run.row_count > 0 && run.mismatch_end.is_none()
    }

    fn split_widest(&mut self, start: usize) -> Row {
        let rows = self.split_row(start).into_iter();
        rows.max_by_key(Row::width).expect("there is a delimiter")
    }

    fn select_named_column(&mut self, header: Row, name: &ColumnName) -> Result<Layout, Cause> {
        self.position = header.range.start;
        let matches = Vec::from_iter(header.values.iter().map(|value| name.match_name(value)));
        let best_match = matches.iter().max();
        let mut best = (0..matches.len()).filter(|&index| best_match == Some(&matches[index]));
        let first = best.next().expect("the header has the name");
        if let Some(second) = best.next() {
            let (name, columns) = (name.to_string(), format_names(&header.values));
            return Err(Cause::DuplicateColumn {
                name,
                first: first + 1,
                second: second + 1,
                columns,
            });
        }
        self.build_table_layout(header, first, true)
    }

    fn read_first_row(&mut self, key_index: usize) -> Result<Layout, Cause> {
        let has_header = self.options.has_header.ok_or(Cause::HeaderUnspecified)?;
        let row = self.choose_delimiter()?;
        if key_index >= row.width() && row.error.is_none() {
            let number = key_index + 1;
            let is_named = |value: &Vec<u8>| value.trim_ascii() == number.to_string().as_bytes();
            let named_column = row.values.iter().position(is_named).map(|index| index + 1);
            return Err(Cause::MissingColumn {
                number,
                columns: format_names(&row.values),
                named_column,
            });
        }
        self.build_table_layout(row, key_index, has_header)
    }

    /// Splits the first row at its only separator, or at the one that the rows below it agree on.
    fn choose_delimiter(&mut self) -> Result<Row, Cause> {
        let mut rows = self.split_row(0);
        if self.options.delimiter.is_some() {
            return Ok(rows.remove(0));
        }
        rows.retain(|row| row.width() > 1);
        if rows.is_empty() {
            let row = self
                .buffer
                .peek_row(0, Dialect::new(Delimiter::NONE, self.options));
            let splits_rest =
                |delimiter| self.has_uniform_rows(row.range.end, delimiter, SAMPLE_ROWS);
            return match Delimiter::DETECTED.into_iter().any(splits_rest) {
                true => Err(Cause::TitleAboveNumberedColumn),
                false => Ok(row),
            };
        }
        let candidates = Vec::from_iter(rows.iter().map(|row| row.delimiter.to_string()));
        if rows.len() > 1 {
            rows.retain(|row| self.has_uniform_rows(0, row.delimiter, SAMPLE_ROWS));
        }
        // Text has commas in it, but seldom tabs.
        let is_certain = rows.len() == 1
            || rows
                .first()
                .is_some_and(|row| row.delimiter == Delimiter::TAB);
        is_certain.ok_or(Cause::AmbiguousDelimiter(candidates.join(", ")))?;
        Ok(rows.remove(0))
    }

    fn build_table_layout(
        &mut self,
        mut row: Row,
        key_index: usize,
        has_header: bool,
    ) -> Result<Layout, Cause> {
        if let Some(error) = row.error.take() {
            return Err(error);
        }
        if self.options.delimiter.is_none() && row.width() == 1 {
            row.delimiter = Delimiter::NONE;
        }
        let mut dialect = Dialect::new(row.delimiter, self.options);
        dialect.key_index = Some(key_index);
        dialect.width = (has_header || !row.is_width_ambiguous).then_some(row.width());
        let header = has_header.then(|| {
            dialect.has_quoted_header = row.is_quoted[key_index];
            dialect.may_be_unquoted &= !dialect.has_quoted_header;
            self.position = row.range.end;
            Arc::new(Header::new(row, &self.buffer.bytes, key_index))
        });
        Ok(Layout::Table {
            dialect,
            key_index,
            header,
        })
    }

    /// Returns the widest split of the row at `start` that has `name` as a field.
    fn split_at_name(&mut self, start: usize, name: &ColumnName) -> Option<Row> {
        let has_name = |row: &Row| {
            row.values
                .iter()
                .any(|value| name.match_name(value).is_some())
        };
        self.split_row(start)
            .into_iter()
            .filter(has_name)
            .max_by_key(Row::width)
    }

    /// Splits the row at `start` at each possible separator.
    fn split_row(&mut self, start: usize) -> Vec<Row> {
        let delimiters = match &self.options.delimiter {
            None => &Delimiter::DETECTED,
            given => given.as_slice(),
        };
        let split = |&delimiter| {
            self.buffer
                .peek_row(start, Dialect::new(delimiter, self.options))
        };
        delimiters.iter().map(split).collect()
    }

    fn peek_line(&mut self, start: usize) -> Option<Range<usize>> {
        self.buffer.peek_content_line(start, self.options.comment)
    }

    fn text(&self, range: &Range<usize>) -> &[u8] {
        &self.buffer.bytes[range.clone()]
    }
}
