//! A push is atomic.

use std::{assert_matches, time::Duration};

use maybeset::{AnyFilter, Kind, Lookup};
use maybeset_foreign::{ForeignFilter, Format};
use maybeset_redis::{Error, PushOptions, pull, push, redisbloom};

use crate::{server::Server, support::*};

/// Builds a filter that is pushed in several chunks.
fn build_large_filter() -> AnyFilter<u64> {
    build_local_filter(Kind::Blocked, create_spec(3_000_000), 0..100_000)
}

fn list_keys(server: &Server) -> Vec<String> {
    server.query("KEYS *")
}

#[test]
fn replacing_is_opt_in_and_keeps_the_ttl_unless_one_is_given() {
    let server = Server::start(&[]);
    let (connection, filter) = (&mut server.connect(), build_large_filter());
    server.query::<()>("SET f mine EX 1000");
    assert_matches!(push(connection, "f", &filter, NEW), Err(Error::Exists));
    assert_eq!(server.query::<String>("GET f"), "mine");

    push(connection, "f", &filter, REPLACE).unwrap();
    assert_matches!(server.query::<i64>("TTL f"), 1..=1_000);
    server.query::<()>("PERSIST f");
    push(connection, "f", &filter, REPLACE).unwrap();
    assert_eq!(server.query::<i64>("TTL f"), -1);
    let for_a_day = PushOptions {
        time_to_live: Some(Duration::from_secs(86_400)),
        ..REPLACE
    };
    push(connection, "f", &filter, for_a_day).unwrap();
    assert!(server.query::<i64>("TTL f") > 86_000);
    assert_eq!(list_keys(&server), ["f"]);
}

#[test]
fn a_key_created_during_the_push_is_not_replaced() {
    let server = Server::start(&[]);
    let mut connection = instrument_connection(server.connect(), |request_index| {
        (request_index == 2).then(|| server.query::<()>("SET f mine"));
    });
    assert_matches!(
        push(&mut connection, "f", &build_large_filter(), NEW),
        Err(Error::Exists)
    );
    assert_eq!(server.query::<String>("GET f"), "mine");
    assert_eq!(list_keys(&server), ["f"]);
}

#[test]
fn a_temporary_key_that_loses_data_is_never_renamed() {
    let (server, filter) = (Server::start(&[]), build_large_filter());
    let mut counted = instrument_connection(server.connect(), |_| ());
    push(&mut counted, "f", &filter, REPLACE).unwrap();
    server.query::<()>("DEL f");

    let evictions =
        (1..counted.round_trip_count).map(|request_index| (request_index, "DEL KEY".to_owned()));
    let lost_write = (3, format!("SETRANGE KEY 100 {}", "\0".repeat(1_000)));
    for (index, command) in evictions.chain([lost_write]) {
        let mut connection = instrument_connection(server.connect(), |request_index| {
            (request_index == index)
                .then(|| server.query::<()>(&command.replace("KEY", &list_keys(&server)[0])));
        });
        let pushed = push(&mut connection, "f", &filter, REPLACE);
        assert_matches!(pushed, Err(Error::Interrupted), "{index}: {pushed:?}");
        assert!(list_keys(&server).is_empty());
    }
}

#[test]
fn a_server_killed_during_a_push_restarts_with_the_old_filter() {
    let mut server = Server::start(&["--appendonly", "yes", "--appendfsync", "always"]);
    let old = build_local_filter(Kind::Bloom, create_spec(100), 0..100);
    push(&mut server.connect(), "f", &old, NEW).unwrap();

    let mut connection = instrument_connection(server.connect(), |request_index| {
        (request_index == 3).then(|| server.kill());
    });
    let error = push(&mut connection, "f", &build_large_filter(), REPLACE).unwrap_err();
    assert!(
        error.to_string().contains("connection to Redis failed"),
        "{error}"
    );

    server.restart();
    let kept = pull::<u64>(&mut server.connect(), "f").unwrap();
    assert_eq!(kept.to_bytes().unwrap(), old.to_bytes().unwrap());
    let temporary_keys: Vec<String> = server.query("KEYS f:*");
    assert!(server.query::<i64>(&format!("TTL {}", temporary_keys[0])) > 0);
}

#[test]
fn unsupported_filters_are_rejected_before_anything_is_sent() {
    let server = Server::start(&[]);
    let mut connection = instrument_connection(server.connect(), |_| ());
    let cuckoo = build_local_filter(Kind::Cuckoo, create_spec(10), [1]);
    let huge = build_local_filter(Kind::Blocked, create_spec(450_000_000), []);
    for (filter, message) in [
        (cuckoo, "a cuckoo filter cannot"),
        (huge, "at most 536,870,912"),
    ] {
        let error = push(&mut connection, "f", &filter, NEW).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    assert_eq!(connection.round_trip_count, 0);
}

#[test]
fn a_missing_module_is_reported() {
    let server = Server::start(&[]);
    let filter = ForeignFilter::<str>::new(Format::RedisBloom, create_spec(10)).unwrap();
    let pushed = redisbloom::push(&mut server.connect(), "f", &filter, NEW);
    assert_matches!(pushed, Err(Error::NoBloomModule));
    assert!(list_keys(&server).is_empty());
}
