//! Helpers for the test modules.

use maybeset::{AnyFilter, AsKey, Filter, FuseBuilder, Geometry, Key, Kind, Lookup, Spec};

pub(crate) fn create_spec(capacity: u64, rate: f64) -> Spec {
    Spec::new(capacity, rate).unwrap()
}

pub(crate) fn size_geometry(kind: Kind, capacity: u64, rate: f64) -> Geometry {
    Geometry::for_rate(kind, create_spec(capacity, rate)).unwrap()
}

/// Builds a filter of any kind that holds `items`.
pub(crate) fn build_sized<K: Key + ?Sized>(
    geometry: Geometry,
    seed: u64,
    items: impl IntoIterator<Item: AsKey<K>>,
) -> AnyFilter<K> {
    if let Geometry::Fuse(fuse) = geometry {
        let mut builder = FuseBuilder::new(seed);
        builder.insert_all(items).unwrap();
        return builder
            .build_with_fingerprint_bits(fuse.fingerprint_bits())
            .unwrap()
            .into();
    }
    let mut filter = AnyFilter::with_geometry(geometry, seed).unwrap();
    filter.as_filter().unwrap().insert_all(items).unwrap();
    filter
}

/// Builds one filter of each kind that holds `0..keys`. The scalable one has grown.
pub(crate) fn build_each_kind(keys: u64) -> impl Iterator<Item = AnyFilter<u64>> {
    Kind::ALL.into_iter().map(move |kind| {
        let capacity = if kind.can_grow() { keys / 5 } else { keys };
        build_sized(size_geometry(kind, capacity, 0.05), 7, 0..keys)
    })
}

pub(crate) fn count_hits<K: Key + ?Sized>(
    filter: &impl Lookup<K>,
    items: impl IntoIterator<Item: AsKey<K>>,
) -> u64 {
    filter.contains_each(items).filter(|&(_, hit)| hit).count() as u64
}

pub(crate) fn contains_all(filter: &impl Lookup<u64>, keys: std::ops::Range<u64>) -> bool {
    filter.contains_each(keys).all(|(_, hit)| hit)
}

/// Panics unless `hits` of `probes` is within 2% and 4.5 standard deviations of the rate
/// `predicted`, which a correct filter misses about once in 100,000 seeds.
#[track_caller]
pub(crate) fn assert_agrees(hits: u64, probes: u64, predicted: f64, what: impl std::fmt::Display) {
    let expected = predicted * probes as f64;
    let allowed = 0.02 * expected + 4.5 * (expected * (1.0 - predicted)).sqrt() + 1.0;
    assert!(
        (hits as f64 - expected).abs() <= allowed,
        "{what}: {hits} false positives in {probes} probes, against {expected:.0} predicted"
    );
}
