//! Arrow's C stream interface. `arrow_array` reads only streams of tables, and a column's is not.

#![allow(unsafe_code)]

use std::{
    ffi::{CStr, c_char, c_int, c_void},
    ptr::{self, NonNull},
};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use pyo3::{exceptions::PyValueError, prelude::*};

type Callback<T> = Option<unsafe extern "C" fn(*mut ArrowStream, *mut T) -> c_int>;

/// `struct ArrowArrayStream`.
#[repr(C)]
pub(super) struct ArrowStream {
    get_schema: Callback<FFI_ArrowSchema>,
    get_next: Callback<FFI_ArrowArray>,
    get_last_error: Option<unsafe extern "C" fn(*mut Self) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

// SAFETY: the interface lets any thread use a stream, one at a time, which `&mut self` ensures.
unsafe impl Send for ArrowStream {}

impl ArrowStream {
    /// Moves a stream out of `source`, and marks that as released.
    ///
    /// # Safety
    ///
    /// `source` points to a valid `ArrowArrayStream` that nothing else is using.
    pub(super) unsafe fn take(source: NonNull<c_void>) -> Self {
        let source = source.cast::<Self>().as_ptr();
        // SAFETY: `source` is valid and unaliased, and the interface allows a bitwise move.
        unsafe {
            let stream = ptr::read(source);
            (*source).release = None;
            stream
        }
    }

    pub(super) fn read_schema(&mut self) -> PyResult<FFI_ArrowSchema> {
        self.invoke_callback(self.get_schema, FFI_ArrowSchema::empty())
    }

    pub(super) fn next_chunk(&mut self) -> PyResult<Option<FFI_ArrowArray>> {
        let chunk = self.invoke_callback(self.get_next, FFI_ArrowArray::empty())?;
        Ok((!chunk.is_released()).then_some(chunk))
    }

    fn invoke_callback<T>(&mut self, callback: Callback<T>, mut out: T) -> PyResult<T> {
        let (Some(callback), Some(last_error), Some(_)) =
            (callback, self.get_last_error, self.release)
        else {
            return Err(PyValueError::new_err("the Arrow stream was already read"));
        };
        // SAFETY: the stream is live and these are its own callbacks. A message is null, or a C
        // string that is valid until the next call.
        let message = unsafe {
            if callback(self, &mut out) == 0 {
                return Ok(out);
            }
            let message = last_error(self);
            (!message.is_null()).then(|| CStr::from_ptr(message).to_string_lossy())
        };
        Err(PyValueError::new_err(format!(
            "the Arrow stream failed: {}",
            message.as_deref().unwrap_or("no error message")
        )))
    }
}

impl Drop for ArrowStream {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: `self` owns the stream, and it has not been released.
            unsafe { release(self) }
        }
    }
}
