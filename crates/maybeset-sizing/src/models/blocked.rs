//! The split-block Bloom filter: a key sets one bit in each lane of one block of each section.
//!
//! Blocks fill unevenly, and the fullest ones give most of the false positives. The model averages
//! over the binomial number of keys in a block (Putze, Sanders and Singler, "Cache-, hash- and
//! space-efficient Bloom filters", 2007). Sections are independent, so their rates multiply.

use core::fmt;

use libm::{exp, log1p, log10, pow, sqrt};

use crate::display::Plural;
use crate::error::check_range;
use crate::estimate::FillModel;
use crate::hash_floor::Target;
use crate::model::{too_large, usable_bits};
use crate::probability::{NEGLIGIBLE, at_least_once, power, union_probability};
use crate::search::Sizing;
use crate::{Error, Estimate, Kind, MAX_BITS, Model, Spec, with_hash_floor};

const LANES: u32 = 8;
const LANE_BITS: f64 = 32.0;
pub(crate) const BLOCK_BITS: u64 = LANES as u64 * LANE_BITS as u64;

/// The probability that a key misses a given bit of its block.
const MISS: f64 = 1.0 - 1.0 / LANE_BITS;

/// The bits a key sets in a block follow from 32 bits of its hash.
const PATTERNS: f64 = (1u64 << 32) as f64;

/// From this rate up, a second section would save too little space to justify its cache miss.
pub(crate) const ONE_SECTION_RATE: f64 = 1e-3;

/// The shape of a blocked Bloom filter: equal sections of 256-bit blocks, each of eight 32-bit
/// lanes. A key touches one block in every section.
///
/// Sizing gives one section at rates of 0.1% and above, and below that the count that needs the
/// fewest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockedGeometry {
    pub(crate) capacity: u64,
    sections: u32,
    blocks_per_section: u64,
}

impl BlockedGeometry {
    /// The maximum number of sections, which is the maximum number of blocks a key touches.
    pub const MAX_SECTIONS: u32 = 8;

    /// The size of a block.
    pub const BLOCK_BITS: u64 = BLOCK_BITS;

    /// The bits that a key sets in each section.
    pub const HASHES_PER_SECTION: u32 = LANES;

    /// Creates a filter of `sections` times `blocks_per_section` blocks.
    ///
    /// # Errors
    ///
    /// If `sections` is not from 1 to [`Self::MAX_SECTIONS`], there are no blocks, or the table
    /// would exceed [`MAX_BITS`].
    pub fn new(capacity: u64, sections: u32, blocks_per_section: u64) -> Result<Self, Error> {
        check_range("the section count", sections, 1..=Self::MAX_SECTIONS)?;
        let max = MAX_BITS / BlockedSizing::unit_bits(sections);
        check_range("the block count of a section", blocks_per_section, 1..=max)?;
        Ok(Self {
            capacity,
            sections,
            blocks_per_section,
        })
    }

    /// Returns the number of sections.
    pub const fn sections(&self) -> u32 {
        self.sections
    }

    /// Returns the number of 256-bit blocks in each section.
    pub const fn blocks_per_section(&self) -> u64 {
        self.blocks_per_section
    }

    /// Returns the number of keys that would set `set_bits` bits, or `None` if the table is
    /// saturated.
    pub fn estimate_keys(&self, set_bits: u64) -> Option<Estimate> {
        let fill_model = FillModel {
            bits: self.bits(),
            hashes: self.hashes(),
            log_stays_clear: log1p(-1.0 / (LANE_BITS * self.blocks_per_section as f64)),
            clustering: f64::from(LANES - 1) / (2.0 * LANE_BITS),
        };
        fill_model.estimate(set_bits)
    }

    pub(crate) const fn hashes(&self) -> u32 {
        LANES * self.sections
    }
}

impl Model for BlockedGeometry {
    const KIND: Kind = Kind::Blocked;

    fn for_rate(spec: Spec) -> Result<Self, Error> {
        let target = Target::new(spec)?;
        let max_sections = if spec.rate() >= ONE_SECTION_RATE {
            1
        } else {
            Self::MAX_SECTIONS
        };
        // A section makes the best use of its bits at a rate near 1%.
        let initial_shape = (0.5 - log10(target.table_rate()) / 2.0) as u32;
        let (sections, blocks) = BlockedSizing(target)
            .minimize_bits(1..=max_sections, initial_shape)
            .ok_or(too_large::<Self>(target.keys))?;
        Self::new(target.keys, sections, blocks)
    }

    /// Returns the best geometry in `bits` bits, with several sections only for a rate below 0.1%.
    fn for_bits(capacity: u64, bits: u64) -> Result<Self, Error> {
        let blocks = usable_bits(Self::KIND, capacity, bits, BLOCK_BITS)? / BLOCK_BITS;
        let keys = capacity.max(1);
        let mut best = Self::new(capacity, 1, blocks)?;
        let mut rate_bound = best.rate_at(keys).min(ONE_SECTION_RATE);
        for sections in 2..=blocks.min(Self::MAX_SECTIONS.into()) {
            let split = Self::new(capacity, sections as u32, blocks / sections)?;
            let rate = split.rate_at(keys);
            if rate < rate_bound {
                (best, rate_bound) = (split, rate);
            }
        }
        Ok(best)
    }

    fn capacity(&self) -> u64 {
        self.capacity
    }

    fn bits(&self) -> u64 {
        self.blocks_per_section * BlockedSizing::unit_bits(self.sections)
    }

    fn rate_at(&self, keys: u64) -> f64 {
        let section = section_rate(keys as f64, self.blocks_per_section as f64);
        with_hash_floor(power(section, self.sections), keys)
    }
}

impl fmt::Display for BlockedGeometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.sections > 1 {
            write!(f, "{} sections of ", self.sections)?;
        }
        let blocks = Plural(self.blocks_per_section, "block");
        write!(f, "{blocks} of {BLOCK_BITS} bits")
    }
}

struct BlockedSizing(Target);

impl Sizing for BlockedSizing {
    fn unit_bits(sections: u32) -> u64 {
        BLOCK_BITS * u64::from(sections)
    }

    fn guess(&self, sections: u32) -> f64 {
        /// The approximate factor by which each iteration reduces the error.
        const GAIN: f64 = 512.0;

        let keys = self.0.keys as f64;
        let target_load = approximate_load(pow(self.0.table_rate(), 1.0 / f64::from(sections)));
        let mut blocks = keys / target_load;
        // The approximation errs by nearly the same factor at nearby rates, so measuring it against
        // the exact rate cancels most of the error.
        let mut error = blocks.min(MAX_BITS as f64) / GAIN;
        while error > 1.0 {
            blocks *= approximate_load(section_rate(keys, blocks.max(2.0))) / target_load;
            error /= GAIN;
        }
        blocks
    }

    fn is_sufficient(&self, sections: u32, blocks: u64) -> bool {
        let section = section_rate(self.0.keys as f64, blocks as f64);
        self.0.is_met_by(power(section, sections))
    }
}

/// Returns the approximate mean number of keys per block at which one section has this rate: the
/// load of evenly filled blocks, corrected to second order for the variance of the load.
fn approximate_load(rate: f64) -> f64 {
    let fill = sqrt(sqrt(sqrt(rate))).min(1.0 - f64::EPSILON);
    let (lanes, decay) = (f64::from(LANES), -log1p(-1.0 / LANE_BITS));
    let even_load = -log1p(-fill) / decay;
    even_load / (1.0 + decay * (lanes - 1.0 - lanes * fill) / (2.0 * fill))
}

fn section_rate(keys: f64, blocks: f64) -> f64 {
    /// The sum lengthens with the load, while the closed form loses digits as the rate falls.
    const CLOSED_FORM_LOAD: f64 = 32.0;

    let load = keys / blocks;
    let all_lanes_hit = if blocks == 1.0 {
        power(at_least_once(1.0 / LANE_BITS, keys), LANES)
    } else if load < CLOSED_FORM_LOAD {
        summed_over_loads(keys, blocks)
    } else {
        summed_over_lanes(keys, blocks)
    };
    let same_pattern = (load / PATTERNS).min(1.0);
    union_probability(all_lanes_hit, same_pattern)
}

/// Averages the rate of a block with j keys over the binomial distribution of j.
fn summed_over_loads(keys: f64, blocks: f64) -> f64 {
    let odds = 1.0 / (blocks - 1.0);
    let mut weight = exp(keys * log1p(-1.0 / blocks));
    let (mut rate, mut clear, mut block_keys) = (0.0, 1.0, 0.0);
    while weight > rate * NEGLIGIBLE {
        weight *= odds * (keys - block_keys) / (block_keys + 1.0);
        block_keys += 1.0;
        clear *= MISS;
        rate += weight * power(1.0 - clear, LANES);
    }
    rate
}

/// Returns the same average in closed form, by inclusion and exclusion over the lanes that miss.
fn summed_over_lanes(keys: f64, blocks: f64) -> f64 {
    let (mut rate, mut signed_ways, mut all_missed) = (1.0, 1.0, 1.0);
    for missing in 1..=LANES {
        signed_ways *= -f64::from(LANES + 1 - missing);
        signed_ways /= f64::from(missing);
        all_missed *= MISS;
        rate += signed_ways * exp(keys * log1p((all_missed - 1.0) / blocks));
    }
    rate
}
