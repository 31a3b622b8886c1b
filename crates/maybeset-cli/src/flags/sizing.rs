//! The flags that say how large a filter is.

use anyhow::{Result, ensure};
use maybeset::{
    Kind,
    sizing::{BloomGeometry, Request},
};

use super::list_kinds;
use crate::numbers::parse;

// Hyphens are accepted so that `--bits -5` gets a specific error.
#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct SizingFlags {
    /// The false-positive rate: 0.01, 1%, 1e-2 or 1/100 [default: 1%]
    #[arg(long, value_name = "P", value_parser = parse::rate, allow_hyphen_values = true)]
    pub(crate) fp: Option<f64>,

    /// The size of a filter in bits: 9600000, 100M or 8B
    #[arg(long, value_name = "M", value_parser = parse::positive_count, allow_hyphen_values = true)]
    bits: Option<u64>,

    /// The size of a filter in bytes: 200KB or 1.5GiB
    #[arg(long, value_name = "SIZE", value_parser = parse::size_in_bits, allow_hyphen_values = true)]
    #[arg(conflicts_with = "bits")]
    memory: Option<u64>,

    /// The hash count of the bloom filter [default: the best]
    #[arg(long, value_name = "K", allow_hyphen_values = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(BloomGeometry::MAX_HASHES)))]
    pub(crate) hashes: Option<u32>,

    /// The keys that the scalable filter holds before it first grows [default: all]
    #[arg(long, value_name = "N", value_parser = parse::positive_count, allow_hyphen_values = true)]
    pub(crate) initial_capacity: Option<u64>,
}

impl SizingFlags {
    pub(crate) fn bits(self) -> Option<u64> {
        self.bits.or(self.memory)
    }

    /// Returns the sizing request for `keys` and `kinds`.
    pub(crate) fn to_request(self, keys: Option<u64>, kinds: &[Kind]) -> Request<'_> {
        Request {
            keys,
            rate: self.fp,
            bits: self.bits(),
            hashes: self.hashes,
            initial_capacity: self.initial_capacity,
            kinds,
            ..Request::default()
        }
        .with_default_rate()
    }

    /// Rejects a flag that none of the kinds for which `includes` is true would use.
    pub(crate) fn check_used(
        self,
        includes: impl Fn(Kind) -> bool,
        sweeps_hashes: bool,
    ) -> Result<()> {
        ensure!(
            !(sweeps_hashes && self.hashes.is_some()),
            "--sweep hashes tries every hash count; leave out --hashes"
        );
        let takes_hashes: fn(Kind) -> bool = |kind| kind.capabilities().custom_hash_count;
        for (flag, is_given, uses_flag) in [
            ("--sweep hashes", sweeps_hashes, takes_hashes),
            ("--hashes", self.hashes.is_some(), takes_hashes),
            (
                "--initial-capacity",
                self.initial_capacity.is_some(),
                Kind::can_grow,
            ),
        ] {
            ensure!(
                !is_given
                    || Kind::ALL
                        .into_iter()
                        .any(|kind| uses_flag(kind) && includes(kind)),
                "{flag} applies only to {0}; add --kind {0}, or leave it out",
                list_kinds(uses_flag)
            );
        }
        Ok(())
    }
}
