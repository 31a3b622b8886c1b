//! The Rust peers, each given our hash where it takes one, through its fastest calls.

use std::hash::Hasher;

use maybeset::sizing::{BlockedGeometry, Model};

use super::{Built, Contender, Role, initial_capacity, peer_slots};
use crate::{
    grid::{Case, Family},
    keys::BenchKey,
};

pub(super) fn all<T: BenchKey>(case: Case) -> Vec<Contender<T>> {
    let peer = |name, build: fn(Case, &[T]) -> Built<T>| {
        Contender::new(name, Role::Peer, move |keys| build(case, keys))
    };
    // Eight-bit fingerprints miss 1%, but count as doing it. They cannot do 0.01%.
    let eight_bits = case.rate >= 0.01;
    match case.family {
        Family::Bloom => vec![peer("fastbloom", fastbloom)],
        Family::Atomic => vec![peer("fastbloom", atomic_fastbloom)],
        Family::Blocked => vec![sbbf(case)],
        Family::Scalable => vec![peer("growable-bloom-filter", growable)],
        Family::Fuse if eight_bits => vec![peer("xorf", xorf::<T, xorf::BinaryFuse8>)],
        Family::Fuse => vec![peer("xorf", xorf::<T, xorf::BinaryFuse16>)],
        Family::Cuckoo => {
            let mut peers = vec![
                peer("qfilter", qfilter),
                peer("atomic-cuckoo-filter", atomic_cuckoo),
            ];
            peers.extend(eight_bits.then(|| peer("cuckoofilter", cuckoofilter)));
            peers
        }
    }
}

fn fastbloom<T: BenchKey>(case: Case, keys: &[T]) -> Built<T> {
    let mut filter = fastbloom::BloomFilter::with_false_pos(case.rate).expected_items(case.keys);
    for key in keys {
        filter.insert_hash(key.native_hash());
    }
    Built::from_single_key(filter.num_bits() as u64, move |key: T| {
        filter.contains_hash(key.native_hash())
    })
}

fn atomic_fastbloom<T: BenchKey>(case: Case, keys: &[T]) -> Built<T> {
    let filter = fastbloom::AtomicBloomFilter::with_false_pos(case.rate).expected_items(case.keys);
    for key in keys {
        filter.insert_hash(key.native_hash());
    }
    Built::from_single_key(filter.num_bits() as u64, move |key: T| {
        filter.contains_hash(key.native_hash())
    })
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine {
    _bytes: [u8; 64],
}

/// sbbf-rs leaves sizing to its caller. It gets the fewest blocks that meet the rate, untimed.
#[allow(unsafe_code)]
fn sbbf<T: BenchKey>(case: Case) -> Contender<T> {
    let meets = |&blocks: &u64| {
        BlockedGeometry::new(case.keys as u64, 1, blocks).is_ok_and(|one| one.rate() <= case.rate)
    };
    let sizes = std::iter::successors(Some(1), |blocks| Some(blocks + 1 + blocks / 1000));
    let blocks = sizes
        .into_iter()
        .find(meets)
        .expect("some size meets the rate") as usize;
    Contender::new("sbbf-rs", Role::Peer, move |keys: &[T]| {
        let calls = sbbf_rs::FilterFn::new();
        let mut table = vec![CacheLine { _bytes: [0; 64] }; blocks.div_ceil(2)];
        let start = table.as_mut_ptr().cast();
        for key in keys {
            // SAFETY: the table is aligned to 64 bytes and holds `blocks` blocks, at least one.
            unsafe { calls.insert(start, blocks, key.native_hash()) };
        }
        Built::from_single_key(256 * blocks as u64, move |key: T| {
            // SAFETY: as above.
            unsafe { calls.contains(table.as_ptr().cast(), blocks, key.native_hash()) }
        })
    })
}

/// Passes a finished hash through, and spreads a fingerprint with one multiply.
#[derive(Default)]
pub struct Prehashed(u64);

impl Hasher for Prehashed {
    #[inline(always)]
    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    #[inline(always)]
    fn write_usize(&mut self, fingerprint: usize) {
        self.0 = (fingerprint as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    }

    #[inline(always)]
    fn write(&mut self, fingerprint: &[u8]) {
        self.write_usize(usize::from(fingerprint[0]) + 1);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// This and the next two peers ignore rejected and lost keys.
fn cuckoofilter<T: BenchKey>(case: Case, keys: &[T]) -> Built<T> {
    let mut filter = cuckoofilter::CuckooFilter::<Prehashed>::with_capacity(peer_slots(case));
    for key in keys {
        let _ = filter.add(&key.native_hash());
    }
    Built::from_single_key(8 * peer_slots(case) as u64, move |key: T| {
        filter.contains(&key.native_hash())
    })
}

fn atomic_cuckoo<T: BenchKey>(case: Case, keys: &[T]) -> Built<T> {
    let bits = if case.rate >= 0.01 { 8 } else { 16 };
    let filter = atomic_cuckoo_filter::CuckooFilterBuilder::<Prehashed>::default()
        .capacity(peer_slots(case))
        .fingerprint_size(bits)
        .build()
        .unwrap();
    for key in keys {
        let _ = filter.insert(&key.native_hash());
    }
    Built::from_single_key((bits * filter.capacity()) as u64, move |key: T| {
        filter.contains(&key.native_hash())
    })
}

fn qfilter<T: BenchKey>(case: Case, keys: &[T]) -> Built<T> {
    let mut filter = qfilter::Filter::new(case.keys as u64, case.rate).unwrap();
    for key in keys {
        let _ = filter.insert_fingerprint(true, key.native_hash());
    }
    let bits = 8 * filter.memory_usage() as u64;
    Built::from_single_key(bits, move |key: T| {
        filter.contains_fingerprint(key.native_hash())
    })
}

fn xorf<T: BenchKey, F>(case: Case, keys: &[T]) -> Built<T>
where
    F: xorf::Filter<u64> + for<'a> TryFrom<&'a [u64], Error = &'static str> + 'static,
{
    let filter = F::try_from(&T::as_integers(keys)).unwrap();
    let bits = filter.len() as u64 * if case.rate >= 0.01 { 8 } else { 16 };
    Built::from_single_key(bits, move |key: T| filter.contains(&key.as_integer()))
}

/// It takes no hasher, and tells its size only by being serialized.
fn growable<T: BenchKey>(case: Case, keys: &[T]) -> Built<T> {
    let mut filter = growable_bloom_filter::GrowableBloom::new(case.rate, initial_capacity(case));
    for key in keys {
        filter.insert(key);
    }
    let filter = std::rc::Rc::new(filter);
    let sized = filter.clone();
    let bits = move || {
        let bytes = bincode::serde::encode_to_vec(&*sized, bincode::config::standard());
        8 * bytes.unwrap().len() as u64
    };
    Built {
        bits: Box::new(bits),
        ..Built::from_single_key(0, move |key: T| filter.contains(key))
    }
}
