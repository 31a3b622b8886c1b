//! `maybeset join`.

use std::{ffi::OsString, io, slice};

use anyhow::{Result, ensure};
use maybeset_dynamic::KeyType;
use maybeset_io::{Members, Source};

use crate::{
    flags::{InputFlags, MembersFlags, SelectFlags, open_input, parse_key_type},
    hints::AddHint,
    machine, output,
    render::summary,
};

pub(super) const EXAMPLES: &str = "\
Examples:
  maybeset join members.txt events-*.csv.gz --column user > kept.csv
  maybeset join crm.csv events.jsonl --members-column email --column email
  maybeset join seen.txt today.txt -v  The lines of today.txt not in seen.txt";

#[derive(Debug, clap::Args)]
pub(crate) struct Join {
    /// The members, one per line unless --members-column is given; - is standard input
    #[arg(value_hint = clap::ValueHint::FilePath)]
    members: OsString,

    #[command(flatten)]
    select: SelectFlags,

    /// Whether keys are byte strings or 64-bit integers [default: text]
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    #[arg(value_parser = parse_key_type(&[KeyType::Text, KeyType::Int]))]
    key_type: Option<KeyType>,

    #[command(flatten)]
    input: InputFlags,

    #[command(flatten)]
    members_flags: MembersFlags,
}

impl Join {
    pub(super) fn run(self) -> Result<()> {
        let members = Source::from(&self.members);
        ensure!(
            !members.is_stdin() || !self.input.list_sources().iter().any(Source::is_stdin),
            "standard input can give the members or the rows, not both; name a file"
        );
        output::check_stdout_is_not(slice::from_ref(&members))?;
        let [members_options, options] = self
            .members_flags
            .to_options(&self.input.keys, self.key_type)?;
        let input = self.input.open_with(options, !self.select.count)?;
        let members = Members::read(
            &open_input(vec![members], members_options, !self.input.quiet)?,
            machine::find_available_memory(),
        )
        .add_prefixed_hint("members-")?;
        let counts = members
            .join_rows(&input, self.select.to_selection(&mut io::stdout()))
            .add_hint()?;
        self.select.report(counts.rows, &self.input, 0)?;
        self.input.print_summary(&summary::describe_join(
            &members,
            counts,
            self.select.invert,
        ));
        Ok(())
    }
}
