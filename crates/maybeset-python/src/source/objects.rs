//! Reads keys that are Python objects, which requires the GIL.

use std::ptr;

use maybeset::raw::prefetch;
use maybeset_dynamic::{KeyBatch, KeyType};
use pyo3::{ffi, prelude::*, types::PyList};

use super::{BATCH_SIZE, BatchSink, flush_batch};
use crate::{
    error::to_exception,
    key::{push_object, read_exact_int, read_exact_text},
};

/// The number of list items that are prefetched together, so that their cache misses overlap.
const GROUP_SIZE: usize = 64;

pub(super) fn read_iterable(
    keys: &Bound<'_, PyAny>,
    batch: &mut KeyBatch,
    sink: &mut BatchSink<'_>,
) -> PyResult<()> {
    let mut items = keys.try_iter()?;
    read_batches(keys.py(), batch, sink, |batch| {
        (items.by_ref().take(BATCH_SIZE)).try_for_each(|item| push_object(batch, &item?))
    })
}

pub(super) fn read_list(
    list: &Bound<'_, PyList>,
    batch: &mut KeyBatch,
    sink: &mut BatchSink<'_>,
) -> PyResult<()> {
    let mut starts = (0..).step_by(GROUP_SIZE);
    read_batches(list.py(), batch, sink, |batch| {
        for start in starts.by_ref().take(BATCH_SIZE / GROUP_SIZE) {
            if try_read_group(list, start, batch)? {
                continue;
            }
            // Reading a key can run code that shortens the list.
            for index in start..start + GROUP_SIZE {
                if index >= list.len() {
                    return Ok(());
                }
                push_object(batch, &list.get_item(index)?)?;
            }
        }
        Ok(())
    })
}

/// Reads `GROUP_SIZE` items from index `start` if all are exact `int`, `str` or `bytes` keys of the
/// batch's type. Otherwise reads nothing and returns `false`.
///
/// In the stable ABI, taking and dropping a reference are each a call into the interpreter, and
/// together cost more than the filter does. So this borrows the items.
#[allow(unsafe_code)]
fn try_read_group(list: &Bound<'_, PyList>, start: usize, batch: &mut KeyBatch) -> PyResult<bool> {
    if start + GROUP_SIZE > list.len() {
        return Ok(false);
    }
    let (py, list) = (list.py(), list.as_ptr());
    let mut items = [ptr::null_mut(); GROUP_SIZE];
    for (item, index) in items.iter_mut().zip(start as ffi::Py_ssize_t..) {
        // SAFETY: the list is alive, and this thread is attached.
        *item = unsafe { ffi::PyList_GetItem(list, index) };
        prefetch(*item);
        // A short string's text can be in the next cache line.
        prefetch(item.wrapping_byte_add(63));
    }
    // SAFETY: the indices were in range. An item lives until Python code runs, which can happen
    // below only when `try_map_into` returns `None`, and no item is used after that.
    let borrow = move |item| unsafe { Borrowed::from_ptr_or_opt(py, item) };
    match (batch.key_type(), batch.hasher()) {
        (Some(key_type), _) if key_type.is_integer() => {
            let mut ints = [0; GROUP_SIZE];
            if try_map_into(&items, &mut ints, |item| read_exact_int(borrow(item)?)).is_some() {
                return batch
                    .extend_ints(&ints)
                    .map(|()| true)
                    .map_err(to_exception);
            }
        }
        (Some(KeyType::Text), Some(hasher)) => {
            let mut hashes = [0; GROUP_SIZE];
            let hash = move |item| Some(hasher.bytes(read_exact_text(borrow(item)?)?));
            if try_map_into(&items, &mut hashes, hash).is_some() {
                batch.extend_hashes(&hashes);
                return Ok(true);
            }
        }
        _ => {}
    }
    Ok(false)
}

#[inline(always)]
fn try_map_into<I: Copy, T>(
    items: &[I],
    keys: &mut [T],
    read: impl Fn(I) -> Option<T>,
) -> Option<()> {
    for (&item, key) in items.iter().zip(keys) {
        *key = read(item)?;
    }
    Some(())
}

/// Calls `fill_batch` and flushes `batch` to `sink`, until a batch is incomplete or has an error.
#[inline(always)]
fn read_batches(
    py: Python<'_>,
    batch: &mut KeyBatch,
    sink: &mut BatchSink<'_>,
    mut fill_batch: impl FnMut(&mut KeyBatch) -> PyResult<()>,
) -> PyResult<()> {
    loop {
        let result = fill_batch(batch);
        let is_last = result.is_err() || batch.row_count() < BATCH_SIZE;
        flush_batch(batch, sink, Some(py))?;
        if is_last {
            return result;
        }
        py.check_signals()?;
    }
}
