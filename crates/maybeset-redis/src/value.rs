//! The string that holds a filter: a header, the table, then the note. `docs/format.md` specifies
//! it.

use std::{fmt::Display, ops::Range};

use maybeset::{
    AnyFilter, Geometry, Key, KeyHasher, Kind, ReadOnly,
    interop::BitRule,
    raw::Table,
    sizing::{BitArrayGeometry, BlockedGeometry, BloomGeometry},
};
use serde::{Deserialize, Serialize};

use crate::Error;

/// The longest string that Redis holds, which bounds a filter with its header and note.
pub const MAX_VALUE_BYTES: u64 = 512 << 20;

/// A prefix of this length contains the header of any value.
pub(crate) const MAX_HEADER_BYTES: usize = 4096;

const MAGIC: [u8; 8] = *b"\x89MAYBRED";
const VERSION: u16 = 1;

/// A kind's code is its index.
const KINDS: [Kind; 3] = [Kind::BitArray, Kind::Bloom, Kind::Blocked];

const ENCODING: bincode::config::Configuration<
    bincode::config::LittleEndian,
    bincode::config::Fixint,
    bincode::config::Limit<MAX_HEADER_BYTES>,
> = bincode::config::legacy().with_limit();

/// The order of these fields is the format.
#[derive(Serialize, Deserialize)]
struct Header {
    magic: [u8; 8],
    version: u16,
    kind: u16,
    hashes: u32,
    seed: u64,
    capacity: u64,
    bits: u64,
    key_type: String,
}

/// The parameters that determine the offsets of a key's bits in a value.
#[derive(Clone, Debug)]
pub(crate) struct ValueLayout {
    pub(crate) rule: BitRule,
    pub(crate) hasher: KeyHasher,
    pub(crate) key_type: String,
    /// Two layouts are equal if their headers are, which a script can check.
    pub(crate) header: Vec<u8>,
}

impl ValueLayout {
    pub(crate) fn new(
        geometry: Geometry,
        hasher: KeyHasher,
        key_type: String,
    ) -> Result<Self, Error> {
        let rule = BitRule::new(geometry)?;
        let header = Header {
            magic: MAGIC,
            version: VERSION,
            kind: (KINDS.iter().position(|&kind| kind == geometry.kind()))
                .expect("each kind with a bit rule has a code") as u16,
            hashes: rule.hashes(),
            seed: hasher.seed(),
            capacity: geometry.capacity(),
            bits: geometry.bits(),
            key_type,
        };
        let layout = Self {
            rule,
            hasher,
            header: bincode::serde::encode_to_vec(&header, ENCODING)
                .map_err(build_damaged_error)?,
            key_type: header.key_type,
        };
        if layout.header.len() > MAX_HEADER_BYTES {
            return Err(Error::Filter(maybeset::Error::Unsupported {
                kind: geometry.kind().name(),
                operation: "be stored in Redis with a key type name of this length",
            }));
        }
        check_length(layout.header.len() as u64 + rule.table_bytes())?;
        Ok(layout)
    }

    /// Decodes the layout of the value that starts with `bytes`.
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let after_magic = bytes.strip_prefix(&MAGIC).ok_or(Error::NotAFilter)?;
        if let Some(found) = after_magic.first_chunk().copied().map(u16::from_le_bytes)
            && found > VERSION
        {
            return Err(Error::Filter(maybeset::Error::Newer {
                field: "format version",
                found: found.into(),
                known: VERSION.into(),
            }));
        }
        let (header, _): (Header, _) = bincode::serde::borrow_decode_from_slice(bytes, ENCODING)
            .map_err(|_| build_damaged_error("its header is truncated or malformed"))?;
        let layout = Self::new(
            header.geometry()?,
            KeyHasher::new(header.seed),
            header.key_type,
        )?;
        if !bytes.starts_with(&layout.header) {
            return Err(build_damaged_error("its header is inconsistent"));
        }
        Ok(layout)
    }

    /// As [`decode`](Self::decode), for a value that must hold keys of type `K`.
    pub(crate) fn decode_for<K: Key + ?Sized>(bytes: &[u8]) -> Result<Self, Error> {
        let layout = Self::decode(bytes)?;
        check_equal("key type", &layout.key_type, &K::TYPE.to_name()?)?;
        Ok(layout)
    }

    /// Returns the byte range of the table in the value.
    pub(crate) fn table_range(&self) -> Range<usize> {
        self.header.len()..self.header.len() + self.rule.table_bytes() as usize
    }

    /// Returns the `SETBIT` offsets of each of `hashes`, as little-endian `u32`.
    pub(crate) fn encode_offsets(&self, hashes: &[u64]) -> Vec<u8> {
        let start = 8 * self.header.len() as u64;
        let mut offsets = Vec::with_capacity(4 * self.count_probes(hashes.len()));
        for &hash in hashes {
            // Redis numbers a byte's bits from the most significant, and the table from the least.
            let write = |bit: u64| offsets.extend((((start + bit) ^ 7) as u32).to_le_bytes());
            self.rule.for_each_bit(hash, write);
        }
        offsets
    }

    /// Returns the number of bit probes for `key_count` keys.
    pub(crate) fn count_probes(&self, key_count: usize) -> usize {
        key_count * self.rule.hashes() as usize
    }

    /// Borrows the filter in a whole `value`, which must have this layout.
    pub(crate) fn view_filter<'a, K: Key + ?Sized>(
        &self,
        value: &'a [u8],
    ) -> Result<AnyFilter<K, ReadOnly<'a>>, Error> {
        match value.get(self.table_range()) {
            Some(table) if value.starts_with(&self.header) => {
                Ok(self.rule.filter(self.hasher, Table::borrowed(table))?)
            }
            _ => Err(self.diagnose_mismatch(value)),
        }
    }

    /// Returns the error for a value that starts with `bytes` and failed the header or length
    /// check.
    pub(crate) fn diagnose_mismatch(&self, bytes: &[u8]) -> Error {
        let compare = || {
            let stored = Self::decode(bytes)?;
            let (actual, expected) = (stored.rule.geometry(), self.rule.geometry());
            check_equal("key type", &stored.key_type, &self.key_type)?;
            check_equal("kind", actual.kind(), expected.kind())?;
            check_equal("capacity", actual.capacity(), expected.capacity())?;
            check_equal("bits", actual.bits(), expected.bits())?;
            check_equal("hashes", stored.rule.hashes(), self.rule.hashes())?;
            check_equal("seed", stored.hasher.seed(), self.hasher.seed())
        };
        (compare().err()).unwrap_or_else(|| build_damaged_error("its table is truncated"))
    }
}

impl Header {
    fn geometry(&self) -> Result<Geometry, Error> {
        let (capacity, bits, hashes) = (self.capacity, self.bits, self.hashes);
        let geometry = match KINDS.get(usize::from(self.kind)) {
            Some(Kind::BitArray) => BitArrayGeometry::new(capacity, bits).map(Geometry::from),
            Some(Kind::Bloom) => BloomGeometry::new(capacity, bits, hashes).map(Geometry::from),
            Some(Kind::Blocked) => {
                let sections = (hashes / BlockedGeometry::HASHES_PER_SECTION).max(1);
                let blocks = bits / BlockedGeometry::BLOCK_BITS / u64::from(sections);
                BlockedGeometry::new(capacity, sections, blocks).map(Geometry::from)
            }
            _ => {
                return Err(build_damaged_error(format_args!(
                    "its kind is {}",
                    self.kind
                )));
            }
        };
        geometry.map_err(build_damaged_error)
    }
}

/// Copies the filter out of `value`, a whole Redis string.
///
/// # Errors
///
/// If the value is not a filter, is damaged, or holds another type of key.
pub fn from_value<K: Key + ?Sized>(value: &[u8]) -> Result<AnyFilter<K>, Error> {
    let layout = ValueLayout::decode_for::<K>(value)?;
    Ok(copy_hash_filter(&layout, value)?.into_typed()?)
}

/// Copies the filter out of a `value` that has `layout`, whatever its key type.
pub(crate) fn copy_hash_filter(
    layout: &ValueLayout,
    value: &[u8],
) -> Result<maybeset::HashFilter, Error> {
    let mut filter = layout
        .view_filter::<maybeset::DynKey>(value)?
        .try_to_owned()?;
    filter.set_key_type(&layout.key_type);
    let note = str::from_utf8(&value[layout.table_range().end..]);
    filter.set_note(note.map_err(|_| build_damaged_error("its note is not UTF-8"))?);
    Ok(filter)
}

pub(crate) fn check_length(bytes: u64) -> Result<(), Error> {
    if bytes > MAX_VALUE_BYTES {
        return Err(Error::TooLarge { bytes });
    }
    Ok(())
}

fn check_equal<T: PartialEq + Display>(
    property: &'static str,
    stored: T,
    ours: T,
) -> Result<(), Error> {
    if stored == ours {
        return Ok(());
    }
    Err(Error::Unlike {
        property,
        stored: stored.to_string(),
        ours: ours.to_string(),
    })
}

fn build_damaged_error(reason: impl Display) -> Error {
    Error::Damaged(reason.to_string())
}
