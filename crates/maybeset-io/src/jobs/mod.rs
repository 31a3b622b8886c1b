//! The jobs that run over an [`Input`](crate::Input).

mod join;
mod select;
mod update;

pub use join::{JoinCounts, Members};
pub use select::{Selection, SelectionCounts, filter_rows};
pub use update::{build_filter, insert_keys, insert_new_keys, remove_keys};
