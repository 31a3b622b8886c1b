//! Filters and connections for the tests.

use maybeset::{AnyFilter, Filter, Geometry, Kind, Spec};
use maybeset_redis::{
    Connection, PushOptions, RedisFilters,
    redis::{ConnectionLike, RedisResult, Value},
};

pub(crate) const KINDS: [Kind; 3] = [Kind::BitArray, Kind::Bloom, Kind::Blocked];

pub(crate) const NEW: PushOptions = PushOptions {
    replace: false,
    time_to_live: None,
};
pub(crate) const REPLACE: PushOptions = PushOptions {
    replace: true,
    ..NEW
};

/// Capacities at which a filter is fetched whole, and at which a script probes each bit.
pub(crate) const CAPACITIES: [u64; 2] = [1_000, 5_000_000];

pub(crate) fn create_spec(capacity: u64) -> Spec {
    Spec::new(capacity, 0.01).unwrap()
}

pub(crate) fn create_filters(capacity: u64) -> RedisFilters<u64> {
    RedisFilters::new(create_spec(capacity)).unwrap()
}

pub(crate) fn build_local_filter(
    kind: Kind,
    spec: Spec,
    keys: impl IntoIterator<Item = u64>,
) -> AnyFilter<u64> {
    let mut filter = AnyFilter::with_geometry(Geometry::for_rate(kind, spec).unwrap(), 7).unwrap();
    filter.as_filter().unwrap().insert_all(keys).unwrap();
    filter
}

/// A connection that counts its round trips, and calls `before_request` with the index of each.
pub(crate) struct InstrumentedConnection<F> {
    inner: Connection,
    before_request: F,
    pub(crate) round_trip_count: usize,
}

pub(crate) fn instrument_connection<F: FnMut(usize)>(
    inner: Connection,
    before_request: F,
) -> InstrumentedConnection<F> {
    InstrumentedConnection {
        inner,
        before_request,
        round_trip_count: 0,
    }
}

impl<F: FnMut(usize)> ConnectionLike for InstrumentedConnection<F> {
    fn req_packed_command(&mut self, command: &[u8]) -> RedisResult<Value> {
        (self.before_request)(self.round_trip_count);
        self.round_trip_count += 1;
        self.inner.req_packed_command(command)
    }

    fn req_packed_commands(&mut self, _: &[u8], _: usize, _: usize) -> RedisResult<Vec<Value>> {
        panic!("a pipeline is not atomic, and a cluster connection has none");
    }

    fn get_db(&self) -> i64 {
        self.inner.get_db()
    }

    fn check_connection(&mut self) -> bool {
        self.inner.check_connection()
    }

    fn is_open(&self) -> bool {
        self.inner.is_open()
    }
}
