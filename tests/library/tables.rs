//! Every `unsafe` path, on the sizes where an overrun would show. `cargo xtask memcheck` runs these
//! under Valgrind.

use maybeset::{
    AnyFilter, AtomicBloom, Filter, Kind, Load, Lookup,
    raw::{Cpu, Table},
};

use crate::support::{build_sized, contains_all, create_spec, size_geometry};

/// Around a word, a cache line, a page and a huge page.
const LENGTHS: [u64; 11] = [0, 1, 7, 9, 63, 64, 65, 4_095, 4_097, 2 << 20, (4 << 20) + 1];

/// Around the shortest batch, a group and a chunk.
const KEYS: [u64; 9] = [0, 1, 3, 39, 41, 63, 65, 131, 2_049];

#[test]
fn a_table_of_any_length_is_zeroed_aligned_and_writable_to_its_end() {
    for length in LENGTHS {
        let mut table = Table::zeroed(length).unwrap();
        assert!(table.bytes().as_ptr().addr().is_multiple_of(64));
        assert!(table.bytes() == vec![0; length as usize]);
        table.bytes_mut().fill(0xa5);
        let copy = Table::borrowed(table.bytes()).try_to_owned().unwrap();
        drop(table);
        assert!(copy.bytes() == vec![0xa5; length as usize]);
    }
}

#[test]
fn every_kind_stays_within_a_view_that_ends_where_its_memory_does() {
    for kind in Kind::ALL {
        for (keys, rate) in KEYS
            .into_iter()
            .flat_map(|keys| [(keys, 0.3), (keys, 1e-3)])
        {
            let filter = build_sized::<u64>(size_geometry(kind, keys, rate), keys, 0..keys);
            let probes = Vec::from_iter(0..2 * keys + 200);
            let expected = Vec::from_iter(probes.iter().map(|&key| filter.contains(key)));
            // An owned table has padding that would hide a short overrun. This has none.
            let misaligned = [&[0][..], &filter.to_bytes().unwrap()].concat();
            let misaligned = misaligned.into_boxed_slice();
            for cpu in Cpu::available() {
                let view = AnyFilter::<u64>::view(&misaligned[1..])
                    .unwrap()
                    .on_cpu(cpu);
                let mut hits = vec![false; probes.len()];
                view.contains_many(&probes, &mut hits);
                assert_eq!(hits, expected, "{kind}, {keys} keys, {}", cpu.name());
                assert!((0..keys).all(|key| view.contains(key)));
                assert_eq!(view.stats(), filter.stats());
            }
        }
    }
}

#[test]
fn a_table_is_intact_after_being_streamed_or_mapped() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("filter.mbs");
    for kind in Kind::ALL {
        for keys in [0, 1, 131] {
            let filter = build_sized::<u64>(size_geometry(kind, keys, 0.01), 0, 0..keys);
            filter.save(&path).unwrap();
            let streamed = AnyFilter::<u64>::read_from(&filter.to_bytes().unwrap()[..]).unwrap();
            #[allow(unsafe_code)]
            // SAFETY: the file is only ever replaced, and in a directory of this test's own.
            let mapped = unsafe { AnyFilter::<u64>::map(&path) }.unwrap();
            assert!(contains_all(&streamed, 0..keys) && contains_all(&mapped, 0..keys));
        }
    }
}

#[test]
fn a_table_is_intact_after_being_shared_between_threads() {
    for keys in KEYS {
        let mut shared = AtomicBloom::<u64>::new(create_spec(keys, 1e-5)).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| AtomicBloom::insert_all(&shared, 0..keys / 2));
            AtomicBloom::insert_all(&shared, keys / 2..keys);
        });
        assert!(contains_all(&shared, 0..keys));
        assert!(contains_all(&shared.snapshot().unwrap(), 0..keys));
        shared.clear();
        assert!(!shared.contains(0));
    }
}
