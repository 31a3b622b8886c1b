//! One filter to measure: its geometry, its predicted rate, and its builder.

use std::{fmt, str::FromStr};

use anyhow::Result;
use maybeset::{
    AnyFilter, BatchError, Error, Filter, Geometry, Kind, Lookup, Spec, StaticBuilder,
    sizing::{self, Candidate, Request},
};
use maybeset_foreign::{ForeignFilter, ForeignGeometry, Format, Options};

use super::cuckoo_crate::{self, CrateGeometry, CuckooCrate};
use super::keys::StoredKey;

/// A kind of filter that can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contender {
    Native(Kind),
    CuckooCrate,
    Foreign(Format),
}

impl Contender {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (Kind::ALL.into_iter().map(Self::Native))
            .chain([Self::CuckooCrate])
            .chain(Format::ALL.map(Self::Foreign))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Native(kind) => kind.name(),
            Self::CuckooCrate => cuckoo_crate::NAME,
            Self::Foreign(format) => format.name(),
        }
    }

    /// Returns the names of `contenders`, separated by commas.
    pub(crate) fn join_names(contenders: impl IntoIterator<Item = Self>) -> String {
        Vec::from_iter(contenders.into_iter().map(Self::name)).join(", ")
    }

    pub(crate) fn kind(self) -> Option<Kind> {
        match self {
            Self::Native(kind) => Some(kind),
            Self::CuckooCrate | Self::Foreign(_) => None,
        }
    }

    pub(crate) fn is_foreign(self) -> bool {
        matches!(self, Self::Foreign(_))
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Contender {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.replace('_', "-");
        let others = || Self::all().filter(|contender| contender.kind().is_none());
        match others().find(|other| other.name().eq_ignore_ascii_case(&name)) {
            Some(other) => Ok(other),
            None => (text.parse().map(Self::Native))
                .map_err(|error| format!("{error}, {}", Self::join_names(others()))),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum AnyGeometry {
    Native(Geometry),
    CuckooCrate(CrateGeometry),
    Foreign(ForeignGeometry),
}

/// A geometry, the number of keys to insert, and what the model predicts for them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FilterConfig {
    geometry: AnyGeometry,
    pub(crate) contender: Contender,
    pub(crate) keys: u64,
    /// The key count that the filter, or its first stage if it grows, is sized for.
    pub(crate) capacity: u64,
    pub(crate) bits: u64,
    pub(crate) hashes: Option<u32>,
    pub(crate) fingerprint_bits: Option<u32>,
    pub(crate) stages: Option<u32>,
    pub(crate) predicted: f64,
}

impl From<Candidate> for FilterConfig {
    fn from(candidate: Candidate) -> Self {
        let (geometry, keys) = (candidate.geometry(), candidate.keys());
        Self {
            geometry: AnyGeometry::Native(geometry),
            contender: Contender::Native(geometry.kind()),
            keys,
            capacity: geometry.capacity(),
            bits: candidate.bits(),
            hashes: geometry.hashes(),
            fingerprint_bits: geometry.fingerprint_bits(),
            stages: geometry.stages_at(keys),
            predicted: candidate.rate(),
        }
    }
}

impl FilterConfig {
    /// Sizes `contender` for `request`, which must give the key count.
    pub(super) fn solve(contender: Contender, request: &Request<'_>) -> Result<Self> {
        let keys = request.keys.ok_or(sizing::Error::Underspecified)?;
        let geometry = match contender {
            Contender::Native(kind) => return Ok(request.solve(kind)?.into()),
            Contender::CuckooCrate => {
                AnyGeometry::CuckooCrate(CrateGeometry::new(keys, request.bits)?)
            }
            Contender::Foreign(format) => {
                let options = Options {
                    hashes: request.hashes,
                    ..Options::default()
                };
                AnyGeometry::Foreign(match request.bits {
                    Some(bits) => ForeignGeometry::for_bits(format, keys, bits, options)?,
                    None => {
                        let rate = request.rate.ok_or(sizing::Error::Underspecified)?;
                        ForeignGeometry::for_rate(format, Spec::new(keys, rate)?, options)?
                    }
                })
            }
        };
        Self::new(geometry, keys)
    }

    /// Returns the same geometry with `keys` keys inserted.
    pub(super) fn with_keys(&self, keys: u64) -> Result<Self> {
        Self::new(self.geometry, keys)
    }

    fn new(geometry: AnyGeometry, keys: u64) -> Result<Self> {
        let (contender, capacity, bits, hashes, predicted) = match geometry {
            AnyGeometry::Native(native) => return Ok(Candidate::new(native, keys)?.into()),
            AnyGeometry::CuckooCrate(table) => (
                Contender::CuckooCrate,
                table.capacity,
                table.bits(),
                None,
                table.rate_at(keys),
            ),
            AnyGeometry::Foreign(table) => (
                Contender::Foreign(table.format()),
                table.capacity(),
                table.bits(),
                Some(table.hashes()),
                table.rate_at(keys),
            ),
        };
        let fingerprint_bits = hashes.is_none().then_some(cuckoo_crate::FINGERPRINT_BITS);
        Ok(Self {
            geometry,
            contender,
            keys,
            capacity,
            bits,
            hashes,
            fingerprint_bits,
            stages: None,
            predicted,
        })
    }

    pub(crate) fn bits_per_key(&self) -> Option<f64> {
        (self.keys > 0).then(|| self.bits as f64 / self.keys as f64)
    }

    /// Returns the peak memory of a build.
    pub(super) fn peak_bytes(&self) -> u64 {
        let kind = self.contender.kind();
        let scratch_per_key = kind.map_or(0, |kind| kind.capabilities().scratch_bytes_per_key);
        (self.keys.saturating_mul(scratch_per_key)).saturating_add(self.bits.div_ceil(8))
    }

    /// Returns the key count that determines the variance of one build's rate. In a filter that has
    /// grown, the small first stage dominates that variance.
    pub(super) fn averaging_keys(&self) -> u64 {
        match self.stages {
            Some(_) => self.keys.min(self.capacity.saturating_mul(10)),
            None => self.keys,
        }
    }

    pub(super) fn start<K: StoredKey + ?Sized>(
        &self,
        seed: u64,
    ) -> Result<PendingFilter<K>, Error> {
        Ok(PendingFilter::Filter(match self.geometry {
            AnyGeometry::Native(geometry) if !geometry.kind().can_insert() => {
                return StaticBuilder::new(geometry, seed).map(PendingFilter::Static);
            }
            AnyGeometry::Native(geometry) => {
                AnyFilter::with_geometry(geometry, seed)?.into_filter()?
            }
            AnyGeometry::CuckooCrate(geometry) => Box::new(CuckooCrate::new(geometry, seed)),
            AnyGeometry::Foreign(geometry) => Box::new(ForeignFilter::with_geometry(geometry)?),
        }))
    }
}

/// A filter under construction.
pub(super) enum PendingFilter<K: StoredKey + ?Sized> {
    Filter(Box<dyn Filter<K>>),
    Static(StaticBuilder<K>),
}

impl<K: StoredKey + ?Sized> PendingFilter<K> {
    pub(super) fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), BatchError> {
        match self {
            Self::Filter(filter) => filter.insert_many(keys),
            Self::Static(builder) => {
                (builder.insert_many(keys)).map_err(|cause| BatchError { inserted: 0, cause })
            }
        }
    }

    pub(super) fn finish(self) -> Result<Box<dyn Lookup<K>>, Error> {
        Ok(match self {
            Self::Filter(filter) => filter,
            Self::Static(builder) => Box::new(builder.build()?),
        })
    }
}
