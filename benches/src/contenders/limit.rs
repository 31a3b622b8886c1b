//! The minimum cost of a query on a table that is out of cache.

use maybeset::{
    Spec,
    raw::{Table, batch::PrefetchRange},
    sizing::{BlockedGeometry, Model},
};

use super::{Built, Contender, Role};
use crate::{grid::Case, keys::BenchKey};

const PREFETCH_DISTANCE: usize = 64;

/// Returns a contender that loads one prefetched byte per key from a table like a blocked filter's,
/// huge pages included. The keys are random already, so it hashes nothing.
pub(super) fn contender<T: BenchKey>(case: Case) -> Contender<T> {
    let spec = Spec::new(case.keys as u64, case.rate).expect("the grid's rates are valid");
    let bits = BlockedGeometry::for_rate(spec)
        .expect("the grid can be sized")
        .bits();
    Contender::new("limit", Role::Limit, move |_| {
        let mut table = Table::zeroed(bits / 8).expect("there is memory for the table");
        // Pages that were never written would all be one page of zeros.
        table.bytes_mut().fill(1);
        Built::new(bits, move |keys: &[T], hits| {
            let (table, prefetch_range) = (table.bytes(), PrefetchRange::of(table.bytes()));
            let offset = |key: T| key.as_integer().carrying_mul(table.len() as u64, 0).1 as usize;
            for (index, (&key, hit)) in keys.iter().zip(hits).enumerate() {
                if let Some(&upcoming) = keys.get(index + PREFETCH_DISTANCE) {
                    prefetch_range.prefetch(offset(upcoming));
                }
                *hit = table[offset(key)] != 0;
            }
        })
    })
    .queries_only()
}
