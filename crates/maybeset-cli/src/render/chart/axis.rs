//! An axis: its range, widened to round numbers, and its ticks.

const MAX_TICKS: usize = 9;

pub(super) struct Axis {
    pub(super) label: &'static str,
    pub(super) ticks: Vec<(f64, String)>,
    /// The range, after `scale`.
    low: f64,
    high: f64,
    scale: fn(f64) -> f64,
}

impl Axis {
    /// Creates an axis that covers `values`, with ticks a round step apart.
    pub(super) fn linear(
        label: &'static str,
        values: impl IntoIterator<Item = f64>,
        name: impl Fn(f64) -> String,
    ) -> Self {
        let (min, max) = find_range(values)
            .filter(|(min, max)| min < max)
            .unwrap_or((0.0, 1.0));
        let finest = (max - min) / (MAX_TICKS - 1) as f64;
        let step = list_round_numbers(finest)
            .find(|&step| step >= finest)
            .unwrap_or(finest);
        let steps = (min / step + 1e-9).floor() as i64..=(max / step - 1e-9).ceil() as i64;
        Self::from_ticks(
            label,
            steps.map(|at| at as f64 * step).collect(),
            |value| value,
            name,
        )
    }

    /// Creates an axis that covers the positive `values`, with ticks at powers of ten or, over a
    /// short range, also at 2 and 5 times those.
    pub(super) fn logarithmic(
        label: &'static str,
        values: impl IntoIterator<Item = f64>,
        name: impl Fn(f64) -> String,
    ) -> Self {
        let (min, max) =
            find_range(values.into_iter().filter(|&value| value > 0.0)).unwrap_or((0.1, 1.0));
        let min = min.min(max / 1.5);
        let last = max.log10().ceil() as i32;
        let decades = last - min.log10().floor() as i32;
        let stride = (decades as usize).div_ceil(MAX_TICKS - 1).max(1) as i32;
        let mut ticks: Vec<_> = if max / min < 150.0 {
            list_round_numbers(min).take(12).collect()
        } else {
            let first = last - stride * (decades + stride - 1).div_euclid(stride);
            (first..=last)
                .step_by(stride as usize)
                .map(|power| 10f64.powi(power))
                .collect()
        };
        ticks.truncate(ticks.partition_point(|&tick| tick < max * (1.0 - 1e-9)) + 1);
        ticks.drain(..ticks.partition_point(|&tick| tick <= min).saturating_sub(1));
        Self::from_ticks(label, ticks, f64::log10, name)
    }

    /// Creates an axis with `names` at 0, 1, 2 and so on, from the top down.
    pub(super) fn names(names: impl Iterator<Item = &'static str>) -> Self {
        let ticks: Vec<_> = (0..).map(f64::from).zip(names.map(String::from)).collect();
        Self {
            label: "",
            low: ticks.len().max(1) as f64 - 0.5,
            high: -0.5,
            ticks,
            scale: |value| value,
        }
    }

    /// Maps `value` to its position on the axis: 0 to 1 within the range.
    pub(super) fn normalize(&self, value: f64) -> f64 {
        ((self.scale)(value) - self.low) / (self.high - self.low)
    }

    pub(super) fn max_label_len(&self) -> usize {
        (self.ticks.iter()).fold(0, |max, (_, name)| max.max(name.len()))
    }

    fn from_ticks(
        label: &'static str,
        ticks: Vec<f64>,
        scale: fn(f64) -> f64,
        name: impl Fn(f64) -> String,
    ) -> Self {
        Self {
            label,
            low: scale(ticks[0]),
            high: scale(ticks[ticks.len() - 1]),
            ticks: ticks.into_iter().map(|tick| (tick, name(tick))).collect(),
            scale,
        }
    }
}

fn find_range(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let ranges = values.into_iter().map(|value| (value, value));
    ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// Returns 1, 2, 5, 10, 20 and so on, from the power of ten at or below `start`.
fn list_round_numbers(start: f64) -> impl Iterator<Item = f64> {
    (start.log10().floor() as i32..)
        .flat_map(|power| [1.0, 2.0, 5.0].map(|factor| factor * 10f64.powi(power)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_covers_its_values_with_a_few_ticks() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let max = 10f64.powf(24.0 * random.f64() - 16.0);
            let min = max / 10f64.powf(1e-3 + 20.0 * random.f64().powi(4));
            for make in [Axis::linear, Axis::logarithmic] {
                let axis = make("", [min, max], |_| String::new());
                assert!(
                    (2..=MAX_TICKS + 1).contains(&axis.ticks.len()),
                    "{min} {max}"
                );
                assert!(
                    axis.normalize(min) > -1e-6 && axis.normalize(max) < 1.0 + 1e-6,
                    "{min} {max}"
                );
            }
        }
    }
}
