//! `maybeset info`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{files::load_table, flags::FormatFlag, output, render::info};

pub(super) const EXAMPLES: &str = "\
Examples:
  maybeset info members.mbs
  maybeset info members.mbs --json | jq .predicted_fp
  maybeset info part-00000 --format hadoop";

#[derive(Debug, clap::Args)]
pub(crate) struct Info {
    /// The filter file
    filter: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    file: FormatFlag,
}

impl Info {
    pub(super) fn run(self) -> Result<()> {
        let filter = load_table(&self.filter, self.file.format)?;
        let render = if self.json { info::json } else { info::text };
        output::print(&render(&filter))
    }
}
