//! What is timed.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::{
    data::{self, InputFormat},
    process::{Job, Usage, measure_best},
};

const RUN_COUNT: usize = 3;
const ONE_KEY_RUNS: usize = 201;

/// One job's usage by us and by a peer.
#[derive(Clone, Copy)]
pub(crate) struct UsagePair {
    pub(crate) native: Usage,
    pub(crate) peer: Usage,
}

pub(crate) struct Results {
    pub(crate) rows: u64,
    pub(crate) members: u64,
    pub(crate) filter_keys: u64,
    pub(crate) peers: String,
    pub(crate) joins: Vec<(InputFormat, UsagePair)>,
    /// The CSV join with a tenth of the rows.
    pub(crate) short_join: Usage,
    pub(crate) build: UsagePair,
    /// A build in which each key comes twice.
    pub(crate) repeated_build: Usage,
    pub(crate) filter_bytes: u64,
    pub(crate) filter: UsagePair,
    /// A tenth of the lines.
    pub(crate) short_filter: Usage,
    pub(crate) one_key_seconds: f64,
}

pub(crate) struct Bench {
    rows: u64,
    directory: TempDir,
    maybeset: PathBuf,
    python: PathBuf,
}

impl Bench {
    pub(crate) fn new(rows: u64) -> Result<Self> {
        let python = env::var_os("MAYBESET_PYTHON").context("run `cargo xtask bench commands`")?;
        let directory = TempDir::new()?;
        fs::write(
            directory.path().join("semi_join.py"),
            include_str!("semi_join.py"),
        )?;
        Ok(Self {
            rows,
            directory,
            maybeset: env::current_exe()?.with_file_name("maybeset"),
            python: python.into(),
        })
    }

    pub(crate) fn run(&self) -> Result<Results> {
        let (members, filter_keys) = (self.rows / 10, self.rows / 2);
        data::write_keys(&self.path("members.txt"), 0..members)?;
        let joins =
            InputFormat::ALL.map(|format| Ok((format, self.measure_join(format, members)?)));
        let joins = joins.into_iter().collect::<Result<_>>()?;
        let [short_join] = measure_best(
            RUN_COUNT,
            [self.join(InputFormat::Csv, self.rows / 10, members)?.0],
        )?;

        eprintln!("build");
        data::write_keys(&self.path("keys.txt"), 0..filter_keys)?;
        let create = format!("create -p 0.01 -n {filter_keys} keys.bloom");
        let builds = [
            self.native("build keys.txt -o keys.mbs"),
            self.bloom(&create).with_stdin("keys.txt"),
            self.native("build keys.txt keys.txt -o repeated.mbs"),
        ];
        let [native, peer, repeated_build] = measure_best(RUN_COUNT, builds)?;
        let build = UsagePair { native, peer };

        eprintln!("filter");
        let passing = self.lines(self.rows, filter_keys)?;
        let filters = [
            self.native("filter keys.mbs lines.txt"),
            self.bloom("check keys.bloom").with_stdin("lines.txt"),
        ];
        let [native, peer] = measure_best(
            RUN_COUNT,
            filters.map(|job| job.expect_lines(passing.clone())),
        )?;
        let passing = self.lines(self.rows / 10, filter_keys)?;
        let [short_filter] = measure_best(
            RUN_COUNT,
            [self
                .native("filter keys.mbs lines.txt")
                .expect_lines(passing)],
        )?;

        Ok(Results {
            rows: self.rows,
            members,
            filter_keys,
            peers: self.peers()?,
            joins,
            short_join,
            build,
            repeated_build,
            filter_bytes: fs::metadata(self.path("keys.mbs"))?.len(),
            filter: UsagePair { native, peer },
            short_filter,
            one_key_seconds: self.measure_one_key()?,
        })
    }

    fn measure_join(&self, format: InputFormat, members: u64) -> Result<UsagePair> {
        eprintln!("join, {}", format.name());
        let [native, peer] =
            measure_best(RUN_COUNT, self.join(format, self.rows, members)?.into())?;
        fs::remove_file(self.path(format.file()))?;
        Ok(UsagePair { native, peer })
    }

    /// Writes the events, and returns maybeset's job and the peer's.
    fn join(&self, format: InputFormat, rows: u64, members: u64) -> Result<(Job, Job)> {
        let events = format.file();
        let lines = data::write_events(&self.path(events), format, rows, members)?;
        let native = self.native(&format!("join members.txt {events} --column user"));
        let script = format!("semi_join.py members.txt {events}");
        let polars = Job::new(&self.python, &script, self.directory.path());
        Ok((
            native.expect_lines(lines..=lines),
            polars.expect_lines(lines..=lines),
        ))
    }

    /// Writes `count` lines of which half are keys, and returns how many a filter at 1% may pass.
    fn lines(&self, count: u64, keys: u64) -> Result<std::ops::RangeInclusive<u64>> {
        data::write_keys(
            &self.path("lines.txt"),
            data::generate_numbers(count, 2 * keys),
        )?;
        let members = data::generate_numbers(count, 2 * keys)
            .filter(|&number| number < keys)
            .count() as u64;
        Ok(members..=members + (count - members) / 50)
    }

    /// Returns the median seconds of a one-key `filter`, since a user does not get the best of many
    /// runs.
    fn measure_one_key(&self) -> Result<f64> {
        data::write_keys(&self.path("small.txt"), 0..10_000)?;
        data::write_keys(&self.path("one.txt"), 0..1)?;
        self.native("build small.txt -o small.mbs").run()?;
        let mut job = self
            .native("filter small.mbs")
            .with_stdin("one.txt")
            .expect_lines(1..=1);
        let times = (0..ONE_KEY_RUNS).map(|_| Ok(job.run()?.seconds));
        let mut times = times.collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Ok(times[ONE_KEY_RUNS / 2])
    }

    fn peers(&self) -> Result<String> {
        let read_version = |command: &mut Command| {
            let text = String::from_utf8(command.output()?.stdout)?;
            anyhow::Ok(text.split_whitespace().last().unwrap_or("?").to_owned())
        };
        let script = "import polars; print(polars.__version__)";
        Ok(format!(
            "Polars {} and DCSO bloom {}",
            read_version(Command::new(&self.python).args(["-c", script]))?,
            read_version(Command::new("bloom").arg("--version"))?,
        ))
    }

    fn native(&self, arguments: &str) -> Job {
        Job::new(
            &self.maybeset,
            &format!("{arguments} --quiet"),
            self.directory.path(),
        )
    }

    fn bloom(&self, arguments: &str) -> Job {
        Job::new(Path::new("bloom"), arguments, self.directory.path())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }
}
