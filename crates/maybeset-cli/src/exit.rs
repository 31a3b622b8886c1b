//! Maps a command's result to an exit code, and an error to one line.

use std::{
    env, fmt,
    io::{self, Write},
    process::{self, ExitCode},
};

use anyhow::{Result, anyhow};
use clap::error::ErrorKind;

use crate::{output, render::printable};

/// The result of a command that ran to completion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Done,
    /// A filter has a false negative, or a rate that disagrees with its model.
    FilterFailed,
}

pub(crate) fn report_result(result: Result<Outcome>) -> ExitCode {
    match result {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::FilterFailed) => ExitCode::from(1),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let message = redact_passwords(format!("{error:#}"));
            // A failed write cannot be reported.
            let _ = writeln!(io::stderr(), "error: {}", printable(&message));
            ExitCode::from(2)
        }
    }
}

/// Prints `message` as an error and exits at once, from any thread. It does not allocate.
pub(crate) fn exit_with_error(message: fmt::Arguments<'_>) -> ! {
    // The lock is never released, so that only one thread reports.
    let mut stderr = io::stderr().lock();
    let _ = writeln!(stderr, "error: {message}");
    process::exit(2)
}

/// Hides URL arguments with credentials in `message`, which may quote one as a file name or key.
fn redact_passwords(message: String) -> String {
    env::args_os().fold(message, |message, argument| {
        match argument.to_string_lossy().split_once("://") {
            Some((_, rest)) if rest.contains('@') || rest.contains("pass=") => {
                message.replace(rest, "***")
            }
            _ => message,
        }
    })
}

pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Prints the help or the version, or turns a usage error into one line.
pub(crate) fn handle_clap_error(error: &clap::Error) -> Result<Outcome> {
    match error.kind() {
        ErrorKind::DisplayHelp
        | ErrorKind::DisplayVersion
        | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            output::print(&error.render().ansi().to_string())?;
            Ok(Outcome::Done)
        }
        _ => {
            let message = error.render().to_string();
            let parts: Vec<_> = (message.trim_start_matches("error: ").split("\n\n"))
                .take_while(|part| !part.starts_with("Usage:") && !part.starts_with("For more"))
                .map(|part| part.lines().map(str::trim).collect::<Vec<_>>().join(" "))
                .collect();
            Err(anyhow!(parts.join("; ")))
        }
    }
}
