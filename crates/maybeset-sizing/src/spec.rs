//! The capacity and rate that a filter is sized for.

use crate::Error;

/// The false-positive rate to use when none is given: 1%.
pub const DEFAULT_RATE: f64 = 0.01;

/// A capacity, and the false-positive rate requested at that capacity.
///
/// A capacity of 0 is sized like a capacity of 1, so that the filter still works.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "UncheckedSpec"))]
pub struct Spec {
    capacity: u64,
    rate: f64,
}

impl Spec {
    /// Creates a spec for `capacity` distinct keys at the false-positive `rate`.
    ///
    /// # Errors
    ///
    /// If `rate` is not above 0 and below 1.
    pub fn new(capacity: u64, rate: f64) -> Result<Self, Error> {
        if rate > 0.0 && rate < 1.0 {
            Ok(Self { capacity, rate })
        } else {
            Err(Error::RateOutOfRange { rate })
        }
    }

    /// Returns the number of distinct keys to size for.
    pub const fn capacity(&self) -> u64 {
        self.capacity
    }

    /// Returns the highest false-positive rate acceptable at capacity.
    pub const fn rate(&self) -> f64 {
        self.rate
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(rename = "Spec")]
struct UncheckedSpec {
    capacity: u64,
    rate: f64,
}

#[cfg(feature = "serde")]
impl TryFrom<UncheckedSpec> for Spec {
    type Error = Error;

    fn try_from(spec: UncheckedSpec) -> Result<Self, Error> {
        Self::new(spec.capacity, spec.rate)
    }
}
