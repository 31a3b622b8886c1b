//! Geometries: each system's own sizes, and its limits.

use std::assert_matches;

use maybeset::{Filter, Lookup, Spec};
use maybeset_foreign::{ForeignError, ForeignFilter, ForeignGeometry, Format, Options, Variant};

use crate::support::{create_geometry, downcast_error, list_variants, read_fixture_lines};

#[test]
fn sizes_are_those_that_the_real_programs_chose() {
    for line in &read_fixture_lines("sizing.tsv")[1..] {
        let fields = Vec::from_iter(line.split('\t'));
        let kind = match fields[0] {
            "spark-4.3.0" => (Format::Spark, Variant::V2),
            "guava-33.6.0" => (Format::Guava, Variant::Mitz64),
            "redisbloom-8.8.0" => (Format::RedisBloom, Variant::Scaling),
            "redisbloom-8.8.0-nonscaling" => (Format::RedisBloom, Variant::NonScaling),
            // This release chose its hash count as Spark does.
            "guava-31.1" => (Format::Spark, Variant::V1),
            other => panic!("unknown program {other}"),
        };
        let geometry =
            create_geometry(kind, fields[1].parse().unwrap(), fields[2].parse().unwrap());
        assert_eq!(
            [geometry.bits().to_string(), geometry.hashes().to_string()],
            fields[3..],
            "{line}"
        );
    }
    let hadoop = create_geometry((Format::Hadoop, Variant::Murmur), 1_000, 0.01);
    assert_eq!((hadoop.bits(), hadoop.hashes()), (9_586, 7));
}

#[test]
fn spark_is_v1_unless_the_size_or_a_seed_needs_v2() {
    let variant = |bits, seed| {
        let options = Options {
            seed,
            ..Options::default()
        };
        ForeignGeometry::for_bits(Format::Spark, 1 << 28, bits, options)
            .unwrap()
            .variant()
    };
    assert_eq!(variant(1 << 31, 0), Variant::V1);
    assert_eq!(variant((1 << 31) + 1, 0), Variant::V2);
    assert_eq!(variant(1 << 30, -1), Variant::V2);
}

#[test]
fn parameters_outside_a_formats_limits_are_rejected() {
    let get_error = |format, keys, rate, options| {
        downcast_error(
            ForeignGeometry::for_rate(format, Spec::new(keys, rate).unwrap(), options).unwrap_err(),
        )
    };
    let defaults = Options::default();
    assert_eq!(
        get_error(Format::Hadoop, 300_000_000, 0.01, defaults).to_string(),
        "a hadoop filter's size in bits must be from 1 to 2,147,483,647, not 2,875,517,514"
    );
    for format in Format::ALL {
        assert_matches!(
            get_error(format, u64::MAX, 1e-3, defaults),
            ForeignError::OutOfRange { .. }
        );
        assert!(ForeignGeometry::for_bits(format, 1, 0, defaults).is_err());
        assert_eq!(
            get_error(
                format,
                9,
                0.1,
                Options {
                    seed: 1 << 32,
                    ..defaults
                }
            ),
            ForeignError::Seed(1 << 32)
        );
    }
    assert_matches!(
        get_error(Format::Guava, 1, 1e-100, defaults),
        ForeignError::OutOfRange {
            what: "hash count",
            ..
        }
    );
    assert_eq!(
        get_error(
            Format::Spark,
            9,
            0.1,
            Options {
                seed: 1,
                ..Variant::V1.into()
            }
        ),
        ForeignError::Seed(1)
    );
    assert_eq!(
        get_error(
            Format::RedisBloom,
            9,
            0.1,
            Options {
                hashes: Some(2),
                ..defaults
            }
        ),
        ForeignError::FixedHashes
    );
    assert_eq!(
        get_error(Format::Guava, 9, 0.1, Variant::V2.into()).to_string(),
        "a guava filter has no variant v2: use mitz64, mitz32"
    );
}

#[test]
fn extreme_sizes_make_filters_that_work_and_can_be_read_back() {
    for kind @ (format, variant) in list_variants() {
        let by_rate = [(0, 0.01), (1, 0.9), (3, 0.99), (2, 1e-70)]
            .map(|(keys, rate)| create_geometry(kind, keys, rate));
        let by_bits =
            [(0, 1), (1, 1 << 20), (1_000_000, 64), (1_000, 9_601)].map(|(keys, bits)| {
                ForeignGeometry::for_bits(format, keys, bits, variant.into()).unwrap()
            });
        for geometry in by_rate.into_iter().chain(by_bits) {
            let mut filter = ForeignFilter::<u8>::with_geometry(geometry).unwrap();
            filter.insert_many(&[7; 70]).unwrap();
            let copy =
                ForeignFilter::<u8>::from_bytes(format, &filter.to_bytes().unwrap()).unwrap();
            assert!(copy.contains_each([7; 70]).all(|(_, hit)| hit), "{copy:?}");
            assert!((0.0..=1.0).contains(&copy.stats().rate), "{copy:?}");
        }
    }
}

#[test]
fn names_round_trip_through_display_and_parse() {
    for (format, variant) in list_variants() {
        assert_eq!(format.to_string().parse(), Ok(format));
        assert_eq!(variant.to_string().parse(), Ok(variant));
    }
    assert_eq!(
        "orc".parse::<Format>().unwrap_err().to_string(),
        "`orc` is not a format: use hadoop, spark, spark-sql, guava, redisbloom"
    );
}

#[test]
fn capabilities_match_each_formats_behaviour() {
    for format in Format::ALL {
        let options = Options {
            expansion: 4,
            ..Options::default()
        };
        let geometry = ForeignGeometry::for_bits(format, 123, 6_400, options).unwrap();
        let filter = ForeignFilter::<i64>::with_geometry(geometry).unwrap();
        let bytes = filter.to_bytes().unwrap();
        let loaded = ForeignFilter::<i64>::from_bytes(format, &bytes).unwrap();
        assert_eq!(
            format.records_capacity(),
            loaded.stats().basis != maybeset::Basis::Inferred
        );
        assert_eq!(format.takes_expansion(), geometry.growth() == Some(4));
        assert_eq!(format.can_push_to_redis(), format == Format::RedisBloom);
        assert_eq!(
            Some(format.file_format()),
            Format::resembling(&bytes[..], bytes.len() as u64)
        );
    }
}

#[test]
fn a_copy_has_the_same_file_and_is_independent() {
    for kind in list_variants() {
        let mut filter =
            ForeignFilter::<i64>::with_geometry(create_geometry(kind, 100, 0.01)).unwrap();
        // A scaling chain grows to three links.
        filter
            .insert_all(0..if kind.1 == Variant::Scaling { 500 } else { 50 })
            .unwrap();
        let (bytes, copy) = (filter.to_bytes().unwrap(), filter.try_to_owned().unwrap());
        filter.clear();
        assert_eq!(copy.to_bytes().unwrap(), bytes);
        assert!((0..50).all(|key| copy.contains(key) && !filter.contains(key)));
    }
}

#[test]
fn saving_does_not_make_a_full_filter_overfull() {
    for format in [Format::Hadoop, Format::Spark, Format::Guava] {
        let spec = Spec::new(100_000, 0.01).unwrap();
        let geometry = ForeignGeometry::for_rate(format, spec, Options::default()).unwrap();
        let mut filter = ForeignFilter::<i64>::with_geometry(geometry).unwrap();
        filter.insert_all(0..100_000).unwrap();
        let bytes = filter.to_bytes().unwrap();
        let mut loaded = ForeignFilter::<i64>::from_bytes(format, &bytes).unwrap();
        assert!(!loaded.stats().is_overfull(), "{format}");
        loaded.insert_all(100_000..200_000).unwrap();
        assert!(loaded.stats().is_overfull(), "{format}");
    }
}

#[test]
fn a_chain_stops_growing_when_its_rate_underflows() {
    let options = Options {
        expansion: 1,
        ..Options::default()
    };
    let spec = Spec::new(1, 0.01).unwrap();
    let geometry = ForeignGeometry::for_rate(Format::RedisBloom, spec, options).unwrap();
    let mut filter = ForeignFilter::<i64>::with_geometry(geometry).unwrap();
    let error = filter.insert_all(0..20_000).unwrap_err();
    assert!(error.cause.to_string().contains("cannot grow"), "{error}");
}
