//! The flags of every command that reads keys from a list of inputs.

use std::ffi::OsString;

use anyhow::Result;
use maybeset_dynamic::KeyType;
use maybeset_io::{Input, ReadOptions, Source};

use super::KeyFlags;
use crate::{hints::AddHint, output, progress};

#[derive(Debug, clap::Args)]
pub(crate) struct InputFlags {
    /// Lines, CSV, TSV or JSON Lines, plain, gzip or zstd [default: -, standard input]
    #[arg(value_name = "INPUT", default_value = "-")]
    #[arg(hide_default_value = true, value_hint = clap::ValueHint::FilePath)]
    paths: Vec<OsString>,

    /// Print no summary and no progress
    #[arg(long, short)]
    pub(crate) quiet: bool,

    #[command(flatten)]
    pub(crate) keys: KeyFlags,
}

impl InputFlags {
    pub(crate) fn list_sources(&self) -> Vec<Source> {
        self.paths.iter().map(Source::from).collect()
    }

    /// Opens the inputs for a command that writes nothing to standard output while it reads.
    pub(crate) fn open(&self, key_type: Option<KeyType>) -> Result<Input> {
        self.open_with(self.keys.to_options(key_type)?, false)
    }

    /// Opens the inputs with `options`, for a command that writes rows to standard output if `prints_rows`.
    pub(crate) fn open_with(&self, options: ReadOptions, prints_rows: bool) -> Result<Input> {
        if prints_rows {
            output::check_stdout_is_not(&self.list_sources())?;
        }
        open_input(
            self.list_sources(),
            options,
            !(self.quiet || (prints_rows && output::is_terminal())),
        )
    }

    pub(crate) fn print_summary(&self, summary: &str) {
        if !self.quiet {
            output::print_diagnostic(summary);
        }
    }
}

pub(crate) fn open_input(
    sources: Vec<Source>,
    options: ReadOptions,
    shows_progress: bool,
) -> Result<Input> {
    let input = Input::new(sources, options).add_hint()?;
    Ok(if shows_progress {
        input.with_observer(progress::new_row_counter())
    } else {
        input
    })
}
