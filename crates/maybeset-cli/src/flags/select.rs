//! The flags that `filter` and `join` share.

use std::io::{self, Stdout};

use anyhow::Result;
use maybeset_io::{Selection, SelectionCounts};

use super::InputFlags;
use crate::output;

#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct SelectFlags {
    /// Pass the rows that are certainly not members instead
    #[arg(long, short = 'v', alias = "invert-match")]
    pub(crate) invert: bool,

    /// Print only the number of rows that pass
    #[arg(long)]
    pub(crate) count: bool,
}

impl SelectFlags {
    pub(crate) fn to_selection(self, stdout: &mut Stdout) -> Selection<'_> {
        let output: &mut (dyn io::Write + Send) = stdout;
        Selection {
            is_inverted: self.invert,
            output: (!self.count).then_some(output),
        }
    }

    /// Prints the count if it was requested. Warns if `input` seems to be a table that was read as
    /// lines, and at most `max_chance_matches` of them were members.
    pub(crate) fn report(
        self,
        counts: SelectionCounts,
        input: &InputFlags,
        max_chance_matches: u64,
    ) -> Result<()> {
        let member_count = if self.invert {
            counts.read.rows - counts.selected
        } else {
            counts.selected
        };
        if counts.has_table_like_line && !input.keys.lines && member_count <= max_chance_matches {
            output::print_diagnostic(
                "warning: each whole line is one key, but the first looks like a row of a table; give \
                 --column to read one field, or --lines if whole lines are meant",
            );
        }
        if self.count {
            output::print(&format!("{}\n", counts.selected))?;
        }
        Ok(())
    }
}
