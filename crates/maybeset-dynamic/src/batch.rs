//! A batch of keys in the form that one filter takes them.

use std::{iter, mem};

use maybeset::{BatchError, KeyHasher};
use maybeset_foreign::{DynKey, ForeignFilter};

use crate::{
    Error, Key, KeyType,
    key::{hash_key, to_signed},
};

/// A primitive integer type of at most 64 bits.
pub trait Integer: for<'a> maybeset::Key<Ref<'a> = Self> + Copy + Into<i128> + Send + Sync {}

impl<T: for<'a> maybeset::Key<Ref<'a> = T> + Copy + Into<i128> + Send + Sync> Integer for T {}

/// Keys and nulls, in order. Get one from [`DynFilter::new_batch`](crate::DynFilter::new_batch) or
/// from a builder. It borrows nothing, so any thread can fill it while another uses the filter.
///
/// For a native filter it holds each key's hash. The foreign formats hash in their own ways, so for
/// them it holds the keys.
#[derive(Clone, Debug, Default)]
pub struct KeyBatch {
    /// If it was not given, the first key sets it.
    key_type: Option<KeyType>,
    hasher: Option<KeyHasher>,
    pub(crate) hashes: Vec<u64>,
    pub(crate) integers: Vec<i128>,
    pub(crate) text: Vec<u8>,
    pub(crate) text_ends: Vec<usize>,
    /// The positions of the nulls among the rows, in order.
    null_positions: Vec<usize>,
}

/// The keys of a batch, in the narrowest type that a foreign filter has a kernel for.
enum ForeignKeys<'a> {
    Text(Vec<&'a [u8]>),
    Unsigned(Vec<u64>),
    Other(Vec<Key<'a>>),
}

impl KeyBatch {
    #[inline]
    pub(crate) fn new(key_type: Option<KeyType>, hasher: Option<KeyHasher>) -> Self {
        Self {
            key_type,
            hasher,
            ..Self::default()
        }
    }

    /// Returns the type of the keys, if it is known yet.
    pub fn key_type(&self) -> Option<KeyType> {
        self.key_type
    }

    /// Returns the hash function, if the batch holds hashes.
    pub fn hasher(&self) -> Option<KeyHasher> {
        self.hasher
    }

    /// Returns the hash of each key, if the batch holds hashes.
    pub fn hashes(&self) -> &[u64] {
        &self.hashes
    }

    /// Returns the number of keys, without the nulls.
    #[inline]
    pub fn key_count(&self) -> usize {
        self.hashes.len() + self.integers.len() + self.text_ends.len()
    }

    /// Returns the number of keys and nulls.
    #[inline]
    pub fn row_count(&self) -> usize {
        self.key_count() + self.null_positions.len()
    }

    /// Removes every row.
    #[inline]
    pub fn clear(&mut self) {
        self.hashes.clear();
        self.integers.clear();
        self.text.clear();
        self.text_ends.clear();
        self.null_positions.clear();
    }

    /// Checks that the batch accepts keys of type `found`. Every call that adds keys does this.
    #[inline(always)]
    pub fn check_key_type(&mut self, found: KeyType) -> Result<(), Error> {
        self.key_type.get_or_insert(found).check_accepts(found)
    }

    /// Appends `key`.
    #[inline(always)]
    pub fn push(&mut self, key: Key<'_>) -> Result<(), Error> {
        if let Key::Bytes(text) = key {
            return self.extend_text(iter::once(text));
        }
        self.check_key_type(KeyType::Int)?;
        match self.hasher {
            Some(hasher) => self.hashes.push(hash_key(key, hasher)),
            None => self.integers.push(to_signed(key)?),
        }
        Ok(())
    }

    /// Appends a null, which is never a member and is skipped by inserts.
    #[inline]
    pub fn push_null(&mut self) {
        self.null_positions.push(self.row_count());
    }

    /// Declares the rows at `positions` to be null, in a batch whose keys were added without them.
    pub fn set_nulls(&mut self, positions: impl Iterator<Item = usize>) {
        self.null_positions.extend(positions);
    }

    /// Appends keys of the batch's type that were hashed with its [`hasher`](Self::hasher).
    ///
    /// # Panics
    ///
    /// If the batch has no hasher or no key type, since an insert would then lose the keys.
    #[inline(always)]
    pub fn extend_hashes(&mut self, hashes: &[u64]) {
        assert!(
            self.hasher.is_some() && self.key_type.is_some(),
            "the batch does not take hashes"
        );
        self.hashes.extend_from_slice(hashes);
    }

    /// Appends `values`, hashing them across SIMD lanes.
    pub fn extend_ints<T: Integer>(&mut self, values: &[T]) -> Result<(), Error> {
        self.check_key_type(KeyType::Int)?;
        match self.hasher {
            Some(hasher) => {
                let start = self.hashes.len();
                self.hashes.resize(start + values.len(), 0);
                hasher.hash_many::<T>(values, &mut self.hashes[start..]);
            }
            None => self
                .integers
                .extend(values.iter().map(|&value| value.into())),
        }
        Ok(())
    }

    /// Appends `texts`.
    #[inline(always)]
    pub fn extend_text<'a>(&mut self, texts: impl Iterator<Item = &'a [u8]>) -> Result<(), Error> {
        self.check_key_type(KeyType::Text)?;
        match self.hasher {
            Some(hasher) => self
                .hashes
                .extend(texts.map(move |text| hasher.bytes(text))),
            None => texts.for_each(|text| {
                self.text.extend_from_slice(text);
                self.text_ends.push(self.text.len());
            }),
        }
        Ok(())
    }

    /// Returns the key at `index` of a batch without a hasher, for a filter of `key_type`.
    #[inline(always)]
    pub(crate) fn get_key(&self, index: usize, key_type: KeyType) -> Key<'_> {
        if key_type.is_integer() {
            return key_type.wrap_integer(self.integers[index]);
        }
        let start = index
            .checked_sub(1)
            .map_or(0, |previous| self.text_ends[previous]);
        Key::Bytes(&self.text[start..self.text_ends[index]])
    }

    /// Sets each of `hits` to whether that key may be in a foreign `filter` of `key_type`.
    pub(crate) fn query_in(
        &self,
        filter: &ForeignFilter<DynKey>,
        key_type: KeyType,
        hits: &mut [bool],
    ) {
        match self.list_keys(key_type) {
            ForeignKeys::Text(keys) => filter.contains_many_as::<[u8]>(&keys, hits),
            ForeignKeys::Unsigned(keys) => filter.contains_many_as::<u64>(&keys, hits),
            ForeignKeys::Other(keys) => filter.contains_many_as::<DynKey>(&keys, hits),
        }
    }

    /// Inserts the keys into a foreign `filter` of `key_type`.
    pub(crate) fn insert_into(
        &self,
        filter: &mut ForeignFilter<DynKey>,
        key_type: KeyType,
    ) -> Result<(), BatchError> {
        match self.list_keys(key_type) {
            ForeignKeys::Text(keys) => filter.insert_many_as::<[u8]>(&keys),
            ForeignKeys::Unsigned(keys) => filter.insert_many_as::<u64>(&keys),
            ForeignKeys::Other(keys) => filter.insert_many_as::<DynKey>(&keys),
        }
    }

    /// Returns the keys of a batch without a hasher, for a filter of `key_type`.
    fn list_keys(&self, key_type: KeyType) -> ForeignKeys<'_> {
        let integers = self.integers.iter().copied();
        match key_type {
            KeyType::Text => ForeignKeys::Text(self.iter_texts().collect()),
            KeyType::Int if integers.clone().fold(0, |bits, value| bits | value) >> 64 == 0 => {
                ForeignKeys::Unsigned(integers.map(|value| value as u64).collect())
            }
            KeyType::Int => ForeignKeys::Other(integers.map(Key::Signed).collect()),
            KeyType::Int32 => ForeignKeys::Other(integers.map(Key::Int32).collect()),
        }
    }

    /// Returns a hash of each key of a batch without a hasher, for counting the distinct keys.
    pub(crate) fn compute_hashes(&self) -> Vec<u64> {
        let hasher = KeyHasher::default();
        let hash_integer = move |&value| hash_key(Key::Signed(value), hasher);
        let mut hashes = Vec::from_iter(self.integers.iter().map(hash_integer));
        hashes.extend(self.iter_texts().map(move |text| hasher.bytes(text)));
        hashes
    }

    fn iter_texts(&self) -> impl Iterator<Item = &[u8]> {
        let (text, mut start) = (&self.text[..], 0);
        (self.text_ends.iter()).map(move |&end| &text[mem::replace(&mut start, end)..end])
    }

    /// Expands an answer per key, at the start of `hits`, into an answer per row.
    pub(crate) fn expand_to_rows(&self, hits: &mut [bool]) {
        let mut end = self.row_count();
        for (earlier_nulls, &null) in self.null_positions.iter().enumerate().rev() {
            hits.copy_within(null - earlier_nulls..end - earlier_nulls - 1, null + 1);
            hits[null] = false;
            end = null;
        }
    }
}
