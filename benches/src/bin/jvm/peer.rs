//! The real classes, each in a JVM of its own so that the JIT compiles for it alone.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use maybeset_benches::{
    grid::Operation,
    keys::{BenchKey, Workload},
};
use maybeset_foreign::{ForeignGeometry, ForeignKey, KeyValue};
use tempfile::TempDir;

/// The collector with the best throughput, a heap that need not grow, and huge pages like ours.
/// With `-Xbatch` the JVM waits for its compiler, so a busy machine cannot leave it cold.
const JVM_FLAGS: &str = "-XX:+UseParallelGC -XX:+UseTransparentHugePages -Xms3g -Xmx3g -Xbatch";

/// A directory that holds the compiled `Peer.java`, and the keys and results exchanged with it.
pub(crate) struct Java {
    directory: TempDir,
    class_path: OsString,
}

impl Java {
    pub(crate) fn compile() -> Result<Self> {
        let jars = env::var_os("MAYBESET_CLASS_PATH")
            .context("MAYBESET_CLASS_PATH is not set: run `cargo xtask bench jvm`")?;
        let directory = tempfile::tempdir()?;
        let source = directory.path().join("Peer.java");
        fs::write(&source, include_str!("Peer.java"))?;
        let mut javac = Command::new("javac");
        javac.args(["-proc:none", "-cp"]).arg(&jars).arg(source);
        let status = javac.status().context("cannot run javac")?;
        ensure!(status.success(), "Peer.java does not compile");
        let class_path = env::join_paths([directory.path().as_os_str(), &jars])?;
        Ok(Self {
            directory,
            class_path,
        })
    }

    /// Returns the Java version, such as `openjdk 17.0.15`.
    pub(crate) fn version() -> Result<String> {
        let output = Command::new("java").arg("--version").output()?;
        let text = String::from_utf8(output.stdout)?;
        Ok(Vec::from_iter(text.split_whitespace().take(2)).join(" "))
    }

    /// Writes the keys that JVMs started later will read.
    pub(crate) fn write_keys<T: BenchKey<Key: ForeignKey>>(
        &self,
        workload: &Workload<T>,
    ) -> Result<()> {
        for (name, keys) in [
            ("members", workload.members()),
            ("absent", &workload.absent),
            ("half-present", &workload.half_present),
        ] {
            let mut bytes = Vec::new();
            for &key in keys {
                match T::Key::value(key) {
                    KeyValue::Bytes(text) => bytes.extend(text),
                    _ => bytes.extend(key.as_integer().to_be_bytes()),
                }
            }
            fs::write(self.directory.path().join(name), bytes)?;
        }
        Ok(())
    }

    /// Starts the class that has `geometry` at `rate`, and waits until it is warm.
    pub(crate) fn start(&self, geometry: ForeignGeometry, rate: f64, keys: &str) -> Result<Peer> {
        let mut process = Command::new("java")
            .args(JVM_FLAGS.split(' '))
            .arg("-cp")
            .arg(&self.class_path)
            .arg("Peer")
            .arg(self.directory.path())
            .args([keys, geometry.format().name(), geometry.variant().name()])
            .arg(rate.to_string())
            .args([geometry.bits(), geometry.hashes().into()].map(|size| size.to_string()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run java")?;
        let replies = BufReader::new(process.stdout.take().expect("it is piped")).lines();
        let mut peer = Peer { process, replies };
        let reply = peer.reply()?;
        ensure!(reply == "ready", "the JVM said `{reply}`");
        Ok(peer)
    }

    /// Checks that the last JVM started built this filter, and gave these answers to the
    /// half-present keys.
    pub(crate) fn check_same_work(&self, filter: &[u8], hits: &[bool]) -> Result<()> {
        let read_output = |name| fs::read(self.directory.path().join(name));
        ensure!(
            read_output("filter")? == filter,
            "the JVM built other bytes"
        );
        let answers = Vec::from_iter(hits.iter().map(|&hit| u8::from(hit)));
        ensure!(
            read_output("answers")? == answers,
            "the JVM gave other answers"
        );
        Ok(())
    }
}

/// A warmed-up JVM, which idles until it is told to run an operation.
pub(crate) struct Peer {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    /// Runs `operation` once, and returns its duration by the JVM's clock.
    pub(crate) fn run_once(&mut self, operation: Operation) -> Result<Duration> {
        let input = self.process.stdin.as_mut().expect("it is piped");
        writeln!(input, "{operation:?}")?;
        Ok(Duration::from_nanos(self.reply()?.parse()?))
    }

    fn reply(&mut self) -> Result<String> {
        Ok(self.replies.next().context("the JVM stopped")??)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.process.wait();
    }
}
