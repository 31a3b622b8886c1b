//! The capacity check of builds, inserts and unions.

use std::assert_matches;

use maybeset::{CapacityMonitor, Error::Overfull, Kind};
use maybeset_dynamic::{BuildOptions, DynFilter, Error, Format, Key, Merge};

use crate::support::{build_filter, encode_filter, fill_batch, list_options};

/// Returns the options, with a capacity of 1,000, of each filter that does not grow.
fn list_bounded_options() -> impl Iterator<Item = BuildOptions> {
    list_options()
        .map(|options| BuildOptions {
            capacity: Some(1_000),
            ..options
        })
        .filter(|options| !build_filter(options.clone(), []).unwrap().info().grows())
}

#[test]
fn a_build_counts_distinct_keys_against_its_capacity() {
    for options in list_bounded_options() {
        build_filter(options.clone(), (0..20_000).map(|index| index % 1_000)).unwrap();
        assert_matches!(
            build_filter(options, 0..1_500),
            Err(Error::Filter(Overfull { stats })) if stats.capacity == 1_000
        );
    }
}

#[test]
fn polling_reports_overfilling_soon_after_the_capacity() {
    for options in
        list_bounded_options().filter(|options| options.kind.is_none_or(Kind::can_insert))
    {
        let built = build_filter(options, 0..900).unwrap();
        let loaded = DynFilter::from_bytes(
            &encode_filter(&built),
            built.format(),
            Some(built.key_type()),
        )
        .unwrap();
        // A file that records no capacity has a margin of 1.5 times.
        let loaded_limit = if loaded.info().capacity().is_some() {
            1_300
        } else {
            1_900
        };
        for (mut filter, limit) in [
            (built.try_clone().unwrap(), 1_300),
            (built, 1_300),
            (loaded, loaded_limit),
        ] {
            let last_key = (900..limit).find(|&number| {
                filter.insert(Key::Signed(number)).unwrap();
                filter.poll_capacity().is_err()
            });
            assert_matches!(last_key, Some(1_000..), "{filter:?}");
            assert!(filter.contains(Key::Signed(last_key.unwrap())).unwrap());
            assert_matches!(filter.check_capacity(), Err(Error::Filter(Overfull { .. })));
            filter.clear().unwrap();
            filter.check_capacity().unwrap();
            filter
                .insert_batch(&fill_batch(
                    filter.new_batch(),
                    0..last_key.unwrap() as i64 + 1,
                ))
                .unwrap();
            assert_matches!(filter.check_capacity(), Err(Error::Filter(Overfull { .. })));
        }
    }
}

#[test]
fn a_batch_and_a_union_are_checked() {
    for options in list_bounded_options().filter(|options| options.kind.is_none_or(Kind::can_merge))
    {
        let [mut batched, mut merged, other] =
            [0..900, 0..900, 900..1_800].map(|keys| build_filter(options.clone(), keys).unwrap());
        batched
            .insert_batch(&fill_batch(batched.new_batch(), 900..1_800))
            .unwrap();
        merged.merge(&other, Merge::Union).unwrap();
        for mut filter in [batched, merged] {
            assert_matches!(filter.check_capacity(), Err(Error::Filter(Overfull { .. })));
        }
    }
}

#[test]
fn a_foreign_table_that_saturates_below_its_capacity_is_overfull() {
    let options = BuildOptions {
        format: Format::Foreign(maybeset_foreign::Format::Guava),
        capacity: Some(10_000),
        bits: Some(64),
        ..BuildOptions::default()
    };
    assert_matches!(
        build_filter(options, 0..2_000),
        Err(Error::Filter(Overfull { .. }))
    );
}

#[test]
fn the_monitor_of_an_empty_filter_reads_no_table_until_the_capacity_is_exceeded() {
    let mut monitor = CapacityMonitor::for_empty_filter(1_000);
    monitor.record_inserts(1_000);
    assert!(!monitor.is_check_due());
    monitor.check(|| panic!("the table was read")).unwrap();
    monitor.record_inserts(1);
    assert!(monitor.is_check_due());
}
