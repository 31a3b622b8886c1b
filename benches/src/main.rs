//! Runs the benchmark, or a part of it, and reports.

use std::{fs, time::Duration};

use clap::{Parser, ValueEnum};
use maybeset_benches::{
    contenders::{self, Role},
    extras,
    grid::{Case, Family, RATES, SIZES},
    keys::{BenchKey, Workload},
    measure::{self, Repetition},
    page,
    report::Results,
};

/// With no option, runs the whole grid and rewrites the docs. With any, prints the results.
#[derive(Parser, Default, PartialEq)]
struct Options {
    /// Leave out the 100M-key filters, and repeat less
    #[arg(long)]
    quick: bool,
    /// Only these filters
    #[arg(long, value_delimiter = ',')]
    kind: Vec<Family>,
    /// Only filters of these many keys
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(100..))]
    keys: Vec<u32>,
    /// Only this key type
    #[arg(long, value_parser = ["u64", "text"])]
    key_type: Option<String>,
    /// Only these contenders
    #[arg(long, value_delimiter = ',')]
    role: Vec<Role>,
    /// Measure nothing, and rewrite the docs from the last full run
    #[arg(long, exclusive = true)]
    redraw: bool,
}

impl Options {
    fn sizes(&self) -> Vec<usize> {
        match (&self.keys[..], self.quick) {
            ([], true) => SIZES[..2].into(),
            ([], false) => SIZES.into(),
            (given, _) => given.iter().map(|&keys| keys as usize).collect(),
        }
    }

    fn repetition(&self) -> Repetition {
        match self.quick {
            true => Repetition {
                time: Duration::from_millis(10),
                runs: 2,
            },
            false => Repetition {
                time: Duration::from_millis(150),
                runs: 4,
            },
        }
    }
}

fn run_grid<T: BenchKey>(options: &Options, results: &mut Results) {
    if options
        .key_type
        .as_ref()
        .is_some_and(|only| only != T::NAME)
    {
        return;
    }
    let families = Family::value_variants().iter();
    let families =
        families.filter(|family| options.kind.is_empty() || options.kind.contains(family));
    for keys in options.sizes() {
        let workload = Workload::<T>::new(keys);
        for (&family, rate) in families
            .clone()
            .flat_map(|family| RATES.map(|rate| (family, rate)))
        {
            eprintln!("{} of {keys} {} keys at {rate}", family.name(), T::NAME);
            let case = Case { family, keys, rate };
            let mut contenders = contenders::all::<T>(case);
            contenders.retain(|contender| {
                options.role.is_empty() || options.role.contains(&contender.role)
            });
            results.rows.extend(measure::measure_case(
                case,
                &workload,
                &contenders,
                options.repetition(),
            ));
        }
    }
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let saved = std::env::current_exe()?.with_file_name("peers.json");
    if options.redraw {
        return serde_json::from_slice::<Results>(&fs::read(saved)?)?.write_docs();
    }
    rayon::ThreadPoolBuilder::new()
        .num_threads(2)
        .build_global()?;

    let mut results = Results {
        machine: page::describe_machine(),
        ..Results::default()
    };
    if options.kind.is_empty() {
        let largest = options.sizes().into_iter().max().unwrap_or_default();
        results.extras = extras::measure(&u64::generate(0, largest), options.repetition())?;
    }
    run_grid::<u64>(&options, &mut results);
    run_grid::<&str>(&options, &mut results);

    print!("{}", results.markdown());
    if options == Options::default() {
        fs::write(saved, serde_json::to_vec(&results)?)?;
        results.write_docs()?;
    }
    Ok(())
}
