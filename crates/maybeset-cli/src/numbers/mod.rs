//! Parses and formats counts, rates and sizes.

pub(crate) mod parse;
pub(crate) mod show;
