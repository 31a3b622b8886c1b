//! The header chunk of a RedisBloom dump. Its fields are little-endian, with no padding.
//!
//! | Part | Fields |
//! |---|---|
//! | The chain | key count (`u64`), link count, flags, expansion (`u32`) |
//! | Each link | bytes, bits, key count (`u64`), rate, bits per key (`f64`), hashes (`u32`), capacity (`u64`), a legacy power of two (`u8`) |

use super::*;
use crate::file::damaged;

const ANY_SIZE: u32 = 1;
const LEGACY_SIZING: u32 = 2;
const WIDE_HASH: u32 = 4;
const NON_SCALING: u32 = 8;

/// Each link halves the rate, and an `f64` below 1 can be halved at most 1,074 times.
const MAX_LINKS: u64 = 1_075;

const POWER_OF_TWO: ForeignError = ForeignError::Legacy("sized to a power of two");

pub(super) fn read_header(reader: &mut FileReader<'_>) -> Result<Header, Error> {
    let key_count = u64::from_le_bytes(reader.read_field()?);
    let mut read_u32 = || reader.read_field().map(u32::from_le_bytes);
    let (link_count, flags, expansion) = (read_u32()?, read_u32()?, read_u32()?);
    if flags > ANY_SIZE | LEGACY_SIZING | WIDE_HASH | NON_SCALING {
        return Err(reader.unknown("flags field", format_args!("{flags:#x}")));
    }
    FORMAT.check_range("link count", link_count.into(), MAX_LINKS)?;
    (flags & WIDE_HASH != 0).ok_or(ForeignError::Legacy("a 32-bit hash"))?;
    (flags & (ANY_SIZE | LEGACY_SIZING) == ANY_SIZE).ok_or(POWER_OF_TWO)?;
    let variant = if flags & NON_SCALING == 0 {
        FORMAT.check_range("expansion", expansion.into(), MAX_EXPANSION)?;
        Variant::Scaling
    } else {
        Variant::NonScaling
    };
    let links = Result::<Vec<_>, _>::from_iter((0..link_count).map(|_| read_link(reader)))?;
    if key_count != links.iter().map(|(_, key_count)| key_count).sum() {
        return Err(damaged("its count is not the sum of its links' counts"));
    }
    reader.check_length(links.iter().map(|(size, _)| size.bits / 8).sum())?;
    let geometry = create_geometry(variant, links[0].0, expansion);
    Ok(Header { geometry, links })
}

/// Reads a link's size and key count.
fn read_link(reader: &mut FileReader<'_>) -> Result<(LinkSize, u64), Error> {
    let mut read_u64 = || reader.read_field().map(u64::from_le_bytes);
    let (bytes, bits, keys) = (read_u64()?, read_u64()?, read_u64()?);
    let (rate, bits_per_key) = (f64::from_bits(read_u64()?), f64::from_bits(read_u64()?));
    let hashes = u32::from_le_bytes(reader.read_field()?);
    let capacity = u64::from_le_bytes(reader.read_field()?);
    (reader.read_field()? == [0]).ok_or(POWER_OF_TWO)?;
    let size = LinkSize {
        capacity,
        rate,
        bits_per_key,
        bits: FORMAT.check_bits(bits)?,
        hashes: FORMAT.check_hashes(hashes)?,
    };
    Err(damaged(if bytes.checked_mul(8) != Some(bits) {
        format!("a link has {bits} bits in {bytes} bytes")
    } else if !size.is_consistent() {
        "a link's size and hash count do not follow from its capacity and rate".into()
    } else if keys > bits {
        // Each counted key set at least one bit.
        format!("a link counts {keys} keys in {bits} bits")
    } else {
        return Ok((size, keys));
    }))
}

pub(super) fn write_header(Header { geometry, links }: &Header) -> Vec<u8> {
    let key_count: u64 = links.iter().map(|(_, key_count)| key_count).sum();
    let flags = ANY_SIZE | WIDE_HASH | geometry.growth().map_or(NON_SCALING, |_| 0);
    let fields = [links.len() as u32, flags, geometry.expansion].map(u32::to_le_bytes);
    let mut header = [&key_count.to_le_bytes(), fields.as_flattened()].concat();
    for &(size, key_count) in links {
        let (rate, bits_per_key) = (size.rate.to_bits(), size.bits_per_key.to_bits());
        let fields = [size.bits / 8, size.bits, key_count, rate, bits_per_key];
        header.extend(fields.map(u64::to_le_bytes).as_flattened());
        header.extend(size.hashes.to_le_bytes());
        header.extend(size.capacity.to_le_bytes());
        header.push(0);
    }
    header
}
