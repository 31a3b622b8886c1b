//! Predicted rates against measured ones.

use std::{io::Write, ops::Range};

use maybeset::{Filter, Lookup, Spec};
use maybeset_foreign::{ForeignFilter, ForeignGeometry, Format, Options, Variant};

use crate::support::{create_geometry, list_variants};

/// Calls `action` with batches of the keys `user-N`.
fn for_each_text_batch(ids: Range<u64>, mut action: impl FnMut(&[&[u8]])) {
    let mut keys = vec![Vec::new(); (ids.end - ids.start).min(4_096) as usize];
    for start in ids.clone().step_by(4_096) {
        let written = keys.iter_mut().zip(start..ids.end).map(|(key, id)| {
            key.clear();
            write!(key, "user-{id}").unwrap();
            &key[..]
        });
        action(&Vec::from_iter(written));
    }
}

/// Counts the hits of `probes` absent keys in each of `builds` filters of `keys` keys.
fn count_hits(geometry: ForeignGeometry, keys: u64, builds: u64, probes: u64, text: bool) -> usize {
    let (mut total, mut results) = (0, [false; 4_096]);
    for first in (0..builds).map(|build| build * (keys + probes)) {
        let (members, absent) = (first..first + keys, first + keys..first + keys + probes);
        if text {
            let mut filter = ForeignFilter::<[u8]>::with_geometry(geometry).unwrap();
            for_each_text_batch(members, |keys| filter.insert_many(keys).unwrap());
            for_each_text_batch(absent, |keys| {
                filter.contains_many(keys, &mut results[..keys.len()]);
                total += results[..keys.len()].iter().filter(|&&hit| hit).count();
            });
        } else {
            let mut filter = ForeignFilter::<u64>::with_geometry(geometry).unwrap();
            filter.insert_all(members).unwrap();
            total += filter.contains_each(absent).filter(|&(_, hit)| hit).count();
        }
    }
    total
}

/// Returns the accuracy that `rate_at` documents.
fn get_tolerance(geometry: ForeignGeometry, text: bool) -> f64 {
    let has_uneven_hash = geometry.variant() == Variant::Mitz32 && !text && geometry.bits() < 900;
    if has_uneven_hash { 0.15 } else { 0.02 }
}

/// Returns a report if the measured rate differs from the prediction by more than the model's
/// accuracy plus 4.5 standard deviations.
fn check_prediction(
    geometry: ForeignGeometry,
    keys: u64,
    expected_hits: f64,
    text: bool,
) -> Option<String> {
    let predicted = geometry.rate_at(keys);
    let probes = (expected_hits / predicted) as u64;
    // Small filters differ from one another, so each gets few probes.
    let builds = (probes / 10).div_ceil(keys.max(20)).min(20_000);
    let builds = if keys > 1_000_000 { 1 } else { builds };
    let ratio = count_hits(geometry, keys, builds, probes / builds, text) as f64
        / (predicted * (probes / builds * builds) as f64);
    let report = format!(
        "{} ({geometry}), {keys} keys, text {text}: {ratio:.3} times {predicted:.3e}",
        geometry.format()
    );
    println!("{report}");
    ((ratio - 1.0).abs() > get_tolerance(geometry, text) + 4.5 / expected_hits.sqrt())
        .then_some(report)
}

fn check_rates(sizes: &[(u64, f64)], expected_hits: f64, text: bool) {
    let cases = list_variants().flat_map(|kind| {
        sizes
            .iter()
            .map(move |&(keys, rate)| (create_geometry(kind, keys, rate), keys))
    });
    let failures = Vec::from_iter(
        cases.filter_map(|(geometry, keys)| check_prediction(geometry, keys, expected_hits, text)),
    );
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn ordinary_and_tiny_filters_of_integers_give_the_predicted_rate() {
    check_rates(
        &[
            (50_000, 0.01),
            (100, 0.01),
            (10, 0.001),
            (5, 0.01),
            (2, 0.3),
        ],
        20_000.0,
        false,
    );
}

#[test]
fn ordinary_and_tiny_filters_of_text_give_the_predicted_rate() {
    check_rates(&[(50_000, 0.03), (20, 0.01)], 20_000.0, true);
}

#[test]
fn low_rates_are_limited_by_double_hashing_as_predicted() {
    check_rates(&[(100, 1e-4)], 3_000.0, false);
}

#[test]
fn a_few_keys_with_many_hashes_give_the_predicted_rate() {
    let is_double_hashed = |&(format, _): &_| format != Format::Hadoop;
    for kind in list_variants().filter(is_double_hashed) {
        for keys in [1, 7] {
            let geometry = create_geometry(kind, keys, 1e-6);
            assert_eq!(check_prediction(geometry, keys, 5_000.0, false), None);
        }
    }
}

#[test]
fn a_chain_that_has_grown_gives_the_predicted_rate() {
    for rate in [0.01, 0.2] {
        let chain = create_geometry((Format::RedisBloom, Variant::Scaling), 500, rate);
        assert_eq!(check_prediction(chain, 6_000, 20_000.0, false), None);
    }
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn filters_of_billions_of_bits_give_the_predicted_rate() {
    check_rates(&[(150_000_000, 0.01)], 100_000.0, false);
    check_rates(&[(60_000_000, 0.01)], 100_000.0, true);
}

/// With one hash, the non-uniform index matters at a low fill, and so with few keys.
#[test]
fn a_32_bit_index_is_non_uniform_as_predicted() {
    for (format, variant, bits) in [
        (Format::Hadoop, Variant::Murmur, 3 << 29),
        (Format::Spark, Variant::V1, 3 << 30),
    ] {
        let (keys, options) = (
            4_000_000,
            Options {
                hashes: Some(1),
                ..variant.into()
            },
        );
        let geometry = ForeignGeometry::for_bits(format, keys, bits, options).unwrap();
        assert!(geometry.rate() > 1.1 * keys as f64 / bits as f64);
        assert_eq!(check_prediction(geometry, keys, 20_000.0, true), None);
    }
}

#[test]
fn stats_give_the_count_and_rate_of_the_present_fill() {
    for kind in list_variants() {
        let geometry = create_geometry(kind, 100_000, 0.01);
        let mut filter = ForeignFilter::<u64>::with_geometry(geometry).unwrap();
        filter.insert_all(0..80_000).unwrap();
        let stats = filter.stats();
        assert!(
            stats.keys.get().unwrap().abs_diff(80_000) < 400,
            "{stats:?}"
        );
        assert!(
            (stats.rate / geometry.rate_at(80_000) - 1.0).abs() < 0.03,
            "{stats:?}"
        );
    }
}

#[test]
fn a_shortfall_gives_the_actual_rate_and_its_cause() {
    let shortfall = |format, keys, rate| {
        let spec = Spec::new(keys, rate).unwrap();
        let geometry = ForeignGeometry::for_rate(format, spec, Options::default()).unwrap();
        geometry
            .shortfall(spec)
            .map(|shortfall| shortfall.to_string())
    };
    for format in Format::ALL {
        assert_eq!(shortfall(format, 1_000_000, 0.01), None);
    }
    for (format, keys, rate, expected) in [
        (
            Format::Hadoop,
            150_000_000,
            0.01,
            "for 150,000,000 keys, not the 1% asked for: its 32-bit hash",
        ),
        (Format::Spark, 150_000_000, 0.01, "as v2's does"),
        (
            Format::Guava,
            1_000,
            1e-7,
            "not the 1e-7 asked for: double hashing",
        ),
        (Format::Hadoop, 2, 0.01, "size and hash count"),
    ] {
        let message = shortfall(format, keys, rate).unwrap();
        assert!(message.contains(expected), "{message}");
    }
}
