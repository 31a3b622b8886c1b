//! The one path from a file's bytes to a filter, wherever the bytes come from.

use alloc::vec::Vec;
use core::ops::Range;

use super::{TableCodec, Verification, compute_checksum, damaged, header::Header};
use crate::{
    Error, Geometry, HashFilter, KeyHasher, KeyType, Kind,
    kinds::dispatch,
    metadata::FilterMetadata,
    raw::{Access, Table},
};

/// The contents of a file's header. Read it to learn which key type to load the filter with.
///
/// ```
/// use maybeset::{Bloom, FileInfo, Kind, Lookup, Spec};
///
/// let mut filter = Bloom::<u32>::new(Spec::new(100, 0.01)?)?;
/// filter.set_note("members in March");
///
/// let info = FileInfo::from_bytes(&filter.to_bytes()?)?;
/// assert_eq!((info.kind(), info.key_type()), (Kind::Bloom, "int"));
/// assert_eq!(info.note(), "members in March");
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FileInfo {
    header: Header,
    /// Where each table lies in the file. There is at least one.
    tables: Vec<Range<u64>>,
}

impl FileInfo {
    /// Reads and checks the header that `bytes` start with. The tables need not follow.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (header, len) = Header::decode(bytes)?;
        let mut end = len as u64;
        let tables = dispatch!(AnyLayout, &header.layout, layout => layout.table_lengths())
            .into_iter()
            .map(|bytes| {
                let start = end;
                end = end.saturating_add(bytes);
                start..end
            })
            .collect();
        Ok(Self { header, tables })
    }

    /// Returns the filter's kind.
    pub fn kind(&self) -> Kind {
        self.geometry().kind()
    }

    /// Returns the filter's geometry.
    pub fn geometry(&self) -> Geometry {
        self.header.geometry()
    }

    /// Returns the [`KeyType`] as text: `int`, `text`, or another name.
    pub fn key_type(&self) -> &str {
        &self.header.key_type
    }

    /// Returns the filter's hash function.
    pub fn hasher(&self) -> KeyHasher {
        self.header.hasher
    }

    /// Returns the seed of the [`hasher`](Self::hasher).
    pub fn seed(&self) -> u64 {
        self.hasher().seed()
    }

    /// Returns the note saved with the filter.
    pub fn note(&self) -> &str {
        &self.header.note
    }

    /// Returns the length of the whole file.
    pub fn file_bytes(&self) -> u64 {
        self.tables[self.tables.len() - 1].end
    }

    pub(super) fn check_length(&self, found: u64) -> Result<(), Error> {
        let needed = self.file_bytes();
        match found.checked_sub(needed) {
            None => Err(Error::Truncated { needed, found }),
            Some(0) => Ok(()),
            Some(extra) => Err(damaged(format_args!(
                "{extra} bytes follow the end of the filter"
            ))),
        }
    }

    /// Creates the filter, calling `fetch` with each table's byte range in file order. It takes
    /// `key_type` as a value, where `None` accepts any, so that it is compiled once for all of them.
    pub(super) fn into_filter<A: Access>(
        self,
        key_type: Option<KeyType>,
        verification: Verification,
        fetch: &mut dyn FnMut(Range<u64>) -> Result<Table<A>, Error>,
    ) -> Result<HashFilter<A>, Error> {
        let Self { header, tables } = self;
        if let Some(key_type) = key_type {
            key_type.check_name(&header.key_type)?;
        }
        let tables: Vec<_> = tables.into_iter().map(fetch).collect::<Result<_, _>>()?;
        let bytes = Vec::from_iter(tables.iter().map(Table::bytes));
        if verification == Verification::Full
            && compute_checksum(bytes.iter().copied()) != header.table_checksum
        {
            return Err(damaged("the table does not match its checksum"));
        }
        dispatch!(AnyLayout, &header.layout, layout => layout.check_tables(&bytes, verification))?;
        let metadata = FilterMetadata {
            note: header.note,
            dynamic_key_type: Some(header.key_type),
            ..FilterMetadata::new(header.hasher)
        };
        Ok(dispatch!(AnyLayout, header.layout, layout => layout.assemble(tables, metadata).into()))
    }
}

/// Creates a filter over `bytes`, which are a whole file. `view` makes a table of a range of them.
pub(super) fn view<A: Access>(
    bytes: &[u8],
    key_type: Option<KeyType>,
    verification: Verification,
    view: impl Fn(Range<usize>) -> Table<A>,
) -> Result<HashFilter<A>, Error> {
    let info = FileInfo::from_bytes(bytes)?;
    info.check_length(bytes.len() as u64)?;
    info.into_filter(key_type, verification, &mut |range| {
        Ok(view(range.start as usize..range.end as usize))
    })
}
