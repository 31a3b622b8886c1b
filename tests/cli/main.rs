//! The command line, run as a user runs it.

mod add;
mod build;
mod capped;
mod compare;
mod dialects;
mod docs;
mod errors;
mod filter;
mod foreign;
mod generated;
mod info;
mod input;
mod join;
mod merge;
mod remove;
mod replacing;
mod report;
mod size;
mod support;
mod sweeps;
mod tables;
