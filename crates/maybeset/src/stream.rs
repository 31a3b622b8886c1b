//! Adapts iterators to the batch calls.

use alloc::vec::{self, Vec};
use core::{fmt, iter::Zip};

use crate::{AsKey, BatchError, Key, Lookup};

/// Long enough to keep prefetches in flight, short enough for the items to stay in cache.
const BATCH_LEN: usize = 1024;

fn next_batch<I: Iterator>(items: &mut I) -> Vec<I::Item> {
    items.take(BATCH_LEN).collect()
}

fn borrow_keys<K: Key + ?Sized, T: AsKey<K>>(items: &[T]) -> Vec<K::Ref<'_>> {
    items.iter().map(T::as_key).collect()
}

pub(crate) fn for_each_batch<K: Key + ?Sized, E>(
    items: impl Iterator<Item: AsKey<K>>,
    mut action: impl FnMut(&[K::Ref<'_>]) -> Result<(), E>,
) -> Result<(), E> {
    let mut items = items.fuse();
    loop {
        let batch = next_batch(&mut items);
        if batch.is_empty() {
            return Ok(());
        }
        action(&borrow_keys::<K, _>(&batch))?;
    }
}

pub(crate) fn insert_all<K: Key + ?Sized>(
    items: impl Iterator<Item: AsKey<K>>,
    mut insert_many: impl FnMut(&[K::Ref<'_>]) -> Result<(), BatchError>,
) -> Result<(), BatchError> {
    let mut inserted = 0;
    for_each_batch(items, |keys| {
        insert_many(keys).map_err(|error| error.after(inserted))?;
        inserted += keys.len();
        Ok(())
    })
}

/// The iterator that [`Lookup::contains_each`] returns. It reads up to 1,024 items ahead.
#[must_use = "iterators are lazy"]
pub struct ContainsEach<'f, K: Key + ?Sized, I: Iterator> {
    filter: &'f dyn Lookup<K>,
    items: core::iter::Fuse<I>,
    results: Zip<vec::IntoIter<I::Item>, vec::IntoIter<bool>>,
}

impl<'f, K: Key + ?Sized, I: Iterator<Item: AsKey<K>>> ContainsEach<'f, K, I> {
    pub(crate) fn new(filter: &'f dyn Lookup<K>, items: I) -> Self {
        Self {
            filter,
            items: items.fuse(),
            results: Vec::new().into_iter().zip(Vec::new()),
        }
    }

    fn query_next_batch(&mut self) {
        let batch = next_batch(&mut self.items);
        let mut hits = alloc::vec![false; batch.len()];
        self.filter
            .contains_many(&borrow_keys::<K, _>(&batch), &mut hits);
        self.results = batch.into_iter().zip(hits);
    }
}

impl<K: Key + ?Sized, I: Iterator<Item: AsKey<K>>> Iterator for ContainsEach<'_, K, I> {
    type Item = (I::Item, bool);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.results.next().or_else(|| {
            self.query_next_batch();
            self.results.next()
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let buffered = self.results.len();
        let (min, max) = self.items.size_hint();
        (
            min.saturating_add(buffered),
            max.and_then(|max| max.checked_add(buffered)),
        )
    }
}

impl<K: Key + ?Sized, I: Iterator> fmt::Debug for ContainsEach<'_, K, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContainsEach")
            .field("filter", &self.filter)
            .finish_non_exhaustive()
    }
}
