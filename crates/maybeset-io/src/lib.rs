//! Reads keys from lists, CSV, TSV and JSON Lines, plain or compressed, and runs the jobs of the
//! `maybeset` command over them, on every core and in bounded memory.
//!
//! ```
//! use maybeset_io::{Input, Members, ReadOptions, Selection, Source};
//!
//! let members = Input::new([Source::from_reader(&b"alice\nbob\n"[..])], ReadOptions::default())?;
//! let events = Source::from_reader(&b"event,user\n1,alice\n2,zed\n"[..]);
//! let by_user = ReadOptions { column: Some("user".parse()?), ..Default::default() };
//!
//! let mut output = Vec::new();
//! let selection = Selection { is_inverted: false, output: Some(&mut output) };
//! Members::read(&members, u64::MAX)?.join_rows(&Input::new([events], by_user)?, selection)?;
//! assert_eq!(output, b"event,user\n1,alice\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Job | Call |
//! |---|---|
//! | Build a filter | [`build_filter`] |
//! | Change one | [`insert_keys`], [`insert_new_keys`], [`remove_keys`] |
//! | Select the rows that may be members | [`filter_rows`] |
//! | Select exactly the rows that are | [`Members::join_rows`] |
//! | Anything else | [`Input::scan`] |

mod batch;
mod error;
mod exact_set;
mod jobs;
mod options;
mod scan;
mod source;
mod stream;
mod text;

pub use batch::{RecordBatch, RowCounts};
pub use error::{Cause, Error, Location, quote_excerpt};
pub use exact_set::{ExactSet, KeyList};
pub use jobs::{
    JoinCounts, Members, Selection, SelectionCounts, build_filter, filter_rows, insert_keys,
    insert_new_keys, remove_keys,
};
pub use options::{Column, ColumnName, Delimiter, Quoting, ReadOptions};
pub use scan::Input;
pub use source::Source;
