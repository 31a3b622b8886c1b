//! The flags that say where in a record the key is.

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use maybeset_dynamic::KeyType;
use maybeset_io::{Column, Delimiter, Quoting, ReadOptions};

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Reading keys")]
pub(crate) struct KeyFlags {
    /// The key's column in CSV, TSV or JSON Lines, by name or from 1 [default: the whole line]
    #[arg(long, short, value_name = "NAME|NUMBER")]
    pub(crate) column: Option<Column>,

    /// The table's first row is a header. A column number needs this or --no-header
    #[arg(long, conflicts_with = "no_header")]
    header: bool,

    /// The table's first row is data
    #[arg(long)]
    no_header: bool,

    /// Each whole line is a key, even if the input looks like a table
    #[arg(long, conflicts_with = "column")]
    pub(crate) lines: bool,

    /// The separator of fields: one character, tab or whitespace [default: the one of , ; tab | in use]
    #[arg(long, short, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<Delimiter>,

    /// Fields may be quoted, and a quote inside one is doubled (RFC 4180) or follows a backslash
    #[arg(long, value_name = "STYLE", value_parser = parse_escape(), conflicts_with = "no_quotes")]
    escape: Option<Quoting>,

    /// A quote is an ordinary character, as in IANA TSV
    #[arg(long)]
    no_quotes: bool,

    /// Skip the lines that start with this character
    #[arg(long, value_name = "CHAR", value_parser = parse_comment)]
    comment: Option<u8>,

    /// Keep the spaces and tabs around a key, and accept NUL bytes
    #[arg(long)]
    raw: bool,
}

/// The flags of `join` for its MEMBERS.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Reading MEMBERS")]
pub(crate) struct MembersFlags {
    /// The key's column in MEMBERS, by name or from 1 [default: the whole line]
    #[arg(long, value_name = "NAME|NUMBER")]
    members_column: Option<Column>,

    /// The first row of MEMBERS is a header
    #[arg(
        long,
        requires = "members_column",
        conflicts_with = "members_no_header"
    )]
    members_header: bool,

    /// The first row of MEMBERS is data
    #[arg(long, requires = "members_column")]
    members_no_header: bool,

    /// Each whole line of MEMBERS is a key, even if it looks like a table
    #[arg(long, conflicts_with = "members_column")]
    members_lines: bool,

    /// The separator in MEMBERS [default: the one of , ; tab | in use, or any other --delimiter]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter, requires = "members_column")]
    members_delimiter: Option<Delimiter>,

    /// As --escape, which otherwise applies to MEMBERS too
    #[arg(long, value_name = "STYLE", value_parser = parse_escape(), requires = "members_column")]
    members_escape: Option<Quoting>,

    /// As --no-quotes, which otherwise applies to MEMBERS too
    #[arg(long, requires = "members_column", conflicts_with = "members_escape")]
    members_no_quotes: bool,
}

impl KeyFlags {
    /// Returns the options for reading keys of `key_type`. It rejects a flag that would be ignored.
    pub(crate) fn to_options(&self, key_type: Option<KeyType>) -> Result<ReadOptions> {
        check_table_flags(self.to_unchecked_options(key_type))
    }

    fn to_unchecked_options(&self, key_type: Option<KeyType>) -> ReadOptions {
        ReadOptions {
            column: self.column.clone(),
            has_header: (self.header || self.no_header).then_some(self.header),
            delimiter: self.delimiter,
            quoting: self.escape.or(self.no_quotes.then_some(Quoting::Disabled)),
            comment: self.comment,
            key_type,
            is_raw: self.raw,
            allows_table_as_lines: self.lines,
        }
    }
}

impl MembersFlags {
    /// Returns the options for the members and for the rows. The flags in `rows` that describe a
    /// table apply to whichever of the two is one.
    pub(crate) fn to_options(
        &self,
        rows: &KeyFlags,
        key_type: Option<KeyType>,
    ) -> Result<[ReadOptions; 2]> {
        let mut rows = rows.to_unchecked_options(key_type);
        let mut members = ReadOptions {
            column: self.members_column.clone(),
            has_header: (self.members_header || self.members_no_header)
                .then_some(self.members_header),
            delimiter: self.members_delimiter,
            quoting: (self.members_escape).or(self.members_no_quotes.then_some(Quoting::Disabled)),
            allows_table_as_lines: self.members_lines,
            ..rows.clone()
        };
        let Some(column) = &members.column else {
            // Whole lines may be joined against whole lines, whatever they look like.
            members.allows_table_as_lines |= rows.column.is_none();
            rows.allows_table_as_lines = true;
            return Ok([members, check_table_flags(rows)?]);
        };
        let is_only_table = rows.column.is_none();
        let is_shared =
            |delimiter: &Delimiter| is_only_table || !Delimiter::DETECTED.contains(delimiter);
        members.delimiter = members.delimiter.or(rows.delimiter.filter(is_shared));
        members.quoting = members.quoting.or(rows.quoting);
        if is_only_table {
            members.has_header = members.has_header.or(rows.has_header.take());
            (rows.delimiter, rows.quoting) = (None, None);
        } else if matches!(column, Column::Numbered(_)) {
            // Reading a header as a member adds one key, but the reverse would lose one.
            members.has_header = members
                .has_header
                .or(rows.has_header.filter(|has_header| !has_header));
        }
        Ok([members, check_table_flags(rows)?])
    }
}

fn check_table_flags(options: ReadOptions) -> Result<ReadOptions> {
    let has_table_flag =
        options.delimiter.is_some() || options.has_header.is_some() || options.quoting.is_some();
    ensure!(
        options.column.is_some() || !has_table_flag,
        "--delimiter, --header, --no-header, --escape and --no-quotes describe a table; add --column, or leave them out"
    );
    Ok(options)
}

fn parse_delimiter(text: &str) -> Result<Delimiter> {
    Ok(match text.as_bytes() {
        b"tab" | b"TAB" | br"\t" => Delimiter::TAB,
        b"whitespace" => Delimiter::Whitespace,
        &[byte] if !b"\"\r\n".contains(&byte) => Delimiter::Byte(byte),
        _ => bail!(
            "give tab, whitespace, or one ASCII character that is not a quote or a line ending"
        ),
    })
}

fn parse_comment(text: &str) -> Result<u8> {
    match text.as_bytes() {
        &[byte] if byte.is_ascii_graphic() && byte != b'"' => Ok(byte),
        _ => bail!("give one visible ASCII character that is not a quote"),
    }
}

fn parse_escape() -> impl TypedValueParser<Value = Quoting> {
    const STYLES: [(&str, Quoting); 4] = [
        ("double", Quoting::Double),
        ("backslash", Quoting::Backslash),
        ("backslash-in-quotes", Quoting::BackslashInQuotes),
        ("backslash-everywhere", Quoting::BackslashEverywhere),
    ];
    let find_style = |name: String| {
        STYLES
            .into_iter()
            .find(|style| style.0 == name)
            .ok_or("unknown style")
    };
    PossibleValuesParser::new(STYLES.map(|style| style.0))
        .try_map(find_style)
        .map(|style| style.1)
}
