//! `maybeset redis`.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use maybeset_dynamic::Format;
use maybeset_redis::{Connection, DEFAULT_TIMEOUT, Error, PushOptions, dynamic};

use crate::{
    files::{Destination, ForceFlag, load_table},
    flags::FormatFlag,
    output,
    render::summary,
};

pub(super) const EXAMPLES: &str = "\
Examples:
  maybeset redis push members.mbs redis://127.0.0.1 members
  maybeset redis push members.mbs redis://127.0.0.1 members --replace --ttl 7d
  maybeset redis pull redis://127.0.0.1 members -o copy.mbs";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Redis {
    /// Copy a filter file into Redis
    ///
    /// The filter appears whole or not at all. A bloom, blocked or bit-array filter becomes a plain
    /// string, and needs no module. A redisbloom file becomes a key of that module.
    #[command(after_help = EXAMPLES)]
    Push(Push),

    /// Copy a filter from Redis to a file
    #[command(after_help = EXAMPLES)]
    Pull(Pull),
}

#[derive(Debug, clap::Args)]
pub(crate) struct Push {
    /// The filter file
    filter: PathBuf,

    #[command(flatten)]
    target: ServerKey,

    /// Replace whatever the key holds
    #[arg(long)]
    replace: bool,

    /// Have the server delete the filter after this long: 90s, 12h or 7d. Without it, a replaced key keeps its TTL
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    ttl: Option<Duration>,

    #[command(flatten)]
    file: FormatFlag,

    /// Print no summary
    #[arg(long, short)]
    quiet: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Pull {
    #[command(flatten)]
    target: ServerKey,

    /// The file to write
    #[arg(long, short, value_name = "FILTER")]
    output: PathBuf,

    #[command(flatten)]
    force: ForceFlag,

    /// Print no summary
    #[arg(long, short)]
    quiet: bool,
}

#[derive(Debug, clap::Args)]
struct ServerKey {
    /// The server, or any node of a cluster, as in redis://:PASSWORD@HOST:PORT. For TLS, write rediss
    url: String,

    /// The Redis key
    key: OsString,

    /// How long to wait to connect, and for each read and write
    #[arg(long, value_name = "TIME", default_value_t = DEFAULT_TIMEOUT.into())]
    timeout: humantime::Duration,
}

impl ServerKey {
    fn connect(&self) -> Result<Connection, Error> {
        Connection::open_with_timeout(&self.url, *self.timeout)
    }
}

impl Redis {
    pub(super) fn run(self) -> Result<()> {
        match self {
            Self::Push(command) => command.run(),
            Self::Pull(command) => command.run(),
        }
    }
}

impl Push {
    fn run(self) -> Result<()> {
        // Only bits are copied, so a RedisBloom file is safe to take for what it looks like.
        let format = match self.file.format {
            Format::Native => Format::detect_file(&self.filter).unwrap_or_default(),
            given => given,
        };
        if matches!(format, Format::Foreign(format) if !format.can_push_to_redis()) {
            let name = self.filter.display();
            bail!("cannot push {name}: Redis takes maybeset and redisbloom filters, not {format}");
        }
        let filter = load_table(&self.filter, format)?;
        let options = PushOptions {
            replace: self.replace,
            time_to_live: self.ttl,
        };
        let push = || {
            dynamic::push(
                &mut self.target.connect()?,
                self.target.key.as_encoded_bytes(),
                &filter,
                options,
            )
        };
        let key = self.target.key.display();
        (push().map_err(add_hint))
            .with_context(|| format!("cannot push {} to {key}", self.filter.display()))?;
        if !self.quiet {
            let summary = summary::describe_saved(self.target.key.as_ref(), &filter.info(), None);
            output::print_diagnostic(&format!("pushed to {summary}"));
        }
        Ok(())
    }
}

impl Pull {
    fn run(self) -> Result<()> {
        let destination = Destination::open(&self.output, &[], self.force)?;
        let pull = || {
            dynamic::pull(
                &mut self.target.connect()?,
                self.target.key.as_encoded_bytes(),
            )
        };
        let filter = (pull().map_err(add_hint))
            .with_context(|| format!("cannot pull {}", self.target.key.display()))?;
        destination.save(&filter)?;
        if !self.quiet {
            output::print_diagnostic(&summary::describe_saved(&self.output, &filter.info(), None));
        }
        Ok(())
    }
}

fn add_hint(error: Error) -> anyhow::Error {
    match error {
        Error::Exists => anyhow!("{error}; give --replace to replace it"),
        Error::Redis(ref cause) if cause.is_timeout() => anyhow!("{error}; try a longer --timeout"),
        _ => error.into(),
    }
}
