//! A filter's parameters, and the steps that the formats' sizing rules share.

use std::fmt;

use maybeset::sizing::{BloomGeometry, Grouped, Model, textbook};
use maybeset::{Basis, Error, Spec};

use crate::{ForeignError, Format, Variant, formats::redisbloom::LinkSize, rate::addressable_bits};

/// A filter's parameters other than its size. The default is valid for every format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// By default, the system's own default, except in Spark: there it is [`Variant::V1`], which
    /// every Spark reads, unless there is a seed or the filter has more than 2^31 bits.
    pub variant: Option<Variant>,
    /// The hash count. By default, the system's choice. RedisBloom allows no other.
    pub hashes: Option<u32>,
    /// The seed of a Spark V2 filter: 32 bits, signed or not. Other filters have none, and take 0.
    pub seed: i64,
    /// The capacity ratio between consecutive links of a RedisBloom filter. By default, 2.
    pub expansion: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            variant: None,
            hashes: None,
            seed: 0,
            expansion: 2,
        }
    }
}

impl From<Variant> for Options {
    fn from(variant: Variant) -> Self {
        Self {
            variant: Some(variant),
            ..Self::default()
        }
    }
}

/// The parameters of a [`ForeignFilter`](crate::ForeignFilter). For RedisBloom, the sizes are those
/// of the first link.
///
/// ```
/// use maybeset::Spec;
/// use maybeset_foreign::{ForeignGeometry, Format, Options};
///
/// let spec = Spec::new(1_000_000, 0.01)?;
/// let guava = ForeignGeometry::for_rate(Format::Guava, spec, Options::default())?;
/// assert_eq!((guava.bits(), guava.hashes()), (9_585_088, 7));
/// assert!(guava.shortfall(spec).is_none());
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ForeignGeometry {
    pub(crate) format: Format,
    pub(crate) variant: Variant,
    pub(crate) seed: i32,
    pub(crate) capacity: u64,
    pub(crate) basis: Basis,
    pub(crate) bits: u64,
    pub(crate) hashes: u32,
    /// `None`, with an `expansion` of 0, unless the filter is a chain.
    pub(crate) first_link: Option<LinkSize>,
    pub(crate) expansion: u32,
}

/// The input of a format's sizing rule.
#[derive(Clone, Copy)]
pub(crate) struct SizeRequest {
    format: Format,
    /// At least 1.
    pub(crate) capacity: u64,
    pub(crate) target: Target,
    pub(crate) options: Options,
}

#[derive(Clone, Copy)]
pub(crate) enum Target {
    Rate(f64),
    Bits(u64),
}

impl SizeRequest {
    /// Returns the size of a single table. `round` adjusts the truncated textbook size, which
    /// applies to a rate without a hash count.
    pub(crate) fn compute_bits(self, round: fn(u64) -> u64) -> Result<u64, Error> {
        let spec = match self.target {
            Target::Rate(rate) => Spec::new(self.capacity, rate)?,
            Target::Bits(bits) => return Ok(bits),
        };
        Ok(match self.options.hashes {
            Some(hashes) => BloomGeometry::for_rate_with_hashes(spec, hashes)?.bits(),
            None => round(textbook::bloom_bits(spec)),
        })
    }

    pub(crate) fn optimal_hashes(self, bits: u64) -> u32 {
        textbook::bloom_hashes(self.capacity, bits)
    }

    /// Returns the requested variant or `default`, after checking it and the seed.
    pub(crate) fn choose_variant(self, default: Variant) -> Result<Variant, ForeignError> {
        let (format, seed) = (self.format, self.options.seed);
        let variant = self.options.variant.unwrap_or(default);
        (variant.is_of(format)).ok_or(ForeignError::WrongVariant { format, variant })?;
        let fits_32_bits = (i32::MIN.into()..=u32::MAX.into()).contains(&seed);
        (seed == 0 || variant == Variant::V2 && fits_32_bits).ok_or(ForeignError::Seed(seed))?;
        Ok(variant)
    }

    /// Returns the geometry of a single table. The options override `variant` and `hashes`.
    pub(crate) fn build(
        self,
        variant: Variant,
        bits: u64,
        hashes: u32,
    ) -> Result<ForeignGeometry, Error> {
        let (format, unit_bits) = (self.format, self.format.definition().unit_bits);
        let bits = format.check_bits(bits)?.next_multiple_of(unit_bits);
        let hashes = format.check_hashes(self.options.hashes.unwrap_or(hashes))?;
        Ok(ForeignGeometry {
            seed: self.options.seed as i32,
            capacity: self.capacity,
            basis: Basis::Sized,
            ..ForeignGeometry::for_table(format, self.choose_variant(variant)?, bits, hashes)
        })
    }
}

impl ForeignGeometry {
    /// Returns the geometry that the system itself chooses for `spec`, so that the filter can be
    /// merged with one built there. Hadoop has no sizing rule, and gets the textbook's. The actual
    /// rate may exceed the requested one: see [`shortfall`](Self::shortfall).
    ///
    /// # Errors
    ///
    /// If the size or `options` are outside the format's limits.
    pub fn for_rate(format: Format, spec: Spec, options: Options) -> Result<Self, Error> {
        Self::size(format, spec.capacity(), Target::Rate(spec.rate()), options)
    }

    /// Returns a geometry of `bits` bits for `capacity` keys. All formats but Hadoop round the size
    /// up to a multiple of 64.
    ///
    /// # Errors
    ///
    /// If the size or `options` are outside the format's limits.
    pub fn for_bits(
        format: Format,
        capacity: u64,
        bits: u64,
        options: Options,
    ) -> Result<Self, Error> {
        Self::size(format, capacity, Target::Bits(bits), options)
    }

    fn size(format: Format, keys: u64, target: Target, options: Options) -> Result<Self, Error> {
        (format.definition().choose_size)(SizeRequest {
            format,
            capacity: keys.max(1),
            target,
            options,
        })
    }

    /// Returns the geometry of a single table, with seed 0 and a capacity inferred from its size.
    pub(crate) fn for_table(format: Format, variant: Variant, bits: u64, hashes: u32) -> Self {
        Self {
            format,
            variant,
            seed: 0,
            capacity: textbook::bloom_capacity(addressable_bits(variant, bits), hashes),
            basis: Basis::Inferred,
            bits,
            hashes,
            first_link: None,
            expansion: 0,
        }
    }

    /// Returns the same table with its capacity inferred from its size, as it is when loaded from a
    /// format that records none.
    #[must_use]
    pub fn without_capacity(self) -> Self {
        let inferred = Self::for_table(self.format, self.variant, self.bits, self.hashes);
        if self.format.records_capacity() {
            self
        } else {
            Self {
                seed: self.seed,
                ..inferred
            }
        }
    }

    /// Returns the format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Returns the variant.
    pub fn variant(&self) -> Variant {
        self.variant
    }

    /// Returns the seed, which is 0 unless the variant is Spark's V2.
    pub fn seed(&self) -> i32 {
        self.seed
    }

    /// Returns the key count it was sized for. For a file that does not record one, this is the
    /// count that would set half of the bits, for which its hash count is optimal.
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// Returns the table's size in bits.
    pub fn bits(&self) -> u64 {
        self.bits
    }

    /// Returns the number of bit positions per key, some of which may coincide.
    pub fn hashes(&self) -> u32 {
        self.hashes
    }

    /// Returns the capacity ratio between consecutive links, if the filter grows.
    pub fn growth(&self) -> Option<u32> {
        (self.variant == Variant::Scaling).then_some(self.expansion)
    }
}

impl fmt::Display for ForeignGeometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = Grouped(self.bits);
        write!(f, "{}, {bits} bits, k = {}", self.variant, self.hashes)
    }
}
