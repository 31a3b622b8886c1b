//! The options that say where in a record the key is.

use std::{fmt, num::NonZeroUsize, str::FromStr};

use maybeset_dynamic::KeyType;

/// The length limit of one record, without its line ending.
pub(crate) const MAX_RECORD_BYTES: usize = 64 << 20;

/// How to find the keys of an input. By default each line is a key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// The key's column in a table, or its field in JSON Lines.
    pub column: Option<Column>,
    /// Whether a table's first row is a header. A numbered column requires it.
    pub has_header: Option<bool>,
    /// The separator of fields. By default it is whichever of [`Delimiter::DETECTED`] is in use.
    pub delimiter: Option<Delimiter>,
    /// How fields are quoted. By default each row is read in every way that fits the header, and
    /// readings that disagree are an error.
    pub quoting: Option<Quoting>,
    /// The character that starts a comment.
    pub comment: Option<u8>,
    /// The type of the keys. By default they are text, unless they are for a filter of integers, and
    /// a first key such as `1001.0` is an error.
    pub key_type: Option<KeyType>,
    /// Keeps the spaces and tabs around a key, and accepts NUL and CR bytes.
    pub is_raw: bool,
    /// Without a `column`, accepts an input that looks like a table.
    pub allows_table_as_lines: bool,
}

/// The separator of a table's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    /// One ASCII character.
    Byte(u8),
    /// Any run of spaces and tabs.
    Whitespace,
}

impl Delimiter {
    /// The separators that are recognised without being given.
    pub const DETECTED: [Self; 4] = [
        Self::TAB,
        Self::Byte(b','),
        Self::Byte(b';'),
        Self::Byte(b'|'),
    ];
    /// The separator of TSV.
    pub const TAB: Self = Self::Byte(b'\t');
    /// The separator of a table with one column.
    pub(crate) const NONE: Self = Self::Byte(b'\n');

    #[inline(always)]
    pub(crate) fn matches(self, byte: u8) -> bool {
        match self {
            Self::Byte(delimiter) => byte == delimiter,
            Self::Whitespace => matches!(byte, b' ' | b'\t'),
        }
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TAB => f.write_str("tabs"),
            Self::Byte(byte) => write!(f, "\"{}\"", char::from(byte)),
            Self::Whitespace => f.write_str("whitespace"),
        }
    }
}

/// How a table's writer protected the separators, newlines and quotes in its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// RFC 4180: a field may be in quotes, and a quote inside it is doubled.
    Double,
    /// Whichever of the next two fits the header. Outside quotes, `\\` is one backslash.
    Backslash,
    /// A backslash is an escape inside quotes only, as in Spark's CSV.
    BackslashInQuotes,
    /// A backslash is an escape outside quotes too, as Python's `csv` and MySQL write it.
    BackslashEverywhere,
    /// IANA TSV: a quote is an ordinary character.
    Disabled,
}

/// A column, by name or by number.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// A name in the header, or the name of a JSON field.
    Named(ColumnName),
    /// A position, from 1.
    Numbered(NonZeroUsize),
}

impl FromStr for Column {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        (!text.is_empty()).ok_or("give a column's name or number")?;
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            let number = text.parse().map_err(|_| "column numbers start at 1")?;
            return Ok(Self::Numbered(number));
        }
        Ok(Self::Named(ColumnName {
            exact: text.into(),
            folded: fold_name(text.as_bytes()),
        }))
    }
}

/// A column's name, which a file may spell in another letter case or with spaces around it.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnName {
    exact: String,
    folded: String,
}

/// How closely a name in a file matches a [`ColumnName`]. The greater match wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NameMatch {
    Folded,
    Exact,
}

impl ColumnName {
    #[inline]
    pub(crate) fn match_name(&self, name: &[u8]) -> Option<NameMatch> {
        if name == self.exact.as_bytes() {
            return Some(NameMatch::Exact);
        }
        // JSON has names in every row, so ASCII names are compared without allocating.
        let is_match = if name.is_ascii() {
            (name.trim_ascii()).eq_ignore_ascii_case(self.folded.as_bytes())
        } else {
            fold_name(name) == self.folded
        };
        is_match.then_some(NameMatch::Folded)
    }
}

impl fmt::Display for ColumnName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.exact)
    }
}

/// Returns `name` in lower case, without the whitespace around it.
pub(crate) fn fold_name(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    name.trim().chars().flat_map(char::to_lowercase).collect()
}
