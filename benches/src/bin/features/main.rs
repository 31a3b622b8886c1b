//! The library's other calls, on inputs that the grid leaves out. `cargo xtask bench features` runs it.

mod jobs;

use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use maybeset_benches::{
    measure::Repetition,
    page,
    report::{format_count, format_ratio, format_table},
};

use crate::jobs::{Bench, Timing};

/// Neither is a size of the grid. One fits the L1 cache, and the other fills the L3.
const SIZES: [usize; 2] = [3_000, 24_000_000];

#[derive(Parser)]
struct Options {
    /// Use 200,000 keys as the larger size, and only print the results
    #[arg(long)]
    quick: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let sizes = [SIZES[0], if options.quick { 200_000 } else { SIZES[1] }];
    let repetition = Repetition {
        time: Duration::from_millis(100),
        runs: 3,
    };
    let [small, large] = sizes.map(|keys| Bench::new(keys, repetition).run());
    let rows = small.into_iter().zip(large).map(|(small, large)| {
        let (job, against) = (small.job.clone(), small.against.into());
        vec![job, against, cell(&small), cell(&large)]
    });
    let [small, large] = sizes.map(|keys| format!("{} keys", format_count(keys)));
    let table = format_table(&["Job", "Against", &small, &large], rows);
    let section = format!("Measured on {}.\n\n{table}", page::describe_machine());
    print!("{section}");
    if !options.quick {
        page::replace_section("docs/performance.md", "features", &section)?;
    }
    Ok(())
}

fn cell(timing: &Timing) -> String {
    let [native, peer] = timing.nanos;
    let digits = if native < 1.0 { 3 } else { 1 };
    let ratio = format_ratio(peer / native);
    format!("{native:.digits$} / {peer:.digits$} ({ratio})")
}
