//! The blocked filter's bits, shared between threads.

use alloc::vec;
use core::{
    convert::Infallible,
    fmt,
    sync::atomic::{AtomicU64, Ordering::SeqCst},
};

use maybeset_sizing::BlockedGeometry;

use super::blocked::{BlockProbe, BlockedLayout};
use crate::{
    AnyFilter, AsKey, BatchError, BlockedBloom, Encoded, Error, Filter, Key, KeyHasher, Load,
    Lookup, ReadOnly, Spec, Stats,
    metadata::{FilterMetadata, metadata_accessors},
    raw::{Cpu, Hashing, Layout, Reduce, Shared, Table, batch},
    stream,
    table_filter::KindLayout,
};

/// A [`BlockedBloom`] that many threads can fill at once, without locks.
///
/// Once an insert has returned, every thread finds the key. The bits do not depend on the order
/// of the inserts, and converting to or from `BlockedBloom` with `From` copies nothing.
///
/// ```
/// use maybeset::{AtomicBloom, BlockedBloom, Lookup, Spec};
///
/// let seen = AtomicBloom::<u64>::new(Spec::new(2_000, 0.01)?)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| seen.insert(7));
///     scope.spawn(|| seen.insert_many(&[8, 9]));
/// });
/// let seen = BlockedBloom::from(seen);
/// assert!(seen.contains(7) && seen.contains(9));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct AtomicBloom<K: ?Sized> {
    layout: AtomicLayout,
    table: Table<Shared>,
    metadata: FilterMetadata<K>,
}

impl<K: Key + ?Sized> AtomicBloom<K> {
    /// As [`BlockedBloom::new`].
    pub fn new(spec: Spec) -> Result<Self, Error> {
        BlockedBloom::new(spec).map(Self::from)
    }

    /// As [`BlockedBloom::with_geometry`].
    pub fn with_geometry(
        geometry: BlockedGeometry,
        hasher: impl Into<KeyHasher>,
    ) -> Result<Self, Error> {
        BlockedBloom::with_geometry(geometry, hasher).map(Self::from)
    }

    /// Returns the filter's geometry.
    pub fn geometry(&self) -> BlockedGeometry {
        self.layout.0.geometry()
    }

    metadata_accessors!();

    /// Adds `key`, and returns whether it was certainly new.
    ///
    /// `true` means that no insert of this key had returned when this call began. Threads that
    /// insert one key at the same moment may each get `true`, so it cannot elect one of them.
    #[inline]
    pub fn insert(&self, key: K::Ref<'_>) -> bool {
        let hash = self.metadata.hashing.hash(key);
        let (cpu, table) = (self.metadata.cpu.for_single_key(), self.table.words());
        (0..self.layout.rounds()).fold(false, |new, round| {
            new | set(cpu, table, self.layout.locate(Reduce::SCALAR, hash, round))
        })
    }

    /// Adds every key.
    pub fn insert_many(&self, keys: &[K::Ref<'_>]) {
        let table = self.table.words();
        if batch::is_small_batch(keys.len(), table) {
            return keys.iter().for_each(|&key| _ = self.insert(key));
        }
        batch::visit(
            self.layout,
            self.metadata.cpu,
            batch::PrefetchRange::of(table),
            keys,
            self.metadata.hashing,
            #[inline(always)]
            move |cpu, _, probe| {
                set(cpu, table, probe);
            },
        );
    }

    /// Adds every item, in batches.
    pub fn insert_all(&self, items: impl IntoIterator<Item: AsKey<K>>) {
        let Ok(()) = stream::for_each_batch(items.into_iter(), |keys| {
            self.insert_many(keys);
            Ok::<_, Infallible>(())
        });
    }

    /// Returns a copy that holds at least every key whose insert has returned.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn snapshot(&self) -> Result<BlockedBloom<K>, Error> {
        let mut table = Table::zeroed(self.layout.0.table_bytes())?;
        self.copy_to(table.bytes_mut());
        Ok(BlockedBloom {
            layout: self.layout.0,
            table,
            metadata: self.metadata.clone(),
        })
    }

    fn copy_to(&self, bytes: &mut [u8]) {
        for (bytes, word) in bytes.as_chunks_mut().0.iter_mut().zip(self.table.words()) {
            *bytes = word.load(SeqCst).to_ne_bytes();
        }
    }
}

#[derive(Clone, Copy)]
struct AtomicLayout(BlockedLayout);

#[inline(always)]
fn words(table: &[AtomicU64], block: usize) -> &[AtomicU64; 4] {
    &table.as_chunks().0[block]
}

/// Sets the bits of `probe`, and returns whether any was clear. A word that already has its bits is
/// not written, so its cache line stays shared between cores.
#[inline(always)]
fn set(cpu: Cpu, table: &[AtomicU64], probe: BlockProbe) -> bool {
    let mut new = false;
    for (word, mask) in words(table, probe.block)
        .iter()
        .zip(cpu.block_mask(probe.pattern as u32))
    {
        if mask.to_le() & !word.load(SeqCst) != 0 {
            word.fetch_or(mask.to_le(), SeqCst);
            new = true;
        }
    }
    new
}

#[inline(always)]
fn read(table: &[AtomicU64], block: usize) -> crate::raw::Block {
    bytemuck::cast(words(table, block).each_ref().map(|word| word.load(SeqCst)))
}

impl Layout for AtomicLayout {
    type Hash = u64;
    type Probe = BlockProbe;
    type Word = AtomicU64;

    #[inline(always)]
    fn rounds(&self) -> u32 {
        self.0.rounds()
    }

    #[inline(always)]
    fn locate(&self, reduce: Reduce, hash: u64, round: u32) -> BlockProbe {
        self.0.locate(reduce, hash, round)
    }

    #[inline(always)]
    fn lines(&self, probe: BlockProbe) -> impl IntoIterator<Item = usize> {
        self.0.lines(probe)
    }

    #[inline(always)]
    fn test(&self, cpu: Cpu, table: &[AtomicU64], probe: BlockProbe) -> bool {
        let mut missing_bits = 0;
        for (word, mask) in words(table, probe.block)
            .iter()
            .zip(cpu.block_mask(probe.pattern as u32))
        {
            missing_bits |= mask.to_le() & !word.load(SeqCst);
        }
        missing_bits == 0
    }
}

impl<K: Key + ?Sized> Lookup<K> for AtomicBloom<K> {
    #[inline]
    fn contains(&self, key: K::Ref<'_>) -> bool {
        self.layout.contains(
            self.metadata.cpu.for_single_key(),
            self.table.words(),
            self.metadata.hashing.hash(key),
        )
    }

    fn contains_many(&self, keys: &[K::Ref<'_>], hits: &mut [bool]) {
        let (cpu, hashing) = (self.metadata.cpu, self.metadata.hashing);
        batch::contains(self.layout, cpu, self.table.words(), keys, hashing, hits);
    }

    fn stats(&self) -> Stats {
        let table = self.table.words();
        let (keys, rate) = self
            .layout
            .0
            .compute_fill_with(self.metadata.cpu, |block| read(table, block));
        Stats::new(self.geometry().into(), keys, rate)
    }

    /// Encodes a copy of the table, since concurrent inserts would invalidate the checksum.
    fn encode(&self) -> Result<Encoded<'_>, Error> {
        let bytes = self.layout.0.table_bytes();
        let mut table =
            bytemuck::try_zeroed_vec(bytes as usize).map_err(|()| Error::OutOfMemory { bytes })?;
        self.copy_to(&mut table);
        Encoded::of(&self.metadata, self.layout.0.into(), vec![table.into()])
    }
}

impl<K: Key + ?Sized> Filter<K> for AtomicBloom<K> {
    fn insert(&mut self, key: K::Ref<'_>) -> Result<bool, Error> {
        Ok(Self::insert(self, key))
    }

    fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), BatchError> {
        Self::insert_many(self, keys);
        Ok(())
    }

    fn clear(&mut self) {
        for word in self.table.words() {
            word.store(0, core::sync::atomic::Ordering::Relaxed);
        }
    }
}

impl<K: Key + ?Sized> From<BlockedBloom<K>> for AtomicBloom<K> {
    fn from(filter: BlockedBloom<K>) -> Self {
        let table = filter.table.into_shared();
        Self {
            layout: AtomicLayout(filter.layout),
            table,
            metadata: filter.metadata,
        }
    }
}

impl<K: Key + ?Sized> From<AtomicBloom<K>> for BlockedBloom<K> {
    fn from(filter: AtomicBloom<K>) -> Self {
        Self {
            layout: filter.layout.0,
            table: filter.table.into_owned(),
            metadata: filter.metadata,
        }
    }
}

impl<K: Key + ?Sized> TryFrom<AnyFilter<K>> for AtomicBloom<K> {
    type Error = Error;

    fn try_from(any: AnyFilter<K>) -> Result<Self, Error> {
        BlockedBloom::try_from(any).map(Self::from)
    }
}

impl<K: Key + ?Sized> Load for AtomicBloom<K> {
    type Key = K;
    type View<'a> = BlockedBloom<K, ReadOnly<'a>>;
}

impl<K: Key + ?Sized> fmt::Debug for AtomicBloom<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.metadata.debug(f, "atomic blocked", &self.geometry())
    }
}
