//! A filter encoded for saving.

use alloc::{borrow::Cow, vec::Vec};
use core::fmt;

use super::{compute_checksum, header::Header};
use crate::{Error, Key, kinds::AnyLayout, metadata::FilterMetadata};

/// The bytes of a filter's file, in pieces that borrow its tables.
///
/// [`Lookup::encode`](crate::Lookup::encode) makes one. A filter with a format of its own collects
/// one from its pieces, and so gains every way of saving.
pub struct Encoded<'a> {
    pieces: Vec<Cow<'a, [u8]>>,
}

impl<'a> Encoded<'a> {
    pub(crate) fn of<K: Key + ?Sized>(
        metadata: &FilterMetadata<K>,
        layout: AnyLayout,
        tables: Vec<Cow<'a, [u8]>>,
    ) -> Result<Self, Error> {
        let header = Header {
            hasher: metadata.hasher(),
            table_checksum: 0,
            layout,
            key_type: (metadata.dynamic_key_type.clone()).map_or_else(|| K::TYPE.to_name(), Ok)?,
            note: metadata.note.clone(),
        };
        Self { pieces: tables }.prepend_header(header)
    }

    /// Prepends `header`, with the checksum of the pieces so far.
    fn prepend_header(mut self, mut header: Header) -> Result<Self, Error> {
        header.table_checksum = compute_checksum(self.pieces());
        self.pieces.insert(0, header.encode()?.into());
        Ok(self)
    }

    /// Returns the pieces that make the file when joined.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.pieces.iter().map(|piece| &**piece)
    }

    /// Returns the file's length.
    pub fn file_bytes(&self) -> u64 {
        self.pieces().map(|piece| piece.len() as u64).sum()
    }

    pub(crate) fn to_vec(&self) -> Result<Vec<u8>, Error> {
        let (mut joined, bytes) = (Vec::new(), self.file_bytes());
        joined
            .try_reserve_exact(bytes as usize)
            .map_err(|_| Error::OutOfMemory { bytes })?;
        self.pieces()
            .for_each(|piece| joined.extend_from_slice(piece));
        Ok(joined)
    }

    #[cfg(feature = "std")]
    pub(crate) fn write_to(&self, writer: &mut dyn std::io::Write) -> Result<(), Error> {
        self.pieces()
            .try_for_each(|piece| writer.write_all(piece))?;
        Ok(writer.flush()?)
    }
}

impl<'a> FromIterator<Cow<'a, [u8]>> for Encoded<'a> {
    fn from_iter<I: IntoIterator<Item = Cow<'a, [u8]>>>(pieces: I) -> Self {
        Self {
            pieces: pieces.into_iter().collect(),
        }
    }
}

impl fmt::Debug for Encoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Encoded({} bytes)", self.file_bytes())
    }
}
