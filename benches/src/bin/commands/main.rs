//! The command line beside Polars and DCSO bloom. `cargo xtask bench commands` runs it.

mod data;
mod jobs;
mod process;
mod report;

use anyhow::Result;
use clap::Parser;
use maybeset_benches::page;

use crate::jobs::Bench;

#[derive(Parser)]
struct Options {
    /// Use a twentieth of the rows, and only print the results
    #[arg(long)]
    quick: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let rows = if options.quick { 1_000_000 } else { 20_000_000 };
    let section = report::format_section(&Bench::new(rows)?.run()?);
    print!("{section}");
    if !options.quick {
        page::replace_section("docs/performance.md", "commands", &section)?;
    }
    Ok(())
}
