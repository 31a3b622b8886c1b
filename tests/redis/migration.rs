//! Calls on a slot that is migrating between two nodes.

use std::assert_matches;

use maybeset::{Filter, Kind, Lookup};
use maybeset_foreign::{ForeignFilter, Format};
use maybeset_redis::{Error, RedisFilters, pull, push, redisbloom};

use super::acl::connect_as_user;
use crate::{
    server::{Server, get_module_path},
    support::*,
};

/// In one slot: a key on the source node, one already on the target node, and one on neither.
const NAMES: [&str; 3] = ["{a}source", "{a}target", "{a}absent"];

/// Starts to migrate the slot of [`NAMES`] from node 2 to node 0, and moves only `{a}target`.
fn start_migration([target, _, source]: &[Server; 3]) {
    let slot: u16 = source.query("CLUSTER KEYSLOT a");
    target.query::<()>(&format!(
        "CLUSTER SETSLOT {slot} IMPORTING {}",
        source.node_id()
    ));
    source.query::<()>(&format!(
        "CLUSTER SETSLOT {slot} MIGRATING {}",
        target.node_id()
    ));
    source.query::<()>(&format!(
        "MIGRATE 127.0.0.1 {} {} 0 60000",
        target.port, NAMES[1]
    ));
}

/// Checks that no temporary key remains, and that only the keys that had a TTL have one.
#[track_caller]
fn assert_keys_and_ttls(nodes: &[Server; 3]) {
    let key_count: usize = nodes.iter().map(|node| node.query::<usize>("DBSIZE")).sum();
    assert_eq!(key_count, NAMES.len());
    let ttls = NAMES.map(|name| nodes[2].query::<i64>(&format!("TTL {name}")));
    assert_matches!(ttls, [3_000..=3_600, 3_000..=3_600, -1]);
}

#[test]
fn every_call_succeeds_during_a_migration() {
    let nodes = Server::start_default_cluster();
    let connection = &mut connect_as_user(&nodes, &["Read", "Write", "Push", "Cluster"], "");
    // The table has several chunks, and ends in a partial word.
    let initial = build_local_filter(Kind::Bloom, create_spec(20_002), 0..1_000);
    assert_ne!(initial.geometry().bits().div_ceil(8) % 4, 0);
    let filters = RedisFilters::<u64>::with_geometry(initial.geometry(), initial.seed()).unwrap();
    for name in &NAMES[..2] {
        push(connection, name, &initial, NEW).unwrap();
        nodes[2].query::<()>(&format!("EXPIRE {name} 3600"));
    }
    start_migration(&nodes);

    for (name, initial_count) in NAMES.into_iter().zip([1_000, 1_000, 0]) {
        let mut expected = build_local_filter(Kind::Bloom, create_spec(20_002), 0..initial_count);
        let (mut filter, keys) = (filters.at(connection, name), Vec::from_iter(1_000..15_000));
        filter.insert_many(&keys).unwrap();
        assert!(filter.insert(15_000).unwrap() && filter.contains(15_000).unwrap());
        let mut local_filter = expected.as_filter().unwrap();
        local_filter.insert_many(&keys).unwrap();
        local_filter.insert(15_000).unwrap();
        let first_new = (14_000..16_000).find(|&key| local_filter.insert(key).unwrap());
        drop(local_filter);
        let claim = filter.claim_first(14_000..16_000_u64).unwrap();
        assert_eq!(claim.claimed(), Some(first_new.unwrap()));
        assert_eq!(filter.stats().unwrap().filter.keys, expected.stats().keys);
        let pulled = pull::<u64>(connection, name).unwrap();
        assert!(pulled.to_bytes().unwrap() == expected.to_bytes().unwrap());
    }
    assert_keys_and_ttls(&nodes);
}

fn create_placeholders(nodes: &[Server; 3]) {
    for name in &NAMES[..2] {
        nodes[2].query::<()>(&format!("SET {name} placeholder EX 3600"));
    }
}

#[test]
fn a_push_succeeds_during_a_migration() {
    let nodes = Server::start_default_cluster();
    let uses = ["Read", "Write", "Push", "Cluster", "Migration"];
    let connection = &mut connect_as_user(&nodes, &uses, "");
    create_placeholders(&nodes);
    start_migration(&nodes);

    let filter = build_local_filter(Kind::Blocked, create_spec(2_000_000), 0..100_000);
    assert_matches!(push(connection, NAMES[0], &filter, NEW), Err(Error::Exists));
    for (name, options) in NAMES.into_iter().zip([REPLACE, REPLACE, NEW]) {
        push(connection, name, &filter, options).unwrap();
        let pulled = pull::<u64>(connection, name).unwrap();
        assert!(pulled.to_bytes().unwrap() == filter.to_bytes().unwrap());
    }
    assert_keys_and_ttls(&nodes);
}

#[test]
#[ignore = "needs MAYBESET_REDISBLOOM"]
fn a_redisbloom_push_succeeds_during_a_migration() {
    let nodes = Server::start_cluster(&["--loadmodule", &get_module_path()]);
    let uses = [
        "Read",
        "Write",
        "Push",
        "Cluster",
        "Migration",
        "RedisBloom",
    ];
    let connection = &mut connect_as_user(&nodes, &uses, "");
    create_placeholders(&nodes);
    start_migration(&nodes);

    let mut filter = ForeignFilter::<u64>::new(Format::RedisBloom, create_spec(100)).unwrap();
    filter.insert_all(0..1_000_u64).unwrap();
    for name in NAMES {
        redisbloom::push(connection, name, &filter, REPLACE).unwrap();
        let reader = &mut connect_as_user(&nodes, &["Read", "Cluster", "RedisBloom"], "");
        let pulled = redisbloom::pull::<u64>(reader, name).unwrap();
        assert!(pulled.to_bytes().unwrap() == filter.to_bytes().unwrap());
    }
    assert_keys_and_ttls(&nodes);
}
