//! The classic Bloom filter: k bits per key, each drawn independently from all m.
//!
//! If X bits are set, the rate is E[(X/m)^k]. The textbook formula moves the expectation inside
//! the power, and so understates it (Bose et al., "On the false-positive rate of Bloom filters",
//! 2008).

use core::fmt;

use libm::{expm1, log1p, log2, pow};

use crate::display::Plural;
use crate::error::check_range;
use crate::estimate::FillModel;
use crate::hash_floor::Target;
use crate::model::{too_large, usable_bits};
use crate::probability::{NEGLIGIBLE, at_least_once, power, probability_per_trial};
use crate::search::Sizing;
use crate::{Error, Estimate, Kind, MAX_BITS, Model, Request, Spec, textbook, with_hash_floor};

/// The shape of a classic Bloom filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BloomGeometry {
    pub(crate) capacity: u64,
    bits: u64,
    hashes: u32,
}

impl BloomGeometry {
    /// The maximum number of hashes per key. More would serve only rates below the hash floor.
    pub const MAX_HASHES: u32 = 64;

    /// Creates a filter of exactly `bits` bits, of which each key sets `hashes`.
    ///
    /// # Errors
    ///
    /// If `bits` is not from 1 to [`MAX_BITS`], or `hashes` not from 1 to [`Self::MAX_HASHES`].
    pub fn new(capacity: u64, bits: u64, hashes: u32) -> Result<Self, Error> {
        check_range("the bit count", bits, 1..=MAX_BITS)?;
        Self::check_hashes(hashes)?;
        Ok(Self {
            capacity,
            bits,
            hashes,
        })
    }

    /// Returns the smallest geometry that meets `spec` with exactly `hashes` hashes.
    ///
    /// # Errors
    ///
    /// As for [`Model::for_rate`], or if `hashes` is not from 1 to [`Self::MAX_HASHES`].
    pub fn for_rate_with_hashes(spec: Spec, hashes: u32) -> Result<Self, Error> {
        Self::check_hashes(hashes)?;
        let target = Target::new(spec)?;
        let bits = BloomSizing(target)
            .find_min_units(hashes, MAX_BITS)
            .ok_or(too_large::<Self>(target.keys))?;
        Self::new(target.keys, bits, hashes)
    }

    /// Returns the number of bits a key sets, some of which may coincide.
    pub const fn hashes(&self) -> u32 {
        self.hashes
    }

    /// Returns the number of keys that would set `set_bits` bits, or `None` if the table is
    /// saturated.
    pub fn estimate_keys(&self, set_bits: u64) -> Option<Estimate> {
        FillModel::scattered(self.bits, self.hashes).estimate(set_bits)
    }

    pub(crate) fn check_hashes(hashes: u32) -> Result<(), Error> {
        check_range("the hash count", hashes, 1..=Self::MAX_HASHES)
    }
}

impl Model for BloomGeometry {
    const KIND: Kind = Kind::Bloom;

    fn for_rate(spec: Spec) -> Result<Self, Error> {
        let target = Target::new(spec)?;
        // With few keys the fill varies more, which favours fewer hashes than the textbook's.
        let keys = target.keys as f64;
        let initial_shape = (0.5 - log2(target.table_rate()) * keys / (keys + 1.0 / 3.0)) as u32;
        let (hashes, bits) = BloomSizing(target)
            .minimize_bits(1..=Self::MAX_HASHES, initial_shape)
            .ok_or(too_large::<Self>(target.keys))?;
        Self::new(target.keys, bits, hashes)
    }

    fn for_bits(capacity: u64, bits: u64) -> Result<Self, Error> {
        let bits = usable_bits(Self::KIND, capacity, bits, 1)?;
        let keys = capacity.max(1);
        let rate = |hashes| with_hash_floor(FilledTable::new(keys, bits, hashes).rate(), keys);

        // The exact rate falls and then rises with the hash count, and its low point is never
        // more than a rounding above the textbook's.
        let mut hashes = textbook::bloom_hashes(keys, bits).min(Self::MAX_HASHES - 1) + 1;
        let mut lowest = rate(hashes);
        while hashes > 1 {
            let with_one_fewer = rate(hashes - 1);
            if with_one_fewer > lowest {
                break;
            }
            (hashes, lowest) = (hashes - 1, with_one_fewer);
        }
        Self::new(capacity, bits, hashes)
    }

    fn for_rate_with(spec: Spec, options: &Request<'_>) -> Result<Self, Error> {
        match options.hashes {
            Some(hashes) => Self::for_rate_with_hashes(spec, hashes),
            None => Self::for_rate(spec),
        }
    }

    fn for_bits_with(keys: u64, bits: u64, options: &Request<'_>) -> Result<Self, Error> {
        let best = Self::for_bits(keys, bits)?;
        Self::new(keys, best.bits, options.hashes.unwrap_or(best.hashes))
    }

    fn capacity(&self) -> u64 {
        self.capacity
    }

    fn bits(&self) -> u64 {
        self.bits
    }

    fn rate_at(&self, keys: u64) -> f64 {
        with_hash_floor(FilledTable::new(keys, self.bits, self.hashes).rate(), keys)
    }
}

impl fmt::Display for BloomGeometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hashes = Plural(self.hashes.into(), "hash");
        write!(f, "{}, {hashes}", Plural(self.bits, "bit"))
    }
}

struct BloomSizing(Target);

impl Sizing for BloomSizing {
    fn unit_bits(_hashes: u32) -> u64 {
        1
    }

    fn guess(&self, hashes: u32) -> f64 {
        let hashes = f64::from(hashes);
        let fill = pow(self.0.table_rate(), 1.0 / hashes);
        // In a half-full table, the variance of the fill costs a ninth of a bit for each hash
        // after the first, whatever the size.
        1.0 / probability_per_trial(fill, hashes * self.0.keys as f64) + (hashes - 1.0) / 9.0
    }

    fn is_sufficient(&self, hashes: u32, bits: u64) -> bool {
        /// Covers the rounding errors of both ways to compute the rate.
        const ROUNDING: f64 = 1e-12;

        let table = FilledTable::new(self.0.keys, bits, hashes);
        if let Some((rate, error)) = table.approximate_rate() {
            let margin = rate * (error + ROUNDING);
            let is_met = self.0.is_met_by(rate + margin);
            if is_met == self.0.is_met_by(rate - margin) {
                return is_met;
            }
        }
        self.0.is_met_by(table.rate())
    }
}

/// A table with all its keys inserted.
struct FilledTable {
    bits: f64,
    hashes: u32,
    /// How many times a bit was picked and set.
    draws: f64,
    /// The expected fraction of set bits.
    fill: f64,
}

impl FilledTable {
    fn new(keys: u64, bits: u64, hashes: u32) -> Self {
        let (bits, draws) = (bits as f64, f64::from(hashes) * keys as f64);
        Self {
            bits,
            hashes,
            draws,
            fill: at_least_once(1.0 / bits, draws),
        }
    }

    fn rate(&self) -> f64 {
        if self.fill == 0.0 || self.fill == 1.0 {
            return self.fill;
        }
        match self.approximate_rate() {
            Some((rate, error)) if error < NEGLIGIBLE => rate.min(1.0),
            _ => self.summed_rate(),
        }
    }

    /// Returns the rate expanded about the mean of X as far as the variance, and a bound on its
    /// relative error. `None` for tables too small for the bound to hold.
    ///
    /// X is distributed as a sum of independent Bernoulli variables (Vatutin and Mikhailov, 1982),
    /// so its central moments are at most those of a Poisson variable of the same variance. That
    /// puts the omitted terms below exp(variance * (e^step - 1 - step)) - 1 - spread, which is
    /// below spread * (step + spread) while both are at most a half.
    fn approximate_rate(&self) -> Option<(f64, f64)> {
        let (bits, hashes) = (self.bits, f64::from(self.hashes));
        let (mean, clear) = (bits * self.fill, 1.0 - self.fill);
        let step = hashes / mean;
        if step > 0.5 {
            return None;
        }
        let others = bits - 1.0;
        let covariance = clear * clear * expm1(self.draws * log1p(-1.0 / (others * others)));
        let variance = (mean * clear + bits * others * covariance).max(0.0);
        let spread = variance * step * step / 2.0;
        let rate = power(self.fill, self.hashes) * (1.0 + spread * (hashes - 1.0) / hashes);
        (spread <= 0.5).then_some((rate, spread * (step + spread)))
    }

    /// Returns the exact rate, as a sum of positive terms.
    ///
    /// It considers a window of k bits that holds all of a probe's bits, and averages, over the
    /// binomial number of draws that land in the window, the probability that they cover the probe.
    fn summed_rate(&self) -> f64 {
        const STATES: usize = BloomGeometry::MAX_HASHES as usize + 2;
        let window = f64::from(self.hashes).min(self.bits);
        let width = window as usize;

        // clear[j] is the probability that j distinct bits of the probe are still clear.
        let mut clear = [0.0; STATES];
        clear[1] = 1.0;
        let one_bit = 1.0 / self.bits;
        for probed in 2..=self.hashes {
            for j in (1..=probed.min(width as u32)).rev() {
                let (repeats, j) = (f64::from(j) * one_bit, j as usize);
                clear[j] = clear[j] * repeats + clear[j - 1] * (1.0 - repeats + one_bit);
            }
        }

        let mut hits = [0.0; STATES];
        for (j, hit) in hits.iter_mut().enumerate().take(width + 1) {
            *hit = j as f64 / window;
        }

        // Both sums are kept in units of their newest binomial weight, since the first weights
        // can be too small for an f64.
        let odds_of_missing = (self.bits - window) / window;
        let (mut covered, mut total, mut window_draws) = (0.0, 1.0, 0.0);
        while window_draws < self.draws && covered * NEGLIGIBLE < 1.0 {
            for j in 0..=width {
                clear[j] = clear[j] * (1.0 - hits[j]) + clear[j + 1] * hits[j + 1];
            }
            let rescale = odds_of_missing * (window_draws + 1.0) / (self.draws - window_draws);
            covered = covered * rescale + clear[0];
            total = total * rescale + 1.0;
            window_draws += 1.0;
        }
        (covered / total).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::FilledTable;

    #[test]
    fn the_approximation_stays_within_its_error_bound() {
        for hashes in [1, 2, 3, 7, 13, 20, 40, 64] {
            for keys in [3, 10, 100, 1000, 100_000] {
                for tenths in [1, 5, 14, 30, 200] {
                    let table =
                        FilledTable::new(keys, keys * u64::from(hashes) * tenths / 10 + 2, hashes);
                    let Some((rate, error)) = table.approximate_rate() else {
                        assert!(keys < 1000);
                        continue;
                    };
                    let miss = (table.summed_rate() / rate - 1.0).abs();
                    assert!(miss <= error + 1e-13, "{keys} {hashes} {tenths}: {miss:e}");
                }
            }
        }
    }
}
