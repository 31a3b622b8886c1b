//! Builds and changes filters. Keys are hashed on every core, and applied in the order read.

use std::io::Write;

use hashbrown::HashSet;
use maybeset::DistinctHashes;
use maybeset_dynamic::{DynFilter, DynFilterBuilder, KeyBatch};

use super::select::write_and_flush;
use crate::{Cause, Error, Input, RecordBatch, RowCounts, quote_excerpt};

/// Builds a filter of the keys of `input`.
pub fn build_filter(
    mut builder: DynFilterBuilder,
    input: &Input,
) -> Result<(DynFilter, RowCounts), Error> {
    let counts = scan_keys(input, builder.new_batch(), &mut |_, keys| {
        Ok(builder.insert_batch(keys)?)
    })?;
    Ok((builder.build()?, counts))
}

/// Inserts the keys of `input` into `filter`, each once, and then checks its capacity.
pub fn insert_keys(filter: &mut DynFilter, input: &Input) -> Result<RowCounts, Error> {
    if stores_duplicates(filter) {
        return insert_new_keys(filter, input, &mut std::io::sink());
    }
    filter.check_insertable()?;
    let counts = scan_keys(input, filter.new_batch(), &mut |batch, keys| {
        (filter.insert_batch(keys))
            .map_err(|error| locate_rejection(batch, error.inserted, error.cause.into()))
    })?;
    filter.check_capacity()?;
    Ok(counts)
}

/// As [`insert_keys`], and writes each key that was certainly new to `output`, as one line.
///
/// An overfull filter takes new keys for old ones, so this also checks the capacity as it goes.
pub fn insert_new_keys(
    filter: &mut DynFilter,
    input: &Input,
    output: &mut (dyn Write + Send),
) -> Result<RowCounts, Error> {
    filter.check_insertable()?;
    // A filter that stores duplicates must store a key that seems to be present. It may be a false
    // positive, and removing either key would then lose the other.
    let mut inserted = stores_duplicates(filter).then(HashSet::new);
    let (mut hits, mut text) = (Vec::new(), Vec::new());
    let counts = scan_keys(
        &input.for_streaming(),
        filter.new_batch(),
        &mut |batch, keys| {
            // The query also brings the keys' parts of the table into the cache.
            hits.resize(keys.key_count(), false);
            filter.contains_batch(keys, &mut hits);
            text.clear();
            for (index, &hit) in hits.iter().enumerate() {
                if (inserted.as_mut())
                    .map_or(!hit, |inserted| inserted.insert(keys.hashes()[index]))
                {
                    if filter
                        .insert_at(keys, index)
                        .map_err(|cause| locate_rejection(batch, index, cause))?
                    {
                        text.extend_from_slice(batch.key_text(index));
                        text.push(b'\n');
                    }
                    filter.poll_capacity()?;
                }
            }
            write_and_flush(output, &text)
        },
    )?;
    filter.check_capacity()?;
    Ok(counts)
}

/// Removes the keys of `input` from `filter`, each once. It fails if one is certainly absent, since
/// removing a key that was never inserted can remove a member's fingerprint.
pub fn remove_keys(filter: &mut DynFilter, input: &Input) -> Result<RowCounts, Error> {
    filter.remove_hashes(&[])?;
    let (mut hits, mut distinct) = (Vec::new(), DistinctHashes::default());
    let counts = scan_keys(input, filter.new_batch(), &mut |batch, keys| {
        hits.resize(keys.key_count(), false);
        filter.contains_batch(keys, &mut hits);
        if let Some(index) = hits.iter().position(|hit| !hit) {
            return Err(batch.locate_error(
                index,
                Cause::AbsentKey(quote_excerpt(batch.key_text(index))),
            ));
        }
        Ok(distinct.insert_many(keys.hashes())?)
    })?;
    distinct.drain(|hashes| {
        (filter.remove_hashes(hashes)? == hashes.len()).ok_or(Error::from(Cause::SharedFingerprint))
    })?;
    Ok(counts)
}

type KeyConsumer<'c> = dyn FnMut(&RecordBatch<'_>, &KeyBatch) -> Result<(), Error> + Send + 'c;

/// Calls `consume` with each batch of `input` in order, and with its keys in a clone of `empty`.
fn scan_keys(
    input: &Input,
    empty: KeyBatch,
    consume: &mut KeyConsumer<'_>,
) -> Result<RowCounts, Error> {
    let key_type = empty
        .key_type()
        .or(input.options().key_type)
        .unwrap_or_default();
    (input.for_key_type(key_type)).scan(
        empty,
        |batch, keys| batch.copy_keys(keys),
        |batch, keys| consume(batch, keys),
    )
}

fn stores_duplicates(filter: &DynFilter) -> bool {
    filter
        .kind()
        .is_some_and(|kind| kind.capabilities().stores_duplicates)
}

fn locate_rejection(
    batch: &RecordBatch<'_>,
    index: usize,
    cause: maybeset_dynamic::Error,
) -> Error {
    batch.locate_error(
        index,
        Cause::RejectedKey {
            key: quote_excerpt(batch.key_text(index)),
            cause,
        },
    )
}
