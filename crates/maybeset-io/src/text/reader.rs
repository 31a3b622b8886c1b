//! Reads the sources of an input, one after another, as blocks of whole records.

use std::{mem, slice};

use memchr::memchr2;

use super::{
    Block,
    buffer::LineBuffer,
    detect::{Layout, LayoutDetector},
    line::count_lines,
};
use crate::{Cause, ReadOptions, Source, stream::Cancellation};

pub(crate) struct BlockReader<'a> {
    sources: slice::Iter<'a, Source>,
    options: &'a ReadOptions,
    is_streaming: bool,
    cancellation: Cancellation,
    current: Option<(&'a Source, Layout, LineBuffer)>,
    /// The first source with any rows, with which the others must be compatible.
    first: Option<(&'a Source, Layout)>,
}

impl<'a> BlockReader<'a> {
    pub(crate) fn new(
        sources: &'a [Source],
        options: &'a ReadOptions,
        is_streaming: bool,
        cancellation: Cancellation,
    ) -> Self {
        Self {
            sources: sources.iter(),
            options,
            is_streaming,
            cancellation,
            current: None,
            first: None,
        }
    }

    /// Refills `block`, and returns whether there was any input left. A block with an error is the
    /// last.
    pub(crate) fn read_block(&mut self, block: &mut Block<'a>) -> bool {
        block.text.clear();
        block.header_text.clear();
        block.index.clear();
        (block.lines_above, block.error) = (None, None);
        self.fill_block(block).unwrap_or_else(|cause| {
            (self.sources, self.current) = ([].iter(), None);
            block.error = Some(cause);
            true
        })
    }

    fn fill_block(&mut self, block: &mut Block<'a>) -> Result<bool, Cause> {
        while block.text.is_empty() && block.header_text.is_empty() {
            if let Some((source, layout, buffer)) = &mut self.current {
                (block.source, block.layout) = (source, layout.clone());
                take_records(buffer, block)?;
                self.current.take_if(|_| block.text.is_empty());
            } else if let Some(source) = self.sources.next() {
                self.open_source(source, block)?;
            } else {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn open_source(&mut self, source: &'a Source, block: &mut Block<'a>) -> Result<(), Cause> {
        (block.source, block.lines_above) = (source, Some(0));
        let mut buffer = LineBuffer::new(source.open(&self.cancellation)?, self.options.is_raw);
        let (line_count, layout) =
            LayoutDetector::detect(&mut buffer, self.options, self.is_streaming);
        block.lines_above = Some(line_count);
        let Some(layout) = layout? else {
            return Ok(());
        };
        let header_text = layout.header().map_or(&[][..], |header| &header.text);
        match &self.first {
            None => {
                block.header_text.extend_from_slice(header_text);
                self.first = Some((source, layout.clone()));
            }
            Some((_, first)) if first.is_compatible(&layout) => {}
            Some((first_source, first)) => {
                block.lines_above = Some(line_count - count_lines(header_text));
                return Err(Cause::HeadersDiffer {
                    found: layout.describe(),
                    expected: first.describe(),
                    first_source: first_source.to_string(),
                });
            }
        }
        self.current = Some((source, layout, buffer));
        Ok(())
    }
}

/// Moves the next whole records from `buffer` to `block`, which stays empty at the end.
fn take_records(buffer: &mut LineBuffer, block: &mut Block<'_>) -> Result<(), Cause> {
    // Reading goes to the block's own allocation, which is in the cache of the core that parses it.
    block.text.append(&mut buffer.bytes);
    mem::swap(&mut block.text, &mut buffer.bytes);
    let (length, result) = read_whole_records(buffer, block);
    mem::swap(&mut block.text, &mut buffer.bytes);
    buffer.bytes.extend_from_slice(&block.text[length..]);
    block.text.truncate(length);
    result
}

/// Reads until `buffer` starts with a whole record. Returns the length of all its whole records,
/// and the error in the record after them.
fn read_whole_records(
    buffer: &mut LineBuffer,
    block: &mut Block<'_>,
) -> (usize, Result<(), Cause>) {
    loop {
        if buffer.peek_line(0).is_none() {
            return (0, buffer.take_error());
        }
        let lines = buffer.lines();
        // Without quotes and backslashes, every newline ends a record.
        let Layout::Table { dialect, .. } = &block.layout else {
            return (lines.len(), Ok(()));
        };
        if memchr2(b'"', b'\\', lines).is_none() {
            return (lines.len(), Ok(()));
        }
        block.index.clear();
        let is_final = buffer.is_final() && !buffer.has_failed();
        let result = block.index.index_table(lines, dialect, is_final);
        match (block.index.indexed_length(), result) {
            (0, Ok(())) if buffer.has_failed() => return (0, buffer.take_error()),
            (0, Ok(())) => buffer.fill(),
            indexed => return indexed,
        }
    }
}
