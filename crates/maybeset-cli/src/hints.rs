//! Adds to the libraries' errors the flag or the action that resolves each.

use anyhow::{Result, anyhow};
use maybeset::{Basis, Count, Stats};
use maybeset_dynamic::Error as DynError;
use maybeset_io::Cause;

use crate::numbers::show;

const REBUILD: &str =
    "build it from all its keys with a larger --capacity, or with none to have them counted";

pub(crate) trait AddHint<T>: Sized {
    /// Adds a hint in which the flags for one input start with `--{prefix}`.
    fn add_prefixed_hint(self, prefix: &str) -> Result<T>;

    fn add_hint(self) -> Result<T> {
        self.add_prefixed_hint("")
    }
}

impl<T, E: Into<maybeset_io::Error>> AddHint<T> for Result<T, E> {
    fn add_prefixed_hint(self, prefix: &str) -> Result<T> {
        self.map_err(|error| explain_error(error.into(), prefix))
    }
}

fn explain_error(error: maybeset_io::Error, prefix: &str) -> anyhow::Error {
    use maybeset::Error::{Crowded, Full, Overfull, TooManyCopies};

    let hint = match *error.cause {
        // The exit code depends on the kind of this error.
        Cause::Write(cause) => {
            return anyhow::Error::new(cause).context(crate::output::CANNOT_PRINT);
        }
        Cause::Filter(DynError::Filter(Overfull { stats })) => {
            return anyhow!(describe_overfull(&stats));
        }
        Cause::Filter(DynError::UnusedOption { option, format }) => {
            return anyhow!(
                "--{} does not apply to --format {format}; leave it out",
                option.replace('_', "-")
            );
        }
        Cause::NulByte => {
            "unpack or convert it to UTF-8 text, or give --raw if keys have NUL bytes"
        }
        Cause::CarriageReturn => {
            "save it with LF or CRLF, or for a list whose keys have a CR in them, give --raw"
        }
        Cause::RecordTooLong => "give one key or row per line, each ending in LF or CRLF",
        Cause::UnclosedQuote => {
            "close it, or give --{}no-quotes if quotes are text, or --{}escape backslash if that is how they are escaped"
        }
        Cause::AmbiguousQuotes => {
            "give --{}escape double if fields are quoted, or --{}no-quotes if quotes are text"
        }
        Cause::AmbiguousBackslashes => {
            "give --{}escape backslash if they are escapes, and otherwise --{}escape double or --{}no-quotes"
        }
        Cause::AmbiguousEscapes => {
            "give --{}escape backslash-in-quotes for Spark's CSV, or --{}escape backslash-everywhere"
        }
        Cause::AmbiguousDelimiter(_) => "give --{}delimiter",
        Cause::LooksLikeTable(_) => {
            "give --{}column to read one field, or --{}lines if whole lines are the keys"
        }
        Cause::NameWithoutHeader(_) | Cause::DuplicateColumn { .. } => "give --{}column a number",
        Cause::HeaderUnspecified => "give --{}header or --{}no-header",
        Cause::NameInLaterRow { .. } => "if that row is the header, put a blank line above it",
        Cause::MissingColumn {
            named_column: Some(number),
            ..
        } => {
            return anyhow!("{error}; for the column of that name, give {number}");
        }
        Cause::MissingColumn { .. } => "if it is a title, give the column by name",
        Cause::TitleAboveNumberedColumn => {
            "if it is a title, give the column by name, and otherwise give --{}delimiter"
        }
        Cause::HeadersDiffer { .. } => {
            "give the tables in separate runs, or give a column number and --{}no-header if this row is data"
        }
        Cause::RowTooShort(_) => "complete it or remove it, or give --comment if it is a comment",
        Cause::RowTooWide(_) => {
            "quote each field that holds the separator, name every column, or give --{}escape or --{}no-quotes"
        }
        Cause::JsonArray => "give one object per line, as jq -c '.[]' writes them",
        Cause::InvalidJson(_) => "give one whole object per line, or --comment if it is a comment",
        Cause::NumberedJsonField(_) => "give --{}column a name",
        Cause::DuplicateJsonField(_) => "rename one",
        Cause::NestedJsonValue(_) => "choose a field that is a string or a number",
        Cause::InvalidInteger(_) => "correct it, or use keys of --key-type text",
        Cause::AmbiguousKeyType(_) => {
            "give --key-type int to read it as an integer, which needs a filter of int keys, or --key-type text to keep it as it is"
        }
        Cause::SetTooLarge(_) => "give fewer keys",
        Cause::AbsentKey(_) | Cause::SharedFingerprint => {
            "nothing was removed, since removing a key that was never added can remove a member's fingerprint. Give only keys that were added"
        }
        Cause::RejectedKey {
            cause: DynError::Filter(Full { .. }),
            ..
        }
        | Cause::Filter(DynError::Filter(Full { .. })) => REBUILD,
        Cause::RejectedKey {
            cause: DynError::Filter(TooManyCopies { .. } | Crowded { .. }),
            ..
        } => {
            "this kind stores a key again in every run that adds it, so if keys are never removed, use another kind"
        }
        Cause::Filter(DynError::Filter(Crowded { .. })) => {
            "this is rare; give another --seed or a larger --capacity"
        }
        Cause::Filter(DynError::Spool(_)) => "give --capacity, or set TMPDIR",
        _ => return error.into(),
    };
    anyhow!("{error}; {}", hint.replace("{}", prefix))
}

fn describe_overfull(stats: &Stats) -> String {
    let capacity = show::pluralize(stats.capacity, "key");
    let limit = match stats.basis {
        Basis::Inferred => format!("the filter's size and hash count suit {capacity}, and it"),
        _ => format!("the filter is sized for {capacity} and"),
    };
    let required = match stats.keys {
        Count::Exact(keys) => keys as f64,
        Count::Estimated(estimate) => estimate.keys + 3.0 * estimate.deviation,
        Count::Saturated => {
            return format!("{limit} would hold so many more that it passed every key; {REBUILD}");
        }
    };
    format!(
        "{limit} would hold {}, at a false-positive rate of {}; build it from all its keys with --capacity {} or more{}",
        show::key_count(stats.keys),
        show::rate(stats.rate, 3),
        show::count_at_least(required),
        if stats.basis == Basis::Inferred {
            ", and no --hashes"
        } else {
            ""
        },
    )
}
