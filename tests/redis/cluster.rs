//! Three nodes, reached through the address of one.

use maybeset::{Filter, Kind, Lookup};
use maybeset_redis::{RedisFilters, pull, push, redis};

use super::claims::race_clients;
use crate::{server::Server, support::*};

#[test]
fn every_call_is_routed_to_the_node_that_owns_the_key() {
    let mut nodes = Server::start_default_cluster();
    let names = ["a", "b", "c", "", "{u1}:ads", "a{b", "a}b", "a{}b"];
    for name in names {
        let connection = &mut nodes[0].connect();
        let mut reference = build_local_filter(Kind::Blocked, create_spec(2_000), 0..500);
        push(connection, name, &reference, NEW).unwrap();
        let filters = RedisFilters::<u64>::existing(connection, name).unwrap();
        let (mut filter, batch) = (filters.at(connection, name), Vec::from_iter(500..1_500));
        filter.insert_many(&batch).unwrap();
        let claimed = filter.claim_first(0..2_000_u64).unwrap().claimed().unwrap();
        reference
            .as_filter()
            .unwrap()
            .insert_all(0..=claimed)
            .unwrap();
        let pulled = pull::<u64>(connection, name).unwrap();
        assert_eq!(pulled.to_bytes().unwrap(), reference.to_bytes().unwrap());
    }
    let key_counts = nodes.each_ref().map(|node| node.query::<usize>("DBSIZE"));
    assert!(!key_counts.contains(&0) && key_counts.iter().sum::<usize>() == names.len());

    let shown = create_filters(1_000);
    race_clients(|| nodes[1].connect(), &shown);

    // The slot of "x" is the last node's. It moves to the first while a client is using it.
    let connection = &mut nodes[0].connect();
    assert!(shown.at(connection, "x").insert(1).unwrap());
    let slot: u16 = nodes[0].query("CLUSTER KEYSLOT x");
    let [to, _, from] = nodes
        .each_ref()
        .map(|node| node.query::<String>("CLUSTER MYID"));
    nodes[0].query::<()>(&format!("CLUSTER SETSLOT {slot} IMPORTING {from}"));
    nodes[2].query::<()>(&format!("CLUSTER SETSLOT {slot} MIGRATING {to}"));
    nodes[2].query::<()>(&format!("MIGRATE 127.0.0.1 {} x 0 60000", nodes[0].port));
    assert!(!shown.at(connection, "x").insert(1).unwrap());
    for node in &nodes {
        node.query::<()>(&format!("CLUSTER SETSLOT {slot} NODE {to}"));
    }
    assert!(shown.at(connection, "x").contains(1).unwrap());

    let client = redis::cluster::ClusterClient::new([nodes[1].url()]).unwrap();
    let mut cluster_connection = client.get_connection().unwrap();
    assert!(shown.at(&mut cluster_connection, "x").contains(1).unwrap());

    nodes[0].kill();
    assert!(shown.at(connection, "x").contains(1).is_err());
}
