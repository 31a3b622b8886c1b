//! The formats of filter file.

use std::{fmt, fs::File, io::Read, iter, path::Path, str::FromStr};

use maybeset::FileInfo;
use maybeset_foreign::ForeignError;

/// A format of filter file. It prints as its [name](Self::name), and parses from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// This project's format, named `maybeset`.
    #[default]
    Native,
    /// Another system's format.
    Foreign(maybeset_foreign::Format),
}

impl Format {
    /// Returns every format.
    pub fn all() -> impl Iterator<Item = Self> {
        iter::once(Self::Native).chain(maybeset_foreign::Format::ALL.map(Self::Foreign))
    }

    /// Returns the name used on the command line and in Python.
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "maybeset",
            Self::Foreign(format) => format.name(),
        }
    }

    /// Returns the format that the regular file at `path` appears to have. A native file is
    /// recognised by its magic number, so it may still be damaged.
    pub fn detect_file(path: &Path) -> Option<Self> {
        const MAGIC_BYTES: usize = 8;

        let mut magic = [0; MAGIC_BYTES];
        let mut file = File::open(path.is_file().then_some(path)?).ok()?;
        file.read_exact(&mut magic).ok()?;
        match FileInfo::from_bytes(&magic) {
            Err(maybeset::Error::NotAFilter) => {
                maybeset_foreign::Format::resembling_file(path).map(Self::Foreign)
            }
            _ => Some(Self::Native),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = ForeignError;

    fn from_str(name: &str) -> Result<Self, ForeignError> {
        match name.eq_ignore_ascii_case(Self::Native.name()) {
            true => Ok(Self::Native),
            false => name.parse().map(Self::Foreign),
        }
    }
}
