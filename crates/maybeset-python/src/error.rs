//! Converts the library's errors to Python exceptions.

use std::io;

use maybeset::{Stats, interop::PathError, sizing::Grouped};
use maybeset_dynamic::{Error, KeyType};
use pyo3::{
    create_exception,
    exceptions::{
        PyException, PyMemoryError, PyOSError, PyOverflowError, PyTypeError, PyValueError,
    },
    prelude::*,
};

create_exception!(
    maybeset,
    FullError,
    PyException,
    "The filter is overfull, or cannot store a key. `inserted` counts the keys the call stored."
);

/// Returns the exception for `error`, with the argument that resolves it if there is one.
#[cold]
pub(crate) fn to_exception(error: impl Into<Error>) -> PyErr {
    use maybeset::Error::{
        CannotGrow, Crowded, Full, Io, NotAFilter, OutOfMemory, Overfull, TooManyCopies,
        Unsupported,
    };

    let error = error.into();
    let message = error.to_string();
    match error {
        Error::Filter(Io(error)) => to_os_error(&error).unwrap_or_else(|| error.into()),
        Error::Spool(_) => PyOSError::new_err(format!("{message}; give `capacity`, or set TMPDIR")),
        Error::Filter(OutOfMemory { .. }) => PyMemoryError::new_err(message),
        Error::Filter(Overfull { stats }) => new_overfull_error(&stats),
        Error::Filter(Full { .. } | Crowded { .. } | TooManyCopies { .. } | CannotGrow { .. }) => {
            FullError::new_err(message)
        }
        Error::WrongKeyType {
            expected: KeyType::Text,
            ..
        } => PyTypeError::new_err(format!(
            "{message}; create a filter of integers with key_type=int"
        )),
        Error::KeyTypeRequired(_) => PyTypeError::new_err(format!("{message}; give `key_type`")),
        Error::WrongKeyType { .. }
        | Error::UnsupportedKeyType(_)
        | Error::Filter(Unsupported { .. }) => PyTypeError::new_err(message),
        Error::IntegerRange => PyOverflowError::new_err(message),
        Error::Filter(NotAFilter) => PyValueError::new_err(format!(
            "{message}; if another system wrote it, give `format` and `key_type`"
        )),
        _ => PyValueError::new_err(message),
    }
}

/// Returns the [`FullError`] for a filter whose `stats` are overfull.
fn new_overfull_error(stats: &Stats) -> PyErr {
    // Rounded to three significant digits.
    let rate = format!("{:.2e}", stats.rate).parse().unwrap_or(stats.rate);
    let key_count = stats.keys.get().map_or_else(
        || "too many to count".into(),
        |count| Grouped(count).to_string(),
    );
    FullError::new_err(format!(
        "the filter is overfull: its capacity is {} keys and it holds {key_count}, at a \
         false-positive rate of {rate:?}; create it with a larger `capacity`, or pass \
         allow_overfill=True to accept the higher rate",
        Grouped(stats.capacity),
    ))
}

/// Converts an `error` with a path to an `OSError`. Python selects the subclass from the arguments,
/// and sets `errno` and `filename`.
fn to_os_error(error: &io::Error) -> Option<PyErr> {
    let PathError { path, cause } = error.get_ref()?.downcast_ref()?;
    let arguments = (
        cause.raw_os_error()?,
        cause.to_string(),
        path.as_os_str().to_owned(),
    );
    Some(PyOSError::new_err(arguments))
}

/// Sets the `inserted` attribute of `error` if it is a [`FullError`], and returns it.
#[cold]
pub(crate) fn attach_inserted_count(py: Python<'_>, inserted: usize, error: PyErr) -> PyErr {
    if error.is_instance_of::<FullError>(py)
        && let Err(failure) = error.value(py).setattr("inserted", inserted)
    {
        return failure;
    }
    error
}
