//! Which of the kinds that meet a request to use, and why.

use core::cmp::Ordering;
use core::fmt;

use crate::choose::request::Unknown;
use crate::display::Plural;
use crate::models::blocked::BLOCK_BITS;
use crate::{Candidate, Kind, Need, Request};

/// A blocked filter is recommended, for its speed, up to this multiple of the smallest size.
const MAX_SIZE_RATIO: f64 = 1.25;

/// A size difference up to this is shown in bytes, since as a percentage it could be very large.
const MAX_BITS_SHOWN_AS_BYTES: u64 = 8 * 100;

/// Why a kind is recommended. It prints as a clause that can follow "because".
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// No other kind has this capability.
    Needed(Need),
    /// The request names no other kind.
    OnlyAskedFor,
    /// No other suitable kind meets the request.
    OnlyChoice,
    /// It is the fastest suitable kind, and is not much larger than the alternatives.
    Fastest {
        /// The smallest suitable kind.
        smallest: Kind,
        /// The memory of that kind.
        smallest_bits: u64,
        /// The recommended filter's additional bits.
        extra_bits: u64,
    },
    /// The set is fixed, which lets a fuse filter save memory.
    FixedSet,
    /// A blocked filter would be faster, but much larger.
    MuchSmaller {
        /// The blocked filter's extra memory, as a fraction of the recommended filter's.
        blocked_excess: f64,
    },
    /// It needs the least memory, and a blocked filter is not an option.
    Smallest,
    /// It gives the lowest rate in the memory given.
    LowestRate,
    /// It has the highest capacity in the memory given.
    MostKeys,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Needed(need) => write!(f, "it is the only kind that can {need}"),
            Self::OnlyAskedFor => f.write_str("it is the only kind requested"),
            Self::OnlyChoice => f.write_str("it is the only suitable kind that meets the request"),
            &Self::Fastest {
                smallest,
                smallest_bits,
                extra_bits,
            } => {
                f.write_str("it is the fastest suitable kind, ")?;
                let percent = 100.0 * extra_bits as f64 / smallest_bits as f64;
                match extra_bits {
                    0 => return f.write_str("and none is smaller"),
                    1..=MAX_BITS_SHOWN_AS_BYTES => {
                        write!(f, "for {} more", Plural(extra_bits.div_ceil(8), "byte"))
                    }
                    _ if percent < 1.0 => f.write_str("for under 1% more memory"),
                    _ => write!(f, "for {percent:.0}% more memory"),
                }?;
                write!(f, " than {smallest}")
            }
            Self::FixedSet => f.write_str("it needs the least memory for a set that never changes"),
            Self::MuchSmaller { blocked_excess } => write!(
                f,
                "the faster blocked filter would need {:.0}% more memory",
                100.0 * blocked_excess
            ),
            Self::Smallest => f.write_str("it is the smallest suitable kind"),
            Self::LowestRate => f.write_str("no suitable kind gives a lower rate in this memory"),
            Self::MostKeys => f.write_str("no suitable kind holds more keys in this memory"),
        }
    }
}

pub(crate) fn recommend(
    request: &Request<'_>,
    unknown: Unknown,
    eligible: impl Iterator<Item = Candidate> + Clone,
) -> Option<(Candidate, Reason)> {
    let choices = eligible.clone().count();
    let (choice, reason) = match unknown {
        Unknown::Bits { .. } => choose_by_speed_and_size(eligible)?,
        Unknown::Rate { .. } => {
            let by_rate = |a: &Candidate, b: &Candidate| a.rate().total_cmp(&b.rate());
            (select_best(eligible, by_rate)?, Reason::LowestRate)
        }
        Unknown::Keys { .. } => {
            let by_keys = |a: &Candidate, b: &Candidate| b.keys().cmp(&a.keys());
            (select_best(eligible, by_keys)?, Reason::MostKeys)
        }
    };
    let is_met_by_one_kind = |need: &&Need| {
        Kind::ALL
            .iter()
            .filter(|&&kind| need.is_met_by(kind))
            .count()
            == 1
    };
    let reason = match request.needs.iter().find(is_met_by_one_kind) {
        Some(&need) => Reason::Needed(need),
        None if request.kinds == [choice.kind()] => Reason::OnlyAskedFor,
        None if choices == 1 => Reason::OnlyChoice,
        None => reason,
    };
    Some((choice, reason))
}

fn choose_by_speed_and_size(
    eligible: impl Iterator<Item = Candidate> + Clone,
) -> Option<(Candidate, Reason)> {
    let smallest = select_best(eligible.clone(), |a, b| a.bits().cmp(&b.bits()))?;
    if !smallest.kind().can_insert() {
        return Some((smallest, Reason::FixedSet));
    }
    let Some(blocked) = eligible
        .into_iter()
        .find(|candidate| candidate.kind() == Kind::default())
    else {
        return Some((smallest, Reason::Smallest));
    };
    // One block is discounted: rounding up is a large fraction of a tiny filter, but only a few
    // bytes.
    if (blocked.bits() - BLOCK_BITS) as f64 <= MAX_SIZE_RATIO * smallest.bits() as f64 {
        let reason = Reason::Fastest {
            smallest: smallest.kind(),
            smallest_bits: smallest.bits(),
            extra_bits: blocked.bits().saturating_sub(smallest.bits()),
        };
        return Some((blocked, reason));
    }
    let blocked_excess = blocked.bits() as f64 / smallest.bits() as f64 - 1.0;
    Some((smallest, Reason::MuchSmaller { blocked_excess }))
}

/// Returns the first candidate by `order`, with a tie going to the fastest. A scalable filter is a
/// blocked one with overheads, so it comes after all others.
fn select_best(
    candidates: impl Iterator<Item = Candidate>,
    order: impl Fn(&Candidate, &Candidate) -> Ordering,
) -> Option<Candidate> {
    let grows = |candidate: &Candidate| candidate.kind().can_grow();
    let query_cost =
        |candidate: &Candidate| (candidate.kind() != Kind::default(), candidate.cache_lines());
    candidates.min_by(|a, b| {
        (grows(a).cmp(&grows(b)))
            .then(order(a, b))
            .then(query_cost(a).cmp(&query_cost(b)))
    })
}
