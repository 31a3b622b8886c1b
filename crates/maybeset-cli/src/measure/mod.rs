//! Builds filters, queries them, and tests their rates against the models. It prints nothing.
//!
//! A [`Plan`] lists the [`FilterConfig`]s to measure, and a [`Workload`] supplies their keys. Together
//! they give a [`Comparison`], which is plain data.

mod comparison;
mod config;
mod cuckoo_crate;
mod keys;
mod plan;
mod schedule;
mod sweep;
mod threads;
mod timing;
mod trial;
mod verdict;
mod workload;

pub(crate) use comparison::{Comparison, Progress, Row};
pub(crate) use config::{Contender, FilterConfig};
pub(crate) use keys::Pattern;
pub(crate) use plan::{CompareOptions, Plan, Skipped};
pub(crate) use schedule::DECISIVE_HITS;
pub(crate) use sweep::{Sweep, select_hash_sweep_kind, sweep_hash_counts};
pub(crate) use verdict::{CONFIDENCE, TOLERANCE, Verdict};
pub(crate) use workload::{KeySummary, Workload};

/// The default where one kind stands for all: it accepts the widest range of requests, so it sets
/// the range of a size sweep, and its error is reported when no kind can be measured.
const REFERENCE_KIND: maybeset::Kind = maybeset::Kind::Bloom;
