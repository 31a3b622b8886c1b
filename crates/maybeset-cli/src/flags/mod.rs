//! The flags that several commands share, and their translation to options.

mod dialect;
mod reading;
mod select;
mod sizing;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use maybeset::Kind;
use maybeset_dynamic::{Format, KeyType};

pub(crate) use dialect::{KeyFlags, MembersFlags};
pub(crate) use reading::{InputFlags, open_input};
pub(crate) use select::SelectFlags;
pub(crate) use sizing::SizingFlags;

#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct FormatFlag {
    /// The system whose filter file it is
    #[arg(long, default_value_t, value_parser = parse_format(), ignore_case = true)]
    pub(crate) format: Format,
}

fn parse_format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::all().map(Format::name))
        .try_map(|name| name.parse::<Format>())
}

/// Returns a parser that accepts the names of `key_types`.
pub(crate) fn parse_key_type(
    key_types: &[KeyType],
) -> impl TypedValueParser<Value = KeyType> + use<> {
    PossibleValuesParser::new(key_types.iter().map(|key_type| key_type.name()))
        .try_map(|name| KeyType::from_name(&name.to_lowercase()).ok_or("unknown key type"))
}

/// Returns the names of the kinds that satisfy `predicate`, as in `bloom, blocked or cuckoo`.
pub(crate) fn list_kinds(predicate: impl Fn(Kind) -> bool) -> String {
    let names = Vec::from_iter(
        Kind::ALL
            .into_iter()
            .filter(|&kind| predicate(kind))
            .map(Kind::name),
    );
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
