//! The library's property suite, on every format.

use maybeset::{
    AsKey, Filter, Key, KeyHasher, KeyType, Lookup,
    testing::{self, SampleKey},
};
use maybeset_foreign::{ForeignFilter, ForeignGeometry, ForeignKey, Format, KeyValue, Options};

use crate::support::list_variants;

/// Text that is never empty, since the suite allows no rejection below capacity.
struct NonEmptyText;

impl Key for NonEmptyText {
    type Ref<'a> = &'a str;
    const TYPE: KeyType = KeyType::Text;

    fn hash(key: &str, hasher: KeyHasher) -> u64 {
        str::hash(key, hasher)
    }
}

impl ForeignKey for NonEmptyText {
    fn value<'a>(key: Self::Ref<'a>) -> KeyValue<'a> {
        str::value(key)
    }
}

impl AsKey<NonEmptyText> for String {
    fn as_key(&self) -> &str {
        self
    }
}

impl SampleKey for NonEmptyText {
    type Owned = String;

    fn sample(id: u64) -> String {
        str::sample(id + 1)
    }
}

fn check_properties<K: ForeignKey + SampleKey + ?Sized>(predicate: fn(Format) -> bool) {
    for (format, variant) in list_variants().filter(|&(format, _)| predicate(format)) {
        testing::check_filter(|spec| {
            let geometry = ForeignGeometry::for_rate(format, spec, variant.into()).unwrap();
            ForeignFilter::<K>::with_geometry(geometry).unwrap()
        });
    }
}

#[test]
fn every_format_satisfies_the_properties_for_integers() {
    check_properties::<i64>(|_| true);
}

#[test]
fn every_format_satisfies_the_properties_for_text() {
    check_properties::<str>(|format| format != Format::Hadoop);
    check_properties::<NonEmptyText>(|format| format == Format::Hadoop);
}

#[test]
fn batches_match_single_key_results_with_thousands_of_hashes() {
    let options = Options {
        hashes: Some(4_103),
        ..Options::default()
    };
    for format in [Format::Hadoop, Format::Spark] {
        let geometry = ForeignGeometry::for_bits(format, 50, 30_000, options).unwrap();
        let mut filter = ForeignFilter::<i64>::with_geometry(geometry).unwrap();
        filter.insert_all(0..50).unwrap();
        let (keys, hits): (Vec<_>, Vec<_>) = filter.contains_each(0..300).unzip();
        assert!(
            keys.into_iter()
                .map(|key| filter.contains(key))
                .eq(hits.clone())
        );
        assert!(!hits[..50].contains(&false) && hits[50..].contains(&false));
    }
}
