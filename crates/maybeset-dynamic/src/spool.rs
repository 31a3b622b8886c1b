//! Stores the keys of a foreign build until their number is known.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use tempfile::SpooledTempFile;

use crate::{Error, KeyBatch};

/// Keys beyond this size go to a file that has no name, so it is removed however the process ends.
const MAX_MEMORY_BYTES: usize = 1 << 20;

/// Each batch is stored as its integers, its text and the ends of its text keys, each after its length.
#[derive(Debug)]
pub(crate) struct Spool(BufWriter<SpooledTempFile>);

impl Spool {
    pub(crate) fn new() -> Self {
        Self(BufWriter::new(SpooledTempFile::new(MAX_MEMORY_BYTES)))
    }

    pub(crate) fn push(&mut self, batch: &KeyBatch) -> Result<(), Error> {
        let parts = [
            bytemuck::cast_slice(&batch.integers),
            &batch.text,
            bytemuck::cast_slice(&batch.text_ends),
        ];
        let write_part = |part: &[u8]| {
            self.0
                .write_all(&part.len().to_ne_bytes())
                .and_then(|()| self.0.write_all(part))
        };
        parts
            .into_iter()
            .try_for_each(write_part)
            .map_err(Error::Spool)
    }

    /// Calls `consume` with each batch, in order.
    pub(crate) fn drain(
        self,
        mut consume: impl FnMut(&KeyBatch) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut file = self
            .0
            .into_inner()
            .map_err(|error| Error::Spool(error.into_error()))?;
        file.rewind().map_err(Error::Spool)?;
        let (mut reader, mut batch) = (BufReader::new(file), KeyBatch::default());
        while !reader.fill_buf().map_err(Error::Spool)?.is_empty() {
            (read_part(&mut reader, &mut batch.integers))
                .and_then(|()| read_part(&mut reader, &mut batch.text))
                .and_then(|()| read_part(&mut reader, &mut batch.text_ends))
                .map_err(Error::Spool)?;
            consume(&batch)?;
        }
        Ok(())
    }
}

fn read_part<T: bytemuck::Pod>(reader: &mut impl Read, part: &mut Vec<T>) -> io::Result<()> {
    let mut length = [0; size_of::<usize>()];
    reader.read_exact(&mut length)?;
    part.resize(usize::from_ne_bytes(length) / size_of::<T>(), T::zeroed());
    reader.read_exact(bytemuck::cast_slice_mut(part))
}
