//! Line endings, padding and comments.

use std::ops::Range;

use memchr::memchr_iter;

/// Concatenated files have a BOM before later lines too.
pub(super) const BOM: &[u8] = "\u{feff}".as_bytes();

#[inline(always)]
pub(super) fn is_padding(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Returns `line` without its LF, CRLF or CR CRLF. Windows' text mode writes the last for CRLF.
#[inline(always)]
pub(super) fn strip_ending(line: &[u8]) -> &[u8] {
    match line.trim_suffix(b"\n") {
        [text @ .., b'\r'] => text.trim_suffix(b"\r"),
        text => text,
    }
}

/// Returns the range of `text` that is left without a leading BOM and the padding around it.
#[inline]
pub(super) fn find_trimmed(text: &[u8]) -> Range<usize> {
    let is_content = |byte: &u8| !is_padding(*byte);
    let start = text.len() - text.trim_prefix(BOM).len();
    let rest = &text[start..];
    match (
        rest.iter().position(is_content),
        rest.iter().rposition(is_content),
    ) {
        (Some(first), Some(last)) => start + first..start + last + 1,
        _ => 0..0,
    }
}

/// Returns `line` without its ending, BOM and padding.
#[inline]
pub(super) fn trim_line(line: &[u8]) -> &[u8] {
    let line = strip_ending(line);
    &line[find_trimmed(line)]
}

/// Returns whether `line` is blank, or starts with the `comment` character.
pub(super) fn is_skipped(line: &[u8], comment: Option<u8>) -> bool {
    (trim_line(line).first()).is_none_or(|&first| Some(first) == comment)
}

/// Returns `line` up to the first `comment` character that starts a word.
pub(super) fn strip_comment(line: &[u8], comment: u8) -> &[u8] {
    let starts_word = |&index: &usize| {
        (line[..index].trim_prefix(BOM).last()).is_none_or(|&byte| is_padding(byte))
    };
    &line[..memchr_iter(comment, line)
        .find(starts_word)
        .unwrap_or(line.len())]
}

pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}
