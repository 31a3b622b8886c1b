//! maybeset's filters and their peers, behind one interface that costs one dynamic call per batch.

#[cfg(boost)]
mod boost;
mod limit;
mod native;
mod peers;

use serde::{Deserialize, Serialize};

pub use self::peers::Prehashed;
use crate::{
    grid::{Case, Family},
    keys::BenchKey,
};

/// A contender's role in the comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Role {
    /// Our batch calls on the concrete type.
    Batch,
    /// The same without AVX-512, on a CPU that has it.
    Avx2,
    /// Our single-key calls.
    Single,
    /// Our batch calls through a trait object.
    Dynamic,
    /// Our parallel calls on two threads.
    Threads,
    /// A Rust library.
    Peer,
    /// Boost.Bloom.
    Boost,
    /// One prefetched random load per key, from a table of the same size.
    Limit,
}

type Builder<T> = Box<dyn Fn(&[T]) -> Built<T>>;
type Query<T> = Box<dyn Fn(&[T], &mut [bool])>;

/// A way to build and query a filter.
pub struct Contender<T> {
    /// The library.
    pub name: &'static str,
    /// Its role in the comparison.
    pub role: Role,
    /// Whether its builds are timed.
    pub times_builds: bool,
    /// Whether its queries are timed.
    pub times_queries: bool,
    /// Sizes, allocates and fills a filter.
    pub build: Builder<T>,
}

/// A filled filter.
pub struct Built<T> {
    /// Returns the size of its table. It is a function so that it runs outside the timing.
    pub bits: Box<dyn Fn() -> u64>,
    /// Writes one result per key.
    pub query: Query<T>,
}

impl<T> Contender<T> {
    fn new(name: &'static str, role: Role, build: impl Fn(&[T]) -> Built<T> + 'static) -> Self {
        Self {
            name,
            role,
            times_builds: true,
            times_queries: true,
            build: Box::new(build),
        }
    }

    fn builds_only(self) -> Self {
        Self {
            times_queries: false,
            ..self
        }
    }

    fn queries_only(self) -> Self {
        Self {
            times_builds: false,
            ..self
        }
    }
}

impl<T: Copy> Built<T> {
    fn new(bits: u64, query: impl Fn(&[T], &mut [bool]) + 'static) -> Self {
        Self {
            bits: Box::new(move || bits),
            query: Box::new(query),
        }
    }

    /// Wraps a filter that has no batch call. `contains` is inlined into the loop.
    fn from_single_key(bits: u64, contains: impl Fn(T) -> bool + 'static) -> Self {
        Self::new(bits, move |keys, hits| {
            for (&key, hit) in keys.iter().zip(hits) {
                *hit = contains(key);
            }
        })
    }
}

/// Returns every contender of `case`.
pub fn all<T: BenchKey>(case: Case) -> Vec<Contender<T>> {
    let mut contenders = native::all(case);
    contenders.retain(|contender| contender.role != Role::Threads || case.keys > 10_000_000);
    contenders.retain(|contender| contender.role != Role::Avx2 || native::narrower_cpu().is_some());
    contenders.extend(peers::all(case));
    #[cfg(boost)]
    if matches!(case.family, Family::Bloom | Family::Blocked) {
        contenders.push(boost::contender(case, case.family == Family::Blocked));
    }
    if case.family == Family::Blocked && T::NAME == u64::NAME && case.rate >= 0.001 {
        contenders.push(limit::contender(case));
    }
    contenders
}

/// Returns a growing filter's initial capacity: a hundredth of its keys, so it ends with seven
/// stages.
fn initial_capacity(case: Case) -> usize {
    case.keys / 100
}

/// Returns the slot count of the cuckoo and quotient peers, whose tables are powers of two.
fn peer_slots(case: Case) -> usize {
    case.keys.next_power_of_two()
}
