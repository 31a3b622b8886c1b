//! `maybeset filter`.

use std::io;

use anyhow::Result;

use crate::{
    files::FilterArguments,
    flags::{InputFlags, SelectFlags},
    hints::AddHint,
    render::summary,
};

pub(super) const EXAMPLES: &str = "\
Examples:
  maybeset filter ids.mbs events.csv.gz -c user  The rows that may be members'
  maybeset filter ids.mbs new.txt -v --count     How many certainly are not?
  maybeset filter ids.bin new.txt --format spark --key-type int";

#[derive(Debug, clap::Args)]
pub(crate) struct Filter {
    #[command(flatten)]
    filter: FilterArguments,

    /// Map the filter instead of reading it. Nothing may write to its file meanwhile, as cp does
    #[arg(long)]
    mmap: bool,

    #[command(flatten)]
    select: SelectFlags,

    #[command(flatten)]
    input: InputFlags,
}

impl Filter {
    pub(super) fn run(self) -> Result<()> {
        let filter = if self.mmap {
            self.filter.map()
        } else {
            self.filter.load()
        }?;
        let mut options = self.input.keys.to_options(self.filter.key_type)?;
        // The filter may have been built from whole lines.
        options.allows_table_as_lines = true;
        let input = self.input.open_with(options, !self.select.count)?;
        let counts =
            maybeset_io::filter_rows(&filter, &input, self.select.to_selection(&mut io::stdout()))
                .add_hint()?;
        self.select
            .report(counts, &self.input, counts.read.rows / 10)?;
        self.input
            .print_summary(&summary::describe_filtered(counts));
        Ok(())
    }
}
