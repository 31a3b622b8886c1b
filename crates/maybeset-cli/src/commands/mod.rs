//! The commands and their flags.

mod add;
mod build;
mod compare;
mod filter;
mod generated;
mod info;
mod join;
mod merge;
mod redis;
mod remove;
mod size;

use anyhow::Result;

use crate::exit::Outcome;

const EXAMPLES: &str = "\
Examples:
  maybeset build ids.txt -o ids.mbs           Make a filter of a file's lines
  maybeset filter ids.mbs events.csv -c user  Pass the rows that may match
  maybeset join ids.txt events.csv -c user    Pass exactly the rows that match
  maybeset size --keys 10M --fp 0.1%          Which filter, and how large?
  maybeset compare                            Measure every kind

Exit codes: 0 done, 1 a filter lost a key or missed its predicted rate, 2 error.";

/// Build, query, size and measure Bloom, cuckoo and fuse filters
#[derive(Debug, clap::Parser)]
#[command(
    name = "maybeset",
    bin_name = "maybeset",
    version,
    max_term_width = 100
)]
#[command(after_help = EXAMPLES)]
pub(crate) enum Cli {
    /// Make a filter file from keys
    ///
    /// The filter is sized for the distinct keys found. To add or merge later, or to use no memory
    /// but the filter's, give --capacity.
    #[command(after_help = build::EXAMPLES)]
    Build(build::Build),

    /// Pass the rows whose key may be in a filter
    ///
    /// Every member's row passes, and so does a share of the others: the false-positive rate. Rows
    /// are written as they came, in order, under their header.
    #[command(after_help = filter::EXAMPLES)]
    Filter(filter::Filter),

    /// Pass exactly the rows whose key is in a list of members
    ///
    /// A filter discards most rows, and an exact set of the members confirms the rest. Only the
    /// members are held in memory.
    #[command(after_help = join::EXAMPLES)]
    Join(join::Join),

    /// Add keys to a filter file
    ///
    /// The file is replaced once all keys are in and all output is written. After any failure it is
    /// as it was. A command waits while another is changing the same file.
    #[command(after_help = add::EXAMPLES)]
    Add(add::Add),

    /// Remove keys from a filter file whose kind can delete
    ///
    /// Give only keys that were added: removing any other can take out a member's fingerprint. If a
    /// key is certainly absent, nothing is removed.
    #[command(after_help = remove::EXAMPLES)]
    Remove(remove::Remove),

    /// Combine filters that were built separately
    ///
    /// Build the parts with the same --capacity, enough for the whole, and the same --fp and --seed.
    #[command(after_help = merge::EXAMPLES)]
    Merge(merge::Merge),

    /// Describe a filter file, and verify it
    #[command(after_help = info::EXAMPLES)]
    Info(info::Info),

    /// Size every kind of filter, and recommend one
    ///
    /// Give two of the key count, the rate and the memory to solve for the third. With all three,
    /// the memory is a limit. Nothing is built, so any size answers at once.
    #[command(after_help = size::EXAMPLES)]
    Size(size::Size),

    /// Build every kind of filter, and compare its measured rate with its model
    ///
    /// Each filter is queried for all its members, and for keys known to be absent. The exit code
    /// is 1 if there is a false negative or a rate disagrees with its model.
    #[command(after_help = compare::EXAMPLES)]
    Compare(compare::Compare),

    /// Copy a filter into Redis or Valkey, and back
    #[command(subcommand, after_help = redis::EXAMPLES)]
    Redis(redis::Redis),

    /// Print a shell's completion script
    #[command(after_help = generated::COMPLETIONS_EXAMPLES)]
    Completions(generated::Completions),

    /// Print the man page
    #[command(after_help = generated::MAN_EXAMPLES)]
    Man(generated::Man),
}

impl Cli {
    pub(crate) fn run(self) -> Result<Outcome> {
        match self {
            Self::Build(command) => command.run()?,
            Self::Filter(command) => command.run()?,
            Self::Join(command) => command.run()?,
            Self::Add(command) => command.run()?,
            Self::Remove(command) => command.run()?,
            Self::Merge(command) => command.run()?,
            Self::Info(command) => command.run()?,
            Self::Size(command) => return command.run(),
            Self::Compare(command) => return command.run(),
            Self::Redis(command) => command.run()?,
            Self::Completions(command) => command.run()?,
            Self::Man(command) => command.run()?,
        }
        Ok(Outcome::Done)
    }
}
