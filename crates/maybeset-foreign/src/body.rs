//! A filter's tables and layout, with the operations that do not depend on the key type. None is
//! generic, so each is compiled once.

use maybeset::raw::{Cpu, Table, bits};
use maybeset::{Count, Error, Stats, interop::check_equal};

use crate::layouts::{Rehashed, Rule, Strided};
use crate::rate::{TableModel, either};
use crate::{ForeignGeometry, Format, digest::Digester, file::Header, formats::redisbloom::Chain};

#[derive(Clone)]
pub(crate) enum Body {
    Rehashed(Rehashed, Table),
    Strided(Digester, Strided, Table),
    Chain(Chain),
}

/// Returns the next table of a new filter, given its size in bits.
pub(crate) type TableSource<'a> = dyn FnMut(u64) -> Result<Table, Error> + 'a;

#[derive(Clone, Copy)]
pub(crate) enum Merge {
    Union,
    Intersection,
}

impl Body {
    pub(crate) fn new(header: &Header, next_table: &mut TableSource<'_>) -> Result<Self, Error> {
        let geometry = &header.geometry;
        let (bits, hashes, seed) = (geometry.bits, geometry.hashes, geometry.seed as u32);
        let digester = match geometry.format {
            Format::Hadoop => {
                let layout = Rehashed::new(geometry.variant, bits, hashes);
                return Ok(Self::Rehashed(layout, next_table(bits)?));
            }
            Format::Spark => Digester::Spark { seed },
            Format::SparkSql => Digester::SparkSql { seed },
            Format::Guava => Digester::Guava,
            Format::RedisBloom => return Chain::new(header, next_table).map(Self::Chain),
        };
        let rule = Rule::of(geometry.variant).expect("a variant with a digester has a rule");
        let layout = Strided::new(rule, bits, hashes);
        Ok(Self::Strided(digester, layout, next_table(bits)?))
    }

    pub(crate) fn empty(geometry: ForeignGeometry) -> Result<Self, Error> {
        let mut allocate = |bits| Table::zeroed(bits::table_bytes(bits));
        Self::new(&geometry.into(), &mut allocate)
    }

    pub(crate) fn try_clone(&self, geometry: ForeignGeometry) -> Result<Self, Error> {
        let mut tables = self.tables(geometry);
        let mut copy_table = |_| tables.remove(0).0.try_to_owned();
        Self::new(&self.header(geometry), &mut copy_table)
    }

    pub(crate) fn header(&self, geometry: ForeignGeometry) -> Header {
        let links = match self {
            Self::Rehashed(..) | Self::Strided(..) => Vec::new(),
            Self::Chain(chain) => chain.links().map(|link| (link.size, link.keys)).collect(),
        };
        Header { geometry, links }
    }

    /// Returns each table, in file order, with its size in bits and its hash count.
    pub(crate) fn tables(&self, geometry: ForeignGeometry) -> Vec<(&Table, u64, u32)> {
        match self {
            Self::Rehashed(_, table) | Self::Strided(_, _, table) => {
                vec![(table, geometry.bits, geometry.hashes)]
            }
            Self::Chain(chain) => (chain.links())
                .map(|link| (&link.table, link.size.bits, link.size.hashes))
                .collect(),
        }
    }

    pub(crate) fn stats(&self, geometry: ForeignGeometry, cpu: Cpu) -> Stats {
        let (mut bits, mut rate, mut estimate) = (0, 0.0, Count::Saturated);
        for (table, table_bits, hashes) in self.tables(geometry) {
            let model = TableModel::new(geometry.variant, table_bits, hashes);
            let (keys, table_rate) = model.estimate_at_fill(bits::count_set(cpu, table.bytes()));
            (bits, rate, estimate) = (bits + table_bits, either(rate, table_rate), keys);
        }
        let (capacity, keys) = match self {
            Self::Rehashed(..) | Self::Strided(..) => (geometry.capacity, estimate),
            Self::Chain(chain) => (chain.capacity(), Count::Exact(chain.keys())),
        };
        Stats {
            kind: geometry.format.name(),
            bits,
            capacity,
            basis: geometry.basis,
            keys,
            rate,
        }
    }

    /// Merges `other` into `self`. `left` and `right` are their geometries, in that order.
    pub(crate) fn merge(
        &mut self,
        other: &Self,
        [left, right]: [ForeignGeometry; 2],
        merge: Merge,
    ) -> Result<(), Error> {
        check_equal("format", left.format, right.format)?;
        let (is_supported, operation) = match merge {
            Merge::Union => (true, "be merged"),
            Merge::Intersection => (left.format.definition().can_intersect, "be intersected"),
        };
        let table = match self {
            Self::Rehashed(_, table) | Self::Strided(_, _, table) => is_supported.then_some(table),
            Self::Chain(_) => None,
        };
        let kind = left.format.name();
        let table = table.ok_or(Error::Unsupported { kind, operation })?;
        check_equal("variant", left.variant, right.variant)?;
        check_equal("size in bits", left.bits, right.bits)?;
        check_equal("hashes per key", left.hashes, right.hashes)?;
        check_equal("seed", left.seed, right.seed)?;
        let pairs = (table.bytes_mut().iter_mut()).zip(other.tables(right)[0].0.bytes());
        match merge {
            Merge::Union => pairs.for_each(|(byte, other_byte)| *byte |= other_byte),
            Merge::Intersection => pairs.for_each(|(byte, other_byte)| *byte &= other_byte),
        }
        Ok(())
    }

    pub(crate) fn clear(&mut self) {
        match self {
            Self::Rehashed(_, table) | Self::Strided(_, _, table) => table.bytes_mut().fill(0),
            Self::Chain(chain) => chain.clear(),
        }
    }
}
