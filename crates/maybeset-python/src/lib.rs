//! The extension module behind the `maybeset` Python package.
//!
//! It converts Python values to keys and library errors to exceptions, and has no filter logic.
//! [`source`] reads keys into a `KeyBatch`, and [`filter`] passes that to a `DynFilter`, which
//! [`shared`] guards against concurrent access.
//!
//! `python/maybeset/_maybeset.pyi` declares the types.

#![cfg(feature = "extension")]

mod build;
mod error;
mod fast_path;
mod filter;
mod fork;
mod interrupt;
mod key;
mod result_array;
mod shared;
mod size;
mod source;

#[pyo3::pymodule(gil_used = true)]
mod _maybeset {
    #[pymodule_export]
    use crate::{error::FullError, filter::Filter, size::size};

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(py: pyo3::Python<'_>) -> pyo3::PyResult<()> {
        #[cfg(unix)]
        crate::fork::register_handlers()?;
        initialize_lazy_values(py)?;
        crate::fast_path::install(py)
    }

    /// Initializes the values that PyO3 would create on first use, under a lock that a `fork` by
    /// another thread would leave locked in the child. For that reason this crate has no `intern!`.
    fn initialize_lazy_values(py: pyo3::Python<'_>) -> pyo3::PyResult<()> {
        use pyo3::types::PyTypeMethods;

        py.get_type::<pyo3::panic::PanicException>();
        let class = py.get_type::<crate::result_array::ResultBuffer>();
        class.module()?;
        class.mro();
        class.fully_qualified_name().map(drop)
    }
}
