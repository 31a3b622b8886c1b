//! The `Filter` class.

use std::path::PathBuf;

use maybeset::{Error, sizing::Grouped};
use maybeset_dynamic::{BuildOptions, DynFilter, KeyType, Merge};
use pyo3::{
    exceptions::PyKeyError,
    prelude::*,
    pybacked::PyBackedBytes,
    types::{IntoPyDict, PyBytes, PyTuple, PyType},
};

use crate::{
    build::{build_filter, parse_name},
    error::{attach_inserted_count, to_exception},
    key::{parse_key_type, read_key, read_non_null_key},
    result_array,
    shared::{FilterState, SharedFilter},
    source,
};

/// An approximate set with the false-positive rate `fp` and no false negatives.
#[pyclass(module = "maybeset", frozen, weakref)]
pub(crate) struct Filter(pub(crate) SharedFilter);

/// The result of `Filter.info`, with the field names of `maybeset info --json`.
#[derive(IntoPyObject)]
struct Info {
    kind: &'static str,
    key_type: &'static str,
    variant: Option<&'static str>,
    bits: u64,
    hashes: Option<u32>,
    capacity: u64,
    keys: Option<u64>,
    predicted_fp: f64,
    overfull: bool,
    seed: i128,
}

impl Filter {
    fn wrap(filter: DynFilter, allow_overfill: bool) -> Self {
        Self(SharedFilter::new(FilterState {
            filter,
            allow_overfill,
        }))
    }

    fn merge_into_copy(&self, py: Python<'_>, other: &Self, operation: Merge) -> PyResult<Self> {
        let merged = self.copy(py)?;
        merged.merge(py, other, operation)?;
        Ok(merged)
    }

    fn merge(&self, py: Python<'_>, other: &Self, operation: Merge) -> PyResult<()> {
        let other = other.0.borrow(py);
        (self
            .0
            .run_detached(py, |lock| lock.merge(&other, operation)))
        .map_err(|error| attach_inserted_count(py, 0, to_exception(error)))
    }
}

#[pymethods]
impl Filter {
    #[new]
    #[pyo3(signature = (
        capacity, fp = None, *, key_type = None, kind = None, seed = 0, bits = None, hashes = None,
        format = "maybeset", variant = None, allow_overfill = false
    ))]
    #[allow(clippy::too_many_arguments)]
    fn new(
        py: Python<'_>,
        capacity: u64,
        fp: Option<f64>,
        #[pyo3(from_py_with = parse_key_type)] key_type: Option<KeyType>,
        kind: Option<&str>,
        seed: i128,
        bits: Option<u64>,
        hashes: Option<u32>,
        format: &str,
        variant: Option<&str>,
        allow_overfill: bool,
    ) -> PyResult<Self> {
        let options = BuildOptions {
            capacity: Some(capacity),
            rate: fp,
            key_type,
            kind: kind.map(parse_name).transpose()?,
            seed,
            bits,
            hashes,
            format: parse_name(format)?,
            variant: variant.map(parse_name).transpose()?,
            ..BuildOptions::default()
        };
        Ok(Self::wrap(build_filter(py, options, None)?, allow_overfill))
    }

    /// Build a filter of `keys`, which may repeat. The default `capacity` is their distinct count.
    #[staticmethod]
    #[pyo3(signature = (
        keys, fp = None, *, capacity = None, key_type = None, kind = None, seed = 0, format = "maybeset",
        variant = None, allow_overfill = false
    ))]
    #[allow(clippy::too_many_arguments)]
    fn from_keys(
        keys: &Bound<'_, PyAny>,
        fp: Option<f64>,
        capacity: Option<u64>,
        #[pyo3(from_py_with = parse_key_type)] key_type: Option<KeyType>,
        kind: Option<&str>,
        seed: i128,
        format: &str,
        variant: Option<&str>,
        allow_overfill: bool,
    ) -> PyResult<Self> {
        let options = BuildOptions {
            capacity,
            rate: fp,
            key_type,
            kind: kind.map(parse_name).transpose()?,
            seed,
            format: parse_name(format)?,
            variant: variant.map(parse_name).transpose()?,
            ..BuildOptions::default()
        };
        let filter = build_filter(keys.py(), options, Some(keys))?;
        Ok(Self::wrap(filter, allow_overfill))
    }

    /// Read the filter at `path`. Another system's file needs both `format` and `key_type`.
    #[staticmethod]
    #[pyo3(signature = (path, format = "maybeset", key_type = None, *, allow_overfill = false))]
    fn load(
        py: Python<'_>,
        path: PathBuf,
        format: &str,
        #[pyo3(from_py_with = parse_key_type)] key_type: Option<KeyType>,
        allow_overfill: bool,
    ) -> PyResult<Self> {
        let format = parse_name(format)?;
        let filter = py.detach(|| DynFilter::load(&path, format, key_type));
        Ok(Self::wrap(filter.map_err(to_exception)?, allow_overfill))
    }

    /// Read a filter from `data`, the contents of a file. The other arguments are those of `load`.
    #[classmethod]
    #[pyo3(signature = (data, format = "maybeset", key_type = None, *, allow_overfill = false))]
    fn from_bytes(
        class: &Bound<'_, PyType>,
        data: PyBackedBytes,
        format: &str,
        #[pyo3(from_py_with = parse_key_type)] key_type: Option<KeyType>,
        allow_overfill: bool,
    ) -> PyResult<Self> {
        let (py, format) = (class.py(), parse_name(format)?);
        let filter = py.detach(|| DynFilter::from_bytes(&data, format, key_type));
        Ok(Self::wrap(filter.map_err(to_exception)?, allow_overfill))
    }

    /// Write the filter to `path` in its own format, replacing any existing file atomically.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        (self
            .0
            .run_detached(py, |lock| lock.read(None).filter.save(&path)))
        .map_err(to_exception)
    }

    /// Return the bytes that `save` writes.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let guard = self.0.borrow(py);
        let state = guard.read(Some(py));
        let encoded = state.filter.encode().map_err(to_exception)?;
        // Bytes are not tracked by the garbage collector, so allocating them runs no Python code.
        PyBytes::new_with(py, encoded.file_bytes() as usize, |mut remaining| {
            (encoded.pieces())
                .try_for_each(|piece| Ok(std::io::Write::write_all(&mut remaining, piece)?))
        })
    }

    // `fast_path` replaces this method and the next, and calls them as its fallback.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (py, mut buffer, mut inserted) = (key.py(), Vec::new(), 0);
        let key = read_non_null_key(key, &mut buffer)?;
        let result = self.0.mutate(py, |state| {
            let is_new = state.filter.insert(key)?;
            inserted = 1;
            state
                .enforce_capacity(DynFilter::poll_capacity)
                .map(|()| is_new)
        });
        result.map_err(|error| attach_inserted_count(py, inserted, to_exception(error)))
    }

    fn __contains__(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (py, mut buffer) = (key.py(), Vec::new());
        let Some(key) = read_key(key, &mut buffer)? else {
            return Ok(false);
        };
        self.0
            .read(py, |state| state.filter.contains(key))
            .map_err(to_exception)
    }

    /// Add every key of an iterable, a NumPy array or an Arrow column, skipping nulls.
    #[pyo3(signature = (keys, /))]
    fn update(&self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, mut inserted) = (keys.py(), 0);
        let guard = self.0.borrow(py);
        let mut batch = guard.read(Some(py)).filter.new_batch();
        source::read(keys, &mut batch, &mut |batch, py| {
            let result = guard
                .write(py)
                .mutate(|state| state.filter.insert_batch(batch));
            inserted +=
                (result.as_ref()).map_or_else(|error| error.inserted, |()| batch.key_count());
            result.map_err(to_exception)
        })
        .and_then(|()| {
            let check = |state: &mut FilterState| state.enforce_capacity(DynFilter::check_capacity);
            guard.write(Some(py)).mutate(check).map_err(to_exception)
        })
        .map_err(|error| attach_inserted_count(py, inserted, error))
    }

    /// Return a NumPy array of whether each of `keys` may be in the set. A null gives False.
    #[pyo3(signature = (keys, /))]
    fn contains_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let guard = self.0.borrow(keys.py());
        let (mut batch, mut results) = (guard.read(Some(keys.py())).filter.new_batch(), Vec::new());
        // Best effort: reallocation would copy the results and touch twice the memory.
        let _ = results.try_reserve_exact(keys.len().unwrap_or(0));
        source::read(keys, &mut batch, &mut |batch, py| {
            let (start, end) = (results.len(), results.len() + batch.row_count());
            (results.try_reserve(batch.row_count()))
                .map_err(|_| to_exception(Error::OutOfMemory { bytes: end as u64 }))?;
            results.resize(end, false);
            guard
                .read(py)
                .filter
                .contains_batch(batch, &mut results[start..]);
            Ok(())
        })?;
        result_array::to_numpy(keys.py(), results)
    }

    /// Remove one copy of a key that was added, or raise KeyError. The kind must support removal.
    #[pyo3(signature = (key, /))]
    fn remove(&self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut buffer = Vec::new();
        let parsed = read_non_null_key(key, &mut buffer)?;
        let was_present = self
            .0
            .mutate(key.py(), |state| state.filter.remove(parsed))
            .map_err(to_exception)?;
        was_present.ok_or_else(|| PyKeyError::new_err(key.clone().unbind()))
    }

    /// Remove every key.
    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        (self.0.run_detached(py, |lock| {
            lock.write(None).mutate(|state| state.filter.clear())
        }))
        .map_err(to_exception)
    }

    /// Return an independent filter with the same keys.
    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        let copy = self.0.run_detached(py, |lock| lock.read(None).try_clone());
        copy.map(|state| Self(SharedFilter::new(state)))
            .map_err(to_exception)
    }

    /// Return the size, key count and current false-positive rate. This reads the whole table.
    fn info(&self, py: Python<'_>) -> Info {
        self.0.run_detached(py, |lock| {
            let filter = &lock.read(None).filter;
            let info = filter.info();
            let stats = info.stats;
            Info {
                kind: stats.kind,
                key_type: filter.key_type().name(),
                variant: info.variant.map(|variant| variant.name()),
                bits: stats.bits,
                hashes: info.hashes,
                capacity: stats.capacity,
                keys: stats.keys.get(),
                predicted_fp: stats.rate,
                overfull: stats.is_overfull(),
                seed: info.seed,
            }
        })
    }

    /// The kind, or for another system's filter its format.
    #[getter]
    fn kind(&self, py: Python<'_>) -> &'static str {
        self.0.read(py, |state| state.filter.kind_name())
    }

    /// The format of the filter's file.
    #[getter]
    fn format(&self, py: Python<'_>) -> &'static str {
        self.0.read(py, |state| state.filter.format().name())
    }

    /// 'text', 'int' or 'int32'.
    #[getter]
    fn key_type(&self, py: Python<'_>) -> &'static str {
        self.0.read(py, |state| state.filter.key_type().name())
    }

    /// Text that is saved with the filter.
    #[getter]
    fn note(&self, py: Python<'_>) -> String {
        self.0.read(py, |state| state.filter.note().into())
    }

    #[setter]
    fn set_note(&self, py: Python<'_>, note: &str) -> PyResult<()> {
        (self.0.mutate(py, |state| state.filter.set_note(note))).map_err(to_exception)
    }

    /// Whether the filter accepts keys past its capacity without raising FullError.
    #[getter]
    fn allow_overfill(&self, py: Python<'_>) -> bool {
        self.0.read(py, |state| state.allow_overfill)
    }

    #[setter]
    fn set_allow_overfill(&self, py: Python<'_>, allow_overfill: bool) {
        (self.0).mutate(py, |state| state.allow_overfill = allow_overfill);
    }

    fn __or__(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        self.merge_into_copy(py, other, Merge::Union)
    }

    fn __and__(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        self.merge_into_copy(py, other, Merge::Intersection)
    }

    fn __ior__(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        self.merge(py, other, Merge::Union)
    }

    fn __iand__(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        self.merge(py, other, Merge::Intersection)
    }

    fn __eq__(&self, py: Python<'_>, other: &Self) -> PyResult<bool> {
        let other = other.0.borrow(py);
        (self.0.run_detached(py, |lock| lock.equals(&other))).map_err(to_exception)
    }

    fn __copy__(&self, py: Python<'_>) -> PyResult<Self> {
        self.copy(py)
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(&self, py: Python<'_>, _memo: &Bound<'_, PyAny>) -> PyResult<Self> {
        self.copy(py)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let arguments = (self.to_bytes(py)?, self.format(py), self.key_type(py));
        // `pickle` passes the second item of a state to `setattr`.
        let attributes = [("allow_overfill", true)].into_py_dict(py)?;
        let state = self.allow_overfill(py).then(|| (py.None(), attributes));
        (
            py.get_type::<Self>().getattr("from_bytes")?,
            arguments,
            state,
        )
            .into_pyobject(py)
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let info = self.info(py);
        format!(
            "<maybeset.Filter: {}, for {} {} keys, {} bits>",
            info.kind,
            Grouped(info.capacity),
            info.key_type,
            Grouped(info.bits)
        )
    }
}
