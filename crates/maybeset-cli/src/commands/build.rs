//! `maybeset build`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use maybeset::Kind;
use maybeset_dynamic::{BuildOptions, DynFilterBuilder, Format, KeyType};
use maybeset_foreign::Variant;

use crate::{
    files::{Destination, ForceFlag},
    flags::{FormatFlag, InputFlags, SizingFlags, list_kinds, parse_key_type},
    hints::AddHint,
    numbers::parse,
    output,
    render::summary,
};

pub(super) const EXAMPLES: &str = "\
Examples:
  maybeset build ids.txt -o f.mbs                Sized for the keys found
  maybeset build users.csv.gz -c email -o f.mbs  One column of a table
  maybeset build -o f.mbs --capacity 2B          A pipe, in the filter's memory
  maybeset build ids.txt -o f.mbs --kind fuse    The smallest, for a fixed set
  maybeset build ids.txt -o f.bin --format spark --key-type int";

#[derive(Debug, clap::Args)]
#[command(mut_arg("fp", |fp| fp.conflicts_with_all(["bits", "memory"])))]
pub(crate) struct Build {
    /// The filter file to write
    #[arg(long, short, value_name = "FILTER")]
    output: PathBuf,

    #[arg(long, help = format!("{} [default: {}]", list_kinds(|_| true), Kind::default()))]
    kind: Option<Kind>,

    /// The distinct keys to size for, now and later [default: those found]
    #[arg(long, value_name = "N", value_parser = parse::count, allow_hyphen_values = true)]
    capacity: Option<u64>,

    #[command(flatten)]
    sizing: SizingFlags,

    /// Whether keys are byte strings, 64-bit integers, or Java's 32-bit integers [default: text]
    #[arg(long, value_name = "TYPE", value_parser = parse_key_type(&KeyType::ALL), ignore_case = true)]
    key_type: Option<KeyType>,

    /// The seed of the hash. Filters merge only if they share it
    #[arg(long, value_name = "S", value_parser = parse::seed, allow_hyphen_values = true)]
    #[arg(default_value = "0")]
    seed: u64,

    /// Text to keep in the file, which `info` shows
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    #[command(flatten)]
    file: FormatFlag,

    /// In place of the format's default: jenkins (hadoop), v1 or v2 (spark), mitz32 (guava),
    /// non-scaling (redisbloom)
    #[arg(long)]
    variant: Option<Variant>,

    /// How many times larger each link of a redisbloom filter is than the last [default: 2]
    #[arg(long, value_name = "N")]
    expansion: Option<u32>,

    #[command(flatten)]
    force: ForceFlag,

    #[command(flatten)]
    input: InputFlags,
}

impl Build {
    pub(super) fn run(self) -> Result<()> {
        let options = self.to_options()?;
        let builder = DynFilterBuilder::new(options.clone()).add_hint()?;
        let input = self.input.open(self.key_type)?;
        let destination = Destination::open(&self.output, input.sources(), self.force)?;
        let (filter, counts) = maybeset_io::build_filter(builder, &input).add_hint()?;
        // An empty input is usually a failed command earlier in the pipeline.
        ensure!(
            counts.rows > counts.keyless
                || !options.is_self_sized()
                || Format::detect_file(&self.output).is_none(),
            "the input has no key, so {} was not replaced; for an empty filter, give --capacity or remove the file first",
            self.output.display()
        );
        destination.save(&filter)?;
        if let Some(shortfall) = options.find_shortfall(&filter) {
            output::print_diagnostic(&format!("warning: {shortfall}"));
        }
        let info = filter.info();
        let mut summary = summary::describe_saved(&self.output, &info, Some(counts));
        if options.is_self_sized() && !info.grows() && filter.kind().is_none_or(Kind::can_insert) {
            summary += "; to add or merge later, build with --capacity";
        }
        self.input.print_summary(&summary);
        Ok(())
    }

    fn to_options(&self) -> Result<BuildOptions> {
        let (format, kind) = (self.file.format, self.kind.unwrap_or_default());
        if format == Format::Native {
            self.sizing
                .check_used(|candidate| candidate == kind, false)?;
            ensure!(
                !kind.can_grow()
                    || self.sizing.bits().is_none()
                    || self.capacity.or(self.sizing.initial_capacity).is_some(),
                "a {kind} filter grows, so a size alone does not describe it; add --capacity"
            );
        }
        Ok(BuildOptions {
            format,
            key_type: Some(self.key_type.unwrap_or_default()),
            kind: self.kind,
            capacity: self.capacity,
            rate: self.sizing.fp,
            bits: self.sizing.bits(),
            hashes: self.sizing.hashes,
            initial_capacity: self.sizing.initial_capacity,
            // A negative seed was parsed to its two's complement.
            seed: if format == Format::Native {
                self.seed.into()
            } else {
                self.seed.cast_signed().into()
            },
            note: self.note.clone(),
            variant: self.variant,
            expansion: self.expansion,
        })
    }
}
