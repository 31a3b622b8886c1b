//! The cuckoo filter (Fan, Andersen, Kaminsky and Mitzenmacher, 2014): a key's fingerprint sits
//! in one of two buckets of four.

mod bucket;
mod insert;
mod probe;

use maybeset_sizing::{CuckooGeometry, Model};

use self::bucket::{Buckets, SLOTS};
use crate::{
    BatchError, Count, Error, Key, Remove, TableFilter,
    file::{HeaderCodec, Verification, damaged},
    raw::{Access, Cpu, Hashing, Layout, Owned},
    table_filter::{InsertLayout, KindLayout, Query},
};

/// A filter that can [remove](Remove::remove) keys.
///
/// It stores a fingerprint for each insert, 10.5 bits per key at 1%, and is smaller than a Bloom
/// filter below about 0.2%. It accepts its whole capacity of distinct keys, and rejects keys with
/// [`Error::Full`] a few percent past it.
///
/// Each insert stores a copy, so that each can be undone by a removal. Copies share two buckets:
/// eight fit at most, and if many keys repeat they [crowd](Error::Crowded) the table well before
/// its capacity. For a stream with duplicates and no removals, use a Bloom filter.
///
/// ```
/// use maybeset::{Cuckoo, Filter, Lookup, Remove, Spec};
///
/// let mut carts = Cuckoo::<str>::new(Spec::new(1_000, 0.001)?)?;
/// carts.insert("cart-7")?;
/// carts.insert("cart-7")?;
/// assert_eq!(carts.count("cart-7"), 2);
///
/// carts.remove("cart-7");
/// assert!(carts.contains("cart-7"));
/// assert_eq!(carts.len(), 1);
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type Cuckoo<K, A = Owned> = TableFilter<K, CuckooLayout, A>;

/// Evaluates `$body` with `$buckets` bound to the narrowest word that holds one of the layout's
/// buckets.
macro_rules! with_buckets {
    ($layout:expr, $buckets:ident => $body:expr) => {
        match &$layout.width {
            Width::Narrow($buckets) => $body,
            Width::Wide($buckets) => $body,
        }
    };
}

impl<K: Key + ?Sized, A: Access> Cuckoo<K, A> {
    /// Returns how many copies of `key` the filter may hold: never fewer than it does.
    pub fn count(&self, key: K::Ref<'_>) -> usize {
        let (table, hash) = (self.table.bytes(), self.metadata.hashing.hash(key));
        with_buckets!(self.layout, buckets => buckets.count(table, buckets.candidates(hash)))
    }

    /// Returns how many keys it holds, counting each copy.
    pub fn len(&self) -> u64 {
        self.layout.len
    }

    /// Returns whether it holds no key.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<K: Key + ?Sized> Remove<K> for Cuckoo<K> {
    #[inline]
    fn remove(&mut self, key: K::Ref<'_>) -> bool {
        self.remove_many(&[key]) == 1
    }

    #[inline(always)]
    fn remove_many(&mut self, keys: &[K::Ref<'_>]) -> usize {
        let (cpu, hashing, table) = (
            self.metadata.cpu,
            self.metadata.hashing,
            self.table.bytes_mut(),
        );
        let removed =
            with_buckets!(self.layout, buckets => buckets.remove_many(cpu, table, keys, hashing));
        // A count from an unverified file may be too low.
        self.layout.len = self.layout.len.saturating_sub(removed as u64);
        removed
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CuckooLayout {
    geometry: CuckooGeometry,
    width: Width,
    len: u64,
}

#[derive(Clone, Copy, Debug)]
enum Width {
    Narrow(Buckets<u64>),
    Wide(Buckets<u128>),
}

impl CuckooLayout {
    fn new(geometry: CuckooGeometry, len: u64) -> Self {
        let width = if geometry.fingerprint_bits() * SLOTS as u32 <= u64::BITS {
            Width::Narrow(Buckets::new(geometry))
        } else {
            Width::Wide(Buckets::new(geometry))
        };
        Self {
            geometry,
            width,
            len,
        }
    }

    fn diagnose_rejection(&self, table: &[u8], hash: u64) -> Error {
        let copies = with_buckets!(self, buckets => buckets.count(table, buckets.candidates(hash)));
        let (keys, capacity) = (self.len, self.geometry.capacity());
        if copies == 2 * SLOTS {
            Error::TooManyCopies { limit: copies }
        } else if keys < capacity {
            Error::Crowded { keys, capacity }
        } else {
            Error::Full { keys, capacity }
        }
    }
}

impl Query for CuckooLayout {
    #[inline(always)]
    fn query(&self, cpu: Cpu, table: &[u8], hash: u64) -> bool {
        with_buckets!(self, buckets => buckets.query(cpu, table, hash))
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
        with_buckets!(self, buckets => buckets.query_many(cpu, table, keys, hashing, hits));
    }
}

impl KindLayout for CuckooLayout {
    type Geometry = CuckooGeometry;

    fn geometry(&self) -> CuckooGeometry {
        self.geometry
    }

    /// Returns the table's length. Sixteen spare bytes let the last bucket be read as a whole word.
    #[inline]
    fn table_bytes(&self) -> u64 {
        self.geometry.bits() / 8 + 16
    }

    fn compute_fill(&self, _: Cpu, _: &[u8]) -> (Count, f64) {
        (Count::Exact(self.len), self.geometry.rate_at(self.len))
    }

    fn check_table(&self, table: &[u8], verification: Verification) -> Result<(), Error> {
        if verification == Verification::HeaderOnly {
            return Ok(());
        }
        let (len, occupied) = (
            self.len,
            with_buckets!(self, buckets => buckets.count_occupied(Cpu::detect(), table)),
        );
        (occupied == len).ok_or_else(|| {
            damaged(format_args!(
                "its key count is {len}, but {occupied} slots are occupied"
            ))
        })
    }
}

impl HeaderCodec for CuckooLayout {
    type Fields = (u64, u64, u32, u64);

    fn to_fields(&self) -> Self::Fields {
        let geometry = self.geometry;
        let width = geometry.fingerprint_bits();
        (geometry.capacity(), geometry.buckets(), width, self.len)
    }

    fn from_fields((capacity, buckets, width, len): Self::Fields) -> Result<Self, Error> {
        let geometry = CuckooGeometry::new(capacity, buckets, width)?;
        if len > geometry.slots() {
            return Err(damaged(format_args!(
                "{len} keys cannot fit {buckets} buckets"
            )));
        }
        Ok(Self::new(geometry, len))
    }
}

impl InsertLayout for CuckooLayout {
    #[inline]
    fn empty(geometry: CuckooGeometry) -> Self {
        Self::new(geometry, 0)
    }

    #[inline(always)]
    fn insert(&mut self, cpu: Cpu, table: &mut [u8], hash: u64) -> Result<bool, Error> {
        let outcome = with_buckets!(self, buckets => {
            let key = buckets.candidates(hash);
            let new = !buckets.test(cpu, table, key);
            buckets.insert(table, key).then_some(new)
        });
        self.len += u64::from(outcome.is_some());
        outcome.ok_or_else(|| self.diagnose_rejection(table, hash))
    }

    fn insert_many<T: Copy>(
        &mut self,
        cpu: Cpu,
        table: &mut [u8],
        keys: &[T],
        hashing: impl Hashing<T, u64>,
    ) -> Result<(), BatchError> {
        let inserted =
            with_buckets!(self, buckets => buckets.insert_many(cpu, table, keys, hashing));
        self.len += inserted as u64;
        match keys.get(inserted) {
            Some(&rejected) => Err(BatchError {
                inserted,
                cause: self.diagnose_rejection(table, hashing.hash(rejected)),
            }),
            None => Ok(()),
        }
    }
}
