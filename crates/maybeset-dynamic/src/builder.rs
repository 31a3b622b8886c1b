//! Builds a filter of any format and kind from keys.

use maybeset::{DEFAULT_RATE, DistinctHashes, FilterBuilder, FilterOptions, KeyHasher, Kind, Spec};
use maybeset_foreign::{DynKey, ForeignFilter, ForeignGeometry, Options, Shortfall, Variant};

use crate::{DynFilter, Error, Format, KeyBatch, KeyType, spool::Spool};

/// The parameters of a new filter. Fill in the rest with `..Default::default()`.
///
/// The sizing fields mean what they do in [`FilterOptions`]. A foreign filter is sized as its own
/// system would size it.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// The format of the filter's file.
    pub format: Format,
    /// The type of the keys. By default it is that of the first key, or text if there is none.
    pub key_type: Option<KeyType>,
    /// The kind of a native filter.
    pub kind: Option<Kind>,
    /// The number of distinct keys to size for. By default, the number inserted.
    pub capacity: Option<u64>,
    /// The false-positive rate at capacity.
    pub rate: Option<f64>,
    /// The size of the table.
    pub bits: Option<u64>,
    /// The hash count.
    pub hashes: Option<u32>,
    /// The capacity of a native filter before it first grows.
    pub initial_capacity: Option<u64>,
    /// The seed of the hash function.
    pub seed: i128,
    /// The note to save in a native file.
    pub note: Option<String>,
    /// The variant of a foreign format.
    pub variant: Option<Variant>,
    /// The capacity ratio between consecutive links of a RedisBloom filter.
    pub expansion: Option<u32>,
}

impl BuildOptions {
    /// Returns whether the filter's capacity depends on the keys inserted.
    pub fn is_self_sized(&self) -> bool {
        let is_static = self.kind.is_some_and(|kind| !kind.can_insert());
        self.capacity.is_none()
            && self.initial_capacity.is_none()
            && (self.bits.is_none() || is_static)
    }

    /// Returns how far the foreign `filter` that these options built misses their rate, if it does.
    pub fn find_shortfall(&self, filter: &DynFilter) -> Option<Shortfall> {
        let geometry = filter.as_foreign()?.geometry();
        let rate = self.rate.or(self.bits.is_none().then_some(DEFAULT_RATE))?;
        geometry.shortfall(Spec::new(geometry.capacity(), rate).ok()?)
    }

    fn check_all_used(&self) -> Result<(), Error> {
        let format = self.format;
        let is_native = format == Format::Native;
        let takes_expansion = matches!(format, Format::Foreign(format) if format.takes_expansion());
        let unused = [
            ("kind", self.kind.is_some() && !is_native),
            ("note", self.note.is_some() && !is_native),
            (
                "initial_capacity",
                self.initial_capacity.is_some() && !is_native,
            ),
            ("variant", self.variant.is_some() && is_native),
            ("expansion", self.expansion.is_some() && !takes_expansion),
        ];
        let first = unused.into_iter().find(|&(_, is_unused)| is_unused);
        first.map_or(Ok(()), |(option, _)| {
            Err(Error::UnusedOption { option, format })
        })
    }

    fn to_native(&self) -> Result<FilterOptions, Error> {
        Ok(FilterOptions {
            kind: self.kind.unwrap_or_default(),
            capacity: self.capacity,
            rate: self.rate,
            bits: self.bits,
            hashes: self.hashes,
            initial_capacity: self.initial_capacity,
            hasher: KeyHasher::new(self.convert_seed()?),
            note: self.note.clone().unwrap_or_default(),
        })
    }

    /// Validates the options, and returns the geometry unless it depends on the key count.
    fn solve_foreign_for_streaming(
        &self,
        format: maybeset_foreign::Format,
    ) -> Result<Option<ForeignGeometry>, Error> {
        match (self.capacity, self.bits, self.hashes) {
            (Some(capacity), ..) => self.solve_foreign(format, capacity).map(Some),
            (None, Some(_), Some(_)) if !format.records_capacity() => {
                Ok(Some(self.solve_foreign(format, 1)?.without_capacity()))
            }
            // The hash count for one key in a large table could be out of range, so the other
            // options are validated without the size.
            (None, ..) => {
                let without_size = Self {
                    bits: None,
                    ..self.clone()
                };
                without_size.solve_foreign(format, 1).map(|_| None)
            }
        }
    }

    fn convert_seed<T: TryFrom<i128>>(&self) -> Result<T, Error> {
        T::try_from(self.seed).map_err(|_| Error::SeedRange(self.seed))
    }

    fn solve_foreign(
        &self,
        format: maybeset_foreign::Format,
        capacity: u64,
    ) -> Result<ForeignGeometry, Error> {
        let options = Options {
            variant: self.variant,
            hashes: self.hashes,
            seed: self.convert_seed()?,
            expansion: self.expansion.unwrap_or(Options::default().expansion),
        };
        let spec = Spec::new(capacity, self.rate.unwrap_or(DEFAULT_RATE))?;
        Ok(match self.bits {
            Some(bits) => ForeignGeometry::for_bits(format, capacity, bits, options),
            None => ForeignGeometry::for_rate(format, spec, options),
        }?)
    }
}

/// Builds a [`DynFilter`] from batches of keys, which may repeat.
#[derive(Debug)]
pub struct DynFilterBuilder {
    options: BuildOptions,
    state: State,
    insert_count: u64,
}

#[derive(Debug)]
enum State {
    Native(FilterBuilder<maybeset::DynKey>),
    /// A foreign filter whose size is known.
    Streaming(ForeignFilter<DynKey>),
    /// The keys of a foreign filter, and their hashes, which count them.
    Spooling(maybeset_foreign::Format, Spool, DistinctHashes),
}

impl DynFilterBuilder {
    /// Creates a builder. It fails if no key count could meet `options`.
    pub fn new(options: BuildOptions) -> Result<Self, Error> {
        options.check_all_used()?;
        let state = match options.format {
            Format::Native => State::Native(FilterBuilder::new(options.to_native()?)?),
            Format::Foreign(format) => match options.solve_foreign_for_streaming(format)? {
                Some(geometry) => State::Streaming(ForeignFilter::with_geometry(geometry)?),
                None => State::Spooling(format, Spool::new(), DistinctHashes::default()),
            },
        };
        Ok(Self {
            options,
            state,
            insert_count: 0,
        })
    }

    /// Returns the number of keys inserted, with their repeats.
    pub fn insert_count(&self) -> u64 {
        self.insert_count
    }

    /// Returns the options. Their key type is set by the first key, if it was not given.
    pub fn options(&self) -> &BuildOptions {
        &self.options
    }

    /// Returns an empty batch for this builder's keys.
    pub fn new_batch(&self) -> KeyBatch {
        let hasher = match &self.state {
            State::Native(builder) => Some(builder.hasher()),
            State::Streaming(_) | State::Spooling(..) => None,
        };
        KeyBatch::new(self.options.key_type, hasher)
    }

    /// Adds the keys of `batch`.
    ///
    /// # Panics
    ///
    /// If the batch is for another hasher.
    pub fn insert_batch(&mut self, batch: &KeyBatch) -> Result<(), Error> {
        assert!(
            batch.hasher() == self.new_batch().hasher(),
            "the batch is for another builder"
        );
        let Some(found) = batch.key_type() else {
            return Ok(());
        };
        let key_type = *self.options.key_type.get_or_insert(found);
        key_type.check_accepts(found)?;
        self.insert_count += batch.key_count() as u64;
        match &mut self.state {
            State::Native(builder) => Ok(builder.insert_hashes(batch.hashes())?),
            State::Streaming(filter) => Ok(batch.insert_into(filter, key_type)?),
            State::Spooling(_, spool, distinct) => {
                distinct.insert_many(&batch.compute_hashes())?;
                spool.push(batch)
            }
        }
    }

    /// Returns the filter. It fails with [`maybeset::Error::Overfull`] if the keys exceed its capacity.
    pub fn build(self) -> Result<DynFilter, Error> {
        let key_type = self.options.key_type.unwrap_or_default();
        let is_unchecked = matches!(self.state, State::Streaming(_));
        let mut filter = match self.state {
            State::Native(builder) => {
                let mut filter = builder.build()?;
                filter.set_key_type(key_type.to_native());
                DynFilter::from_native(filter, None)?
            }
            State::Streaming(filter) => DynFilter::from_foreign(filter, key_type),
            State::Spooling(format, spool, mut distinct) => {
                let geometry = self.options.solve_foreign(format, distinct.count()?)?;
                drop(distinct);
                let mut filter = ForeignFilter::<DynKey>::with_geometry(geometry)?;
                spool.drain(|batch| Ok(batch.insert_into(&mut filter, key_type)?))?;
                DynFilter::from_foreign(filter, key_type)
            }
        };
        filter.set_insert_count(self.insert_count);
        if is_unchecked {
            filter.check_capacity()?;
        }
        Ok(filter)
    }
}
