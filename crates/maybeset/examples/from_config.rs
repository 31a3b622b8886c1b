//! Chooses a kind of filter from configuration, and uses it through the trait.
//!
//! `cargo run --example from_config -- kind=cuckoo capacity=50000 rate=0.001`

use std::error::Error;

use maybeset::{Filter, Kind, Lookup, Spec};

fn create_filter(settings: &[String]) -> Result<Box<dyn Filter<str>>, Box<dyn Error>> {
    let (mut kind, mut capacity, mut rate) = (Kind::Blocked, 10_000, 0.01);
    for setting in settings {
        match setting.split_once('=') {
            Some(("kind", name)) => kind = name.parse()?,
            Some(("capacity", keys)) => capacity = keys.parse()?,
            Some(("rate", value)) => rate = value.parse()?,
            _ => return Err(format!("`{setting}` is not kind=, capacity= or rate=").into()),
        }
    }
    Ok(maybeset::new(kind, Spec::new(capacity, rate)?)?)
}

/// Fills the filter and counts its false positives among as many non-members, whatever its kind.
fn measure_filter(settings: &[String]) -> Result<String, Box<dyn Error>> {
    let mut seen = create_filter(settings)?;
    let capacity = seen.stats().capacity;
    let users = || (0..capacity).map(|number| format!("user-{number}"));
    seen.insert_all(users())?;

    let found = seen.contains_each(users()).filter(|&(_, hit)| hit).count();
    let non_members = (0..capacity).map(|number| format!("non-member-{number}"));
    let false_positives = seen
        .contains_each(non_members)
        .filter(|&(_, hit)| hit)
        .count();
    let stats = seen.stats();
    Ok(format!(
        "{} in {} bytes: found {found} of {capacity} users, and {false_positives} non-members ({:.0} expected)",
        stats.kind,
        stats.bits / 8,
        stats.rate * capacity as f64,
    ))
}

fn main() -> std::process::ExitCode {
    let report = measure_filter(&Vec::from_iter(std::env::args().skip(1)));
    let report = report.inspect_err(|error| eprintln!("error: {error}"));
    report
        .map(|report| println!("{report}"))
        .map_or(2, |()| 0)
        .into()
}

#[test]
fn every_kind_that_inserts_can_be_configured() {
    for kind in Kind::ALL.into_iter().filter(|kind| kind.can_insert()) {
        let report = measure_filter(&[format!("kind={kind}"), "capacity=500".into()]).unwrap();
        assert!(
            report.starts_with(kind.name()) && report.contains("found 500 of 500"),
            "{report}"
        );
    }
    assert!(
        measure_filter(&["kind=blom".into()])
            .unwrap_err()
            .to_string()
            .contains("bloom")
    );
}
