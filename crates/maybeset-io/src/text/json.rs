//! The fields of JSON Lines.

use std::{borrow::Cow, fmt, marker::PhantomData};

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{Cause, ColumnName};

/// Returns whether `line` starts a JSON object. A brace alone does not tell, since a table's first
/// field may be a GUID in braces.
pub(super) fn starts_object(line: &[u8]) -> bool {
    matches!(split_bracket(line), Some((b'{', Some(b'"' | b'}') | None)))
}

pub(super) fn starts_array(line: &[u8]) -> bool {
    match split_bracket(line) {
        Some((b'[', Some(b'"'))) => line.ends_with(b"]") || line.ends_with(b","),
        start => matches!(start, Some((b'[', Some(b'{') | None))),
    }
}

/// Returns the first byte of `line`, and the next that is not whitespace.
fn split_bracket(line: &[u8]) -> Option<(u8, Option<u8>)> {
    let (&bracket, rest) = line.split_first()?;
    Some((bracket, rest.trim_ascii_start().first().copied()))
}

/// Returns the value of the field `name`: a string's text, a number's digits, or nothing for null. `None`
/// if the object has no such field.
#[inline]
pub(super) fn read_field<'a>(
    line: &'a [u8],
    name: &ColumnName,
) -> Result<Option<Cow<'a, [u8]>>, Cause> {
    // A raw value must be UTF-8, which a key need not be.
    let Ok(text) = str::from_utf8(line) else {
        return read_field_from_bytes(line, name);
    };
    let parser = serde_json::Deserializer::from_str(text);
    let raw = parse_object(parser, FieldSelector::new(name))?.into_unique(name)?;
    raw.map(|raw| convert_to_text(raw, name)).transpose()
}

#[cold]
fn read_field_from_bytes<'a>(
    line: &'a [u8],
    name: &ColumnName,
) -> Result<Option<Cow<'a, [u8]>>, Cause> {
    let parser = || serde_json::Deserializer::from_slice(line);
    if let Ok(string) = parse_object(parser(), FieldSelector::<Text<'_>>::new(name)) {
        return Ok(string.into_unique(name)?.map(|text| text.0));
    }
    let raw = parse_object(parser(), FieldSelector::new(name))?.into_unique(name)?;
    raw.map(|raw| convert_to_text(raw, name)).transpose()
}

#[inline]
fn convert_to_text<'a>(raw: &'a RawValue, name: &ColumnName) -> Result<Cow<'a, [u8]>, Cause> {
    Ok(match raw.get().as_bytes() {
        [b'"', text @ .., b'"'] if !text.contains(&b'\\') => text.into(),
        [b'"', ..] => {
            serde_json::from_str::<Text<'_>>(raw.get())
                .map_err(describe_error)?
                .0
        }
        [b'{' | b'[', ..] => return Err(Cause::NestedJsonValue(name.to_string())),
        b"null" => Cow::Borrowed(&[]),
        digits => digits.into(),
    })
}

/// Returns the names of an object's fields.
pub(super) fn list_names(line: &[u8]) -> Result<Vec<Vec<u8>>, Cause> {
    parse_object(serde_json::Deserializer::from_slice(line), NameCollector)
}

#[inline]
fn parse_object<'a, V: Visitor<'a>>(
    mut parser: serde_json::Deserializer<impl serde_json::de::Read<'a>>,
    visitor: V,
) -> Result<V::Value, Cause> {
    let parsed = (parser.deserialize_map(visitor)).and_then(|value| parser.end().map(|()| value));
    parsed.map_err(describe_error)
}

#[cold]
fn describe_error(error: serde_json::Error) -> Cause {
    // The parser sees one line, so its own line number would mislead.
    Cause::InvalidJson(error.to_string().replace("line 1 column", "byte"))
}

/// A string, as bytes that need not be UTF-8.
struct Text<'a>(Cow<'a, [u8]>);

impl<'a> Deserialize<'a> for Text<'a> {
    #[inline]
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(TextVisitor)
    }
}

struct TextVisitor;

impl<'a> Visitor<'a> for TextVisitor {
    type Value = Text<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    #[inline]
    fn visit_borrowed_bytes<E>(self, bytes: &'a [u8]) -> Result<Text<'a>, E> {
        Ok(Text(bytes.into()))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text<'a>, E> {
        Ok(Text(bytes.to_vec().into()))
    }
}

/// Selects the field whose name best matches `name`, and skips the others.
struct FieldSelector<'n, V> {
    name: &'n ColumnName,
    value: PhantomData<V>,
}

impl<'n, V> FieldSelector<'n, V> {
    fn new(name: &'n ColumnName) -> Self {
        Self {
            name,
            value: PhantomData,
        }
    }
}

struct Selection<V> {
    value: Option<V>,
    is_ambiguous: bool,
}

impl<V> Selection<V> {
    #[inline]
    fn into_unique(self, name: &ColumnName) -> Result<Option<V>, Cause> {
        (!self.is_ambiguous).ok_or_else(|| Cause::DuplicateJsonField(name.to_string()))?;
        Ok(self.value)
    }
}

impl<'a, V: Deserialize<'a>> Visitor<'a> for FieldSelector<'_, V> {
    type Value = Selection<V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    #[inline]
    fn visit_map<M: MapAccess<'a>>(self, mut fields: M) -> Result<Selection<V>, M::Error> {
        let (mut best, mut value, mut is_ambiguous) = (None, None, false);
        while let Some(Text(found)) = fields.next_key()? {
            let name_match = self.name.match_name(&found);
            if name_match > best {
                (best, value, is_ambiguous) = (name_match, Some(fields.next_value()?), false);
            } else {
                is_ambiguous |= name_match.is_some() && name_match == best;
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(Selection {
            value,
            is_ambiguous,
        })
    }
}

struct NameCollector;

impl<'a> Visitor<'a> for NameCollector {
    type Value = Vec<Vec<u8>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut fields: M) -> Result<Self::Value, M::Error> {
        let mut names = Vec::new();
        while let Some((Text(name), IgnoredAny)) = fields.next_entry()? {
            names.push(name.into());
        }
        Ok(names)
    }
}
