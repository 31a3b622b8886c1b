//! Totals what members spent, from a long history of everyone's events.
//!
//! Workers share one small filter of the members and drop the events that certainly do not
//! belong. The exact join then sees only the few totals that are left.
//!
//! `cargo run --release --example history_scan`

use std::{
    collections::{HashMap, HashSet},
    thread,
};

use maybeset::{BlockedBloom, Error, Filter, Lookup, Spec};

struct Event {
    user: u64,
    cents: u64,
}

type Totals = HashMap<u64, u64>;

fn sum_by_user(amounts: impl IntoIterator<Item = (u64, u64)>) -> Totals {
    let mut totals = Totals::new();
    for (user, cents) in amounts {
        *totals.entry(user).or_default() += cents;
    }
    totals
}

/// Returns one worker's totals, for members and for the false positives among everyone else.
fn scan(events: &[Event], members: &BlockedBloom<u64>) -> Totals {
    let answers = members.contains_each(events.iter().map(|event| event.user));
    let kept = events
        .iter()
        .zip(answers)
        .filter(|&(_, (_, maybe_member))| maybe_member);
    sum_by_user(kept.map(|(event, _)| (event.user, event.cents)))
}

fn main() -> Result<(), Error> {
    let members: HashSet<u64> = (0..1_000_000).step_by(50).collect();
    let event = |number: u64| Event {
        user: number * 7_919 % 1_000_000,
        cents: number % 997,
    };
    let events = Vec::from_iter((0..3_000_000).map(event));

    let mut filter = BlockedBloom::new(Spec::new(members.len() as u64, 0.01)?)?;
    filter.insert_all(&members)?;

    let mut totals = thread::scope(|scope| {
        let parts = events.chunks(events.len().div_ceil(4));
        let workers = Vec::from_iter(parts.map(|part| scope.spawn(|| scan(part, &filter))));
        sum_by_user(
            workers
                .into_iter()
                .flat_map(|worker| worker.join().expect("a worker panicked")),
        )
    });
    let candidates = totals.len();
    totals.retain(|user, _| members.contains(user));

    let of_members = events.iter().filter(|event| members.contains(&event.user));
    assert_eq!(
        totals,
        sum_by_user(of_members.map(|event| (event.user, event.cents)))
    );
    println!(
        "a filter of {} bytes cut {} events to {candidates} totals; the join dropped {} of them",
        filter.stats().bits / 8,
        events.len(),
        candidates - totals.len(),
    );
    Ok(())
}

#[test]
fn the_scan_equals_the_plain_computation() {
    main().unwrap();
}
