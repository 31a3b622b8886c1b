//! The keys of a block, without their quotes, escapes and padding.

use std::{borrow::Cow, ops::Range};

use super::line::{BOM, find_trimmed};

/// A key's text, which is in the block or among the decoded keys after it.
#[derive(Clone, Copy)]
pub(crate) struct KeySpan {
    pub(crate) record: u32,
    start: u32,
    end: u32,
}

impl KeySpan {
    #[inline(always)]
    fn new(record: usize, range: Range<usize>) -> Self {
        Self {
            record: record as u32,
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    #[inline(always)]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Default)]
pub(crate) struct KeySpans {
    pub(crate) trimmed: Vec<KeySpan>,
    /// The original form of each key that trimming changed.
    pub(crate) untrimmed: Vec<KeySpan>,
    /// Keys that differ from the block's bytes. Their ranges assume that this follows the block.
    pub(super) decoded: Vec<u8>,
    is_raw: bool,
}

impl KeySpans {
    pub(super) fn reset(&mut self, is_raw: bool) {
        self.trimmed.clear();
        self.untrimmed.clear();
        self.decoded.clear();
        self.is_raw = is_raw;
    }

    /// Adds the key at `range` of the block's `text`, unless it is empty.
    #[inline(always)]
    pub(super) fn push_range(&mut self, text: &[u8], record: usize, range: Range<usize>) {
        let key = &text[range.clone()];
        match key.first().zip(key.last()) {
            Some((&first, &last)) if first > b' ' && last > b' ' && first != BOM[0] => {
                self.push_trimmed(record, range);
            }
            _ => self.push_both(
                record,
                range.clone(),
                offset_range(find_trimmed(key), range.start),
            ),
        }
    }

    /// Adds the key at `range` of the block's text, which is neither empty nor padded.
    #[inline(always)]
    pub(super) fn push_trimmed(&mut self, record: usize, range: Range<usize>) {
        self.trimmed.push(KeySpan::new(record, range));
    }

    /// Adds `key`, which if borrowed is a part of the block's `text`. If `unifies_endings`, CRLF
    /// inside it becomes LF, since converting a file to CRLF also changes its quoted fields.
    #[inline(always)]
    pub(super) fn push_value(
        &mut self,
        text: &[u8],
        record: usize,
        key: Cow<'_, [u8]>,
        unifies_endings: bool,
    ) {
        let has_crlf = unifies_endings && key.array_windows().any(|pair| pair == b"\r\n");
        match text.subslice_range(&key) {
            Some(range) if !has_crlf => self.push_range(text, record, range.into()),
            _ => self.push_copy(text, record, &key, has_crlf),
        }
    }

    fn push_copy(&mut self, text: &[u8], record: usize, key: &[u8], has_crlf: bool) {
        let mut start = self.decoded.len();
        self.decoded.extend_from_slice(key);
        let original = offset_range(start..self.decoded.len(), text.len());
        if has_crlf {
            start = self.decoded.len();
            let is_kept = |&index: &usize| !key[index..].starts_with(b"\r\n");
            self.decoded
                .extend((0..key.len()).filter(is_kept).map(|index| key[index]));
        }
        let trimmed = offset_range(find_trimmed(&self.decoded[start..]), text.len() + start);
        self.push_both(record, original, trimmed);
    }

    fn push_both(&mut self, record: usize, original: Range<usize>, trimmed: Range<usize>) {
        let key = if self.is_raw {
            original.clone()
        } else {
            trimmed
        };
        if !original.is_empty() && key != original {
            self.untrimmed.push(KeySpan::new(record, original));
        }
        if !key.is_empty() {
            self.trimmed.push(KeySpan::new(record, key));
        }
    }
}

#[inline(always)]
fn offset_range(range: Range<usize>, offset: usize) -> Range<usize> {
    offset + range.start..offset + range.end
}
