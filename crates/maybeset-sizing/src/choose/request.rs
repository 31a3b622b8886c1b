//! A sizing request, and its solution for one kind.

use crate::search::find_minimum;
use crate::{BloomGeometry, Candidate, DEFAULT_RATE, Error, Geometry, Kind, Need, Spec};

/// The constraints on a filter. Give two of `keys`, `rate` and `bits` to solve for the third; with
/// all three, `bits` is a limit.
///
/// ```
/// use maybeset_sizing::{Kind, Need, Request};
///
/// let request = Request {
///     keys: Some(1_000_000),
///     rate: Some(0.01),
///     ..Request::default()
/// };
/// let advice = request.advise()?;
/// for candidate in advice.candidates() {
///     println!("{}: {:.1} bits per key", candidate.kind(), candidate.bits_per_key());
/// }
/// assert_eq!(advice.recommended().kind(), Kind::Blocked);
///
/// let advice = Request { needs: &[Need::Delete], ..request }.advise()?;
/// assert_eq!(advice.recommended().kind(), Kind::Cuckoo);
/// println!("{}", advice.reason());
///
/// // How many keys fit in 200 KB?
/// let request = Request { keys: None, bits: Some(8 * 200_000), ..request };
/// assert_eq!(request.solve(Kind::Bloom)?.keys(), 166_788);
/// # Ok::<(), maybeset_sizing::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Request<'a> {
    /// The number of distinct keys.
    pub keys: Option<u64>,
    /// The highest false-positive rate acceptable.
    pub rate: Option<f64>,
    /// The maximum size in bits.
    pub bits: Option<u64>,
    /// The hash count of the [`Kind::Bloom`] filter, in place of the best one.
    pub hashes: Option<u32>,
    /// The capacity of the [`Kind::Scalable`] filter's first stage, in place of the key count.
    pub initial_capacity: Option<u64>,
    /// The kinds to consider. Empty means all.
    pub kinds: &'a [Kind],
    /// The required capabilities.
    pub needs: &'a [Need],
    /// Whether all keys are known before the filter is built, and none is added later.
    pub fixed_set: bool,
}

/// The variable that a request solves for, with the values that it gives.
#[derive(Clone, Copy)]
pub(crate) enum Unknown {
    Bits { spec: Spec, limit: Option<u64> },
    Rate { keys: u64, bits: u64 },
    Keys { rate: f64, bits: u64 },
}

impl Request<'_> {
    /// Sets a missing `rate` to [`DEFAULT_RATE`], unless `keys` and `bits` determine it.
    #[must_use]
    pub fn with_default_rate(mut self) -> Self {
        if self.keys.is_none() || self.bits.is_none() {
            self.rate.get_or_insert(DEFAULT_RATE);
        }
        self
    }

    /// Solves the request for one kind, whether or not it is among [`kinds`](Self::kinds).
    ///
    /// # Errors
    ///
    /// If the request is not valid, or this kind cannot meet it.
    pub fn solve(&self, kind: Kind) -> Result<Candidate, Error> {
        let unknown = self.unknown()?;
        if let Some(&need) = self.needs.iter().find(|need| !need.is_met_by(kind)) {
            return Err(Error::Lacks { kind, need });
        }
        match unknown {
            Unknown::Bits { spec, limit } => self.minimize_bits(kind, spec, limit),
            Unknown::Rate { keys, bits } => self.minimize_rate(kind, keys, bits),
            Unknown::Keys { rate, bits } => self.maximize_keys(kind, rate, bits),
        }
    }

    /// Validates the fields that apply to every kind, and returns the variable to solve for.
    pub(crate) fn unknown(&self) -> Result<Unknown, Error> {
        self.hashes.map(BloomGeometry::check_hashes).transpose()?;
        match (self.keys, self.rate, self.bits) {
            (Some(keys), Some(rate), limit) => {
                Spec::new(keys, rate).map(|spec| Unknown::Bits { spec, limit })
            }
            (Some(keys), None, Some(bits)) => Ok(Unknown::Rate { keys, bits }),
            (None, Some(rate), Some(bits)) => {
                Spec::new(0, rate).map(|_| Unknown::Keys { rate, bits })
            }
            _ => Err(Error::Underspecified),
        }
    }

    fn minimize_bits(
        &self,
        kind: Kind,
        spec: Spec,
        limit: Option<u64>,
    ) -> Result<Candidate, Error> {
        let keys = spec.capacity();
        let geometry = Geometry::for_rate_with(kind, spec, self)?;
        let candidate = Candidate::new(geometry, keys)?;
        match limit {
            Some(bits) if candidate.bits() > bits => Err(Error::TooFewBits {
                kind,
                keys,
                bits,
                needed: candidate.bits(),
            }),
            _ => Ok(candidate),
        }
    }

    fn minimize_rate(&self, kind: Kind, keys: u64, bits: u64) -> Result<Candidate, Error> {
        /// A Bloom filter accepts any key count, but counts as saturated above this rate.
        const SATURATED_RATE: f64 = 0.99;

        let outcome = self.solve_within(kind, keys, bits);
        // `TooFewBits` must not suggest a kind's minimum size if a filter of that size is
        // saturated.
        let nearest = match outcome {
            Err(Error::TooFewBits { needed, .. }) => self.solve_within(kind, keys, needed)?,
            _ => outcome.clone()?,
        };
        if nearest.rate() > SATURATED_RATE {
            let needed = self
                .minimize_bits(kind, Spec::new(keys, 0.5)?, None)?
                .bits();
            return Err(Error::Saturated {
                kind,
                keys,
                bits,
                needed,
            });
        }
        outcome
    }

    fn solve_within(&self, kind: Kind, keys: u64, bits: u64) -> Result<Candidate, Error> {
        Candidate::new(Geometry::for_bits_with(kind, keys, bits, self)?, keys)
    }

    fn maximize_keys(&self, kind: Kind, rate: f64, bits: u64) -> Result<Candidate, Error> {
        let solve_for_keys = |keys| self.minimize_bits(kind, Spec::new(keys, rate)?, Some(bits));
        let too_many = find_minimum(2..=u64::MAX, 0.0, |keys| solve_for_keys(keys).is_err());
        solve_for_keys(too_many.map_or(u64::MAX, |keys| keys - 1))
    }
}
