//! A call on a key that holds another value fails and leaves the value unchanged.

use std::assert_matches;

use maybeset::{DEFAULT_SEED, Geometry, Key, Kind, Spec};
use maybeset_redis::{Claim, Error, RedisFilters, pull, push};

use crate::{server::Server, support::*};

/// Makes every call on `f`, and checks that each fails with `message` and changes nothing.
#[track_caller]
fn assert_rejected<K>(server: &Server, filters: &RedisFilters<K>, key: K::Ref<'_>, message: &str)
where
    K: Key + ?Sized,
    for<'a> K::Ref<'a>: maybeset::AsKey<K>,
{
    let state = || {
        let dump = server.query::<Option<Vec<u8>>>("DUMP f");
        (dump, server.query::<u64>("DBSIZE"))
    };
    let (before, mut connection, many) = (state(), server.connect(), vec![key; 20_000]);
    let mut filter = filters.at(&mut connection, "f");
    for error in [
        filter.insert(key).err(),
        filter.insert_many(&many).err(),
        filter.contains(key).err(),
        filter.contains_many(&many).err(),
        filter.claim_first([key]).err(),
        filter.claim_first(&many).err(),
        filter.stats().err(),
    ] {
        let error = error.expect(message).to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(before == state());
}

#[test]
fn other_values_are_unchanged() {
    let server = Server::start(&[]);
    for command in [
        "SET f hello",
        "SET f ",
        "SET f 7",
        "SETBIT f 99999999 1",
        "LPUSH f 1",
    ] {
        server.query::<()>("DEL f");
        server.query::<()>(command);
        for filters in CAPACITIES.map(create_filters) {
            assert_rejected(&server, &filters, 1, "something other than");
        }
        let connection = &mut server.connect();
        assert_matches!(pull::<u64>(connection, "f"), Err(Error::NotAFilter));
        let existing = RedisFilters::<u64>::existing(connection, "f");
        assert_matches!(existing, Err(Error::NotAFilter));
    }
}

#[test]
fn a_mismatch_error_names_the_parameter() {
    let server = Server::start(&[]);
    for capacity in CAPACITIES {
        server.query::<()>("DEL f");
        let stored = create_filters(capacity);
        stored.at(&mut server.connect(), "f").insert(5).unwrap();
        let blocked = Geometry::for_rate(Kind::Blocked, create_spec(capacity)).unwrap();
        for (other, property) in [
            (Ok(create_filters(capacity + 1)), "capacity"),
            (
                RedisFilters::new(Spec::new(capacity, 0.02).unwrap()),
                "bits",
            ),
            (RedisFilters::with_geometry(stored.geometry(), 9), "seed"),
            (RedisFilters::with_geometry(blocked, DEFAULT_SEED), "kind"),
        ] {
            assert_rejected(
                &server,
                &other.unwrap(),
                1,
                &format!("differs in {property}"),
            );
        }
        let text = RedisFilters::<str>::new(create_spec(capacity)).unwrap();
        assert_rejected(
            &server,
            &text,
            "5",
            "key type: it has int, and this client text",
        );
    }
}

#[test]
fn a_truncated_filter_is_rejected() {
    let server = Server::start(&[]);
    for filters in CAPACITIES.map(create_filters) {
        server.query::<()>("DEL f");
        filters.at(&mut server.connect(), "f").insert(5).unwrap();
        server.query::<()>("EVAL redis.call('SET','f',redis.call('GETRANGE','f',0,-2)) 0");
        assert_rejected(&server, &filters, 5, "truncated");
    }
}

#[test]
fn a_deleted_pushed_filter_is_an_error_and_not_an_empty_set() {
    let server = Server::start(&[]);
    let connection = &mut server.connect();
    for capacity in CAPACITIES {
        push(
            connection,
            "f",
            &build_local_filter(Kind::Blocked, create_spec(capacity), [5]),
            NEW,
        )
        .unwrap();
        let members = RedisFilters::<u64>::existing(connection, "f").unwrap();
        server.query::<()>("DEL f");
        assert_rejected(&server, &members, 5, "does not exist");
    }
}

#[test]
fn a_key_may_be_deleted_or_overwritten_during_a_claim() {
    let server = Server::start(&[]);
    let filters = create_filters(1_000);
    let claim_with_concurrent_command = |command| {
        server.query::<()>("DEL f");
        filters.at(&mut server.connect(), "f").insert(0).unwrap();
        let mut connection = instrument_connection(server.connect(), |request_index| {
            (request_index == 1).then(|| server.query::<()>(command));
        });
        filters.at(&mut connection, "f").claim_first(0..100_u64)
    };
    assert_eq!(
        claim_with_concurrent_command("PEXPIRE f 0").unwrap(),
        Claim::Claimed(1)
    );
    let recreated = filters
        .at(&mut server.connect(), "f")
        .contains_many(&[0, 1]);
    assert_eq!(recreated.unwrap(), [false, true]);

    assert_matches!(
        claim_with_concurrent_command("SET f mine"),
        Err(Error::NotAFilter)
    );
    assert_eq!(server.query::<String>("GET f"), "mine");
}

#[test]
fn a_server_out_of_memory_keeps_no_part_of_a_write() {
    let server = Server::start(&["--maxmemory", "1"]);
    let (mut connection, filters) = (server.connect(), create_filters(1_000));
    let mut filter = filters.at(&mut connection, "f");
    for error in [
        filter.insert(1).err(),
        filter.insert_many(&[1; 1_000]).err(),
    ] {
        assert!(error.unwrap().to_string().contains("maxmemory"));
    }
    assert_eq!(server.query::<u64>("DBSIZE"), 0);
}
