//! Recommendations, skipped kinds, and the errors for infeasible requests.

use std::assert_matches;

use maybeset_sizing::{Error, Kind, Need, Reason, Request, min_bits_per_key, min_rate};

fn create_request(keys: u64, rate: f64) -> Request<'static> {
    Request {
        keys: Some(keys),
        rate: Some(rate),
        ..Request::default()
    }
}

fn create_default_request() -> Request<'static> {
    create_request(1_000_000, 0.01)
}

#[track_caller]
fn check(request: Request<'_>, kind: Kind, reason: Reason) {
    let advice = request.advise().unwrap();
    assert_eq!(
        (advice.recommended().kind(), advice.reason()),
        (kind, reason)
    );
}

#[track_caller]
fn check_fastest(request: Request<'_>) {
    let advice = request.advise().unwrap();
    assert_eq!(advice.recommended().kind(), Kind::Blocked);
    assert_matches!(advice.reason(), Reason::Fastest { .. });
}

#[test]
fn the_reason_states_the_memory_overhead_of_blocked() {
    for (keys, rate, price) in [
        (1, 0.01, "for 31 bytes more than bloom"),
        (1_000_000, 0.01, "for 10% more memory than bloom"),
        (10_000_000, 0.001, "for 23% more memory than cuckoo"),
    ] {
        let reason = create_request(keys, rate)
            .advise()
            .unwrap()
            .reason()
            .to_string();
        assert!(reason.ends_with(price), "{reason}");
    }
}

#[test]
fn the_size_that_an_error_suggests_is_accepted() {
    for kind in Kind::ALL {
        let mut rejected_count = 0;
        for keys in [1, 1000, 1_000_000] {
            for bits in [0, 1, 100, 256, 10_000] {
                let within = |bits| Request {
                    keys: Some(keys),
                    bits: Some(bits),
                    ..Request::default()
                };
                match within(bits).solve(kind) {
                    Ok(candidate) => assert!(candidate.bits() <= bits, "{candidate:?}"),
                    Err(Error::TooFewBits { needed, .. } | Error::Saturated { needed, .. }) => {
                        assert!(needed > bits, "{kind}: {needed} bits are not more");
                        within(needed).solve(kind).unwrap();
                        rejected_count += 1;
                    }
                    Err(error) => panic!("{kind}: {error}"),
                }
            }
        }
        assert!(rejected_count >= 9, "{kind}: {rejected_count} rejected");
    }
}

#[test]
fn no_candidate_has_more_keys_than_its_kind_is_built_from() {
    const FUSE_LIMIT: u64 = 3_500_000_000;
    let (keys, rate, bits) = (Some(10_000_000_000), Some(0.01), Some(1 << 37));
    for (keys, rate, bits) in [(keys, rate, None), (keys, None, bits), (None, rate, bits)] {
        let request = Request {
            keys,
            rate,
            bits,
            fixed_set: true,
            ..Request::default()
        };
        assert_ne!(request.advise().unwrap().recommended().kind(), Kind::Fuse);
        let fuse = request.solve(Kind::Fuse);
        match keys {
            Some(_) => assert_matches!(
                fuse,
                Err(Error::TooManyKeys {
                    limit: FUSE_LIMIT,
                    ..
                })
            ),
            None => assert_eq!(fuse.unwrap().keys(), FUSE_LIMIT),
        }
    }
    assert!(create_request(FUSE_LIMIT, 0.01).solve(Kind::Fuse).is_ok());
}

#[test]
fn blocked_is_the_default_unless_it_is_much_larger() {
    for keys in [0, 10, 1_000_000, 1_000_000_000_000] {
        check_fastest(create_request(keys, 0.01));
    }
    let advice = create_request(1_000_000, 1e-6).advise().unwrap();
    assert_eq!(advice.recommended().kind(), Kind::Cuckoo);
    assert!(advice.reason().to_string().contains("30% more memory"));
}

#[test]
fn needs_select_the_kind() {
    let needing = |needs| Request {
        needs,
        ..create_default_request()
    };
    check(
        needing(&[Need::Delete]),
        Kind::Cuckoo,
        Reason::Needed(Need::Delete),
    );
    check(
        needing(&[Need::Grow]),
        Kind::Scalable,
        Reason::Needed(Need::Grow),
    );
    check_fastest(needing(&[Need::Merge, Need::Merge]));

    let advice = needing(&[Need::Merge]).advise().unwrap();
    let skipped: Vec<_> = advice.skipped().map(|(kind, _)| kind).collect();
    assert_eq!(skipped, [Kind::Cuckoo, Kind::Fuse, Kind::Scalable]);
    assert_eq!(advice.candidates().count(), 3);
}

#[test]
fn fuse_is_recommended_only_for_a_fixed_set_that_it_makes_smaller() {
    let fixed = |request| Request {
        fixed_set: true,
        ..request
    };
    check(
        fixed(create_default_request()),
        Kind::Fuse,
        Reason::FixedSet,
    );
    check_fastest(fixed(create_request(100, 0.01)));
    let merging = Request {
        needs: &[Need::Merge],
        ..create_default_request()
    };
    check_fastest(fixed(merging));
}

#[test]
fn bit_array_and_fuse_are_recommended_only_without_an_alternative() {
    let among = |kinds| Request {
        kinds,
        ..create_request(1000, 0.9)
    };
    check(
        among(&[Kind::BitArray]),
        Kind::BitArray,
        Reason::OnlyAskedFor,
    );
    check(among(&[Kind::Fuse]), Kind::Fuse, Reason::OnlyAskedFor);
    let three = among(&[Kind::BitArray, Kind::Fuse, Kind::Cuckoo]);
    check(three, Kind::Cuckoo, Reason::OnlyChoice);
    assert_eq!(three.advise().unwrap().candidates().count(), 3);
}

#[test]
fn a_request_with_a_memory_limit_optimizes_the_rate_or_key_count() {
    let bits = Some(10_000_000);
    check(
        Request {
            bits,
            rate: None,
            ..create_default_request()
        },
        Kind::Bloom,
        Reason::LowestRate,
    );
    check(
        Request {
            bits,
            keys: None,
            ..create_default_request()
        },
        Kind::Bloom,
        Reason::MostKeys,
    );
    check(
        Request {
            bits,
            ..create_default_request()
        },
        Kind::Bloom,
        Reason::OnlyChoice,
    );
    let bits = Some(11_000_000);
    check_fastest(Request {
        bits,
        ..create_default_request()
    });
    let kinds = &[Kind::Bloom, Kind::Cuckoo];
    check(
        Request {
            kinds,
            ..create_default_request()
        },
        Kind::Bloom,
        Reason::Smallest,
    );
}

#[test]
fn an_infeasible_request_reports_the_nearest_feasible_value() {
    let message = |request: Request<'_>| request.advise().unwrap_err().to_string();

    // A fuse filter would fit, but the set is not fixed.
    let tight = Request {
        bits: Some(9_000_000),
        ..create_default_request()
    };
    assert!(message(tight).ends_with("9,592,957 bits (1,199,120 bytes) would be enough"));
    assert!(
        Request {
            bits: Some(9_592_957),
            ..tight
        }
        .advise()
        .is_ok()
    );

    let below_floor = Request {
        fixed_set: true,
        ..create_request(500_000_000, 1e-12)
    };
    assert!(message(below_floor).ends_with("possible is 5.43e-11"));

    let saturated = Request {
        rate: None,
        bits: Some(1000),
        ..create_default_request()
    };
    assert!(message(saturated).contains("50% needs 1,442,696 bits"));

    let both = Request {
        needs: &[Need::Delete, Need::Grow],
        ..create_default_request()
    };
    assert!(message(both).contains("both delete (cuckoo) and grow (scalable)"));

    let unsupported = Request {
        needs: &[Need::Delete],
        kinds: &[Kind::Bloom],
        ..create_default_request()
    };
    assert_eq!(
        message(unsupported),
        "a bloom filter cannot delete; kinds that can: cuckoo"
    );

    assert_eq!(
        Request {
            rate: None,
            ..create_default_request()
        }
        .advise(),
        Err(Error::Underspecified)
    );
    assert!(
        message(Request {
            hashes: Some(0),
            ..create_default_request()
        })
        .contains("from 1 to 64")
    );
}

#[test]
fn hash_count_and_initial_capacity_apply_to_every_unknown() {
    let given = Request {
        hashes: Some(3),
        initial_capacity: Some(1000),
        ..create_default_request()
    };
    for kind in [Kind::Bloom, Kind::Scalable] {
        let sized = given.solve(kind).unwrap();
        assert!(sized.bits() > create_default_request().solve(kind).unwrap().bits());
        let bits = Some(sized.bits());
        for request in [
            Request {
                bits,
                rate: None,
                ..given
            },
            Request {
                bits,
                keys: None,
                ..given
            },
        ] {
            let solved = request.solve(kind).unwrap();
            assert!(
                solved.keys() >= 1_000_000 && solved.rate() <= 0.01,
                "{solved:?}"
            );
            assert!(solved.bits() <= sized.bits());
            match kind {
                Kind::Bloom => assert_eq!(solved.geometry().hashes(), Some(3)),
                _ => assert_eq!(solved.geometry().capacity(), 1000),
            }
        }
    }
    assert!(given.solve(Kind::Scalable).unwrap().cache_lines() >= 10);
}

#[test]
fn a_scalable_filter_that_cannot_grow_far_enough_is_skipped() {
    let request = Request {
        initial_capacity: Some(1),
        ..create_request(1_000_000_000, 1e-9)
    };
    assert_matches!(
        request.solve(Kind::Scalable),
        Err(Error::BelowHashFloor { .. })
    );
}

#[test]
fn overhead_is_measured_from_the_lower_bound() {
    assert_eq!(
        (min_bits_per_key(1.0 / 256.0), min_rate(8.0)),
        (8.0, 1.0 / 256.0)
    );
    let bloom = create_request(1_000_000, 1.0 / 128.0)
        .solve(Kind::Bloom)
        .unwrap();
    assert!((bloom.overhead() - (std::f64::consts::LOG2_E - 1.0)).abs() < 1e-5);
}
