//! The RedisBloom module. `cargo xtask test` runs these if `MAYBESET_REDISBLOOM` is its path.

use std::assert_matches;

use maybeset::{Filter, Lookup};
use maybeset_foreign::{ForeignFilter, Format};
use maybeset_redis::{Error, Holding, identify, redis, redisbloom};

use crate::{server::Server, support::*};

fn build_redisbloom_filter(capacity: u64, keys: u64) -> ForeignFilter<u64> {
    let mut filter = ForeignFilter::new(Format::RedisBloom, create_spec(capacity)).unwrap();
    filter.insert_all(0..keys).unwrap();
    filter
}

#[test]
#[ignore = "needs MAYBESET_REDISBLOOM"]
fn the_module_answers_and_grows_as_the_local_filter_does() {
    let server = Server::start_with_module();
    let connection = &mut server.connect();
    // One link, several links, and a link of several chunks.
    for (capacity, keys) in [(1_000, 500), (100, 5_000), (30_000_000, 5_000)] {
        let mut reference = build_redisbloom_filter(capacity, keys);
        redisbloom::push(connection, "f", &reference, REPLACE).unwrap();
        assert_eq!(identify(connection, "f").unwrap(), Holding::RedisBloom);
        assert_eq!(server.query::<i64>("TTL f"), -1);

        let probes = Vec::from_iter(0..20_000_u64);
        let hits = redis::cmd("BF.MEXISTS")
            .arg(("f", &probes))
            .query::<Vec<bool>>(connection);
        assert!(
            hits.unwrap()
                .into_iter()
                .eq(probes.iter().map(|&key| reference.contains(key)))
        );

        redis::cmd("BF.MADD")
            .arg(("f", &probes))
            .exec(connection)
            .unwrap();
        reference.insert_many(&probes).unwrap();
        let pulled = redisbloom::pull::<u64>(connection, "f").unwrap();
        assert!(pulled.to_bytes().unwrap() == reference.to_bytes().unwrap());
    }
    assert_eq!(server.query::<Vec<String>>("KEYS *"), ["f"]);
}

#[test]
#[ignore = "needs MAYBESET_REDISBLOOM"]
fn other_keys_are_errors_and_a_lost_chunk_stops_the_push() {
    let server = Server::start_with_module();
    let (connection, filter) = (&mut server.connect(), build_redisbloom_filter(100, 5_000));
    assert_matches!(
        redisbloom::pull::<u64>(connection, "f"),
        Err(Error::Missing)
    );
    server.query::<()>("SET f mine");
    assert_matches!(
        redisbloom::pull::<u64>(connection, "f"),
        Err(Error::NotRedisBloom)
    );
    assert_matches!(
        redisbloom::push(connection, "f", &filter, NEW),
        Err(Error::Exists)
    );

    for index in 1..filter.redis_chunks().unwrap().len() + 2 {
        let mut connection = instrument_connection(server.connect(), |request_index| {
            (request_index == index).then(|| server.query::<()>("FLUSHALL"));
        });
        let pushed = redisbloom::push(&mut connection, "f", &filter, REPLACE);
        assert_matches!(pushed, Err(Error::Interrupted), "{index}: {pushed:?}");
        assert_eq!(server.query::<u64>("DBSIZE"), 0);
    }
}
