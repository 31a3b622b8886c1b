//! A geometry whose kind is chosen at run time.

use core::fmt;

use crate::models::{fuse::ARITY, *};
use crate::{Error, Kind, Model, Request, Spec};

/// Declares the enum and the methods that delegate to the [`Model`] inside.
macro_rules! geometry {
    ($($kind:ident($model:ident)),+ $(,)?) => {
        /// The geometry of any kind of filter. It prints as a short description.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Geometry {
            $(
                #[doc = concat!("The geometry of a [`Kind::", stringify!($kind), "`] filter.")]
                $kind($model),
            )+
        }

        const _: () = assert!([$(Kind::$kind),+].len() == Kind::ALL.len(), "update `Kind::ALL`");

        impl Geometry {
            /// Calls [`Model::for_rate`] for `kind`.
            ///
            /// # Errors
            ///
            /// If the rate is unattainable, or the filter would be too large.
            pub fn for_rate(kind: Kind, spec: Spec) -> Result<Self, Error> {
                match kind {
                    $(Kind::$kind => $model::for_rate(spec).map(Self::$kind),)+
                }
            }

            /// Calls [`Model::for_bits`] for `kind`.
            ///
            /// # Errors
            ///
            /// If no geometry for that many keys is so small.
            pub fn for_bits(kind: Kind, capacity: u64, bits: u64) -> Result<Self, Error> {
                match kind {
                    $(Kind::$kind => $model::for_bits(capacity, bits).map(Self::$kind),)+
                }
            }

            pub(crate) fn for_rate_with(kind: Kind, spec: Spec, options: &Request<'_>) -> Result<Self, Error> {
                match kind {
                    $(Kind::$kind => $model::for_rate_with(spec, options).map(Self::$kind),)+
                }
            }

            pub(crate) fn for_bits_with(kind: Kind, keys: u64, bits: u64, options: &Request<'_>) -> Result<Self, Error> {
                match kind {
                    $(Kind::$kind => $model::for_bits_with(keys, bits, options).map(Self::$kind),)+
                }
            }

            pub(crate) fn evaluate_at(&self, keys: u64) -> Result<(u64, f64, u32), Error> {
                match self {
                    $(Self::$kind(model) => model.evaluate_at(keys),)+
                }
            }

            /// Returns the kind of filter described.
            pub const fn kind(&self) -> Kind {
                match self {
                    $(Self::$kind(_) => $model::KIND,)+
                }
            }

            /// Returns the number of distinct keys the geometry was made for.
            pub fn capacity(&self) -> u64 {
                match self {
                    $(Self::$kind(model) => model.capacity(),)+
                }
            }

            /// Returns the size of the table at capacity.
            pub fn bits(&self) -> u64 {
                match self {
                    $(Self::$kind(model) => model.bits(),)+
                }
            }

            /// Returns the false-positive rate with `keys` distinct keys inserted.
            pub fn rate_at(&self, keys: u64) -> f64 {
                match self {
                    $(Self::$kind(model) => model.rate_at(keys),)+
                }
            }
        }

        impl fmt::Display for Geometry {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$kind(model) => model.fmt(f),)+
                }
            }
        }

        $(
            impl From<$model> for Geometry {
                fn from(model: $model) -> Self {
                    Self::$kind(model)
                }
            }
        )+
    };
}

geometry! {
    BitArray(BitArrayGeometry),
    Bloom(BloomGeometry),
    Blocked(BlockedGeometry),
    Cuckoo(CuckooGeometry),
    Fuse(FuseGeometry),
    Scalable(ScalableGeometry),
}

impl Geometry {
    /// Returns the false-positive rate at capacity.
    pub fn rate(&self) -> f64 {
        self.rate_at(self.capacity())
    }

    /// Returns the same table with a capacity of 0, for a filter that was given a size and no key
    /// count. The kinds whose shape is bound to their capacity stay as they are.
    ///
    /// ```
    /// use maybeset_sizing::{Geometry, Kind};
    ///
    /// let sized = Geometry::for_bits(Kind::Blocked, 1_000, 10_240)?;
    /// let bare = sized.without_capacity();
    /// assert_eq!((bare.capacity(), bare.bits()), (0, sized.bits()));
    /// assert_eq!(bare.rate_at(1_000), sized.rate());
    /// # Ok::<(), maybeset_sizing::Error>(())
    /// ```
    #[must_use]
    pub fn without_capacity(mut self) -> Self {
        match &mut self {
            Self::BitArray(BitArrayGeometry { capacity, .. })
            | Self::Bloom(BloomGeometry { capacity, .. })
            | Self::Blocked(BlockedGeometry { capacity, .. }) => *capacity = 0,
            Self::Cuckoo(_) | Self::Fuse(_) | Self::Scalable(_) => {}
        }
        self
    }

    /// Returns the number of bits a key sets. `None` for the kinds that store fingerprints, and for
    /// a scalable filter, whose stages differ.
    pub const fn hashes(&self) -> Option<u32> {
        match self {
            Self::BitArray(_) => Some(1),
            Self::Bloom(bloom) => Some(bloom.hashes()),
            Self::Blocked(blocked) => Some(blocked.hashes()),
            Self::Cuckoo(_) | Self::Fuse(_) | Self::Scalable(_) => None,
        }
    }

    /// Returns the same table with another hash count. `None` unless the kind has a
    /// [`custom_hash_count`](crate::Capabilities::custom_hash_count) and `hashes` is in its range.
    pub fn with_hashes(&self, hashes: u32) -> Option<Self> {
        match self {
            Self::Bloom(bloom) => BloomGeometry::new(bloom.capacity(), bloom.bits(), hashes)
                .ok()
                .map(Self::Bloom),
            Self::BitArray(_)
            | Self::Blocked(_)
            | Self::Cuckoo(_)
            | Self::Fuse(_)
            | Self::Scalable(_) => None,
        }
    }

    /// Returns the width of a fingerprint, for the kinds that store them.
    pub const fn fingerprint_bits(&self) -> Option<u32> {
        match self {
            Self::Cuckoo(cuckoo) => Some(cuckoo.fingerprint_bits()),
            Self::Fuse(fuse) => Some(fuse.fingerprint_bits()),
            Self::BitArray(_) | Self::Bloom(_) | Self::Blocked(_) | Self::Scalable(_) => None,
        }
    }

    /// Returns the number of stages with `keys` distinct keys inserted, for a kind that grows.
    pub fn stages_at(&self, keys: u64) -> Option<u32> {
        match self {
            Self::Scalable(scalable) => Some(scalable.stages_at(keys)),
            Self::BitArray(_)
            | Self::Bloom(_)
            | Self::Blocked(_)
            | Self::Cuckoo(_)
            | Self::Fuse(_) => None,
        }
    }

    /// Returns the maximum number of probes per query in a filter at capacity. Each costs one cache
    /// line, unless a packed bucket or fingerprint happens to straddle two.
    pub fn cache_lines(&self) -> u32 {
        match self {
            Self::BitArray(_) => 1,
            Self::Bloom(bloom) => bloom.hashes(),
            Self::Blocked(blocked) => blocked.sections(),
            Self::Cuckoo(_) => 2,
            Self::Fuse(_) => ARITY,
            Self::Scalable(scalable) => scalable.simulate_growth(0).sections,
        }
    }
}
