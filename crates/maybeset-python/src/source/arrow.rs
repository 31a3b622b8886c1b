//! Reads Arrow columns without copying, through the PyCapsule interface.

use std::{
    ffi::{CStr, c_void},
    ptr::NonNull,
};

use arrow_array::{
    Array, ArrayAccessor, ArrowPrimitiveType,
    cast::AsArray,
    downcast_dictionary_array, downcast_run_array,
    ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type},
    make_array, new_empty_array, new_null_array,
    types::{
        Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type, UInt32Type, UInt64Type,
    },
};
use arrow_schema::{ArrowError, DataType};
use maybeset_dynamic::{Error, Integer, KeyBatch};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::PyCapsule,
};

use super::{BATCH_SIZE, BatchSink, flush_batch, new_column_count_error, stream::ArrowStream};
use crate::{error::to_exception, interrupt::SignalPoller, key::new_unsupported_type_error};

/// Adds the rows of an array at the given indices to a batch, or all rows for `None`.
type Reader = fn(&dyn Array, Option<&[usize]>, &mut KeyBatch) -> Result<(), Error>;

pub(super) struct ArrowColumn<'py> {
    py: Python<'py>,
    data_type: DataType,
    chunks: Chunks,
}

enum Chunks {
    Single(Option<FFI_ArrowArray>),
    Streamed(ArrowStream),
}

impl<'py> ArrowColumn<'py> {
    /// Returns `None` if `keys` exports no Arrow data, or must be read as an iterable.
    #[allow(unsafe_code)]
    pub(super) fn from_object(keys: &Bound<'py, PyAny>) -> PyResult<Option<Self>> {
        let py = keys.py();
        let (schema, chunks) = if let Some(export) = keys.getattr_opt("__arrow_c_array__")? {
            let (schema, array): (Bound<'_, PyAny>, Bound<'_, PyAny>) =
                export.call0()?.extract()?;
            let schema = get_capsule_pointer(&schema, c"arrow_schema")?;
            let array = get_capsule_pointer(&array, c"arrow_array")?;
            // SAFETY: capsules with these names hold these structs, and both are still alive.
            let (schema, array) = unsafe {
                (
                    FFI_ArrowSchema::from_raw(schema.cast().as_ptr()),
                    FFI_ArrowArray::from_raw(array.cast().as_ptr()),
                )
            };
            if schema.release().is_none() || array.is_released() {
                return Err(PyValueError::new_err("the Arrow array was already read"));
            }
            (schema, Chunks::Single(Some(array)))
        } else if let Some(export) = keys.getattr_opt("__arrow_c_stream__")? {
            let capsule = export.call0()?;
            // SAFETY: a capsule with this name holds a stream, and `capsule` is still alive.
            let mut stream =
                unsafe { ArrowStream::take(get_capsule_pointer(&capsule, c"arrow_array_stream")?) };
            (stream.read_schema()?, Chunks::Streamed(stream))
        } else {
            return Ok(None);
        };
        let data_type = match DataType::try_from(&schema) {
            // Polars has types of its own, such as its 128-bit integers.
            Err(_) if keys.hasattr("__iter__")? => return Ok(None),
            result => result
                .map_err(|error| new_unsupported_type_error(format_args!("this type ({error})")))?,
        };
        // Polars exports a column of Python objects as their addresses, with no type metadata.
        if data_type == DataType::FixedSizeBinary(size_of::<usize>() as i32)
            && let Some(dtype) = keys.getattr_opt("dtype")?
            && dtype.str()? == "Object"
        {
            return Ok(None);
        }
        reject_extension_types(&schema)?;
        Ok(Some(Self {
            py,
            data_type,
            chunks,
        }))
    }

    #[allow(unsafe_code)]
    pub(super) fn read(self, batch: &mut KeyBatch, sink: &mut BatchSink<'_>) -> PyResult<()> {
        let (data_type, mut chunks) = (self.data_type, self.chunks);
        let values = find_value_type(&data_type)?;
        let reader = select_reader(values)?;
        // A column with no rows still has a type, which must be the filter's.
        reader(&new_empty_array(values), None, batch).map_err(to_exception)?;
        self.py.detach(|| {
            let mut signals = SignalPoller::new();
            while let Some(chunk) = chunks.next()? {
                let array = if data_type.is_null() {
                    // Polars gives such a column a buffer, which the importer would reject.
                    new_null_array(&data_type, chunk.len())
                } else {
                    // SAFETY: the producer exported `chunk` with `data_type`, and the interface
                    // requires valid Arrow data. Validating the offsets would cost as much as the
                    // probes.
                    let data = unsafe { from_ffi_and_data_type(chunk, data_type.clone()) };
                    make_array(data.map_err(to_invalid_data_error)?)
                };
                for start in (0..array.len()).step_by(BATCH_SIZE) {
                    let slice = array.slice(start, BATCH_SIZE.min(array.len() - start));
                    fill_batch(&slice, reader, batch)?;
                    flush_batch(batch, sink, None)?;
                    signals.poll()?;
                }
            }
            Ok(())
        })
    }
}

impl Chunks {
    fn next(&mut self) -> PyResult<Option<FFI_ArrowArray>> {
        match self {
            Self::Single(array) => Ok(array.take()),
            Self::Streamed(stream) => stream.next_chunk(),
        }
    }
}

fn get_capsule_pointer(capsule: &Bound<'_, PyAny>, name: &CStr) -> PyResult<NonNull<c_void>> {
    capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))
}

fn to_invalid_data_error(error: ArrowError) -> PyErr {
    PyValueError::new_err(format!("the Arrow data is not valid: {error}"))
}

/// Rejects an extension type at any depth. Its storage, such as a Period's ordinal, is not its
/// value.
fn reject_extension_types(schema: &FFI_ArrowSchema) -> PyResult<()> {
    if let Some(name) = schema
        .metadata()
        .map_err(to_invalid_data_error)?
        .get("ARROW:extension:name")
        && name != "arrow.json"
    {
        return Err(PyTypeError::new_err(format!(
            "a key must be an int, str or bytes, not the Arrow extension type {name}; convert its \
             values first, or cast the column to its storage type to use that as the key"
        )));
    }
    (schema.children().chain(schema.dictionary())).try_for_each(reject_extension_types)
}

/// Returns the type of the keys inside any dictionaries, run-end encodings and one-column tables.
fn find_value_type(data_type: &DataType) -> PyResult<&DataType> {
    match data_type {
        DataType::Dictionary(indices, values) if indices.is_dictionary_key_type() => {
            find_value_type(values)
        }
        DataType::RunEndEncoded(_, values) => find_value_type(values.data_type()),
        DataType::Struct(columns) => match &columns[..] {
            [column] => find_value_type(column.data_type()),
            _ => Err(new_column_count_error(columns.len())),
        },
        value_type => Ok(value_type),
    }
}

/// Adds every row of `array` to `batch`.
fn fill_batch(array: &dyn Array, reader: Reader, batch: &mut KeyBatch) -> PyResult<()> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
    match (array.data_type(), nulls) {
        (DataType::Struct(_), None) => {
            return fill_batch(array.as_struct().column(0), reader, batch);
        }
        (
            DataType::Struct(_)
            | DataType::Dictionary(..)
            | DataType::RunEndEncoded(..)
            | DataType::Null,
            _,
        ) => {}
        (_, None) => return reader(array, None, batch).map_err(to_exception),
        (_, Some(nulls)) => {
            batch.set_nulls((!nulls.inner()).set_indices());
            return reader(array, Some(&Vec::from_iter(nulls.valid_indices())), batch)
                .map_err(to_exception);
        }
    }
    let mut indices = Vec::from_iter((0..array.len()).map(Some));
    let values = resolve_indices(array, &mut indices)?;
    batch.set_nulls((0..indices.len()).filter(|&row| indices[row].is_none()));
    let valid_indices = Vec::from_iter(indices.into_iter().flatten());
    reader(values, Some(&valid_indices), batch).map_err(to_exception)
}

/// Returns the innermost array of values, and maps `indices` from rows of `array` to rows of that
/// array, or to `None` for a row that is null at any depth.
fn resolve_indices<'a>(
    array: &'a dyn Array,
    indices: &mut [Option<usize>],
) -> PyResult<&'a dyn Array> {
    fn remap(indices: &mut [Option<usize>], map: impl Fn(usize) -> Option<usize>) {
        (indices.iter_mut()).for_each(|index| *index = index.and_then(&map));
    }

    if indices.iter().flatten().any(|&index| index >= array.len()) {
        let reason = format!("an index exceeds the {} values", array.len());
        return Err(to_invalid_data_error(ArrowError::InvalidArgumentError(
            reason,
        )));
    }
    if let Some(nulls) = array.nulls() {
        remap(indices, |row| nulls.is_valid(row).then_some(row));
    }
    let values = downcast_dictionary_array!(
        array => {
            remap(indices, |row| Some(array.keys().value(row) as usize));
            array.values()
        }
        DataType::Struct(_) => array.as_struct().column(0),
        _ => downcast_run_array!(
            array => {
                remap(indices, |row| Some(array.get_physical_index(row)));
                array.values()
            }
            DataType::Null => {
                indices.fill(None);
                return Ok(array);
            }
            _ => return Ok(array),
        ),
    );
    resolve_indices(values, indices)
}

fn select_reader(data_type: &DataType) -> PyResult<Reader> {
    Ok(match data_type {
        DataType::Null => |_, _, _| Ok(()),
        DataType::Int8 => read_ints::<Int8Type>,
        DataType::Int16 => read_ints::<Int16Type>,
        DataType::Int32 => read_ints::<Int32Type>,
        DataType::Int64 => read_ints::<Int64Type>,
        DataType::UInt8 => read_ints::<UInt8Type>,
        DataType::UInt16 => read_ints::<UInt16Type>,
        DataType::UInt32 => read_ints::<UInt32Type>,
        DataType::UInt64 => read_ints::<UInt64Type>,
        DataType::Utf8 => |array, rows, batch| read_texts(array.as_string::<i32>(), rows, batch),
        DataType::LargeUtf8 => {
            |array, rows, batch| read_texts(array.as_string::<i64>(), rows, batch)
        }
        DataType::Utf8View => |array, rows, batch| read_texts(array.as_string_view(), rows, batch),
        DataType::Binary => |array, rows, batch| read_texts(array.as_binary::<i32>(), rows, batch),
        DataType::LargeBinary => {
            |array, rows, batch| read_texts(array.as_binary::<i64>(), rows, batch)
        }
        DataType::BinaryView => {
            |array, rows, batch| read_texts(array.as_binary_view(), rows, batch)
        }
        DataType::FixedSizeBinary(0..) => {
            |array, rows, batch| read_texts(array.as_fixed_size_binary(), rows, batch)
        }
        other => return Err(new_unsupported_type_error(format_args!("Arrow's {other}"))),
    })
}

fn read_ints<T: ArrowPrimitiveType<Native: Integer>>(
    array: &dyn Array,
    rows: Option<&[usize]>,
    batch: &mut KeyBatch,
) -> Result<(), Error> {
    let values = array.as_primitive::<T>().values();
    match rows {
        None => batch.extend_ints(values),
        Some(rows) => batch.extend_ints(&Vec::from_iter(rows.iter().map(|&row| values[row]))),
    }
}

fn read_texts<'a, T: AsRef<[u8]> + ?Sized + 'a>(
    array: impl ArrayAccessor<Item = &'a T>,
    rows: Option<&[usize]>,
    batch: &mut KeyBatch,
) -> Result<(), Error> {
    let len = array.len();
    let bytes = move |row| array.value(row).as_ref();
    match rows {
        None => batch.extend_text((0..len).map(bytes)),
        Some(rows) => batch.extend_text(rows.iter().copied().map(bytes)),
    }
}
