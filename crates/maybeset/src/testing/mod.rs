//! The property suite that this crate's filters pass, for checking your own with one call.
//!
//! Each check runs seeded mixes of inserts, batches, removals and clears, many of them past the
//! filter's capacity, against an exact model. It panics with the shortest sequence it can find
//! that breaks a rule:
//!
//! - a key that was accepted and not removed is found;
//! - a failed insert changes no answer, and a failed batch holds exactly the keys before the failure;
//! - distinct keys are accepted up to the capacity, and most absent keys are then rejected;
//! - `insert` reports a key as new exactly when `contains` returned `false`;
//! - batch and single calls give the same answers;
//! - an empty or cleared filter holds nothing, and an exact count is right.
//!
//! ```
//! use maybeset::{Bloom, testing};
//!
//! testing::check_filter(|spec| Bloom::<str>::new(spec).unwrap());
//! ```

mod keys;
mod model;

use alloc::vec::Vec;

pub use keys::SampleKey;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestCaseResult, TestRunner},
};

use self::model::{KeyPool, ModelRun, Step};
use crate::{Filter, Lookup, Remove, Spec};

/// Checks filters that `make` returns empty, for capacities from 0 up and rates of 0.01% to 30%.
///
/// # Panics
///
/// If a rule is broken.
#[track_caller]
pub fn check_filter<K: SampleKey + ?Sized, F: Filter<K>>(make: impl Fn(Spec) -> F) {
    check_steps(make, None);
}

/// As [`check_filter`], with removals.
///
/// # Panics
///
/// If a rule is broken.
#[track_caller]
pub fn check_remove<K: SampleKey + ?Sized, F: Remove<K>>(make: impl Fn(Spec) -> F) {
    check_steps(make, Some(|filter, key| filter.remove(key)));
}

/// Checks filters that `build` makes from a list of keys, which may repeat, and a rate.
///
/// # Panics
///
/// If a key is not found, or batch and single calls disagree.
#[track_caller]
pub fn check_lookup<K: SampleKey + ?Sized, F: Lookup<K>>(build: impl Fn(&[K::Ref<'_>], f64) -> F) {
    let pool = KeyPool::<K>::new();
    run(
        (prop::collection::vec(model::any_id(), 0..1500), rates()),
        |(ids, rate)| {
            let filter = build(&pool.keys(&ids), rate);
            pool.check_answers(&filter, ids.iter().copied()).map(drop)
        },
    );
}

#[track_caller]
fn check_steps<K: SampleKey + ?Sized, F: Filter<K>>(
    make: impl Fn(Spec) -> F,
    remove: Option<fn(&mut F, K::Ref<'_>) -> bool>,
) {
    let pool = KeyPool::<K>::new();
    // The largest gives a table too big for the cache, which batch calls treat differently.
    let capacities = prop_oneof![4 => 0..40u64, 4 => 40..1500u64, 1 => Just(1_000_000)];
    let steps = prop::collection::vec(Step::any(), 0..30);
    run(
        (capacities, rates(), steps),
        |(capacity, rate, steps): (_, _, Vec<_>)| {
            let rate = if capacity > 1500 {
                rate.max(0.01)
            } else {
                rate
            };
            let spec = Spec::new(capacity, rate).expect("the rates are in range");
            let mut run = ModelRun::new(&pool, spec, make(spec), make(spec), remove)?;
            steps.iter().try_for_each(|step| run.apply(step))
        },
    );
}

fn rates() -> impl Strategy<Value = f64> {
    prop::sample::select(&[0.01, 0.3, 0.1, 0.001, 0.000_1][..])
}

#[track_caller]
fn run<S: Strategy>(cases: S, test: impl Fn(S::Value) -> TestCaseResult) {
    let config = Config {
        cases: 48,
        max_shrink_iters: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    if let Err(failure) = TestRunner::new(config).run(&cases, test) {
        panic!("{failure}");
    }
}
