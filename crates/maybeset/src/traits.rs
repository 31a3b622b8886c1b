//! The three traits that every filter is used through.

use alloc::{boxed::Box, vec::Vec};
use core::fmt::Debug;

use crate::{AsKey, BatchError, ContainsEach, Encoded, Error, Key, Stats, raw, stream};

/// The read half of a filter: "might this key be in the set?"
///
/// `false` is certain. `true` is wrong for a fraction of the absent keys: the false-positive rate.
///
/// The generic calls here and on [`Filter`] work on a `Box` or `Arc` of a trait object. A bare
/// `&dyn` reference must be borrowed once more, as in `(&filter).contains_each(keys)`.
pub trait Lookup<K: Key + ?Sized>: Debug + Send + Sync {
    /// Returns whether `key` may be in the set.
    fn contains(&self, key: K::Ref<'_>) -> bool;

    /// Sets `hits[i]` to whether `keys[i]` may be in the set. This is the fastest query: it
    /// overlaps the cache misses of many keys, and costs a trait object one dynamic call.
    ///
    /// # Panics
    ///
    /// If `keys` and `hits` differ in length.
    fn contains_many(&self, keys: &[K::Ref<'_>], hits: &mut [bool]) {
        raw::batch::assert_one_hit_per_key(keys.len(), hits.len());
        raw::batch::query_each(keys, hits, |key| self.contains(key));
    }

    /// As [`contains_many`](Self::contains_many), on the threads of the current rayon pool.
    #[cfg(feature = "rayon")]
    fn par_contains_many(&self, keys: &[K::Ref<'_>], hits: &mut [bool]) {
        use rayon::prelude::*;

        use crate::parallel::KEYS_PER_TASK;

        raw::batch::assert_one_hit_per_key(keys.len(), hits.len());
        (keys
            .par_chunks(KEYS_PER_TASK)
            .zip(hits.par_chunks_mut(KEYS_PER_TASK)))
        .for_each(|(keys, hits)| self.contains_many(keys, hits));
    }

    /// Returns the filter's size, count and current rate. Bloom filters read their whole table for
    /// it.
    fn stats(&self) -> Stats;

    /// Returns the filter as a file, borrowing its table. The ways to save a filter all start here.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] unless the implementation has a file format.
    fn encode(&self) -> Result<Encoded<'_>, Error> {
        Err(Error::Unsupported {
            kind: self.stats().kind,
            operation: "be saved",
        })
    }

    /// Returns the bytes of the filter's file.
    fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.encode()?.to_vec()
    }

    /// Writes the filter's file to `writer`, and flushes it.
    #[cfg(feature = "std")]
    fn write_to(&self, writer: &mut dyn std::io::Write) -> Result<(), Error> {
        self.encode()?.write_to(writer)
    }

    /// Saves the filter at `path`. After a crash or a full disk, a file already there is intact.
    #[cfg(feature = "fs")]
    fn save(&self, path: impl AsRef<std::path::Path>) -> Result<(), Error>
    where
        Self: Sized,
    {
        self.encode()?.save(path.as_ref())
    }

    /// Pairs each item with whether it may be in the set, in order, querying in batches.
    ///
    /// ```
    /// # use maybeset::{Fuse, Lookup};
    /// let blocklist = Fuse::<str>::from_keys(&["a.example", "b.example"], 1e-6)?;
    /// let blocked: Vec<&str> = blocklist
    ///     .contains_each("b.example\nc.example".lines())
    ///     .filter_map(|(host, hit)| hit.then_some(host))
    ///     .collect();
    /// assert_eq!(blocked, ["b.example"]);
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    fn contains_each<I>(&self, items: I) -> ContainsEach<'_, K, I::IntoIter>
    where
        Self: Sized,
        I: IntoIterator<Item: AsKey<K>>,
    {
        ContainsEach::new(self, items.into_iter())
    }
}

/// A filter that takes new keys.
///
/// A key that was accepted is found until it is removed or the filter is cleared.
pub trait Filter<K: Key + ?Sized>: Lookup<K> {
    /// Adds `key`, and returns whether it was certainly new: the opposite of what
    /// [`contains`](Lookup::contains) would have returned.
    ///
    /// # Errors
    ///
    /// A cuckoo filter rejects a key that has no free slot, and a growing filter can reach the end
    /// of its growth or of memory. A failed insert changes nothing. Bloom filters of a fixed size
    /// never fail.
    fn insert(&mut self, key: K::Ref<'_>) -> Result<bool, Error>;

    /// Adds every key. This is the fast way to fill a filter.
    ///
    /// # Errors
    ///
    /// At the first key rejected. Exactly the keys before it were inserted.
    fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), BatchError> {
        keys.iter().enumerate().try_for_each(|(inserted, &key)| {
            self.insert(key)
                .map(drop)
                .map_err(|cause| BatchError { inserted, cause })
        })
    }

    /// Removes every key.
    fn clear(&mut self);

    /// Adds every item, in batches.
    ///
    /// ```
    /// # use maybeset::{BlockedBloom, Filter, Lookup, Spec};
    /// let names = vec![String::from("alice"), String::from("bob")];
    /// let mut seen = BlockedBloom::<str>::new(Spec::new(100, 0.01)?)?;
    /// seen.insert_all(&names)?;
    /// assert!(seen.contains("bob"));
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`insert_many`](Self::insert_many). The iterator may by then have been read up to a batch
    /// past the key rejected.
    fn insert_all<I>(&mut self, items: I) -> Result<(), BatchError>
    where
        Self: Sized,
        I: IntoIterator<Item: AsKey<K>>,
    {
        stream::insert_all(items.into_iter(), |keys| self.insert_many(keys))
    }

    /// As [`insert_all`](Self::insert_all), for fallible items, such as the lines of a file.
    /// `io::Error::other` wraps an error of any other type.
    ///
    /// ```
    /// # use maybeset::{BlockedBloom, Filter, Lookup, Spec};
    /// use std::io::BufRead;
    ///
    /// let mut seen = BlockedBloom::<str>::new(Spec::new(100, 0.01)?)?;
    /// seen.try_insert_all(b"alice\nbob\n".lines())?;
    /// assert!(seen.contains("bob"));
    /// assert!(seen.try_insert_all(b"carol\nnot UTF-8: \xff\n".lines()).is_err());
    /// assert!(seen.contains("carol"));
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// At the first item that is an error or is rejected. Exactly the items before it were
    /// inserted.
    fn try_insert_all<T: AsKey<K>, E: Into<Error>>(
        &mut self,
        items: impl IntoIterator<Item = Result<T, E>>,
    ) -> Result<(), Error>
    where
        Self: Sized,
    {
        let mut outcome = Ok(());
        let valid_items = items
            .into_iter()
            .map_while(|item| item.map_err(|error| outcome = Err(error.into())).ok());
        self.insert_all(valid_items)?;
        outcome
    }
}

/// A filter that can remove keys.
pub trait Remove<K: Key + ?Sized>: Filter<K> {
    /// Removes one copy of `key`, and returns whether there was one.
    ///
    /// Remove only keys that were inserted, once for each insert. Any other key may be a false
    /// positive, and removing it then removes the member that it collides with.
    fn remove(&mut self, key: K::Ref<'_>) -> bool;

    /// Removes one copy of each key in turn, and returns how many there were. This is the fast way
    /// to remove keys, and needs the same care as [`remove`](Self::remove).
    ///
    /// ```
    /// # use maybeset::{Cuckoo, Filter, Remove, Spec};
    /// let mut open_orders = Cuckoo::<u64>::new(Spec::new(100, 0.01)?)?;
    /// open_orders.insert_many(&[1, 2, 3])?;
    /// assert_eq!(open_orders.remove_many(&[1, 3]), 2);
    /// assert_eq!(open_orders.len(), 1);
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    fn remove_many(&mut self, keys: &[K::Ref<'_>]) -> usize {
        keys.iter().filter(|&&key| self.remove(key)).count()
    }
}

/// Pointers to filters are filters, which gives trait objects the calls that need `Self: Sized`.
macro_rules! forward {
    (Lookup for $($pointer:ty),*) => {$(
        impl<K: Key + ?Sized, F: Lookup<K> + ?Sized> Lookup<K> for $pointer {
            #[inline]
            fn contains(&self, key: K::Ref<'_>) -> bool {
                F::contains(self, key)
            }

            #[inline]
            fn contains_many(&self, keys: &[K::Ref<'_>], hits: &mut [bool]) {
                F::contains_many(self, keys, hits);
            }

            fn stats(&self) -> Stats {
                F::stats(self)
            }

            fn encode(&self) -> Result<Encoded<'_>, Error> {
                F::encode(self)
            }
        }
    )*};
    (Filter for $($pointer:ty),*) => {$(
        impl<K: Key + ?Sized, F: Filter<K> + ?Sized> Filter<K> for $pointer {
            #[inline]
            fn insert(&mut self, key: K::Ref<'_>) -> Result<bool, Error> {
                F::insert(self, key)
            }

            #[inline]
            fn insert_many(&mut self, keys: &[K::Ref<'_>]) -> Result<(), BatchError> {
                F::insert_many(self, keys)
            }

            fn clear(&mut self) {
                F::clear(self);
            }
        }

        impl<K: Key + ?Sized, F: Remove<K> + ?Sized> Remove<K> for $pointer {
            #[inline]
            fn remove(&mut self, key: K::Ref<'_>) -> bool {
                F::remove(self, key)
            }

            #[inline]
            fn remove_many(&mut self, keys: &[K::Ref<'_>]) -> usize {
                F::remove_many(self, keys)
            }
        }
    )*};
}

forward!(Lookup for &F, &mut F, Box<F>);
#[cfg(target_has_atomic = "ptr")]
forward!(Lookup for alloc::sync::Arc<F>);
forward!(Filter for &mut F, Box<F>);
