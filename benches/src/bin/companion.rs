//! What the suites in `benches/python` need from Rust.

use std::{io, time::Duration};

use clap::Parser;
use maybeset::{BlockedBloom, Filter, Lookup, Spec};
use maybeset_benches::{
    keys::BenchKey,
    measure::{Repetition, measure_best_times, timed},
    page,
};

#[derive(Parser)]
enum Task {
    /// Print the nanoseconds per key of the batch calls of a blocked filter, as JSON
    Batch { keys: usize, rate: f64 },
    /// Put standard input, and a line about the machine, in a section of a page
    Publish { page: String, section: String },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Batch { keys, rate } => {
            let spec = Spec::new(keys as u64, rate)?;
            let (int, text) = (batch::<u64>(spec)?, batch::<&str>(spec)?);
            println!("{}", serde_json::json!({ "int": int, "str": text }));
            Ok(())
        }
        Task::Publish { page, section } => {
            let results = io::read_to_string(io::stdin())?;
            let content = format!("{results}\nMeasured on {}.\n", page::describe_machine());
            page::replace_section(&page, &section, &content)
        }
    }
}

fn batch<T: BenchKey>(spec: Spec) -> anyhow::Result<serde_json::Value> {
    let count = spec.capacity() as usize;
    let members = T::generate(0, count);
    let half_present = T::generate(count as u64 / 2, count);
    let mut filter = BlockedBloom::<T::Key>::new(spec)?;
    let repetition = Repetition {
        time: Duration::from_millis(200),
        runs: 5,
    };
    let mut hits = vec![false; count];
    let times = measure_best_times(repetition, 2, |task| match task {
        0 => {
            filter.clear();
            timed(|| filter.insert_many(&members)).0
        }
        _ => timed(|| filter.contains_many(&half_present, &mut hits)).0,
    });
    let nanos_per_key = |task: usize| times[task].as_secs_f64() * 1e9 / count as f64;
    Ok(serde_json::json!({ "update": nanos_per_key(0), "contains_many": nanos_per_key(1) }))
}
