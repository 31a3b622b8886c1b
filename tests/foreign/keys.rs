//! Key equivalence and key validation.

use std::assert_matches;

use maybeset::{Error, Filter, Lookup};
use maybeset_foreign::{DynKey, ForeignError, ForeignKey, Format, Int32, KeyValue, Variant};

use crate::support::{create_filter, downcast_error, list_variants};

fn encode_with_key<K: ForeignKey + ?Sized>(kind: (Format, Variant), key: K::Ref<'_>) -> Vec<u8> {
    let mut filter = create_filter::<K>(kind, 100);
    filter.insert(key).unwrap();
    filter.to_bytes().unwrap()
}

#[test]
fn equal_integers_of_any_width_are_the_same_key() {
    for kind in list_variants() {
        assert_eq!(
            encode_with_key::<i8>(kind, -7),
            encode_with_key::<i64>(kind, -7)
        );
        assert_eq!(
            encode_with_key::<i128>(kind, -7),
            encode_with_key::<i32>(kind, -7)
        );
        assert_eq!(
            encode_with_key::<u8>(kind, 200),
            encode_with_key::<i64>(kind, 200)
        );
        assert_eq!(
            encode_with_key::<u64>(kind, u64::MAX),
            encode_with_key::<i128>(kind, u64::MAX.into())
        );
        if kind.0 == Format::RedisBloom {
            assert_eq!(
                encode_with_key::<u128>(kind, u128::MAX),
                encode_with_key::<str>(kind, &u128::MAX.to_string())
            );
        } else {
            assert_eq!(
                encode_with_key::<u64>(kind, u64::MAX),
                encode_with_key::<i64>(kind, -1)
            );
        }
    }
}

/// Puts `invalid` at several indices among `valid` keys.
fn check_rejection<K: ForeignKey + ?Sized>(
    kind: (Format, Variant),
    valid: &[K::Ref<'static>],
    invalid: K::Ref<'static>,
    expected: &ForeignError,
) {
    for index in [0, 5, 100, 2_048, 2_500] {
        let (mut filter, mut reference) =
            (create_filter::<K>(kind, 10), create_filter::<K>(kind, 10));
        let keys = [&valid[..index], &[invalid], &valid[index..]].concat();
        let error = filter.insert_many(&keys).unwrap_err();
        assert_eq!(
            (error.inserted, &downcast_error(error.cause)),
            (index, expected)
        );
        reference.insert_many(&valid[..index]).unwrap();
        assert_eq!(filter.to_bytes().unwrap(), reference.to_bytes().unwrap());

        let mut hits = vec![true; keys.len()];
        filter.contains_many(&keys, &mut hits);
        assert!(!hits[index] && !filter.contains(invalid));
    }
}

#[test]
fn an_invalid_key_stops_a_batch_at_its_index_and_is_absent() {
    let text = Vec::from_iter((0..3_000).map(|id| &*id.to_string().leak()));
    for kind @ (format, _) in list_variants() {
        if format == Format::Hadoop {
            check_rejection::<str>(kind, &text, "", &ForeignError::EmptyKey);
        }
        if format != Format::RedisBloom {
            check_rejection::<i128>(
                kind,
                &Vec::from_iter(0..3_000),
                1 << 64,
                &ForeignError::WideInteger(format),
            );
        }
    }
}

#[test]
fn an_int32_key_has_the_encoding_of_its_format() {
    for kind @ (format, _) in list_variants() {
        let expected: &[u8] = match format {
            Format::Hadoop => &(-7i32).to_be_bytes(),
            Format::Guava | Format::SparkSql => &(-7i32).to_le_bytes(),
            Format::Spark => &(-7i64).to_le_bytes(),
            Format::RedisBloom => b"-7",
            _ => panic!("no expected encoding for {format}"),
        };
        assert_eq!(
            encode_with_key::<Int32>(kind, -7),
            encode_with_key::<[u8]>(kind, expected)
        );
    }
}

#[test]
fn an_int32_key_out_of_range_is_rejected_and_absent() {
    let valid = Vec::from_iter((0..3_000).map(KeyValue::Int32));
    for kind in list_variants() {
        for value in [1 << 31, -(1 << 31) - 1, 1 << 32] {
            let mut filter = create_filter::<DynKey>(kind, 100);
            let error = downcast_error(filter.insert(KeyValue::Int32(value)).unwrap_err());
            assert_eq!(error, ForeignError::Int32Range(value));
        }
        if kind.1 != Variant::NonScaling {
            // Truncated to 32 bits, this key would be the member 0.
            let expected = ForeignError::Int32Range(1 << 32);
            check_rejection::<DynKey>(kind, &valid, KeyValue::Int32(1 << 32), &expected);
        }
    }
}

/// Checks that `keys`, passed as [`KeyValue`]s, give the file and the results of the key type `K`.
fn check_dynamic_keys<K: ForeignKey + ?Sized>(keys: &[K::Ref<'_>]) {
    let values = Vec::from_iter(keys.iter().map(|&key| K::value(key)));
    for kind in list_variants() {
        let (mut typed, mut dynamic) = (
            create_filter::<K>(kind, 200),
            create_filter::<DynKey>(kind, 200),
        );
        for &key in &keys[..200] {
            typed.insert(key).unwrap();
        }
        dynamic.insert_many(&values[..200]).unwrap();
        assert_eq!(dynamic.to_bytes().unwrap(), typed.to_bytes().unwrap());
        let mut hits = vec![false; keys.len()];
        dynamic.contains_many(&values, &mut hits);
        assert!(keys.iter().map(|&key| typed.contains(key)).eq(hits));
    }
}

#[test]
fn dynamic_keys_match_typed_keys_in_uniform_and_mixed_batches() {
    let ints = Vec::from_iter(-100..2_500);
    let text = Vec::from_iter(ints.iter().map(|int| &*int.to_string().leak()));
    check_dynamic_keys::<str>(&text);
    check_dynamic_keys::<i32>(&ints);
    check_dynamic_keys::<Int32>(&ints);
    check_dynamic_keys::<u64>(&Vec::from_iter(ints.iter().map(|&int| int as u64)));
    let mixed = ints.iter().zip(text).map(|(&int, text)| match int & 3 {
        0 => KeyValue::Bytes(text.as_bytes()),
        1 => KeyValue::Signed(int.into()),
        2 => KeyValue::Unsigned((int as u64).into()),
        _ => KeyValue::Int32(int.into()),
    });
    check_dynamic_keys::<DynKey>(&Vec::from_iter(mixed));
}

#[test]
fn a_full_redis_filter_stops_a_batch_where_single_inserts_stop() {
    let kind = (Format::RedisBloom, Variant::NonScaling);
    let (mut batched, mut single) = (
        create_filter::<u32>(kind, 3_000),
        create_filter::<u32>(kind, 3_000),
    );
    let error = batched.insert_many(&Vec::from_iter(0..5_000)).unwrap_err();
    assert_matches!(
        error.cause,
        Error::Full {
            keys: 3_000,
            capacity: 3_000
        }
    );
    assert_eq!(
        (0..5_000).position(|key| single.insert(key).is_err()),
        Some(error.inserted)
    );
    assert_eq!(batched.to_bytes().unwrap(), single.to_bytes().unwrap());
}
