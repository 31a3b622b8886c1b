//! Batch calls and single-key calls agree.

use maybeset::Kind;
use maybeset_dynamic::{BuildOptions, DynFilterBuilder, Key, KeyType};

use crate::support::{build_filter, encode_filter, fill_batch, list_options};

#[test]
fn a_batch_query_matches_single_queries_and_a_null_is_not_a_member() {
    for options in list_options() {
        let filter = build_filter(options, 0..100).unwrap();
        let (mut batch, mut expected) = (filter.new_batch(), Vec::new());
        for number in 0..200 {
            let is_null = number % 7 < 2 || number == 199;
            match is_null {
                true => batch.push_null(),
                false => batch.push(Key::Signed(number)).unwrap(),
            }
            let is_member = filter.contains(Key::Signed(number)).unwrap();
            assert!(is_member || number >= 100);
            expected.push(is_member && !is_null);
        }
        let mut hits = [true; 200];
        filter.contains_batch(&batch, &mut hits);
        assert_eq!(hits, expected[..], "{filter:?}");
    }
}

#[test]
fn every_insert_call_gives_the_same_bytes() {
    for options in list_options().filter(|options| options.kind.is_none_or(Kind::can_insert)) {
        for key_type in [KeyType::Int, KeyType::Int32] {
            let options = BuildOptions {
                key_type: Some(key_type),
                capacity: Some(1_000),
                ..options.clone()
            };
            let [mut batched, mut indexed, mut single] =
                [(); 3].map(|()| build_filter(options.clone(), []).unwrap());
            let batch = fill_batch(batched.new_batch(), -50..50);
            batched.insert_batch(&batch).unwrap();
            for (index, number) in (-50..50).enumerate() {
                let is_new = single.insert(Key::Signed(number)).unwrap();
                assert_eq!(indexed.insert_at(&batch, index).unwrap(), is_new);
            }
            let built = build_filter(options, -50..50).unwrap();
            for filter in [indexed, single, built] {
                assert!(
                    encode_filter(&filter) == encode_filter(&batched),
                    "{filter:?}"
                );
            }
        }
    }
}

#[test]
fn the_inline_calls_serve_exactly_the_default_kind() {
    for options in list_options() {
        let expected = (options.kind == Some(Kind::default())).then_some(true);
        let options = BuildOptions {
            capacity: Some(100),
            ..options
        };
        let mut filter = build_filter(options, [1]).unwrap();
        assert_eq!(filter.try_contains_inline(Key::Signed(1)), expected);
        assert_eq!(filter.try_insert_inline(Key::Signed(2)), expected);
        assert_eq!(filter.contains(Key::Signed(2)).unwrap(), expected.is_some());
        assert_eq!(filter.try_contains_inline(Key::Bytes(b"1")), None);
        assert_eq!(filter.try_insert_inline(Key::Bytes(b"1")), None);
    }
}

#[test]
#[should_panic = "the batch is for another filter"]
fn a_batch_with_another_seed_is_rejected() {
    let [mut filter, other] = [1, 2].map(|seed| {
        build_filter(
            BuildOptions {
                seed,
                ..BuildOptions::default()
            },
            [1],
        )
        .unwrap()
    });
    let _ = filter.insert_batch(&other.new_batch());
}

#[test]
#[should_panic = "the batch does not take hashes"]
fn hashes_without_a_key_type_are_rejected() {
    let builder = DynFilterBuilder::new(BuildOptions::default()).unwrap();
    builder.new_batch().extend_hashes(&[1]);
}
