//! The file format, which `docs/format.md` specifies.

mod codec;
mod decode;
mod encoded;
mod header;
mod load;
#[cfg(feature = "fs")]
mod path;
#[cfg(feature = "std")]
mod reader;
#[cfg(feature = "serde")]
mod serde_impls;

pub(crate) use codec::{HeaderCodec, TableCodec, Verification};
pub use decode::FileInfo;
pub use encoded::Encoded;
pub(crate) use header::read_fields;
pub use load::Load;
#[cfg(feature = "fs")]
pub use path::{PathError, add_path, follow_links};
#[cfg(feature = "std")]
pub use reader::read_table;

use crate::Error;

pub(crate) fn damaged(reason: impl core::fmt::Display) -> Error {
    Error::Damaged {
        reason: alloc::string::ToString::to_string(&reason),
    }
}

/// Returns the checksum of a filter's tables, end to end.
fn compute_checksum<'a>(tables: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    tables.into_iter().for_each(|table| hasher.update(table));
    hasher.digest()
}
