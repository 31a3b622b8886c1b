//! `maybeset compare`.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use maybeset::Kind;
use maybeset_dynamic::KeyType;
use maybeset_io::{Input, Source};

use crate::{
    exit::{Outcome, is_closed_pipe},
    files::{ForceFlag, OutputFile, OutputType},
    flags::{KeyFlags, SizingFlags, open_input, parse_key_type},
    machine,
    measure::{
        CompareOptions, Comparison, Contender, Pattern, Plan, Row, Sweep, Workload,
        select_hash_sweep_kind,
    },
    numbers::parse,
    output, progress,
    render::{chart, comparison, notes, report::Report},
};

pub(super) const EXAMPLES: &str = "\
Examples:
  maybeset compare                                 A million keys at 1%
  maybeset compare ids.txt.gz --fp 0.1%            Your own keys, one per line
  maybeset compare ids.txt --absent others.txt     Your own absent keys too
  maybeset compare --keys 10M --memory 16MB --csv  Every kind in one size
  maybeset compare --sweep bits --report out.html  Rate against size, as a page";

#[derive(Debug, clap::Args)]
#[command(mut_arg("fp", |fp| fp.conflicts_with_all(["bits", "memory"])))]
pub(crate) struct Compare {
    /// Members, one per line or in a --column; - is standard input [default: generated keys]
    #[arg(conflicts_with = "keys")]
    keys_file: Option<OsString>,

    /// The number of keys to generate: 1000000, 1,000,000, 1e6 or 1M
    #[arg(long, value_name = "N", value_parser = parse::count, allow_hyphen_values = true)]
    #[arg(default_value = "1M")]
    keys: u64,

    /// The pattern of the generated keys
    #[arg(long, default_value = "random", conflicts_with = "keys_file")]
    pattern: Pattern,

    /// Keys to probe with, less any members [default: derived from the members]
    #[arg(long, value_name = "FILE")]
    absent: Option<OsString>,

    /// Whether keys are byte strings or 64-bit integers [default: text]
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    #[arg(value_parser = parse_key_type(&[KeyType::Text, KeyType::Int]))]
    key_type: Option<KeyType>,

    #[command(flatten)]
    sizing: SizingFlags,

    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',', help = format_kind_help())]
    contenders: Vec<Contender>,

    /// The maximum absent keys to query, per row [default: 200M, or 20M in a sweep]
    #[arg(long, value_name = "N", value_parser = parse::positive_count, allow_hyphen_values = true)]
    probes: Option<u64>,

    /// The seed of the generated keys and of the filters
    #[arg(long, value_name = "S", value_parser = parse::count, allow_hyphen_values = true)]
    #[arg(default_value = "0")]
    seed: u64,

    /// Measure a series of points, and chart them beside the models
    #[arg(long, value_name = "WHAT")]
    sweep: Option<Sweep>,

    /// Print JSON
    #[arg(long, conflicts_with = "csv")]
    json: bool,

    /// Print CSV
    #[arg(long)]
    csv: bool,

    /// Also write a self-contained page, with the table and charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    /// Also write the chart of the rates alone
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,

    #[command(flatten)]
    force: ForceFlag,

    #[command(flatten)]
    reading: KeyFlags,
}

fn format_kind_help() -> String {
    let (foreign, default): (Vec<_>, _) =
        Contender::all().partition(|contender| contender.is_foreign());
    let [foreign, default] = [foreign, default].map(Contender::join_names);
    format!("Only these kinds: {default}; or, only if named, {foreign}")
}

const REPORT: OutputType = OutputType {
    name: "a report",
    matches_file: |path| Report::is_start_of_report(&read_start(path)),
};
const CHART: OutputType = OutputType {
    name: "a chart",
    matches_file: |path| chart::is_start_of_svg(&read_start(path)),
};

/// Returns the first kilobyte of the file at `path`, or nothing if it cannot be read.
fn read_start(path: &Path) -> String {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(1024).read_to_end(&mut start));
    String::from_utf8_lossy_owned(start)
}

impl Compare {
    pub(super) fn run(self) -> Result<Outcome> {
        self.check_flags()?;
        let inputs = Vec::from_iter(self.keys_file.iter().chain(&self.absent).map(Source::from));
        let open = |path: &Option<PathBuf>, output_type| {
            let open = |path| OutputFile::open(path, &inputs, output_type, self.force);
            path.as_deref().map(open).transpose()
        };
        let (report_file, chart_file) = (open(&self.report, REPORT)?, open(&self.chart, CHART)?);
        if let (Some(report), Some(chart)) = (&report_file, &chart_file) {
            ensure!(
                report.resolved_path() != chart.resolved_path(),
                "--report and --chart name the same file"
            );
        }

        let mut workload = match &self.keys_file {
            Some(source) => Workload::read(self.open_input(source)?)?,
            None => Workload::generated(self.key_type.unwrap_or_default(), self.pattern, self.seed),
        };
        let capacity = workload.summary.members.as_ref().map_or(self.keys, |file| {
            self.sweep
                .map_or(file.keys, |sweep| sweep.capacity_for(file.keys))
        });
        let contenders = match (&self.contenders[..], self.sweep) {
            ([], Some(Sweep::Hashes)) => &[Contender::Native(select_hash_sweep_kind(&[]))],
            (contenders, _) => contenders,
        };
        let kinds = Vec::from_iter(contenders.iter().copied().filter_map(Contender::kind));
        let options = CompareOptions {
            request: self.sizing.to_request(Some(capacity), &kinds),
            contenders,
            sweep: self.sweep,
        };
        let plan = Plan::new(options, machine::find_available_memory())?;
        if let Some(source) = &self.absent {
            workload.read_absent(self.open_input(source)?, plan.max_keys())?;
        }
        let (probes, seed) = (self.probes, self.seed);
        let comparison = Comparison::run(plan, &workload, probes, seed, &progress::new_bar())?;

        // Files are written first, so that a closed pipe does not lose them.
        if let Some(file) = report_file {
            let report = Report {
                comparison: &comparison,
                advice: options.advice(),
                command: format_command_line(),
                cpu: machine::describe_cpu(),
            };
            file.write(&report.to_string())?;
        }
        if let Some(file) = chart_file {
            file.write(&chart::render_svg(&chart::plot_rates(&comparison)))?;
        }
        match self.print(&comparison) {
            Err(error) if !is_closed_pipe(&error) => Err(error),
            _ if comparison.rows.iter().any(Row::has_failed) => Ok(Outcome::FilterFailed),
            _ => Ok(Outcome::Done),
        }
    }

    fn open_input(&self, path: &OsString) -> Result<Input> {
        let options = self.reading.to_options(self.key_type)?;
        open_input(vec![path.into()], options, true)
    }

    fn check_flags(&self) -> Result<()> {
        let sweeps_hashes = self.sweep == Some(Sweep::Hashes);
        // Foreign filters take a hash count too, but cannot sweep it.
        let takes_hash_count = |contender: &Contender| contender.is_foreign() && !sweeps_hashes;
        let includes = |kind: Kind| {
            self.contenders.is_empty()
                || self.contenders.contains(&Contender::Native(kind))
                || (kind.capabilities().custom_hash_count
                    && self.contenders.iter().any(takes_hash_count))
        };
        self.sizing.check_used(includes, sweeps_hashes)?;
        ensure!(
            self.keys_file != Some("-".into()) || self.absent != Some("-".into()),
            "standard input can give the members or the absent keys, not both"
        );
        ensure!(
            self.reading == KeyFlags::default()
                || self.keys_file.is_some()
                || self.absent.is_some(),
            "--column, --raw and the other flags for reading keys apply only to keys from a file; give one, or leave them out"
        );
        Ok(())
    }

    fn print(&self, comparison: &Comparison) -> Result<()> {
        if self.json {
            output::print(&comparison::render_json(comparison))
        } else if self.csv {
            output::print(&comparison::render_csv(comparison))?;
            notes::explain_missing_rows(comparison)
                .for_each(|note| output::print_diagnostic(&note));
            Ok(())
        } else {
            output::print(&comparison::render_text(comparison, output::get_width()))
        }
    }
}

/// Returns the arguments of this process, quoted for a shell.
fn format_command_line() -> String {
    let quoted = env::args_os().skip(1).map(|argument| {
        let text = argument.to_string_lossy();
        let is_plain =
            |character: char| character.is_alphanumeric() || "%+,-./:=_".contains(character);
        if !text.is_empty() && text.chars().all(is_plain) {
            format!(" {text}")
        } else {
            format!(" '{}'", text.replace('\'', r"'\''"))
        }
    });
    format!("maybeset{}", quoted.collect::<String>())
}
