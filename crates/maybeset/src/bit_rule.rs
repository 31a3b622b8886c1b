//! Bit addressing for the bit-set kinds, whose table can be stored remotely.

use maybeset_sizing::Geometry;

use crate::{
    AnyFilter, Count, Error, Key, KeyHasher, Stats, TableFilter,
    file::{TableCodec, Verification},
    kinds::{bit_array::BitArrayLayout, blocked::BlockedLayout, bloom::BloomLayout},
    metadata::FilterMetadata,
    raw::{Access, BLOCK_BYTES, Cpu, Layout, Reduce, Table},
    table_filter::KindLayout,
};

/// Maps a key's hash to its bits in a `bit-array`, `bloom` or `blocked` filter.
///
/// Bit `i` of a table is the bit of value `1 << (i % 8)` in byte `i / 8`.
#[derive(Clone, Copy, Debug)]
pub struct BitRule(Rule);

#[derive(Clone, Copy, Debug)]
enum Rule {
    BitArray(BitArrayLayout),
    Bloom(BloomLayout),
    Blocked(BlockedLayout),
}

/// Evaluates `$body` on the layout, whatever its kind.
macro_rules! dispatch_rule {
    ($rule:expr, $layout:ident => $body:expr) => {
        match $rule.0 {
            Rule::BitArray($layout) => $body,
            Rule::Bloom($layout) => $body,
            Rule::Blocked($layout) => $body,
        }
    };
}

fn unsupported(geometry: Geometry) -> Error {
    Error::Unsupported {
        kind: geometry.kind().name(),
        operation: "be kept as a plain set of bits, as bloom, blocked and bit-array can",
    }
}

impl BitRule {
    /// Creates the rule for `geometry`.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] for the other kinds.
    pub fn new(geometry: Geometry) -> Result<Self, Error> {
        Ok(Self(match geometry {
            Geometry::BitArray(geometry) => Rule::BitArray(geometry.into()),
            Geometry::Bloom(geometry) => Rule::Bloom(geometry.into()),
            Geometry::Blocked(geometry) => Rule::Blocked(geometry.into()),
            other => return Err(unsupported(other)),
        }))
    }

    /// Returns the table of `filter`.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn table_of<K: Key + ?Sized, A: Access>(filter: &AnyFilter<K, A>) -> Result<&[u8], Error> {
        match filter {
            AnyFilter::BitArray(filter) => Ok(filter.table.bytes()),
            AnyFilter::Bloom(filter) => Ok(filter.table.bytes()),
            AnyFilter::Blocked(filter) => Ok(filter.table.bytes()),
            other => Err(unsupported(other.geometry())),
        }
    }

    /// Returns the geometry it was made from.
    pub fn geometry(&self) -> Geometry {
        dispatch_rule!(self, layout => layout.geometry().into())
    }

    /// Returns the table's length.
    pub fn table_bytes(&self) -> u64 {
        dispatch_rule!(self, layout => layout.table_bytes())
    }

    /// Returns the number of bits per key. Some may coincide.
    pub fn hashes(&self) -> u32 {
        let hashes = self.geometry().hashes();
        hashes.expect("each kind that sets bits has a hash count")
    }

    /// Calls `action` with each of the [`hashes`](Self::hashes) bits of the key whose hash is `hash`.
    pub fn for_each_bit(&self, hash: u64, mut action: impl FnMut(u64)) {
        match self.0 {
            Rule::BitArray(layout) => locate_all(layout, hash).for_each(action),
            Rule::Bloom(layout) => locate_all(layout, hash).for_each(action),
            Rule::Blocked(layout) => locate_all(layout, hash).for_each(|probe| {
                let start = 8 * BLOCK_BYTES as u64 * probe.block as u64;
                let words = Cpu::SCALAR.block_mask(probe.pattern as u32);
                for (mut word, start) in words.into_iter().zip((start..).step_by(64)) {
                    while word != 0 {
                        action(start + u64::from(word.trailing_zeros()));
                        word &= word - 1;
                    }
                }
            }),
        }
    }

    /// Returns the stats of a table in which `set_bits` bits are set. The rate is the model's for
    /// the estimated count, since a `blocked` table's own depends on where its bits lie.
    pub fn stats(&self, set_bits: u64) -> Stats {
        let geometry = self.geometry();
        let keys =
            Count::from(dispatch_rule!(self, layout => layout.geometry().estimate_keys(set_bits)));
        let rate = keys.get().map_or(1.0, |keys| geometry.rate_at(keys));
        Stats::new(geometry, keys, rate)
    }

    /// Returns the filter that has this rule, `hasher` and `table`.
    ///
    /// # Errors
    ///
    /// [`Error::Damaged`] if a bit is set past the geometry's size.
    ///
    /// # Panics
    ///
    /// If the table's length is not [`table_bytes`](Self::table_bytes).
    pub fn filter<K: Key + ?Sized, A: Access>(
        &self,
        hasher: impl Into<KeyHasher>,
        table: Table<A>,
    ) -> Result<AnyFilter<K, A>, Error> {
        assert_eq!(table.bytes().len() as u64, self.table_bytes());
        let metadata = FilterMetadata::new(hasher.into());
        dispatch_rule!(self, layout => layout.check_tables(&[table.bytes()], Verification::Full))?;
        Ok(dispatch_rule!(self, layout => TableFilter { layout, table, metadata }.into()))
    }
}

fn locate_all<L: Layout<Hash = u64>>(layout: L, hash: u64) -> impl Iterator<Item = L::Probe> {
    (0..layout.rounds()).map(move |round| layout.locate(Reduce::SCALAR, hash, round))
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::*;
    use crate::{Filter, Kind, Spec, raw::bits};

    #[test]
    fn a_keys_bits_are_those_that_an_insert_sets() {
        for kind in Kind::ALL {
            let geometry = Geometry::for_rate(kind, Spec::new(50, 0.1).unwrap()).unwrap();
            assert_eq!(BitRule::new(geometry).is_ok(), kind.capabilities().bit_set);
        }
        for kind in Kind::ALL
            .into_iter()
            .filter(|kind| kind.capabilities().bit_set)
        {
            for rate in [0.1, 1e-5] {
                let mut filter = AnyFilter::<u64>::new(kind, Spec::new(50, rate).unwrap()).unwrap();
                let rule = BitRule::new(filter.geometry()).unwrap();
                let (mut table, mut calls) = (vec![0; rule.table_bytes() as usize], 0);
                for key in 0..50 {
                    filter.as_filter().unwrap().insert(key).unwrap();
                    rule.for_each_bit(KeyHasher::default().int(key), |bit| {
                        bits::set(&mut table, bit);
                        calls += 1;
                    });
                }
                assert!(table == BitRule::table_of(&filter).unwrap());
                assert_eq!(calls, 50 * rule.hashes());
            }
        }
    }
}
