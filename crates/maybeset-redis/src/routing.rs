//! Selects the node for each command, and decides when a command may be resent. Performs no I/O.

use std::{collections::HashMap, iter};

use redis::{ConnectionAddr, Value, cluster_routing::Slot};

/// Error codes from a node that is no longer the primary, or that cannot serve its slots.
const UNAVAILABLE_CODES: [&str; 4] = ["READONLY", "MASTERDOWN", "CLUSTERDOWN", "LOADING"];

/// What a driver must do with a reply.
///
/// Writes are not idempotent, so only a redirect, which proves that the command did not run, allows
/// a resend. An I/O error is handled as [`Disconnect`](Self::Disconnect).
pub(crate) enum Action {
    /// Return the reply.
    Return,
    /// Return the reply and close the socket, since the host name may now resolve to another
    /// server.
    Disconnect,
    /// Resend the command to `node`, after `ASKING` if `is_ask` is set.
    Redirect { node: ConnectionAddr, is_ask: bool },
}

/// Returns the action for a `reply` from `sender`.
pub(crate) fn classify_reply(reply: &Value, sender: &ConnectionAddr) -> Action {
    let Value::ServerError(error) = reply else {
        return Action::Return;
    };
    let (code, details) = (error.code(), error.details().unwrap_or_default());
    if matches!(code, "MOVED" | "ASK")
        && let Some((_slot, endpoint)) = details.split_once(' ')
        && let Some((host, port)) = endpoint.rsplit_once(':')
        && let Ok(port) = port.parse()
    {
        return Action::Redirect {
            node: build_address(sender, host, port),
            is_ask: code == "ASK",
        };
    }
    // An error inside a script can have the code `ERR`, with the original code in its details.
    let has_code = |expected: &&str| code == *expected || details.contains(expected);
    if UNAVAILABLE_CODES.iter().any(has_code) {
        Action::Disconnect
    } else {
        Action::Return
    }
}

/// The known nodes, and the primary of each slot. A standalone server is a single node.
pub(crate) struct Router {
    /// The address in the URL.
    seed: ConnectionAddr,
    /// Primaries and replicas, with those that failed most recently last. Never empty.
    nodes: Vec<ConnectionAddr>,
    /// `None` until the first `MOVED`, since a client that reaches one node through a tunnel or a
    /// Unix socket may be unable to reach the addresses that the cluster announces.
    slot_map: Option<SlotMap>,
    is_stale: bool,
}

#[derive(Default)]
struct SlotMap {
    /// The primary of each slot range.
    primaries: Vec<ConnectionAddr>,
    range_indices: HashMap<Slot, u16>,
}

impl Router {
    pub(crate) fn new(seed: ConnectionAddr) -> Self {
        Self {
            nodes: vec![seed.clone()],
            seed,
            slot_map: None,
            is_stale: true,
        }
    }

    pub(crate) fn nodes(&self) -> &[ConnectionAddr] {
        &self.nodes
    }

    /// Returns whether [`update_slots`](Self::update_slots) is due before the next command.
    pub(crate) fn is_stale(&self) -> bool {
        self.is_stale
    }

    pub(crate) fn routes_by_slot(&self) -> bool {
        self.slot_map.is_some()
    }

    /// Returns the primary for `key` if it is known, and otherwise the first node.
    pub(crate) fn select_node(&self, key: Option<&[u8]>) -> ConnectionAddr {
        let primary = (self.slot_map.as_ref().zip(key)).and_then(|(map, key)| {
            let index = map.range_indices.get(&Slot::for_key(key))?;
            map.primaries.get(usize::from(*index))
        });
        primary.unwrap_or(&self.nodes[0]).clone()
    }

    /// Records a `MOVED` to `node`, which becomes the source of the next slot map.
    pub(crate) fn record_move(&mut self, node: &ConnectionAddr) {
        self.nodes.retain(|known| known != node);
        self.nodes.insert(0, node.clone());
        self.slot_map.get_or_insert_default();
        self.is_stale = true;
    }

    /// Records that `node` is unreachable or unavailable, which may precede a failover.
    pub(crate) fn record_failure(&mut self, node: &ConnectionAddr) {
        self.nodes.sort_by_key(|known| known == node);
        self.is_stale = self.nodes.len() > 1;
    }

    /// Applies the `reply` of `sender` to `CLUSTER SLOTS`. An error reply, which a standalone
    /// server gives, changes no route.
    pub(crate) fn update_slots(&mut self, reply: &Value, sender: &ConnectionAddr) {
        self.is_stale = false;
        let Value::Array(ranges) = reply else { return };
        let (mut announced, mut slot_map) = (vec![self.seed.clone()], SlotMap::default());
        for range in ranges.iter().filter_map(Value::as_sequence) {
            let [Value::Int(first), Value::Int(last), primary, replicas @ ..] = range else {
                continue;
            };
            announced.extend(replicas.iter().filter_map(|node| parse_node(node, sender)));
            let Some(primary) = parse_node(primary, sender) else {
                continue;
            };
            announced.push(primary.clone());
            if self.routes_by_slot() {
                let slots = (*first as u16..=*last as u16).filter_map(Slot::new);
                let index = slot_map.primaries.len() as u16;
                (slot_map.range_indices).extend(slots.zip(iter::repeat(index)));
                slot_map.primaries.push(primary);
            }
        }
        self.nodes.retain(|node| announced.contains(node));
        for node in announced {
            if !self.nodes.contains(&node) {
                self.nodes.push(node);
            }
        }
        self.slot_map = self.routes_by_slot().then_some(slot_map);
    }
}

/// Returns the first key among the `arguments` of a command. For a command that has its key at
/// another position, the result is wrong and a redirect corrects the route.
pub(crate) fn find_key<'a>(mut arguments: impl Iterator<Item = &'a [u8]>) -> Option<&'a [u8]> {
    let prefix = arguments.next()?.get(..4);
    let is_script = prefix.is_some_and(|prefix| prefix.eq_ignore_ascii_case(b"EVAL"));
    arguments.nth(if is_script { 2 } else { 0 })
}

fn parse_node(node: &Value, sender: &ConnectionAddr) -> Option<ConnectionAddr> {
    let [host, Value::Int(port), ..] = node.as_sequence()? else {
        return None;
    };
    let host = match host {
        Value::BulkString(host) => str::from_utf8(host).ok()?,
        _ => "",
    };
    Some(build_address(sender, host, u16::try_from(*port).ok()?))
}

/// Returns the address of `host` and `port`, with the TLS settings of `sender`. An empty `host`
/// stands for that of `sender`.
fn build_address(sender: &ConnectionAddr, host: &str, port: u16) -> ConnectionAddr {
    let mut address = match sender {
        ConnectionAddr::Unix(_) => ConnectionAddr::Tcp("localhost".into(), port),
        _ => sender.clone(),
    };
    if let ConnectionAddr::Tcp(address_host, address_port)
    | ConnectionAddr::TcpTls {
        host: address_host,
        port: address_port,
        ..
    } = &mut address
    {
        *address_port = port;
        if !host.is_empty() {
            *address_host = host.trim_matches(['[', ']']).into();
        }
    }
    address
}
