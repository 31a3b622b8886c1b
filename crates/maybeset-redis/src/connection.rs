//! A connection with timeouts, to one server or a cluster.

use std::{
    collections::{HashMap, hash_map::Entry},
    fmt,
    time::Duration,
};

use redis::{
    Arg, Client, Cmd, ConnectionAddr, ConnectionInfo, ConnectionLike, ErrorKind,
    IntoConnectionInfo, RedisError, RedisResult, Value,
};

use crate::{
    Error,
    routing::{Action, Router, classify_reply, find_key},
};

/// How long [`Connection::open`] waits to connect, and then for each read and write.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

/// Enough to follow a slot that moves during a call.
const MAX_REDIRECTS: usize = 5;

/// A connection to one server, or to the cluster that the server is part of. Use one per thread.
///
/// A command is resent only after a `MOVED` or `ASK` redirect, so it never runs twice. After a
/// timeout, a closed socket or a `READONLY` error, the next call reconnects, and on a cluster it
/// reloads the slot map from any known node.
///
/// It also runs your own commands. On a cluster each runs on one node, and pipelines are not
/// supported.
pub struct Connection {
    server: ConnectionInfo,
    timeout: Duration,
    router: Router,
    /// The open sockets, by the text of their address.
    sockets: HashMap<String, redis::Connection>,
}

impl Connection {
    /// Connects to `redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]` or `unix://PATH`, with the
    /// [`DEFAULT_TIMEOUT`].
    ///
    /// # Errors
    ///
    /// [`Error::Url`] or [`Error::Connect`]. Neither shows the password.
    pub fn open(url: &str) -> Result<Self, Error> {
        Self::open_with_timeout(url, DEFAULT_TIMEOUT)
    }

    /// As [`open`](Self::open), with `timeout` for connecting and for each read and write.
    pub fn open_with_timeout(url: &str, timeout: Duration) -> Result<Self, Error> {
        let server = parse_url(url)?;
        let mut connection = Self {
            router: Router::new(server.addr().clone()),
            server,
            timeout,
            sockets: HashMap::new(),
        };
        // The other nodes must be known before this one fails.
        connection.refresh_slots().map_err(|cause| Error::Connect {
            address: connection.server.addr().to_string(),
            cause,
        })?;
        Ok(connection)
    }

    /// Returns the socket to `node`, and opens it if there is none.
    fn connect_node(&mut self, node: &ConnectionAddr) -> RedisResult<&mut redis::Connection> {
        let entry = match self.sockets.entry(node.to_string()) {
            Entry::Occupied(entry) => return Ok(entry.into_mut()),
            Entry::Vacant(entry) => entry,
        };
        let client = Client::open(self.server.clone().set_addr(node.clone()))?;
        let socket = (client.get_connection_with_timeout(self.timeout)).map_err(redact_password)?;
        socket.set_read_timeout(Some(self.timeout))?;
        socket.set_write_timeout(Some(self.timeout))?;
        Ok(entry.insert(socket))
    }

    fn disconnect_node(&mut self, node: &ConnectionAddr) {
        self.sockets.remove(&node.to_string());
        self.router.record_failure(node);
    }

    /// Calls `send` once with the socket to `node`. An error closes the socket, so that a late
    /// reply is not read as the reply to the next command.
    fn send_to_node<T>(
        &mut self,
        node: &ConnectionAddr,
        send: impl FnOnce(&mut redis::Connection) -> RedisResult<T>,
    ) -> RedisResult<T> {
        let result = self.connect_node(node).and_then(send);
        result.inspect_err(|_| self.disconnect_node(node))
    }

    /// Reloads the slot map, if it is stale, from the first known node that replies.
    fn refresh_slots(&mut self) -> RedisResult<()> {
        if !self.router.is_stale() {
            return Ok(());
        }
        let mut result = Ok(());
        for node in self.router.nodes().to_vec() {
            let send = |socket: &mut redis::Connection| {
                socket.req_command(redis::cmd("CLUSTER").arg("SLOTS"))
            };
            let reply = self.send_to_node(&node, send);
            result = reply.map(|reply| self.router.update_slots(&reply, &node));
            if result.is_ok() {
                break;
            }
        }
        let addresses = Vec::from_iter(self.router.nodes().iter().map(ToString::to_string));
        self.sockets
            .retain(|address, _| addresses.contains(address));
        result
    }

    /// Returns a connected node for `key`. If the selected node is unreachable, nothing has been
    /// sent yet, so a node that has replaced it can be used.
    fn connect_for_key(&mut self, key: Option<&[u8]>) -> RedisResult<ConnectionAddr> {
        self.refresh_slots()?;
        let node = self.router.select_node(key);
        let Err(error) = self.send_to_node(&node, |_| Ok(())) else {
            return Ok(node);
        };
        self.refresh_slots()?;
        let replacement = self.router.select_node(key);
        (replacement != node).then_some(replacement).ok_or(error)
    }

    /// Sends a command to the node for `key`, and follows redirects.
    fn send_command(
        &mut self,
        key: Option<&[u8]>,
        send: impl Fn(&mut redis::Connection) -> RedisResult<Value>,
    ) -> RedisResult<Value> {
        let mut node = self.connect_for_key(key)?;
        let mut reply = self.send_to_node(&node, &send)?;
        for _ in 0..MAX_REDIRECTS {
            match classify_reply(&reply, &node) {
                Action::Return => break,
                Action::Disconnect => {
                    self.disconnect_node(&node);
                    break;
                }
                Action::Redirect {
                    node: target,
                    is_ask,
                } => {
                    node = target;
                    if is_ask {
                        self.send_to_node(&node, |socket| redis::cmd("ASKING").exec(socket))?;
                    } else {
                        self.router.record_move(&node);
                    }
                    reply = self.send_to_node(&node, &send)?;
                }
            }
        }
        Ok(reply)
    }
}

fn parse_url(url: &str) -> Result<ConnectionInfo, Error> {
    let Some((scheme, rest)) = url.split_once("://") else {
        return Err(Error::Url("it should look like redis://HOST:PORT".into()));
    };
    // The start of a password with these characters would be parsed as the host and port, and
    // appear in error messages.
    let after_host = rest.split_once(['/', '?', '#']).unwrap_or_default().1;
    if !scheme.ends_with("unix") && after_host.contains('@') {
        return Err(Error::Url(
            "in a password, write / as %2F, ? as %3F and # as %23".into(),
        ));
    }
    url.into_connection_info()
        .map_err(|error| Error::Url(error.to_string()))
}

/// Replaces an authentication `error` with a fixed message. A server that lacks `AUTH` or `HELLO`
/// quotes their arguments, including the password.
fn redact_password(error: RedisError) -> RedisError {
    let quotes_arguments = error.to_string().contains("with args beginning with");
    if quotes_arguments || error.kind() == ErrorKind::AuthenticationFailed {
        let reason = "the server did not accept the user name and password";
        return (ErrorKind::AuthenticationFailed, reason).into();
    }
    error
}

impl ConnectionLike for Connection {
    fn req_command(&mut self, command: &Cmd) -> RedisResult<Value> {
        let key = find_key(command.args_iter().map(|argument| match argument {
            Arg::Simple(bytes) => bytes,
            _ => &[],
        }));
        self.send_command(key, |socket| socket.req_command(command))
    }

    fn req_packed_command(&mut self, command: &[u8]) -> RedisResult<Value> {
        let parsed = (self.router.routes_by_slot()).then(|| redis::parse_redis_value(command));
        let parsed = parsed.transpose()?;
        let arguments = parsed.iter().filter_map(Value::as_sequence).flatten();
        let key = find_key(arguments.map(|argument| match argument {
            Value::BulkString(bytes) => &bytes[..],
            _ => &[],
        }));
        self.send_command(key, |socket| socket.req_packed_command(command))
    }

    fn req_packed_commands(
        &mut self,
        commands: &[u8],
        offset: usize,
        count: usize,
    ) -> RedisResult<Vec<Value>> {
        let node = self.connect_for_key(None)?;
        let replies = self.send_to_node(&node, |socket| {
            socket.req_packed_commands(commands, offset, count)
        })?;
        if (replies.iter()).any(|reply| matches!(classify_reply(reply, &node), Action::Disconnect))
        {
            self.disconnect_node(&node);
        }
        Ok(replies)
    }

    fn supports_pipelining(&self) -> bool {
        !self.router.routes_by_slot()
    }

    fn get_db(&self) -> i64 {
        self.server.redis_settings().db()
    }

    fn check_connection(&mut self) -> bool {
        redis::cmd("PING").exec(self).is_ok()
    }

    fn is_open(&self) -> bool {
        !self.sockets.is_empty()
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Connection({})", self.server.addr())
    }
}
