//! Pushes and pulls filters of the RedisBloom module, for servers that have it.

use maybeset_foreign::{ForeignFilter, ForeignKey, Format};
use redis::ConnectionLike;

use crate::{Error, PushOptions, read_script::ReadScriptRunner, staging::stage_and_commit};

/// Loads a [`Format::RedisBloom`] filter under `name`, for the `BF.*` commands.
///
/// The filter appears atomically.
///
/// # Errors
///
/// If the filter has another format, `name` exists, or the server lacks the module or fails.
pub fn push<K: ForeignKey + ?Sized>(
    connection: &mut dyn ConnectionLike,
    name: impl AsRef<[u8]>,
    filter: &ForeignFilter<K>,
    options: PushOptions,
) -> Result<(), Error> {
    let chunks = filter.redis_chunks()?;
    let pushed = stage_and_commit(connection, name.as_ref(), options, |staged| {
        for (cursor, chunk) in &chunks {
            staged.write_chunk(include_str!("lua/stage_redisbloom.lua"), (cursor, &**chunk))?;
        }
        // A replica that was promoted during the push may lack chunks that the old primary
        // acknowledged.
        let stored = dump_filter(staged.connection, &staged.name)?.unwrap_or_default();
        let mut sent = chunks.iter().map(|(_, chunk)| &**chunk);
        let rest = sent.try_fold(&stored[..], <[u8]>::strip_prefix);
        rest.map(drop).ok_or(Error::Interrupted)
    });
    pushed.map_err(map_module_error)
}

/// Copies the RedisBloom filter that `name` holds, as an atomic snapshot.
///
/// # Errors
///
/// If `name` does not hold one, or the server fails.
pub fn pull<K: ForeignKey + ?Sized>(
    connection: &mut dyn ConnectionLike,
    name: impl AsRef<[u8]>,
) -> Result<ForeignFilter<K>, Error> {
    let dump = dump_filter(connection, name.as_ref()).map_err(map_module_error)?;
    let dump = dump.ok_or(Error::Missing)?;
    Ok(ForeignFilter::from_bytes(Format::RedisBloom, &dump)?)
}

fn dump_filter(connection: &mut dyn ConnectionLike, name: &[u8]) -> Result<Option<Vec<u8>>, Error> {
    let arguments = (include_str!("lua/dump_redisbloom.lua"), 1, name);
    let chunks: Option<Vec<Vec<u8>>> = ReadScriptRunner::default().run(connection, arguments)?;
    Ok(chunks.map(|chunks| chunks.concat()))
}

fn map_module_error(error: Error) -> Error {
    match error {
        Error::NotAFilter => Error::NotRedisBloom,
        // The part of the unknown-command message that Redis and Valkey share.
        Error::Redis(error) if error.to_string().contains("command called from") => {
            Error::NoBloomModule
        }
        other => other,
    }
}
