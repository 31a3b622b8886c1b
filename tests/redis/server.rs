//! Real servers on free loopback ports, which stop when dropped.

use std::{
    env, fs,
    net::TcpListener,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use maybeset_redis::{Connection, redis};
use tempfile::TempDir;

/// The variable that holds the path of `redisbloom.so`.
pub(crate) const MODULE_VARIABLE: &str = "MAYBESET_REDISBLOOM";

pub(crate) struct Server {
    process: Child,
    pub(crate) port: u16,
    options: Vec<String>,
    directory: TempDir,
}

impl Server {
    pub(crate) fn start(options: &[&str]) -> Self {
        let options = Vec::from_iter(options.iter().map(|&option| option.to_owned()));
        let mut log = String::new();
        // Another process can bind the port between its selection and the server's start.
        for _ in 0..5 {
            let (directory, port) = (TempDir::new().unwrap(), find_free_port());
            let mut server = Self {
                process: spawn_server(&directory, port, &options),
                port,
                options: options.clone(),
                directory,
            };
            if server.wait_until_ready() {
                return server;
            }
            log = server.read_log();
        }
        panic!("the server did not start:\n{log}");
    }

    pub(crate) fn start_with_module() -> Self {
        Self::start(&["--loadmodule", &get_module_path()])
    }

    /// Starts three primaries that share the slots. Those of `b`, `c` and `a` are on nodes 0, 1, 2.
    pub(crate) fn start_default_cluster() -> [Self; 3] {
        Self::start_cluster(&[])
    }

    /// As [`Self::start_default_cluster`], with more server `options`. Nodes after the third are
    /// replicas of node 0.
    pub(crate) fn start_cluster<const N: usize>(options: &[&str]) -> [Self; N] {
        let cluster_options = "--cluster-enabled yes --cluster-announce-ip 127.0.0.1 \
            --repl-diskless-sync-delay 0 --repl-ping-replica-period 1";
        let options = Vec::from_iter(cluster_options.split(' ').chain(options.iter().copied()));
        let nodes = [(); N].map(|()| Self::start(&options));
        for (index, slots) in [0..5461, 5461..10922, 10922..16384].into_iter().enumerate() {
            let slots = Vec::from_iter(slots.map(|slot| slot.to_string())).join(" ");
            nodes[index].query::<()>(&format!("CLUSTER ADDSLOTS {slots}"));
            nodes[index].query::<()>(&format!("CLUSTER SET-CONFIG-EPOCH {}", index + 1));
        }
        for (node, other) in nodes
            .iter()
            .flat_map(|node| nodes.iter().map(move |other| (node, other)))
        {
            node.query::<()>(&format!("CLUSTER MEET 127.0.0.1 {}", other.port));
        }
        let is_ready = |node: &Self| node.query::<String>("CLUSTER INFO").contains("state:ok");
        wait_until(|| nodes.iter().all(is_ready));
        for replica in &nodes[3..] {
            replica.query::<()>(&format!("CLUSTER REPLICATE {}", nodes[0].node_id()));
            wait_until(|| nodes.iter().all(|node| node.announces(replica)));
        }
        nodes
    }

    pub(crate) fn node_id(&self) -> String {
        self.query("CLUSTER MYID")
    }

    /// Returns whether this node lists `other` in `CLUSTER SLOTS`.
    pub(crate) fn announces(&self, other: &Self) -> bool {
        let slots = format!("{:?}", self.query::<redis::Value>("CLUSTER SLOTS"));
        slots.contains(&format!("int({})", other.port))
    }

    /// Returns how often the server has run `command`, inside scripts too.
    pub(crate) fn count_calls(&self, command: &str) -> u64 {
        let stats: redis::InfoDict = self.query("INFO commandstats");
        let fields = stats.get::<String>(&format!("cmdstat_{command}"));
        fields.map_or(0, |fields| {
            fields.split(['=', ',']).nth(1).unwrap().parse().unwrap()
        })
    }

    /// Sends the signal named `signal`, such as `STOP` or `CONT`, to the server process.
    pub(crate) fn send_signal(&self, signal: &str) {
        let command = format!("kill -{signal} {}", self.process.id());
        assert!(
            Command::new("sh")
                .args(["-c", &command])
                .status()
                .unwrap()
                .success()
        );
    }

    pub(crate) fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub(crate) fn connect(&self) -> Connection {
        Connection::open_with_timeout(&self.url(), Duration::from_secs(60)).unwrap()
    }

    /// Runs `command`, whose arguments are separated by spaces.
    #[track_caller]
    pub(crate) fn query<T: redis::FromRedisValue>(&self, command: &str) -> T {
        let words = Vec::from_iter(command.split(' '));
        let reply = redis::Cmd::new().arg(words).query(&mut self.connect());
        reply.unwrap()
    }

    pub(crate) fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Starts again after [`kill`](Self::kill), on the same port and files.
    pub(crate) fn restart(&mut self) {
        self.process = spawn_server(&self.directory, self.port, &self.options);
        assert!(self.wait_until_ready(), "{}", self.read_log());
    }

    fn wait_until_ready(&mut self) -> bool {
        let is_ready = |log: String| log.contains("Ready to accept connections");
        wait_until(|| is_ready(self.read_log()) || self.process.try_wait().unwrap().is_some());
        is_ready(self.read_log())
    }

    fn read_log(&self) -> String {
        fs::read_to_string(self.directory.path().join("log")).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(crate) fn get_module_path() -> String {
    env::var(MODULE_VARIABLE).unwrap_or_else(|_| panic!("{MODULE_VARIABLE} is not set"))
}

/// Returns an unbound port below 20,000, since a cluster node also listens on its port plus 10,000.
fn find_free_port() -> u16 {
    loop {
        let port = fastrand::u16(10_000..20_000);
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

fn spawn_server(directory: &TempDir, port: u16, options: &[String]) -> Child {
    let try_spawn = |program| {
        Command::new(program)
            .args([
                "--bind",
                "127.0.0.1",
                "--save",
                "",
                "--port",
                &port.to_string(),
            ])
            .args(options)
            .current_dir(directory)
            .stdin(Stdio::null())
            .stdout(fs::File::create(directory.path().join("log"))?)
            .spawn()
    };
    (try_spawn("redis-server").or_else(|_| try_spawn("valkey-server")))
        .expect("neither redis-server nor valkey-server is on the PATH")
}

#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "timed out after 60 s"
        );
        thread::sleep(Duration::from_millis(10));
    }
}
