//! Solves a request for all kinds, or reports the closest failure.

use crate::choose::recommendation::recommend;
use crate::{Candidate, Error, Kind, Reason, Request};

/// The result of a [`Request`] for every kind, and the recommended one.
#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    outcomes: Outcomes,
    recommended: Candidate,
    reason: Reason,
}

impl Request<'_> {
    /// Solves the request for each of its kinds, and recommends one.
    ///
    /// The choice is among the kinds that meet every need. A fuse filter takes part only for a
    /// fixed set, and a bit array never, unless nothing else was requested.
    ///
    /// | Request | Recommended |
    /// |---|---|
    /// | keys and memory | the lowest rate |
    /// | rate and memory | the most keys |
    /// | keys and rate | `blocked`, for speed; the smallest if `blocked` is over a quarter larger, or over the memory limit |
    /// | keys and rate, for a fixed set | `fuse` if it is the smallest; otherwise as above |
    ///
    /// # Errors
    ///
    /// If the request is invalid, or no eligible kind meets it. The error is then that of the
    /// closest kind, and gives a value that is sufficient.
    pub fn advise(&self) -> Result<Advice, Error> {
        let unknown = self.unknown()?;
        self.check_needs()?;
        let outcomes = Outcomes(Kind::ALL.map(|kind| {
            let is_requested = self.kinds.is_empty() || self.kinds.contains(&kind);
            is_requested.then(|| self.solve(kind))
        }));

        let first_rank = outcomes.iter().map(|(kind, _)| self.rank(kind)).min();
        let is_eligible = |kind| Some(self.rank(kind)) == first_rank;
        let eligible = outcomes
            .candidates()
            .filter(|candidate| is_eligible(candidate.kind()));
        let Some((recommended, reason)) = recommend(self, unknown, eligible) else {
            let failures = outcomes.skipped().filter(|&(kind, _)| is_eligible(kind));
            return Err(find_closest_error(failures.map(|(_, error)| error)));
        };
        Ok(Advice {
            outcomes,
            recommended,
            reason,
        })
    }

    fn check_needs(&self) -> Result<(), Error> {
        for (index, &second) in self.needs.iter().enumerate() {
            for &first in &self.needs[..index] {
                let meets_both = |kind| first.is_met_by(kind) && second.is_met_by(kind);
                if !Kind::ALL.into_iter().any(meets_both) {
                    return Err(Error::NeedsConflict { first, second });
                }
            }
        }
        Ok(())
    }

    fn rank(&self, kind: Kind) -> Rank {
        if !self.needs.iter().all(|need| need.is_met_by(kind)) {
            Rank::Unsupported
        } else if !kind.can_insert() && !self.fixed_set {
            Rank::Static
        } else if kind.capabilities().baseline {
            Rank::Baseline
        } else {
            Rank::Suitable
        }
    }
}

/// A kind can be recommended only if no kind of an earlier rank was requested.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Suitable,
    Baseline,
    Static,
    Unsupported,
}

impl Advice {
    /// Returns the kinds that meet the request, in the order of [`Kind::ALL`].
    pub fn candidates(&self) -> impl Iterator<Item = Candidate> {
        self.outcomes.candidates()
    }

    /// Returns the requested kinds that cannot meet the request, each with the reason.
    pub fn skipped(&self) -> impl Iterator<Item = (Kind, &Error)> {
        self.outcomes.skipped()
    }

    /// Returns the candidate to use.
    pub const fn recommended(&self) -> Candidate {
        self.recommended
    }

    /// Returns the reason for the recommendation.
    pub const fn reason(&self) -> Reason {
        self.reason
    }
}

/// The result for each of [`Kind::ALL`] that was requested.
#[derive(Clone, Debug, PartialEq)]
struct Outcomes([Option<Result<Candidate, Error>>; Kind::ALL.len()]);

impl Outcomes {
    fn iter(&self) -> impl Iterator<Item = (Kind, &Result<Candidate, Error>)> + Clone {
        let by_kind = Kind::ALL.into_iter().zip(&self.0);
        by_kind.filter_map(|(kind, outcome)| Some((kind, outcome.as_ref()?)))
    }

    fn candidates(&self) -> impl Iterator<Item = Candidate> + Clone {
        self.iter()
            .filter_map(|(_, outcome)| outcome.as_ref().ok().copied())
    }

    fn skipped(&self) -> impl Iterator<Item = (Kind, &Error)> {
        self.iter()
            .filter_map(|(kind, outcome)| Some((kind, outcome.as_ref().err()?)))
    }
}

/// Returns the error with the lowest memory requirement or, if there is none, the lowest rate
/// floor.
fn find_closest_error<'a>(errors: impl Iterator<Item = &'a Error>) -> Error {
    // Positive floats are ordered like their bit patterns.
    let distance = |error: &&Error| match **error {
        Error::TooFewBits { needed, .. } | Error::Saturated { needed, .. } => (0, needed),
        // Another kind's floor would be no true limit, since this kind is above its own.
        Error::TooLarge { .. } => (1, 0),
        Error::BelowHashFloor { lowest, .. } | Error::BelowFingerprintFloor { lowest, .. } => {
            (2, lowest.to_bits())
        }
        _ => (3, 0),
    };
    let nearest = errors.min_by_key(distance);
    nearest.cloned().unwrap_or(Error::Underspecified)
}
