//! `maybeset merge`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use maybeset_dynamic::{Error, Merge as Operation};

use crate::{
    files::{Destination, ForceFlag, load_table},
    flags::FormatFlag,
    hints::AddHint,
    numbers::show,
    output,
    render::summary,
};

pub(super) const EXAMPLES: &str = "\
Examples:
  maybeset build jan.txt -o jan.mbs --capacity 5M  Size each part for the whole
  maybeset build feb.txt -o feb.mbs --capacity 5M
  maybeset merge jan.mbs feb.mbs -o either.mbs
  maybeset merge jan.mbs feb.mbs -o both.mbs --intersect";

#[derive(Debug, clap::Args)]
pub(crate) struct Merge {
    /// Bloom filters of one kind, size, seed and key type
    #[arg(value_name = "FILTER", required = true)]
    filters: Vec<PathBuf>,

    /// The file to write. It may be one of the filters
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,

    /// Keep the keys that are in every filter, not those in any
    #[arg(long)]
    intersect: bool,

    #[command(flatten)]
    file: FormatFlag,

    #[command(flatten)]
    force: ForceFlag,

    /// Print no summary
    #[arg(long, short)]
    quiet: bool,
}

impl Merge {
    pub(super) fn run(self) -> Result<()> {
        let destination = Destination::open(&self.output, &[], self.force)?;
        let (first, others) = self.filters.split_first().expect("one is required");
        let operation = if self.intersect {
            Operation::Intersection
        } else {
            Operation::Union
        };
        let mut merged = load_table(first, self.file.format)?;
        // After an intersection, a key of the other inputs passes at the rate of the one that lacks it.
        let mut max_input_rate = self.intersect.then(|| merged.info().stats.rate);
        for other in others {
            let filter = load_table(other, self.file.format)?;
            max_input_rate = max_input_rate.map(|rate| rate.max(filter.info().stats.rate));
            (merged.merge(&filter, operation).map_err(add_merge_hint)).with_context(|| {
                format!("cannot merge {} and {}", first.display(), other.display())
            })?;
        }
        merged.check_capacity().add_hint()?;
        destination.save(&merged)?;
        if !self.quiet {
            let mut summary = summary::describe_saved(&self.output, &merged.info(), None);
            if let Some(rate) = max_input_rate {
                summary += &format!(
                    " for keys in no input, and up to {} for keys in only some",
                    show::rate(rate, 3)
                );
            }
            output::print_diagnostic(&summary);
        }
        Ok(())
    }
}

fn add_merge_hint(error: Error) -> anyhow::Error {
    match error {
        Error::Filter(maybeset::Error::Unlike { .. }) => anyhow!(
            "{error}; build every part with the same --capacity, --fp, --kind, --key-type and --seed"
        ),
        _ => anyhow!("{error}; build one filter from the keys instead"),
    }
}
