//! Builds filters of every format and kind.

use maybeset::Kind;
use maybeset_dynamic::{BuildOptions, DynFilter, DynFilterBuilder, Error, Format, KeyBatch};

/// Returns the options that select each kind and each foreign format.
pub(crate) fn list_options() -> impl Iterator<Item = BuildOptions> {
    let native = Kind::ALL.map(|kind| (Format::Native, Some(kind)));
    let foreign = Format::all().filter(|&format| format != Format::Native);
    (native
        .into_iter()
        .chain(foreign.map(|format| (format, None))))
    .map(|(format, kind)| BuildOptions {
        format,
        kind,
        ..BuildOptions::default()
    })
}

/// Appends the integers `keys` to `batch`, and returns it.
pub(crate) fn fill_batch(mut batch: KeyBatch, keys: impl IntoIterator<Item = i64>) -> KeyBatch {
    batch.extend_ints(&Vec::from_iter(keys)).unwrap();
    batch
}

pub(crate) fn build_filter(
    options: BuildOptions,
    keys: impl IntoIterator<Item = i64>,
) -> Result<DynFilter, Error> {
    let mut builder = DynFilterBuilder::new(options)?;
    builder.insert_batch(&fill_batch(builder.new_batch(), keys))?;
    builder.build()
}

pub(crate) fn encode_filter(filter: &DynFilter) -> Vec<u8> {
    filter
        .encode()
        .unwrap()
        .pieces()
        .flatten()
        .copied()
        .collect()
}
