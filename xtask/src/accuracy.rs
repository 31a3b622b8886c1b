//! `cargo xtask accuracy`: runs `maybeset compare` over a grid, and sums up its verdicts.

use std::{collections::BTreeMap, process::Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;
use maybeset_sizing::Kind;
use serde::Deserialize;

use crate::process::{cargo, run};

const MAYBESET: &str = "run --quiet --locked --release --bin maybeset --";

/// Each way of generating keys. Random integers are left out, as the easiest for any hash.
const WORKLOADS: [&str; 4] = [
    "--key-type text --pattern random",
    "--key-type text --pattern counter",
    "--key-type int --pattern counter",
    "--key-type int --pattern shifted",
];

/// Native kinds are not named, so that `compare` skips a bit array of many gigabytes.
const KIND_FLAGS: [&str; 2] = ["", "--kind hadoop,spark,spark-sql,guava,redisbloom"];

#[derive(Args)]
pub(crate) struct Accuracy {
    /// The numbers of keys
    #[arg(long, value_delimiter = ',', default_value = "1,7,100,10K,10M")]
    keys: Vec<String>,
    /// The rates to request, as fractions
    #[arg(long, value_delimiter = ',', default_value = "0.5,0.1,0.01,1e-4,1e-6")]
    fp: Vec<f64>,
    /// The maximum absent keys to query, per row
    #[arg(long, default_value = "30M")]
    probes: String,
}

#[derive(Deserialize)]
struct Comparison {
    rows: Vec<Row>,
    skipped: Vec<KindEntry>,
    refusals: Vec<KindEntry>,
}

#[derive(Debug, Deserialize)]
struct Row {
    kind: String,
    predicted_fp: f64,
    measured_fp: f64,
    false_negatives: u64,
    verdict: String,
}

#[derive(Deserialize)]
struct KindEntry {
    kind: String,
}

impl Accuracy {
    pub(crate) fn run(&self) -> Result<()> {
        run(cargo(MAYBESET).arg("--version"))?;
        let mut counts = BTreeMap::<String, BTreeMap<String, u32>>::new();
        let mut failure_count = 0;
        for (arguments, requested_rate) in self.list_runs() {
            eprintln!("$ maybeset {arguments}");
            for (kind, outcome) in compare(&arguments)?.classify_rows(requested_rate) {
                let name = outcome.unwrap_or_else(|failure| {
                    println!("{kind} {failure}: maybeset {arguments}");
                    failure_count += 1;
                    "failed".into()
                });
                *counts.entry(kind).or_default().entry(name).or_default() += 1;
            }
        }
        for (kind, outcomes) in counts {
            let parts = outcomes.iter().map(|(name, rows)| format!("{name} {rows}"));
            println!("{kind:13} {}", Vec::from_iter(parts).join(", "));
        }
        ensure!(failure_count == 0, "{failure_count} rows failed");
        Ok(())
    }

    /// Returns the arguments of each run, and its requested rate.
    fn list_runs(&self) -> Vec<(String, f64)> {
        let mut grid = Vec::new();
        for keys in &self.keys {
            for &rate in &self.fp {
                let request = format!("--keys {keys} --fp {rate} --probes {}", self.probes);
                for workload in WORKLOADS {
                    let arguments = |kinds| format!("compare {request} {workload} {kinds}");
                    grid.extend(KIND_FLAGS.map(|kinds| (arguments(kinds), rate)));
                }
            }
        }
        grid
    }
}

fn compare(arguments: &str) -> Result<Comparison> {
    let mut command = cargo(&format!("{MAYBESET} {arguments} --json"));
    // A failed row makes the exit code 1, and is still printed.
    let printed = command.stderr(Stdio::inherit()).output()?.stdout;
    serde_json::from_slice(&printed).with_context(|| format!("`maybeset {arguments}` failed"))
}

impl Comparison {
    /// Returns each kind with its verdict or its failure.
    fn classify_rows(
        self,
        requested_rate: f64,
    ) -> impl Iterator<Item = (String, Result<String, String>)> {
        let rows = (self.rows.into_iter())
            .map(move |row| (row.kind.clone(), row.classify(requested_rate)));
        let skipped = (self.skipped.into_iter()).map(|entry| (entry.kind, Ok("skipped".into())));
        let refusals =
            (self.refusals.into_iter()).map(|entry| (entry.kind, Err("rejected a key".into())));
        rows.chain(skipped).chain(refusals)
    }
}

impl Row {
    fn classify(self, requested_rate: f64) -> Result<String, String> {
        let (predicted, measured) = (self.predicted_fp, self.measured_fp);
        if self.false_negatives > 0 {
            Err(format!("has {} false negatives", self.false_negatives))
        } else if self.verdict == "disagrees" {
            Err(format!("measured {measured:.3e} against {predicted:.3e}"))
        } else if predicted > requested_rate && self.kind.parse::<Kind>().is_ok() {
            // Other contenders keep their own sizing, which can exceed the requested rate.
            Err(format!("predicts {predicted:.3e}"))
        } else {
            Ok(self.verdict)
        }
    }
}
