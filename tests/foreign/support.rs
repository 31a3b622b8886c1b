//! Helpers for the tests of foreign filters.

use std::{fs, path::PathBuf};

use maybeset::{Error, Spec};
use maybeset_foreign::{ForeignError, ForeignFilter, ForeignGeometry, ForeignKey, Format, Variant};

/// Returns every valid pair of format and variant.
pub(crate) fn list_variants() -> impl Iterator<Item = (Format, Variant)> {
    let pairs = Format::ALL
        .into_iter()
        .flat_map(|format| Variant::ALL.map(|variant| (format, variant)));
    pairs.filter(|(format, variant)| variant.is_of(*format))
}

pub(crate) fn create_geometry(
    (format, variant): (Format, Variant),
    keys: u64,
    rate: f64,
) -> ForeignGeometry {
    ForeignGeometry::for_rate(format, Spec::new(keys, rate).unwrap(), variant.into()).unwrap()
}

pub(crate) fn create_filter<K: ForeignKey + ?Sized>(
    kind: (Format, Variant),
    keys: u64,
) -> ForeignFilter<K> {
    ForeignFilter::with_geometry(create_geometry(kind, keys, 0.01)).unwrap()
}

pub(crate) fn get_fixture_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "foreign/fixtures", name]
        .iter()
        .collect()
}

pub(crate) fn read_fixture(name: &str) -> Vec<u8> {
    fs::read(get_fixture_path(name)).unwrap()
}

pub(crate) fn read_fixture_lines(name: &str) -> Vec<String> {
    let text = String::from_utf8(read_fixture(name)).unwrap();
    text.split_terminator('\n').map(String::from).collect()
}

#[track_caller]
pub(crate) fn downcast_error(error: Error) -> ForeignError {
    match error {
        Error::Other(error) => *error.downcast().unwrap(),
        other => panic!("not a foreign error: {other:?}"),
    }
}
