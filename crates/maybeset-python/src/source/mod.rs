//! Reads keys from the argument of a batch call.

mod arrow;
mod buffer;
mod objects;
mod stream;

use maybeset_dynamic::KeyBatch;
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyByteArray, PyBytes, PyList, PyMemoryView, PySet, PyString, PyTuple, PyType},
};

use self::{arrow::ArrowColumn, buffer::IntegerBuffer};

/// The rows per batch: enough to overlap prefetches, and few enough for the hashes to fit in L1.
const BATCH_SIZE: usize = 2048;

/// Receives each batch, with `Some(py)` if this thread holds the GIL.
pub(crate) type BatchSink<'a> =
    dyn FnMut(&KeyBatch, Option<Python<'_>>) -> PyResult<()> + Send + 'a;

/// Passes all of `keys` through `batch`, which is empty, to `sink`. If a key is invalid, the keys
/// before it are passed before the error is returned.
pub(crate) fn read(
    keys: &Bound<'_, PyAny>,
    batch: &mut KeyBatch,
    sink: &mut BatchSink<'_>,
) -> PyResult<()> {
    // The common types come first: each failed attribute lookup costs as much as 100 keys.
    if let Ok(list) = keys.cast_exact::<PyList>() {
        objects::read_list(list, batch, sink)
    } else if keys.is_exact_instance_of::<PyTuple>() || keys.is_exact_instance_of::<PySet>() {
        objects::read_iterable(keys, batch, sink)
    } else if is_exact_ndarray(keys)? {
        read_buffer_or_items(keys, batch, sink)
    } else if is_single_key(keys)? {
        Err(PyTypeError::new_err(format!(
            "expected many keys, not one {}: put it in a list",
            keys.get_type().name()?
        )))
    } else if keys.hasattr("__pandas_priority__")? {
        read_pandas(keys, batch, sink)
    } else if keys.hasattr("readline")? {
        Err(PyTypeError::new_err(
            "expected keys, not a file, whose lines include their line endings: pass \
             (line.rstrip('\\r\\n') for line in file), with b'\\r\\n' for a binary file",
        ))
    } else if let Some(get_columns) = keys.getattr_opt("get_columns")? {
        // A Polars DataFrame. Only its Series identify the dtypes that Arrow cannot express.
        match &get_columns.call0()?.extract::<Vec<Bound<'_, PyAny>>>()?[..] {
            [column] => read(column, batch, sink),
            columns => Err(new_column_count_error(columns.len())),
        }
    } else if let Some(column) = ArrowColumn::from_object(keys)? {
        column.read(batch, sink)
    } else if keys.hasattr("mask")? {
        // The buffer of a masked array includes the masked values.
        objects::read_iterable(keys, batch, sink)
    } else {
        read_buffer_or_items(keys, batch, sink)
    }
}

/// Returns whether `keys` is one text key, which would iterate as characters or integers.
fn is_single_key(keys: &Bound<'_, PyAny>) -> PyResult<bool> {
    if keys.is_instance_of::<PyMemoryView>() {
        return Ok(keys.getattr("itemsize")?.eq(1)? && is_single_key(&keys.getattr("obj")?)?);
    }
    Ok(keys.is_instance_of::<PyString>()
        || keys.is_instance_of::<PyBytes>()
        || keys.is_instance_of::<PyByteArray>()
        || is_arrow_bytes(keys)?)
}

/// Returns whether `keys` is a buffer, or a binary or string scalar, of PyArrow. Its classes are
/// compared by name to avoid importing it.
fn is_arrow_bytes(keys: &Bound<'_, PyAny>) -> PyResult<bool> {
    for class in keys.get_type().mro() {
        let class = class.cast::<PyType>()?;
        let name = class.name()?;
        if (name == "Buffer" || name == "BinaryScalar") && class.module()? == "pyarrow.lib" {
            return Ok(true);
        }
    }
    Ok(false)
}

fn read_pandas(
    keys: &Bound<'_, PyAny>,
    batch: &mut KeyBatch,
    sink: &mut BatchSink<'_>,
) -> PyResult<()> {
    if keys.getattr("ndim")?.ne(1)? {
        return match keys.getattr("columns")?.len()? {
            1 => read_pandas(&keys.call_method1("squeeze", ("columns",))?, batch, sink),
            column_count => Err(new_column_count_error(column_count)),
        };
    }
    let converter = keys.py().import("maybeset._pandas")?;
    (converter.call_method1("iter_chunks", (keys,))?.try_iter()?)
        .try_for_each(|chunk| read(&chunk?, batch, sink))
}

/// Compares the class by name, so that a program with no arrays does not import NumPy.
fn is_exact_ndarray(keys: &Bound<'_, PyAny>) -> PyResult<bool> {
    let class = keys.get_type();
    Ok(class.name()? == "ndarray" && class.module()? == "numpy")
}

fn read_buffer_or_items(
    keys: &Bound<'_, PyAny>,
    batch: &mut KeyBatch,
    sink: &mut BatchSink<'_>,
) -> PyResult<()> {
    match IntegerBuffer::from_object(keys) {
        Some(integers) => keys.py().detach(|| integers.read(batch, sink)),
        None => objects::read_iterable(keys, batch, sink),
    }
}

fn flush_batch(
    batch: &mut KeyBatch,
    sink: &mut BatchSink<'_>,
    py: Option<Python<'_>>,
) -> PyResult<()> {
    sink(batch, py)?;
    batch.clear();
    Ok(())
}

fn new_column_count_error(column_count: usize) -> PyErr {
    PyTypeError::new_err(format!(
        "expected one column of keys, not a table of {column_count} columns: pass table[name]"
    ))
}
