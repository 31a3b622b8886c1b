//! Sizing finds the true optimum, and its three directions invert each other.

use maybeset_sizing::{
    BitArrayGeometry, BlockedGeometry, BloomGeometry, CuckooGeometry, Error, FuseGeometry,
    Geometry, Kind, Model, Request, ScalableGeometry, Spec,
};

/// Returns key counts from 1 to a trillion, and rates from 0.97 to 1e-13, that clear the hash
/// floor.
fn list_specs() -> impl Iterator<Item = Spec> {
    let counts = (1..=12).chain((0..36).map(|step| (13.0 * 2.05f64.powi(step)) as u64));
    let rates = (0..30).map(|step| 0.97 * 0.36f64.powi(step));
    let rates = rates.chain([0.7, 0.5, 0.01, 1e-3, 0.999e-3]);
    counts
        .flat_map(move |keys| {
            rates
                .clone()
                .map(move |rate| Spec::new(keys, rate).unwrap())
        })
        .filter(|spec| spec.rate() > spec.capacity() as f64 / 2f64.powi(62))
}

fn collect_valid<M: Model>(all: impl Iterator<Item = Result<M, Error>>) -> Vec<M> {
    all.flatten().collect()
}

// For each shape, the largest geometry within a size.

fn list_bit_arrays(keys: u64, bits: u64) -> Vec<BitArrayGeometry> {
    collect_valid([BitArrayGeometry::new(keys, bits)].into_iter())
}

fn list_blooms(keys: u64, bits: u64) -> Vec<BloomGeometry> {
    collect_valid(
        (1..=BloomGeometry::MAX_HASHES).map(|hashes| BloomGeometry::new(keys, bits, hashes)),
    )
}

fn list_blocked(keys: u64, bits: u64) -> Vec<BlockedGeometry> {
    let split = |sections| BlockedGeometry::new(keys, sections, bits / 256 / u64::from(sections));
    let mut all = collect_valid((1..=BlockedGeometry::MAX_SECTIONS).map(split));
    all.retain(|blocked| blocked.sections() == 1 || blocked.rate() < 1e-3);
    all
}

fn list_cuckoos(keys: u64, bits: u64) -> Vec<CuckooGeometry> {
    collect_valid(
        (7..=32).map(|width| CuckooGeometry::new(keys, bits / 8 / u64::from(width) * 2, width)),
    )
}

fn list_fuses(keys: u64, bits: u64) -> Vec<FuseGeometry> {
    let mut all =
        collect_valid((1..=32).map(|width| FuseGeometry::for_fingerprint_bits(keys, width)));
    all.retain(|fuse| fuse.bits() <= bits);
    all
}

fn check_optimal<M: Model>(within: impl Fn(u64, u64) -> Vec<M>) {
    for spec in list_specs() {
        let (keys, rate) = (spec.capacity(), spec.rate());
        let sized = match M::for_rate(spec) {
            Ok(sized) => sized,
            Err(Error::BelowFingerprintFloor { .. }) if rate < 2f64.powi(-31) => continue,
            Err(Error::TooLarge { .. }) if keys as f64 / rate > 2f64.powi(61) => continue,
            Err(error) => panic!("{spec:?}: {error}"),
        };
        assert_eq!(sized.capacity(), keys);
        assert!(sized.rate() <= rate, "{spec:?}: {sized:?}");
        for smaller in within(keys, sized.bits() - 1) {
            let is_excluded = rate >= 1e-3
                && matches!(smaller.into(), Geometry::Blocked(geometry) if geometry.sections() > 1);
            assert!(
                smaller.rate() > rate || is_excluded,
                "{spec:?}: {smaller:?} beats {sized:?}"
            );
        }

        let bits = sized.bits() + sized.bits() / 7;
        let best = M::for_bits(keys, bits).unwrap();
        assert!(best.bits() <= bits || bits > maybeset_sizing::MAX_BITS);
        for other in within(keys, bits) {
            assert!(other.rate() >= best.rate(), "{other:?} beats {best:?}");
        }
    }
}

#[test]
fn bit_arrays_are_optimal() {
    check_optimal(list_bit_arrays);
}

#[test]
fn bloom_filters_are_optimal() {
    check_optimal(list_blooms);
}

#[test]
fn blocked_filters_are_optimal() {
    check_optimal(list_blocked);
}

#[test]
fn cuckoo_filters_are_optimal() {
    check_optimal(list_cuckoos);
}

#[test]
fn fuse_filters_are_optimal() {
    check_optimal(list_fuses);
}

#[test]
fn a_given_hash_count_gets_its_minimum_size() {
    for (spec, hashes) in list_specs().zip([2, 3, 8, 31, 64, 5].into_iter().cycle()) {
        let sized = BloomGeometry::for_rate_with_hashes(spec, hashes).unwrap();
        let smaller = BloomGeometry::new(spec.capacity(), sized.bits() - 1, hashes).unwrap();
        assert_eq!(sized.hashes(), hashes);
        assert!(sized.rate() <= spec.rate(), "{spec:?}: {sized}");
        assert!(smaller.rate() > spec.rate(), "{spec:?}: {sized}");
    }
}

#[test]
fn a_narrower_cuckoo_fingerprint_is_chosen_when_nearly_sufficient() {
    let cuckoo = CuckooGeometry::for_rate(Spec::new(1_000_000, 0.0072).unwrap()).unwrap();
    let full = |width| CuckooGeometry::for_fingerprint_bits(1_000_000, width).unwrap();
    assert!(full(10).rate() > 0.0072);
    assert_eq!(cuckoo.fingerprint_bits(), 10);
    assert!(cuckoo.bits() < full(11).bits());
}

#[test]
fn sizing_round_trips_the_rate_and_key_count() {
    for spec in list_specs().step_by(11) {
        let (keys, rate) = (spec.capacity(), spec.rate());
        for kind in Kind::ALL {
            let Ok(sized) = Geometry::for_rate(kind, spec) else {
                continue;
            };
            let best = Geometry::for_bits(kind, keys, sized.bits()).unwrap();
            assert!(best.bits() <= sized.bits(), "{spec:?}: {best:?}");
            assert!(best.rate() <= sized.rate(), "{spec:?}: {best:?}");

            let request = Request {
                rate: Some(rate),
                bits: Some(sized.bits()),
                ..Request::default()
            };
            let largest = request.solve(kind).unwrap();
            let max_keys = kind.capabilities().max_keys;
            assert!(
                largest.keys() >= keys.min(max_keys),
                "{spec:?}: {largest:?}"
            );
            assert!(largest.bits() <= sized.bits() && largest.rate() <= rate);
            let one_more = Geometry::for_rate(kind, Spec::new(largest.keys() + 1, rate).unwrap());
            assert!(
                largest.keys() == max_keys
                    || !one_more.is_ok_and(|geometry| geometry.bits() <= sized.bits()),
                "{largest:?}"
            );
        }
    }
}

#[test]
fn scalable_sizing_round_trips_the_ceiling() {
    for ceiling in [0.9, 0.1, 0.0067, 0.0066, 1e-5] {
        let sized = ScalableGeometry::new(1_000_000, ceiling).unwrap();
        let best = ScalableGeometry::for_bits(1_000_000, sized.bits()).unwrap();
        assert!(best.ceiling() <= ceiling && best.bits() <= sized.bits());
        let lower = ScalableGeometry::new(1_000_000, best.ceiling() * (1.0 - 1e-9)).unwrap();
        assert!(lower.bits() > sized.bits());
    }
}
