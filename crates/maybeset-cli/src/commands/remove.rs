//! `maybeset remove`.

use std::path::PathBuf;

use anyhow::{Context, Error, Result, anyhow, ensure};
use maybeset::Kind;
use maybeset_dynamic::{Format, KeyType};

use crate::{
    files::{Destination, FilterArguments},
    flags::{FormatFlag, InputFlags, parse_key_type},
    hints::AddHint,
    render::summary,
};

pub(super) const EXAMPLES: &str = "\
Examples:
  maybeset build carts.txt -o carts.mbs --kind cuckoo --capacity 1M
  maybeset remove carts.mbs paid.csv --column cart";

#[derive(Debug, clap::Args)]
pub(crate) struct Remove {
    /// The file of a filter that can remove keys
    filter: PathBuf,

    /// The type of the filter's keys, which its file records
    #[arg(long, value_name = "TYPE", value_parser = parse_key_type(&KeyType::ALL), ignore_case = true)]
    key_type: Option<KeyType>,

    #[command(flatten)]
    input: InputFlags,
}

impl Remove {
    pub(super) fn run(self) -> Result<()> {
        let destination = Destination::open_for_update(&self.filter, &self.input.list_sources())?;
        if let Some(Format::Foreign(format)) = Format::detect_file(&self.filter) {
            return Err(self.new_unsupported_error(format.name()));
        }
        let file = FormatFlag {
            format: Format::Native,
        };
        let mut filter = FilterArguments {
            path: self.filter.clone(),
            file,
            key_type: self.key_type,
        }
        .load()?;
        ensure!(
            filter.kind().is_some_and(Kind::can_delete),
            self.new_unsupported_error(filter.kind_name())
        );
        let counts = (maybeset_io::remove_keys(&mut filter, &self.input.open(self.key_type)?)
            .add_hint())
        .with_context(|| format!("{} is unchanged", self.filter.display()))?;
        destination.save(&filter)?;
        self.input.print_summary(&summary::describe_saved(
            &self.filter,
            &filter.info(),
            Some(counts),
        ));
        Ok(())
    }

    fn new_unsupported_error(&self, kind: &str) -> Error {
        let (name, kinds) = (
            self.filter.display(),
            crate::flags::list_kinds(Kind::can_delete),
        );
        anyhow!(
            "{name} is a {kind} filter, which cannot remove keys; build one with --kind {kinds}"
        )
    }
}
