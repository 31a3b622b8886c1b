//! The points of a sweep, which varies one parameter and fixes the others.

use anyhow::{Result, bail, ensure};
use maybeset::{
    Kind,
    sizing::{Candidate, Request},
};

use super::{Contender, FilterConfig, REFERENCE_KIND};
use crate::flags::list_kinds;

type Points = Vec<FilterConfig>;

const MEASURED_STEPS: u64 = 8;
const DRAWN_STEPS: u64 = 8 * MEASURED_STEPS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Sweep {
    /// The hash count of a filter of one size
    Hashes,
    /// The bits per key
    Bits,
    /// The keys held, from none to twice the capacity
    Load,
}

impl Sweep {
    /// Returns the capacity at which the sweep uses exactly `keys` members.
    pub(crate) fn capacity_for(self, keys: u64) -> u64 {
        match self {
            Self::Load => keys / 2,
            Self::Hashes | Self::Bits => keys,
        }
    }

    /// Returns the points to measure, and the points to draw the model through.
    pub(super) fn compute_points_and_curve(
        self,
        contender: Contender,
        request: &Request<'_>,
    ) -> Result<(Points, Points)> {
        ensure!(
            request.keys > Some(0),
            "a sweep needs a capacity of at least one key"
        );
        let points = |steps| {
            let mut points = match self {
                Self::Hashes => sweep_hashes(contender, request),
                Self::Bits => sweep_bits(contender, request, steps),
                Self::Load => sweep_load(contender, request, steps),
            }?;
            points.dedup();
            anyhow::Ok(points)
        };
        Ok((points(MEASURED_STEPS)?, points(DRAWN_STEPS)?))
    }
}

fn has_hash_count(kind: Kind) -> bool {
    kind.capabilities().custom_hash_count
}

/// Returns the first of `kinds` whose hash count can be varied, or the default.
pub(crate) fn select_hash_sweep_kind(kinds: &[Kind]) -> Kind {
    (kinds.iter().copied().find(|&kind| has_hash_count(kind))).unwrap_or(REFERENCE_KIND)
}

/// Returns the filter of `kind` that meets `request`, with each valid hash count from 1 to twice
/// its best.
pub(crate) fn sweep_hash_counts(kind: Kind, request: &Request<'_>) -> Result<Vec<Candidate>> {
    const MIN_POINTS: u32 = 12;

    let best = request.solve(kind)?;
    let point_count = MIN_POINTS.max(2 * best.geometry().hashes().unwrap_or(1));
    (1..=point_count)
        .map_while(|hashes| best.geometry().with_hashes(hashes))
        .map(|geometry| Ok(Candidate::new(geometry, best.keys())?))
        .collect()
}

fn sweep_hashes(contender: Contender, request: &Request<'_>) -> Result<Points> {
    let Some(kind) = contender.kind().filter(|&kind| has_hash_count(kind)) else {
        let kinds = list_kinds(has_hash_count);
        bail!("only {kinds} has a hash count to vary");
    };
    let candidates = sweep_hash_counts(kind, request)?;
    Ok(candidates.into_iter().map(FilterConfig::from).collect())
}

/// Returns points up to the size requested, or to 1.5 times the size for the rate requested.
fn sweep_bits(contender: Contender, request: &Request<'_>, steps: u64) -> Result<Points> {
    let max_bits = match request.bits {
        Some(bits) => bits,
        None => {
            let default = request.solve(REFERENCE_KIND)?;
            let bits_per_key = (1.5 * default.bits_per_key()) as u64;
            (default.keys()).saturating_mul(bits_per_key.max(1).next_multiple_of(MEASURED_STEPS))
        }
    };
    let solve = |step| {
        let request = Request {
            rate: None,
            bits: Some(scale_by_ratio(max_bits, step, steps)),
            ..*request
        };
        FilterConfig::solve(contender, &request)
    };
    // Most kinds have a minimum size, and their points start there.
    let largest = solve(steps)?;
    Ok((1..steps).flat_map(solve).chain([largest]).collect())
}

fn sweep_load(contender: Contender, request: &Request<'_>, steps: u64) -> Result<Points> {
    ensure!(
        contender.kind().is_none_or(Kind::can_insert),
        "it is built from all its keys at once, so it does not fill"
    );
    let full = FilterConfig::solve(contender, request)?;
    (0..=steps)
        .map(|step| full.with_keys(scale_by_ratio(full.keys.saturating_mul(2), step, steps)))
        .collect()
}

/// Returns `whole * step / steps`, rounded down.
pub(super) fn scale_by_ratio(whole: u64, step: u64, steps: u64) -> u64 {
    (u128::from(whole) * u128::from(step) / u128::from(steps)) as u64
}
