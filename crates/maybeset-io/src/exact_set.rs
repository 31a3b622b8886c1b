//! The distinct keys of a source, held in memory.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable, hash_table::Entry};
use maybeset::raw::prefetch;

use crate::{Cause, Error, Input, RecordBatch, RowCounts};

/// A list of keys, stored contiguously. An integer key is its eight bytes in native order.
#[derive(Debug, Default)]
pub struct KeyList {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl KeyList {
    /// Returns the number of keys.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Returns whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Returns the sum of the keys' lengths.
    pub fn total_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Returns the key at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index
            .checked_sub(1)
            .map_or(0, |previous| self.ends[previous]);
        &self.bytes[start..self.ends[index]]
    }

    /// Iterates over the keys.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Appends `key`.
    #[inline]
    pub fn push(&mut self, key: &[u8]) {
        self.bytes.extend_from_slice(key);
        self.ends.push(self.bytes.len());
    }

    /// Keeps the keys whose index satisfies `is_kept`, in place.
    pub fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        let (mut start, mut kept, mut kept_bytes) = (0, 0, 0);
        for index in 0..self.len() {
            let end = self.ends[index];
            if is_kept(index) {
                self.bytes.copy_within(start..end, kept_bytes);
                kept_bytes += end - start;
                self.ends[kept] = kept_bytes;
                kept += 1;
            }
            start = end;
        }
        self.bytes.truncate(kept_bytes);
        self.ends.truncate(kept);
    }
}

/// An exact set of keys that preserves their order.
#[derive(Debug, Default)]
pub struct ExactSet {
    list: KeyList,
    slots: HashTable<Slot>,
    hasher: DefaultHashBuilder,
}

/// With part of its hash beside a key's index, the table grows and probes without reading keys.
#[derive(Clone, Copy, Debug)]
struct Slot {
    tag: Tag,
    index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Tag(u32);

impl Tag {
    #[inline(always)]
    fn of_key(key: &[u8], hasher: &DefaultHashBuilder) -> Self {
        Self(hasher.hash_one(key) as u32)
    }

    /// The table takes the bucket from the low bits and its own tag from the high ones.
    #[inline(always)]
    fn hash(self) -> u64 {
        u64::from(self.0).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

impl ExactSet {
    /// Reads the distinct keys of `input`. It fails if they need more than about `max_bytes`.
    pub fn read(input: &Input, max_bytes: u64) -> Result<(Self, RowCounts), Error> {
        let mut set = Self::default();
        let hasher = set.hasher.clone();
        let counts = input.scan(
            Vec::new(),
            |batch, tags| {
                tags.clear();
                tags.extend(
                    (0..batch.key_count())
                        .map(|index| Tag::of_key(batch.key_bytes(index), &hasher)),
                );
                Ok(())
            },
            |batch, tags| {
                // Each allocation doubles when it grows.
                if !tags.is_empty()
                    && (set.memory_bytes() > max_bytes / 2 || !set.try_reserve(batch))
                {
                    return Err(batch.locate_error(0, Cause::SetTooLarge(set.memory_bytes())));
                }
                (tags.iter().enumerate())
                    .for_each(|(index, &tag)| set.insert(batch.key_bytes(index), tag));
                Ok(())
            },
        )?;
        Ok((set, counts))
    }

    /// Returns the keys, in the order of their first occurrence.
    pub fn keys(&self) -> &KeyList {
        &self.list
    }

    /// Returns the index of `key` among the [keys](Self::keys).
    pub fn position(&self, key: &[u8]) -> Option<usize> {
        let tag = Tag::of_key(key, &self.hasher);
        let is_key = |slot: &Slot| slot.tag == tag && self.list.get(slot.index as usize) == key;
        (self.slots.find(tag.hash(), is_key)).map(|slot| slot.index as usize)
    }

    /// Sets each of `hits` to whether the set holds that key. A lookup is a chain of cache misses,
    /// so each step is taken for many keys before the next, and their misses overlap.
    pub(crate) fn contains_many(&self, keys: &[&[u8]], hits: &mut [bool]) {
        const GROUP_LEN: usize = 128;

        for (keys, hits) in keys.chunks(GROUP_LEN).zip(hits.chunks_mut(GROUP_LEN)) {
            let mut tags = [Tag(0); GROUP_LEN];
            for (tag, key) in tags.iter_mut().zip(keys) {
                *tag = Tag::of_key(key, &self.hasher);
            }
            // The first slot that the table offers nearly always is the key's, so it is not read yet.
            let mut slots = [None; GROUP_LEN];
            for (slot, tag) in slots.iter_mut().zip(&tags[..keys.len()]) {
                *slot = self.slots.find(tag.hash(), |_| true);
                slot.inspect(|&slot| prefetch(slot));
            }
            for slot in slots.iter().flatten() {
                prefetch(&self.list.ends[slot.index as usize]);
            }
            let likely = slots.map(|slot| {
                let key = self.list.get(slot?.index as usize);
                prefetch(key.as_ptr());
                Some(key)
            });
            for ((&key, likely), hit) in keys.iter().zip(likely).zip(hits) {
                *hit = likely.is_some_and(|likely| likely == key || self.position(key).is_some());
            }
        }
    }

    /// Converts the set to the list of its keys.
    pub fn into_list(self) -> KeyList {
        self.list
    }

    /// Reserves memory for the keys of `batch`, and returns whether that succeeded.
    fn try_reserve(&mut self, batch: &RecordBatch<'_>) -> bool {
        let keys = batch.key_count();
        let bytes = (0..keys).map(|index| batch.key_bytes(index).len()).sum();
        u32::try_from(self.list.len() + keys).is_ok()
            && self.slots.try_reserve(keys, |slot| slot.tag.hash()).is_ok()
            && self.list.ends.try_reserve(keys).is_ok()
            && self.list.bytes.try_reserve(bytes).is_ok()
    }

    #[inline]
    fn insert(&mut self, key: &[u8], tag: Tag) {
        let is_key = |slot: &Slot| slot.tag == tag && self.list.get(slot.index as usize) == key;
        if let Entry::Vacant(entry) = self.slots.entry(tag.hash(), is_key, |slot| slot.tag.hash()) {
            let index = self.list.len() as u32;
            entry.insert(Slot { tag, index });
            self.list.push(key);
        }
    }

    fn memory_bytes(&self) -> u64 {
        let list = self.list.total_bytes() + size_of_val(&self.list.ends[..]);
        (list + self.slots.allocation_size()) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retained_keys_keep_their_bytes_and_order() {
        let mut list = KeyList::default();
        for key in ["a", "bcd", "", "ef", "ghij", "k"] {
            list.push(key.as_bytes());
        }
        list.retain(|index| [1, 2, 4].contains(&index));
        assert_eq!(
            Vec::from_iter(list.iter()),
            ["bcd", "", "ghij"].map(str::as_bytes)
        );
    }
}
