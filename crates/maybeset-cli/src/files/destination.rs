//! A filter file that one command at a time may replace.

use std::path::Path;

use anyhow::{Context, Result};
use maybeset_dynamic::{DynFilter, Format};
use maybeset_io::Source;

use super::{ForceFlag, OutputFile, OutputType, lock::FileLock};
use crate::output;

const FILTER: OutputType = OutputType {
    name: "a filter",
    matches_file: |path| Format::detect_file(path).is_some(),
};

/// Open it before loading the filter that it will replace. No other command then changes the file
/// in between, and dropping it changes nothing.
pub(crate) struct Destination {
    file: OutputFile,
    lock: Option<FileLock>,
}

impl Destination {
    /// Waits for any other command that is changing the file, which may not be among `key_inputs`.
    pub(crate) fn open(path: &Path, key_inputs: &[Source], force: ForceFlag) -> Result<Self> {
        let file = OutputFile::open(path, key_inputs, FILTER, force)?;
        let name = path.display();
        let report_wait = || {
            output::print_diagnostic(&format!(
                "waiting for another command to finish with {name}"
            ))
        };
        let lock = path
            .exists()
            .then(|| FileLock::acquire(file.resolved_path(), report_wait));
        Ok(Self {
            lock: lock
                .transpose()
                .with_context(|| format!("cannot lock {name}"))?,
            file,
        })
    }

    /// As [`open`](Self::open), for a command that goes on to load the file, and so checks its type.
    pub(crate) fn open_for_update(path: &Path, key_inputs: &[Source]) -> Result<Self> {
        Self::open(path, key_inputs, ForceFlag { force: true })
    }

    pub(crate) fn save(self, filter: &DynFilter) -> Result<()> {
        self.file.write_pieces(filter.encode()?.pieces())?;
        drop(self.lock);
        Ok(())
    }
}
