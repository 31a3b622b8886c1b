//! Writes the rows that a filter or a join selects.

use std::{fmt, io::Write};

use maybeset_dynamic::DynFilter;

use crate::{Cause, Delimiter, Error, Input, RecordBatch, RowCounts};

/// Which rows to select, and where to write them.
#[derive(Default)]
pub struct Selection<'a> {
    /// Selects the rows that are certainly not members, instead of the others.
    pub is_inverted: bool,
    /// Receives the header and the selected rows as they were read, and is flushed after each
    /// batch. Without it the rows are only counted.
    pub output: Option<&'a mut (dyn Write + Send)>,
}

/// The numbers of rows that a [`Selection`] read and selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SelectionCounts {
    /// The rows read.
    pub read: RowCounts,
    /// The rows selected.
    pub selected: u64,
    /// Whether whole lines were the keys, and the first has a separator or a quote in it.
    pub has_table_like_line: bool,
}

/// What is known of a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Membership {
    NonMember,
    Member,
    NotARow,
}

impl From<bool> for Membership {
    #[inline(always)]
    fn from(is_member: bool) -> Self {
        if is_member {
            Self::Member
        } else {
            Self::NonMember
        }
    }
}

/// Selects the rows of `input` whose key may be in `filter`.
///
/// A text key is also queried with its padding, so that no key of a filter that was built without
/// trimming is missed.
pub fn filter_rows(
    filter: &DynFilter,
    input: &Input,
    selection: Selection<'_>,
) -> Result<SelectionCounts, Error> {
    let input = input.for_key_type(filter.key_type());
    selection.select_rows(
        &input,
        (filter.new_batch(), Vec::new()),
        |batch, (keys, hits), memberships| {
            batch.copy_keys(keys)?;
            let (text, spans) = (&batch.block.text, &batch.block.keys);
            if !spans.untrimmed.is_empty() {
                keys.extend_text(spans.untrimmed.iter().map(|span| &text[span.range()]))?;
            }
            hits.resize(keys.row_count(), false);
            filter.contains_batch(keys, hits);
            for (span, &hit) in spans.trimmed.iter().zip(&*hits) {
                memberships[span.record as usize] = hit.into();
            }
            for (span, _) in
                (spans.untrimmed.iter().zip(&hits[batch.key_count()..])).filter(|(_, hit)| **hit)
            {
                memberships[span.record as usize] = Membership::Member;
            }
            Ok(())
        },
    )
}

impl Selection<'_> {
    /// Runs the selection. `classify_rows` marks the members of a batch, on any thread, with that
    /// thread's clone of `scratch`.
    pub(super) fn select_rows<Scratch: Clone + Sync>(
        mut self,
        input: &Input,
        scratch: Scratch,
        classify_rows: impl Fn(&RecordBatch<'_>, &mut Scratch, &mut [Membership]) -> Result<(), Error>
        + Sync,
    ) -> Result<SelectionCounts, Error> {
        let (target, has_output) = (Membership::from(!self.is_inverted), self.output.is_some());
        let (mut selected, mut has_table_like_line) = (0, None);
        let read = input.for_streaming().scan(
            (scratch, Vec::new(), Vec::new(), Vec::new()),
            |batch, (scratch, memberships, records, text)| {
                let block = &batch.block;
                memberships.clear();
                memberships.resize(block.record_count(), Membership::NonMember);
                for &record in &block.skipped_records {
                    memberships[record as usize] = Membership::NotARow;
                }
                classify_rows(batch, scratch, memberships)?;
                find_positions(memberships, target, records);
                if has_output {
                    text.clone_from(&block.header_text);
                    for &record in &*records {
                        text.extend_from_slice(block.record_text(record as usize));
                    }
                }
                Ok(())
            },
            |batch, (_, _, records, text)| {
                if has_table_like_line.is_none() && batch.key_count() > 0 {
                    let is_syntax = |&byte: &u8| {
                        byte == b'"' || Delimiter::DETECTED.contains(&Delimiter::Byte(byte))
                    };
                    has_table_like_line = Some(
                        input.options().column.is_none() && batch.key_text(0).iter().any(is_syntax),
                    );
                }
                selected += records.len() as u64;
                self.output
                    .as_mut()
                    .map_or(Ok(()), |output| write_and_flush(output, text))
            },
        )?;
        Ok(SelectionCounts {
            read,
            selected,
            has_table_like_line: has_table_like_line == Some(true),
        })
    }
}

impl fmt::Debug for Selection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Selection")
            .field("is_inverted", &self.is_inverted))
        .finish_non_exhaustive()
    }
}

pub(super) fn write_and_flush(output: &mut dyn Write, text: &[u8]) -> Result<(), Error> {
    Ok((output.write_all(text).and_then(|()| output.flush())).map_err(Cause::Write)?)
}

/// Replaces `positions` with those of `target` in `items`. It has no branch, since none could be
/// predicted.
pub(super) fn find_positions<T: Copy + Eq>(items: &[T], target: T, positions: &mut Vec<u32>) {
    positions.resize(items.len(), 0);
    let mut count = 0;
    for (position, &item) in (0..).zip(items) {
        positions[count] = position;
        count += usize::from(item == target);
    }
    positions.truncate(count);
}
