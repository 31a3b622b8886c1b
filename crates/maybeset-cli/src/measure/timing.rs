//! Times short calls with medians, so that preemption does not distort the result.

use std::time::Instant;

/// The nanoseconds that each of a series of calls took.
#[derive(Debug, Default)]
pub(super) struct Timings(Vec<f64>);

impl Timings {
    pub(super) fn time<T>(&mut self, call: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = call();
        self.0.push(start.elapsed().as_nanos() as f64);
        result
    }

    /// Returns the median time of one call.
    pub(super) fn median(mut self) -> f64 {
        let middle = (self.0.len() - 1) / 2;
        *self.0.select_nth_unstable_by(middle, f64::total_cmp).1
    }

    /// Sums each call's median over `repeats` of a series. The calls of one series may differ in
    /// cost, as inserts into a filling table do.
    pub(super) fn sum_medians(repeats: &[Self]) -> f64 {
        let call_median =
            |index| Self(repeats.iter().map(|timings| timings.0[index]).collect()).median();
        (0..repeats[0].0.len()).map(call_median).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_call_counts_and_an_interrupted_one_does_not() {
        let repeats = [[900.0, 2.0, 50.0], [1.0, 900.0, 50.0], [1.0, 2.0, 900.0]];
        assert_eq!(
            Timings::sum_medians(&repeats.map(|timings| Timings(timings.into()))),
            53.0
        );
    }
}
