//! The `maybeset` command line.
//!
//! A command turns its flags into options, runs a job of `maybeset-io` on a filter of
//! `maybeset-dynamic`, adds a hint to any error, and renders the result.

mod allocator;
mod commands;
mod exit;
mod files;
mod flags;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod hints;
mod machine;
mod measure;
mod numbers;
mod output;
mod progress;
mod render;

use std::process::ExitCode;

pub use allocator::ExitingAllocator;
use clap::Parser;

/// Runs the command that the process's arguments name, and gives its exit code.
pub fn run() -> ExitCode {
    // Starting a thread panics if memory has run out, and unwinding from there can hang.
    std::panic::set_hook(Box::new(|panic| {
        exit::exit_with_error(format_args!(
            "{}",
            panic.payload_as_str().unwrap_or("internal error")
        ))
    }));
    exit::report_result(match commands::Cli::try_parse() {
        Ok(cli) => cli.run(),
        Err(error) => exit::handle_clap_error(&error),
    })
}
