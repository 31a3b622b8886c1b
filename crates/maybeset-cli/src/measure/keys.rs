//! Indexed sequences of keys, from which any thread can read a batch.

use std::{hash::Hash, ops::Range};

use maybeset::Key;
use maybeset_dynamic::KeyType;
use maybeset_foreign::ForeignKey;
use maybeset_io::KeyList;

/// The library's type for a [`KeyType`]. Until a key reaches a filter it is stored as bytes: text as
/// it is, and an integer as its eight bytes.
pub(super) trait StoredKey: for<'a> Key<Ref<'a>: Hash> + ForeignKey {
    fn from_stored(bytes: &[u8]) -> Self::Ref<'_>;
}

impl StoredKey for [u8] {
    #[inline]
    fn from_stored(bytes: &[u8]) -> &[u8] {
        bytes
    }
}

impl StoredKey for u64 {
    #[inline]
    fn from_stored(bytes: &[u8]) -> u64 {
        u64::from_le_bytes(
            bytes
                .try_into()
                .expect("an integer is stored in eight bytes"),
        )
    }
}

/// The keys per batch: enough to amortise a dynamic call and two clock reads, and few enough to
/// stay in cache.
pub(super) const BATCH_LEN: u64 = 4096;

/// Keys in their [stored](StoredKey) form.
pub(super) trait Keys: Sync {
    /// Returns the keys with indices in `range`. Generated keys are written into `scratch`.
    fn batch<'a>(&'a self, range: Range<u64>, scratch: &'a mut Vec<u8>) -> Vec<&'a [u8]>;
}

/// Splits `range` into batches.
pub(super) fn split_batches(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let end = range.end;
    (range.step_by(BATCH_LEN as usize))
        .map(move |start| start..end.min(start.saturating_add(BATCH_LEN)))
}

/// Indices past the end of a list wrap around.
impl Keys for KeyList {
    fn batch<'a>(&'a self, range: Range<u64>, _: &'a mut Vec<u8>) -> Vec<&'a [u8]> {
        let first = range.start.checked_rem(self.len() as u64).unwrap_or(0) as usize;
        let mut keys = Vec::with_capacity(range.clone().count());
        let indices = (first..self.len()).chain((0..self.len()).cycle());
        keys.extend(indices.zip(range).map(|(index, _)| self.get(index)));
        keys
    }
}

/// Keys with `salt` XORed into their first eight bytes, which keeps distinct keys distinct. It
/// replaces the seed for a filter that takes none.
pub(super) struct Salted<'a> {
    pub(super) keys: &'a dyn Keys,
    pub(super) salt: u64,
}

impl Keys for Salted<'_> {
    fn batch<'a>(&'a self, range: Range<u64>, scratch: &'a mut Vec<u8>) -> Vec<&'a [u8]> {
        if self.salt == 0 {
            return self.keys.batch(range, scratch);
        }
        let mut unsalted = Vec::new();
        let keys = self.keys.batch(range, &mut unsalted);
        *scratch = keys.concat();
        let mut rest = &mut scratch[..];
        let salted = |key: &&[u8]| {
            let key = rest.split_off_mut(..key.len()).expect("each was copied");
            (key.iter_mut().zip(self.salt.to_le_bytes())).for_each(|(byte, salt)| *byte ^= salt);
            &*key
        };
        keys.iter().map(salted).collect()
    }
}

/// How generated keys are related. A weak hash shows only on the regular ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Pattern {
    /// No pattern
    Random,
    /// 0, 1, 2 and so on
    Counter,
    /// A counter in the high 32 bits, so that the low ones are all the same
    Shifted,
}

/// Integers in a pattern, or their 16 hexadecimal digits.
///
/// The map from an index to a key is a bijection. Members are indexed from 0 and non-members from
/// 2^63, so the two sets are disjoint.
#[derive(Clone, Copy, Debug)]
pub(super) struct Generated {
    key_type: KeyType,
    pattern: Pattern,
    first: u64,
    odd_multiplier: u64,
    offset: u64,
}

impl Generated {
    pub(super) fn members(key_type: KeyType, pattern: Pattern, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self {
            key_type,
            pattern,
            first: 0,
            odd_multiplier: random.u64(..) | 1,
            offset: random.u64(..),
        }
    }

    pub(super) fn non_members(self) -> Self {
        Self {
            first: 1 << 63,
            ..self
        }
    }

    fn key(&self, number: u64) -> u64 {
        let number = self.first.wrapping_add(number);
        match self.pattern {
            Pattern::Random => {
                let spread = (number.wrapping_mul(self.odd_multiplier)).wrapping_add(self.offset);
                spread ^ (spread >> 32)
            }
            Pattern::Counter => number,
            Pattern::Shifted => number.rotate_left(32),
        }
    }
}

impl Keys for Generated {
    fn batch<'a>(&'a self, range: Range<u64>, scratch: &'a mut Vec<u8>) -> Vec<&'a [u8]> {
        match self.key_type {
            KeyType::Int | KeyType::Int32 => {
                write_fixed_width(range, scratch, |index| self.key(index).to_le_bytes())
            }
            KeyType::Text => write_fixed_width(range, scratch, |index| format_hex(self.key(index))),
        }
    }
}

fn write_fixed_width<const WIDTH: usize>(
    range: Range<u64>,
    scratch: &mut Vec<u8>,
    key: impl Fn(u64) -> [u8; WIDTH],
) -> Vec<&[u8]> {
    scratch.resize(WIDTH * range.clone().count(), 0);
    for (slot, number) in scratch.as_chunks_mut().0.iter_mut().zip(range) {
        *slot = key(number);
    }
    Vec::from_iter(scratch.as_chunks::<WIDTH>().0.iter().map(|key| &key[..]))
}

/// Returns the hexadecimal digits of `value`. `format!` would take ten times as long as a query.
fn format_hex(value: u64) -> [u8; 16] {
    const ONES: u64 = u64::MAX / 0xff;
    let digits = |nibbles: u64| {
        let nibbles = nibbles & (0xf * ONES);
        let letters = (nibbles + 6 * ONES) >> 4 & ONES;
        nibbles + u64::from(b'0') * ONES + u64::from(b'a' - b'9' - 1) * letters
    };
    (u128::from(digits(value >> 4)) << 64 | u128::from(digits(value))).to_le_bytes()
}

/// Non-members that resemble the lines of a list: a line, line feeds and the key's index. No member
/// has as many consecutive line feeds, and the index makes each key distinct.
pub(super) struct SuffixedLines(KeyList);

impl SuffixedLines {
    pub(super) fn new(lines: &KeyList) -> Self {
        /// These limits keep long lines and long lists from slowing the probes.
        const MAX_LINE_BYTES: usize = 64;
        const MAX_SAMPLE_LINES: usize = 1 << 14;

        // Only a quoted field can contain a line feed.
        let multiline = lines.iter().filter(|line| line.contains(&b'\n'));
        let runs = multiline.flat_map(|line| line.split(|&byte| byte != b'\n'));
        let feeds = runs.max_by_key(|run| run.len()).unwrap_or_default();
        let mut prefixes = KeyList::default();
        for line in lines.iter().step_by(lines.len() / MAX_SAMPLE_LINES + 1) {
            prefixes.push(&[&line[..line.len().min(MAX_LINE_BYTES)], feeds].concat());
        }
        if lines.is_empty() {
            prefixes.push(b"");
        }
        Self(prefixes)
    }
}

impl Keys for SuffixedLines {
    fn batch<'a>(&'a self, range: Range<u64>, scratch: &'a mut Vec<u8>) -> Vec<&'a [u8]> {
        let mut unused = Vec::new();
        let prefixes = self.0.batch(range.clone(), &mut unused);
        let number_bytes = |number: u64| number.bit_width().div_ceil(8) as usize;
        scratch.clear();
        for (prefix, number) in prefixes.iter().zip(range.clone()) {
            scratch.extend_from_slice(prefix);
            scratch.push(b'\n');
            scratch.extend_from_slice(&number.to_le_bytes());
            scratch.truncate(scratch.len() - 8 + number_bytes(number));
        }
        let mut rest = &scratch[..];
        let cut = |(prefix, number): (&&[u8], u64)| {
            let key;
            (key, rest) = rest.split_at(prefix.len() + 1 + number_bytes(number));
            key
        };
        prefixes.iter().zip(range).map(cut).collect()
    }
}

/// Non-members of a list of integers: the values in the widest gap between two members, in order.
pub(super) struct WidestGap {
    after: u64,
    width: u64,
}

impl WidestGap {
    pub(super) fn new(integers: &KeyList) -> Self {
        let mut sorted: Vec<u64> = integers.iter().map(u64::from_stored).collect();
        sorted.sort_unstable();
        let gaps = (sorted.iter().zip(sorted.iter().cycle().skip(1)))
            .map(|(&after, &before)| (before.wrapping_sub(after).wrapping_sub(1), after));
        let (width, after) = gaps.max().unwrap_or((u64::MAX, 0));
        Self { after, width }
    }
}

impl Keys for WidestGap {
    fn batch<'a>(&'a self, range: Range<u64>, scratch: &'a mut Vec<u8>) -> Vec<&'a [u8]> {
        write_fixed_width(range, scratch, |number| {
            (self.after.wrapping_add(1 + number % self.width)).to_le_bytes()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn collect_keys(keys: &dyn Keys, count: u64) -> Vec<Vec<u8>> {
        let owned =
            |range| Vec::from_iter(keys.batch(range, &mut vec![]).into_iter().map(Vec::from));
        split_batches(0..count).flat_map(owned).collect()
    }

    fn to_list<T: AsRef<[u8]>>(keys: impl IntoIterator<Item = T>) -> KeyList {
        let mut to_list = KeyList::default();
        keys.into_iter().for_each(|key| to_list.push(key.as_ref()));
        to_list
    }

    #[track_caller]
    fn assert_all_differ(members: &dyn Keys, count: usize, non_members: &dyn Keys) {
        let all = [
            collect_keys(members, count as u64),
            collect_keys(non_members, 70_000),
        ]
        .concat();
        assert_eq!(HashSet::<_>::from_iter(all).len(), count + 70_000);
    }

    #[test]
    fn non_members_are_distinct_and_disjoint_from_members() {
        for key_type in [KeyType::Text, KeyType::Int] {
            for &pattern in clap::ValueEnum::value_variants() {
                let members = Generated::members(key_type, pattern, 3);
                assert_all_differ(&members, 70_000, &members.non_members());
            }
        }
        let long = "x".repeat(100);
        for lines in [
            vec![],
            vec!["a"],
            vec!["a", "a\nb", "a\nc", "a\nd"],
            vec!["a", "a\0", "a\u{1}", &long, &long[1..]],
        ] {
            let members = to_list(&lines);
            assert_all_differ(&members, lines.len(), &SuffixedLines::new(&members));
        }
        for integers in [vec![], vec![u64::MAX], vec![5, 0, 7, u64::MAX - 2, 1 << 63]] {
            let members = to_list(integers.iter().map(|integer| integer.to_le_bytes()));
            assert_all_differ(&members, integers.len(), &WidestGap::new(&members));
        }
    }

    #[test]
    fn every_digit_of_a_text_key_is_hexadecimal() {
        assert_eq!(&format_hex(0xfedc_ba98_7654_3210), b"02468ace13579bdf");
    }

    #[test]
    fn a_list_wraps_around() {
        assert_eq!(
            to_list(["a", "b", "c"]).batch(5..9, &mut vec![]).concat(),
            b"cabc"
        );
    }
}
