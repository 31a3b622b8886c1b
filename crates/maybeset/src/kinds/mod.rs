//! The filters, one module each.

#[cfg(target_has_atomic = "64")]
mod atomic;
pub(crate) mod bit_array;
pub(crate) mod blocked;
pub(crate) mod bloom;
mod cuckoo;
mod fuse;
pub(crate) mod registry;
mod scalable;

#[cfg(target_has_atomic = "64")]
pub use atomic::AtomicBloom;
pub use bit_array::BitArray;
pub use blocked::BlockedBloom;
pub use bloom::Bloom;
pub use cuckoo::Cuckoo;
pub use fuse::{Fuse, FuseBuilder};
pub use scalable::ScalableBloom;

registry::register_kinds! {
    BitArray = 0: BitArray, bit_array::BitArrayLayout, [insert merge];
    Bloom = 1: Bloom, bloom::BloomLayout, [insert merge];
    Blocked = 2: BlockedBloom, blocked::BlockedLayout, [insert merge];
    Cuckoo = 3: Cuckoo, cuckoo::CuckooLayout, [insert remove];
    Fuse = 4: Fuse, fuse::FuseLayout, [];
    Scalable = 5: ScalableBloom, scalable::ScalableLayout, [insert];
}

#[cfg(test)]
mod tests {
    use maybeset_sizing::{BitArrayGeometry, BlockedGeometry, BloomGeometry, FuseGeometry};

    use super::{
        bit_array::BitArrayLayout, blocked::BlockedLayout, bloom::BloomLayout, fuse::FuseLayout,
    };
    use crate::{
        KeyHasher,
        raw::{Layout, Reduce},
        table_filter::KindLayout,
    };

    /// Checks that each eighth of a table too large to allocate gets an eighth of the probes.
    pub(super) fn check_spread(layout: impl Layout<Hash = u64>, table_bytes: u64) {
        let mut eighths = [0; 8];
        for key in 0..100_000 {
            for round in 0..layout.rounds() {
                let probe = layout.locate(Reduce::SCALAR, KeyHasher::default().int(key), round);
                for offset in layout.lines(probe) {
                    eighths[(offset as u64 * 8 / table_bytes) as usize] += 1;
                }
            }
        }
        let expected = eighths.iter().sum::<u32>() / 8;
        assert!(
            eighths
                .iter()
                .all(|count| count.abs_diff(expected) < expected / 25),
            "{eighths:?}"
        );
    }

    #[test]
    #[cfg(target_pointer_width = "64")]
    fn probes_cover_a_table_past_32_bit_indices() {
        fn check(layout: impl Layout<Hash = u64> + KindLayout) {
            check_spread(layout, layout.table_bytes());
        }
        for units in [(1 << 33) + 64, (1 << 40) + 64] {
            check(BitArrayLayout::from(
                BitArrayGeometry::new(1, units).unwrap(),
            ));
            check(BloomLayout::from(BloomGeometry::new(1, units, 7).unwrap()));
            check(BlockedLayout::from(
                BlockedGeometry::new(1, 3, units).unwrap(),
            ));
            check(FuseLayout::new(
                FuseGeometry::new(1, 1 << 18, units >> 18, 9).unwrap(),
                0,
            ));
        }
    }
}
