//! Recognises a table by the structure that its first lines share.

use super::{buffer::LineBuffer, dialect::Dialect, json, line::trim_line};
use crate::{Delimiter, Quoting, ReadOptions};

/// The rows that make a list a table.
const MAX_SAMPLE_ROWS: usize = 10_000;
/// The rows that make it one although its first or last line differs, as a title or a footer does.
const MIN_ROWS_WITH_EXCEPTION: usize = 3;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    JsonObjects,
    /// Rows of two or more fields, each as wide as the first.
    Fields(Delimiter),
    QuotedValues,
}

/// Consecutive rows of one shape.
pub(super) struct Run {
    pub(super) row_count: usize,
    /// The end of the first line that has another shape, if one was reached.
    pub(super) mismatch_end: Option<usize>,
}

impl LineBuffer {
    /// Describes the table that the input looks like, if it does. Unless `skips_title`, a first line
    /// that is no row decides at once, without waiting for the second.
    pub(super) fn describe_table(
        &mut self,
        options: &ReadOptions,
        skips_title: bool,
    ) -> Option<String> {
        let first = self.peek_content_line(0, options.comment)?;
        if json::starts_array(trim_line(&self.bytes[first.clone()])) {
            return Some("a JSON array".into());
        }
        let shapes = [Shape::JsonObjects]
            .into_iter()
            .chain(Delimiter::DETECTED.map(Shape::Fields))
            .chain([Shape::QuotedValues]);
        let starts = [0].into_iter().chain(skips_title.then_some(first.end));
        let mut candidates =
            starts.flat_map(|start| shapes.clone().map(move |shape| (start, shape)));
        let (_, shape) = candidates.find(|&(start, shape)| {
            let run = self.measure_run(start, shape, MAX_SAMPLE_ROWS, options);
            let min_rows = match (shape, start, run.mismatch_end) {
                (Shape::Fields(_), 0, None) => 2,
                (_, 0, None) => 1,
                _ => MIN_ROWS_WITH_EXCEPTION,
            };
            let is_last = |end| self.peek_content_line(end, options.comment).is_none();
            run.row_count >= min_rows && run.mismatch_end.is_none_or(is_last)
        })?;
        Some(match shape {
            Shape::JsonObjects => "JSON Lines".into(),
            Shape::Fields(delimiter) => format!("a table with fields separated by {delimiter}"),
            Shape::QuotedValues => "a quoted column".into(),
        })
    }

    /// Reads up to `max_rows` rows from `start` on, and stops at the first that lacks `shape`.
    pub(super) fn measure_run(
        &mut self,
        mut start: usize,
        shape: Shape,
        max_rows: usize,
        options: &ReadOptions,
    ) -> Run {
        let (mut row_count, mut width, mut has_several_values) = (0, None, false);
        while row_count < max_rows
            && let Some(line) = self.peek_content_line(start, options.comment)
        {
            let (text, mismatch_end) = (&self.bytes[line.clone()], Some(line.end));
            start = line.end;
            let has_shape = match shape {
                Shape::JsonObjects => {
                    json::starts_object(trim_line(text)) && trim_line(text).ends_with(b"}")
                }
                Shape::QuotedValues => matches!(trim_line(text), [b'"', .., b'"']),
                Shape::Fields(delimiter)
                    if width.is_none() && !text.iter().any(|&byte| delimiter.matches(byte)) =>
                {
                    false
                }
                Shape::Fields(delimiter) => {
                    let mut row = self.peek_row(
                        line.start,
                        Dialect {
                            width,
                            ..Dialect::new(delimiter, options)
                        },
                    );
                    if row.error.is_some() {
                        let quoting = Some(Quoting::Double);
                        row = self.peek_row(
                            line.start,
                            Dialect {
                                quoting,
                                ..Dialect::new(delimiter, options)
                            },
                        );
                    }
                    start = row.range.end;
                    // Tabs around single values are padding.
                    has_several_values |= delimiter != Delimiter::TAB || row.count_filled() > 1;
                    let width = *width.get_or_insert(row.width());
                    let is_as_wide = row
                        .values
                        .get(width..)
                        .is_some_and(|surplus| trim_line(&surplus.concat()).is_empty());
                    width > 1 && is_as_wide && (has_several_values || row_count == 0)
                }
            };
            if !has_shape {
                return Run {
                    row_count,
                    mismatch_end,
                };
            }
            row_count += 1;
        }
        Run {
            row_count,
            mismatch_end: None,
        }
    }
}
