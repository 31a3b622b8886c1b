//! Charts. Their content is plain data, which is drawn in SVG or in characters.

mod axis;
mod content;
mod svg;
mod text;

pub(crate) use content::{plot_rates, plot_speed};
pub(crate) use svg::{is_start_of_svg, render_svg};
pub(super) use text::render_text;

use self::axis::Axis;
use crate::measure::Contender;

pub(crate) struct Chart {
    title: String,
    /// The text that explains the chart.
    pub(super) caption: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    /// A line that belongs to no filter, and its name.
    reference: Option<(&'static str, Vec<(f64, f64)>)>,
    /// A range of x to shade.
    band: Option<(f64, f64)>,
    marks: Vec<Mark>,
}

struct Series {
    contender: Contender,
    line: Vec<(f64, f64)>,
    points: Vec<Point>,
}

struct Point {
    at: (f64, f64),
    /// The two ends of its interval.
    interval: Option<[(f64, f64); 2]>,
}

/// A labelled vertical line.
struct Mark {
    x: f64,
    label: String,
    /// Whether the label goes at the top, to avoid the curves.
    is_labelled_at_top: bool,
    contender: Contender,
}

impl Chart {
    /// Maps a value to the plot, from (0, 0) at the bottom left to (1, 1).
    fn normalize(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (self.x.normalize(x), self.y.normalize(y))
    }

    /// As [`normalize`](Self::normalize), but `None` for a value outside the plot.
    fn normalize_visible(&self, value: (f64, f64)) -> Option<(f64, f64)> {
        let in_view = |share: f64| (-1e-9..=1.0 + 1e-9).contains(&share);
        Some(self.normalize(value)).filter(|&(x, y)| in_view(x) && in_view(y))
    }
}

/// Returns the pair of `styles` for `contender`, which is the same in every chart. Past the end of
/// `styles`, the halves of different pairs are combined.
fn select_style<A: Copy, B: Copy>(contender: Contender, styles: &[(A, B)]) -> (A, B) {
    let index = Contender::all()
        .position(|other| other == contender)
        .unwrap_or(0);
    let count = styles.len();
    (
        styles[index % count].0,
        styles[(index + index / count) % count].1,
    )
}
