//! Passes the results of a batch query to NumPy without copying them.

use std::{ffi::c_int, sync::OnceLock};

use pyo3::{ffi, prelude::*, types::PyBool};

/// Owns the memory of a NumPy array, which keeps it alive as its `base`. Rust never reads the
/// memory again, so NumPy may write to it.
#[pyclass(module = "maybeset")]
pub(crate) struct ResultBuffer(Vec<bool>);

#[pymethods]
impl ResultBuffer {
    #[allow(unsafe_code)]
    unsafe fn __getbuffer__(
        mut this: PyRefMut<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let (start, len) = (this.0.as_mut_ptr().cast(), this.0.len().cast_signed());
        // SAFETY: Python passes a valid `view`. It takes a reference to `this`, whose `len` bytes
        // at `start` are writable and are never reallocated.
        match unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, len, 0, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}

pub(crate) fn to_numpy(py: Python<'_>, results: Vec<bool>) -> PyResult<Bound<'_, PyAny>> {
    // Unlike a `PyOnceLock`, this is never locked while the GIL is released, so it survives a
    // `fork`.
    static FROM_BUFFER: OnceLock<Py<PyAny>> = OnceLock::new();
    let from_buffer = match FROM_BUFFER.get() {
        Some(function) => function,
        None => {
            let function = py.import("numpy")?.getattr("frombuffer")?;
            FROM_BUFFER.get_or_init(|| function.unbind())
        }
    };
    (from_buffer.bind(py)).call1((ResultBuffer(results), py.get_type::<PyBool>()))
}
