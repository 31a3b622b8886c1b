//! Runs the binary in a directory of its own, and reads what it prints.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use flate2::{Compression, write::GzEncoder};
use serde_json::Value;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_maybeset-under-test");

/// Keeps a run short where its verdict is not what is tested.
pub(crate) const QUICK_FLAGS: &str = "--kind blocked --probes 10K";

pub(crate) struct TestDirectory(TempDir);

impl TestDirectory {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn list_names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().display().to_string()));
        names.sort();
        names
    }

    /// Builds `built.mbs`, and gives its bytes.
    #[track_caller]
    pub(crate) fn build_filter(&self, arguments: &str) -> Vec<u8> {
        self.run(&format!("build {arguments} -o built.mbs"))
            .summary();
        self.read_bytes("built.mbs")
    }

    #[track_caller]
    pub(crate) fn read_info(&self, arguments: &str) -> Value {
        self.run(&format!("info {arguments} --json")).json()
    }

    /// How many rows a `filter` or `join` passes.
    #[track_caller]
    pub(crate) fn count_rows(&self, arguments: &str) -> u64 {
        let printed = self.run(&format!("{arguments} --count")).rows();
        printed.trim_end().parse().unwrap()
    }

    /// Checks that a command fails as [`Run::assert_error`] does, and leaves every file as it was.
    #[track_caller]
    pub(crate) fn assert_refused(&self, arguments: &str, parts: &[&str]) {
        let files = || {
            Vec::from_iter(
                self.list_names()
                    .into_iter()
                    .map(|name| (self.read_bytes(&name), name)),
            )
        };
        let before = files();
        self.run(arguments).assert_error(parts);
        assert!(files() == before, "{arguments} changed a file");
    }

    /// Starts a command whose input stays open.
    pub(crate) fn start(&self, arguments: &str) -> RunningCommand {
        let mut command = self.command(arguments);
        let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (sender, lines) = mpsc::channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        thread::spawn(move || {
            stdout
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        RunningCommand { child, lines }
    }

    /// The binary on an 80-column screen, with `arguments` split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments.split_whitespace());
        command
    }

    /// A shell script, in which `maybeset` is the binary.
    pub(crate) fn shell(&self, script: &str) -> Command {
        let script = format!("maybeset() {{ \"$BINARY\" \"$@\"; }}; {script}");
        let mut shell = self.program("sh");
        shell.args(["-c", &script]).env("BINARY", BINARY);
        shell
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env("COLUMNS", "80")
            .env_remove("CLICOLOR_FORCE")
            .stdin(Stdio::null());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

pub(crate) struct RunningCommand {
    pub(crate) child: Child,
    lines: Receiver<String>,
}

impl RunningCommand {
    pub(crate) fn send(&mut self, text: &str) {
        let stdin = self.child.stdin.as_mut().unwrap();
        stdin.write_all(text.as_bytes()).unwrap();
    }

    /// The limit only keeps a failure from hanging.
    #[track_caller]
    pub(crate) fn read_line(&self) -> String {
        self.lines.recv_timeout(Duration::from_secs(60)).unwrap()
    }

    /// Closes the input, and gives the exit code.
    pub(crate) fn finish(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

/// Returns a directory with the list `keys` and its filter `built.mbs`.
pub(crate) fn prepare_filter() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write("keys", list_users(0..100))
        .build_filter("keys");
    directory
}

pub(crate) fn run(arguments: &str) -> Run {
    TestDirectory::new().run(arguments)
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// What a run printed, which must have succeeded without a remark.
    #[track_caller]
    pub(crate) fn text(self) -> String {
        assert_eq!((self.code, &*self.stderr), (Some(0), ""), "{}", self.stdout);
        self.stdout
    }

    /// What a run printed, which must have succeeded with a one-line summary.
    #[track_caller]
    pub(crate) fn rows(self) -> String {
        let ending = (self.code, self.stderr.lines().count());
        assert_eq!(ending, (Some(0), 1), "{}", self.stderr);
        self.stdout
    }

    /// The one-line summary of a run that succeeded.
    #[track_caller]
    pub(crate) fn summary(self) -> String {
        let summary = self.stderr.clone();
        self.rows();
        summary
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// Checks for exit 2, no results, and one line of error that holds each of `parts`.
    #[track_caller]
    pub(crate) fn assert_error(self, parts: &[&str]) {
        assert_eq!((self.code, &*self.stdout), (Some(2), ""), "{self:?}");
        assert_eq!(self.stderr.lines().count(), 1, "{self:?}");
        assert!(self.stderr.starts_with("error: "), "{self:?}");
        assert_contains(&self.stderr, parts);
    }
}

/// Line breaks and runs of spaces count as one space.
#[track_caller]
pub(crate) fn assert_contains(text: &str, parts: &[&str]) {
    let flowing = Vec::from_iter(text.split_whitespace()).join(" ");
    for part in parts {
        assert!(flowing.contains(part), "no {part:?} in:\n{text}");
    }
}

pub(crate) fn rows(document: &Value) -> &[Value] {
    document["rows"].as_array().unwrap()
}

/// The kinds in one of a document's lists, separated by spaces.
pub(crate) fn kinds(list: &Value) -> String {
    let entries = list.as_array().unwrap().iter();
    Vec::from_iter(entries.map(|entry| entry["kind"].as_str().unwrap())).join(" ")
}

#[track_caller]
pub(crate) fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// A comparison's rows without their times, which leaves what a seed fixes.
pub(crate) fn strip_timings(document: &Value) -> Vec<Value> {
    let mut rows = rows(document).to_vec();
    for row in &mut rows {
        row.as_object_mut()
            .unwrap()
            .retain(|name, _| !name.ends_with("_ns"));
    }
    rows
}

/// `user-N` for each N, one a line.
pub(crate) fn list_users(numbers: std::ops::Range<u32>) -> String {
    numbers.map(|number| format!("user-{number}\n")).collect()
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

pub(crate) fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(bytes_of)
        .collect()
}

/// A pipe whose reader has gone.
pub(crate) fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}
