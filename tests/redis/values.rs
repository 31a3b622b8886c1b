//! Tests that need no server: the stored format, and limits.

use std::{assert_matches, time::Duration};

use maybeset::{Bloom, Filter, Lookup, interop::BitRule, sizing::BloomGeometry};
use maybeset_redis::{Error, Expiry, RedisFilters, from_value};

use crate::support::*;

/// Returns a value encoded as `docs/format.md` specifies, and the file of the same filter.
fn encode_specified_value() -> (Vec<u8>, Vec<u8>) {
    let geometry = BloomGeometry::new(10, 100, 3).unwrap();
    let mut filter = Bloom::<u64>::with_geometry(geometry, 7).unwrap();
    filter.insert_all(0..10_u64).unwrap();
    filter.set_note("note");
    let file = filter.to_bytes().unwrap();
    let value = [
        &b"\x89MAYBRED\x01\0\x01\0\x03\0\0\0"[..],
        [7, 10, 100, 3].map(u64::to_le_bytes).as_flattened(),
        b"int",
        BitRule::table_of(&filter.into()).unwrap(),
        b"note",
    ]
    .concat();
    (value, file)
}

#[test]
fn a_value_is_laid_out_as_specified() {
    let (value, file) = encode_specified_value();
    assert_eq!(from_value::<u64>(&value).unwrap().to_bytes().unwrap(), file);
    assert_matches!(from_value::<str>(&value), Err(Error::Unlike { .. }));
}

#[test]
fn a_truncated_value_is_rejected_and_no_changed_byte_panics() {
    let (value, _) = encode_specified_value();
    for length in 0..value.len() - "note".len() {
        assert!(from_value::<u64>(&value[..length]).is_err());
    }
    for (index, byte) in
        (0..value.len()).flat_map(|index| [0, 1, 2, 0x7f, 0xff].map(|byte| (index, byte)))
    {
        let mut changed = value.clone();
        changed[index] = byte;
        if let Ok(mut filter) = from_value::<u64>(&changed) {
            filter.as_filter().unwrap().insert(99).unwrap();
            assert!(filter.contains(99));
        }
    }
    let newer = [&value[..8], &[2], &value[9..]].concat();
    let error = from_value::<u64>(&newer).unwrap_err();
    assert!(error.to_string().contains("newer maybeset"), "{error}");
}

#[test]
fn limits_are_checked_at_construction() {
    assert!(RedisFilters::<u64>::new(create_spec(447_000_000)).is_ok());
    let too_large = RedisFilters::<u64>::new(create_spec(448_000_000));
    assert_matches!(too_large, Err(Error::TooLarge { .. }));
    for time in [Duration::ZERO, Duration::from_micros(999), Duration::MAX] {
        let refused = create_filters(10).with_expiry(Expiry::AfterLastWrite(time));
        assert_matches!(refused, Err(Error::TimeToLive(_)));
    }
}
