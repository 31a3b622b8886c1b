//! The 3-wise binary fuse filter (Graf and Lemire, 2022): three slots XOR to a key's fingerprint.

mod builder;
mod group;
mod peel;

pub use builder::FuseBuilder;
use maybeset_sizing::{FuseGeometry, Model};

use crate::{
    AsKey, Count, DEFAULT_SEED, Error, Key, TableFilter,
    file::{HeaderCodec, Verification, damaged},
    hash::{GOLDEN, remix},
    hash_buffer::HashBuffer,
    raw::{Access, Cpu, Layout, Owned, Reduce},
    table_filter::KindLayout,
};

/// The smallest filter for a set that never changes: 7.9 bits per key at 1%.
///
/// It is built from all its keys at once, and takes no inserts. Its rate is a power of two, the
/// first below the one requested. [`FuseBuilder`] gives more control, and documents a build's
/// memory.
pub type Fuse<K, A = Owned> = TableFilter<K, FuseLayout, A>;

impl<K: Key + ?Sized> Fuse<K> {
    /// Creates a filter of `keys` with at most the false-positive rate `rate`. Keys may repeat.
    ///
    /// # Errors
    ///
    /// As [`FuseBuilder::build`].
    pub fn from_keys(keys: &[K::Ref<'_>], rate: f64) -> Result<Self, Error> {
        let mut builder = FuseBuilder::with_capacity(keys.len(), DEFAULT_SEED)?;
        builder.insert_many(keys)?;
        builder.build(rate)
    }

    /// As [`from_keys`](Self::from_keys), from an iterator.
    pub fn from_items(items: impl IntoIterator<Item: AsKey<K>>, rate: f64) -> Result<Self, Error> {
        let items = items.into_iter();
        let mut builder = FuseBuilder::with_capacity(items.size_hint().0, DEFAULT_SEED)?;
        builder.insert_all(items)?;
        builder.build(rate)
    }

    /// Builds a filter of the hashes in `buffer`, with the fingerprint width of `geometry`.
    pub(crate) fn from_buffer(
        geometry: FuseGeometry,
        buffer: HashBuffer<K>,
    ) -> Result<Self, Error> {
        FuseBuilder(buffer).build_with_fingerprint_bits(geometry.fingerprint_bits())
    }
}

impl<K: Key + ?Sized, A: Access> Fuse<K, A> {
    /// Returns how many distinct keys it was built from.
    pub fn len(&self) -> u64 {
        self.geometry().capacity()
    }

    /// Returns whether it was built from no key.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct FuseLayout {
    geometry: FuseGeometry,
    /// How many attempts at building failed before the one that made this table.
    retries: u32,
    /// The slots that can be a key's first: all but the last two segments.
    first_slots: u64,
    fingerprint_mask: u32,
    /// The residue of a member: zero or, for an empty set, a value that no residue has.
    member_residue: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Triple {
    /// Where each slot starts in the table, in bits.
    starts: [u64; 3],
    /// Only its low bits count.
    fingerprint: u64,
}

impl FuseLayout {
    pub(crate) fn new(geometry: FuseGeometry, retries: u32) -> Self {
        Self {
            geometry,
            retries,
            member_residue: if geometry.capacity() == 0 {
                u64::MAX
            } else {
                0
            },
            first_slots: geometry.slots() - 2 * u64::from(geometry.segment_length()),
            fingerprint_mask: u32::MAX >> (u32::BITS - geometry.fingerprint_bits()),
        }
    }

    /// Returns the hash that selects a key's slots. Each retry needs one unrelated to the last,
    /// whatever pattern the keys' hashes have. Most filters need no retry, and pay nothing.
    #[inline(always)]
    fn remix_for_retry(&self, hash: u64) -> u64 {
        match self.retries {
            0 => hash,
            retries => remix(hash, retries.into()),
        }
    }

    /// Returns one slot in each of three consecutive segments, for a
    /// [`remix_for_retry`](Self::remix_for_retry) hash. The first rises with it, so hashes in that
    /// order visit the table in order.
    #[inline(always)]
    fn slots(&self, reduce: Reduce, hash: u64) -> [u64; 3] {
        let length = u64::from(self.geometry.segment_length());
        let first = reduce.reduce_range(self.first_slots, hash);
        let second = (first + length) ^ (hash >> 18 & (length - 1));
        let third = (first + 2 * length) ^ (hash & (length - 1));
        [first, second, third]
    }

    #[inline(always)]
    fn start_of(&self, slot: u64) -> u64 {
        slot * u64::from(self.geometry.fingerprint_bits())
    }

    #[inline(always)]
    fn triple(&self, reduce: Reduce, hash: u64) -> Triple {
        let [first, second, third] = self.slots(reduce, hash);
        Triple {
            starts: [
                self.start_of(first),
                self.start_of(second),
                self.start_of(third),
            ],
            fingerprint: hash.wrapping_mul(GOLDEN) >> 32,
        }
    }

    /// Returns the XOR of the fingerprint and the three slots, which is zero for a member.
    #[inline(always)]
    fn residue(&self, table: &[u8], triple: Triple) -> u32 {
        let mut residue = triple.fingerprint as u32;
        for start in triple.starts {
            residue ^= (load(table, start) >> (start % 8)) as u32;
        }
        residue & self.fingerprint_mask
    }
}

/// Returns the eight bytes from the one that holds bit `start`.
#[inline(always)]
fn load(table: &[u8], start: u64) -> u64 {
    let offset = (start / 8) as usize;
    u64::from_le(bytemuck::pod_read_unaligned(&table[offset..offset + 8]))
}

impl Layout for FuseLayout {
    type Hash = u64;
    type Probe = Triple;
    type Word = u8;

    const IS_SINGLE_ROUND: bool = true;

    #[inline(always)]
    fn rounds(&self) -> u32 {
        1
    }

    #[inline(always)]
    fn locate(&self, reduce: Reduce, hash: u64, _round: u32) -> Triple {
        self.triple(reduce, self.remix_for_retry(hash))
    }

    #[inline(always)]
    fn lines(&self, triple: Triple) -> impl IntoIterator<Item = usize> {
        let [a, b, c] = triple.starts.map(|start| (start / 8) as usize);
        [a, a + 7, b, b + 7, c, c + 7]
    }

    #[inline(always)]
    fn test(&self, _: Cpu, table: &[u8], triple: Triple) -> bool {
        u64::from(self.residue(table, triple)) == self.member_residue
    }
}

impl KindLayout for FuseLayout {
    type Geometry = FuseGeometry;

    fn geometry(&self) -> FuseGeometry {
        self.geometry
    }

    /// Returns the table's length. Eight spare bytes let the last slot be read as a whole word.
    fn table_bytes(&self) -> u64 {
        self.geometry.bits().div_ceil(8) + 8
    }

    fn compute_fill(&self, _: Cpu, _: &[u8]) -> (Count, f64) {
        (Count::Exact(self.geometry.capacity()), self.geometry.rate())
    }

    /// Rejects a non-zero table with a key count of 0. A key count of 0 makes every query fail, so
    /// even an unverified view checks it. The table of an empty set is a few bytes.
    fn check_table(&self, table: &[u8], _: Verification) -> Result<(), Error> {
        if self.geometry.capacity() == 0
            && (self.retries > 0 || table.iter().any(|&byte| byte != 0))
        {
            return Err(damaged(
                "its key count is 0, but its table was built from keys",
            ));
        }
        Ok(())
    }
}

impl HeaderCodec for FuseLayout {
    type Fields = (u64, u32, u64, u32, u32);

    fn to_fields(&self) -> Self::Fields {
        let geometry = self.geometry;
        let (length, segments) = (geometry.segment_length(), geometry.segments());
        let width = geometry.fingerprint_bits();
        (geometry.capacity(), length, segments, width, self.retries)
    }

    fn from_fields((keys, length, segments, width, retries): Self::Fields) -> Result<Self, Error> {
        let geometry = FuseGeometry::new(keys, length, segments, width)?;
        Ok(Self::new(geometry, retries))
    }
}
