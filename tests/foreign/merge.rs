//! Union and intersection.

use std::assert_matches;

use maybeset::{Error, Filter, Lookup};
use maybeset_foreign::{ForeignFilter, ForeignGeometry, Format, Options, Variant};

use crate::support::{create_filter, list_variants};

#[test]
fn filters_merge_where_their_own_system_merges_them() {
    for kind @ (format, _) in list_variants() {
        let build_filter = |keys| {
            let mut filter = create_filter::<u32>(kind, 1_500);
            filter.insert_all::<std::ops::Range<u32>>(keys).unwrap();
            filter
        };
        let (mut union, mut intersection, other) = (
            build_filter(0..1_000),
            build_filter(0..1_000),
            build_filter(500..1_500),
        );
        match union.union(&other) {
            Err(Error::Unsupported { .. }) => assert_eq!(format, Format::RedisBloom),
            result => assert_eq!(
                result.and(union.to_bytes()).unwrap(),
                build_filter(0..1_500).to_bytes().unwrap()
            ),
        }
        match intersection.intersect(&other) {
            Err(Error::Unsupported { .. }) => {
                assert_matches!(format, Format::Guava | Format::RedisBloom)
            }
            result => {
                result.unwrap();
                assert!((500..1_000).all(|key| intersection.contains(key)));
                assert!((0..500).filter(|&key| intersection.contains(key)).count() < 20);
            }
        }
    }
}

#[test]
fn incompatible_filters_are_rejected_with_the_differing_property() {
    let create = |format, bits, options| {
        let geometry = ForeignGeometry::for_bits(format, 100, bits, options).unwrap();
        ForeignFilter::<u32>::with_geometry(geometry).unwrap()
    };
    let v2 = Options::from(Variant::V2);
    for (difference, mut other) in [
        ("format", create(Format::SparkSql, 960, v2)),
        ("variant", create(Format::Spark, 960, Variant::V1.into())),
        ("size in bits", create(Format::Spark, 1_024, v2)),
        (
            "hashes per key",
            create(
                Format::Spark,
                960,
                Options {
                    hashes: Some(3),
                    ..v2
                },
            ),
        ),
        (
            "seed",
            create(Format::Spark, 960, Options { seed: 1, ..v2 }),
        ),
    ] {
        other.insert(1).unwrap();
        let mut target = create(Format::Spark, 960, v2);
        let error = target.union(&other).unwrap_err();
        assert_matches!(error, Error::Unlike { property, .. } if property == difference);
        assert_eq!(target.stats().keys.get(), Some(0));
    }
}
