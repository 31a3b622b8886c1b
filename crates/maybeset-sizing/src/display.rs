//! `Display` helpers for messages.

use core::fmt;

use libm::{ceil, exp10, floor, log10};

use crate::Kind;

/// A count that prints with thousands separators: `1,000,000`.
#[derive(Clone, Copy, Debug)]
pub struct Grouped(pub u64);

impl fmt::Display for Grouped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 / 1000 {
            0 => write!(f, "{}", self.0),
            thousands => write!(f, "{},{:03}", Self(thousands), self.0 % 1000),
        }
    }
}

/// A number and its noun, which is given in the singular.
pub(crate) struct Plural(pub(crate) u64, pub(crate) &'static str);

impl fmt::Display for Plural {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(count, noun) = *self;
        let ending = match count {
            1 => "",
            _ if noun.ends_with("sh") => "es",
            _ => "s",
        };
        write!(f, "{} {noun}{ending}", Grouped(count))
    }
}

/// The limit on a rate in three digits, rounded up so that the number shown is accepted when typed in.
pub(crate) struct LowestRate(pub(crate) f64);

impl fmt::Display for LowestRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let last_digit = exp10(floor(log10(self.0)) - 2.0);
        match ceil(self.0 / last_digit) * last_digit {
            1.0.. => f.write_str("no rate is possible for so many"),
            rate => write!(f, "the lowest rate possible is {rate:.2e}"),
        }
    }
}

/// The names of the kinds that satisfy a predicate.
pub(crate) struct KindList<F: Fn(Kind) -> bool>(pub(crate) F);

impl<F: Fn(Kind) -> bool> fmt::Display for KindList<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for kind in Kind::ALL.into_iter().filter(|&kind| self.0(kind)) {
            write!(f, "{separator}{kind}")?;
            separator = ", ";
        }
        Ok(())
    }
}
