//! `maybeset completions` and `maybeset man`, both generated from the commands' flags.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::output;

pub(super) const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  maybeset completions bash > /etc/bash_completion.d/maybeset
  maybeset completions fish > ~/.config/fish/completions/maybeset.fish";

pub(super) const MAN_EXAMPLES: &str = "\
Examples:
  maybeset man | man -l -
  maybeset man --dir ~/.local/share/man/man1";

#[derive(Debug, clap::Args)]
pub(crate) struct Completions {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<()> {
        // The generator would panic at a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "maybeset", &mut script);
        output::write(&script)
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct Man {
    /// Write it to this directory instead, with a page for each command
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl Man {
    pub(super) fn run(self) -> Result<()> {
        let Some(directory) = self.dir else {
            let mut page = Vec::new();
            clap_mangen::Man::new(Cli::command()).render(&mut page)?;
            return output::write(&page);
        };
        (fs::create_dir_all(&directory))
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &directory))
            .with_context(|| format!("cannot write to {}", directory.display()))
    }
}
