//! Other systems' filters: against files that the real programs wrote, and against the real classes.

mod damage;
mod detection;
mod fixtures;
mod jvm;
mod keys;
mod merge;
mod properties;
mod rates;
mod sizing;
mod support;
