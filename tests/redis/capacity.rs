//! Claims on a filter that reaches its capacity.

use std::assert_matches;

use maybeset::{Geometry, Kind, sizing::BloomGeometry};
use maybeset_redis::{Claim, RedisFilters, redis};

use crate::{server::Server, support::*};

#[test]
fn a_claim_is_overfull_exactly_when_the_stats_are() {
    let server = Server::start(&[]);
    let sized = KINDS.map(|kind| Geometry::for_rate(kind, create_spec(1_000)).unwrap());
    let inferred = BloomGeometry::new(0, 6_000, 7).unwrap().into();
    for geometry in sized.into_iter().chain([inferred]) {
        server.query::<()>("DEL f");
        let connection = &mut server.connect();
        let initial = RedisFilters::<u64>::with_geometry(geometry, 7).unwrap();
        let keys = Vec::from_iter(100_000..100_850);
        initial.at(connection, "f").insert_many(&keys).unwrap();
        let overfull_call = (0..500_u64).find(|call| {
            // No state is carried from one call to the next.
            let filters = RedisFilters::<u64>::with_geometry(geometry, 7).unwrap();
            let mut filter = filters.at(connection, "f");
            let before = filter.stats().unwrap().filter;
            let claim = filter.claim_first(20 * call..20 * call + 20).unwrap();
            if before.is_overfull() {
                assert_eq!(claim, Claim::Overfull(before));
                assert_eq!(filter.claim_first([0_u64; 0]).unwrap(), claim);
                assert_eq!(filter.stats().unwrap().filter, before);
            } else {
                assert_matches!(claim, Claim::Claimed(_));
            }
            before.is_overfull()
        });
        assert!(overfull_call > Some(0), "{geometry}");
    }
}

/// Returns the bytes that the `BITCOUNT` commands in the slow log have read.
fn sum_counted_bytes(server: &Server) -> u64 {
    let entries: Vec<Vec<redis::Value>> = server.query("SLOWLOG GET 128");
    let commands = entries
        .iter()
        .map(|entry| redis::from_redis_value_ref::<Vec<Vec<u8>>>(&entry[3]).unwrap());
    let parse = |bytes: &[u8]| str::from_utf8(bytes).unwrap().parse::<u64>().unwrap();
    (commands.filter(|command| command[0] == b"BITCOUNT"))
        .map(|command| parse(&command[3]) - parse(&command[2]) + 1)
        .sum()
}

#[test]
fn a_large_filter_is_checked_by_a_sample_in_one_round_trip() {
    const CAPACITY: u64 = 1_000_000;
    let server = Server::start(&["--slowlog-log-slower-than", "0"]);
    for (kind, seed) in [Kind::Bloom, Kind::Blocked].into_iter().zip(0..) {
        server.query::<()>("DEL f");
        let geometry = Geometry::for_rate(kind, create_spec(CAPACITY)).unwrap();
        let filters = RedisFilters::<u64>::with_geometry(geometry, seed).unwrap();
        let mut key_count = 0;
        for (target_count, max_bytes) in [
            (CAPACITY / 2, 5_000),
            (CAPACITY, 320_000),
            (CAPACITY + CAPACITY / 32, 320_000),
        ] {
            let keys = Vec::from_iter(key_count..target_count);
            filters
                .at(&mut server.connect(), "f")
                .insert_many(&keys)
                .unwrap();
            key_count = target_count;

            server.query::<()>("SLOWLOG RESET");
            let mut connection = instrument_connection(server.connect(), |_| ());
            let candidates = [1, 2, 3].map(|offset| !(key_count + offset));
            let claim = filters
                .at(&mut connection, "f")
                .claim_first(candidates)
                .unwrap();
            assert_eq!(connection.round_trip_count, 1);
            let counted_bytes = sum_counted_bytes(&server);
            assert!((1..max_bytes).contains(&counted_bytes), "{counted_bytes}");
            if key_count <= CAPACITY {
                assert_matches!(claim, Claim::Claimed(_));
            } else {
                let Claim::Overfull(stats) = claim else {
                    panic!("{kind}: {claim:?}")
                };
                assert!(stats.is_overfull());
                assert!(stats.keys.get().unwrap().abs_diff(key_count) < key_count / 100);
            }
        }
    }
}
