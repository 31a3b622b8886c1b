//! Each job, run by maybeset and by its peer.

use std::{hint::black_box, time::Duration};

use maybeset::{BlockedBloom, Bloom, Cuckoo, Filter, Load, Lookup, Remove, Spec};
use maybeset_benches::{
    contenders::{self, Prehashed, Role},
    grid::{Case, Family},
    keys::{BenchKey, Workload},
    measure::{Repetition, measure_best_times, timed},
};

const RATE: f64 = 0.02;

/// Half of them touch every page of the larger table. `blocked` takes the same time however full it is.
const LONG_KEYS: usize = 1 << 18;

pub(crate) struct Timing {
    pub(crate) job: String,
    pub(crate) against: &'static str,
    /// Our time per key, and the other side's.
    pub(crate) nanos: [f64; 2],
}

pub(crate) struct Bench {
    workload: Workload<u64>,
    spec: Spec,
    repetition: Repetition,
}

impl Bench {
    pub(crate) fn new(keys: usize, repetition: Repetition) -> Self {
        Self {
            workload: Workload::new(keys),
            spec: Spec::new(keys as u64, RATE).unwrap(),
            repetition,
        }
    }

    pub(crate) fn run(&self) -> Vec<Timing> {
        let (members, probes) = (self.workload.members(), &self.workload.half_present[..]);
        let urls = urls(&probes[..LONG_KEYS]);
        let long_members = &urls[..members.len().min(urls.len() / 2)];
        let measure_queries = |family, rate, batch, label| {
            self.measure_queries(family, rate, members, probes, batch, label)
        };
        vec![
            self.measure_queries(
                Family::Blocked,
                RATE,
                long_members,
                &urls,
                usize::MAX,
                "keys of 20 to 200 bytes",
            ),
            measure_queries(Family::Blocked, 1e-6, usize::MAX, "a rate of 1e-6"),
            measure_queries(Family::Bloom, 1e-9, usize::MAX, "a rate of 1e-9"),
            measure_queries(Family::Blocked, RATE, 1, "batches of 1"),
            measure_queries(Family::Blocked, RATE, 7, "batches of 7"),
            measure_queries(Family::Bloom, RATE, 1, "batches of 1"),
            measure_queries(Family::Bloom, RATE, 7, "batches of 7"),
            self.remove("`cuckoo`, `remove_many`", |filter| {
                filter.remove_many(members)
            }),
            self.remove("`cuckoo`, `remove`", |filter| {
                members.iter().filter(|&&key| filter.remove(key)).count()
            }),
            self.union(),
            self.load(),
        ]
    }

    /// Runs both sides round-robin, and returns their best nanoseconds per key. `side` returns the
    /// duration of its timed part.
    fn measure_pair(&self, keys: usize, mut side: impl FnMut(usize) -> Duration) -> [f64; 2] {
        let best = measure_best_times(self.repetition, 2, &mut side);
        [0, 1].map(|side| best[side].as_nanos() as f64 / keys as f64)
    }

    /// Queries filters of the full size that hold `members`, `batch` keys to a call.
    fn measure_queries<T: BenchKey>(
        &self,
        family: Family,
        rate: f64,
        members: &[T],
        probes: &[T],
        batch: usize,
        label: &str,
    ) -> Timing {
        let keys = self.workload.members().len();
        let contenders = contenders::all::<T>(Case { family, keys, rate });
        let filters = [Role::Batch, Role::Peer].map(|role| {
            let contender = contenders
                .iter()
                .find(|contender| contender.role == role)
                .unwrap();
            (contender.build)(members)
        });
        let mut hits = vec![false; probes.len()];
        let nanos = self.measure_pair(probes.len(), |side| {
            let batches = probes.chunks(batch).zip(hits.chunks_mut(batch));
            timed(|| batches.for_each(|(keys, hits)| (filters[side].query)(keys, hits))).0
        });
        Timing {
            job: format!("`{}` queries, {label}", family.name()),
            against: family.peer(),
            nanos,
        }
    }

    fn remove(&self, job: &str, native: impl Fn(&mut Cuckoo<u64>) -> usize) -> Timing {
        let members = self.workload.members();
        let mut full = Cuckoo::<u64>::new(self.spec).unwrap();
        full.insert_many(members).unwrap();
        let nanos = self.measure_pair(members.len(), |side| {
            if side == 0 {
                let mut filter = full.clone();
                let (time, removed) = timed(|| native(&mut filter));
                assert_eq!(removed, members.len());
                return time;
            }
            let mut filter = cuckoofilter::CuckooFilter::<Prehashed>::with_capacity(members.len());
            let hashes = || members.iter().map(|key| key.native_hash());
            hashes().for_each(|hash| _ = filter.add(&hash));
            timed(|| hashes().filter(|hash| filter.delete(hash)).count()).0
        });
        Timing {
            job: job.into(),
            against: "cuckoofilter",
            nanos,
        }
    }

    fn union(&self) -> Timing {
        let members = self.workload.members();
        let mut native = Bloom::<u64>::new(self.spec).unwrap();
        native.insert_many(members).unwrap();
        let mut peer = fastbloom::BloomFilter::with_false_pos(RATE).expected_items(members.len());
        (members.iter()).for_each(|key| _ = peer.insert_hash(key.native_hash()));
        let others = (native.clone(), peer.clone());
        let nanos = self.measure_whole_tables(|side| match side {
            0 => black_box(&mut native).union(&others.0).unwrap(),
            _ => black_box(&mut peer).union(&others.1),
        });
        Timing {
            job: "`bloom`, `union`".into(),
            against: "fastbloom",
            nanos,
        }
    }

    fn load(&self) -> Timing {
        let mut filter = BlockedBloom::<u64>::new(self.spec).unwrap();
        filter.insert_many(self.workload.members()).unwrap();
        let bytes = filter.to_bytes().unwrap();
        let nanos = self.measure_whole_tables(|side| match side {
            0 => drop(black_box(BlockedBloom::<u64>::from_bytes(&bytes).unwrap())),
            _ => drop(black_box(bytes.clone())),
        });
        Timing {
            job: "`blocked`, `from_bytes`".into(),
            against: "an unchecked copy",
            nanos,
        }
    }

    /// Repeats work that is too quick to time once on a small table.
    fn measure_whole_tables(&self, mut work: impl FnMut(usize)) -> [f64; 2] {
        let keys = self.workload.members().len();
        let repeats = 1_000_000usize.div_ceil(keys);
        self.measure_pair(keys * repeats, |side| {
            timed(|| (0..repeats).for_each(|_| work(side))).0
        })
    }
}

/// Generates a key of 20 to 200 bytes for each of `numbers`.
fn urls(numbers: &[u64]) -> Vec<&'static str> {
    let url = |number: &u64| format!("{number:/>width$}\n", width = 20 + *number as usize % 181);
    String::from_iter(numbers.iter().map(url))
        .leak()
        .lines()
        .collect()
}
