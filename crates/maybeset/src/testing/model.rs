//! Runs steps on a filter and on an exact model of it.

use alloc::{vec, vec::Vec};
use std::collections::{HashMap, HashSet};

use proptest::{prelude::*, test_runner::TestCaseResult};

use super::SampleKey;
use crate::{AsKey, Count, Filter, KeyHasher, Lookup, Spec};

/// More than the longest chunk of the batch loop.
const POOL_KEYS: usize = 2_200;

/// Favours a few ids, so that they are inserted often enough to reach any limit on copies.
pub(super) fn any_id() -> impl Strategy<Value = usize> {
    prop_oneof![1 => 0..3usize, 8 => 0..POOL_KEYS]
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Insert(usize),
    InsertMany(Vec<usize>),
    InsertRange {
        start: usize,
        len: usize,
    },
    /// Removes this many of the keys held, if the filter can.
    Remove(usize),
    Clear,
}

impl Step {
    pub(super) fn any() -> impl Strategy<Value = Self> {
        prop_oneof![
            8 => any_id().prop_map(Self::Insert),
            5 => prop::collection::vec(any_id(), 0..100).prop_map(Self::InsertMany),
            2 => (0..POOL_KEYS, 0..POOL_KEYS).prop_map(|(start, len)| Self::InsertRange { start, len }),
            4 => (1..60usize).prop_map(Self::Remove),
            1 => Just(Self::Clear),
        ]
    }
}

/// The keys of a run, by id.
pub(super) struct KeyPool<K: SampleKey + ?Sized>(Vec<K::Owned>);

impl<K: SampleKey + ?Sized> KeyPool<K> {
    pub(super) fn new() -> Self {
        Self((0..POOL_KEYS as u64).map(K::sample).collect())
    }

    fn key(&self, id: usize) -> K::Ref<'_> {
        self.0[id].as_key()
    }

    /// Returns the hash that identifies the key of `id`, since two ids may give one key.
    fn hash_key(&self, id: usize) -> u64 {
        K::hash(self.key(id), KeyHasher::default())
    }

    pub(super) fn keys(&self, ids: &[usize]) -> Vec<K::Ref<'_>> {
        ids.iter().map(|&id| self.key(id)).collect()
    }

    fn query_all(&self, filter: &impl Lookup<K>) -> Vec<bool> {
        self.0
            .iter()
            .map(|key| filter.contains(key.as_key()))
            .collect()
    }

    /// Returns the answer for every id, after checking that batches agree and that `members` are
    /// found.
    pub(super) fn check_answers(
        &self,
        filter: &impl Lookup<K>,
        members: impl Iterator<Item = usize>,
    ) -> Result<Vec<bool>, TestCaseError> {
        let answers = self.query_all(filter);
        let missing = members.filter(|&id| !answers[id]).min();
        prop_assert!(
            missing.is_none(),
            "false negative: key {missing:?} was inserted and is not found"
        );

        let keys: Vec<_> = self.0.iter().map(AsKey::as_key).collect();
        for len in [0, 1, 7, 65, 129, POOL_KEYS] {
            // Starting from the wrong answers shows that each one is written.
            let mut hits: Vec<_> = answers[..len].iter().map(|answer| !answer).collect();
            filter.contains_many(&keys[..len], &mut hits);
            prop_assert!(
                hits == answers[..len],
                "a batch of {len} and single calls disagree"
            );
        }
        Ok(answers)
    }
}

pub(super) struct ModelRun<'p, K: SampleKey + ?Sized, F> {
    pool: &'p KeyPool<K>,
    spec: Spec,
    filter: F,
    /// Gets the accepted keys one at a time. It is dropped if it rejects one, since where a nearly
    /// full one rejects may depend on how it was filled.
    reference: Option<F>,
    remove: Option<fn(&mut F, K::Ref<'_>) -> bool>,
    /// The copies held of each id.
    copies: HashMap<usize, u64>,
    answers: Vec<bool>,
}

impl<'p, K: SampleKey + ?Sized, F: Filter<K>> ModelRun<'p, K, F> {
    pub(super) fn new(
        pool: &'p KeyPool<K>,
        spec: Spec,
        filter: F,
        reference: F,
        remove: Option<fn(&mut F, K::Ref<'_>) -> bool>,
    ) -> Result<Self, TestCaseError> {
        let (reference, copies) = (Some(reference), HashMap::new());
        let mut run = Self {
            pool,
            spec,
            filter,
            reference,
            remove,
            copies,
            answers: vec![],
        };
        run.check_state()?;
        Ok(run)
    }

    pub(super) fn apply(&mut self, step: &Step) -> TestCaseResult {
        match *step {
            Step::Insert(id) => self.insert(id)?,
            Step::InsertMany(ref ids) => self.insert_many(ids)?,
            Step::InsertRange { start, len } => {
                self.insert_many(&Vec::from_iter(
                    (start..start + len).map(|id| id % POOL_KEYS),
                ))?;
            }
            Step::Remove(count) => self.remove(count)?,
            Step::Clear => {
                self.filter.clear();
                self.reference.iter_mut().for_each(F::clear);
                self.copies.clear();
            }
        }
        self.check_state()
    }

    fn insert(&mut self, id: usize) -> TestCaseResult {
        if let Ok(new) = self.filter.insert(self.pool.key(id)) {
            prop_assert!(
                new != self.answers[id],
                "insert says new = {new}, against `contains`"
            );
            self.record_inserts(&[id]);
        } else {
            self.check_rejection(id)?;
            let unchanged = self.pool.query_all(&self.filter) == self.answers;
            prop_assert!(unchanged, "a failed insert changed the answers");
        }
        Ok(())
    }

    fn insert_many(&mut self, ids: &[usize]) -> TestCaseResult {
        match self.filter.insert_many(&self.pool.keys(ids)) {
            Ok(()) => self.record_inserts(ids),
            Err(error) => {
                prop_assert!(error.inserted < ids.len(), "a batch failed past its end");
                self.record_inserts(&ids[..error.inserted]);
                self.check_rejection(ids[error.inserted])?;
            }
        }
        Ok(())
    }

    fn count_inserts(&self) -> u64 {
        self.copies.values().sum()
    }

    fn distinct_hashes(&self) -> HashSet<u64> {
        self.copies
            .keys()
            .map(|&id| self.pool.hash_key(id))
            .collect()
    }

    fn check_rejection(&self, id: usize) -> TestCaseResult {
        let (mut keys, insert_count) = (self.distinct_hashes(), self.count_inserts());
        keys.insert(self.pool.hash_key(id));
        let is_allowed = insert_count >= self.spec.capacity() || keys.len() as u64 <= insert_count;
        prop_assert!(
            is_allowed,
            "it rejects a new key with only {insert_count} distinct keys in it"
        );
        Ok(())
    }

    /// Checks that most absent keys are rejected. The bound is too loose to fail by chance, and
    /// detects a filter that matches everything.
    fn check_rate(&self) -> TestCaseResult {
        let members = self.distinct_hashes();
        let absent =
            Vec::from_iter((0..POOL_KEYS).filter(|&id| !members.contains(&self.pool.hash_key(id))));
        if self.count_inserts() <= self.spec.capacity()
            && self.spec.rate() <= 0.01
            && absent.len() >= 500
        {
            let hits = absent.iter().filter(|&&id| self.answers[id]).count();
            prop_assert!(
                hits < absent.len() / 2,
                "it passes {hits} of {} absent keys",
                absent.len()
            );
        }
        Ok(())
    }

    fn record_inserts(&mut self, ids: &[usize]) {
        for &id in ids {
            *self.copies.entry(id).or_default() += 1;
            self.reference
                .take_if(|reference| reference.insert(self.pool.key(id)).is_err());
        }
    }

    fn remove(&mut self, count: usize) -> TestCaseResult {
        let Some(remove) = self.remove else {
            return Ok(());
        };
        let mut members = Vec::from_iter(self.copies.keys().copied());
        members.sort_unstable();
        for id in members.into_iter().take(count) {
            for filter in [&mut self.filter].into_iter().chain(&mut self.reference) {
                prop_assert!(
                    remove(filter, self.pool.key(id)),
                    "key {id} could not be removed"
                );
            }
            self.copies.entry(id).and_modify(|copies| *copies -= 1);
        }
        self.copies.retain(|_, copies| *copies > 0);
        Ok(())
    }

    fn check_state(&mut self) -> TestCaseResult {
        self.answers = self
            .pool
            .check_answers(&self.filter, self.copies.keys().copied())?;
        if self.copies.is_empty() {
            prop_assert!(
                !self.answers.contains(&true),
                "an empty filter matches a key"
            );
        }
        if let Some(reference) = &self.reference {
            prop_assert!(
                self.pool.query_all(reference) == self.answers,
                "the answers differ from those after inserting the accepted keys one at a time"
            );
        }
        if let Count::Exact(count) = self.filter.stats().keys {
            let insert_count = self.count_inserts();
            prop_assert!(
                count <= insert_count,
                "it counts {count} keys after {insert_count} inserts"
            );
            if self.remove.is_some() {
                prop_assert!(
                    count == insert_count,
                    "it counts {count} keys and holds {insert_count}"
                );
            }
        }
        self.check_rate()
    }
}
