//! The scalable Bloom filter: a chain of ever larger, ever stricter stages (Almeida, Baquero,
//! Preguiça and Hutchison, "Scalable Bloom filters", 2007).
//!
//! Each stage carries the hash floor of its own keys. Although all stages remix one hash, a member
//! lives in just one of them, so those floors add up to the floor of the whole.

use core::fmt;

use crate::display::Plural;
use crate::error::check_range;
use crate::hash_floor::Target;
use crate::model::{too_large, usable_bits};
use crate::models::blocked::ONE_SECTION_RATE;
use crate::probability::{power, union_probability};
use crate::search::find_minimum;
use crate::{BlockedGeometry, Error, Kind, MAX_BITS, Model, Request, Spec};

const GROWTH: u64 = 2;

/// The ratio between the rates of successive stages.
const TIGHTENING: f64 = 0.85;

/// The parameters of a scalable Bloom filter. Stage i is a blocked filter for 2^i times the initial
/// capacity at 0.15 × 0.85^i times the ceiling, so the rates of all stages sum to less than it.
///
/// The filter skips a key that some stage already answers "maybe" for. It adds a stage when it
/// inserts a certainly new key and the newest stage has counted its capacity of those.
///
/// Growth ends at the first [stage](Self::stage) that cannot be sized. For more keys than the
/// earlier stages hold, the methods here describe the filter with all of those full.
///
/// As a [`Model`], its capacity and bits are those of the first stage, and the rate it is sized
/// for is the ceiling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScalableGeometry {
    first: BlockedGeometry,
    ceiling: f64,
}

/// The state of a scalable filter after some inserts.
#[derive(Default)]
pub(crate) struct Growth {
    pub(crate) stages: u32,
    pub(crate) sections: u32,
    pub(crate) bits: u64,
    pub(crate) rate: f64,
    /// Why the stage that the remaining keys need cannot be sized.
    error: Option<Error>,
}

impl ScalableGeometry {
    /// Creates a filter whose first stage holds `initial_capacity` keys, 0 counting as 1, and whose
    /// mean rate never exceeds `rate`.
    ///
    /// # Errors
    ///
    /// If `rate` is not above 0 and below 1, or the first stage cannot be sized.
    pub fn new(initial_capacity: u64, rate: f64) -> Result<Self, Error> {
        Self::for_rate(Spec::new(initial_capacity, rate)?)
    }

    /// Creates a filter whose first stage was sized earlier, as a saved filter's was.
    ///
    /// # Errors
    ///
    /// If `rate` is not above 0 and below 1, or the stage is for no keys.
    #[doc(hidden)]
    pub fn with_first_stage(first: BlockedGeometry, rate: f64) -> Result<Self, Error> {
        check_range("the first stage's capacity", first.capacity(), 1..=MAX_BITS)?;
        let ceiling = Spec::new(first.capacity(), rate)?.rate();
        Ok(Self { first, ceiling })
    }

    /// Returns the requested rate, which the filter stays under however far it grows.
    pub const fn ceiling(&self) -> f64 {
        self.ceiling
    }

    /// Returns the geometry of a stage, counting from 0.
    ///
    /// # Errors
    ///
    /// If the stage's share of the ceiling is below the hash floor, or it would exceed
    /// [`MAX_BITS`].
    pub fn stage(&self, index: u32) -> Result<BlockedGeometry, Error> {
        match index {
            0 => Ok(self.first),
            _ => size_stage(self.capacity(), self.ceiling, index),
        }
    }

    /// Returns the bits in all stages once `keys` distinct keys have been inserted, in a typical
    /// filter.
    pub fn bits_at(&self, keys: u64) -> u64 {
        self.simulate_growth(keys).bits
    }

    /// Returns the number of stages once `keys` distinct keys have been inserted, in a typical
    /// filter. It is at least 1.
    pub fn stages_at(&self, keys: u64) -> u32 {
        self.simulate_growth(keys).stages
    }

    /// Calls [`Self::simulate_growth`], and fails if growth ends before `keys` keys.
    fn try_simulate_growth(&self, keys: u64) -> Result<Growth, Error> {
        let mut growth = self.simulate_growth(keys);
        match growth.error.take() {
            Some(error) => Err(error),
            None if growth.bits > MAX_BITS => Err(too_large::<Self>(keys)),
            None => Ok(growth),
        }
    }

    pub(crate) fn simulate_growth(&self, keys: u64) -> Growth {
        let mut growth = Growth::default();
        // The keys not yet accounted for, less those that the stages so far will match.
        let mut pending_keys = keys as f64;
        loop {
            let stage = match self.stage(growth.stages) {
                Ok(stage) => stage,
                Err(error) => {
                    growth.error = Some(error);
                    return growth;
                }
            };
            let stage_keys = pending_keys.min(count_inserts_until_full(&stage));
            let rate = interpolate_rate(&stage, stage_keys);
            growth.stages += 1;
            growth.sections += stage.sections();
            growth.bits = growth.bits.saturating_add(stage.bits());
            growth.rate = union_probability(growth.rate, rate);
            pending_keys = (pending_keys - stage_keys) * (1.0 - rate);
            if pending_keys < 0.5 {
                return growth;
            }
        }
    }

    /// Returns the geometry with the lowest ceiling that holds `keys` keys in at most `bits` bits.
    fn for_bits_at(initial_capacity: u64, keys: u64, bits: u64) -> Result<Self, Error> {
        let bits_for = |ceiling| {
            Ok(Self::new(initial_capacity, ceiling)?
                .try_simulate_growth(keys)?
                .bits)
        };
        let max_ceiling = 1.0f64.next_down();
        let bits = usable_bits(Self::KIND, keys, bits, bits_for(max_ceiling)?)?;
        let fits = |ceiling| bits_for(ceiling).is_ok_and(|needed: u64| needed <= bits);

        // The size falls as the ceiling rises, except where a stage drops to one section. Below
        // the first such step that fits, it can be bisected.
        let highest = (0..)
            .map(|index| ONE_SECTION_RATE / fraction_of_ceiling(index) * (1.0 - 2.0 * f64::EPSILON))
            .take_while(|&ceiling| ceiling < max_ceiling)
            .find(|&ceiling| fits(ceiling))
            .unwrap_or(max_ceiling);

        // Positive floats are ordered like their bit patterns.
        let patterns = Target::lowest_rate(1).to_bits()..=highest.to_bits();
        let lowest = find_minimum(patterns, 0.0, |pattern| fits(f64::from_bits(pattern)));
        Self::new(initial_capacity, lowest.map_or(highest, f64::from_bits))
    }
}

impl Model for ScalableGeometry {
    const KIND: Kind = Kind::Scalable;

    fn for_rate(spec: Spec) -> Result<Self, Error> {
        Ok(Self {
            first: size_stage(spec.capacity().max(1), spec.rate(), 0)?,
            ceiling: spec.rate(),
        })
    }

    /// Returns the geometry with the lowest ceiling whose first stage fits.
    fn for_bits(capacity: u64, bits: u64) -> Result<Self, Error> {
        Self::for_bits_at(capacity, capacity, bits)
    }

    fn for_rate_with(spec: Spec, options: &Request<'_>) -> Result<Self, Error> {
        Self::new(
            options.initial_capacity.unwrap_or(spec.capacity()),
            spec.rate(),
        )
    }

    fn for_bits_with(keys: u64, bits: u64, options: &Request<'_>) -> Result<Self, Error> {
        Self::for_bits_at(options.initial_capacity.unwrap_or(keys), keys, bits)
    }

    fn evaluate_at(&self, keys: u64) -> Result<(u64, f64, u32), Error> {
        let growth = self.try_simulate_growth(keys)?;
        Ok((growth.bits, growth.rate, growth.sections))
    }

    fn capacity(&self) -> u64 {
        self.first.capacity()
    }

    fn bits(&self) -> u64 {
        self.first.bits()
    }

    /// Returns the rate once `keys` distinct keys have been inserted, whether or not they were
    /// skipped.
    fn rate_at(&self, keys: u64) -> f64 {
        self.simulate_growth(keys).rate
    }
}

impl fmt::Display for ScalableGeometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = Plural(self.capacity(), "key");
        write!(f, "blocked stages that double from {keys}")
    }
}

fn fraction_of_ceiling(index: u32) -> f64 {
    (1.0 - TIGHTENING) * power(TIGHTENING, index)
}

/// Sizes one stage, and reports any error in terms of the whole filter.
fn size_stage(initial_capacity: u64, ceiling: f64, index: u32) -> Result<BlockedGeometry, Error> {
    let capacity = GROWTH
        .saturating_pow(index)
        .saturating_mul(initial_capacity);
    let keys = (capacity - initial_capacity).saturating_add(capacity);
    let too_large = too_large::<ScalableGeometry>(keys);
    let share = fraction_of_ceiling(index);
    let lowest = (Target::lowest_rate(capacity) / share).next_up();
    if capacity > MAX_BITS || lowest >= 1.0 {
        return Err(too_large);
    }
    if ceiling < lowest {
        let rate = ceiling;
        return Err(Error::BelowHashFloor { keys, rate, lowest });
    }
    BlockedGeometry::for_rate(Spec::new(capacity, ceiling * share)?).map_err(|_| too_large)
}

/// Returns how many keys reach a stage before it has counted its capacity.
///
/// A key that the stage already matches is not counted, but leaves it just as an insert would, so a
/// full stage is a little over capacity. That raises its rate by less than the stages' overlap
/// lowers the total, which therefore stays under the ceiling.
fn count_inserts_until_full(stage: &BlockedGeometry) -> f64 {
    let capacity = stage.capacity() as f64;
    let [quarter, half, three_quarters, full] =
        [0.25, 0.5, 0.75, 1.0].map(|share| interpolate_rate(stage, share * capacity));
    // Simpson's rule, less half a key because each key can collide only with the keys before it.
    let mean_rate = (4.0 * quarter + 2.0 * half + 4.0 * three_quarters + full) / 12.0;
    let uncounted = (capacity * mean_rate - full / 2.0).max(0.0);
    capacity + uncounted / (1.0 - full)
}

/// Returns the rate at an expected number of keys, which need not be whole.
fn interpolate_rate(stage: &BlockedGeometry, keys: f64) -> f64 {
    let whole = keys as u64;
    let (below, fraction) = (stage.rate_at(whole), keys - whole as f64);
    if fraction == 0.0 {
        return below;
    }
    below + fraction * (stage.rate_at(whole + 1) - below)
}
