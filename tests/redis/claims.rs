//! Choosing the first unseen candidate.

use std::{assert_matches, thread};

use maybeset::{Bloom, Filter};
use maybeset_redis::{Claim, Connection, RedisFilters};

use crate::{server::Server, support::*};

#[allow(dead_code)]
#[path = "../../crates/maybeset-redis/examples/ad_placement.rs"]
mod ad_placement;

#[test]
fn claims_match_a_local_filter() {
    let server = Server::start(&[]);
    let (mut connection, mut random) = (server.connect(), fastrand::Rng::with_seed(1));
    // The middle size is fetched only after a few batches have claimed nothing.
    for capacity in [1_000, 20_000, 5_000_000] {
        let (filters, name) = (create_filters(capacity), capacity.to_string());
        let mut filter = filters.at(&mut connection, &name);
        let mut reference = Bloom::<u64>::new(create_spec(capacity)).unwrap();
        for _ in 0..600 {
            let count = random.choice([0, 1, 4, 5, 30, 400]).unwrap();
            let candidates = Vec::from_iter((0..count).map(|_| random.u64(..250)));
            let expected = (candidates.iter()).find(|&&ad| reference.insert(ad).unwrap());
            let claim = filter.claim_first(&candidates).unwrap();
            assert_eq!(claim, expected.map_or(Claim::AllSeen, Claim::Claimed));
        }
    }
}

#[test]
fn a_thousand_candidates_for_a_small_filter_take_two_round_trips() {
    let server = Server::start(&[]);
    let filters = create_filters(1_000);
    let seen = Vec::from_iter(0..999);
    filters
        .at(&mut server.connect(), "f")
        .insert_many(&seen)
        .unwrap();
    for expected in [Claim::Claimed(999), Claim::AllSeen] {
        let mut connection = instrument_connection(server.connect(), |_| ());
        let claim = filters.at(&mut connection, "f").claim_first(0..1_000_u64);
        assert_eq!((claim.unwrap(), connection.round_trip_count), (expected, 2));
    }
}

#[test]
fn overfull_is_distinguished_from_all_seen() {
    let server = Server::start(&[]);
    let (mut connection, filters) = (server.connect(), create_filters(100));
    let mut filter = filters.at(&mut connection, "f");
    filter.insert_many(&Vec::from_iter(0..100)).unwrap();
    assert_eq!(filter.claim_first(0..100_u64).unwrap(), Claim::AllSeen);
    for keys in [300, 30_000] {
        filter.insert_many(&Vec::from_iter(0..keys)).unwrap();
        let claim = filter.claim_first(0..100_u64).unwrap();
        assert_matches!(claim, Claim::Overfull(stats) if stats.rate > 0.3);
    }
}

/// Runs four clients that claim from one list until it is exhausted, and checks that each candidate
/// is claimed once.
pub(super) fn race_clients(connect: impl Fn() -> Connection + Sync, filters: &RedisFilters<u64>) {
    let name = format!("race:{}", filters.geometry().capacity());
    let client = || {
        let mut connection = connect();
        let mut filter = filters.at(&mut connection, &name);
        Vec::from_iter(std::iter::from_fn(|| {
            filter.claim_first(0..300_u64).unwrap().claimed()
        }))
    };
    let mut claimed = thread::scope(|scope| {
        let clients = [(); 4].map(|()| scope.spawn(client));
        clients.map(|client| client.join().unwrap()).concat()
    });
    claimed.sort_unstable();
    let mut reference = Bloom::<u64>::new(create_spec(filters.geometry().capacity())).unwrap();
    assert_eq!(
        claimed,
        Vec::from_iter((0..300).filter(|&ad| reference.insert(ad).unwrap()))
    );
}

#[test]
fn racing_clients_never_get_the_same_candidate() {
    let server = Server::start(&[]);
    for filters in CAPACITIES.map(create_filters) {
        race_clients(|| server.connect(), &filters);
    }
}

#[test]
fn candidates_inserted_after_the_fetch_are_skipped() {
    let server = Server::start(&[]);
    let filters = create_filters(1_000);
    let mut connection = instrument_connection(server.connect(), |request_index| {
        if request_index == 1 {
            let taken = Vec::from_iter(0..50);
            filters
                .at(&mut server.connect(), "f")
                .insert_many(&taken)
                .unwrap();
        }
    });
    let claim = filters.at(&mut connection, "f").claim_first(0..100_u64);
    assert_eq!(claim.unwrap(), Claim::Claimed(50));
}

#[test]
fn the_example_passes_its_audit_and_chooses_the_same_ads_on_redis() {
    let server = Server::start(&[]);
    assert!(
        ad_placement::run_simulation(None, 5_000)
            .unwrap()
            .is_passing()
    );
    let on_redis = ad_placement::run_simulation(Some(&server.url()), 20).unwrap();
    assert_eq!(on_redis, ad_placement::run_simulation(None, 20).unwrap());
}
