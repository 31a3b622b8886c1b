//! Standard output and standard error.

use std::{
    env,
    io::{self, IsTerminal, Write},
};

use anyhow::{Context, Result, bail};
use maybeset_io::Source;
use same_file::Handle;

use crate::{files::is_same_file, render::printable};

pub(crate) const CANNOT_PRINT: &str = "cannot write to standard output";

/// Writes `text` to standard output, without its colours unless that is a terminal that shows them.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    (stdout.write_all(text.as_bytes()))
        .and_then(|()| stdout.flush())
        .context(CANNOT_PRINT)
}

/// Writes `bytes` to standard output unchanged.
pub(crate) fn write(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    (stdout.write_all(bytes))
        .and_then(|()| stdout.flush())
        .context(CANNOT_PRINT)
}

pub(crate) fn is_terminal() -> bool {
    io::stdout().is_terminal()
}

/// Rejects a standard output that is redirected to one of `sources`.
pub(crate) fn check_stdout_is_not(sources: &[Source]) -> Result<()> {
    // A terminal is rightly both the input and the output.
    let is_file = |handle: &Handle| {
        handle
            .as_file()
            .metadata()
            .is_ok_and(|metadata| metadata.is_file())
    };
    if let Some(stdout) = Handle::stdout().ok().filter(is_file)
        && let Some(source) = sources.iter().find(|source| is_same_file(source, &stdout))
    {
        bail!("{source} is both an input and the output; write to another file");
    }
    Ok(())
}

/// Writes a summary or a warning to standard error.
pub(crate) fn print_diagnostic(text: &str) {
    // A lost diagnostic is no reason to fail.
    let _ = io::stderr().write_all((printable(text) + "\n").as_bytes());
}

/// Returns the width of standard output in columns, if it has one.
pub(crate) fn get_width() -> Option<usize> {
    let requested = env::var("COLUMNS").ok().and_then(|text| text.parse().ok());
    requested
        .or_else(|| terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into()))
}
