//! `maybeset add`.

use std::io;

use anyhow::{Context, Result, anyhow, ensure};
use maybeset::Kind;

use crate::{
    files::{Destination, FilterArguments},
    flags::InputFlags,
    hints::AddHint,
    render::summary,
};

pub(super) const EXAMPLES: &str = "\
Examples:
  maybeset build /dev/null -o seen.mbs --capacity 10M  Start an empty filter
  maybeset add seen.mbs today.csv --column id          Add keys to it
  maybeset add seen.mbs urls.txt --print-new           Print the unseen ones";

#[derive(Debug, clap::Args)]
pub(crate) struct Add {
    #[command(flatten)]
    filter: FilterArguments,

    /// Print each key that was certainly not in the filter, once
    #[arg(long)]
    print_new: bool,

    #[command(flatten)]
    input: InputFlags,
}

impl Add {
    pub(super) fn run(self) -> Result<()> {
        let (path, name) = (&self.filter.path, self.filter.path.display());
        let destination = Destination::open_for_update(path, &self.input.list_sources())?;
        let mut filter = self.filter.load()?;
        ensure!(
            filter.kind().is_none_or(Kind::can_insert),
            "{name} is a {} filter, which takes no more keys; build it again from all of them",
            filter.kind_name()
        );
        let options = self.input.keys.to_options(self.filter.key_type)?;
        let input = self.input.open_with(options, self.print_new)?;
        let counts = match self.print_new {
            true => maybeset_io::insert_new_keys(&mut filter, &input, &mut io::stdout()),
            false => maybeset_io::insert_keys(&mut filter, &input),
        };
        // As text, so that a closed pipe is a failure here: its keys were never printed.
        let counts = (counts.add_hint().map_err(|error| anyhow!("{error:#}")))
            .with_context(|| format!("{name} is unchanged"))?;
        destination.save(&filter)?;
        self.input
            .print_summary(&summary::describe_saved(path, &filter.info(), Some(counts)));
        Ok(())
    }
}
