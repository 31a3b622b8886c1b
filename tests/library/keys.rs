//! Key types, and the errors and text that users see.

use std::assert_matches;

use maybeset::{
    AtomicBloom, BitArray, BlockedBloom, Bloom, Error, Filter, Key, KeyHasher, KeyType, Kind, Load,
    Lookup, Pair, Spec,
};

use crate::support::{build_each_kind, create_spec};

fn hash<K: Key + ?Sized>(key: K::Ref<'_>) -> u64 {
    K::hash(key, KeyHasher::new(5))
}

#[test]
fn integers_of_any_width_with_one_value_are_one_key() {
    let hundreds = [
        hash::<u8>(100),
        hash::<i16>(100),
        hash::<usize>(100),
        hash::<u128>(100),
    ];
    assert_eq!(hundreds, [hash::<u64>(100); 4]);
    assert_eq!(
        [hash::<i8>(-3), hash::<i32>(-3), hash::<i128>(-3)],
        [hash::<i64>(-3); 3]
    );
    assert_eq!(hash::<u128>(u64::MAX.into()), hash::<u64>(u64::MAX));
    assert_eq!(hash::<u128>(1 << 100), hash::<i128>(1 << 100));
    assert_ne!(hash::<i8>(-1), hash::<u8>(255));
    assert_ne!(hash::<u128>(1 << 64), hash::<u64>(0));
}

#[test]
fn text_and_bytes_are_one_key() {
    assert_eq!(hash::<str>("é"), hash::<[u8]>(&[0xc3, 0xa9]));
}

#[test]
fn a_pair_hash_depends_on_field_boundaries_and_order() {
    assert_ne!(
        hash::<Pair<str, str>>(("ab", "c")),
        hash::<Pair<str, str>>(("a", "bc"))
    );
    assert_ne!(
        hash::<Pair<u64, u64>>((1, 2)),
        hash::<Pair<u64, u64>>((2, 1))
    );
    assert_eq!(
        Pair::<u8, Pair<str, i64>>::TYPE.to_string(),
        "(int, (text, int))"
    );
}

#[test]
fn iterators_reach_the_batch_calls_through_a_trait_object() {
    let names = Vec::from_iter((0..3_000).map(|number| format!("user-{number}")));
    let mut filter = maybeset::new::<str>(Kind::Bloom, create_spec(3_000, 1e-9)).unwrap();
    filter.insert_all(&names[..2_500]).unwrap();
    let answers = filter.contains_each(names.clone());
    assert_eq!(answers.size_hint(), (3_000, Some(3_000)));
    assert!(
        answers.eq(names
            .into_iter()
            .zip((0..3_000).map(|number| number < 2_500)))
    );
}

#[test]
fn a_failed_insert_all_counts_keys_across_batches() {
    let mut filter = maybeset::new::<u64>(Kind::Cuckoo, create_spec(2_000, 0.01)).unwrap();
    let error = filter.insert_all(0..5_000).unwrap_err();
    assert!(error.inserted >= 2_000);
    assert_eq!(filter.stats().keys.get(), Some(error.inserted as u64));
}

#[test]
fn the_hash_count_can_be_set() {
    let filter = Bloom::<u64>::with_hashes(create_spec(1_000, 0.01), 3).unwrap();
    assert_eq!(filter.geometry().hashes(), 3);
    let error = Bloom::<u64>::with_hashes(create_spec(1_000, 0.01), 65).unwrap_err();
    assert!(error.to_string().contains("64"), "{error}");
}

#[test]
fn a_filter_too_large_for_memory_is_an_error() {
    let error = BitArray::<u64>::new(create_spec(1_000_000_000_000, 1e-6)).unwrap_err();
    assert_matches!(error, Error::OutOfMemory { bytes } if bytes > 1 << 56);
    for kind in Kind::ALL {
        assert!(maybeset::new::<u64>(kind, Spec::new(u64::MAX, 1e-3).unwrap()).is_err());
    }
}

#[test]
fn creating_an_empty_fuse_filter_is_an_error() {
    let error = maybeset::new::<u64>(Kind::Fuse, create_spec(10, 0.01)).unwrap_err();
    assert!(
        error.to_string().contains("all its keys at once"),
        "{error}"
    );
}

#[test]
fn debug_omits_the_table() {
    let atomic = AtomicBloom::<u64>::new(create_spec(10_000, 0.01)).unwrap();
    let texts = build_each_kind(10_000).map(|filter| format!("{filter:?}"));
    for text in texts.chain([format!("{atomic:?}")]) {
        assert!(text.len() < 250 && text.contains("key_type: int"), "{text}");
    }
}

#[test]
#[should_panic(expected = "3 keys need 3 results")]
fn contains_many_panics_on_a_length_mismatch() {
    let filter = BlockedBloom::<u64>::new(create_spec(10, 0.01)).unwrap();
    filter.contains_many(&[1, 2, 3], &mut [false; 2]);
}

#[test]
fn a_named_key_type_cannot_take_a_built_in_name() {
    const NAMES: [&str; 4] = ["text", "int", "(int, text)", "context"];
    struct Named<const INDEX: usize>;
    impl<const INDEX: usize> Key for Named<INDEX> {
        type Ref<'a> = u64;
        const TYPE: KeyType = KeyType::Named(NAMES[INDEX]);

        fn hash(key: u64, hasher: KeyHasher) -> u64 {
            hasher.int(!key)
        }
    }
    fn encode<K: Key + ?Sized>() -> Result<Vec<u8>, Error> {
        Bloom::<K>::new(create_spec(10, 0.01))?.to_bytes()
    }
    fn check_reserved<Custom: Key, BuiltIn: Key + ?Sized>() {
        assert_matches!(encode::<Custom>(), Err(Error::ReservedKeyType { .. }));
        let loaded = Bloom::<Custom>::from_bytes(&encode::<BuiltIn>().unwrap());
        assert_matches!(loaded, Err(Error::ReservedKeyType { .. }));
    }
    check_reserved::<Named<0>, str>();
    check_reserved::<Named<1>, u64>();
    check_reserved::<Named<2>, Pair<u64, str>>();
    check_reserved::<Pair<u64, Named<0>>, Pair<u64, str>>();
    Bloom::<Named<3>>::from_bytes(&encode::<Named<3>>().unwrap()).unwrap();
}
