//! The usual approximations, for comparison. No filter is sized by them.
//!
//! They understate the rate: slightly for large filters, and several-fold for tiny ones.
//!
//! ```
//! use maybeset_sizing::{Spec, textbook};
//!
//! let bits = textbook::bloom_bits(Spec::new(1_000_000, 0.01)?);
//! let hashes = textbook::bloom_hashes(1_000_000, bits);
//! assert_eq!((bits, hashes), (9_585_058, 7));
//! assert!(textbook::bloom_rate(1_000_000, bits, hashes) > 0.01);
//! # Ok::<(), maybeset_sizing::Error>(())
//! ```

use core::f64::consts::LN_2;

use libm::{expm1, log, round};

use crate::probability::power;
use crate::{BloomGeometry, Error, Spec};

/// Returns the rate of n keys in m bits with k hashes: (1 - e^(-kn/m))^k.
pub fn bloom_rate(keys: u64, bits: u64, hashes: u32) -> f64 {
    if keys == 0 {
        return 0.0;
    }
    let load = f64::from(hashes) * keys as f64 / bits as f64;
    power(-expm1(-load), hashes)
}

/// Returns the bits for n keys at rate p: -n ln p / (ln 2)^2, truncated, and at most `u64::MAX`.
pub fn bloom_bits(spec: Spec) -> u64 {
    (spec.capacity() as f64 * -log(spec.rate()) / (LN_2 * LN_2)) as u64
}

/// Returns the hashes for n keys in m bits: (m/n) ln 2, rounded to nearest, and at least 1.
pub fn bloom_hashes(keys: u64, bits: u64) -> u32 {
    (round(bits as f64 / keys.max(1) as f64 * LN_2) as u32).max(1)
}

/// Returns the filter that [`bloom_bits`] and [`bloom_hashes`] describe, so that its true rate can
/// be computed.
///
/// # Errors
///
/// If they describe none: for no keys, say, or more hashes than a filter takes.
pub fn bloom(spec: Spec) -> Result<BloomGeometry, Error> {
    let (keys, bits) = (spec.capacity(), bloom_bits(spec));
    BloomGeometry::new(keys, bits, bloom_hashes(keys, bits))
}

/// Returns the key count for which `hashes` is the best hash count in a Bloom table of `bits`:
/// m ln 2 / k, at which half of the bits are set.
pub fn bloom_capacity(bits: u64, hashes: u32) -> u64 {
    libm::ceil(bits as f64 * LN_2 / f64::from(hashes)) as u64
}
