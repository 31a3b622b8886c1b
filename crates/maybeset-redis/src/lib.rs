//! Bloom filters that many processes share through Redis or Valkey, on one server or a cluster.
//!
//! A filter is a plain string with the hashing and layout of [`maybeset`], so the server needs no
//! module.
//!
//! ```no_run
//! use maybeset::Spec;
//! use maybeset_redis::{Claim, Connection, RedisFilters};
//!
//! let mut redis = Connection::open("redis://127.0.0.1")?;
//! let shown = RedisFilters::<u64>::new(Spec::new(1_000, 0.01)?)?;
//!
//! match shown.at(&mut redis, "shown:alice").claim_first([31, 7, 12])? {
//!     Claim::Claimed(ad) => println!("show ad {ad}"),
//!     Claim::AllSeen => println!("nothing new to show"),
//!     Claim::Overfull(stats) => println!("the filter holds {} ads", stats.keys),
//! }
//! # Ok::<(), maybeset_redis::Error>(())
//! ```
//!
//! [`RedisFilters`] holds the parameters that all clients share, and returns a [`RedisFilter`] for
//! each Redis key. [`push`] and [`pull`] upload and download a whole filter, and [`redisbloom`]
//! does the same for servers that have that module.
//!
//! Every call can fail, so these filters do not implement [`maybeset::Lookup`]: a lost connection
//! is an [`Error`], never an answer. The `tls` feature adds `rediss://` URLs.

#![forbid(unsafe_code)]

mod capacity;
mod claim;
mod connection;
pub mod dynamic;
mod error;
mod expiry;
mod filter;
mod read_script;
pub mod redisbloom;
mod remote;
mod routing;
mod staging;
mod transfer;
mod value;

pub use claim::Claim;
pub use connection::{Connection, DEFAULT_TIMEOUT};
pub use error::Error;
pub use expiry::Expiry;
pub use filter::{RedisFilter, RedisFilters};
pub use redis;
pub use remote::RedisStats;
pub use staging::PushOptions;
pub use transfer::{Holding, identify, pull, push};
pub use value::{MAX_VALUE_BYTES, from_value};
