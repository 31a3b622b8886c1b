//! Detection of a file's format from its content.

use std::fs;

use maybeset::{Filter, Lookup, testing::SampleKey};
use maybeset_foreign::{ForeignFilter, ForeignGeometry, Format, Options, Variant};

use crate::support::{create_geometry, list_variants, read_fixture};

fn detect_format(bytes: &[u8]) -> Option<Format> {
    Format::resembling(bytes, bytes.len() as u64)
}

#[test]
fn every_complete_file_is_detected_and_no_truncated_or_padded_file_is() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("part-00000");
    for kind @ (format, variant) in list_variants() {
        let expected = match format {
            Format::SparkSql => Format::Spark,
            other => other,
        };
        let by_rate = [(0, 0.5), (1, 1e-70), (1_000, 0.01), (100_000, 0.001)]
            .map(|(capacity, rate)| create_geometry(kind, capacity, rate));
        let by_bits = [(1, 1), (1, 1 << 20), (1_000_000, 64)].map(|(capacity, bits)| {
            ForeignGeometry::for_bits(format, capacity, bits, variant.into()).unwrap()
        });
        for geometry in by_rate.into_iter().chain(by_bits) {
            let mut filter = ForeignFilter::<i64>::with_geometry(geometry).unwrap();
            for key_count in [0, 1] {
                filter.insert_all(0..key_count).unwrap();
                let bytes = filter.to_bytes().unwrap();
                fs::write(&path, &bytes).unwrap();
                assert_eq!(Format::resembling_file(&path), Some(expected), "{filter:?}");
                assert_eq!(detect_format(&bytes[..bytes.len() - 1]), None);
                assert_eq!(detect_format(&[&bytes[..], b"\n"].concat()), None);
            }
        }
    }
}

#[test]
fn the_longest_redisbloom_header_is_detected() {
    let options = Options {
        expansion: 1,
        ..Variant::Scaling.into()
    };
    // The first link's rate is above 0.9, which can be halved 1,074 times.
    let geometry = ForeignGeometry::for_bits(Format::RedisBloom, 5, 1, options).unwrap();
    let mut filter = ForeignFilter::<i64>::with_geometry(geometry).unwrap();
    filter.insert_all(0..100_000).unwrap_err();
    let bytes = filter.to_bytes().unwrap();
    assert_eq!(bytes[8..12], 1_075u32.to_le_bytes());
    assert_eq!(detect_format(&bytes), Some(Format::RedisBloom));
}

#[test]
fn data_files_of_any_length_are_not_detected() {
    let text = read_fixture("keys/strings.txt");
    let random = Vec::from_iter((1..1_000).flat_map(|id| u64::sample(id).to_le_bytes()));
    let utf16 = |encode: fn(u16) -> [u8; 2]| {
        Vec::from_iter("alice\nbob\n".repeat(200).encode_utf16().flat_map(encode))
    };
    let with_magic = |magic: &[u8]| [magic, &random].concat();
    for (name, bytes) in [
        ("text", text),
        ("integers", read_fixture("keys/longs.txt")),
        ("CSV", b"event,user\n1,alice\n".repeat(200)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("gzip", with_magic(b"\x1f\x8b\x08\0\0\0\0\0\0\x03")),
        ("Parquet", with_magic(b"PAR1\x15\x04\x15")),
        (
            "SequenceFile",
            with_magic(b"SEQ\x06\x19org.apache.hadoop.io.Text"),
        ),
        ("zeros", vec![0; 4_000]),
        ("ones", vec![0xff; 4_000]),
        ("BE longs", (0..500).flat_map(u64::to_be_bytes).collect()),
        ("LE longs", (1..500).flat_map(u64::to_le_bytes).collect()),
        ("LE ints", (1..1_000).flat_map(u32::to_le_bytes).collect()),
        ("random", random.clone()),
    ] {
        for length in 0..=bytes.len().min(4_000) {
            assert_eq!(
                detect_format(&bytes[..length]),
                None,
                "{name}, {length} bytes"
            );
        }
    }
}

#[test]
fn a_directory_or_a_missing_file_is_not_detected() {
    let directory = tempfile::tempdir().unwrap();
    assert_eq!(Format::resembling_file(&directory), None);
    assert_eq!(
        Format::resembling_file(directory.path().join("missing")),
        None
    );
}
