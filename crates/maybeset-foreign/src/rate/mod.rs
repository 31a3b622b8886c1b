//! The actual rate of a foreign geometry, which exceeds the textbook's in two cases: a large table
//! with a 32-bit index (`distribution`), and a small one with double hashing (`strides`).

mod distribution;
mod sampler;
mod simulated;
mod strides;
mod table;

use std::fmt;

pub(crate) use distribution::{NARROW_INDEX_RANGE, addressable_bits};
use maybeset::Spec;
use maybeset::sizing::{Grouped, textbook};
pub(crate) use table::TableModel;

use crate::{ForeignGeometry, formats::redisbloom::LinkSize};

/// The ratio of actual to requested rate above which a shortfall is reported. Each system's own
/// sizing is up to 1% high at common rates, because it rounds the hash count.
const TOLERANCE: f64 = 1.02;

/// Returns the probability of at least one of two independent events.
pub(crate) fn either(first: f64, second: f64) -> f64 {
    first + (1.0 - first) * second
}

impl ForeignGeometry {
    /// Returns the false-positive rate at capacity, averaged over sets of keys.
    pub fn rate(&self) -> f64 {
        self.rate_at(self.capacity())
    }

    /// Returns the false-positive rate after `keys` distinct keys, averaged over sets of keys.
    ///
    /// It models the exact index rule with an ideal hash function. Where double hashing matters, it
    /// integrates over a fixed sample, which is accurate to about 2% and takes up to 0.2 s. Guava's
    /// `mitz32` hashes integers non-uniformly, which adds about 10% to the rate of a table of a few
    /// hundred bits.
    pub fn rate_at(&self, keys: u64) -> f64 {
        let table_rate =
            |bits, hashes, keys| TableModel::new(self.variant, bits, hashes).rate(keys);
        let Some(mut link) = self.first_link else {
            return table_rate(self.bits(), self.hashes(), keys);
        };
        let (mut remaining, mut rate) = (keys as f64, 0.0);
        loop {
            // A key that is a false positive in an older link is not inserted.
            let (inserted, key_limit) = (remaining * (1.0 - rate), estimate_keys_to_fill(&link));
            remaining -= key_limit / (1.0 - rate);
            let held = inserted.min(key_limit).round() as u64;
            rate = either(rate, table_rate(link.bits, link.hashes, held));
            match self.growth().map(|expansion| link.next(expansion)) {
                Some(Ok(next)) if remaining >= 0.5 => link = next,
                _ => return rate,
            }
        }
    }

    /// Returns a [`Shortfall`] if the rate is more than 2% above that of `spec`.
    ///
    /// ```
    /// use maybeset::Spec;
    /// use maybeset_foreign::{ForeignGeometry, Format, Options};
    ///
    /// let spec = Spec::new(1_000, 1e-6)?;
    /// let spark = ForeignGeometry::for_rate(Format::Spark, spec, Options::default())?;
    /// assert!(spark.shortfall(spec).is_some_and(|shortfall| shortfall.rate() > 2e-6));
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    pub fn shortfall(&self, spec: Spec) -> Option<Shortfall> {
        let rate = self.rate_at(spec.capacity());
        (rate > spec.rate() * TOLERANCE).then_some(Shortfall {
            geometry: *self,
            spec,
            rate,
        })
    }
}

/// Returns the number of distinct keys that bring the count of `link` to its capacity. It exceeds
/// the capacity, since a key that is a false positive when inserted is not counted.
fn estimate_keys_to_fill(link: &LinkSize) -> f64 {
    const STEPS: u32 = 64;
    let step = link.capacity as f64 / f64::from(STEPS);
    (0..STEPS).fold(0.0, |keys, _| {
        let hit_rate = textbook::bloom_rate((keys + step / 2.0) as u64, link.bits, link.hashes);
        keys + step / (1.0 - hit_rate)
    })
}

/// An actual rate that exceeds the requested one. It displays as a sentence with both rates and the
/// cause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shortfall {
    geometry: ForeignGeometry,
    spec: Spec,
    rate: f64,
}

impl Shortfall {
    /// Returns the actual rate.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// Describes the cause that multiplies the rate by the largest factor.
    fn describe_cause(&self) -> &'static str {
        let (geometry, keys) = (&self.geometry, self.spec.capacity());
        let model = TableModel::new(geometry.variant, geometry.bits(), geometry.hashes());
        let (ideal, independent) = (model.ideal_rate(keys), model.independent_rate(keys));
        let narrow_index = distribution::describe_narrow_index(geometry.variant);
        let undersized = "its size and hash count fall short of that";
        let double_hashing = "double hashing limits a filter this small";
        let causes = [
            (ideal / self.spec.rate(), undersized),
            (independent / ideal, narrow_index.unwrap_or_default()),
            (self.rate / independent, double_hashing),
        ];
        let larger = |max: (f64, _), next: (f64, _)| if next.0 > max.0 { next } else { max };
        causes.into_iter().fold(causes[0], larger).1
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "this {} filter gives a rate of {} for {} keys, not the {} asked for: {}",
            self.geometry.format,
            format_rate(self.rate),
            Grouped(self.spec.capacity()),
            format_rate(self.spec.rate()),
            self.describe_cause(),
        )
    }
}

/// Formats `rate` to three significant digits.
fn format_rate(rate: f64) -> String {
    let rounded = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
    if rate < 1e-4 {
        format!("{:e}", rounded(rate))
    } else {
        format!("{}%", rounded(rate * 100.0))
    }
}
