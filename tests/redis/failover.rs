//! Stalled nodes, cluster failovers and demoted primaries.

use std::{assert_matches, fs, os::unix::fs::symlink, time::Duration};

use maybeset::Kind;
use maybeset_redis::{Claim, Connection, Error, RedisFilter, push};
use tempfile::TempDir;

use crate::{
    server::{Server, wait_until},
    support::*,
};

type Write = fn(&mut RedisFilter<'_, u64>) -> Result<(), Error>;

/// Each records the key 1. If it is resent, the claim records more.
const WRITES: [Write; 3] = [
    |filter| filter.insert(1).map(drop),
    |filter| filter.claim_first([1_u64, 2, 3, 4]).map(drop),
    |filter| filter.insert_many(&[1; 1_000]),
];

#[test]
fn a_write_to_a_stalled_node_fails_and_is_not_resent() {
    let nodes = Server::start_cluster::<3>(&["--cluster-node-timeout", "600000"]);
    let (filters, owner) = (create_filters(1_000), &nodes[2]);
    let connection = Connection::open_with_timeout(&nodes[0].url(), Duration::from_secs(2));
    let mut connection = connection.unwrap();
    for write in WRITES {
        owner.query::<()>("DEL a");
        let mut filter = filters.at(&mut connection, "a");
        // The first call is redirected, and the second loads the slot map.
        wait_until(|| filter.contains(1).is_ok() && filter.contains(1).is_ok());
        let script_count = owner.count_calls("eval");

        owner.send_signal("STOP");
        assert_matches!(write(&mut filter), Err(Error::Redis(error)) if error.is_timeout());
        // The other nodes stay usable.
        wait_until(|| filters.at(&mut connection, "c").contains(1).is_ok());
        owner.send_signal("CONT");

        wait_until(|| owner.query("EXISTS a"));
        let hits = filters
            .at(&mut owner.connect(), "a")
            .contains_many(&[1, 2, 3, 4]);
        assert_eq!(hits.unwrap(), [true, false, false, false]);
        assert_eq!(owner.count_calls("eval"), script_count + 1);
    }
}

#[test]
fn clients_follow_a_cluster_failover_through_any_known_node() {
    let [mut primary, second, third, replica] = Server::start_cluster(&[]);
    let filters = create_filters(1_000);
    let mut clients = [(&primary, "b"), (&second, "b"), (&second, "a")].map(|(seed, name)| {
        let mut connection = seed.connect();
        let mut filter = filters.at(&mut connection, name);
        filter.insert(1).unwrap();
        assert!(filter.contains(1).unwrap());
        connection
    });
    wait_until(|| replica.query::<u64>("DBSIZE") == 1);

    primary.kill();
    replica.query::<()>("CLUSTER FAILOVER TAKEOVER");
    let has_failed_over = |node: &Server| {
        !node.announces(&primary) && node.query::<String>("CLUSTER INFO").contains("state:ok")
    };
    wait_until(|| [&second, &third, &replica].into_iter().all(has_failed_over));

    // The first two have a socket to the old primary. The third has only its address.
    for connection in &mut clients[..2] {
        assert_matches!(filters.at(connection, "b").insert(2), Err(Error::Redis(_)));
    }
    for (connection, expected) in clients.iter_mut().zip(2..) {
        let claim = filters.at(connection, "b").claim_first(1..10_u64);
        assert_eq!(claim.unwrap(), Claim::Claimed(expected));
    }
}

#[test]
fn the_call_after_a_readonly_error_reconnects() {
    // The symbolic link stands for a host name that follows the primary.
    let directory = TempDir::new().unwrap();
    let [link, old_path, new_path] = ["link", "old", "new"].map(|name| directory.path().join(name));
    let [old, new] =
        [&old_path, &new_path].map(|path| Server::start(&["--unixsocket", path.to_str().unwrap()]));
    let (filters, url) = (create_filters(1_000), format!("unix://{}", link.display()));
    symlink(&old_path, &link).unwrap();
    let connect = || Connection::open_with_timeout(&url, Duration::from_secs(60)).unwrap();
    let (connections, mut push_connection) = (WRITES.map(|_| connect()), connect());

    old.query::<()>(&format!("REPLICAOF 127.0.0.1 {}", new.port));
    fs::remove_file(&link).unwrap();
    symlink(&new_path, &link).unwrap();

    let assert_readonly = |result: Result<(), Error>| {
        let message = result.unwrap_err().to_string();
        assert!(message.contains("read only replica"), "{message}");
    };
    for (index, (mut connection, write)) in connections.into_iter().zip(WRITES).enumerate() {
        let name = index.to_string();
        let mut filter = filters.at(&mut connection, &name);
        assert_readonly(write(&mut filter));
        write(&mut filter).unwrap();
    }
    let filter = build_local_filter(Kind::Bloom, create_spec(10), [1]);
    assert_readonly(push(&mut push_connection, "pushed", &filter, NEW));
    push(&mut push_connection, "pushed", &filter, NEW).unwrap();
    assert_eq!(new.query::<usize>("DBSIZE"), WRITES.len() + 1);
}
