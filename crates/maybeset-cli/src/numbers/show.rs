//! Formats numbers for display. JSON and CSV carry them unrounded.

use maybeset::{Count, sizing::Grouped};

/// Lower rates use scientific notation. It lies between round rates, so that the rates near one of
/// those share a notation.
const MIN_PERCENTAGE_RATE: f64 = 5e-5;

/// Formats a count: `1,000,000`.
pub(crate) fn count(count: u64) -> String {
    Grouped(count).to_string()
}

/// Formats `number` with `noun`: `1 key` or `2 keys`.
pub(crate) fn pluralize(number: u64, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", count(number))
}

/// Formats a filter's key count: `1,000`, or `about 1,003` for an estimate.
pub(crate) fn key_count(keys: Count) -> String {
    match (keys, keys.get()) {
        (Count::Exact(keys), _) => count(keys),
        (_, Some(estimate)) => format!("about {}", count(estimate)),
        (_, None) => "too many to estimate".into(),
    }
}

/// Formats `count` as a flag value, rounded up to two digits: `1.4B`.
pub(crate) fn count_at_least(count: f64) -> String {
    let step = 10f64.powf(count.log10().floor() - 1.0).max(1.0);
    let count = (count / step).ceil() * step;
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K")];
    let (size, unit) = (units.into_iter().find(|&(size, _)| count >= size)).unwrap_or((1.0, ""));
    format!("{}{unit}", short(count / size))
}

/// Formats a size in powers of 1,000: `1.32 MB`.
pub(crate) fn bytes(bytes: u64) -> String {
    if bytes < 1000 {
        return format!("{bytes} B");
    }
    let rounded = round(bytes as f64, 3);
    let power = magnitude(rounded) / 3;
    let unit = ["KB", "MB", "GB", "TB", "PB", "EB"][power as usize - 1];
    format!("{} {unit}", digits(rounded / 1000f64.powi(power), 3))
}

/// As [`bytes`], from bits.
pub(crate) fn memory(bits: u64) -> String {
    bytes(bits.div_ceil(8))
}

/// Formats `rate` to `significant` digits: `1.004%`, or `9.54e-7` if it is very low.
pub(crate) fn rate(rate: f64, significant: usize) -> String {
    match rate {
        0.0 => "0".into(),
        ..MIN_PERCENTAGE_RATE => format!("{rate:.*e}", significant - 2),
        _ => format!("{}%", digits(100.0 * rate, significant)),
    }
}

/// Formats `rate` without trailing zeros: `1%`, `1e-9`.
pub(crate) fn short_rate(rate: f64) -> String {
    match rate {
        ..MIN_PERCENTAGE_RATE => format!("{:e}", round(rate, 6)),
        _ => format!("{}%", short(100.0 * rate)),
    }
}

/// Formats `value` to at most six digits, without trailing zeros.
pub(crate) fn short(value: f64) -> String {
    round(value, 6).to_string()
}

/// Formats `value` to `significant` digits, or its whole integer part if that is longer.
pub(crate) fn digits(value: f64, significant: usize) -> String {
    let decimals = significant as i32 - 1 - magnitude(round(value, significant));
    match usize::try_from(decimals) {
        Ok(decimals @ 1..) => format!("{value:.decimals$}"),
        _ => count(value.round() as u64),
    }
}

fn round(value: f64, significant: usize) -> f64 {
    let text = format!("{value:.*e}", significant - 1);
    text.parse().expect("a float reads back")
}

fn magnitude(value: f64) -> i32 {
    match value {
        0.0 => 0,
        _ => value.log10().floor() as i32,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numbers::parse;

    #[test]
    fn rounding_carries_into_the_next_digit_or_unit() {
        assert_eq!(count(1_002_003), "1,002,003");
        assert_eq!(bytes(999), "999 B");
        assert_eq!(bytes(999_600), "1.00 MB");
        assert_eq!(bytes(u64::MAX), "18.4 EB");
        assert_eq!(rate(0.009_999_99, 4), "1.000%");
        assert_eq!(rate(0.009_950_166_3, 6), "0.995017%");
        assert_eq!(rate(9.536e-7, 4), "9.54e-7");
        assert_eq!(short_rate(0.0007), "0.07%");
        assert_eq!(digits(12_345.6, 3), "12,346");
    }

    #[test]
    fn a_suggested_count_parses_to_at_least_the_count() {
        for needed in [
            1.0,
            99.0,
            101.0,
            200_000_001.0,
            999_999_999.0,
            1.34e9,
            2.2e16,
        ] {
            let typed = parse::count(&count_at_least(needed)).unwrap() as f64;
            assert!(
                typed >= needed && typed <= 1.1 * needed,
                "{needed}: {typed}"
            );
        }
    }
}
