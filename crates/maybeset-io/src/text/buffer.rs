//! The bytes of a source that have been read and not yet passed on.

use std::ops::Range;

use memchr::{memchr, memrchr};

use super::line::strip_ending;
use crate::{Cause, options::MAX_RECORD_BYTES, stream::ByteStream};

/// A block and the data derived from it fit in a core's L2 cache.
const BLOCK_BYTES: usize = 256 << 10;

pub(super) struct LineBuffer {
    stream: ByteStream,
    /// They start at a record.
    pub(super) bytes: Vec<u8>,
    /// Set once the stream has ended or failed. A failure is reported after the lines before it.
    end: Option<Result<(), Cause>>,
    /// The length of the incomplete line at the end of `bytes`.
    partial_length: usize,
    accepts_nul: bool,
    /// Whether a line after the last has been requested. Unlike `end`, it does not depend on timing.
    pub(super) is_exhausted: bool,
}

impl LineBuffer {
    pub(super) fn new(stream: ByteStream, accepts_nul: bool) -> Self {
        Self {
            stream,
            bytes: Vec::new(),
            end: None,
            partial_length: 0,
            accepts_nul,
            is_exhausted: false,
        }
    }

    /// Returns whether `bytes` holds all the remaining lines, each with a newline.
    pub(super) fn is_final(&self) -> bool {
        self.end.is_some()
    }

    /// Returns whether the stream ended with an error, so that its last record may be incomplete.
    pub(super) fn has_failed(&self) -> bool {
        matches!(self.end, Some(Err(_)))
    }

    /// Returns the error that ended the stream, once.
    pub(super) fn take_error(&mut self) -> Result<(), Cause> {
        (self.end.as_mut()).map_or(Ok(()), |end| std::mem::replace(end, Ok(())))
    }

    /// Waits for more bytes, unless the buffer [is final](Self::is_final). The amount grows with
    /// the buffer, so that parsing a long record again after each call takes linear time.
    pub(super) fn fill(&mut self) {
        if self.is_final() {
            return;
        }
        let old_length = self.bytes.len();
        let has_ended = (self.stream).append_to(&mut self.bytes, BLOCK_BYTES.max(old_length / 2));
        self.end = has_ended
            .map(|ended| ended.then_some(()))
            .map_err(Cause::from)
            .transpose();
        if !self.accepts_nul
            && let Some(index) = memchr(0, &self.bytes[old_length..])
        {
            self.bytes.truncate(old_length + index);
            self.end = Some(Err(Cause::NulByte));
        }
        let new_bytes = &self.bytes[old_length..];
        self.partial_length = match memrchr(b'\n', new_bytes) {
            Some(newline) => new_bytes.len() - newline - 1,
            None => self.partial_length + new_bytes.len(),
        };
        if let Err(cause) = check_length(&self.bytes[self.lines().len()..]) {
            self.end = Some(Err(cause));
        }
        match self.end {
            Some(Err(_)) => self.bytes.truncate(self.lines().len()),
            Some(Ok(())) if self.partial_length > 0 => self.bytes.push(b'\n'),
            Some(Ok(())) | None => return,
        }
        self.partial_length = 0;
    }

    /// Returns the complete lines. No decision may depend on the bytes after them.
    pub(super) fn lines(&self) -> &[u8] {
        &self.bytes[..self.bytes.len() - self.partial_length]
    }

    /// Reads until the line at `start` is complete, and returns its range, newline included.
    /// Returns `None` at the end of the input.
    pub(super) fn peek_line(&mut self, start: usize) -> Option<Range<usize>> {
        while self.lines().len() == start && !self.is_final() {
            self.fill();
        }
        let newline = memchr(b'\n', &self.lines()[start..]);
        self.is_exhausted |= newline.is_none();
        newline.map(|index| start..start + index + 1)
    }
}

pub(super) fn check_length(record: &[u8]) -> Result<(), Cause> {
    (strip_ending(record).len() <= MAX_RECORD_BYTES).ok_or(Cause::RecordTooLong)
}
