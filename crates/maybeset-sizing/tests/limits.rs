//! Extreme and invalid input gives a valid result, or an error that names a valid value.

use maybeset_sizing::{
    BitArrayGeometry, BlockedGeometry, BloomGeometry, CuckooGeometry, Error, FuseGeometry,
    Geometry, Kind, MAX_BITS, Model, Request, ScalableGeometry, Spec, cuckoo_rate,
};

const COUNTS: [u64; 10] = [
    0,
    1,
    2,
    257,
    4_177_066_232,
    1 << 53,
    1 << 58,
    MAX_BITS,
    1 << 63,
    u64::MAX,
];

fn size_geometry(kind: Kind, keys: u64, rate: f64) -> Result<Geometry, Error> {
    Geometry::for_rate(kind, Spec::new(keys, rate)?)
}

fn check_valid(geometry: Geometry) {
    assert!((1..=MAX_BITS).contains(&geometry.bits()), "{geometry:?}");
    assert_eq!(geometry.rate_at(0), 0.0, "{geometry:?}");
    let mut previous = 0.0;
    for keys in COUNTS {
        let rate = geometry.rate_at(keys);
        assert!(
            (previous..=1.0).contains(&rate),
            "{geometry:?} at {keys}: {rate}"
        );
        previous = rate;
    }
}

#[track_caller]
fn check_message<T: std::fmt::Debug>(result: Result<T, Error>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn rates_out_of_range_are_rejected() {
    for rate in [0.0, 1.0, 2.0, -0.1, f64::NAN, f64::INFINITY] {
        check_message(
            Spec::new(10, rate),
            &format!("above 0 and below 1, not {rate:?}"),
        );
    }
}

#[test]
fn an_unattainable_rate_is_rejected_with_the_minimum_rate() {
    for (keys, kind) in [1, 500_000_000, 1 << 40]
        .into_iter()
        .flat_map(|n| Kind::ALL.map(|k| (n, k)))
    {
        let error = size_geometry(kind, keys, keys as f64 * 2e-21).unwrap_err();
        let (Error::BelowHashFloor { lowest, .. } | Error::BelowFingerprintFloor { lowest, .. }) =
            error
        else {
            panic!("{kind}: {error}");
        };
        assert!(size_geometry(kind, keys, lowest.next_down()).is_err());
        let shown = error
            .to_string()
            .rsplit(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        assert!((lowest..lowest * 1.011).contains(&shown), "{error}");
        // At the floor a bit array has 2^64 bits, whatever the key count.
        if kind != Kind::BitArray {
            assert!(size_geometry(kind, keys, lowest).unwrap().rate() <= lowest);
        }
    }
    check_message(
        size_geometry(Kind::Bloom, 500_000_000, 1e-12),
        "possible is 5.43e-11",
    );
}

#[test]
fn no_request_overflows() {
    for kind in Kind::ALL {
        for keys in COUNTS {
            for rate in [5e-324, 1e-300, 1e-18, 1e-3, 0.5, 0.99, 1f64.next_down()] {
                if let Ok(geometry) = size_geometry(kind, keys, rate) {
                    assert!(geometry.rate() <= rate, "{geometry:?}");
                    check_valid(geometry);
                }
            }
            for bits in COUNTS {
                if let Ok(geometry) = Geometry::for_bits(kind, keys, bits) {
                    assert!(geometry.bits() <= bits, "{geometry:?}");
                    check_valid(geometry);
                }
            }
        }
        assert!(size_geometry(kind, 4_177_066_232, 1e-3).unwrap().bits() > 10 * 4_177_066_232);
        assert!(size_geometry(kind, 4_177_066_232, 1e-300).is_err());
        assert!(size_geometry(kind, u64::MAX, 1e-3).is_err());
    }
}

#[test]
fn no_advice_overflows() {
    let counts = [None, Some(0), Some(300), Some(1 << 58), Some(u64::MAX)];
    for (keys, bits) in counts.into_iter().flat_map(|n| counts.map(|m| (n, m))) {
        for rate in [None, Some(1e-300), Some(0.999)] {
            for (hashes, initial_capacity) in [(None, None), (Some(64), Some(0))] {
                let request = Request {
                    keys,
                    rate,
                    bits,
                    hashes,
                    initial_capacity,
                    ..Request::default()
                };
                for candidate in request
                    .advise()
                    .iter()
                    .flat_map(|advice| advice.candidates())
                {
                    assert!(
                        candidate.bits() <= bits.unwrap_or(u64::MAX).min(MAX_BITS),
                        "{candidate:?}"
                    );
                    assert!(
                        candidate.overhead() > 0.0 && candidate.overhead().is_finite(),
                        "{candidate:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn no_stored_geometry_overflows() {
    for (keys, size) in COUNTS.into_iter().flat_map(|n| COUNTS.map(|m| (n, m))) {
        for shape in [0, 1, 8, 32, 64, u32::MAX] {
            let geometries = [
                BitArrayGeometry::new(keys, size).map(Geometry::from),
                BloomGeometry::new(keys, size, shape).map(Geometry::from),
                BlockedGeometry::new(keys, shape, size).map(Geometry::from),
                CuckooGeometry::new(keys, size, shape).map(Geometry::from),
                CuckooGeometry::for_fingerprint_bits(keys, shape).map(Geometry::from),
                FuseGeometry::new(keys, shape, size, shape).map(Geometry::from),
                FuseGeometry::for_fingerprint_bits(keys, shape).map(Geometry::from),
            ];
            geometries.into_iter().flatten().for_each(check_valid);
            assert!((0.0..=1.0).contains(&cuckoo_rate(keys, size, shape)));
        }
    }
}

#[test]
fn invalid_geometries_are_rejected_with_the_valid_range() {
    check_message(
        BitArrayGeometry::new(1, 0),
        "from 1 to 4,611,686,018,427,387,904, not 0",
    );
    check_message(BloomGeometry::new(1, MAX_BITS + 1, 1), "bit count");
    check_message(BloomGeometry::new(1, 100, 0), "from 1 to 64, not 0");
    check_message(BloomGeometry::new(1, 100, 65), "from 1 to 64, not 65");
    check_message(BlockedGeometry::new(1, 9, 1), "from 1 to 8, not 9");
    check_message(BlockedGeometry::new(1, 1, 0), "block count");
    check_message(CuckooGeometry::new(1, 8, 6), "from 7 to 32, not 6");
    check_message(CuckooGeometry::new(1, 9, 8), "even, not 9");
    check_message(CuckooGeometry::new(0, 0, 8), "from 2 to");
    check_message(CuckooGeometry::new(1000, 276, 8), "from 278 to");
    check_message(FuseGeometry::new(1, 12, 3, 8), "power of two, not 12");
    check_message(FuseGeometry::new(1, 1 << 19, 3, 8), "from 1 to 262,144");
    check_message(FuseGeometry::new(1, 4, 2, 8), "from 3 to");
    check_message(FuseGeometry::new(13, 4, 3, 8), "from 0 to 12, not 13");
    check_message(FuseGeometry::new(1, 4, 3, 33), "from 1 to 32, not 33");
    check_message(ScalableGeometry::new(1, 1.0), "below 1");
}

#[test]
fn cuckoo_fingerprints_widen_with_the_key_count() {
    let width = |keys| {
        size_geometry(Kind::Cuckoo, keys, 0.5)
            .unwrap()
            .fingerprint_bits()
    };
    let counts = [1_000_000_000, 1_000_000_001, 1_000_000_000_000];
    assert_eq!(counts.map(width), [7, 8, 9].map(Some));
    check_message(
        CuckooGeometry::for_fingerprint_bits(1_000_000_001, 7),
        "at least 8 bits",
    );
}

#[test]
fn too_few_bits_are_rejected_with_the_minimum_size() {
    for kind in Kind::ALL {
        let Err(Error::TooFewBits { needed, .. }) = Geometry::for_bits(kind, 5000, 0) else {
            panic!("{kind} fits in no bits");
        };
        assert!(Geometry::for_bits(kind, 5000, needed).is_ok());
        check_message(
            Geometry::for_bits(kind, 5000, needed - 1),
            &format!("; {} bit", maybeset_sizing::Grouped(needed)),
        );
    }
}

#[test]
fn capacities_of_zero_and_one_give_a_working_filter() {
    for kind in Kind::ALL {
        let [none, one] = [0, 1].map(|keys| size_geometry(kind, keys, 1e-5).unwrap());
        assert_eq!(none.bits(), one.bits());
        assert_eq!(none.rate_at(0), 0.0);
        assert!(none.rate_at(1) > 0.0 && none.rate_at(1) <= 1e-5);
    }
}

#[test]
fn size_never_grows_with_the_rate_except_on_dropping_to_one_section() {
    for kind in Kind::ALL {
        for keys in [3, 100, 100_000] {
            let rates = (0..400).rev().map(|step| 0.99 * 0.96f64.powi(step));
            let sized: Vec<_> = rates
                .map(|rate| size_geometry(kind, keys, rate).unwrap())
                .collect();
            for pair in sized.array_windows::<2>() {
                let drops_to_one = matches!(kind, Kind::Blocked | Kind::Scalable)
                    && (pair[0].cache_lines(), pair[1].cache_lines()) == (2, 1);
                assert!(pair[1].bits() <= pair[0].bits() || drops_to_one, "{pair:?}");
            }
        }
    }
}

#[test]
fn blocked_sizing_counts_the_uneven_load_that_the_closed_form_ignores() {
    let closed_form_bits = -8.0 * 100_000.0 / (1.0 - 1e-3f64.powf(1.0 / 8.0)).ln();
    let naive = BlockedGeometry::new(100_000, 1, (closed_form_bits / 256.0).ceil() as u64);
    assert!((0.0020..0.0022).contains(&naive.unwrap().rate()));
    assert!(
        (0.00099..=0.001).contains(&size_geometry(Kind::Blocked, 100_000, 1e-3).unwrap().rate())
    );
}

#[test]
fn more_bits_keep_lowering_a_blocked_rate() {
    let rates = [10, 20, 30, 50].map(|n| {
        BlockedGeometry::for_bits(10_000, n * 10_000)
            .unwrap()
            .rate()
    });
    assert!(rates.is_sorted_by(|a, b| *a > 50.0 * b), "{rates:?}");
}
