//! The time to live (TTL) of a filter.

use std::time::Duration;

use crate::Error;

const MIN_TTL: Duration = Duration::from_millis(1);
const MAX_TTL: Duration = Duration::from_secs(100 * 366 * 24 * 60 * 60);

/// When the server deletes a filter, with all its keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expiry {
    /// No time to live is set. An existing one is unchanged.
    #[default]
    Never,
    /// This long after the latest insert or claim, successful or not, so that only idle filters
    /// expire.
    AfterLastWrite(Duration),
    /// This long after the first insert or claim that finds no time to live, regardless of later
    /// writes.
    AfterCreation(Duration),
}

/// An [`Expiry`] as script arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TtlPolicy {
    /// Zero for none.
    pub(crate) milliseconds: u64,
    pub(crate) renewed_by_writes: bool,
}

impl TryFrom<Expiry> for TtlPolicy {
    type Error = Error;

    fn try_from(expiry: Expiry) -> Result<Self, Error> {
        let ttl = match expiry {
            Expiry::Never => None,
            Expiry::AfterLastWrite(ttl) | Expiry::AfterCreation(ttl) => Some(ttl),
        };
        Ok(Self {
            milliseconds: validate_ttl(ttl)?,
            renewed_by_writes: matches!(expiry, Expiry::AfterLastWrite(_)),
        })
    }
}

/// Returns `ttl` in milliseconds, or 0 for `None`. The range is checked here because Redis deletes
/// a key whose TTL is 0, and does not roll back a script's writes when it rejects a TTL as too
/// long.
pub(crate) fn validate_ttl(ttl: Option<Duration>) -> Result<u64, Error> {
    match ttl {
        None => Ok(0),
        Some(ttl) if (MIN_TTL..=MAX_TTL).contains(&ttl) => Ok(ttl.as_millis() as u64),
        Some(ttl) => Err(Error::TimeToLive(ttl)),
    }
}
