//! Inserts, queries, stats and expiry.

use std::time::Duration;

use maybeset::{Filter, Kind, Lookup, Pair, Spec};
use maybeset_redis::{Expiry, RedisFilters, pull, push};

use crate::{
    server::{Server, wait_until},
    support::*,
};

const HOUR: Duration = Duration::from_secs(3_600);

#[test]
fn push_insert_and_pull_match_a_local_filter_byte_for_byte() {
    let redis = Server::start(&[]);
    let mut connection = redis.connect();
    for (kind, rate) in KINDS
        .into_iter()
        .zip([0.1, 0.01, 0.01])
        .chain([(Kind::Blocked, 1e-5)])
    {
        for capacity in [1, 3_000, 300_000] {
            let mut reference =
                build_local_filter(kind, Spec::new(capacity, rate).unwrap(), 0..capacity / 2);
            reference.set_note("März");
            push(&mut connection, "f", &reference, REPLACE).unwrap();
            let filters = RedisFilters::<u64>::existing(&mut connection, "f").unwrap();
            let mut filter = filters.at(&mut connection, "f");

            for key in (0..20).chain(1_000_000..1_000_020).chain([u64::MAX; 2]) {
                let expected = reference.as_filter().unwrap().insert(key).unwrap();
                assert_eq!(filter.insert(key).unwrap(), expected);
            }
            // A small batch is sent as bit offsets, and a large one as a table.
            for count in [0, 1, 7, 1_500] {
                let keys = Vec::from_iter((0..count).map(|key| key * count + 2_000_000));
                filter.insert_many(&keys).unwrap();
                reference.as_filter().unwrap().insert_many(&keys).unwrap();

                let probes = Vec::from_iter(keys.iter().flat_map(|&key| [key, !key]));
                let expected = Vec::from_iter(probes.iter().map(|&key| reference.contains(key)));
                assert_eq!(filter.contains_many(&probes).unwrap(), expected);
            }
            assert_eq!(filter.stats().unwrap().filter.keys, reference.stats().keys);
            let pulled = pull::<u64>(&mut connection, "f").unwrap();
            assert!(
                pulled.to_bytes().unwrap() == reference.to_bytes().unwrap(),
                "{reference:?}"
            );
        }
    }
    assert_eq!(redis.query::<Vec<String>>("KEYS *"), ["f"]);
}

#[test]
fn each_call_is_one_round_trip() {
    let server = Server::start(&[]);
    for capacity in CAPACITIES {
        let (filters, name) = (create_filters(capacity), capacity.to_string());
        // On a server without EVAL_RO, the first read script is sent twice.
        filters.at(&mut server.connect(), &name).stats().unwrap();
        let mut connection = instrument_connection(server.connect(), |_| ());
        let mut filter = filters.at(&mut connection, &name);
        assert!(!filter.contains(1).unwrap());
        assert!(filter.insert(1).unwrap());
        assert!(!filter.insert(1).unwrap());
        for count in [3, 50_000] {
            let keys = Vec::from_iter(0..count);
            filter.insert_many(&keys).unwrap();
            assert!(!filter.contains_many(&keys).unwrap().contains(&false));
        }
        assert_eq!(connection.round_trip_count, 7);
    }
}

#[test]
fn reading_creates_nothing() {
    let server = Server::start(&[]);
    let mut connection = server.connect();
    for filters in CAPACITIES.map(create_filters) {
        let mut filter = filters.at(&mut connection, "f");
        assert_eq!(filter.contains_many(&[1, 2]).unwrap(), [false; 2]);
        let stats = filter.stats().unwrap();
        assert_eq!((stats.fill, stats.filter.keys.get()), (0.0, Some(0)));
    }
    assert_eq!(server.query::<u64>("DBSIZE"), 0);
}

#[test]
fn stats_match_the_measured_false_positive_rate() {
    let server = Server::start(&[]);
    let (mut connection, filters) = (server.connect(), create_filters(20_000));
    let mut filter = filters.at(&mut connection, "f");
    filter.insert_many(&Vec::from_iter(0..20_000)).unwrap();
    let hits = filter
        .contains_many(&Vec::from_iter(20_000..1_020_000))
        .unwrap();
    let hits = hits.iter().filter(|&&hit| hit).count() as f64;
    let stats = filter.stats().unwrap();
    let expected = 1e6 * stats.filter.rate;
    assert!(
        (hits - expected).abs() < 4.5 * expected.sqrt(),
        "{hits} {stats:?}"
    );
    assert!((0.51..0.53).contains(&stats.fill), "{stats:?}");
}

#[test]
fn keys_and_names_are_any_bytes() {
    let server = Server::start(&[]);
    let mut connection = server.connect();
    let filters = RedisFilters::<Pair<[u8], u8>>::new(create_spec(100)).unwrap();
    let mut filter = filters.at(&mut connection, b"\0\xff ']) return 1 --\r\n");
    for key in [&b""[..], b"\0", b"\r\n"] {
        assert!(filter.insert((key, 1)).unwrap());
        assert!(filter.contains((key, 1)).unwrap() && !filter.contains((key, 2)).unwrap());
    }
}

#[test]
fn a_filter_takes_little_more_memory_than_its_table() {
    let server = Server::start(&[]);
    let (mut connection, filters) = (server.connect(), create_filters(1_000));
    filters.at(&mut connection, "a").insert(1).unwrap();
    let keys = Vec::from_iter(0..1_000);
    filters.at(&mut connection, "b").insert_many(&keys).unwrap();
    for name in ["a", "b"] {
        assert!(server.query::<u64>(&format!("MEMORY USAGE {name}")) < 1_400);
    }
}

#[test]
fn each_write_applies_the_expiry_policy() {
    let server = Server::start(&[]);
    let mut connection = server.connect();
    let batch = Vec::from_iter(0..500);
    for (expiry, first_minutes, second_minutes) in [
        (Expiry::Never, None, 1),
        (Expiry::AfterCreation(HOUR), Some(60), 1),
        (Expiry::AfterLastWrite(HOUR), Some(60), 60),
    ] {
        let filters = create_filters(1_000).with_expiry(expiry).unwrap();
        for write in 0..3 {
            let mut write_and_get_ttl_minutes = |key| {
                let mut filter = filters.at(&mut connection, "f");
                match write {
                    0 => drop(filter.insert(key).unwrap()),
                    1 => filter.insert_many(&batch).unwrap(),
                    _ => assert_eq!(filter.claim_first([key]).unwrap().claimed(), Some(key)),
                }
                let ttl = filter.stats().unwrap().expires_in;
                ttl.map(|ttl| ttl.as_secs().div_ceil(60))
            };
            server.query::<()>("DEL f");
            assert_eq!(
                write_and_get_ttl_minutes(1),
                first_minutes,
                "{expiry:?} {write}"
            );
            server.query::<()>("EXPIRE f 60");
            assert_eq!(
                write_and_get_ttl_minutes(2),
                Some(second_minutes),
                "{expiry:?} {write}"
            );
        }
    }
}

#[test]
fn a_claim_that_finds_nothing_new_renews_the_time_to_live() {
    let server = Server::start(&[]);
    let mut connection = server.connect();
    let filters = (create_filters(1_000).with_expiry(Expiry::AfterLastWrite(HOUR))).unwrap();
    let mut filter = filters.at(&mut connection, "f");
    filter.insert_many(&Vec::from_iter(0..100)).unwrap();
    // Many candidates are tested against a fetched copy.
    for candidates in [1, 100] {
        server.query::<()>("EXPIRE f 60");
        assert_eq!(filter.claim_first(0..candidates).unwrap().claimed(), None);
        assert!(server.query::<u64>("TTL f") > 60);
    }
}

#[test]
fn a_filter_with_no_time_to_live_gets_one_at_its_next_write() {
    let server = Server::start(&[]);
    let mut connection = server.connect();
    create_filters(100)
        .at(&mut connection, "f")
        .insert(1)
        .unwrap();
    let timed = (create_filters(100).with_expiry(Expiry::AfterCreation(HOUR))).unwrap();
    timed.at(&mut connection, "f").insert(2).unwrap();
    assert!(server.query::<i64>("TTL f") > 60);
}

#[test]
fn repeated_expiry_never_leaves_a_partial_filter() {
    let server = Server::start(&[]);
    let mut connection = server.connect();
    let expiry = Expiry::AfterCreation(Duration::from_millis(1));
    let filters = create_filters(100).with_expiry(expiry).unwrap();
    let mut filter = filters.at(&mut connection, "f");
    for key in 0..2_000 {
        filter.insert(key).unwrap();
        let _ = filter.claim_first(key..key + 10).unwrap();
    }
    wait_until(|| !server.query::<bool>("EXISTS f"));
}
