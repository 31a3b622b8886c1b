//! `cargo xtask bench`: sets up each suite's peers, and runs it.

use std::{path::PathBuf, process::Command};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::{
    install,
    process::{cargo, run},
    python, redis,
};

#[derive(Args)]
pub(crate) struct Bench {
    /// The suites to run [default: all, or `library` with --quick or other options]
    suites: Vec<Suite>,
    /// Also time Boost.Bloom, from the headers in DIR or DIR/include (Boost 1.90 or later)
    #[arg(long, value_name = "DIR")]
    boost: Option<PathBuf>,
    /// Time small inputs only, in under a minute, and print the results
    #[arg(long)]
    quick: bool,
    /// Time only a part of a suite. `cargo xtask bench SUITE -- --help` lists the options
    #[arg(last = true)]
    options: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// The filters, against other Rust crates and Boost.Bloom
    Library,
    /// The library's other calls, on long keys, low rates and short batches
    Features,
    /// The command line, against Polars and DCSO bloom
    Commands,
    /// The Hadoop, Spark and Guava filters, against the real classes
    Jvm,
    /// Filters in Redis, against the RedisBloom module that MAYBESET_REDISBLOOM names
    Redis,
    /// The Python package, against abloom, rbloom and the Rust batch calls
    Python,
    /// The history scan on two Spark workers, against Spark alone
    Spark,
}

impl Bench {
    pub(crate) fn run(&self) -> Result<()> {
        let suites = match &self.suites[..] {
            [] if self.quick || !self.options.is_empty() => &[Suite::Library],
            [] => Suite::value_variants(),
            named => named,
        };
        for suite in suites {
            let mut command = match suite {
                Suite::Library => self.library()?,
                Suite::Features => binary("features"),
                Suite::Commands => commands()?,
                Suite::Jvm => jvm()?,
                Suite::Redis if self.suites.is_empty() && !redis::has_module() => {
                    eprintln!("Not run: the suite `redis`, which needs {}", redis::MODULE);
                    continue;
                }
                Suite::Redis => redis::install_server().map(|()| binary("redis"))?,
                Suite::Python => python::suite("calls.py", &["abloom", "rbloom"])?,
                Suite::Spark => spark()?,
            };
            run(command
                .args(self.quick.then_some("--quick"))
                .args(&self.options))?;
        }
        Ok(())
    }

    fn library(&self) -> Result<Command> {
        let mut command = binary("peers");
        if let Some(directory) = &self.boost {
            let found =
                ["include/boost/bloom.hpp", "boost/bloom.hpp"].map(|header| directory.join(header));
            ensure!(
                found.iter().any(|header| header.is_file()),
                "{} has no boost/bloom.hpp",
                directory.display()
            );
            command.env("MAYBESET_BOOST", directory.canonicalize()?);
        }
        Ok(command)
    }
}

fn commands() -> Result<Command> {
    install::program("bloom", "golang-github-dcso-bloom-cli")?;
    run(&mut cargo("build --locked --release --bin maybeset"))?;
    let mut command = binary("commands");
    command.env("MAYBESET_PYTHON", install::python(&["polars"])?);
    Ok(command)
}

fn jvm() -> Result<Command> {
    let mut command = binary("jvm");
    command.env("MAYBESET_CLASS_PATH", install::spark()?);
    Ok(command)
}

fn spark() -> Result<Command> {
    install::spark()?;
    python::suite("scan.py", &[])
}

fn binary(name: &str) -> Command {
    cargo(&format!(
        "run --locked --release --package maybeset-benches --bin {name} --"
    ))
}
