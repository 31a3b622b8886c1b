//! Operations on one stored filter, by key hash.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use maybeset::{AnyFilter, Filter, Hashed, Lookup, Stats, interop::BitRule};
use redis::{ConnectionLike, FromRedisValue, RedisError, Value};

use crate::{
    Claim, Error,
    capacity::CapacityCheck,
    expiry::TtlPolicy,
    read_script::ReadScriptRunner,
    staging::generate_temporary_name,
    value::{MAX_HEADER_BYTES, ValueLayout},
};

/// Scripts are sent whole, which costs microseconds and never needs a second round trip.
enum Script {
    Read(&'static str),
    Write(&'static str),
}

macro_rules! script {
    (read $path:literal) => {
        Script::Read(concat!(include_str!("lua/guard.lua"), include_str!($path)))
    };
    (write $path:literal) => {
        Script::Write(concat!(
            include_str!("lua/permissions.lua"),
            include_str!("lua/guard.lua"),
            include_str!("lua/write.lua"),
            include_str!($path)
        ))
    };
}

/// Transferring this many table bytes costs about as much as one `GETBIT` or `SETBIT` in a script.
const BYTES_PER_PROBE: usize = 64;
/// Transferring this many table bytes costs about as much as starting a script.
const BYTES_PER_SCRIPT: usize = 4096;

/// The header fixes the key type, so local filters take hashes with an arbitrary key type.
type AnyHash = Hashed<u64>;

/// The state of a filter in Redis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RedisStats {
    /// Its size, estimated count and current false-positive rate.
    pub filter: Stats,
    /// The fraction of its bits that are set. It is about a half in a `bloom` filter at capacity.
    pub fill: f64,
    /// Its remaining TTL, if it exists and has a time to live.
    pub expires_in: Option<Duration>,
}

/// The parameters of a family of filters, and the values cached for it.
#[derive(Clone, Debug)]
pub(crate) struct FilterConfig {
    pub(crate) layout: ValueLayout,
    pub(crate) ttl_policy: TtlPolicy,
    pub(crate) must_exist: bool,
    /// Computed by the first claim.
    pub(crate) capacity_check: OnceLock<CapacityCheck>,
    pub(crate) read_runner: Arc<ReadScriptRunner>,
}

pub(crate) struct RemoteFilter<'a> {
    pub(crate) connection: &'a mut dyn ConnectionLike,
    pub(crate) name: &'a [u8],
    pub(crate) config: &'a FilterConfig,
}

impl RemoteFilter<'_> {
    /// Inserts `hashes` bit by bit, and returns whether any was certainly new.
    pub(crate) fn insert(&mut self, hashes: &[u64]) -> Result<bool, Error> {
        let offsets = self.config.layout.encode_offsets(hashes);
        self.run_script(script!(write "lua/insert.lua"), None, &offsets, &[])
    }

    pub(crate) fn insert_many(&mut self, hashes: &[u64]) -> Result<(), Error> {
        let layout = &self.config.layout;
        if BYTES_PER_PROBE * layout.count_probes(hashes.len())
            < layout.table_range().len() + BYTES_PER_SCRIPT
        {
            return self.insert(hashes).map(drop);
        }
        let mut batch = AnyFilter::<AnyHash>::with_geometry(layout.rule.geometry(), layout.hasher)?;
        (batch.as_filter()?.insert_many(hashes)).map_err(maybeset::Error::from)?;
        let (scratch, table) = (
            generate_temporary_name(self.name),
            BitRule::table_of(&batch)?,
        );
        match self.run_script(script!(write "lua/merge.lua"), Some(&scratch), table, &[]) {
            Err(error) if error.is_slot_migrating() => {
                self.run_script(script!(write "lua/merge_in_place.lua"), None, table, &[])
            }
            result => result,
        }
    }

    /// Returns whether fetching the filter costs no more than querying `key_count` keys in a
    /// script.
    pub(crate) fn is_fetch_cheaper(&self, key_count: usize) -> bool {
        let layout = &self.config.layout;
        layout.table_range().len()
            <= BYTES_PER_PROBE * layout.count_probes(key_count) + BYTES_PER_SCRIPT
    }

    pub(crate) fn contains_many(&mut self, hashes: &[u64]) -> Result<Vec<bool>, Error> {
        let layout = &self.config.layout;
        if !self.is_fetch_cheaper(hashes.len()) {
            let hits: Vec<u8> = self.run_script(
                script!(read "lua/contains.lua"),
                None,
                &layout.encode_offsets(hashes),
                &[],
            )?;
            return Ok(hits.iter().map(|&hit| hit == b'1').collect());
        }
        let mut hits = vec![false; hashes.len()];
        match fetch_value(self.connection, self.name) {
            Err(Error::Missing) if !self.config.must_exist => {}
            value => (layout.view_filter::<AnyHash>(&value?)?).contains_many(hashes, &mut hits),
        }
        Ok(hits)
    }

    /// Records the first of `hashes` that is certainly new, unless the filter is overfull, and
    /// returns its index.
    pub(crate) fn claim(&mut self, hashes: &[u64]) -> Result<Claim<usize>, Error> {
        let (rule, offsets) = (
            &self.config.layout.rule,
            self.config.layout.encode_offsets(hashes),
        );
        let check = (self.config.capacity_check).get_or_init(|| CapacityCheck::new(rule));
        let script = script!(write "lua/claim.lua");
        Ok(
            match self.run_script(script, None, &offsets, &check.prefix_limits)? {
                (Some(index), _) => Claim::Claimed(index),
                (None, Some(set_bits)) => Claim::Overfull(check.estimate_stats(rule, set_bits)),
                (None, None) => Claim::AllSeen,
            },
        )
    }

    pub(crate) fn stats(&mut self) -> Result<RedisStats, Error> {
        let (set_bits, ttl_ms): (u64, i64) =
            self.run_script(script!(read "lua/stats.lua"), None, &[], &[])?;
        let filter = self.config.layout.rule.stats(set_bits);
        Ok(RedisStats {
            filter,
            fill: set_bits as f64 / filter.bits as f64,
            expires_in: u64::try_from(ttl_ms).ok().map(Duration::from_millis),
        })
    }

    fn run_script<T: FromRedisValue>(
        &mut self,
        script: Script,
        scratch: Option<&[u8]>,
        data: &[u8],
        prefix_limits: &[(u64, u64)],
    ) -> Result<T, Error> {
        let (layout, ttl_policy) = (&self.config.layout, self.config.ttl_policy);
        let arguments = (
            (1 + usize::from(scratch.is_some()), self.name, scratch),
            (
                &layout.header,
                layout.table_range().end,
                self.config.must_exist,
            ),
            (ttl_policy.milliseconds, ttl_policy.renewed_by_writes),
            (layout.rule.hashes(), data, MAX_HEADER_BYTES, prefix_limits),
        );
        let (status, value): (String, Value) = match script {
            Script::Read(source) => {
                (self.config.read_runner).run(self.connection, (source, arguments))
            }
            Script::Write(source) => redis::cmd("EVAL")
                .arg((source, arguments))
                .query(self.connection),
        }?;
        match (&*status, value) {
            ("ok", value) => Ok(T::from_redis_value(value).map_err(RedisError::from)?),
            ("mismatch", Value::BulkString(prefix)) => Err(layout.diagnose_mismatch(&prefix)),
            _ => Err(Error::Missing),
        }
    }
}

/// Returns the whole string under `name`.
pub(crate) fn fetch_value(
    connection: &mut dyn ConnectionLike,
    name: &[u8],
) -> Result<Vec<u8>, Error> {
    let value: Option<Vec<u8>> = redis::cmd("GET").arg(name).query(connection)?;
    value.ok_or(Error::Missing)
}
