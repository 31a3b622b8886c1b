//! Times our Hadoop, Spark and Guava filters beside the real classes. `cargo xtask bench jvm` runs it.

mod peer;
mod report;

use std::{hint::black_box, time::Duration};

use anyhow::{Context, Result};
use clap::Parser;
use maybeset::{Filter, Lookup, Spec};
use maybeset_benches::{
    grid::Operation,
    keys::{BenchKey, Workload},
    measure::{Repetition, measure_best_times, timed},
    page,
};
use maybeset_foreign::{ForeignFilter, ForeignGeometry, ForeignKey, Format, Variant};

use crate::{
    peer::Java,
    report::{Cell, Row},
};

/// Guava's MITZ_32 is left out, since Guava only reads it.
const CLASSES: [(Format, Variant); 6] = [
    (Format::Hadoop, Variant::Murmur),
    (Format::Hadoop, Variant::Jenkins),
    (Format::Spark, Variant::V1),
    (Format::Spark, Variant::V2),
    (Format::SparkSql, Variant::V2),
    (Format::Guava, Variant::Mitz64),
];

/// Key counts whose tables fit the L2 cache, overflow it, and fill much of the L3 cache. With fewer
/// keys, the branch predictor would memorise the JVM's repeated builds.
const SIZES: [usize; 3] = [100_000, 1_000_000, 10_000_000];

const RATE: f64 = 0.01;

/// With no option, times every case and rewrites the docs. With any, prints the results.
#[derive(Parser, Default, PartialEq)]
struct Options {
    /// Only filters of a million keys, and repeat less
    #[arg(long)]
    quick: bool,
    /// Only these formats
    #[arg(long, value_delimiter = ',', value_parser = ["hadoop", "spark", "spark-sql", "guava"])]
    format: Vec<String>,
    /// Only filters of these many keys
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(100_000..=30_000_000))]
    keys: Vec<u32>,
}

impl Options {
    fn sizes(&self) -> Vec<usize> {
        match (&self.keys[..], self.quick) {
            ([], true) => vec![SIZES[1]],
            ([], false) => SIZES.into(),
            (given, _) => given.iter().map(|&keys| keys as usize).collect(),
        }
    }

    fn includes(&self, format: Format) -> bool {
        self.format.is_empty() || self.format.iter().any(|name| name == format.name())
    }

    fn repetition(&self) -> Repetition {
        Repetition {
            time: Duration::from_millis(if self.quick { 50 } else { 200 }),
            runs: 2,
        }
    }
}

fn measure<T: BenchKey<Key: ForeignKey>>(
    java: &Java,
    class @ (format, variant): (Format, Variant),
    workload: &Workload<T>,
    repetition: Repetition,
) -> Result<Row> {
    let members = workload.members();
    let spec = Spec::new(members.len() as u64, RATE)?;
    let build = || -> Result<_> {
        let geometry = ForeignGeometry::for_rate(format, spec, variant.into())?;
        let mut filter = ForeignFilter::<T::Key>::with_geometry(geometry)?;
        filter.insert_many(black_box(members))?;
        Ok(filter)
    };
    let (filter, mut hits) = (build()?, vec![false; workload.absent.len()]);
    let mut peer = java.start(filter.geometry(), RATE, T::NAME)?;
    filter.contains_many(&workload.half_present, &mut hits);
    java.check_same_work(&filter.to_bytes()?, &hits)?;

    let cells = Operation::ALL.map(|operation| {
        let keys = match operation {
            Operation::Build => members,
            Operation::Absent => &workload.absent,
            Operation::HalfPresent => &workload.half_present,
        };
        let times = measure_best_times(repetition, 2, |side| match (side, operation) {
            (0, Operation::Build) => timed(build).0,
            (0, _) => timed(|| filter.contains_many(black_box(keys), black_box(&mut hits))).0,
            _ => peer
                .run_once(operation)
                .expect("the JVM runs the operation"),
        });
        let [native, jvm] = [0, 1].map(|side| times[side].as_nanos() as f64 / keys.len() as f64);
        Cell { native, jvm }
    });
    Ok(Row {
        class,
        keys: members.len(),
        key_type: T::NAME,
        cells,
    })
}

fn measure_all<T: BenchKey<Key: ForeignKey>>(java: &Java, options: &Options) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for keys in options.sizes() {
        let workload = Workload::<T>::new(keys);
        java.write_keys(&workload)?;
        for class @ (format, variant) in CLASSES {
            if options.includes(format) {
                let case = format!("{format} ({variant}) of {keys} {} keys", T::NAME);
                eprintln!("{case}");
                rows.push(measure(java, class, &workload, options.repetition()).context(case)?);
            }
        }
    }
    Ok(rows)
}

fn main() -> Result<()> {
    let (options, java) = (Options::parse(), Java::compile()?);
    let mut rows = measure_all::<u64>(&java, &options)?;
    rows.extend(measure_all::<&str>(&java, &options)?);

    let machine = format!("{}, {}", page::describe_machine(), Java::version()?);
    let markdown = report::markdown(&machine, &rows);
    print!("{markdown}");
    if options == Options::default() {
        page::replace_section("docs/performance.md", "jvm", &markdown)?;
    }
    Ok(())
}
