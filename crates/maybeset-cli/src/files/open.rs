//! Opens a filter file, and names the missing flag if that fails.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use maybeset_dynamic::{DynFilter, Error, Format, KeyType};
use maybeset_io::Source;

use crate::{
    flags::{FormatFlag, parse_key_type},
    output,
};

/// The arguments that name a filter in which keys are looked up or stored.
#[derive(Debug, clap::Args)]
pub(crate) struct FilterArguments {
    /// The filter file
    #[arg(value_name = "FILTER")]
    pub(crate) path: PathBuf,

    #[command(flatten)]
    pub(crate) file: FormatFlag,

    /// The type of the filter's keys. Another system's file needs it
    #[arg(long, value_name = "TYPE", value_parser = parse_key_type(&KeyType::ALL), ignore_case = true)]
    pub(crate) key_type: Option<KeyType>,
}

impl FilterArguments {
    /// Reads the filter into memory, so that later changes to the file cannot affect it.
    pub(crate) fn load(&self) -> Result<DynFilter> {
        let Self {
            path,
            file: FormatFlag { format },
            key_type,
        } = self;
        open_filter(path, *format, key_type.is_none(), &|| {
            DynFilter::load(path, *format, *key_type)
        })
    }

    /// Maps the filter, which must be native.
    #[allow(unsafe_code)]
    pub(crate) fn map(&self) -> Result<DynFilter> {
        let format = self.file.format;
        ensure!(
            format == Format::Native,
            "--mmap does not apply to --format {format}; leave it out"
        );
        // SAFETY: with `--mmap`, the user states that nothing writes to the file during the command.
        open_filter(&self.path, format, self.key_type.is_none(), &|| unsafe {
            DynFilter::map(&self.path, self.key_type)
        })
    }
}

/// Reads a filter for a command that uses no keys, so that a foreign file needs no key type.
pub(crate) fn load_table(path: &Path, format: Format) -> Result<DynFilter> {
    let key_type = (format != Format::Native).then(KeyType::default);
    open_filter(path, format, false, &|| {
        DynFilter::load(path, format, key_type)
    })
}

fn open_filter(
    path: &Path,
    format: Format,
    lacks_key_type: bool,
    open: &dyn Fn() -> Result<DynFilter, Error>,
) -> Result<DynFilter> {
    output::check_stdout_is_not(&[Source::File(path.into())])?;
    let open_regular_file = || {
        ensure!(
            fs::metadata(path)?.is_file(),
            "a filter must be a regular file"
        );
        File::open(path)?;
        open().map_err(|error| add_hint(error, format, Format::detect_file(path), lacks_key_type))
    };
    open_regular_file().with_context(|| format!("cannot read {}", path.display()))
}

/// Explains the `error` of opening as `format` a file that appears to have the format `detected`.
fn add_hint(
    error: Error,
    format: Format,
    detected: Option<Format>,
    lacks_key_type: bool,
) -> anyhow::Error {
    use maybeset::Error::{Damaged, Io, Newer, NotAFilter, OutOfMemory, Truncated};

    let candidates = Vec::from_iter(Format::all().filter(|&candidate| match candidate {
        Format::Native => detected == Some(candidate),
        Format::Foreign(foreign) => detected == Some(Format::Foreign(foreign.file_format())),
    }));
    let hint = match (&error, &candidates[..]) {
        (Error::Filter(Io(_) | OutOfMemory { .. } | Newer { .. }), _) => return error.into(),
        (_, [Format::Native]) if format != Format::Native => {
            return anyhow!("it is a maybeset filter, not a {format} one; leave out --format");
        }
        (_, [first, others @ ..]) if !candidates.contains(&format) => {
            let others = String::from_iter(others.iter().map(|other| format!(" (or {other})")));
            let key_type = if lacks_key_type {
                " and --key-type text or int"
            } else {
                ""
            };
            return anyhow!(
                "it looks like a {first} filter; give --format {first}{others}{key_type}"
            );
        }
        (Error::KeyTypeRequired(_), _) => {
            "give --key-type text or --key-type int, or int32 for Java's int"
        }
        (Error::WrongKeyType { .. }, _) => "leave out --key-type, or build the filter with it",
        (Error::Filter(NotAFilter), _) => {
            "make one with `maybeset build`, or give --format if it is another system's"
        }
        (Error::Filter(Truncated { .. } | Damaged { .. }), _) => "copy it or build it again",
        _ => return error.into(),
    };
    anyhow!("{error}; {hint}")
}
