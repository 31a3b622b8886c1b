//! The scalable Bloom filter (Almeida, Baquero, Preguiça and Hutchison, 2007), over blocked stages.

use alloc::{vec, vec::Vec};
use core::fmt;

use maybeset_sizing::{BlockedGeometry, Estimate, Model, ScalableGeometry};

use super::blocked::BlockedLayout;
use crate::{
    Basis, BatchError, Count, DEFAULT_SEED, Encoded, Error, Filter, Geometry, Key, KeyHasher, Kind,
    Lookup, Spec, Stats,
    file::{HeaderCodec, TableCodec, damaged},
    hash::remix,
    metadata::{FilterMetadata, metadata_accessors},
    raw::{Access, BitLayout, Cpu, Hashing, Layout, Owned, Table, batch},
    table_filter::KindLayout,
};

/// The number of keys queried against all stages together.
const CHUNK_LEN: usize = 2048;

/// Stage capacities double and are 64 bits wide, so no valid filter has more stages.
const MAX_STAGES: usize = 64;

/// A filter for an unknown number of keys, which grows and keeps to the requested rate.
///
/// When its newest stage is full it adds one twice the size, at a lower rate. Keys that it already
/// matches are not stored again, so duplicates do not make it grow. It costs 16 to 45 bits per key
/// at 1%, and a query probes every stage, so an accurate initial capacity helps. As for every kind,
/// the rate is a mean over seeds, from which a very small first stage can deviate.
///
/// At very low rates growth [ends](Error::CannotGrow), when a stage's share of the rate falls below
/// what a 64-bit hash can give. From a first stage of 1,000 keys, that is at about 130 million keys
/// for a rate of 1e-9, and 30 billion for 1e-6.
///
/// ```
/// use maybeset::{Filter, Lookup, ScalableBloom, Spec};
///
/// let mut seen = ScalableBloom::<u64>::new(Spec::new(100, 0.01)?)?;
/// seen.insert_all(0..100_000)?;
/// assert!(seen.contains(99_999));
/// assert!(seen.stats().rate < 0.01);
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct ScalableBloom<K: ?Sized, A = Owned> {
    geometry: ScalableGeometry,
    /// Oldest first, and never empty.
    stages: Vec<Stage<A>>,
    /// How many more keys the newest stage takes.
    remaining_capacity: u64,
    pub(crate) metadata: FilterMetadata<K>,
}

struct Stage<A = Owned> {
    layout: BlockedLayout,
    table: Table<A>,
}

impl Stage {
    fn empty(geometry: BlockedGeometry) -> Result<Self, Error> {
        let layout = BlockedLayout::from(geometry);
        Ok(Self {
            layout,
            table: Table::zeroed(layout.table_bytes())?,
        })
    }
}

impl<A> Stage<A> {
    fn capacity(&self) -> u64 {
        self.layout.geometry().capacity()
    }
}

/// Returns the hash for `stage`. It differs per stage, so that their false positives are
/// independent.
#[inline(always)]
fn stage_hash(hash: u64, stage: usize) -> u64 {
    remix(hash, stage as u64)
}

impl<K: Key + ?Sized> ScalableBloom<K> {
    /// Creates an empty filter whose first stage holds `spec`'s capacity, and whose rate stays
    /// below `spec`'s at any size.
    ///
    /// # Errors
    ///
    /// If the first stage cannot meet its fraction of the rate, or memory runs out.
    pub fn new(spec: Spec) -> Result<Self, Error> {
        Self::with_geometry(ScalableGeometry::for_rate(spec)?, DEFAULT_SEED)
    }

    /// As [`new`](Self::new), for a given geometry and hasher or seed.
    pub fn with_geometry(
        geometry: ScalableGeometry,
        hasher: impl Into<KeyHasher>,
    ) -> Result<Self, Error> {
        let first = Stage::empty(geometry.stage(0)?)?;
        let metadata = FilterMetadata::new(hasher.into());
        Ok(Self {
            geometry,
            remaining_capacity: first.capacity(),
            stages: vec![first],
            metadata,
        })
    }

    #[cold]
    fn grow(&mut self) -> Result<(), Error> {
        let cannot_grow = |_| Error::CannotGrow {
            keys: self.stages.iter().map(Stage::capacity).sum(),
            rate: self.geometry.ceiling(),
        };
        let stage = Stage::empty(
            self.geometry
                .stage(self.stages.len() as u32)
                .map_err(cannot_grow)?,
        )?;
        self.remaining_capacity = stage.capacity();
        self.stages.push(stage);
        Ok(())
    }

    #[inline(always)]
    fn insert_hash(&mut self, hash: u64) -> Result<bool, Error> {
        if self.contains_hash(hash) {
            return Ok(false);
        }
        if self.remaining_capacity == 0 {
            self.grow()?;
        }
        let newest = self.stages.len() - 1;
        let Stage { layout, table } = &mut self.stages[newest];
        layout.set_all(
            self.metadata.cpu.for_single_key(),
            table.bytes_mut(),
            stage_hash(hash, newest),
        );
        self.remaining_capacity -= 1;
        Ok(true)
    }

    /// Inserts at most `remaining_capacity` keys, with the same result as inserting them one at a
    /// time.
    fn insert_into_newest(&mut self, keys: &[K::Ref<'_>], misses: &mut MissList) {
        let (cpu, newest) = (self.metadata.cpu, self.stages.len() - 1);
        misses.find(&self.metadata, &self.stages[..newest], keys);
        self.remaining_capacity -= misses.insert_into(cpu, &mut self.stages[newest], newest);
    }
}

impl<K: Key + ?Sized, A: Access> ScalableBloom<K, A> {
    /// Returns the first stage's capacity and the requested rate.
    pub fn geometry(&self) -> ScalableGeometry {
        self.geometry
    }

    /// Returns how many stages it has grown to.
    pub fn stages(&self) -> usize {
        self.stages.len()
    }

    pub(crate) fn kind(&self) -> Kind {
        Kind::Scalable
    }

    metadata_accessors!();

    pub(crate) fn cast_key<J: Key + ?Sized>(self) -> ScalableBloom<J, A> {
        ScalableBloom {
            geometry: self.geometry,
            stages: self.stages,
            remaining_capacity: self.remaining_capacity,
            metadata: self.metadata.cast_key(),
        }
    }

    /// Returns a copy that owns its tables.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn try_to_owned(&self) -> Result<ScalableBloom<K>, Error> {
        let stages = (self.stages.iter())
            .map(|stage| {
                Ok(Stage {
                    layout: stage.layout,
                    table: stage.table.try_to_owned()?,
                })
            })
            .collect::<Result<_, Error>>()?;
        let metadata = self.metadata.clone();
        Ok(ScalableBloom {
            geometry: self.geometry,
            stages,
            remaining_capacity: self.remaining_capacity,
            metadata,
        })
    }

    /// Returns whether `keys` keys are faster one at a time, given that a batch also fills a
    /// [`MissList`].
    fn is_small_batch(&self, keys: usize) -> bool {
        batch::is_small_batch(keys / 2, self.stages[self.stages.len() - 1].table.bytes())
    }

    /// Queries the newest stage first, since it may hold as many keys as all the others.
    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        self.metadata.cpu.run(
            #[inline(always)]
            move |cpu| {
                for (index, Stage { layout, table }) in self.stages.iter().enumerate().skip(1).rev()
                {
                    if layout.contains(cpu, table.bytes(), stage_hash(hash, index)) {
                        return true;
                    }
                }
                // Outside the loop, since a mixed stream would mispredict a branch on this answer.
                let Stage { layout, table } = &self.stages[0];
                layout.contains(cpu, table.bytes(), stage_hash(hash, 0))
            },
        )
    }
}

/// The keys of a chunk that no stage matches, in order.
#[derive(Default)]
struct MissList {
    hashes: Vec<u64>,
    indices: Vec<u16>,
    flags: Vec<bool>,
}

impl MissList {
    fn find<K: Key + ?Sized, A: Access>(
        &mut self,
        metadata: &FilterMetadata<K>,
        stages: &[Stage<A>],
        keys: &[K::Ref<'_>],
    ) {
        self.hashes.resize(keys.len(), 0);
        self.flags.resize(keys.len(), false);
        self.indices.clear();
        self.indices.extend(0..keys.len() as u16);
        metadata.hash_into(keys, &mut self.hashes);
        for (index, stage) in stages.iter().enumerate().rev() {
            self.retain_misses(metadata.cpu, stage.layout, stage.table.bytes(), index);
        }
    }

    /// Inserts the keys into `stage`, and returns how many were certainly new.
    fn insert_into(&mut self, cpu: Cpu, stage: &mut Stage, stage_index: usize) -> u64 {
        let Stage { layout, table } = stage;
        let (layout, table) = (*layout, table.bytes_mut());
        let new = &mut self.flags[..self.hashes.len()];
        new.fill(false);
        let is_new = &mut *new;
        batch::visit(
            layout,
            cpu,
            batch::PrefetchRange::of(table),
            &self.hashes,
            move |hash| stage_hash(hash, stage_index),
            #[inline(always)]
            move |cpu, index, probe| is_new[index] |= layout.set(cpu, table, probe),
        );
        new.iter().map(|&new| u64::from(new)).sum()
    }

    fn retain_misses(&mut self, cpu: Cpu, layout: BlockedLayout, table: &[u8], stage: usize) {
        let flags = &mut self.flags[..self.hashes.len()];
        let hashing = move |hash| stage_hash(hash, stage);
        batch::contains(layout, cpu, table, &self.hashes, hashing, flags);
        flags.iter_mut().for_each(|hit| *hit = !*hit);
        let kept = batch::compact(cpu, &mut self.hashes, &mut self.indices, flags);
        self.hashes.truncate(kept);
        self.indices.truncate(kept);
    }
}

impl<K: Key + ?Sized, A: Access> Lookup<K> for ScalableBloom<K, A> {
    #[inline]
    fn contains(&self, key: K::Ref<'_>) -> bool {
        self.contains_hash(self.metadata.hashing.hash(key))
    }

    fn contains_many(&self, keys: &[K::Ref<'_>], hits: &mut [bool]) {
        batch::assert_one_hit_per_key(keys.len(), hits.len());
        if self.is_small_batch(keys.len()) {
            return batch::query_each(keys, hits, |key| self.contains(key));
        }
        let mut misses = MissList::default();
        for (keys, hits) in keys.chunks(CHUNK_LEN).zip(hits.chunks_mut(CHUNK_LEN)) {
            misses.find(&self.metadata, &self.stages, keys);
            hits.fill(true);
            for &index in &misses.indices {
                hits[usize::from(index)] = false;
            }
        }
    }

    fn stats(&self) -> Stats {
        let mut stages = self
            .stages
            .iter()
            .map(|stage| (stage.layout, stage.table.bytes()));
        sum_stats(self.metadata.cpu, &mut stages)
    }

    fn encode(&self) -> Result<Encoded<'_>, Error> {
        let layout = ScalableLayout {
            geometry: self.geometry,
            remaining_capacity: self.remaining_capacity,
            stages: self.stages.iter().map(|stage| stage.layout).collect(),
        };
        let tables = self.stages.iter().map(|stage| stage.table.bytes().into());
        Encoded::of(&self.metadata, layout.into(), tables.collect())
    }
}

/// Returns the stats of a filter with `stages`, oldest first.
fn sum_stats(cpu: Cpu, stages: &mut dyn Iterator<Item = (BlockedLayout, &[u8])>) -> Stats {
    let (mut bits, mut capacity, mut rate) = (0u64, 0u64, 0.0);
    let mut total = Some(Estimate {
        keys: 0.0,
        deviation: 0.0,
    });
    for (layout, table) in stages {
        let (keys, stage_rate) = layout.compute_fill(cpu, table);
        // A stage does not count the keys that were false positives of older stages.
        total = match (total, keys) {
            (Some(total), Count::Estimated(stage)) if rate < 1.0 => Some(Estimate {
                keys: total.keys + stage.keys / (1.0 - rate),
                deviation: libm::hypot(total.deviation, stage.deviation / (1.0 - rate)),
            }),
            _ => None,
        };
        rate += (1.0 - rate) * stage_rate;
        bits += layout.geometry().bits();
        capacity = capacity.saturating_add(layout.geometry().capacity());
    }
    Stats {
        kind: Kind::Scalable.name(),
        bits,
        capacity,
        basis: Basis::Growing,
        keys: total.into(),
        rate,
    }
}

impl<K: Key + ?Sized> Filter<K> for ScalableBloom<K> {
    #[inline]
    fn insert(&mut self, key: K::Ref<'_>) -> Result<bool, Error> {
        self.insert_hash(self.metadata.hashing.hash(key))
    }

    fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), BatchError> {
        let mut misses = MissList::default();
        let mut inserted = 0;
        while inserted < keys.len() {
            let batch_len =
                self.remaining_capacity
                    .min(CHUNK_LEN.min(keys.len() - inserted) as u64) as usize;
            // A batch is slower for the last few keys before the filter grows.
            if self.is_small_batch(batch_len) {
                self.insert(keys[inserted])
                    .map_err(|cause| BatchError { inserted, cause })?;
                inserted += 1;
            } else {
                self.insert_into_newest(&keys[inserted..inserted + batch_len], &mut misses);
                inserted += batch_len;
            }
        }
        Ok(())
    }

    /// Removes every key, and shrinks the filter to its first stage.
    fn clear(&mut self) {
        self.stages.truncate(1);
        self.stages[0].table.bytes_mut().fill(0);
        self.remaining_capacity = self.stages[0].capacity();
    }
}

impl<K: Key + ?Sized> Clone for ScalableBloom<K> {
    fn clone(&self) -> Self {
        self.try_to_owned()
            .unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<K: Key + ?Sized, A: Access> fmt::Debug for ScalableBloom<K, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.metadata
            .debug(f, Kind::Scalable.name(), &self.geometry)
    }
}

/// A scalable filter without its tables.
#[derive(Clone, Debug)]
pub struct ScalableLayout {
    geometry: ScalableGeometry,
    remaining_capacity: u64,
    stages: Vec<BlockedLayout>,
}

impl HeaderCodec for ScalableLayout {
    type Fields = (f64, u64, Vec<<BlockedLayout as HeaderCodec>::Fields>);

    fn to_fields(&self) -> Self::Fields {
        let stages = self.stages.iter().map(HeaderCodec::to_fields).collect();
        (self.geometry.ceiling(), self.remaining_capacity, stages)
    }

    /// Validates the stages. The next stage is sized from the first capacity, so a capacity larger
    /// than its table could make one insert allocate without bound.
    fn from_fields((rate, remaining_capacity, fields): Self::Fields) -> Result<Self, Error> {
        let (count, mut stages) = (fields.len(), Vec::new());
        if !(1..=MAX_STAGES).contains(&count) {
            return Err(damaged(format_args!(
                "its stage count must be from 1 to {MAX_STAGES}, not {count}"
            )));
        }
        for (index, &stage @ (capacity, ..)) in fields.iter().enumerate() {
            let stage = BlockedLayout::from_fields(stage)?;
            if u128::from(capacity) != u128::from(fields[0].0) << index
                || capacity > stage.geometry().bits()
            {
                return Err(damaged(format_args!(
                    "stage {index} cannot have a capacity of {capacity}"
                )));
            }
            stages.push(stage);
        }
        if remaining_capacity > fields[count - 1].0 {
            return Err(damaged(format_args!(
                "its newest stage cannot take {remaining_capacity} more keys"
            )));
        }
        let geometry = ScalableGeometry::with_first_stage(stages[0].geometry(), rate)?;
        Ok(Self {
            geometry,
            remaining_capacity,
            stages,
        })
    }
}

impl TableCodec for ScalableLayout {
    type Filter<K: ?Sized, A> = ScalableBloom<K, A>;

    fn to_geometry(&self) -> Geometry {
        self.geometry.into()
    }

    fn table_lengths(&self) -> Vec<u64> {
        self.stages.iter().map(KindLayout::table_bytes).collect()
    }

    fn assemble<K: ?Sized, A>(
        self,
        tables: Vec<Table<A>>,
        metadata: FilterMetadata<K>,
    ) -> ScalableBloom<K, A> {
        let stages = self.stages.into_iter().zip(tables);
        ScalableBloom {
            geometry: self.geometry,
            stages: stages
                .map(|(layout, table)| Stage { layout, table })
                .collect(),
            remaining_capacity: self.remaining_capacity,
            metadata,
        }
    }
}
