//! Tables from independent writers, read in pieces of arbitrary size, give the writer's keys or an
//! error, and always the keys if the dialect is given.

use std::io::{self, Read};

use maybeset_dynamic::KeyType;
use maybeset_io::{Delimiter, Input, Quoting, ReadOptions, Source};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Writer {
    /// The `csv` crate, quoting only where necessary or every field.
    Rfc4180 { quotes_all: bool },
    /// IANA TSV, which cannot hold tabs or newlines.
    IanaTsv,
    /// Spark's default: a field with a special character is quoted, with `\"` and `\\` inside.
    Spark,
    /// Python's `csv` with an `escapechar`, either quoting separators and newlines or escaping them.
    Python { uses_quotes: bool },
}

impl Writer {
    const ALL: [Self; 6] = [
        Self::Rfc4180 { quotes_all: false },
        Self::Rfc4180 { quotes_all: true },
        Self::IanaTsv,
        Self::Spark,
        Self::Python { uses_quotes: true },
        Self::Python { uses_quotes: false },
    ];

    fn get_quoting(self) -> Quoting {
        match self {
            Self::Rfc4180 { .. } => Quoting::Double,
            Self::IanaTsv => Quoting::Disabled,
            Self::Spark | Self::Python { uses_quotes: true } => Quoting::Backslash,
            Self::Python { uses_quotes: false } => Quoting::BackslashEverywhere,
        }
    }

    /// Returns `value` without the characters that this writer cannot write unambiguously.
    fn restrict_value(self, value: &str, delimiter: char) -> String {
        match self {
            Self::IanaTsv => value.replace(['\t', '\n'], ""),
            // Outside quotes, Spark writes `\` as it is and Python doubles it.
            Self::Spark | Self::Python { .. } if !value.contains([delimiter, '\n']) => {
                value.replace('\\', "/")
            }
            _ => value.into(),
        }
    }

    fn write_row(self, row: &[String], delimiter: char, ending: &str) -> String {
        let escape = |value: &str, special: &[char]| {
            let prefix = |character| special.contains(&character).then_some('\\');
            String::from_iter(
                value
                    .chars()
                    .flat_map(|character| prefix(character).into_iter().chain([character])),
            )
        };
        let quote = |value| format!("\"{}\"", escape(value, &['"', '\\']));
        let Self::Rfc4180 { quotes_all } = self else {
            let fields = row.iter().map(|value| match self {
                Self::Spark if value.contains([delimiter, '\n', '"']) => quote(value),
                Self::Python { uses_quotes: true } if value.contains([delimiter, '\n']) => {
                    quote(value)
                }
                Self::Python { .. } => escape(value, &['"', '\\', delimiter, '\n']),
                _ => value.clone(),
            });
            return Vec::from_iter(fields).join(&delimiter.to_string()) + ending;
        };
        let style = if quotes_all {
            csv::QuoteStyle::Always
        } else {
            csv::QuoteStyle::Necessary
        };
        let mut writer = csv::WriterBuilder::new()
            .delimiter(delimiter as u8)
            .quote_style(style)
            .from_writer(Vec::new());
        writer.write_record(row).unwrap();
        let line = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        line.trim_suffix('\n').to_owned() + ending
    }
}

/// Returns its bytes in reads whose sizes cycle through `read_sizes`.
struct ChunkedReader {
    bytes: io::Cursor<Vec<u8>>,
    read_sizes: Vec<usize>,
}

impl Read for ChunkedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_sizes.rotate_left(1);
        let size = buffer.len().min(self.read_sizes[0]);
        // Without a pause, the scan would receive many reads at once.
        std::thread::sleep(std::time::Duration::from_micros(1));
        self.bytes.read(&mut buffer[..size])
    }
}

/// Returns the keys that were committed, and the error that ended the scan.
fn read_keys(
    text: &str,
    read_sizes: &[usize],
    options: &ReadOptions,
) -> (Vec<String>, Option<String>) {
    let reader = ChunkedReader {
        bytes: io::Cursor::new(text.into()),
        read_sizes: read_sizes.into(),
    };
    let input = Input::new([Source::from_reader(reader)], options.clone()).unwrap();
    let mut keys = Vec::new();
    let result = input.scan(
        (),
        |_, ()| Ok(()),
        |batch, ()| {
            keys.extend(
                (0..batch.key_count())
                    .map(|index| String::from_utf8(batch.key_text(index).into()).unwrap()),
            );
            Ok(())
        },
    );
    (keys, result.err().map(|error| error.to_string()))
}

/// Few letters, and every character that could confuse a parser.
const VALUE: &str = "[ab]{0,3}|[a\"]{1,4}|[aé ,;|\t\"\n\\\\]{0,4}";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1_500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn keys_are_the_writers_or_there_is_an_error(
        writer in select(&Writer::ALL[..]),
        delimiter in select(&[',', ';', '|', '\t'][..]),
        rows in vec(vec(VALUE, 4), 1..8),
        (width, key_index) in (2..=4usize).prop_flat_map(|width| (Just(width), 0..width)),
        ending in select(&["\n", "\r\n"][..]),
        (has_header, is_raw) in any::<(bool, bool)>(),
        read_sizes in vec(1..24usize, 1..4),
    ) {
        let delimiter = if writer == Writer::IanaTsv { '\t' } else { delimiter };
        let restrict_row = |row: &Vec<String>| Vec::from_iter(row[..width].iter().map(|value| writer.restrict_value(value, delimiter)));
        // A row of padding alone is a blank line.
        let is_blank = |row: &Vec<String>| row.concat().trim_matches([' ', '\t']).is_empty();
        let rows = Vec::from_iter(rows.iter().map(restrict_row).filter(|row| !is_blank(row)));
        let header = Vec::from_iter((0..width).map(|index| format!("column{index}")));
        let lines = has_header.then_some(&header).into_iter().chain(&rows);
        let text = String::from_iter(lines.map(|row| writer.write_row(row, delimiter, ending)));

        let keys = rows.iter().map(|row| &*row[key_index]);
        let keys = keys.map(|key| if is_raw { key } else { key.trim_matches([' ', '\t']) });
        let expected = Vec::from_iter(keys.filter(|key| !key.is_empty()));

        let column = if has_header { header[key_index].clone() } else { (key_index + 1).to_string() };
        let mut options = ReadOptions {
            column: column.parse().ok(),
            has_header: Some(has_header),
            delimiter: (!has_header).then_some(Delimiter::Byte(delimiter as u8)),
            key_type: Some(KeyType::Text),
            is_raw,
            ..ReadOptions::default()
        };
        let (keys, error) = read_keys(&text, &read_sizes, &options);
        prop_assert!(error.is_some() || keys == expected, "{text:?} gave {keys:?}");
        prop_assert_eq!((keys, error), read_keys(&text, &[usize::MAX], &options), "{:?}", text);

        options.quoting = Some(writer.get_quoting());
        let (keys, error) = read_keys(&text, &read_sizes, &options);
        prop_assert!(error.is_none() && keys == expected, "{text:?} gave {keys:?} and {error:?}");
    }

    #[test]
    fn any_text_gives_one_result_for_all_read_sizes(
        text in "(id|id|a|1|[,,;\t\"\"\\\\ #\r\0]|\n|\n|\u{feff}){0,40}",
        column in select(&["", "id", "id", "1", "2"][..]),
        (has_header, has_comment) in any::<(bool, bool)>(),
        read_sizes in vec(1..8usize, 1..4),
    ) {
        let options = ReadOptions {
            column: column.parse().ok(),
            has_header: Some(has_header || column == "id"),
            comment: has_comment.then_some(b'#'),
            ..ReadOptions::default()
        };
        prop_assert_eq!(read_keys(&text, &read_sizes, &options), read_keys(&text, &[usize::MAX], &options));
    }
}
