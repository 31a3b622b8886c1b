//! A RedisBloom filter: a chain of links. Keys are inserted into the newest.

use maybeset::raw::{Cpu, Table, bits};
use maybeset::{BatchError, Error};

use super::LinkSize;
use crate::layouts::{CHUNK, Rule, Strided};
use crate::{body::TableSource, digest::Digest, file::Header};

/// Keys are inserted one at a time if the newest link's remaining capacity is below this.
const MIN_RUN_KEYS: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub(crate) size: LinkSize,
    /// The number of inserted keys that set at least one bit.
    pub(crate) keys: u64,
    pub(crate) table: Table,
    layout: Strided,
}

impl Link {
    fn new(size: LinkSize, keys: u64, table: Table) -> Self {
        Self {
            size,
            keys,
            table,
            layout: Strided::new(Rule::Redis, size.bits, size.hashes),
        }
    }

    fn remaining_capacity(&self) -> u64 {
        self.size.capacity.saturating_sub(self.keys)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Chain {
    /// The links that are full, oldest first.
    older: Vec<Link>,
    newest: Link,
    /// The capacity ratio between consecutive links, if the chain may grow.
    growth: Option<u32>,
}

impl Chain {
    pub(crate) fn new(header: &Header, next_table: &mut TableSource<'_>) -> Result<Self, Error> {
        let mut older = Vec::new();
        for &(size, keys) in &header.links {
            older.push(Link::new(size, keys, next_table(size.bits)?));
        }
        Ok(Self {
            newest: older.pop().expect("a chain has at least one link"),
            older,
            growth: header.geometry.growth(),
        })
    }

    /// Returns the links, oldest first.
    pub(crate) fn links(&self) -> impl DoubleEndedIterator<Item = &Link> + Clone {
        self.older.iter().chain([&self.newest])
    }

    pub(crate) fn keys(&self) -> u64 {
        self.links().map(|link| link.keys).sum()
    }

    pub(crate) fn capacity(&self) -> u64 {
        (self.links()).fold(0, |sum, link| sum.saturating_add(link.size.capacity))
    }

    #[inline]
    pub(crate) fn contains(&self, digest: Digest) -> bool {
        let is_in_link = |link: &Link| link.layout.contains(link.table.bytes(), digest);
        is_in_link(&self.newest) || self.older.iter().rev().any(is_in_link)
    }

    /// Queries up to [`CHUNK`] keys.
    pub(crate) fn contains_many(&self, cpu: Cpu, digests: &[Digest], hits: &mut [bool]) {
        let Link { layout, table, .. } = &self.newest;
        layout.contains_many(cpu, table.bytes(), digests, hits);
        self.query_older_links(cpu, digests, hits);
    }

    /// Sets `hits[i]` if an older link contains `digests[i]`, and leaves other elements unchanged.
    fn query_older_links(&self, cpu: Cpu, digests: &[Digest], hits: &mut [bool]) {
        for Link { layout, table, .. } in &self.older {
            let in_link = &mut [false; CHUNK][..digests.len()];
            layout.contains_many(cpu, table.bytes(), digests, in_link);
            (hits.iter_mut().zip(in_link)).for_each(|(hit, found)| *hit |= *found);
        }
    }

    /// Inserts as `BF.ADD` does: a key that tests positive changes nothing, and is not counted.
    pub(crate) fn insert(&mut self, digest: Digest) -> Result<bool, Error> {
        if self.contains(digest) {
            return Ok(false);
        }
        if self.newest.remaining_capacity() == 0 {
            let (keys, capacity) = (self.keys(), self.capacity());
            let expansion = self.growth.ok_or(Error::Full { keys, capacity })?;
            if self.newest.size.rate / 2.0 == 0.0 {
                let rate = 2.0 * self.older.first().unwrap_or(&self.newest).size.rate;
                return Err(Error::CannotGrow { keys, rate });
            }
            let size = self.newest.size.next(expansion)?;
            let next = Link::new(size, 0, Table::zeroed(bits::table_bytes(size.bits))?);
            self.older.push(std::mem::replace(&mut self.newest, next));
        }
        let link = &mut self.newest;
        link.layout.insert(link.table.bytes_mut(), digest);
        link.keys += 1;
        Ok(true)
    }

    /// Inserts up to [`CHUNK`] keys, with the result of inserting them in order. An error counts
    /// from `offset`, the index of the first key in the caller's batch.
    pub(crate) fn insert_many(
        &mut self,
        cpu: Cpu,
        digests: &[Digest],
        offset: usize,
    ) -> Result<(), BatchError> {
        let mut inserted = offset;
        while let rest @ [first, ..] = &digests[inserted - offset..] {
            let run = self.newest.remaining_capacity().min(rest.len() as u64) as usize;
            if run < MIN_RUN_KEYS {
                (self.insert(*first)).map_err(|cause| BatchError { inserted, cause })?;
                inserted += 1;
            } else {
                self.insert_run(cpu, &rest[..run]);
                inserted += run;
            }
        }
        Ok(())
    }

    /// Inserts `digests`, whose length must not exceed the newest link's remaining capacity.
    fn insert_run(&mut self, cpu: Cpu, digests: &[Digest]) {
        let unseen: Vec<_>;
        let mut digests = digests;
        if !self.older.is_empty() {
            let mut seen = vec![false; digests.len()];
            self.query_older_links(cpu, digests, &mut seen);
            unseen = (digests.iter().zip(seen))
                .filter_map(|(&digest, seen)| (!seen).then_some(digest))
                .collect();
            digests = &unseen;
        }
        let Link { layout, table, .. } = &mut self.newest;
        self.newest.keys += layout.insert_counting(cpu, table.bytes_mut(), digests);
    }

    pub(crate) fn clear(&mut self) {
        if let Some(first) = self.older.drain(..).next() {
            self.newest = first;
        }
        self.newest.keys = 0;
        self.newest.table.bytes_mut().fill(0);
    }
}
