//! Importance sampling of double-hashed keys whose positions coincide.
//!
//! A coincidence has a probability of order 1/m in a table of m bits, too low to sample directly.
//! Instead, a sample shifts the start and stride of a random key modulo m to force one, and is
//! weighted by its probability divided by the number of coincidences that result.

use maybeset::{KeyHasher, sizing::BloomGeometry};

use crate::{digest::Digest, layouts::Rule};

pub(super) struct ProbeSampler {
    rule: Rule,
    pub(super) bits: i64,
    pub(super) hashes: u32,
    /// The number of rounds modelled. Rounds after the 64th almost never reject a probe.
    pub(super) rounds: usize,
}

/// A key's [position and sign](ProbeSampler::locate) in each round.
type ProbeSequence = Vec<(i64, i64)>;

/// A fixed stream of random numbers, so that a prediction is the same every time.
#[derive(Default)]
pub(super) struct Rng(u64);

impl Rng {
    fn next(&mut self) -> u64 {
        self.0 += 1;
        KeyHasher::default().int(self.0)
    }

    pub(super) fn digest(&mut self) -> Digest {
        [self.next(), self.next()]
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    /// Returns two distinct round indices.
    fn pair(&mut self, rounds: usize) -> (usize, usize) {
        let first = self.below(rounds);
        (first, (first + 1 + self.below(rounds - 1)) % rounds)
    }
}

impl ProbeSampler {
    pub(super) fn new(rule: Rule, bits: u64, hashes: u32) -> Self {
        Self {
            rule,
            bits: bits as i64,
            hashes,
            rounds: hashes.min(BloomGeometry::MAX_HASHES) as usize,
        }
    }

    /// Returns the expected number of coinciding pairs among independent positions.
    pub(super) fn coincidences(&self) -> f64 {
        (self.rounds * (self.rounds - 1) / 2) as f64 / self.bits as f64
    }

    /// Returns the position in `round`, and the sign (1 or -1) in which a larger sum moves it.
    pub(super) fn locate(&self, digest: Digest, round: u32) -> (i64, i64) {
        let (number, complemented) = self.rule.number(digest, round);
        let sign = if complemented { -1 } else { 1 };
        ((number % self.bits as u64) as i64, sign)
    }

    /// Returns whether two positions of `digest` are equal.
    pub(super) fn has_cycle(&self, digest: Digest) -> bool {
        let positions = self.shift(&self.sequence(digest), 0, 0, 0);
        positions.array_windows().any(|[left, right]| left == right)
    }

    fn sequence(&self, digest: Digest) -> ProbeSequence {
        ProbeSequence::from_iter((0..self.rounds as u32).map(|round| self.locate(digest, round)))
    }

    /// Returns the sorted positions after adding `shift` to the sum in round `anchor`, and `stride`
    /// to the stride.
    fn shift(&self, key: &ProbeSequence, anchor: usize, shift: i64, stride: i64) -> Vec<i64> {
        let moved = |(round, &(position, sign)): (usize, &(i64, i64))| {
            let offset = shift + (round as i64 - anchor as i64) * stride;
            (position + sign * offset).rem_euclid(self.bits)
        };
        let mut positions = Vec::from_iter(key.iter().enumerate().map(moved));
        positions.sort_unstable();
        positions
    }

    /// Solves `factor` x = `product` modulo the size. Returns the solution count and a random one.
    fn solve(&self, factor: i64, product: i64, rng: &mut Rng) -> Option<(f64, i64)> {
        let product = (product * factor.signum()).rem_euclid(self.bits);
        let factor = factor.abs();
        let multiples = (0..factor).map(|wraps| product + wraps * self.bits);
        let solutions = Vec::from_iter(multiples.filter(|multiple| multiple % factor == 0));
        let count = solutions.len();
        (count > 0).then(|| (count as f64, solutions[rng.below(count)] / factor))
    }

    /// Samples a probe with two equal positions. Returns its weight and its distinct positions.
    pub(super) fn force_cycle(&self, rng: &mut Rng) -> Option<(f64, Vec<i64>)> {
        let (sequence, (first, second)) = (self.sequence(rng.digest()), rng.pair(self.rounds));
        let ((from, sign), (to, other_sign)) = (sequence[first], sequence[second]);
        let forced = if sign == other_sign {
            let stride = self.solve(second as i64 - first as i64, sign * (from - to), rng);
            stride.map(|(count, stride)| (count, 0, stride))
        } else {
            (self.solve(2, sign * (to - from), rng)).map(|(count, shift)| (count, shift, 0))
        };
        let (count, shift, stride) = forced?;
        let mut positions = self.shift(&sequence, first, shift, stride);
        let (_, pairs) = count_pairs(positions.chunk_by(i64::eq).map(<[_]>::len));
        let equal_pairs = self.rounds * (self.rounds - 1) / 2 - pairs;
        positions.dedup();
        Some((count / equal_pairs as f64, positions))
    }

    /// Samples a member with two of a probe's positions. Returns its weight and the overlap size.
    pub(super) fn force_overlap(&self, rng: &mut Rng) -> (f64, usize) {
        let (probe, (first, second)) = (self.sequence(rng.digest()), rng.pair(self.rounds));
        let (member, (anchor, other)) = (self.sequence(rng.digest()), rng.pair(self.rounds));
        let compute_shift = |(from, sign): (i64, i64), (to, _)| sign * (to - from);
        let shift = compute_shift(member[anchor], probe[first]);
        let other_shift = compute_shift(member[other], probe[second]);
        let stride = self.solve(other as i64 - anchor as i64, other_shift - shift, rng);
        let Some((count, stride)) = stride.filter(|_| probe[first].0 != probe[second].0) else {
            return (0.0, 0);
        };
        let probe = self.shift(&probe, 0, 0, 0);
        let member = self.shift(&member, anchor, shift, stride);
        let count_in_member = |position| member.iter().filter(|&&other| other == position).count();
        let matches = (probe.chunk_by(i64::eq)).map(|run| run.len() * count_in_member(run[0]));
        let (shared, pairs) = count_pairs(matches.filter(|&matches| matches > 0));
        (count / pairs as f64, shared)
    }
}

/// Returns the number of groups in `sizes`, and the number of pairs that span two groups.
fn count_pairs(sizes: impl Iterator<Item = usize>) -> (usize, usize) {
    let (mut groups, mut items, mut pairs) = (0, 0, 0);
    for size in sizes {
        (groups, items, pairs) = (groups + 1, items + size, pairs + items * size);
    }
    (groups, pairs)
}
