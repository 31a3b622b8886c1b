//! Opens filter files, and replaces output files safely.

mod destination;
mod lock;
mod open;
mod replace;

pub(crate) use destination::Destination;
pub(crate) use open::{FilterArguments, load_table};
pub(crate) use replace::{ForceFlag, OutputFile, OutputType, is_same_file};
