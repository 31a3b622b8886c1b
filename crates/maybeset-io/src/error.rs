//! Errors, each with the source and the line where it was found.

use std::{fmt, io};

use maybeset::sizing::Grouped;

use crate::options::MAX_RECORD_BYTES;

/// An error in reading an input or in processing one of its keys.
#[derive(Debug, thiserror::Error)]
#[error("{}{cause}", .location.as_ref().map_or(String::new(), |location| format!("{location}: ")))]
pub struct Error {
    /// The position in the input, if the error has one.
    pub location: Option<Location>,
    /// What went wrong.
    pub cause: Box<Cause>,
}

impl<C: Into<Cause>> From<C> for Error {
    fn from(cause: C) -> Self {
        Self {
            location: None,
            cause: Box::new(cause.into()),
        }
    }
}

/// A line of a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The source's path, or `standard input`.
    pub source: String,
    /// The line number, from 1.
    pub line: u64,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", self.source, self.line)
    }
}

/// The cause of an [`Error`]. Text fields hold excerpts of the input, already quoted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Cause {
    #[error("cannot read {name}: {cause}")]
    Open { name: String, cause: io::Error },
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error("cannot write to the output: {0}")]
    Write(io::Error),
    #[error(
        "it has a NUL byte, so it is not text: it may be an archive, a filter, Parquet, UTF-32, or \
         UTF-16 without a byte-order mark"
    )]
    NulByte,
    #[error("its lines end in CR alone")]
    CarriageReturn,
    #[error("the record is longer than {} MiB", MAX_RECORD_BYTES >> 20)]
    RecordTooLong,

    #[error("a quote is opened and not closed")]
    UnclosedQuote,
    #[error("the row has two readings: its quotes may enclose a field, or be part of the text")]
    AmbiguousQuotes,
    #[error("the row has two readings: its backslashes may be escapes, or be part of the text")]
    AmbiguousBackslashes,
    #[error("the row has two readings: a backslash outside quotes may be an escape, or be text")]
    AmbiguousEscapes,
    #[error("the separator could be any of {0}")]
    AmbiguousDelimiter(String),
    #[error("each line would be one key, but the input looks like {0}")]
    LooksLikeTable(String),

    #[error("without a header no column is named {0}")]
    NameWithoutHeader(String),
    #[error("a column number does not say whether the first row is a header")]
    HeaderUnspecified,
    #[error("no column is named {name}; the columns are {columns}")]
    UnknownColumn { name: String, columns: String },
    #[error("no column is named {name}; the columns are {columns}. A later row has that name")]
    NameInLaterRow { name: String, columns: String },
    #[error("columns {first} and {second} are both named {name}; the columns are {columns}")]
    DuplicateColumn {
        name: String,
        first: usize,
        second: usize,
        columns: String,
    },
    #[error("there is no column {number}: the row has {columns}")]
    MissingColumn {
        number: usize,
        columns: String,
        /// The number of the column whose name is `number`, if there is one.
        named_column: Option<usize>,
    },
    #[error("this row has one field and those below it have more")]
    TitleAboveNumberedColumn,
    #[error(
        "the headers differ: this one has {found}, and the first, in {first_source}, has {expected}"
    )]
    HeadersDiffer {
        found: String,
        expected: String,
        first_source: String,
    },
    #[error("the row is too short to have column {0}")]
    RowTooShort(usize),
    #[error("the row has more fields than the header's {0}, so its key may have moved")]
    RowTooWide(usize),

    #[error("this is a JSON array")]
    JsonArray,
    #[error("this is not a JSON object ({0})")]
    InvalidJson(String),
    #[error("the fields of JSON have no order, so they have no numbers; they are {0}")]
    NumberedJsonField(String),
    #[error("more than one field is named {0}")]
    DuplicateJsonField(String),
    #[error("{0} holds an object or a list")]
    NestedJsonValue(String),

    #[error("{0} is not a 64-bit integer")]
    InvalidInteger(String),
    #[error("the first key, {0}, may be text or an integer that was written as a float")]
    AmbiguousKeyType(String),
    #[error("the distinct keys so far fill {} bytes, and there is no memory for more", Grouped(*.0))]
    SetTooLarge(u64),

    #[error("cannot add {key}: {cause}")]
    RejectedKey {
        key: String,
        cause: maybeset_dynamic::Error,
    },
    #[error("{0} is certainly not in the filter")]
    AbsentKey(String),
    #[error("two of the keys match one fingerprint, so one of them is not in the filter")]
    SharedFingerprint,
    #[error(transparent)]
    Filter(#[from] maybeset_dynamic::Error),
}

impl From<maybeset::Error> for Cause {
    fn from(error: maybeset::Error) -> Self {
        Self::Filter(error.into())
    }
}

/// Returns the start of `text` in quotes, for a message.
pub fn quote_excerpt(text: &[u8]) -> String {
    const MAX_BYTES: usize = 40;

    let excerpt = String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES)]);
    let ellipsis = if text.len() > MAX_BYTES { "..." } else { "" };
    format!("\"{excerpt}{ellipsis}\"")
}

/// Returns a list of the first `names`, for a message.
pub(crate) fn format_names(names: &[Vec<u8>]) -> String {
    const MAX_NAMES: usize = 50;

    let list = Vec::from_iter(names.iter().take(MAX_NAMES).map(|name| quote_excerpt(name)));
    match names.len() {
        0 => "none".into(),
        1..=MAX_NAMES => list.join(", "),
        count => format!("{} and {} more", list.join(", "), count - MAX_NAMES),
    }
}
