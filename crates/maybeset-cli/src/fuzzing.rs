//! An entry point to the private number parser, for its fuzz target in `tests/fuzz`.

use crate::numbers::parse;

/// Reads `data` as each type of number.
pub fn check_numbers(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    if let Ok(count) = parse::count(&text) {
        assert_eq!(parse::count(&count.to_string()).ok(), Some(count));
        assert!(text.parse::<u64>().ok().is_none_or(|plain| plain == count));
    }
    if let Ok(rate) = parse::rate(&text) {
        assert!(0.0 < rate && rate < 1.0);
    }
    drop((parse::size_in_bits(&text), parse::seed(&text)));
}
