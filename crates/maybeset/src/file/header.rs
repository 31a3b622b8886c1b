//! The bytes before the tables. This is the only module that knows bincode.

use alloc::{string::String, vec::Vec};

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64;

use super::{HeaderCodec, TableCodec, damaged};
use crate::{
    Error, KeyHasher, Kind,
    kinds::{AnyLayout, dispatch},
};

/// The first byte is not ASCII, so no text file starts this way.
const MAGIC: [u8; 8] = *b"\x89MAYBSET";

/// The hash functions of `crate::hash`.
const HASH: u32 = 1;

/// The magic, the version and the header's length.
pub(super) const PREAMBLE_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 8;

/// The header is padded to a multiple of this, which aligns a mapped table to a cache line.
const ALIGNMENT: usize = 64;
const MAX_BYTES: usize = 1 << 20;

const ENCODING: bincode::config::Configuration<
    bincode::config::LittleEndian,
    bincode::config::Fixint,
    bincode::config::Limit<MAX_BYTES>,
> = bincode::config::legacy().with_limit();

/// A validated header.
#[derive(Clone, Debug)]
pub(super) struct Header {
    pub(super) hasher: KeyHasher,
    pub(super) table_checksum: u64,
    pub(super) layout: AnyLayout,
    pub(super) key_type: String,
    pub(super) note: String,
}

/// Reads fields from the front of `bytes`, and advances it.
pub(crate) fn read_fields<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, Error> {
    let (fields, len) = bincode::serde::decode_from_slice(bytes, ENCODING)
        .map_err(|_| damaged("the header has a malformed field"))?;
    *bytes = &bytes[len..];
    Ok(fields)
}

fn encode_fields(fields: impl Serialize) -> Result<Vec<u8>, Error> {
    bincode::serde::encode_to_vec(fields, ENCODING).map_err(damaged)
}

/// Returns the highest format version that this release reads.
fn find_latest_version() -> u32 {
    let versions = Kind::ALL.map(|kind| kind.capabilities().format_version);
    versions.into_iter().fold(1, u32::max)
}

impl Header {
    pub(super) fn geometry(&self) -> crate::Geometry {
        dispatch!(AnyLayout, &self.layout, layout => layout.to_geometry())
    }

    /// Returns the lowest format version that can express this header.
    fn min_version(&self) -> u32 {
        self.geometry().kind().capabilities().format_version
    }

    pub(super) fn encode(&self) -> Result<Vec<u8>, Error> {
        let (seed, tag) = (self.hasher.seed(), self.layout.tag());
        let fields = [
            encode_fields((HASH, seed, self.table_checksum, tag))?,
            dispatch!(AnyLayout, &self.layout, layout => encode_fields(layout.to_fields()))?,
            encode_fields((&self.key_type, &self.note))?,
        ]
        .concat();
        let len = (PREAMBLE_BYTES + fields.len() + CHECKSUM_BYTES).next_multiple_of(ALIGNMENT);
        if len > MAX_BYTES {
            return Err(Error::NoteTooLong {
                bytes: len,
                limit: MAX_BYTES,
            });
        }
        let mut bytes = [
            &MAGIC[..],
            &self.min_version().to_le_bytes(),
            &(len as u32).to_le_bytes(),
            &fields,
        ]
        .concat();
        bytes.resize(len - CHECKSUM_BYTES, 0);
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Returns the format version and header length in the first [`PREAMBLE_BYTES`] of `bytes`.
    pub(super) fn decode_preamble(bytes: &[u8]) -> Result<(u32, usize), Error> {
        if bytes
            .iter()
            .zip(&MAGIC)
            .any(|(found, expected)| found != expected)
        {
            return Err(Error::NotAFilter);
        }
        let fields = get_prefix(bytes, PREAMBLE_BYTES)?.as_chunks().0;
        let (version, len) = (
            u32::from_le_bytes(fields[2]),
            u32::from_le_bytes(fields[3]) as usize,
        );
        check_known("format version", version, find_latest_version())?;
        if !(ALIGNMENT..=MAX_BYTES).contains(&len) || len % ALIGNMENT != 0 {
            return Err(damaged(format_args!(
                "its header length must be a multiple of {ALIGNMENT} from {ALIGNMENT} to {MAX_BYTES}, not {len}"
            )));
        }
        Ok((version, len))
    }

    /// Returns the header that `bytes` start with, and its length.
    pub(super) fn decode(bytes: &[u8]) -> Result<(Self, usize), Error> {
        let (version, len) = Self::decode_preamble(bytes)?;
        let (covered, checksum) = get_prefix(bytes, len)?.split_at(len - CHECKSUM_BYTES);
        if checksum != xxh3_64(covered).to_le_bytes() {
            return Err(damaged("the header does not match its checksum"));
        }
        let fields = &mut &covered[PREAMBLE_BYTES..];
        let (hash, seed, table_checksum, tag) = read_fields(fields)?;
        check_known("hash function", hash, HASH)?;
        let layout = AnyLayout::decode(tag, fields).map_err(|error| match error {
            Error::Sizing(error) => damaged(error),
            other => other,
        })?;
        let (key_type, note) = read_fields(fields)?;
        let header = Self {
            hasher: KeyHasher::new(seed),
            table_checksum,
            layout,
            key_type,
            note,
        };
        if version < header.min_version() {
            return Err(damaged(format_args!(
                "format version {version} has no kind {tag}"
            )));
        }
        Ok((header, len))
    }
}

fn get_prefix(bytes: &[u8], len: usize) -> Result<&[u8], Error> {
    bytes.get(..len).ok_or(Error::Truncated {
        needed: len as u64,
        found: bytes.len() as u64,
    })
}

fn check_known(field: &'static str, found: u32, known: u32) -> Result<(), Error> {
    match found {
        0 => Err(damaged(format_args!("its {field} is 0"))),
        _ if found > known => Err(Error::Newer {
            field,
            found,
            known,
        }),
        _ => Ok(()),
    }
}
