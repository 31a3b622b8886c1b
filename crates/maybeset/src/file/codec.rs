//! What each kind implements, next to its layout, to be saved and loaded.

use alloc::vec::Vec;

use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Geometry, kinds::AnyLayout, metadata::FilterMetadata, raw::Table};

/// Converts a layout to and from its fields in a file's header.
pub trait HeaderCodec: Sized + Into<AnyLayout> {
    /// The fields as a tuple, in the order that `docs/format.md` specifies.
    type Fields: Serialize + DeserializeOwned;

    /// Returns the fields to save.
    fn to_fields(&self) -> Self::Fields;

    /// Validates `fields` from a file. The loader reports an [`Error::Sizing`] as damage.
    fn from_fields(fields: Self::Fields) -> Result<Self, Error>;
}

/// Whether loading reads the tables to check them. The header is always checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verification {
    Full,
    HeaderOnly,
}

/// Combines a decoded layout and its tables into a filter. Every
/// [`KindLayout`](crate::table_filter::KindLayout) implements it.
pub(crate) trait TableCodec: HeaderCodec {
    type Filter<K: ?Sized, A>;

    /// Returns the filter's geometry.
    fn to_geometry(&self) -> Geometry;

    /// Returns the length of each table in bytes, in file order. There is at least one.
    fn table_lengths(&self) -> Vec<u64>;

    /// Checks that `tables` do not contradict the header.
    fn check_tables(&self, _tables: &[&[u8]], _: Verification) -> Result<(), Error> {
        Ok(())
    }

    /// Creates the filter from `tables`, which have the [`table_lengths`](Self::table_lengths).
    fn assemble<K: ?Sized, A>(
        self,
        tables: Vec<Table<A>>,
        metadata: FilterMetadata<K>,
    ) -> Self::Filter<K, A>;
}
