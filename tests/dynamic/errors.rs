//! Each invalid option, key and file has its own error.

use std::assert_matches;

use maybeset::{
    Error::{Unlike, Unsupported},
    Kind,
};
use maybeset_dynamic::{
    BuildOptions, DynFilter, DynFilterBuilder, Error, Format, Key, KeyType, Merge,
};
use maybeset_foreign::Variant;

use crate::support::{build_filter, encode_filter, fill_batch, list_options};

const GUAVA: Format = Format::Foreign(maybeset_foreign::Format::Guava);

fn create_options(format: Format) -> BuildOptions {
    BuildOptions {
        format,
        ..BuildOptions::default()
    }
}

#[test]
fn an_option_that_the_format_would_ignore_is_rejected() {
    type Setter = fn(&mut BuildOptions);
    let cases: [(_, _, Setter); _] = [
        (GUAVA, "kind", |options| {
            options.kind = Some(Kind::default())
        }),
        (GUAVA, "note", |options| options.note = Some("text".into())),
        (GUAVA, "initial_capacity", |options| {
            options.initial_capacity = Some(1)
        }),
        (GUAVA, "expansion", |options| options.expansion = Some(2)),
        (Format::Native, "expansion", |options| {
            options.expansion = Some(2)
        }),
        (Format::Native, "variant", |options| {
            options.variant = Some(Variant::V2)
        }),
    ];
    for (format, expected, set_option) in cases {
        let mut options = create_options(format);
        set_option(&mut options);
        assert_matches!(DynFilterBuilder::new(options), Err(Error::UnusedOption { option, .. }) if option == expected);
    }
}

#[test]
fn an_invalid_seed_or_rate_is_rejected_before_any_key() {
    for options in list_options() {
        for bits in [None, Some(10_000)] {
            let mut options = BuildOptions {
                bits,
                seed: 1 << 64,
                ..options.clone()
            };
            assert_matches!(
                DynFilterBuilder::new(options.clone()),
                Err(Error::SeedRange(_))
            );
            (options.seed, options.rate) = (0, Some(1.5));
            assert_matches!(DynFilterBuilder::new(options), Err(Error::Filter(_)));
        }
    }
}

#[test]
fn a_key_of_the_other_type_is_rejected() {
    let key = Key::Bytes(b"1");
    for options in list_options() {
        let mut builder = DynFilterBuilder::new(options).unwrap();
        let mut text_batch = builder.new_batch();
        text_batch.push(key).unwrap();
        builder
            .insert_batch(&fill_batch(builder.new_batch(), [1]))
            .unwrap();
        let builder_result = builder.insert_batch(&text_batch);
        let mut filter = builder.build().unwrap();
        for result in [
            builder_result,
            filter.new_batch().push(key),
            filter.contains(key).map(drop),
            filter.insert(key).map(drop),
            filter.remove(key).map(drop),
        ] {
            assert_matches!(
                result,
                Err(Error::WrongKeyType {
                    expected: KeyType::Int,
                    found: KeyType::Text
                })
            );
        }
    }
}

#[test]
fn only_a_native_filter_takes_the_largest_integers() {
    let key = Key::Unsigned(u128::MAX);
    let [mut native, mut foreign] =
        [Format::Native, GUAVA].map(|format| build_filter(create_options(format), [1]).unwrap());
    native.insert(key).unwrap();
    assert!(native.contains(key).unwrap());
    assert_matches!(foreign.insert(key), Err(Error::IntegerRange));
    assert_matches!(foreign.new_batch().push(key), Err(Error::IntegerRange));
}

#[test]
fn a_file_is_opened_only_with_a_known_key_type() {
    let [native, foreign] = [Format::Native, GUAVA]
        .map(|format| encode_filter(&build_filter(create_options(format), [1]).unwrap()));
    assert_matches!(
        DynFilter::from_bytes(&foreign, GUAVA, None),
        Err(Error::KeyTypeRequired(GUAVA))
    );
    assert_matches!(
        DynFilter::from_bytes(&native, Format::Native, Some(KeyType::Text)),
        Err(Error::WrongKeyType { .. })
    );
    assert_matches!(
        DynFilter::from_bytes(include_bytes!("../golden/bloom.pair.mbs"), Format::Native, None),
        Err(Error::UnsupportedKeyType(name)) if name == "(text, int)"
    );
}

#[test]
fn filters_of_different_formats_or_key_types_do_not_merge() {
    let int32 = BuildOptions {
        key_type: Some(KeyType::Int32),
        ..create_options(GUAVA)
    };
    let mut target = build_filter(create_options(GUAVA), [1]).unwrap();
    for (options, expected) in [
        (create_options(Format::Native), "format"),
        (int32, "key type"),
    ] {
        assert_matches!(
            target.merge(&build_filter(options, [2]).unwrap(), Merge::Union),
            Err(Error::Filter(Unlike { property, .. })) if property == expected
        );
    }
}

#[test]
fn a_mapped_filter_answers_queries_and_rejects_changes() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("filter");
    let owned = build_filter(BuildOptions::default(), [1]).unwrap();
    owned.save(&path).unwrap();
    // SAFETY: the file is private to this test, which does not write to it again.
    #[allow(unsafe_code)]
    let mut mapped = unsafe { DynFilter::map(&path, None) }.unwrap();
    assert!(mapped.contains(Key::Signed(1)).unwrap());
    for result in [
        mapped.check_insertable(),
        mapped.insert(Key::Signed(2)).map(drop),
        mapped
            .insert_at(&fill_batch(owned.new_batch(), [2]), 0)
            .map(drop),
        mapped.merge(&owned, Merge::Union),
        mapped.set_note("text"),
        mapped.clear(),
    ] {
        assert_matches!(result, Err(Error::Filter(Unsupported { .. })));
    }
    mapped.try_clone().unwrap().clear().unwrap();
}
