//! The split-block Bloom filter: eight bits in one 32-byte block of each section.

use maybeset_sizing::{BlockedGeometry, Model};

use crate::{
    Count, Error, TableFilter,
    file::HeaderCodec,
    hash::ROUND_MULTIPLIERS,
    raw::{BLOCK_BYTES, BitLayout, Block, Cpu, Layout, Owned, Reduce},
    stats::estimate_fill,
    table_filter::KindLayout,
};

/// The fastest filter, and the one to use unless you need something it lacks.
///
/// At rates of 0.1% and above, a key's bits lie in one cache line and are tested by a few SIMD
/// instructions. That costs 10.5 bits per key at 1%, a tenth more than [`Bloom`](crate::Bloom).
/// Lower rates spread a key over two or more blocks.
pub type BlockedBloom<K, A = Owned> = TableFilter<K, BlockedLayout, A>;

#[derive(Clone, Copy, Debug)]
pub struct BlockedLayout {
    geometry: BlockedGeometry,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BlockProbe {
    pub(crate) block: usize,
    /// Its low half chooses one bit in each lane of the block. It is as wide as `block` so that a
    /// group of probes can be stored from vectors.
    pub(crate) pattern: u64,
}

impl From<BlockedGeometry> for BlockedLayout {
    fn from(geometry: BlockedGeometry) -> Self {
        Self { geometry }
    }
}

impl Layout for BlockedLayout {
    type Hash = u64;
    type Probe = BlockProbe;
    type Word = u8;

    #[inline(always)]
    fn rounds(&self) -> u32 {
        self.geometry.sections()
    }

    /// Returns the block and pattern of `hash` in `section`. The low half of a product depends only
    /// on the low half of the hash. Later sections fold the high half in, or two keys that shared
    /// one pattern would share them all.
    #[inline(always)]
    fn locate(&self, reduce: Reduce, hash: u64, section: u32) -> BlockProbe {
        let hash = hash.wrapping_mul(ROUND_MULTIPLIERS[section as usize % ROUND_MULTIPLIERS.len()]);
        let fold = if section == 0 { 0 } else { u64::MAX };
        let blocks = self.geometry.blocks_per_section();
        let block = u64::from(section) * blocks + reduce.reduce_range(blocks, hash);
        BlockProbe {
            block: block as usize,
            pattern: hash ^ (hash >> 32 & fold),
        }
    }

    #[inline(always)]
    fn lines(&self, probe: BlockProbe) -> impl IntoIterator<Item = usize> {
        [probe.block * BLOCK_BYTES]
    }

    #[inline(always)]
    fn test(&self, cpu: Cpu, table: &[u8], probe: BlockProbe) -> bool {
        cpu.block_contains(&table.as_chunks().0[probe.block], probe.pattern as u32)
    }
}

impl BitLayout for BlockedLayout {
    #[inline(always)]
    fn relocate(&self, probe: BlockProbe, start: usize) -> BlockProbe {
        BlockProbe {
            block: probe.block - start / BLOCK_BYTES,
            ..probe
        }
    }

    #[inline(always)]
    fn set(&self, cpu: Cpu, table: &mut [u8], probe: BlockProbe) -> bool {
        cpu.block_insert(
            &mut table.as_chunks_mut().0[probe.block],
            probe.pattern as u32,
        )
    }
}

impl BlockedLayout {
    /// Computes [`KindLayout::compute_fill`], reading each block through `read`.
    pub(super) fn compute_fill_with(
        &self,
        cpu: Cpu,
        read: impl Fn(usize) -> Block,
    ) -> (Count, f64) {
        let blocks = self.geometry.blocks_per_section() as usize;
        let (mut set, mut rate) = (0, 1.0);
        cpu.run(
            #[inline(always)]
            |_| {
                for section in 0..self.geometry.sections() as usize {
                    // Of the 32^8 ways to choose a bit in each lane, how many a block matches.
                    let (mut passing, set_before) = (0u128, set);
                    for block in section * blocks..(section + 1) * blocks {
                        let mut product = 1;
                        for &lane in read(block).as_chunks().0 {
                            let ones = u64::from(u32::from_le_bytes(lane).count_ones());
                            set += ones;
                            product *= ones;
                        }
                        passing += u128::from(product);
                    }
                    // A key also passes by sharing a member's whole 32-bit pattern. That counts
                    // only in nearly empty blocks, where each member has set eight bits.
                    let same_pattern = (set - set_before) as f64 / 8.0 / (1u64 << 32) as f64;
                    let chance = passing as f64 / 32u64.pow(8) as f64 + same_pattern;
                    rate *= (chance / blocks as f64).min(1.0);
                }
            },
        );
        estimate_fill(self.geometry.estimate_keys(set), rate)
    }
}

impl KindLayout for BlockedLayout {
    type Geometry = BlockedGeometry;

    fn geometry(&self) -> BlockedGeometry {
        self.geometry
    }

    #[inline]
    fn table_bytes(&self) -> u64 {
        self.geometry.bits() / 8
    }

    fn compute_fill(&self, cpu: Cpu, table: &[u8]) -> (Count, f64) {
        self.compute_fill_with(cpu, |block| table.as_chunks().0[block])
    }
}

impl HeaderCodec for BlockedLayout {
    type Fields = (u64, u32, u64);

    fn to_fields(&self) -> Self::Fields {
        let geometry = self.geometry;
        (
            geometry.capacity(),
            geometry.sections(),
            geometry.blocks_per_section(),
        )
    }

    fn from_fields((capacity, sections, blocks): Self::Fields) -> Result<Self, Error> {
        Ok(BlockedGeometry::new(capacity, sections, blocks)?.into())
    }
}
