//! Loading from a stream.

use alloc::vec::Vec;
use core::ops::Range;
use std::io::{self, Read};

use super::{
    FileInfo, Verification,
    header::{Header, PREAMBLE_BYTES},
};
use crate::{Error, HashFilter, KeyType, raw::Table};

/// The maximum allocation before any of a table's bytes have been read.
const MAX_INITIAL_BYTES: u64 = 1 << 20;

/// How many times larger than the bytes read so far the next allocation may be.
const GROWTH_FACTOR: u64 = 8;

impl FileInfo {
    /// Reads and checks a header, and nothing after it.
    pub fn read_from(mut reader: impl Read) -> Result<Self, Error> {
        Self::read_header(&mut reader)
    }

    fn read_header(reader: &mut dyn Read) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        reader.take(PREAMBLE_BYTES as u64).read_to_end(&mut bytes)?;
        let rest = Header::decode_preamble(&bytes)?.1 - PREAMBLE_BYTES;
        reader.take(rest as u64).read_to_end(&mut bytes)?;
        Self::from_bytes(&bytes)
    }
}

/// Reads one filter, from a stream that is `length` bytes long if that is known.
pub(super) fn read(
    reader: &mut dyn Read,
    key_type: Option<KeyType>,
    length: Option<u64>,
) -> Result<HashFilter, Error> {
    let info = FileInfo::read_header(reader)?;
    let needed = info.file_bytes();
    length.map(|length| info.check_length(length)).transpose()?;
    info.into_filter(key_type, Verification::Full, &mut |range| {
        read_table(reader, range, length, needed)
    })
}

/// Reads the table that lies at `range` of a file whose header says it has `needed` bytes.
/// `length` is the file's true length, if that is known.
///
/// The table grows as its bytes arrive, so that a false size in a header cannot cause a large
/// allocation. The steps are counted back from the full size, which keeps the last copy small.
///
/// # Errors
///
/// [`Error::Truncated`] if the reader ends early, or its own error, or if memory runs out.
pub fn read_table(
    reader: &mut dyn Read,
    range: Range<u64>,
    length: Option<u64>,
    needed: u64,
) -> Result<Table, Error> {
    let first_step = length.unwrap_or(MAX_INITIAL_BYTES);
    let len = range.end - range.start;
    let mut table = Table::empty();
    loop {
        let filled = table.bytes().len() as u64;
        if filled == len {
            return Ok(table);
        }
        let mut step = len;
        while step > first_step.max(filled.saturating_mul(GROWTH_FACTOR)) {
            step = step.div_ceil(GROWTH_FACTOR);
        }
        table.grow(step)?;
        let mut unfilled = &mut table.bytes_mut()[filled as usize..];
        while !unfilled.is_empty() {
            match reader.read(unfilled) {
                Ok(0) => {
                    let found = range.start + step - unfilled.len() as u64;
                    return Err(Error::Truncated { needed, found });
                }
                Ok(read) => unfilled = &mut unfilled[read..],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
}
