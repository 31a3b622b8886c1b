//! One hash, one bit.

use maybeset_sizing::{BitArrayGeometry, Model};

use crate::{
    Count, Error, TableFilter,
    file::HeaderCodec,
    raw::{BitLayout, Cpu, Layout, Owned, Reduce, bits},
    stats::estimate_fill,
    table_filter::KindLayout,
};

/// A filter that sets one bit for each key: the baseline that the others improve on.
///
/// It needs about 1/p bits per key, which is 100 at a rate of 1%.
pub type BitArray<K, A = Owned> = TableFilter<K, BitArrayLayout, A>;

#[derive(Clone, Copy, Debug)]
pub struct BitArrayLayout {
    geometry: BitArrayGeometry,
}

impl From<BitArrayGeometry> for BitArrayLayout {
    fn from(geometry: BitArrayGeometry) -> Self {
        Self { geometry }
    }
}

impl Layout for BitArrayLayout {
    type Hash = u64;
    type Probe = u64;
    type Word = u8;

    const IS_SINGLE_ROUND: bool = true;

    #[inline(always)]
    fn rounds(&self) -> u32 {
        1
    }

    #[inline(always)]
    fn locate(&self, reduce: Reduce, hash: u64, _round: u32) -> u64 {
        reduce.reduce_range(self.geometry.bits(), hash)
    }

    #[inline(always)]
    fn lines(&self, bit: u64) -> impl IntoIterator<Item = usize> {
        [bits::byte_of(bit)]
    }

    #[inline(always)]
    fn test(&self, _: Cpu, table: &[u8], bit: u64) -> bool {
        bits::test(table, bit)
    }
}

impl BitLayout for BitArrayLayout {
    #[inline(always)]
    fn set(&self, _: Cpu, table: &mut [u8], bit: u64) -> bool {
        bits::set(table, bit)
    }

    #[inline(always)]
    fn relocate(&self, bit: u64, start: usize) -> u64 {
        bit - 8 * start as u64
    }
}

impl KindLayout for BitArrayLayout {
    type Geometry = BitArrayGeometry;

    fn geometry(&self) -> BitArrayGeometry {
        self.geometry
    }

    fn table_bytes(&self) -> u64 {
        bits::table_bytes(self.geometry.bits())
    }

    fn compute_fill(&self, cpu: Cpu, table: &[u8]) -> (Count, f64) {
        let set = bits::count_set(cpu, table);
        estimate_fill(
            self.geometry.estimate_keys(set),
            set as f64 / self.geometry.bits() as f64,
        )
    }
}

impl HeaderCodec for BitArrayLayout {
    type Fields = (u64, u64);

    fn to_fields(&self) -> Self::Fields {
        (self.geometry.capacity(), self.geometry.bits())
    }

    fn from_fields((capacity, bits): Self::Fields) -> Result<Self, Error> {
        Ok(BitArrayGeometry::new(capacity, bits)?.into())
    }
}
