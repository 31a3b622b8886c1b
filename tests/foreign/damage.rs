//! Files that are truncated, padded, mislabelled or corrupt.

use std::assert_matches;

use maybeset::{Bloom, Error, Filter, Lookup, Spec};
use maybeset_foreign::{ForeignError, ForeignFilter, Format};

use crate::support::{create_filter, downcast_error, list_variants, read_fixture};

fn decode(format: Format, bytes: &[u8]) -> Result<ForeignFilter<i64>, Error> {
    ForeignFilter::from_bytes(format, bytes)
}

fn list_files() -> impl Iterator<Item = (Format, Vec<u8>)> {
    let written =
        list_variants().map(|kind| (kind.0, create_filter::<i64>(kind, 100).to_bytes().unwrap()));
    written.chain([(
        Format::RedisBloom,
        read_fixture("redisbloom/scaled-longs.bin"),
    )])
}

fn patch_fixture(name: &str, offset: usize, patch: &[u8]) -> Vec<u8> {
    let mut bytes = read_fixture(&format!("{name}-longs.bin"));
    bytes[offset..][..patch.len()].copy_from_slice(patch);
    bytes
}

#[test]
fn a_truncated_file_is_rejected_with_its_actual_length() {
    for (format, bytes) in list_files() {
        for prefix in (0..bytes.len()).map(|len| &bytes[..len]) {
            for opened in [
                decode(format, prefix),
                ForeignFilter::read_from(format, prefix),
            ] {
                let is_truncated = matches!(opened, Err(Error::Truncated { needed, found }) if found == prefix.len() as u64 && needed > found);
                assert!(is_truncated, "{format} at {}: {opened:?}", prefix.len());
            }
        }
    }
}

#[test]
fn trailing_bytes_are_an_error_in_a_file_and_are_not_consumed_from_a_stream() {
    for (format, mut bytes) in list_files() {
        bytes.push(7);
        assert_matches!(decode(format, &bytes), Err(Error::Damaged { .. }));
        let mut stream = &bytes[..];
        ForeignFilter::<i64>::read_from(format, &mut stream).unwrap();
        assert_eq!(stream, [7]);
    }
}

/// Allocating the table first would return `OutOfMemory` instead.
#[test]
fn a_header_that_specifies_petabytes_is_a_truncated_file() {
    let sizes = [1u64 << 49, 1 << 52].map(u64::to_le_bytes);
    let redis = patch_fixture("redisbloom/single", 20, sizes.as_flattened());
    let guava = patch_fixture("guava/mitz64", 2, &i32::MAX.to_be_bytes());
    for (format, bytes) in [(Format::RedisBloom, redis), (Format::Guava, guava)] {
        for opened in [
            decode(format, &bytes),
            ForeignFilter::read_from(format, &bytes[..]),
        ] {
            assert_matches!(opened, Err(Error::Truncated { .. }));
        }
    }
}

#[test]
fn errors_name_the_invalid_field() {
    let (zero, most, negative) = ([0; 4], i32::MAX.to_be_bytes(), (-5i32).to_be_bytes());
    let cases: [(&str, usize, &[u8], &str); 17] = [
        (
            "hadoop/murmur",
            4,
            &most,
            "hash count must be from 1 to 16,384, not 2,147,483,647",
        ),
        ("hadoop/murmur", 8, &[2], "hash type would be 2"),
        (
            "hadoop/murmur",
            9,
            &negative,
            "size in bits must be from 1 to 2,147,483,647, not -5",
        ),
        ("spark/v1", 0, &[0, 0, 0, 3], "version would be 3"),
        ("spark/v1", 4, &zero, "hash count"),
        ("spark/v2", 12, &zero, "size in bits"),
        ("guava/mitz64", 0, &[2], "strategy would be 2"),
        ("guava/mitz64", 1, &[0], "hash count"),
        ("redisbloom/single", 0, &[1], "not the sum"),
        ("redisbloom/single", 8, &[0xff; 4], "link count"),
        ("redisbloom/single", 12, &[1], "legacy kind (a 32-bit hash)"),
        ("redisbloom/single", 12, &[7], "legacy"),
        ("redisbloom/single", 12, &[21], "flags"),
        ("redisbloom/single", 16, &zero, "expansion"),
        ("redisbloom/single", 60, &[9], "do not follow"),
        ("redisbloom/single", 68, &[1], "do not follow"),
        (
            "redisbloom/single",
            72,
            &[14],
            "legacy kind (sized to a power of two)",
        ),
    ];
    for (name, offset, patch, expected) in cases {
        let format = name.split('/').next().unwrap().parse().unwrap();
        let message = decode(format, &patch_fixture(name, offset, patch))
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{name} at {offset}: {message}");
    }
}

/// There is no checksum, so a bit flip may be undetected. A filter that loads must still work.
#[test]
fn any_bit_of_a_header_flipped_gives_an_error_or_a_working_filter() {
    let keys = Vec::from_iter(0..70);
    for (format, mut bytes) in list_files() {
        for bit in 0..8 * if format == Format::RedisBloom {
            126
        } else {
            16
        } {
            bytes[bit / 8] ^= 1 << (bit % 8);
            if let Ok(mut filter) = decode(format, &bytes) {
                let accepted = filter
                    .insert_many(&keys)
                    .map_or_else(|error| error.inserted, |()| keys.len());
                assert!(filter.contains_each(&keys[..accepted]).all(|(_, hit)| hit));
            }
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

#[test]
fn a_file_opens_only_as_its_own_format() {
    let file_format = |format| {
        if format == Format::SparkSql {
            Format::Spark
        } else {
            format
        }
    };
    for (format, bytes) in list_files() {
        for other in Format::ALL {
            assert_eq!(
                decode(other, &bytes).is_ok(),
                file_format(other) == file_format(format),
                "{format} as {other}"
            );
        }
    }
    let native = Bloom::<i64>::new(Spec::new(100, 0.01).unwrap())
        .unwrap()
        .to_bytes()
        .unwrap();
    assert_eq!(Format::resembling(&native[..], native.len() as u64), None);
    for format in Format::ALL {
        let error = downcast_error(decode(format, &native).unwrap_err());
        assert_matches!(error, ForeignError::NotThisFormat { .. });
    }
}
