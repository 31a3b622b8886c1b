//! Pushes and pulls whole filters.

use maybeset::{
    AnyFilter, Key,
    interop::BitRule,
    raw::{Access, Cpu, bits},
};
use redis::ConnectionLike;

use crate::{
    Error, PushOptions, from_value,
    read_script::ReadScriptRunner,
    remote::fetch_value,
    staging::{StagedKey, stage_and_commit},
    value::{MAX_HEADER_BYTES, ValueLayout, check_length},
};

/// Writing a chunk of this size blocks the server for about a millisecond.
const CHUNK_BYTES: usize = 1 << 20;

/// Stores a `bloom`, `blocked` or `bit-array` filter under `name`, with its note. Open it there
/// with [`RedisFilters::existing`](crate::RedisFilters::existing).
///
/// The filter appears atomically.
///
/// # Errors
///
/// If the filter is of another kind or too large, `name` exists, or the server fails.
pub fn push<K: Key + ?Sized>(
    connection: &mut dyn ConnectionLike,
    name: impl AsRef<[u8]>,
    filter: &AnyFilter<K, impl Access>,
    options: PushOptions,
) -> Result<(), Error> {
    let key_type = if K::IS_DYNAMIC {
        filter.key_type().into_owned()
    } else {
        K::TYPE.to_name()?
    };
    let layout = ValueLayout::new(filter.geometry(), filter.hasher(), key_type)?;
    let (table, note) = (BitRule::table_of(filter)?, filter.note().as_bytes());
    check_length((layout.table_range().end + note.len()) as u64)?;
    stage_and_commit(connection, name.as_ref(), options, |staged| {
        stage_value(staged, &layout, table, note)
    })
}

fn stage_value(
    staged: &mut StagedKey<'_>,
    layout: &ValueLayout,
    table: &[u8],
    note: &[u8],
) -> Result<(), Error> {
    let (table_range, mut offset) = (layout.table_range(), 0);
    let parts = [&layout.header, table, note].map(|part| part.chunks(CHUNK_BYTES));
    for chunk in parts.into_iter().flatten() {
        let length = table_range.end + note.len();
        staged.write_chunk(include_str!("lua/stage.lua"), (length, offset, chunk))?;
        offset += chunk.len();
    }
    // A replica that was promoted during the push may lack chunks that the old primary
    // acknowledged.
    let set_bits: u64 = redis::cmd("BITCOUNT")
        .arg((&staged.name, table_range.start, table_range.end - 1))
        .query(staged.connection)?;
    (set_bits == bits::count_set(Cpu::detect(), table)).ok_or(Error::Interrupted)
}

/// Copies the filter that `name` holds, as an atomic snapshot.
///
/// # Errors
///
/// If `name` does not hold a filter of keys `K`, or the server fails.
pub fn pull<K: Key + ?Sized>(
    connection: &mut dyn ConnectionLike,
    name: impl AsRef<[u8]>,
) -> Result<AnyFilter<K>, Error> {
    from_value(&fetch_value(connection, name.as_ref())?)
}

/// The type of filter that a Redis key holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holding {
    /// A maybeset filter, for [`pull`].
    Filter {
        /// The name of its [key type](maybeset::KeyType), such as `int` or `text`.
        key_type: String,
    },
    /// A RedisBloom filter, for [`redisbloom::pull`](crate::redisbloom::pull).
    RedisBloom,
}

/// Returns the type of filter that `name` holds, without fetching it.
///
/// # Errors
///
/// If it holds none, or the server fails.
pub fn identify(
    connection: &mut dyn ConnectionLike,
    name: impl AsRef<[u8]>,
) -> Result<Holding, Error> {
    Ok(match read_prefix(connection, name.as_ref())? {
        ValuePrefix::String(prefix) => Holding::Filter {
            key_type: ValueLayout::decode(&prefix)?.key_type,
        },
        ValuePrefix::RedisBloom => Holding::RedisBloom,
    })
}

pub(crate) enum ValuePrefix {
    /// The first bytes of a string, which include any header.
    String(Vec<u8>),
    RedisBloom,
}

pub(crate) fn read_prefix(
    connection: &mut dyn ConnectionLike,
    name: &[u8],
) -> Result<ValuePrefix, Error> {
    let arguments = (include_str!("lua/prefix.lua"), 1, name, MAX_HEADER_BYTES);
    let (redis_type, prefix): (String, Vec<u8>) =
        ReadScriptRunner::default().run(connection, arguments)?;
    match &*redis_type {
        "string" => Ok(ValuePrefix::String(prefix)),
        "MBbloom--" => Ok(ValuePrefix::RedisBloom),
        "none" => Err(Error::Missing),
        _ => Err(Error::NotAFilter),
    }
}
