//! The rate of a small table under double hashing, by building many of them.
//!
//! In such a table one probe meets several coincidences at once, and adding up their separate
//! effects can be wrong by a factor of two.

use super::sampler::{ProbeSampler, Rng};

/// Below this many coincidences per key, summing their separate effects is accurate.
const MIN_COINCIDENCES: f64 = 0.015;

/// The maximum number of bits or draws. A larger table takes too long to simulate.
const MAX_SIZE: u64 = 1 << 14;

/// The positions drawn for all the tables that share one bit of a [`BitSlice`]. Smaller tables vary
/// more, and this makes more of them.
const DRAWS: u64 = 1 << 13;

/// One bit position in each of [`TABLES`] tables, so that a probe tests all of them at once.
type BitSlice = [u64; TABLES / 64];
const TABLES: usize = 1024;

/// Returns the simulated rate, or `None` if the table is too large to need or allow simulation.
/// `independent` is the rate with independent positions.
pub(super) fn rate(sampler: &ProbeSampler, independent: f64, keys: u64) -> Option<f64> {
    let draws = keys.saturating_mul(sampler.hashes.into());
    if sampler.coincidences() < MIN_COINCIDENCES || draws.max(sampler.bits as u64) > MAX_SIZE {
        return None;
    }
    let repetitions = (DRAWS / draws.max(64)).max(1);
    // Enough for about 200,000 false positives.
    let rough_rate = independent + 0.1 / sampler.bits as f64;
    let probes = ((200.0 / rough_rate) as u64).clamp(1 << 15, 1 << 19) / repetitions;
    let rng = &mut Rng::default();
    let rates =
        (0..repetitions).map(|_| SimulatedTables::new(sampler, keys, rng).rate(probes, rng));
    Some((rates.sum::<f64>() / repetitions as f64).min(1.0))
}

struct SimulatedTables<'a> {
    sampler: &'a ProbeSampler,
    slices: Vec<BitSlice>,
}

impl<'a> SimulatedTables<'a> {
    fn new(sampler: &'a ProbeSampler, keys: u64, rng: &mut Rng) -> Self {
        let mut slices = vec![BitSlice::default(); sampler.bits as usize];
        for table in (0..TABLES).flat_map(|table| (0..keys).map(move |_| table)) {
            let digest = rng.digest();
            for round in 0..sampler.hashes {
                slices[sampler.locate(digest, round).0 as usize][table / 64] |= 1 << (table % 64);
            }
        }
        Self { sampler, slices }
    }

    /// Estimates the rate. Probes with a cycle are rare and often positive, so they are excluded
    /// from the random sample, and importance-sampled instead.
    fn rate(&self, probes: u64, rng: &mut Rng) -> f64 {
        let (sampler, forced_probes) = (self.sampler, probes / 4);
        let (mut plain, mut forced) = (0.0, 0.0);
        for _ in 0..probes {
            let digest = rng.digest();
            let positions = (0..sampler.rounds as u32).map(|round| sampler.locate(digest, round).0);
            let hit_rate = self.measure_hit_rate(positions);
            if hit_rate > 0.0 && !sampler.has_cycle(digest) {
                plain += hit_rate;
            }
        }
        for (weight, positions) in (0..forced_probes).filter_map(|_| sampler.force_cycle(rng)) {
            forced += weight * self.measure_hit_rate(positions);
        }
        plain / probes as f64 + sampler.coincidences() * forced / forced_probes as f64
    }

    /// Returns the fraction of the tables in which every one of `positions` is set.
    fn measure_hit_rate(&self, positions: impl IntoIterator<Item = i64>) -> f64 {
        let mut matches = BitSlice::default().map(|_| u64::MAX);
        for position in positions {
            let mut any = 0;
            for (matches, set) in matches.iter_mut().zip(&self.slices[position as usize]) {
                *matches &= set;
                any |= *matches;
            }
            if any == 0 {
                return 0.0;
            }
        }
        f64::from(matches.map(u64::count_ones).iter().sum::<u32>()) / TABLES as f64
    }
}
