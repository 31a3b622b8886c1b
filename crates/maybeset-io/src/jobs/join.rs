//! An exact semi-join or anti-join.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use maybeset::{FilterBuilder, FilterOptions, HashFilter, Lookup};
use maybeset_dynamic::KeyType;

use super::select::{Selection, SelectionCounts, find_positions};
use crate::{Error, ExactSet, Input, RowCounts};

/// The members of a join. A filter, which fits in the cache, rejects most other keys, and the exact
/// set, which does not, confirms the rest.
#[derive(Debug)]
pub struct Members {
    filter: HashFilter,
    set: ExactSet,
    key_type: KeyType,
    read: RowCounts,
}

/// What a join did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JoinCounts {
    /// The rows read and selected.
    pub rows: SelectionCounts,
    /// The rows whose key the filter rejected.
    pub filtered_out: u64,
    /// The rows whose key the filter accepted and the exact set rejected.
    pub false_positives: u64,
}

impl Members {
    /// Reads the distinct keys of `input`. It fails if they need more than about `max_bytes`.
    pub fn read(input: &Input, max_bytes: u64) -> Result<Self, Error> {
        let (set, read) = ExactSet::read(input, max_bytes)?;
        // A lower rate than the default would enlarge the filter to spare the set 1% of the rows.
        let options = FilterOptions {
            capacity: Some(set.keys().len() as u64),
            ..FilterOptions::default()
        };
        let mut builder = FilterBuilder::new(options)?;
        let hasher = builder.hasher();
        builder.insert_all(set.keys().iter().map(|key| hasher.bytes(key)))?;
        let key_type = input.options().key_type.unwrap_or_default();
        Ok(Self {
            filter: builder.build()?,
            set,
            key_type,
            read,
        })
    }

    /// Returns the number of distinct members.
    pub fn member_count(&self) -> u64 {
        self.set.keys().len() as u64
    }

    /// Returns the numbers of rows that the members were read from.
    pub fn row_counts(&self) -> RowCounts {
        self.read
    }

    /// Selects the rows of `input` whose key is a member. They are read with the members' key type.
    pub fn join_rows(&self, input: &Input, selection: Selection<'_>) -> Result<JoinCounts, Error> {
        let (candidate_count, match_count) = (AtomicU64::new(0), AtomicU64::new(0));
        let (input, hasher) = (input.for_key_type(self.key_type), self.filter.hasher());
        let scratch = (Vec::new(), Vec::new(), Vec::new());
        let rows = selection.select_rows(
            &input,
            scratch,
            |batch, (hashes, hits, candidates), memberships| {
                batch.hash_key_bytes(hasher, hashes);
                hits.resize(hashes.len(), false);
                self.filter.contains_many(hashes, hits);
                find_positions(hits, true, candidates);

                let keys = Vec::from_iter(
                    candidates
                        .iter()
                        .map(|&index| batch.key_bytes(index as usize)),
                );
                hits.truncate(keys.len());
                self.set.contains_many(&keys, hits);
                for (&index, &hit) in candidates.iter().zip(&*hits) {
                    memberships[batch.find_record(index as usize)] = hit.into();
                }
                candidate_count.fetch_add(keys.len() as u64, Relaxed);
                match_count.fetch_add(hits.iter().copied().map(u64::from).sum(), Relaxed);
                Ok(())
            },
        )?;
        let (candidate_count, match_count) =
            (candidate_count.into_inner(), match_count.into_inner());
        Ok(JoinCounts {
            rows,
            filtered_out: rows.read.rows - rows.read.keyless - candidate_count,
            false_positives: candidate_count - match_count,
        })
    }
}
