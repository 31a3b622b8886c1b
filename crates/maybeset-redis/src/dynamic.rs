//! Copies a [`DynFilter`] into Redis and back, whichever format it has.

use maybeset_dynamic::{DynFilter, KeyType};
use redis::ConnectionLike;

use crate::{
    Error, Holding, PushOptions, redisbloom,
    remote::fetch_value,
    value::{ValueLayout, copy_hash_filter},
};

/// Stores `filter` under `name`, with [`push`](crate::push) or [`redisbloom::push`].
///
/// # Errors
///
/// As those calls.
pub fn push(
    connection: &mut dyn ConnectionLike,
    name: &[u8],
    filter: &DynFilter,
    options: PushOptions,
) -> Result<(), Error> {
    match (filter.as_native(), filter.as_foreign()) {
        (Some(native), _) => crate::push(connection, name, native, options),
        (_, Some(foreign)) => redisbloom::push(connection, name, foreign, options),
        (None, None) => push(connection, name, &filter.try_clone()?, options),
    }
}

/// Copies the filter that `name` holds. A RedisBloom filter is given text keys.
///
/// # Errors
///
/// As [`pull`](crate::pull) and [`redisbloom::pull`], or if the key type is not a [`KeyType`].
pub fn pull(connection: &mut dyn ConnectionLike, name: &[u8]) -> Result<DynFilter, Error> {
    Ok(match crate::identify(connection, name)? {
        Holding::Filter { .. } => {
            let value = fetch_value(connection, name)?;
            let filter = copy_hash_filter(&ValueLayout::decode(&value)?, &value)?;
            DynFilter::from_native(filter, None)?
        }
        Holding::RedisBloom => {
            DynFilter::from_foreign(redisbloom::pull(connection, name)?, KeyType::Text)
        }
    })
}
