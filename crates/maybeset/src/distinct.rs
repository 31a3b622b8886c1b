//! De-duplication of 64-bit hashes.

use alloc::{boxed::Box, vec::Vec};
use core::{fmt, hint::black_box};

use crate::{
    Error,
    hash::{GOLDEN, ROUND_MULTIPLIERS},
};

const SHARD_COUNT: usize = 1 << 10;

/// Up to this many hashes share one shard, since a page for every shard would cost more than they do.
const MAX_SINGLE_SHARD_LEN: usize = 1 << 16;

/// Shards grow by whole pages, so growth neither copies hashes nor fragments the heap.
const PAGE_LEN: usize = 256;

/// The minimum number of hashes per call of [`DistinctHashes::drain`]'s callback, but for the last.
const DRAIN_BATCH_LEN: usize = 1 << 13;

/// Growth fails while this much memory is still available, so that the small infallible
/// allocations of the caller and its other threads do not abort the process.
const HEADROOM_BYTES: usize = 1 << 20;
const PAGES_PER_HEADROOM_CHECK: usize = 128;

/// Collects hashes and drops the duplicates, in at most 10 bytes per distinct hash plus 6 MB.
///
/// A hash set would take twice that, and a cache miss per insert. Here each hash is appended to
/// one of 1,024 shards, and a shard is de-duplicated in cache when it reaches a common length
/// limit. Hashes spread evenly, so one shard's distinct count sets the limit for all, and an input
/// without duplicates is de-duplicated only once, at the end.
///
/// ```
/// use maybeset::{DistinctHashes, Error, KeyHasher};
///
/// let mut hashes = [0; 3];
/// KeyHasher::default().hash_many::<str>(&["alice", "bob", "alice"], &mut hashes);
/// let mut distinct = DistinctHashes::default();
/// distinct.insert_many(&hashes)?;
/// assert_eq!(distinct.count()?, 2);
/// distinct.drain(|batch| Ok::<_, Error>(println!("{batch:x?}")))?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Default)]
pub struct DistinctHashes {
    /// Empty until the first insert.
    shards: Vec<Shard>,
    shard_len_limit: usize,
    insert_count: usize,
    page_count: usize,
    /// A contiguous copy of the shard being de-duplicated, and the index for [`deduplicate`].
    scratch: (Vec<u64>, Vec<u32>),
}

#[derive(Default)]
struct Shard {
    #[expect(clippy::vec_box, reason = "one long vector would double as it grew")]
    pages: Vec<Box<[u64; PAGE_LEN]>>,
    len: usize,
    /// The value of `len` after the last de-duplication.
    distinct_len: usize,
}

impl Shard {
    fn iter_pages(&self) -> impl Iterator<Item = &[u64]> {
        (self.pages.iter().zip((0..self.len).step_by(PAGE_LEN)))
            .map(|(page, start)| &page[..PAGE_LEN.min(self.len - start)])
    }

    fn append_to(&self, hashes: &mut Vec<u64>) -> Result<(), Error> {
        reserve(hashes, self.len)?;
        self.iter_pages()
            .for_each(|page| hashes.extend_from_slice(page));
        Ok(())
    }
}

impl DistinctHashes {
    /// Adds `hashes`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`], after adding a prefix of `hashes`.
    pub fn insert_many(&mut self, hashes: &[u64]) -> Result<(), Error> {
        let insert_count = self.insert_count.saturating_add(hashes.len());
        let (shard_count, shard_len_limit) = match insert_count {
            ..=MAX_SINGLE_SHARD_LEN => (1, MAX_SINGLE_SHARD_LEN),
            _ => (SHARD_COUNT, 0),
        };
        if self.shards.len() < shard_count {
            let mut resharded = Self {
                shard_len_limit,
                ..Self::default()
            };
            reserve(&mut resharded.shards, shard_count)?;
            resharded.shards.resize_with(shard_count, Shard::default);
            (self.shards.iter().flat_map(Shard::iter_pages))
                .try_for_each(|page| resharded.append_to_shards(page))?;
            *self = resharded;
        }
        self.insert_count = insert_count;
        self.append_to_shards(hashes)
    }

    fn append_to_shards(&mut self, mut hashes: &[u64]) -> Result<(), Error> {
        while let Some(full_shard_index) = append_until_full(&mut self.shards, &mut hashes) {
            self.reserve_slot(full_shard_index)?;
        }
        Ok(())
    }

    /// Returns the number of distinct hashes.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the scratch for one shard cannot be allocated.
    pub fn count(&mut self) -> Result<u64, Error> {
        (0..self.shards.len())
            .map(|index| Ok(self.deduplicate_shard(index)? as u64))
            .sum()
    }

    /// Passes each distinct hash to `consume` once, in batches, and frees memory as it goes. The
    /// order and the batches depend only on the sequence of hashes inserted.
    ///
    /// # Errors
    ///
    /// The first error of `consume`, or [`Error::OutOfMemory`].
    pub fn drain<E: From<Error>>(
        mut self,
        mut consume: impl FnMut(&[u64]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.count()?;
        let mut batch = self.scratch.0;
        batch.clear();
        for shard in self.shards {
            shard.append_to(&mut batch)?;
            if batch.len() >= DRAIN_BATCH_LEN {
                consume(&batch)?;
                batch.clear();
            }
        }
        consume(&batch)
    }

    /// Frees or allocates a slot in shard `index`, whose pages are full.
    #[cold]
    fn reserve_slot(&mut self, index: usize) -> Result<(), Error> {
        let allocated_len = self.shards[index].len;
        if allocated_len > self.shard_len_limit {
            let len = self.deduplicate_shard(index)?;
            self.shard_len_limit = self.shard_len_limit.max(len + (len / 5).max(PAGE_LEN));
            if allocated_len > self.shard_len_limit {
                return Ok(());
            }
        }
        let page_count = self.page_count + 1;
        let out_of_memory = || Error::OutOfMemory {
            bytes: (page_count * size_of::<[u64; PAGE_LEN]>()) as u64,
        };
        if page_count.is_multiple_of(PAGES_PER_HEADROOM_CHECK) {
            let mut headroom = Vec::<u8>::new();
            reserve(&mut headroom, HEADROOM_BYTES).map_err(|_| out_of_memory())?;
            black_box(headroom);
        }
        let pages = &mut self.shards[index].pages;
        pages.try_reserve(1).map_err(|_| out_of_memory())?;
        pages.push(bytemuck::try_zeroed_box().map_err(|()| out_of_memory())?);
        self.page_count = page_count;
        Ok(())
    }

    /// Drops the duplicates in shard `index`, and returns its new length.
    fn deduplicate_shard(&mut self, index: usize) -> Result<usize, Error> {
        let (shard, (hashes, slots)) = (&mut self.shards[index], &mut self.scratch);
        if shard.distinct_len < shard.len {
            hashes.clear();
            shard.append_to(hashes)?;
            let slot_count = (4 * shard.len).next_power_of_two();
            if slots.len() < slot_count {
                *slots = Vec::new();
                reserve(slots, slot_count)?;
                slots.resize(slot_count, 0);
            }
            let len = deduplicate(hashes, &mut slots[..slot_count]);
            for (page, hashes) in shard.pages.iter_mut().zip(hashes[..len].chunks(PAGE_LEN)) {
                page[..hashes.len()].copy_from_slice(hashes);
            }
            (shard.len, shard.distinct_len) = (len, len);
        }
        Ok(shard.len)
    }
}

impl fmt::Debug for DistinctHashes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DistinctHashes({} pages)", self.page_count)
    }
}

/// Moves hashes from the front of `hashes` to `shards`, whose length is a power of two. If a hash's
/// shard has no free slot, it stops before that hash and returns the shard's index.
fn append_until_full(shards: &mut [Shard], hashes: &mut &[u64]) -> Option<usize> {
    let index_mask = shards.len().checked_sub(1)?;
    for (position, &hash) in hashes.iter().enumerate() {
        let index = (hash.wrapping_mul(GOLDEN) >> (u64::BITS - SHARD_COUNT.ilog2())) as usize;
        let Shard { pages, len, .. } = &mut shards[index & index_mask];
        let Some(page) = pages.get_mut(*len / PAGE_LEN) else {
            *hashes = &hashes[position..];
            return Some(index & index_mask);
        };
        let slot = *len % PAGE_LEN;
        *len += 1;
        page[slot] = hash;
    }
    None
}

fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<(), Error> {
    let bytes = ((items.len() + additional) * size_of::<T>()) as u64;
    (items.try_reserve_exact(additional)).map_err(|_| Error::OutOfMemory { bytes })
}

/// Moves the distinct values of `hashes` to its front, and returns their count.
///
/// `slots` is scratch for an open-addressed set of 1-based indices into `hashes`, and its length is
/// a power of two. If the probes exceed half that length, as crafted keys can make them, `hashes`
/// is sorted instead, so the time is never quadratic.
pub(crate) fn deduplicate(hashes: &mut [u64], slots: &mut [u32]) -> usize {
    slots.fill(0);
    let mask = slots.len() - 1;
    let mut remaining_probes = slots.len() / 2;
    let mut len = 0;
    for index in 0..hashes.len() {
        let hash = hashes[index];
        let mut slot = (hash.wrapping_mul(ROUND_MULTIPLIERS[1]) >> 32) as usize & mask;
        while slots[slot] != 0 && hashes[slots[slot] as usize - 1] != hash {
            if remaining_probes == 0 {
                return deduplicate_by_sorting(hashes);
            }
            remaining_probes -= 1;
            slot = (slot + 1) & mask;
        }
        if slots[slot] == 0 {
            hashes[len] = hash;
            len += 1;
            slots[slot] = len as u32;
        }
    }
    len
}

#[cold]
fn deduplicate_by_sorting(hashes: &mut [u64]) -> usize {
    hashes.sort_unstable();
    let mut len = 1;
    for index in 1..hashes.len() {
        hashes[len] = hashes[index];
        len += usize::from(hashes[len] != hashes[len - 1]);
    }
    len
}
