//! A filter that is one layout over one table, which is every kind but the growing one.

use alloc::{vec, vec::Vec};
use core::{convert::identity, fmt};

use maybeset_sizing::Model;

use crate::{
    BatchError, Count, DEFAULT_SEED, Encoded, Error, Filter, Geometry, Key, KeyHasher, Kind,
    Lookup, Spec, Stats,
    file::{HeaderCodec, TableCodec, Verification, damaged},
    metadata::{FilterMetadata, metadata_accessors},
    raw::{Access, BitLayout, Cpu, Hashing, Layout, Owned, Table, batch},
};

pub(crate) use sealed::{InsertLayout, KindLayout, Query};

mod sealed {
    use super::*;

    /// A [`Layout`], or a choice between layouts that is made once for each call.
    pub trait Query: Copy {
        fn query(&self, cpu: Cpu, table: &[u8], hash: u64) -> bool;

        fn query_many<T: Copy>(
            &self,
            cpu: Cpu,
            table: &[u8],
            keys: &[T],
            hashing: impl Hashing<T, u64>,
            hits: &mut [bool],
        );
    }

    /// The layout of one of this crate's kinds.
    pub trait KindLayout: Query + HeaderCodec + Send + Sync + 'static {
        type Geometry: Model;

        fn geometry(&self) -> Self::Geometry;

        /// Returns the table's length. Testing any probe stays within it.
        fn table_bytes(&self) -> u64;

        /// Returns the keys held, and the false-positive rate at that fill.
        fn compute_fill(&self, cpu: Cpu, table: &[u8]) -> (Count, f64);

        /// Checks that `table` does not contradict the layout, both being from a file.
        fn check_table(&self, _table: &[u8], _: Verification) -> Result<(), Error> {
            Ok(())
        }
    }

    /// A layout that starts empty and takes keys.
    pub trait InsertLayout: KindLayout {
        fn empty(geometry: Self::Geometry) -> Self;

        fn insert(&mut self, cpu: Cpu, table: &mut [u8], hash: u64) -> Result<bool, Error>;

        fn insert_many<T: Copy>(
            &mut self,
            cpu: Cpu,
            table: &mut [u8],
            keys: &[T],
            hashing: impl Hashing<T, u64>,
        ) -> Result<(), BatchError>;
    }
}

impl<L: Layout<Hash = u64, Word = u8>> Query for L {
    #[inline(always)]
    fn query(&self, cpu: Cpu, table: &[u8], hash: u64) -> bool {
        self.contains(cpu.for_single_key(), table, hash)
    }

    #[inline]
    fn query_many<T: Copy>(
        &self,
        cpu: Cpu,
        table: &[u8],
        keys: &[T],
        hashing: impl Hashing<T, u64>,
        hits: &mut [bool],
    ) {
        batch::contains(*self, cpu, table, keys, hashing, hits);
    }
}

impl<L: KindLayout + BitLayout<Hash = u64> + From<L::Geometry>> InsertLayout for L {
    #[inline]
    fn empty(geometry: L::Geometry) -> Self {
        Self::from(geometry)
    }

    #[inline(always)]
    fn insert(&mut self, cpu: Cpu, table: &mut [u8], hash: u64) -> Result<bool, Error> {
        Ok(self.set_all(cpu.for_single_key(), table, hash))
    }

    #[inline]
    fn insert_many<T: Copy>(
        &mut self,
        cpu: Cpu,
        table: &mut [u8],
        keys: &[T],
        hashing: impl Hashing<T, u64>,
    ) -> Result<(), BatchError> {
        batch::set(*self, cpu, table, keys, hashing);
        Ok(())
    }
}

impl<L: KindLayout> TableCodec for L {
    type Filter<K: ?Sized, A> = TableFilter<K, L, A>;

    fn to_geometry(&self) -> Geometry {
        self.geometry().into()
    }

    fn table_lengths(&self) -> Vec<u64> {
        vec![self.table_bytes()]
    }

    /// Checks the padding, and then the layout's own invariants. A bit set past the geometry's size
    /// shows that the table was filled for another size.
    fn check_tables(&self, tables: &[&[u8]], verification: Verification) -> Result<(), Error> {
        let (table, bit_count) = (tables[0], self.geometry().bits());
        let mut padding = bit_count..8 * table.len() as u64;
        let is_set = |bit: u64| table[(bit / 8) as usize] >> (bit % 8) & 1 == 1;
        if verification == Verification::Full && padding.any(is_set) {
            return Err(damaged(format_args!(
                "a bit is set past the table's {bit_count} bits"
            )));
        }
        self.check_table(table, verification)
    }

    fn assemble<K: ?Sized, A>(
        self,
        mut tables: Vec<Table<A>>,
        metadata: FilterMetadata<K>,
    ) -> TableFilter<K, L, A> {
        TableFilter {
            layout: self,
            table: tables.remove(0),
            metadata,
        }
    }
}

/// The type behind [`BitArray`](crate::BitArray), [`Bloom`](crate::Bloom),
/// [`BlockedBloom`](crate::BlockedBloom), [`Cuckoo`](crate::Cuckoo) and [`Fuse`](crate::Fuse).
/// Name it by one of those.
///
/// `A` is [`Owned`], or [`ReadOnly`](crate::ReadOnly) for a [view](crate::Load::view) of a file.
pub struct TableFilter<K: ?Sized, L, A = Owned> {
    pub(crate) layout: L,
    pub(crate) table: Table<A>,
    pub(crate) metadata: FilterMetadata<K>,
}

impl<K: Key + ?Sized, L: InsertLayout> TableFilter<K, L> {
    /// Creates the smallest empty filter that meets `spec`.
    ///
    /// # Errors
    ///
    /// If this kind cannot meet `spec`, or memory runs out.
    pub fn new(spec: Spec) -> Result<Self, Error> {
        Self::with_geometry(L::Geometry::for_rate(spec)?, DEFAULT_SEED)
    }

    /// Creates an empty filter of a given geometry and hasher or seed. A geometry sized once can
    /// make any number of filters.
    ///
    /// ```
    /// use maybeset::sizing::{BlockedGeometry, Model};
    /// use maybeset::{BlockedBloom, DEFAULT_SEED, Spec};
    ///
    /// let geometry = BlockedGeometry::for_rate(Spec::new(100, 0.01)?)?;
    /// let seen_by_user = (0..1_000)
    ///     .map(|_| BlockedBloom::<u64>::with_geometry(geometry, DEFAULT_SEED))
    ///     .collect::<Result<Vec<_>, _>>()?;
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If memory runs out.
    #[inline]
    pub fn with_geometry(
        geometry: L::Geometry,
        hasher: impl Into<KeyHasher>,
    ) -> Result<Self, Error> {
        let layout = L::empty(geometry);
        let table = Table::zeroed(layout.table_bytes())?;
        Ok(Self {
            layout,
            table,
            metadata: FilterMetadata::new(hasher.into()),
        })
    }
}

impl<K: Key + ?Sized, L: KindLayout, A: Access> TableFilter<K, L, A> {
    /// Returns the filter's geometry.
    pub fn geometry(&self) -> L::Geometry {
        self.layout.geometry()
    }

    pub(crate) fn kind(&self) -> Kind {
        L::Geometry::KIND
    }

    metadata_accessors!();

    pub(crate) fn cast_key<J: Key + ?Sized>(self) -> TableFilter<J, L, A> {
        TableFilter {
            layout: self.layout,
            table: self.table,
            metadata: self.metadata.cast_key(),
        }
    }

    /// Returns a copy that owns its table.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn try_to_owned(&self) -> Result<TableFilter<K, L>, Error> {
        let table = self.table.try_to_owned()?;
        Ok(TableFilter {
            layout: self.layout,
            table,
            metadata: self.metadata.clone(),
        })
    }
}

impl<K: Key + ?Sized, L: KindLayout, A: Access> Lookup<K> for TableFilter<K, L, A> {
    #[inline(always)]
    fn contains(&self, key: K::Ref<'_>) -> bool {
        self.layout.query(
            self.metadata.cpu,
            self.table.bytes(),
            self.metadata.hashing.hash(key),
        )
    }

    #[inline]
    fn contains_many(&self, keys: &[K::Ref<'_>], hits: &mut [bool]) {
        let (cpu, table) = (self.metadata.cpu, self.table.bytes());
        if K::IS_IDENTITY {
            self.layout
                .query_many(cpu, table, K::as_hashes(keys), identity, hits);
        } else {
            self.layout
                .query_many(cpu, table, keys, self.metadata.hashing, hits);
        }
    }

    fn stats(&self) -> Stats {
        let (keys, rate) = self
            .layout
            .compute_fill(self.metadata.cpu, self.table.bytes());
        Stats::new(self.geometry().into(), keys, rate)
    }

    fn encode(&self) -> Result<Encoded<'_>, Error> {
        Encoded::of(
            &self.metadata,
            self.layout.into(),
            vec![self.table.bytes().into()],
        )
    }
}

impl<K: Key + ?Sized, L: InsertLayout> Filter<K> for TableFilter<K, L> {
    #[inline(always)]
    fn insert(&mut self, key: K::Ref<'_>) -> Result<bool, Error> {
        self.layout.insert(
            self.metadata.cpu,
            self.table.bytes_mut(),
            self.metadata.hashing.hash(key),
        )
    }

    #[inline]
    fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), BatchError> {
        let (cpu, table) = (self.metadata.cpu, self.table.bytes_mut());
        if K::IS_IDENTITY {
            self.layout
                .insert_many(cpu, table, K::as_hashes(keys), identity)
        } else {
            self.layout
                .insert_many(cpu, table, keys, self.metadata.hashing)
        }
    }

    fn clear(&mut self) {
        self.layout = L::empty(self.geometry());
        self.table.bytes_mut().fill(0);
    }
}

impl<K: ?Sized, L: Copy> Clone for TableFilter<K, L> {
    fn clone(&self) -> Self {
        Self {
            layout: self.layout,
            table: self.table.clone(),
            metadata: self.metadata.clone(),
        }
    }
}

impl<K: Key + ?Sized, L: KindLayout, A: Access> fmt::Debug for TableFilter<K, L, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.metadata.debug(f, self.kind().name(), &self.geometry())
    }
}
