//! The error type.

use std::time::Duration;

use maybeset::sizing::Grouped;
use redis::RedisError;

use crate::MAX_VALUE_BYTES;

/// Why a call failed. None of these changes the keys that a filter holds, except that a write whose
/// [reply was lost](Self::Redis) may have been applied completely.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The URL cannot be used. The message never repeats it, since it may hold a password.
    #[error("the Redis URL is not valid: {0}")]
    Url(String),

    /// A filter could not be used as a [`DynFilter`](maybeset_dynamic::DynFilter).
    #[error(transparent)]
    Dynamic(#[from] maybeset_dynamic::Error),

    /// No connection could be made.
    #[error("cannot connect to {address}: {cause}")]
    Connect {
        /// The host and port, or the socket's path.
        address: String,
        /// The underlying error.
        cause: RedisError,
    },

    /// A timeout, a connection failure, or an error reply from the server.
    #[error("{}", describe_redis_error(.0))]
    Redis(RedisError),

    /// The Redis key holds a value that is not a filter of this crate.
    #[error("the Redis key holds something other than a maybeset filter")]
    NotAFilter,

    /// The Redis key holds a value that is not a RedisBloom filter.
    #[error("the Redis key holds something other than a RedisBloom filter")]
    NotRedisBloom,

    /// The stored filter differs from this client's in geometry, seed or key type.
    #[error("the filter in Redis differs in {property}: it has {stored}, and this client {ours}")]
    Unlike {
        /// The first difference found.
        property: &'static str,
        /// Its value in Redis.
        stored: String,
        /// Its value in this client.
        ours: String,
    },

    /// Another writer has truncated or overwritten the stored filter.
    #[error("the filter in Redis is damaged: {0}")]
    Damaged(String),

    /// The Redis key does not exist, and the call requires a filter.
    #[error("the Redis key does not exist: it was never pushed, or has expired or been evicted")]
    Missing,

    /// The destination key of a push exists, and `replace` is not set.
    #[error("the Redis key already exists")]
    Exists,

    /// Part of a push was lost to eviction, expiry or a failover before it was complete.
    #[error("the server lost part of the filter while it was being pushed; push it again")]
    Interrupted,

    /// The server lacks RedisBloom's dump commands.
    #[error("the server does not have the RedisBloom module; a maybeset filter needs none")]
    NoBloomModule,

    /// The filter is longer than a Redis string can be.
    #[error(
        "the filter needs {} bytes, and a Redis string holds at most {}; \
         raise the false-positive rate, or shard the keys across several filters",
        Grouped(*bytes), Grouped(MAX_VALUE_BYTES)
    )]
    TooLarge {
        /// The required length of the string.
        bytes: u64,
    },

    /// The time to live is out of range.
    #[error("a time to live is from 1 millisecond to 100 years, not {0:?}")]
    TimeToLive(Duration),

    /// The filter cannot be created, or its kind cannot be stored in Redis.
    #[error(transparent)]
    Filter(#[from] maybeset::Error),
}

impl Error {
    /// Returns whether a cluster rejected a multi-key command, without running it, because its slot
    /// is migrating. That lasts until the migration ends, so the caller resends a single-key form.
    pub(crate) fn is_slot_migrating(&self) -> bool {
        matches!(self, Self::Redis(error) if error.code() == Some("TRYAGAIN"))
    }
}

fn describe_redis_error(error: &RedisError) -> String {
    // The wording of an ACL error inside a script depends on the server's version.
    let acl_phrases = [
        "no permissions",
        "No permissions",
        "user executing the script",
    ];
    let detail = error.detail().unwrap_or_default();
    if error.is_timeout() {
        "Redis did not answer in time".into()
    } else if error.is_io_error() {
        format!("the connection to Redis failed: {error}")
    } else if acl_phrases.iter().any(|phrase| detail.contains(phrase)) {
        format!("Redis denied access: {error}; grant the user the ACL rules in docs/redis.md")
    } else {
        format!("Redis refused the request: {error}")
    }
}

impl From<RedisError> for Error {
    fn from(error: RedisError) -> Self {
        // Before Redis 7, a script's error only quotes the command's.
        if error.to_string().contains("WRONGTYPE") {
            Self::NotAFilter
        } else {
            Self::Redis(error)
        }
    }
}

impl From<maybeset::sizing::Error> for Error {
    fn from(error: maybeset::sizing::Error) -> Self {
        Self::Filter(error.into())
    }
}
