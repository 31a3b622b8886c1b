//! The information-theoretic lower bound on a filter's size (Carter, Floyd, Gill, Markowsky and
//! Wegman, "Exact and approximate membership testers", 1978).

use libm::{exp2, log2};

/// Returns the minimum bits per key of any filter with the false-positive `rate`: log2(1/rate).
pub fn min_bits_per_key(rate: f64) -> f64 {
    log2(1.0 / rate)
}

/// Returns the minimum false-positive rate of any filter with `bits_per_key`: 2^-bits_per_key.
pub fn min_rate(bits_per_key: f64) -> f64 {
    exp2(-bits_per_key)
}
