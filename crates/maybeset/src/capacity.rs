//! The capacity check, which the command line, Python and Redis all apply.

use maybeset_sizing::Estimate;

use crate::{Basis, Count, Error, Stats};

/// An [inferred](Basis::Inferred) capacity comes from a rounded hash count, so a filter may hold
/// this many times as many keys.
const INFERRED_CAPACITY_MARGIN: f64 = 1.5;

/// The standard deviations by which an estimated count must exceed the limit.
const MIN_EXCESS_DEVIATIONS: f64 = 6.0;

/// A check reads the whole table, so a filter at its limit is checked only this many times per
/// `limit` inserts.
const CHECKS_PER_LIMIT: f64 = 32.0;

impl Stats {
    /// Returns whether the filter holds more keys than its capacity, beyond doubt: an exact count
    /// exceeds it at all, or an estimated count by six standard deviations. An
    /// [inferred](Basis::Inferred) capacity counts 1.5 times, and a filter that grows is never
    /// overfull.
    pub fn is_overfull(&self) -> bool {
        self.compute_headroom() < 0.0
    }

    /// Returns by how much the key count can rise before the filter is overfull.
    fn compute_headroom(&self) -> f64 {
        self.key_limit()
            .map_or(f64::INFINITY, |limit| match self.keys {
                Count::Exact(keys) => limit - keys as f64,
                // The deviation that matters is that of a filter at its limit. It grows faster than
                // the count, so scaling it by limit / keys overestimates it. This solves
                // keys - limit = 6 * deviation * limit / keys for keys.
                Count::Estimated(Estimate { keys, deviation }) => {
                    let discriminant = limit * (limit + 4.0 * MIN_EXCESS_DEVIATIONS * deviation);
                    (limit + libm::sqrt(discriminant)) / 2.0 - keys
                }
                Count::Saturated => -1.0,
            })
    }

    fn key_limit(&self) -> Option<f64> {
        match self.basis {
            Basis::Sized => Some(self.capacity as f64),
            Basis::Inferred => Some(INFERRED_CAPACITY_MARGIN * self.capacity as f64),
            Basis::Growing => None,
        }
    }
}

/// Applies [`Stats::is_overfull`] to a stream of inserts, and seldom reads the table to do so.
/// Replace the monitor after any other change that can add keys, such as a union.
///
/// ```
/// use maybeset::{BlockedBloom, CapacityMonitor, Filter, Lookup, Spec};
///
/// let mut filter = BlockedBloom::<u64>::new(Spec::new(1_000, 0.01)?)?;
/// let mut monitor = CapacityMonitor::default();
/// let overfull_at = (0..100_000).find(|&key| {
///     filter.insert(key).unwrap();
///     monitor.record_inserts(1);
///     monitor.is_check_due() && monitor.check(|| filter.stats()).is_err()
/// });
/// assert!((1_000..1_300).contains(&overfull_at.unwrap()));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct CapacityMonitor {
    /// The inserts since the stats were last computed.
    insert_count: u64,
    /// Fewer inserts than this cannot have overfilled the filter.
    safe_insert_count: u64,
    check_interval: u64,
}

impl CapacityMonitor {
    /// Creates the monitor of an empty filter, which reads no table for the first `capacity`
    /// inserts. The default monitor suits a filter with any keys, and reads it at the first check.
    pub fn for_empty_filter(capacity: u64) -> Self {
        let safe_insert_count = capacity.saturating_add(1);
        Self {
            insert_count: 0,
            safe_insert_count,
            check_interval: safe_insert_count,
        }
    }

    /// Records that `count` keys were inserted.
    #[inline]
    pub fn record_inserts(&mut self, count: u64) {
        self.insert_count += count;
    }

    /// Returns whether a stream of inserts should call [`check`](Self::check) now. Near the
    /// capacity, that is after every 1/32 of it.
    #[inline]
    pub fn is_check_due(&self) -> bool {
        self.insert_count >= self.check_interval
    }

    /// Checks the capacity. It calls `compute_stats` only if the inserts since the last such call
    /// could have overfilled the filter.
    ///
    /// # Errors
    ///
    /// [`Error::Overfull`]. Every later call then checks again.
    pub fn check(&mut self, compute_stats: impl FnOnce() -> Stats) -> Result<(), Error> {
        if self.insert_count < self.safe_insert_count {
            return Ok(());
        }
        let stats = compute_stats();
        *self = Self::default();
        (!stats.is_overfull()).ok_or_else(|| Error::Overfull {
            stats: stats.into(),
        })?;
        let (headroom, limit) = (stats.compute_headroom(), stats.key_limit().unwrap_or(0.0));
        // An insert raises an estimate by 1 on average, and by about 2 if all its bits were clear.
        // The constant covers a few inserts into a denser table.
        self.safe_insert_count = match stats.keys {
            Count::Exact(_) => headroom + 1.0,
            Count::Estimated(_) | Count::Saturated => (headroom - 8.0) / 2.0,
        } as u64;
        self.check_interval = match stats.keys {
            Count::Exact(_) => self.safe_insert_count,
            _ => self
                .safe_insert_count
                .max((limit / CHECKS_PER_LIMIT) as u64),
        };
        Ok(())
    }
}
