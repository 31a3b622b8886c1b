//! Parses numbers from flags. Ambiguous text is an error.

use anyhow::{Context, Result, anyhow, bail, ensure};

const COUNT_FORMS: &str = "write a whole number such as 1000000, 1,000,000, 1e6, 1M or 1B";
const SIZE_FORMS: &str = "write a size such as 4096, 200KB or 1.5GiB";
const RATE_FORMS: &str = "a rate is above 0 and below 1, such as 0.01, 1%, 1e-2 or 1/100";

/// Parses `1000000`, `1_000_000`, `1,000,000`, `1e6`, `1M` or `1B`.
pub(crate) fn count(text: &str) -> Result<u64> {
    let (number, unit) = split_unit(text);
    let zeros = match unit.to_ascii_uppercase().as_str() {
        "" => 0,
        "K" => 3,
        "M" => 6,
        "B" | "G" => 9,
        "T" => 12,
        _ if parse_byte_unit(unit).is_some() => {
            bail!("{unit} is a unit of memory; give it to --memory")
        }
        _ => bail!(COUNT_FORMS),
    };
    let (count, is_whole) = Decimal::parse_amount(number, unit, COUNT_FORMS)?
        .shift_point(zeros)
        .multiply(1)?;
    ensure!(is_whole, COUNT_FORMS);
    Ok(count)
}

/// As [`count`], without 0.
pub(crate) fn positive_count(text: &str) -> Result<u64> {
    let count = count(text)?;
    ensure!(count > 0, "it must be at least 1");
    Ok(count)
}

/// Parses a count, or a negative number as its two's complement, since Java's seeds are signed.
pub(crate) fn seed(text: &str) -> Result<u64> {
    (text.parse().map(i64::cast_unsigned)).or_else(|_| count(text))
}

/// Parses `4096`, `200KB` or `1.5GiB`, and returns the bits in that many whole bytes.
pub(crate) fn size_in_bits(text: &str) -> Result<u64> {
    let (number, unit) = split_unit(text);
    let amount = Decimal::parse_amount(number, unit, SIZE_FORMS)?;
    let prefix = unit.get(..1).unwrap_or_default().to_ascii_uppercase();
    match unit.as_bytes() {
        [b'K' | b'M' | b'G' | b'T', b'b'] => {
            bail!("{unit} could be bits or bytes; write {prefix}B, or use --bits")
        }
        [_] if "KMGT".contains(&prefix) => {
            bail!("{unit} could count in 1000s or in 1024s; write {prefix}B or {prefix}iB")
        }
        _ => {}
    }
    let (bytes, _) = amount.multiply(parse_byte_unit(unit).context(SIZE_FORMS)?)?;
    ensure!(bytes > 0, "it must be at least 1 byte");
    bytes.checked_mul(8).context("it must be less than 2 EiB")
}

/// Parses `0.01`, `1%`, `1e-2` or `1/100`.
pub(crate) fn rate(text: &str) -> Result<f64> {
    let text = text.trim();
    let rate = if let Some((hits, trials)) = text.split_once('/') {
        let part = |text| count(text).map_err(|_| anyhow!(RATE_FORMS));
        part(hits)? as f64 / part(trials)? as f64
    } else {
        let percent = text.strip_suffix('%').map(str::trim_end);
        ensure!(
            !text.contains(','),
            "write decimals with a point: {RATE_FORMS}"
        );
        let number = Decimal::parse(percent.unwrap_or(text)).context(RATE_FORMS)?;
        let value = number.to_f64();
        if percent.is_none() && (1.0..100.0).contains(&value) {
            bail!("a rate is above 0 and below 1; for {text} in a hundred, write {text}%");
        }
        // Dividing by 100 could land one float away from the same rate written as a decimal.
        percent.map_or(value, |_| number.shift_point(-2).to_f64())
    };
    ensure!(rate > 0.0 && rate < 1.0, RATE_FORMS);
    Ok(rate)
}

fn split_unit(text: &str) -> (&str, &str) {
    let text = text.trim();
    let number = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    (number.trim_end(), &text[number.len()..])
}

fn parse_byte_unit(unit: &str) -> Option<u64> {
    let unit = unit.to_ascii_uppercase();
    if unit.is_empty() || unit == "B" {
        return Some(1);
    }
    let power = "KMGTP".find(&unit[..1])? as u32 + 1;
    match &unit[1..] {
        "B" => Some(1000u64.pow(power)),
        "IB" => Some(1024u64.pow(power)),
        _ => None,
    }
}

/// `digits` × 10^`exponent`, exactly: a float would change counts above 2^53.
#[derive(Clone, Copy)]
struct Decimal {
    digits: u128,
    exponent: i32,
}

impl Decimal {
    fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = format!("{whole}{fraction}").replace('_', "");
        let digit_count = i16::try_from(fraction.replace('_', "").len()).ok()?;
        digits
            .starts_with(|character: char| character.is_ascii_digit())
            .then_some(())?;
        Some(Self {
            digits: digits.parse().ok()?,
            exponent: i32::from(exponent.parse::<i16>().ok()?) - i32::from(digit_count),
        })
    }

    /// As [`parse`](Self::parse), with commas between thousands. Many locales swap the comma and
    /// the point, so each is accepted only where it is unambiguous.
    fn parse_amount(text: &str, unit: &str, forms: &'static str) -> Result<Self> {
        ensure!(!text.starts_with('-'), "it cannot be negative");
        let (whole, rest) = text.split_at(text.find(['.', 'e', 'E']).unwrap_or(text.len()));
        let plain = whole.replace(',', "");
        let number = Self::parse(&format!("{plain}{rest}")).context(forms)?;
        let is_leading_group =
            |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
        if let Some((first, others)) = whole.split_once(',') {
            ensure!(
                is_leading_group(first) && others.split(',').all(|group| group.len() == 3),
                "a comma only separates thousands, as in 1,500; write decimals with a point"
            );
        } else if unit.is_empty() && is_leading_group(whole) && rest.len() == 4 {
            let thousands = rest
                .strip_prefix('.')
                .filter(|digits| !digits.contains(['e', 'E']));
            if let Some(thousands) = thousands {
                bail!("the point is ambiguous; for thousands write {whole}{thousands}");
            }
        }
        Ok(number)
    }

    fn shift_point(self, digit_count: i32) -> Self {
        Self {
            exponent: self.exponent + digit_count,
            ..self
        }
    }

    /// Returns the product with `factor`, rounded down, and whether it is exact.
    fn multiply(self, factor: u64) -> Result<(u64, bool)> {
        let scale = 10u128.saturating_pow(self.exponent.unsigned_abs());
        let product = self.digits.saturating_mul(factor.into());
        let (whole, rest) = if self.exponent < 0 {
            (product / scale, product % scale)
        } else {
            (product.saturating_mul(scale), 0)
        };
        let whole = u64::try_from(whole).ok();
        Ok((whole.context("it must be less than 2^64")?, rest == 0))
    }

    fn to_f64(self) -> f64 {
        let text = format!("{}e{}", self.digits, self.exponent);
        text.parse().expect("digits and an exponent make a float")
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;

    #[track_caller]
    fn assert_rejects<T: Debug>(parse: fn(&str) -> Result<T>, texts: &[&str], expected: &str) {
        for text in texts {
            let message = parse(text).expect_err(text).to_string();
            assert!(message.contains(expected), "{text}: {message}");
        }
    }

    #[test]
    fn counts() {
        let million = "1000000 1_000_000 1,000,000 1e6 1E+6 1M 1m 1000k 0.001B 1000000.0 1.0e6";
        for text in million.split(' ').chain([" 1 M "]) {
            assert_eq!(count(text).unwrap(), 1_000_000, "{text}");
        }
        assert_eq!(count("1.001K").unwrap(), 1001);
        assert_eq!(count("1.5e3").unwrap(), 1500);
        assert_eq!(count("18446744073709551615").unwrap(), u64::MAX);
        assert_eq!(count("9007199254740993").unwrap(), (1 << 53) + 1);
        assert_rejects(
            count,
            &["1,5", "1,5M", "10,00", "0,500", "1,", ",100", "1234,567"],
            "comma",
        );
        assert_rejects(count, &["1.000", "12.500"], "ambiguous");
        let not_counts = [
            "",
            "M",
            "1.5",
            "1e-1",
            "nan",
            "inf",
            "1x",
            "1.000.000",
            "٣",
            "1e",
        ];
        assert_rejects(count, &not_counts, "whole number");
        assert_rejects(count, &["-5"], "negative");
        assert_rejects(count, &["18446744073709551616", "1e20", "1e9999"], "2^64");
        assert_rejects(count, &["1MB", "2KiB"], "--memory");
        assert_rejects(positive_count, &["0"], "at least 1");
    }

    #[test]
    fn sizes() {
        for (text, bytes) in [
            ("4096", 4096),
            ("1B", 1),
            ("200KB", 200_000),
            ("200 kb", 200_000),
            ("1.5GiB", 3 << 29),
            ("1.1KiB", 1126),
            ("1e3MB", 1_000_000_000),
        ] {
            assert_eq!(size_in_bits(text).unwrap(), 8 * bytes, "{text}");
        }
        assert_rejects(size_in_bits, &["200K", "1g"], "1024s");
        assert_rejects(size_in_bits, &["8Mb"], "bits or bytes");
        assert_rejects(size_in_bits, &["1,5GB"], "comma");
        assert_rejects(size_in_bits, &["KB", "3 furlongs", "5%"], "write a size");
        assert_rejects(size_in_bits, &["3000PB"], "EiB");
        assert_rejects(size_in_bits, &["0", "0.5B"], "at least 1 byte");
    }

    #[test]
    fn rates() {
        for text in [
            "0.001", ".001", "0.1%", "0.1 %", "1e-3", "1/1000", "1/1,000", "1/1K",
        ] {
            assert_eq!(rate(text).unwrap(), 0.001, "{text}");
        }
        assert_eq!(rate("0.07%").unwrap(), 0.0007);
        let outside = [
            "0", "-0.1", "nan", "inf", "100%", "1/0", "0/0", "3/2", "1e-400", "", "500",
        ];
        assert_rejects(rate, &outside, "above 0 and below 1");
        assert_rejects(rate, &["1"], "write 1%");
        assert_rejects(rate, &["5"], "write 5%");
        assert_rejects(rate, &["0,01", "1,5%", "0,001"], "with a point");
    }
}
