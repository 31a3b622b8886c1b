//! Reads header fields and tables from a stream, and checks the stream's length.

use std::fmt::Display;
use std::io::{self, Read};

use maybeset::raw::{Table, bits};
use maybeset::{Error, interop::read_table, sizing::Grouped};

use super::{Header, damaged};
use crate::{ForeignError, ForeignGeometry, Format, Variant, body::Body};

pub(crate) struct FileReader<'r> {
    format: Format,
    stream: &'r mut dyn Read,
    offset: u64,
    /// The actual length, if it is known.
    length: Option<u64>,
    /// The length that the header specifies.
    needed: u64,
}

impl<'r> FileReader<'r> {
    pub(super) fn new(format: Format, stream: &'r mut dyn Read, length: Option<u64>) -> Self {
        Self {
            format,
            stream,
            offset: 0,
            length,
            needed: 0,
        }
    }

    pub(super) fn read_header(&mut self) -> Result<Header, Error> {
        (self.format.definition().read_header)(self)
    }

    pub(super) fn read_filter(&mut self) -> Result<(ForeignGeometry, Body), Error> {
        let header = self.read_header()?;
        let body = Body::new(&header, &mut |bits| self.read_table(bits))?;
        Ok((header.geometry, body))
    }

    pub(crate) fn read_field<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut field = [0; N];
        let needed = self.offset + N as u64;
        self.offset += io::copy(&mut self.stream.take(N as u64), &mut &mut field[..])?;
        let found = self.offset;
        (found == needed).ok_or(Error::Truncated { needed, found })?;
        Ok(field)
    }

    pub(crate) fn read_java_int(&mut self) -> Result<i32, Error> {
        self.read_field().map(i32::from_be_bytes)
    }

    /// Reads the table size that ends a JVM format's header, and returns the whole header.
    pub(crate) fn read_size(&mut self, variant: Variant, hashes: i32) -> Result<Header, Error> {
        let (format, hashes) = (self.format, self.format.check_hashes(hashes)?);
        let units = i64::from(self.read_java_int()?);
        let bits = format.check_bits(units * format.definition().unit_bits as i64)?;
        self.check_length(bits.div_ceil(8))?;
        Ok(ForeignGeometry::for_table(format, variant, bits, hashes).into())
    }

    /// Returns the error for a header `field` whose `value` the format does not define.
    pub(crate) fn unknown(&self, field: &str, value: impl Display) -> Error {
        let (format, reason) = (self.format, format!("its {field} would be {value}"));
        ForeignError::NotThisFormat { format, reason }.into()
    }

    /// Checks that exactly `table_bytes` bytes follow the header, if the length is known.
    pub(crate) fn check_length(&mut self, table_bytes: u64) -> Result<(), Error> {
        let needed = self.offset + table_bytes;
        self.needed = needed;
        match self.length {
            Some(found) if found < needed => Err(Error::Truncated { needed, found }),
            Some(found) if found > needed => Err(self.trailing_bytes_error()),
            _ => Ok(()),
        }
    }

    pub(super) fn check_end(&mut self) -> Result<(), Error> {
        let extra_bytes = io::copy(&mut self.stream.take(1), &mut io::sink())?;
        (extra_bytes == 0).ok_or_else(|| self.trailing_bytes_error())
    }

    /// Hadoop's counting and retouched filters have the plain filter's header, and get this error.
    fn trailing_bytes_error(&self) -> Error {
        let needed = Grouped(self.needed);
        damaged(format!(
            "it is longer than the {needed} bytes that its header specifies"
        ))
    }

    /// Reads a table of `bits` bits, and pads it with zero bits to whole words.
    fn read_table(&mut self, bits: u64) -> Result<Table, Error> {
        let (stored, padded) = (bits.div_ceil(8), bits::table_bytes(bits));
        let padding = padded - stored;
        let mut stream = self.stream.take(stored).chain(io::repeat(0).take(padding));
        let range = self.offset..self.offset + padded;
        let mut result = read_table(&mut stream, range, self.length, self.needed);
        match &mut result {
            Ok(table) => table.bytes_mut()[stored as usize - 1] &= u8::MAX >> (8 * stored - bits),
            Err(Error::Truncated { found, .. }) => *found -= padding,
            Err(_) => {}
        }
        self.offset += stored;
        result
    }
}
