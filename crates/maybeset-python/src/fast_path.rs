//! `add` and `in` as C functions, for an exact `int`, `str` or `bytes` key.
//!
//! PyO3's wrappers take longer than the operation itself. Any other argument, and any failed
//! operation, falls back to the method of [`Filter`].

#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_uint, c_void},
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
    sync::OnceLock,
};

use maybeset_dynamic::{DynFilter, Error, Key};
use pyo3::{ffi, prelude::*};

use crate::{
    error::{attach_inserted_count, to_exception},
    filter::Filter,
    key::{read_exact_int, read_exact_text},
    shared::FilterState,
};

/// The class, and the methods that PyO3 generated for it.
struct Fallback {
    class: Py<PyAny>,
    add: Py<PyAny>,
    contains: Py<PyAny>,
}

static FALLBACK: OnceLock<Fallback> = OnceLock::new();

pub(crate) fn install(py: Python<'_>) -> PyResult<()> {
    let class = py.get_type::<Filter>();
    let fallback = Fallback {
        class: class.clone().into_any().unbind(),
        add: class.getattr("add")?.unbind(),
        contains: class.getattr("__contains__")?.unbind(),
    };
    if FALLBACK.set(fallback).is_err() {
        return Ok(());
    }

    let method = Box::leak(Box::new(ffi::PyMethodDef {
        ml_name: c"add".as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunction: add },
        ml_flags: ffi::METH_O,
        ml_doc: c"add($self, key, /)\n--\n\nAdd a key, and return whether it was certainly new."
            .as_ptr(),
    }));
    // The stable ABI cannot change a class's slot, but the class can inherit one.
    let slot = ffi::PyType_Slot {
        slot: ffi::Py_sq_contains,
        pfunc: contains as ffi::objobjproc as *mut c_void,
    };
    let mut slots = [slot, ffi::PyType_Slot::default()];
    let mut base = ffi::PyType_Spec {
        name: c"maybeset._Contains".as_ptr(),
        flags: ffi::Py_TPFLAGS_BASETYPE as c_uint,
        slots: slots.as_mut_ptr(),
        basicsize: 0,
        itemsize: 0,
    };
    // SAFETY: `method` and the names are 'static, `slots` ends with a zeroed slot,
    // and each call returns a new reference or null.
    let (method, base) = unsafe {
        (
            Bound::from_owned_ptr_or_err(py, ffi::PyDescr_NewMethod(class.as_type_ptr(), method))?,
            Bound::from_owned_ptr_or_err(py, ffi::PyType_FromSpec(&mut base))?,
        )
    };
    class.setattr("add", method)?;
    class.delattr("__contains__")?;
    class.setattr("__bases__", (base,))
}

/// Inserts or queries the key that `get_key` returns. Returns `None` if that failed and changed
/// nothing. Since `get_key` is a closure, the code is compiled for each type of key.
#[inline(always)]
fn apply_operation<'a, const IS_INSERT: bool>(
    filter: &mut DynFilter,
    get_key: impl Fn() -> Key<'a>,
) -> Option<bool> {
    if IS_INSERT {
        (filter.try_insert_inline(get_key()))
            .or_else(move || run_out_of_line(move || filter.insert(get_key()).ok()))
    } else {
        (filter.try_contains_inline(get_key()))
            .or_else(move || run_out_of_line(move || filter.contains(get_key()).ok()))
    }
}

/// Runs `task`, and returns `None` if it panics, which must not unwind into C. The fallback method
/// then repeats the panic and raises it.
#[inline(never)]
fn run_out_of_line(task: impl FnOnce() -> Option<bool>) -> Option<bool> {
    catch_unwind(AssertUnwindSafe(task)).ok()?
}

/// Returns the operation's result and the filter's state, or `None` if the fallback is needed.
///
/// # Safety
///
/// The thread holds the GIL, and `filter`, which is a [`Filter`], and `key` are alive. The caller
/// uses the state only as [`try_get_exclusive`](crate::shared::SharedFilter::try_get_exclusive)
/// allows.
#[inline(always)]
unsafe fn try_fast_path<'a, const IS_INSERT: bool>(
    filter: *mut ffi::PyObject,
    key: *mut ffi::PyObject,
) -> Option<(bool, &'a mut FilterState)> {
    // SAFETY: the caller holds the GIL and keeps `filter` and `key` alive. `key` is read before the
    // state is borrowed, and no Python code runs after that.
    unsafe {
        let py = Python::assume_attached();
        let filter = Borrowed::from_ptr_or_opt(py, filter)?.cast_unchecked::<Filter>();
        let shared = &*ptr::from_ref(&filter.get().0);
        let key = Borrowed::from_ptr_or_opt(py, key)?;
        if let Some(int) = read_exact_int(key) {
            let state = shared.try_get_exclusive(py)?;
            let get_key = move || Key::Signed(int.into());
            Some((
                apply_operation::<IS_INSERT>(&mut state.filter, get_key)?,
                state,
            ))
        } else {
            let text = read_exact_text(key)?;
            let state = shared.try_get_exclusive(py)?;
            let get_key = move || Key::Bytes(text);
            Some((
                apply_operation::<IS_INSERT>(&mut state.filter, get_key)?,
                state,
            ))
        }
    }
}

unsafe extern "C" fn add(
    filter: *mut ffi::PyObject,
    key: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: Python calls a method with the GIL and live arguments, and checks the class of
    // `self`. `enforce_capacity` runs no Python code, and is the last use of `state`.
    unsafe {
        match try_fast_path::<true>(filter, key) {
            Some((is_new, state)) => match state.enforce_capacity(DynFilter::poll_capacity) {
                Ok(()) => ffi::PyBool_FromLong(is_new.into()),
                Err(error) => raise_overfull(error),
            },
            None => call_fallback(&get_fallback().add, filter, key),
        }
    }
}

/// Raises the `FullError` of an `add` that stored its key, and returns null.
#[cold]
#[inline(never)]
fn raise_overfull(error: Error) -> *mut ffi::PyObject {
    Python::attach(|py| attach_inserted_count(py, 1, to_exception(error)).restore(py));
    ptr::null_mut()
}

unsafe extern "C" fn contains(filter: *mut ffi::PyObject, key: *mut ffi::PyObject) -> c_int {
    // SAFETY: Python calls a slot with the GIL and live arguments. Another class could inherit this
    // one, so the class is checked here.
    unsafe {
        if ffi::Py_TYPE(filter).cast() == get_fallback().class.as_ptr()
            && let Some((is_member, _)) = try_fast_path::<false>(filter, key)
        {
            return is_member.into();
        }
        let result = call_fallback(&get_fallback().contains, filter, key);
        if result.is_null() {
            return -1;
        }
        let is_member = result == ffi::Py_True();
        ffi::Py_DecRef(result);
        is_member.into()
    }
}

#[inline(always)]
fn get_fallback() -> &'static Fallback {
    FALLBACK
        .get()
        .expect("`install` sets FALLBACK before the fast paths")
}

/// # Safety
///
/// The thread holds the GIL, and `filter` and `key` are alive.
#[cold]
unsafe fn call_fallback(
    method: &Py<PyAny>,
    filter: *mut ffi::PyObject,
    key: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    let terminator = ptr::null_mut::<ffi::PyObject>();
    // SAFETY: the caller holds the GIL and keeps `filter` and `key` alive, and `terminator` is
    // null.
    unsafe { ffi::PyObject_CallFunctionObjArgs(method.as_ptr(), filter, key, terminator) }
}
