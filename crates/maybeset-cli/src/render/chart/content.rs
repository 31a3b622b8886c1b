//! Builds the charts of a comparison.

use maybeset::sizing::min_rate;

use super::{Axis, Chart, Mark, Point, Series};
use crate::{
    measure::{CONFIDENCE, Comparison, Contender, FilterConfig, Row, Sweep, TOLERANCE},
    numbers::show,
};

/// Charts the measured and predicted rates.
pub(crate) fn plot_rates(comparison: &Comparison) -> Chart {
    match comparison.plan.sweep {
        Some(sweep) => chart_swept_rates(comparison, sweep),
        None => chart_agreement(comparison),
    }
}

/// Charts query time against space or, in a sweep, against the swept parameter.
pub(crate) fn plot_speed(comparison: &Comparison) -> Chart {
    let sweep = comparison.plan.sweep;
    let parameter = sweep.unwrap_or(Sweep::Bits);
    let (noun, label) = get_labels(parameter);
    let x = |row: &Row| get_swept_value(comparison, parameter, &row.config);
    let at = |row: &Row| (x(row), row.cost.query_ns);
    let series = list_contenders(comparison).map(|contender| Series {
        contender,
        line: select_rows(comparison, contender).map(at).collect(),
        points: Vec::from_iter(select_rows(comparison, contender).map(|row| Point {
            at: at(row),
            interval: None,
        })),
    });
    let times = (comparison.rows.iter()).flat_map(|row| with_margin(row.cost.query_ns));
    Chart {
        title: format!("Speed against {noun}"),
        caption: "The time to query one absent key, in batches. Lower is faster.".into(),
        x: match sweep {
            Some(sweep) => build_swept_axis(comparison, sweep),
            None => {
                let sizes = comparison.rows.iter().map(x).flat_map(with_margin);
                Axis::logarithmic(label, sizes, show::short)
            }
        },
        y: Axis::logarithmic("nanoseconds per query", times, show::short),
        series: series.collect(),
        reference: None,
        band: None,
        marks: Vec::new(),
    }
}

/// Charts each measured rate's relative error from its prediction.
fn chart_agreement(comparison: &Comparison) -> Chart {
    /// Clips the wide interval of an underpowered row, which would flatten the others.
    const MAX_ERROR: f64 = 1.0;

    let excess = |row: &Row, rate: f64| match row.config.predicted {
        0.0 if rate == 0.0 => 0.0,
        predicted => (rate / predicted - 1.0).min(MAX_ERROR),
    };
    let ends = |row: &Row| [row.interval.low, row.interval.high].map(|rate| excess(row, rate));
    let series = comparison.rows.iter().zip(0..).map(|(row, index)| Series {
        contender: row.config.contender,
        line: Vec::new(),
        points: vec![Point {
            at: (excess(row, row.measured()), f64::from(index)),
            interval: Some(ends(row).map(|end| (end, f64::from(index)))),
        }],
    });
    let reach =
        (comparison.rows.iter().flat_map(ends)).fold(TOLERANCE, |max, end| end.abs().max(max));
    Chart {
        title: "Measured against predicted rate".into(),
        caption: describe_bars()
            + " A rate disagrees with its model if its bar misses the shaded band.",
        x: Axis::linear(
            "measured rate, above or below the prediction",
            [-reach, reach],
            |error| String::from(if error > 0.0 { "+" } else { "" }) + &format_percent(error),
        ),
        y: Axis::names((comparison.rows.iter()).map(|row| row.config.contender.name())),
        series: series.collect(),
        reference: None,
        band: Some((-TOLERANCE, TOLERANCE)),
        marks: Vec::new(),
    }
}

fn chart_swept_rates(comparison: &Comparison, sweep: Sweep) -> Chart {
    let x = |config: &FilterConfig| get_swept_value(comparison, sweep, config);
    // A logarithmic axis cannot show a rate of zero.
    let has_hits = |row: &&Row| row.errors.false_positives > 0;
    let to_point = |row: &Row| Point {
        at: (x(&row.config), row.measured()),
        interval: Some([row.interval.low, row.interval.high].map(|rate| (x(&row.config), rate))),
    };
    let series = list_contenders(comparison).map(|contender| {
        let max_keys =
            (comparison.find_rejection(contender)).map_or(u64::MAX, |rejection| rejection.after);
        let curve = (comparison.plan.curves.iter())
            .filter(|config| config.contender == contender && config.keys <= max_keys);
        let points = select_rows(comparison, contender)
            .filter(has_hits)
            .map(to_point);
        Series {
            contender,
            line: curve.map(|config| (x(config), config.predicted)).collect(),
            points: points.collect(),
        }
    });
    let rates = (comparison.rows.iter()).flat_map(|row| [row.config.predicted, row.measured()]);
    let x_axis = build_swept_axis(comparison, sweep);
    let max_x = x_axis.ticks.last().map_or(0.0, |tick| tick.0);
    let bound = (0..=100).map(|step| max_x * f64::from(step) / 100.0);
    let bound = bound.map(|bits| (bits, min_rate(bits))).collect();
    Chart {
        title: format!("False-positive rate against {}", get_labels(sweep).0),
        caption: "Lines are the models, and points are measured. ".to_owned() + &describe_bars(),
        x: x_axis,
        y: Axis::logarithmic("false-positive rate", rates, show::short_rate),
        series: series.collect(),
        reference: (sweep == Sweep::Bits).then_some(("lower bound", bound)),
        band: None,
        marks: list_marks(comparison, sweep),
    }
}

fn list_marks(comparison: &Comparison, sweep: Sweep) -> Vec<Mark> {
    let best = comparison.best_hashes().map(|best| {
        let x = get_swept_value(comparison, sweep, best);
        Mark {
            x,
            label: format!("best: k = {x}"),
            is_labelled_at_top: true,
            contender: best.contender,
        }
    });
    let rejections = (comparison.rejections.iter()).filter(|_| sweep == Sweep::Load);
    let rejections = rejections.map(|rejection| Mark {
        x: comparison.plan.load(rejection.after),
        label: format!("{} rejects", rejection.contender),
        is_labelled_at_top: false,
        contender: rejection.contender,
    });
    best.into_iter().chain(rejections).collect()
}

fn get_swept_value(comparison: &Comparison, sweep: Sweep, config: &FilterConfig) -> f64 {
    match sweep {
        Sweep::Hashes => config.hashes.map_or(0.0, f64::from),
        Sweep::Bits => config.bits_per_key().unwrap_or(0.0),
        Sweep::Load => comparison.plan.load(config.keys),
    }
}

fn build_swept_axis(comparison: &Comparison, sweep: Sweep) -> Axis {
    let configs =
        (comparison.plan.curves.iter()).chain(comparison.rows.iter().map(|row| &row.config));
    let values = configs.map(|config| get_swept_value(comparison, sweep, config));
    let format_tick = if sweep == Sweep::Load {
        format_percent
    } else {
        show::short
    };
    Axis::linear(get_labels(sweep).1, values.chain([0.0]), format_tick)
}

/// Returns the name of the swept parameter in a title, and on an axis.
fn get_labels(sweep: Sweep) -> (&'static str, &'static str) {
    match sweep {
        Sweep::Hashes => ("hash count", "hashes (k)"),
        Sweep::Bits => ("space", "bits per key"),
        Sweep::Load => ("load", "keys held, as a share of capacity"),
    }
}

fn list_contenders(comparison: &Comparison) -> impl Iterator<Item = Contender> {
    Contender::all().filter(|&contender| select_rows(comparison, contender).next().is_some())
}

fn select_rows(comparison: &Comparison, contender: Contender) -> impl Iterator<Item = &Row> {
    (comparison.rows.iter()).filter(move |row| row.config.contender == contender)
}

/// Returns a range around `value` that keeps its point off the edge of the plot.
fn with_margin(value: f64) -> [f64; 2] {
    [value / 1.05, value * 1.05]
}

fn format_percent(share: f64) -> String {
    format!("{}%", show::short(100.0 * share))
}

fn describe_bars() -> String {
    format!("Bars are {} intervals.", format_percent(CONFIDENCE))
}
