//! How much memory the library takes, counted by an allocator that only this test binary has.
#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    assert_matches,
    cell::Cell,
};

use maybeset::{
    AnyFilter, Bloom, DistinctHashes, Error, Filter, FilterBuilder, FilterOptions, Fuse, KeyHasher,
    Kind, Load, Lookup, Spec,
};
use maybeset_foreign::{ForeignFilter, Format};
use xxhash_rust::xxh3::xxh3_64;

thread_local! {
    /// The bytes that this thread has allocated, and their peak.
    static USAGE: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
    /// The bytes that this thread may hold before its allocations fail.
    static LIMIT: Cell<isize> = const { Cell::new(isize::MAX) };
}

struct CountingAllocator;

fn record_allocation(change: isize) {
    let (allocated, peak) = USAGE.get();
    USAGE.set((allocated + change, peak.max(allocated + change)));
}

// SAFETY: every call fails or goes to the system allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if USAGE.get().0.saturating_add_unsigned(layout.size()) > LIMIT.get() {
            return std::ptr::null_mut();
        }
        record_allocation(layout.size() as isize);
        // SAFETY: the caller keeps this function's contract, which is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record_allocation(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Returns the peak allocation of `work` in bytes, and its result.
fn measure_peak<R>(work: impl FnOnce() -> R) -> (u64, R) {
    USAGE.set((0, 0));
    let result = work();
    (USAGE.get().1 as u64, result)
}

#[test]
fn filling_a_filter_takes_its_table_and_a_bounded_scratch() {
    let keys = Vec::from_iter(0..2_000_000);
    for kind in Kind::ALL.into_iter().filter(|kind| kind.can_insert()) {
        let (bytes, filter) = measure_peak(|| {
            let mut filter =
                maybeset::new::<u64>(kind, Spec::new(2_000_000, 0.01).unwrap()).unwrap();
            filter.insert_many(&keys).unwrap();
            filter
        });
        let table = filter.stats().bits / 8;
        assert!(
            USAGE.get().0 as u64 <= table + 1_000,
            "{kind} keeps more than its table"
        );
        assert!(
            bytes <= table + 100_000,
            "{kind} took {bytes} bytes for a table of {table}"
        );
    }
}

#[test]
fn building_a_fuse_filter_takes_at_most_24_bytes_per_key() {
    for len in [0, 10, 1_000, 3_000, 10_000, 11_500, 100_000, 1_000_000] {
        let keys = Vec::from_iter(0..len);
        let unknown_length = || Fuse::<u64>::from_items(keys.iter().filter(|_| true), 0.01);
        let builds = [
            measure_peak(|| Fuse::<u64>::from_keys(&keys, 0.01)),
            measure_peak(unknown_length),
        ];
        for (bytes, filter) in builds {
            let scratch = bytes - filter.unwrap().stats().bits / 8;
            assert!(
                scratch <= 24 * len + 20_000,
                "{len} keys took {scratch} bytes"
            );
        }
    }
}

#[test]
fn distinct_hashes_take_at_most_10_bytes_each_however_often_they_repeat() {
    for (len, repeat_count) in [(1, 2_000_000), (1_000, 2_000), (6_000_000, 2)] {
        let hashes = Vec::from_iter((0..len).map(|key| KeyHasher::default().int(key)));
        let (bytes, count) = measure_peak(|| {
            let mut distinct = DistinctHashes::default();
            (0..repeat_count).try_for_each(|_| distinct.insert_many(&hashes))?;
            distinct.count()
        });
        assert_eq!(count.unwrap(), len);
        assert!(bytes <= 10 * len + 6_000_000, "{len} took {bytes} bytes");
    }
}

#[test]
fn a_build_under_any_memory_limit_succeeds_or_returns_an_error() {
    let keys = Vec::from_iter(0..150_000);
    for kind in Kind::ALL {
        let build_with_limit = |limit| {
            USAGE.set((0, 0));
            LIMIT.set(limit);
            let options = FilterOptions {
                kind,
                rate: Some(0.005),
                ..FilterOptions::default()
            };
            let result = FilterBuilder::<u64>::new(options).and_then(|mut builder| {
                builder.insert_many(&keys)?;
                builder.build()
            });
            LIMIT.set(isize::MAX);
            result
        };
        let mut limit = 0;
        while let Err(error) = build_with_limit(limit) {
            assert_matches!(error, Error::OutOfMemory { .. });
            limit += 300_000;
        }
        assert!((1_200_000..9_000_000).contains(&limit), "{kind}: {limit}");
    }
}

#[test]
fn a_view_copies_nothing() {
    let file = Bloom::<u64>::new(Spec::new(1_000_000, 0.01).unwrap())
        .unwrap()
        .to_bytes()
        .unwrap();
    let (bytes, view) = measure_peak(|| Bloom::<u64>::view(&file));
    assert!(view.is_ok() && bytes < 1_000, "{bytes}");
}

#[test]
fn a_bad_header_is_rejected_before_any_large_allocation() {
    let file = Bloom::<u64>::new(Spec::new(4_000_000, 0.01).unwrap())
        .unwrap()
        .to_bytes()
        .unwrap();
    let mut oversized = file[..1_000].to_vec();
    oversized[48..56].copy_from_slice(&(17u64 << 33).to_le_bytes());
    let checksum = xxh3_64(&oversized[..120]);
    oversized[120..128].copy_from_slice(&checksum.to_le_bytes());

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("filter");
    for bad in [&oversized[..], &file[..file.len() - 1]] {
        std::fs::write(&path, bad).unwrap();
        for (bytes, result) in [
            measure_peak(|| AnyFilter::<u64>::load(&path)),
            measure_peak(|| AnyFilter::from_bytes(bad)),
        ] {
            assert!(
                matches!(result, Err(Error::Truncated { .. })) && bytes < 2_000,
                "{bytes}"
            );
        }
    }
    let (bytes, result) = measure_peak(|| AnyFilter::<u64>::read_from(&oversized[..]));
    assert!(
        matches!(result, Err(Error::Truncated { .. })) && bytes < 1_100_000,
        "{bytes}"
    );
    let (bytes, result) = measure_peak(|| AnyFilter::<str>::read_from(&file[..]));
    assert!(
        matches!(result, Err(Error::WrongKeyType { .. })) && bytes < 2_000,
        "{bytes}"
    );
}

#[test]
fn a_foreign_header_is_rejected_before_any_large_allocation() {
    let max_size = i32::MAX.to_be_bytes();
    let redis = [1u64 << 33, 1 << 36].map(u64::to_le_bytes);
    for (format, offset, size) in [
        (Format::Hadoop, 9, &max_size[..]),
        (Format::Spark, 8, &max_size),
        (Format::Guava, 2, &max_size),
        (Format::RedisBloom, 20, redis.as_flattened()),
    ] {
        let filter = ForeignFilter::<u64>::new(format, Spec::new(100, 0.01).unwrap()).unwrap();
        let mut oversized = filter.to_bytes().unwrap();
        oversized[offset..][..size.len()].copy_from_slice(size);
        for ((bytes, result), limit) in [
            (
                measure_peak(|| ForeignFilter::<u64>::from_bytes(format, &oversized)),
                2_000,
            ),
            (
                measure_peak(|| ForeignFilter::read_from(format, &oversized[..])),
                1_100_000,
            ),
        ] {
            assert_matches!(result, Err(Error::Truncated { .. }));
            assert!(bytes < limit, "{format} took {bytes} bytes");
        }
    }
}
