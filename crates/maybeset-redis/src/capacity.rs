//! Translates [`Stats::is_overfull`] into limits on set bits, which a script tests with `BITCOUNT`.
//!
//! The check keeps no state, so it holds for any number of clients. Hashing spreads keys uniformly,
//! so a prefix of a large table is a random sample of it, and bounds the cost of the check.

use maybeset::{Stats, interop::BitRule};

/// For each sample: its set bits in a filter at the limit, and the standard deviations that are
/// added to its share of the limit.
///
/// The small samples only accept a filter that is far below the limit. The last one replaces the
/// exact count, so its margin is positive: it rejects no filter within the limit, and every filter
/// that is 1/32 above it.
const SAMPLES: [(u32, f64); 3] = [(1 << 14, -6.0), (1 << 17, -6.0), (1 << 20, 4.0)];

/// A sample is used only if the table is at least this many times as long.
const MIN_TABLE_TO_SAMPLE_RATIO: u64 = 4;

/// A key sets up to 8 bits in one block, which multiplies a sample's variance by at most 8.
const MAX_VARIANCE_FACTOR: f64 = 8.0;

/// A filter is overfull if every prefix of its table has more set bits than that prefix allows.
#[derive(Clone, Debug)]
pub(crate) struct CapacityCheck {
    /// Pairs of a length in bytes and a maximum count of set bits, by increasing length.
    pub(crate) prefix_limits: Vec<(u64, u64)>,
}

impl CapacityCheck {
    pub(crate) fn new(rule: &BitRule) -> Self {
        let (max_set_bits, table_bytes) = (find_max_set_bits(rule), rule.table_bytes());
        let max_fill = max_set_bits as f64 / rule.geometry().bits() as f64;
        let mut prefix_limits = Vec::new();
        for (set_bits, deviations) in SAMPLES {
            let byte_count = (f64::from(set_bits) / max_fill / 8.0) as u64;
            if byte_count > table_bytes / MIN_TABLE_TO_SAMPLE_RATIO {
                prefix_limits.push((table_bytes, max_set_bits));
                break;
            }
            let mean = 8.0 * byte_count as f64 * max_fill;
            let deviation = (MAX_VARIANCE_FACTOR * mean * (1.0 - max_fill)).sqrt();
            prefix_limits.push((byte_count, (mean + deviations * deviation) as u64));
        }
        Self { prefix_limits }
    }

    /// Returns the stats of a filter that has `set_bits` set bits in the longest prefix.
    pub(crate) fn estimate_stats(&self, rule: &BitRule, set_bits: u64) -> Stats {
        let (byte_count, _) = self.prefix_limits[self.prefix_limits.len() - 1];
        rule.stats(set_bits * rule.table_bytes() / byte_count)
    }
}

/// Returns the greatest count of set bits at which a filter with `rule` is not overfull.
fn find_max_set_bits(rule: &BitRule) -> u64 {
    let (mut accepted, mut rejected) = (0, rule.geometry().bits());
    while rejected - accepted > 1 {
        let middle = accepted.midpoint(rejected);
        if rule.stats(middle).is_overfull() {
            rejected = middle;
        } else {
            accepted = middle;
        }
    }
    accepted
}
