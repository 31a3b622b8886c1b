//! Boost.Bloom's bulk calls, through `boost.cpp`.
#![allow(unsafe_code)]

use std::ffi::c_void;

use super::{Built, Contender, Role};
use crate::{grid::Case, keys::BenchKey};

unsafe extern "C" {
    safe fn boost_choose(text_keys: bool, blocked: bool, low_rate: bool) -> *mut c_void;
    fn boost_bits_for(kind: *const c_void, keys: usize, rate: f64) -> usize;
    fn boost_build(
        kind: *const c_void,
        bits: usize,
        keys: *const c_void,
        len: usize,
    ) -> *mut c_void;
    fn boost_query(filter: *const c_void, keys: *const c_void, len: usize, hits: *mut bool);
    fn boost_free(filter: *mut c_void);
    fn boost_hash(text_keys: bool, key: *const c_void) -> u64;
}

/// Owns a `peer` of the C++ side.
struct Peer(*mut c_void);

impl Peer {
    fn get(&self) -> *const c_void {
        self.0
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `new`, and is freed once.
        unsafe { boost_free(self.0) }
    }
}

pub(super) fn contender<T: BenchKey>(case: Case, blocked: bool) -> Contender<T> {
    let text_keys = size_of::<T>() != size_of::<u64>();
    let sample = T::generate(0, 1)[0];
    // SAFETY: C++ reads the key as a `u64` or as a pointer and a length. The first is what it is;
    // the second is how every Rust so far lays out a `&str`, which is checked before the call.
    let hash = unsafe {
        assert!(!text_keys || (&raw const sample).cast::<[usize; 2]>().read()[1] == 16);
        boost_hash(text_keys, (&raw const sample).cast())
    };
    assert_eq!(
        hash,
        sample.native_hash(),
        "the hash in boost.cpp differs from maybeset's"
    );

    let kind = Peer(boost_choose(text_keys, blocked, case.rate < 0.001));
    // Sizing is left out of Boost's time, since it would dominate a small build.
    // SAFETY: `kind` is live.
    let bits = unsafe { boost_bits_for(kind.get(), case.keys, case.rate) };
    Contender::new("Boost.Bloom", Role::Boost, move |keys: &[T]| {
        // SAFETY: `kind` is live and was chosen for `T`, and `keys` holds `keys.len()` of those.
        let filter =
            Peer(unsafe { boost_build(kind.get(), bits, keys.as_ptr().cast(), keys.len()) });
        Built::new(bits as u64, move |keys: &[T], hits: &mut [bool]| {
            assert_eq!(keys.len(), hits.len());
            // SAFETY: as above, and `hits` has room for an answer to each key.
            unsafe {
                boost_query(
                    filter.get(),
                    keys.as_ptr().cast(),
                    keys.len(),
                    hits.as_mut_ptr(),
                )
            }
        })
    })
}
