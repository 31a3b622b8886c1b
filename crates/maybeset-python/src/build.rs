//! Runs a builder for the constructors of `Filter`.

use std::{ffi::CString, str::FromStr};

use maybeset::Error::{Overfull, Unsupported};
use maybeset_dynamic::{BuildOptions, DynFilter, DynFilterBuilder, Error};
use pyo3::{
    exceptions::{PyRuntimeWarning, PyValueError},
    prelude::*,
};

use crate::{
    error::{FullError, attach_inserted_count, to_exception},
    interrupt::run_interruptibly,
    source,
};

/// Parses the `name` of a kind, a format or a variant.
pub(crate) fn parse_name<T: FromStr<Err: Into<Error>>>(name: &str) -> PyResult<T> {
    name.parse().map_err(to_exception)
}

/// Builds a filter of `keys`, or an empty one for later inserts. Warns if its format's sizing rule
/// misses the rate.
pub(crate) fn build_filter(
    py: Python<'_>,
    options: BuildOptions,
    keys: Option<&Bound<'_, PyAny>>,
) -> PyResult<DynFilter> {
    let builder = DynFilterBuilder::new(options.clone()).map_err(|error| match error {
        Error::Filter(Unsupported { .. }) if options.hashes.is_some() => {
            PyValueError::new_err(format!("{error}; omit `hashes`, or choose another `kind`"))
        }
        _ => to_exception(error),
    })?;
    let filter = match (keys, options.kind) {
        (Some(keys), _) => {
            build_from_keys(builder, keys).map_err(|error| attach_inserted_count(py, 0, error))
        }
        (None, Some(kind)) if !kind.can_insert() => Err(PyValueError::new_err(format!(
            "a {kind} filter is built from all its keys at once: use Filter.from_keys"
        ))),
        (None, _) => builder.build().map_err(to_exception),
    }?;
    if let Some(shortfall) = options.find_shortfall(&filter) {
        let message = CString::new(shortfall.to_string())?;
        PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), &message, 1)?;
    }
    Ok(filter)
}

fn build_from_keys(mut builder: DynFilterBuilder, keys: &Bound<'_, PyAny>) -> PyResult<DynFilter> {
    source::read(keys, &mut builder.new_batch(), &mut |batch, _| {
        builder.insert_batch(batch).map_err(to_exception)
    })?;
    let result = run_interruptibly(keys.py(), builder.insert_count(), || builder.build())?;
    result.map_err(|error| match error {
        // The usual message suggests `allow_overfill`, which applies only to later inserts.
        Error::Filter(Overfull { .. }) => {
            FullError::new_err(format!("{error}; give a larger `capacity`, or omit it"))
        }
        _ => to_exception(error),
    })
}
