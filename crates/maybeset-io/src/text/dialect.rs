//! Reads one record of a table in every syntax that its writer may have used.
//!
//! A writer's own syntax always gives a well-formed record as wide as the header. So if all such
//! readings agree, the result is the writer's, and if they disagree, it is an error.

use std::{borrow::Cow, ops::Range};

use memchr::{memchr, memchr2};

use super::line::{BOM, find_trimmed, is_padding, strip_ending, trim_line};
use crate::{Cause, Delimiter, Quoting, ReadOptions, options::MAX_RECORD_BYTES};

/// The most multi-line fields and escaped newlines in a record that has several possible syntaxes.
/// It bounds how often a line is parsed as part of a reading that is then rejected.
const MAX_CONTINUATIONS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    /// RFC 4180. A quote that does not start a field is text.
    Doubled,
    /// Spark's CSV, in which a backslash is an escape only inside quotes.
    EscapedInQuotes,
    /// The form of Python's `csv` and MySQL, in which it is an escape everywhere.
    Escaped,
    /// IANA TSV.
    Unquoted,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub(super) delimiter: Delimiter,
    pub(super) comment: Option<u8>,
    /// The quoting, if it was given.
    pub(super) quoting: Option<Quoting>,
    /// Whether the quoting was not given and the table may be IANA TSV.
    pub(super) may_be_unquoted: bool,
    /// Whether the name of the key's column is in quotes.
    pub(super) has_quoted_header: bool,
    /// The field count of the header, or of the first row if that is certain.
    pub(super) width: Option<usize>,
    /// The field on which all readings must agree.
    pub(super) key_index: Option<usize>,
}

/// A record in one syntax. Positions are relative to the start of the record.
#[derive(Debug)]
pub(super) struct Reading {
    pub(super) syntax: Syntax,
    /// The position of the byte after each field.
    pub(super) field_ends: Vec<u32>,
    /// The length of the record, newline included.
    pub(super) length: usize,
    /// Whether another reading that is equally valid has another field count.
    pub(super) is_width_ambiguous: bool,
    /// Whether a writer of the syntax would have written exactly these bytes.
    is_well_formed: bool,
    continuation_count: usize,
    /// Whether a quote, a separator or a newline is escaped outside quotes.
    has_unquoted_escape: bool,
    has_escaped_newline: bool,
}

/// The evidence for a reading, from the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Irregular,
    WellFormed,
    /// It is well-formed and as wide as the header.
    Fit,
}

/// Why a syntax gives no reading.
enum Failure {
    /// The text ends inside the record.
    Incomplete,
    Invalid,
    TooManyContinuations,
}

impl Dialect {
    pub(super) fn new(delimiter: Delimiter, options: &ReadOptions) -> Self {
        Self {
            delimiter,
            comment: options.comment,
            quoting: options.quoting,
            may_be_unquoted: options.quoting.is_none() && delimiter == Delimiter::TAB,
            has_quoted_header: false,
            width: None,
            key_index: None,
        }
    }

    /// Reads the record at the start of `text`. Returns `None` if that takes more bytes, which is
    /// never so if `is_final`.
    pub(super) fn read_record(
        &self,
        text: &[u8],
        is_final: bool,
    ) -> Result<Option<Reading>, Cause> {
        // Three bytes are the longest line ending.
        let is_final = is_final || text.len() >= MAX_RECORD_BYTES + 3;
        let text = &text[..text.len().min(MAX_RECORD_BYTES + 3)];
        let Some(newline) = memchr(b'\n', text) else {
            return (!is_final).ok_or(Cause::RecordTooLong).map(|()| None);
        };
        if self.comment.is_some() && trim_line(&text[..newline]).first() == self.comment.as_ref() {
            return Ok(Some(Reading::new(Syntax::Unquoted, newline + 1)));
        }

        // The best reading so far, its rank, and the syntax of an equal one that disagrees with it.
        let mut best: Option<(Reading, Rank, Option<Syntax>)> = None;
        for &syntax in self.list_syntaxes() {
            let must_fit = best.as_ref().is_some_and(|(_, rank, _)| *rank >= Rank::Fit);
            if best
                .as_ref()
                .is_some_and(|(best, ..)| self.rules_out(best, must_fit, syntax, text))
            {
                continue;
            }
            let reading = match self.parse_record(syntax, text, must_fit) {
                Ok(reading) => reading,
                Err(Failure::Incomplete) if !is_final => return Ok(None),
                Err(Failure::Incomplete | Failure::Invalid) => continue,
                Err(Failure::TooManyContinuations) => return Err(self.describe_conflict(syntax)),
            };
            // Pairs of backslashes outside quotes are no evidence of escaping.
            if syntax == Syntax::Escaped && self.quoting.is_none() && !reading.has_unquoted_escape {
                continue;
            }
            let rank = self.rank_reading(&reading, text);
            match &mut best {
                Some((_, best_rank, _)) if rank < *best_rank => {}
                Some((best, best_rank, conflict)) if rank == *best_rank => {
                    best.is_width_ambiguous |= best.field_ends.len() != reading.field_ends.len();
                    if self.readings_differ(best, &reading, text) {
                        conflict.get_or_insert(syntax);
                    }
                }
                _ => best = Some((reading, rank, None)),
            }
        }
        match best {
            None => Err(Cause::UnclosedQuote),
            Some((_, _, Some(syntax))) => Err(self.describe_conflict(syntax)),
            // Other rows of such a table may have escapes that leave no evidence.
            Some((best, ..)) if self.quoting.is_none() && best.syntax == Syntax::Escaped => {
                Err(Cause::AmbiguousBackslashes)
            }
            Some((best, ..)) if self.quoting.is_none() && self.hides_rows(&text[..best.length]) => {
                Err(self.describe_conflict(best.syntax))
            }
            Some((best, ..)) => Ok(Some(best)),
        }
    }

    fn list_syntaxes(&self) -> &'static [Syntax] {
        use Syntax::{Doubled, Escaped, EscapedInQuotes, Unquoted};

        match self.quoting {
            Some(Quoting::Double) => &[Doubled],
            Some(Quoting::Backslash) => &[Escaped, EscapedInQuotes],
            Some(Quoting::BackslashInQuotes) => &[EscapedInQuotes],
            Some(Quoting::BackslashEverywhere) => &[Escaped],
            Some(Quoting::Disabled) => &[Unquoted],
            None if self.may_be_unquoted => &[Doubled, EscapedInQuotes, Escaped, Unquoted],
            None => &[Doubled, EscapedInQuotes, Escaped],
        }
    }

    /// Returns whether the reading `best`, which fits the header if `is_fit`, makes it unnecessary
    /// to try `syntax`.
    fn rules_out(&self, best: &Reading, is_fit: bool, syntax: Syntax, text: &[u8]) -> bool {
        let record = &text[..best.length];
        match syntax {
            // Its first line may be a row, but the lines after it would not be.
            Syntax::Unquoted => is_fit && best.continuation_count > 0 && !self.hides_rows(record),
            _ => memchr(b'\\', record).is_none(),
        }
    }

    fn rank_reading(&self, reading: &Reading, text: &[u8]) -> Rank {
        let field_count = reading.field_ends.len();
        // Some programs end every row with a separator.
        let is_blank = |index| trim_line(&text[reading.find_field(index)]).is_empty();
        let is_as_wide = |width| {
            field_count == width
                || (field_count > width
                    && !reading.has_escaped_newline
                    && (width..field_count).all(is_blank))
        };
        match (reading.is_well_formed, self.width.is_none_or(is_as_wide)) {
            (false, _) => Rank::Irregular,
            (true, false) => Rank::WellFormed,
            (true, true) => Rank::Fit,
        }
    }

    /// Returns the error for a record whose reading in `syntax` conflicts with another.
    fn describe_conflict(&self, syntax: Syntax) -> Cause {
        match syntax {
            _ if self.quoting.is_some() => Cause::AmbiguousEscapes,
            Syntax::Doubled | Syntax::Unquoted => Cause::AmbiguousQuotes,
            Syntax::EscapedInQuotes | Syntax::Escaped => Cause::AmbiguousBackslashes,
        }
    }

    fn readings_differ(&self, first: &Reading, second: &Reading, text: &[u8]) -> bool {
        let decode_key = |reading: &Reading| {
            let index = self
                .key_index
                .filter(|&index| index < reading.field_ends.len())?;
            Some(self.decode_field(&text[reading.find_field(index)], reading.syntax))
        };
        if self.quoting.is_none() {
            return first.length != second.length || decode_key(first) != decode_key(second);
        }
        // The first syntax decides what `\\` means outside quotes. And two whole rows of several
        // fields cannot join into one that fits.
        let joins_partial_rows = first.has_escaped_newline && self.width > Some(1);
        first.field_ends != second.field_ends && !joins_partial_rows
    }

    /// Returns whether `record` has several lines, two of which are as wide as the header. If the
    /// width is not known, all of them must be as wide as the first.
    pub(super) fn hides_rows(&self, record: &[u8]) -> bool {
        if self.has_quoted_header && record.starts_with(b"\"") {
            return false;
        }
        let is_separator = |byte: &u8| self.delimiter.matches(*byte);
        let is_field = |field: &&[u8]| self.delimiter != Delimiter::Whitespace || !field.is_empty();
        let lines = record.split(|&byte| byte == b'\n').map(strip_ending);
        let mut lines = lines
            .filter(|line| !line.is_empty())
            .map(|line| line.split(is_separator).filter(is_field));
        let Some(width) = self.width else {
            let mut widths = lines.map(Iterator::count);
            let first = widths.next();
            return widths.next() == first && widths.all(|width| Some(width) == first);
        };
        let mut has_wide_line = false;
        lines.any(|mut fields| {
            let is_wide =
                fields.nth(width - 1).is_some() && fields.all(|field| trim_line(field).is_empty());
            is_wide && std::mem::replace(&mut has_wide_line, true)
        })
    }

    /// Parses the record at the start of `text` in `syntax`. If `must_fit`, it stops as soon as the
    /// reading is known to be irregular or too wide, and so waits for no further input.
    fn parse_record(
        &self,
        syntax: Syntax,
        text: &[u8],
        must_fit: bool,
    ) -> Result<Reading, Failure> {
        let byte_at = |position: usize| text.get(position).copied().ok_or(Failure::Incomplete);
        let mut reading = Reading::new(syntax, 0);
        let mut position = text.len() - text.trim_prefix(BOM).len();
        loop {
            while is_padding(byte_at(position)?)
                && Delimiter::Byte(text[position]) != self.delimiter
            {
                position += 1;
            }
            if self.delimiter == Delimiter::Whitespace && Some(text[position]) == self.comment {
                reading.field_ends.push(position as u32);
                let rest = memchr(b'\n', &text[position..]).ok_or(Failure::Incomplete)?;
                reading.length = position + rest + 1;
                return Ok(reading);
            }
            let is_surplus = self
                .width
                .is_some_and(|width| reading.field_ends.len() >= width);
            if must_fit
                && is_surplus
                && !b"\r\n".contains(&text[position])
                && !self.ends_field(text[position])
            {
                return Err(Failure::Invalid);
            }
            if syntax != Syntax::Unquoted && text[position] == b'"' {
                position = self.skip_quoted(text, position, &mut reading, must_fit)?;
            }
            while !self.ends_field(byte_at(position)?) {
                match (text[position], syntax) {
                    (b'\\', Syntax::Escaped) if self.is_escapable(byte_at(position + 1)?) => {
                        position += 1;
                        reading.has_unquoted_escape |= text[position] != b'\\';
                        reading.has_escaped_newline |= text[position] == b'\n';
                        reading.continuation_count += usize::from(text[position] == b'\n');
                    }
                    (b'\\', Syntax::Escaped)
                    | (b'"', Syntax::Escaped | Syntax::EscapedInQuotes) => {
                        reading.is_well_formed = false;
                    }
                    _ => {}
                }
                position += 1;
                reading.check_progress(must_fit, self.list_syntaxes().len())?;
            }
            reading.check_progress(must_fit, self.list_syntaxes().len())?;
            reading.field_ends.push(position as u32);
            position += 1;
            if text[position - 1] == b'\n' {
                reading.length = position;
                return Ok(reading);
            }
        }
    }

    /// Returns the position after the quoted field that opens at `start`, and after its padding.
    fn skip_quoted(
        &self,
        text: &[u8],
        start: usize,
        reading: &mut Reading,
        must_fit: bool,
    ) -> Result<usize, Failure> {
        let is_doubled = reading.syntax == Syntax::Doubled;
        let escape = if is_doubled { b'"' } else { b'\\' };
        let mut position = start + 1;
        loop {
            position += memchr2(b'"', escape, &text[position..]).ok_or(Failure::Incomplete)?;
            match (
                text[position],
                *text.get(position + 1).ok_or(Failure::Incomplete)?,
            ) {
                (b'"', b'"') => reading.is_well_formed &= is_doubled,
                (b'"', _) => break,
                (_, next) => reading.is_well_formed &= self.is_escapable(next),
            }
            (reading.is_well_formed || !must_fit).ok_or(Failure::Invalid)?;
            position += 2;
        }
        let is_multi_line = memchr(b'\n', &text[start..position]).is_some();
        reading.continuation_count += usize::from(is_multi_line);
        let is_content = |&byte: &u8| self.ends_field(byte) || !(is_padding(byte) || byte == b'\r');
        position += 1 + text[position + 1..]
            .iter()
            .position(is_content)
            .ok_or(Failure::Incomplete)?;
        // Within one line, as in `"a" or "b"`, this is text with quotes in it. Across lines, the
        // closing quote belongs to a later row.
        if !self.ends_field(text[position]) {
            (!is_multi_line).ok_or(Failure::Invalid)?;
            reading.is_well_formed = false;
        }
        Ok(position)
    }

    #[inline(always)]
    fn ends_field(&self, byte: u8) -> bool {
        byte == b'\n' || self.delimiter.matches(byte)
    }

    fn is_escapable(&self, byte: u8) -> bool {
        matches!(byte, b'"' | b'\\' | b'\r')
            || self.ends_field(byte)
            || (self.delimiter == Delimiter::NONE
                && Delimiter::DETECTED.contains(&Delimiter::Byte(byte)))
    }

    /// Returns the value of `field`, which may end in the CR of its record's line ending.
    pub(super) fn decode_field<'a>(&self, field: &'a [u8], syntax: Syntax) -> Cow<'a, [u8]> {
        let field = field.trim_prefix(BOM).trim_suffix(b"\r").trim_suffix(b"\r");
        let trimmed = &field[find_trimmed(field)];
        let literal = if self.delimiter == Delimiter::Whitespace {
            trimmed
        } else {
            field
        };
        match (syntax, trimmed) {
            (Syntax::Unquoted, _) => None,
            (_, [b'"', inner @ .., b'"']) => self.unescape(inner, syntax != Syntax::Doubled),
            (Syntax::Escaped, _) => self.unescape(literal, true),
            _ => None,
        }
        .unwrap_or(literal.into())
    }

    /// Returns `text` without its escapes, or `None` if a quote in it is not escaped.
    fn unescape<'a>(&self, text: &'a [u8], has_backslash_escapes: bool) -> Option<Cow<'a, [u8]>> {
        if memchr2(b'"', b'\\', text).is_none() {
            return Some(text.into());
        }
        let (mut value, mut bytes) = (Vec::with_capacity(text.len()), text.iter().peekable());
        while let Some(byte) = bytes.next() {
            value.push(*match byte {
                b'"' => bytes.next_if_eq(&&b'"')?,
                b'\\' if has_backslash_escapes => bytes
                    .next_if(|&&next| self.is_escapable(next))
                    .unwrap_or(byte),
                _ => byte,
            });
        }
        Some(value.into())
    }
}

impl Reading {
    fn new(syntax: Syntax, length: usize) -> Self {
        Self {
            syntax,
            field_ends: Vec::with_capacity(16),
            length,
            is_width_ambiguous: false,
            is_well_formed: true,
            continuation_count: 0,
            has_unquoted_escape: false,
            has_escaped_newline: false,
        }
    }

    pub(super) fn find_field(&self, index: usize) -> Range<usize> {
        let start = (index.checked_sub(1)).map_or(0, |previous| self.field_ends[previous] + 1);
        start as usize..self.field_ends[index] as usize
    }

    #[inline(always)]
    fn check_progress(&self, must_fit: bool, syntax_count: usize) -> Result<(), Failure> {
        (self.is_well_formed || !must_fit).ok_or(Failure::Invalid)?;
        (self.continuation_count <= MAX_CONTINUATIONS || syntax_count == 1)
            .ok_or(Failure::TooManyContinuations)
    }
}
