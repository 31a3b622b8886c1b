//! A filter whose format, kind and key type are chosen at run time. The `maybeset` command and the
//! Python package are both built on it, so they share its defaults and its capacity check.
//!
//! ```
//! use maybeset_dynamic::{BuildOptions, DynFilterBuilder, Key, KeyType};
//!
//! let options = BuildOptions { kind: Some("fuse".parse()?), ..Default::default() };
//! let mut builder = DynFilterBuilder::new(options)?;
//! let mut batch = builder.new_batch();
//! batch.extend_ints(&[7, 8, 7])?;
//! builder.insert_batch(&batch)?;
//!
//! let filter = builder.build()?;
//! assert_eq!(filter.key_type(), KeyType::Int);
//! assert!(filter.contains(Key::Signed(8))?);
//! assert_eq!(filter.info().capacity(), Some(2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod builder;
mod error;
mod filter;
mod format;
mod info;
mod key;
mod open;
mod spool;

pub use batch::{Integer, KeyBatch};
pub use builder::{BuildOptions, DynFilterBuilder};
pub use error::Error;
pub use filter::{DynFilter, Merge};
pub use format::Format;
pub use info::FilterInfo;
pub use key::{Key, KeyType};
