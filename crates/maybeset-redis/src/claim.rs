//! Selects and records the first candidate that is not in a filter.

use maybeset::Stats;

use crate::{Error, remote::RemoteFilter};

/// The number of candidates in the first script call. It grows after each call that claims none.
const INITIAL_BATCH_SIZE: usize = 4;
const BATCH_GROWTH_FACTOR: usize = 4;
/// Bounds the time for which one script blocks the server.
const MAX_BATCH_SIZE: usize = 1024;

/// The result of [`claim_first`](crate::RedisFilter::claim_first).
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub enum Claim<T> {
    /// This candidate had certainly not been seen. It is now recorded, and no other client gets it.
    Claimed(T),
    /// Every candidate has been seen, or is a false positive at about the requested rate.
    AllSeen,
    /// The filter [is overfull](Stats::is_overfull), so no candidate was recorded. The stats give
    /// the current false-positive rate. For a large filter they are estimated from a sample.
    Overfull(Stats),
}

impl<T> Claim<T> {
    /// Returns the candidate, if one was claimed.
    pub fn claimed(self) -> Option<T> {
        match self {
            Self::Claimed(candidate) => Some(candidate),
            Self::AllSeen | Self::Overfull(_) => None,
        }
    }
}

/// Records the first of `hashes` that is not in the filter, and returns its index. Bits are never
/// cleared, so a candidate in a fetched copy can be skipped. Any other may have been claimed since
/// the fetch, so only a script can claim it.
pub(crate) fn claim_first(
    remote: &mut RemoteFilter<'_>,
    hashes: &[u64],
) -> Result<Claim<usize>, Error> {
    // Empty until the filter is fetched.
    let mut seen = Vec::new();
    let (mut next_index, mut batch_size) = (0, INITIAL_BATCH_SIZE);
    loop {
        let fits_one_batch = hashes.len() - next_index <= batch_size;
        if seen.is_empty() && !fits_one_batch && remote.is_fetch_cheaper(batch_size) {
            seen = remote.contains_many(hashes)?;
        }
        let mut unseen = (next_index..hashes.len()).filter(|&index| seen.get(index) != Some(&true));
        let batch = Vec::from_iter(unseen.by_ref().take(batch_size));
        // An empty batch is sent too: the script checks the capacity and renews the TTL.
        match remote.claim(&Vec::from_iter(batch.iter().map(|&index| hashes[index])))? {
            Claim::Claimed(index) => return Ok(Claim::Claimed(batch[index])),
            Claim::AllSeen if unseen.next().is_some() => {}
            outcome => return Ok(outcome),
        }
        next_index = batch[batch.len() - 1] + 1;
        batch_size = MAX_BATCH_SIZE.min(batch_size * BATCH_GROWTH_FACTOR);
    }
}
