//! Draws a chart as SVG.
//!
//! It has no background, and its colours are mid-tones, so it reads on a light or a dark page. It
//! is small enough for its text to stay legible when a phone scales it down.

use std::fmt::{self, Write};

use super::{Chart, Mark, Series, select_style};
use crate::render::escape_markup;

const WIDTH: f64 = 500.0;
const TOP: f64 = 36.0;
const BOTTOM: f64 = 310.0;
const RIGHT: f64 = WIDTH - 26.0;

/// An upper estimate of a character's mean width, since SVG cannot measure text.
const CHARACTER_WIDTH: f64 = 7.8;
const LINE: f64 = 20.0;

/// The text colour. A page can override it, since the drawing refers to it as `currentColor`.
const TEXT_COLOUR: &str = "#747d87";

const CIRCLE: &str = "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0";
const SQUARE: &str = "m-3.5-3.5h7v7h-7z";
const DIAMOND: &str = "m0-5l5 5-5 5-5-5z";
const UP: &str = "m0-5l4.8 8.5h-9.6z";
const DOWN: &str = "m0 5l4.8-8.5h-9.6z";
const PLUS: &str = "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z";
const HOURGLASS: &str = "m-4-4h8l-8 8h8z";

/// Shapes differ too, for readers who cannot tell the colours apart.
const STYLES: [(&str, &str); 12] = [
    ("#9c755f", PLUS),
    ("#2f81e0", CIRCLE),
    ("#e06c00", SQUARE),
    ("#1a9e6c", DIAMOND),
    ("#d6459b", UP),
    ("#8e6be0", DOWN),
    ("#a89200", HOURGLASS),
    ("#d9483b", DIAMOND),
    ("#17a2b8", UP),
    ("#7f8c99", SQUARE),
    ("#6aa01f", DOWN),
    ("#b85fd0", CIRCLE),
];

pub(crate) fn render_svg(chart: &Chart) -> String {
    let has_y_label = !chart.y.label.is_empty();
    let mut drawing = Drawing {
        chart,
        left: CHARACTER_WIDTH * chart.y.max_label_len() as f64
            + if has_y_label { 36.0 } else { 12.0 },
        body: String::new(),
    };
    let height = drawing.draw().expect("a string takes writes");
    let (title, caption, body) = (
        escape_markup(&chart.title),
        escape_markup(&chart.caption),
        drawing.body,
    );
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" color="{TEXT_COLOUR}" fill="currentColor" font-family="system-ui, sans-serif" font-size="14">
<title>{title}</title>
<desc>{caption}</desc>
<text y="17" font-size="16" font-weight="bold">{title}</text>
{body}</svg>
"#
    )
}

/// Returns whether `text` is the start of a chart that some release wrote.
pub(crate) fn is_start_of_svg(text: &str) -> bool {
    text.starts_with(r#"<svg xmlns="http://www.w3.org/2000/svg" role="img" width=""#)
        && text.contains("font-family=\"system-ui, sans-serif\" font-size=\"14\">\n<title>")
}

struct Drawing<'a> {
    chart: &'a Chart,
    left: f64,
    body: String,
}

impl Drawing<'_> {
    /// Draws the chart, and returns its height.
    fn draw(&mut self) -> Result<f64, fmt::Error> {
        let chart = self.chart;
        self.draw_axes()?;
        if let Some((low, high)) = chart.band {
            let [low, high] = [low, high].map(|end| self.x(chart.x.normalize(end)));
            let outline = format!("M{low:.1} {TOP}H{high:.1}V{BOTTOM}H{low:.1}z");
            writeln!(self.body, r#"<path d="{outline}" opacity=".12"/>"#)?;
        }
        if let Some((_, line)) = &chart.reference {
            self.draw_dashed(&self.format_path(line), "currentColor")?;
        }
        (chart.series.iter()).try_for_each(|series| self.draw_series(series))?;
        (chart.marks.iter().zip(1..))
            .try_for_each(|(mark, row)| self.draw_mark(mark, row.into()))?;
        self.draw_legend()
    }

    fn draw_axes(&mut self) -> fmt::Result {
        let (chart, left) = (self.chart, self.left);
        let mut grid = String::new();
        let label_width = CHARACTER_WIDTH * (chart.x.max_label_len() + 2) as f64;
        let tick_spacing = (RIGHT - left) / (chart.x.ticks.len() - 1) as f64;
        for (index, (value, name)) in chart.x.ticks.iter().enumerate() {
            let x = self.x(chart.x.normalize(*value));
            write!(grid, "M{x:.1} {TOP}V{BOTTOM}")?;
            if label_width <= tick_spacing || index % 2 == 0 {
                self.draw_text((x, BOTTOM + LINE), "middle", name)?;
            }
        }
        for (value, name) in &chart.y.ticks {
            let y = y(chart.y.normalize(*value));
            write!(grid, "M{left:.1} {y:.1}H{RIGHT}")?;
            self.draw_text((left - 8.0, y + 5.0), "end", name)?;
        }
        writeln!(
            self.body,
            r#"<path d="{grid}" stroke="currentColor" opacity=".2"/>"#
        )?;
        self.draw_text((self.x(0.5), BOTTOM + 2.1 * LINE), "middle", chart.x.label)?;
        self.body += r#"<g transform="rotate(-90)">"#;
        self.draw_text((-y(0.5), 13.0), "middle", chart.y.label)?;
        writeln!(self.body, "</g>")
    }

    fn draw_series(&mut self, series: &Series) -> fmt::Result {
        let (colour, shape) = select_style(series.contender, &STYLES);
        let (mut strokes, mut markers) = (self.format_path(&series.line), String::new());
        for point in &series.points {
            let (x, y) = self.clamp_to_plot(point.at);
            write!(markers, "M{x:.1} {y:.1}{shape}")?;
            if let Some(ends) = point.interval {
                let [(x0, y0), (x1, y1)] = ends.map(|end| self.clamp_to_plot(end));
                let cap = if x0 == x1 { "m-3 0h6" } else { "m0-4v8" };
                strokes += &format!("M{x0:.1} {y0:.1}{cap}M{x0:.1} {y0:.1}L{x1:.1} {y1:.1}{cap}");
            }
        }
        writeln!(
            self.body,
            r#"<g><title>{}</title><path d="{strokes}" fill="none" stroke="{colour}" stroke-width="1.5"/><path d="{markers}" fill="{colour}"/></g>"#,
            series.contender
        )
    }

    /// Draws `mark` with its label in `row`: left of the line, unless that side is obstructed and
    /// the label fits on the right.
    fn draw_mark(&mut self, mark: &Mark, row: f64) -> fmt::Result {
        let x_of = |mark: &Mark| self.x(self.chart.x.normalize(mark.x));
        let x = x_of(mark);
        let width = CHARACTER_WIDTH * mark.label.len() as f64;
        let on_left = x - width..x;
        let mut obstacles = self.chart.marks.iter().map(x_of).chain([self.left]);
        let is_left_clear = !obstacles.any(|obstacle| on_left.contains(&obstacle));
        let (colour, _) = select_style(mark.contender, &STYLES);
        self.draw_dashed(&format!("M{x:.1} {TOP}V{BOTTOM}"), colour)?;
        let (shift, anchor) = if is_left_clear || x + width > WIDTH {
            (-6.0, "end")
        } else {
            (6.0, "start")
        };
        let y = if mark.is_labelled_at_top {
            TOP + row * LINE
        } else {
            BOTTOM + 12.0 - row * LINE
        };
        self.draw_text((x + shift, y), anchor, &mark.label)
    }

    /// Draws the legend, and returns the height of the whole drawing.
    fn draw_legend(&mut self) -> Result<f64, fmt::Error> {
        let chart = self.chart;
        // An axis of names is its own legend.
        let series = chart.series.iter().filter(|_| !chart.y.label.is_empty());
        let contenders = series.map(|series| series.contender);
        let entries = contenders.map(|entry| (entry.name(), Some(select_style(entry, &STYLES))));
        let reference = chart.reference.iter().map(|&(name, _)| (name, None));
        let (mut x, mut y) = (WIDTH, BOTTOM + 2.5 * LINE);
        for (name, style) in entries.chain(reference) {
            let width = (WIDTH - LINE) / 4.0;
            if x + width > WIDTH {
                (x, y) = (LINE, y + LINE);
            }
            let middle = y - 5.0;
            if let Some((colour, shape)) = style {
                let marker = format!("M{x} {middle}{shape}");
                writeln!(self.body, r#"<path d="{marker}" fill="{colour}"/>"#)?;
            } else {
                self.draw_dashed(&format!("M{} {middle}h14", x - 7.0), "currentColor")?;
            }
            self.draw_text((x + 12.0, y), "start", name)?;
            x += width;
        }
        Ok(y + LINE / 2.0)
    }

    fn draw_text(&mut self, (x, y): (f64, f64), anchor: &str, text: &str) -> fmt::Result {
        let text = escape_markup(text);
        writeln!(
            self.body,
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{text}</text>"#
        )
    }

    fn draw_dashed(&mut self, path: &str, colour: &str) -> fmt::Result {
        writeln!(
            self.body,
            r#"<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.5" stroke-dasharray="5 4"/>"#
        )
    }

    /// Returns the path data for the visible part of `line`.
    fn format_path(&self, line: &[(f64, f64)]) -> String {
        let positions = (line.iter()).filter_map(|&at| self.chart.normalize_visible(at));
        let steps = positions.enumerate().map(|(index, (across, up))| {
            let command = if index == 0 { 'M' } else { ' ' };
            format!("{command}{:.1} {:.1}", self.x(across), y(up))
        });
        steps.collect()
    }

    fn clamp_to_plot(&self, value: (f64, f64)) -> (f64, f64) {
        let (across, up) = self.chart.normalize(value);
        (self.x(across.clamp(0.0, 1.0)), y(up.clamp(0.0, 1.0)))
    }

    fn x(&self, position: f64) -> f64 {
        self.left + position * (RIGHT - self.left)
    }
}

fn y(position: f64) -> f64 {
    BOTTOM - position * (BOTTOM - TOP)
}
