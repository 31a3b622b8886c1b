//! Converts one Python value to a key.

use std::{fmt, slice};

use maybeset_dynamic::{Key, KeyBatch, KeyType};
use pyo3::{
    exceptions::{PyOverflowError, PyTypeError, PyValueError},
    ffi,
    prelude::*,
    types::{PyByteArray, PyBytes, PyFloat, PyInt, PyMemoryView, PyString},
};

use crate::error::to_exception;

/// Converts the argument `key_type`, which is `int`, `str`, `bytes` or the name of a [`KeyType`].
pub(crate) fn parse_key_type(value: &Bound<'_, PyAny>) -> PyResult<Option<KeyType>> {
    let py = value.py();
    if value.is_none() {
        Ok(None)
    } else if value.is(py.get_type::<PyInt>()) {
        Ok(Some(KeyType::Int))
    } else if value.is(py.get_type::<PyString>()) || value.is(py.get_type::<PyBytes>()) {
        Ok(Some(KeyType::Text))
    } else if let Some(key_type) = value.extract().ok().and_then(KeyType::from_name) {
        Ok(Some(key_type))
    } else {
        Err(PyValueError::new_err(format!(
            "key_type must be int, str, bytes or one of '{}', not {}",
            KeyType::ALL.map(KeyType::name).join("', '"),
            value.repr()?
        )))
    }
}

/// Returns `value` if its exact type is `int` and it fits an `i64`. Runs no Python code.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn read_exact_int(value: Borrowed<'_, '_, PyAny>) -> Option<i64> {
    let (int, mut overflow) = (value.cast_exact::<PyInt>().ok()?, 0);
    // SAFETY: `int` is a live object, and this thread is attached. Unlike `extract`, the call
    // raises no exception on overflow, and it cannot otherwise fail on an `int`.
    let small = unsafe { ffi::PyLong_AsLongLongAndOverflow(int.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(small)
}

/// Returns the bytes of `value` if its exact type is `str` or `bytes`. Runs no Python code unless
/// it returns `None`.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn read_exact_text<'a>(value: Borrowed<'a, '_, PyAny>) -> Option<&'a [u8]> {
    let mut len = 0;
    // SAFETY: `value` lives for 'a and has the type that each call expects, and this thread is
    // attached. The bytes belong to the object and never change.
    unsafe {
        let start = if value.is_exact_instance_of::<PyString>() {
            ffi::PyUnicode_AsUTF8AndSize(value.as_ptr(), &mut len)
        } else if value.is_exact_instance_of::<PyBytes>() {
            len = ffi::Py_SIZE(value.as_ptr());
            ffi::PyBytes_AsString(value.as_ptr())
        } else {
            return None;
        };
        if start.is_null() {
            // An unpaired surrogate. `read_key` raises the error again.
            ffi::PyErr_Clear();
            return None;
        }
        Some(slice::from_raw_parts(start.cast(), len as usize))
    }
}

/// Appends `value` to `batch`, as a key or a null.
#[inline(always)]
pub(crate) fn push_object(batch: &mut KeyBatch, value: &Bound<'_, PyAny>) -> PyResult<()> {
    // Separate calls of `push` are each compiled for one type of key.
    if let Some(int) = read_exact_int(value.as_borrowed()) {
        batch.push(Key::Signed(int.into())).map_err(to_exception)
    } else if let Some(text) = read_exact_text(value.as_borrowed()) {
        batch.push(Key::Bytes(text)).map_err(to_exception)
    } else if let Some(key) = read_key(value, &mut Vec::new())? {
        batch.push(key).map_err(to_exception)
    } else {
        batch.push_null();
        Ok(())
    }
}

/// Reads `value` as a key, or as `None` if it is a null. Mutable bytes are copied into `buffer`.
pub(crate) fn read_key<'a>(
    value: &'a Bound<'_, PyAny>,
    buffer: &'a mut Vec<u8>,
) -> PyResult<Option<Key<'a>>> {
    Ok(Some(if value.is_exact_instance_of::<PyInt>() {
        read_int(value)?
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        Key::Bytes(bytes.as_bytes())
    } else if let Ok(text) = value.cast::<PyString>() {
        Key::Bytes(text.to_str()?.as_bytes())
    } else if value.is_none() {
        return Ok(None);
    } else if value.is_instance_of::<PyByteArray>()
        || value.is_instance_of::<PyMemoryView>() && value.getattr("itemsize")?.eq(1)?
    {
        *buffer = PyByteArray::from(value)?.to_vec();
        Key::Bytes(buffer)
    } else {
        // NumPy's integers, and subclasses of `int`.
        match value.extract::<i64>() {
            Ok(int) => Key::Signed(int.into()),
            Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
                read_int(&value.call_method0("__index__")?)?
            }
            Err(error) if !error.is_instance_of::<PyTypeError>(value.py()) => return Err(error),
            Err(_) if is_missing(value)? => return Ok(None),
            Err(_) => {
                return Err(new_unsupported_type_error(
                    value.get_type().fully_qualified_name()?,
                ));
            }
        }
    }))
}

/// As [`read_key`], but a null is an error.
pub(crate) fn read_non_null_key<'a>(
    value: &'a Bound<'_, PyAny>,
    buffer: &'a mut Vec<u8>,
) -> PyResult<Key<'a>> {
    read_key(value, buffer)?.ok_or_else(|| new_invalid_key_error("None or another null"))
}

/// Reads an `int` of up to 128 bits, trying the cheapest conversions first.
fn read_int(value: &Bound<'_, PyAny>) -> PyResult<Key<'static>> {
    if let Some(int) = read_exact_int(value.as_borrowed()) {
        return Ok(Key::Signed(int.into()));
    }
    (value.extract().map(|int: u64| Key::Signed(int.into())))
        .or_else(|_| value.extract().map(Key::Signed))
        .or_else(|_| value.extract().map(Key::Unsigned))
        .map_err(|_| PyOverflowError::new_err("an int key must be from -2**127 to 2**128 - 1"))
}

/// Returns whether `value` is a null sentinel of pandas or NumPy. Their classes are compared by
/// name to avoid importing either package.
fn is_missing(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let class = value.get_type().name()?;
    let is_nan = value
        .cast::<PyFloat>()
        .is_ok_and(|float| float.value().is_nan());
    Ok(is_nan || class == "NAType" || class == "MaskedConstant")
}

#[cold]
fn new_invalid_key_error(found: impl fmt::Display) -> PyErr {
    PyTypeError::new_err(format!("a key must be an int, str or bytes, not {found}"))
}

/// Returns the error for a value or a column of the type `found`, which needs a conversion.
#[cold]
pub(crate) fn new_unsupported_type_error(found: impl fmt::Display) -> PyErr {
    new_invalid_key_error(format_args!(
        "{found}; convert it first, as with str(key), or a column with astype(str) or a cast"
    ))
}
