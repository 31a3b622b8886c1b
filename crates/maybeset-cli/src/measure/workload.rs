//! The keys of a comparison: the members, and keys known to be absent.

use anyhow::{Result, ensure};
use maybeset_dynamic::KeyType;
use maybeset_io::{ExactSet, Input, KeyList};

use super::keys::{Generated, Keys, Pattern, SuffixedLines, WidestGap, split_batches};
use crate::{hints::AddHint, machine};

pub(crate) struct Workload {
    pub(super) members: Box<dyn Keys>,
    /// An unbounded sequence of absent keys.
    pub(super) non_members: Box<dyn Keys>,
    /// The user's absent keys, which replace `non_members` in measuring the rate.
    pub(super) absent: Option<KeyList>,
    /// The mean length of a member that was read from a file.
    pub(super) member_bytes: f64,
    pub(crate) summary: KeySummary,
}

/// Where the keys came from.
#[derive(Clone, Debug)]
pub(crate) struct KeySummary {
    pub(crate) key_type: KeyType,
    /// `None` if the members come from a file.
    pub(crate) pattern: Option<Pattern>,
    pub(crate) members: Option<FileSummary>,
    pub(crate) absent: Option<FileSummary>,
}

#[derive(Clone, Debug)]
pub(crate) struct FileSummary {
    pub(crate) name: String,
    pub(crate) keys: u64,
    /// The number of duplicates, empty keys and, among absent keys, members.
    pub(crate) excluded_count: u64,
}

impl Workload {
    pub(crate) fn generated(key_type: KeyType, pattern: Pattern, seed: u64) -> Self {
        let members = Generated::members(key_type, pattern, seed);
        Self {
            members: Box::new(members),
            non_members: Box::new(members.non_members()),
            absent: None,
            member_bytes: 0.0,
            summary: KeySummary {
                key_type,
                pattern: Some(pattern),
                members: None,
                absent: None,
            },
        }
    }

    pub(crate) fn read(input: Input) -> Result<Self> {
        let (set, read) = ExactSet::read(&input, machine::find_available_memory()).add_hint()?;
        let source = &input.sources()[0];
        let summary = FileSummary {
            name: source.to_string(),
            keys: set.keys().len() as u64,
            excluded_count: read.rows - set.keys().len() as u64,
        };
        let (members, key_type) = (
            set.into_list(),
            input.options().key_type.unwrap_or_default(),
        );
        Ok(Self {
            non_members: match key_type {
                KeyType::Text => Box::new(SuffixedLines::new(&members)),
                KeyType::Int | KeyType::Int32 => Box::new(WidestGap::new(&members)),
            },
            absent: None,
            member_bytes: mean_bytes(&members),
            members: Box::new(members),
            summary: KeySummary {
                key_type,
                pattern: None,
                members: Some(summary),
                absent: None,
            },
        })
    }

    /// Probes with the distinct keys of `input` that are not among the first `members` members.
    pub(crate) fn read_absent(&mut self, input: Input, members: u64) -> Result<()> {
        let (set, read) = ExactSet::read(&input, machine::find_available_memory()).add_hint()?;
        let source = &input.sources()[0];
        let mut is_member = vec![false; set.keys().len()];
        let mut scratch = Vec::new();
        for range in split_batches(0..members) {
            let batch = self.members.batch(range, &mut scratch);
            for index in batch.into_iter().filter_map(|key| set.position(key)) {
                is_member[index] = true;
            }
        }
        let mut absent = set.into_list();
        absent.retain(|index| !is_member[index]);
        let keys = absent.len() as u64;
        ensure!(
            keys > 0,
            "{source} holds no key that is not a member; leave out --absent to have some derived"
        );
        self.summary.absent = Some(FileSummary {
            name: source.to_string(),
            keys,
            excluded_count: read.rows - keys,
        });
        self.absent = Some(absent);
        Ok(())
    }

    /// Returns the keys that the rate is measured with.
    pub(super) fn probes(&self) -> &dyn Keys {
        match &self.absent {
            Some(absent) => absent,
            None => &*self.non_members,
        }
    }
}

pub(super) fn mean_bytes(keys: &KeyList) -> f64 {
    keys.total_bytes() as f64 / keys.len().max(1) as f64
}
