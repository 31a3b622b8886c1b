//! Draws a chart in characters: dots for the lines, and a symbol for each measured point.

use anstyle::{AnsiColor, Style};

use super::{Chart, select_style};
use crate::measure::Contender;

const MAX_WIDTH: usize = 80;
const MIN_PLOT_WIDTH: usize = 24;
const MIN_HEIGHT: usize = 14;

const LINE: char = '·';
const REFERENCE: char = '_';
const MARK: char = '¦';

const STYLES: [(char, AnsiColor); 12] = [
    ('+', AnsiColor::Red),
    ('o', AnsiColor::BrightBlue),
    ('#', AnsiColor::Yellow),
    ('x', AnsiColor::Green),
    ('^', AnsiColor::Magenta),
    ('v', AnsiColor::Cyan),
    ('*', AnsiColor::BrightGreen),
    ('H', AnsiColor::BrightRed),
    ('S', AnsiColor::BrightCyan),
    ('Q', AnsiColor::Blue),
    ('G', AnsiColor::BrightYellow),
    ('R', AnsiColor::BrightMagenta),
];

pub(crate) fn render_text(chart: &Chart, columns: Option<usize>) -> String {
    let margin = chart.y.max_label_len();
    let columns = columns.map_or(MAX_WIDTH, |columns| columns.min(MAX_WIDTH));
    // Ticks fall on whole rows, and the last tick's label may overhang the plot.
    let plot = Plot::new(
        chart,
        columns.saturating_sub(margin + 6).max(MIN_PLOT_WIDTH),
        MIN_HEIGHT.next_multiple_of(chart.y.ticks.len() - 1) + 1,
    );

    let mut lines = vec![format!("{0}{1}{0:#}", Style::new().bold(), chart.title)];
    for (row, cells) in plot.cells.iter().enumerate() {
        let tick = (chart.y.ticks.iter()).find(|tick| plot.row(chart.y.normalize(tick.0)) == row);
        let (name, edge) = tick.map_or(("", '│'), |tick| (&tick.1, '┤'));
        let cells = String::from_iter(cells.iter().map(|cell| apply_style(cell.0, cell.1)));
        lines.push(format!("{name:>margin$} {edge}{cells}"));
    }
    let (mut edge, mut names) = (vec!['─'; plot.width], String::new());
    for (value, name) in &chart.x.ticks {
        let column = plot.column(chart.x.normalize(*value));
        edge[column] = '┬';
        let start = (margin + 2 + column).saturating_sub(name.len() / 2);
        if start > names.len() {
            names = format!("{names:start$}{name}");
        }
    }
    lines.push(format!("{:margin$} └{}", "", String::from_iter(edge)));
    lines.push(names);
    lines.push(format!("{:margin$}  {:^2$}", "", chart.x.label, plot.width));
    lines.extend(format_legend(chart, columns));
    String::from_iter(lines.iter().map(|line| format!("{}\n", line.trim_end())))
}

fn format_legend(chart: &Chart, columns: usize) -> Vec<String> {
    let series = chart.series.iter().map(|series| {
        let (symbol, style) = get_style(series.contender);
        (symbol, style, series.contender.name())
    });
    let marks = (chart.marks.iter()).map(|mark| (MARK, get_style(mark.contender).1, &*mark.label));
    let reference = (chart.reference.iter()).map(|&(name, _)| (REFERENCE, Style::new(), name));
    let entries = series
        .chain([(LINE, Style::new(), "model")])
        .chain(reference)
        .chain(marks);

    let (mut lines, mut remaining) = (Vec::<String>::new(), 0);
    for (symbol, style, name) in entries {
        let width = name.len() + 5;
        if width > remaining {
            lines.push(String::new());
            remaining = columns;
        }
        remaining = remaining.saturating_sub(width);
        let last = lines.len() - 1;
        lines[last] += &format!("{} {name}   ", apply_style(symbol, style));
    }
    lines
}

fn get_style(contender: Contender) -> (char, Style) {
    let (symbol, colour) = select_style(contender, &STYLES);
    (symbol, colour.on_default())
}

fn apply_style(symbol: char, style: Style) -> String {
    format!("{style}{symbol}{style:#}")
}

struct Plot {
    width: usize,
    cells: Vec<Vec<(char, Style)>>,
}

impl Plot {
    /// Draws `chart`. Later cells overwrite earlier ones, so the points come last.
    fn new(chart: &Chart, width: usize, height: usize) -> Self {
        let mut plot = Self {
            width,
            cells: vec![vec![(' ', Style::new()); width]; height],
        };
        for mark in &chart.marks {
            let column = plot.column(chart.x.normalize(mark.x));
            let cell = (MARK, get_style(mark.contender).1);
            plot.cells.iter_mut().for_each(|row| row[column] = cell);
        }
        if let Some((_, line)) = &chart.reference {
            plot.draw_line(chart, line, (REFERENCE, Style::new()));
        }
        for series in &chart.series {
            plot.draw_line(chart, &series.line, (LINE, get_style(series.contender).1));
        }
        for series in &chart.series {
            let (symbol, style) = get_style(series.contender);
            (series.points.iter())
                .filter_map(|point| chart.normalize_visible(point.at))
                .for_each(|position| plot.put(position, (symbol, style.bold())));
        }
        plot
    }

    /// Draws `line` in every other column, which keeps crossing lines distinguishable.
    fn draw_line(&mut self, chart: &Chart, line: &[(f64, f64)], cell: (char, Style)) {
        let positions = Vec::from_iter(line.iter().filter_map(|&at| chart.normalize_visible(at)));
        for column in (0..self.width).step_by(2) {
            let x = column as f64 / (self.width - 1) as f64;
            let spans = |pair: &&[(f64, f64); 2]| pair[0].0 <= x && x < pair[1].0;
            if let Some(&[(x0, y0), (x1, y1)]) = positions.array_windows().find(spans) {
                self.put((x, y0 + (y1 - y0) * (x - x0) / (x1 - x0)), cell);
            }
        }
    }

    fn put(&mut self, (x, y): (f64, f64), cell: (char, Style)) {
        let (row, column) = (self.row(y), self.column(x));
        self.cells[row][column] = cell;
    }

    fn column(&self, share: f64) -> usize {
        find_nearest_cell(share, self.width)
    }

    fn row(&self, share: f64) -> usize {
        find_nearest_cell(1.0 - share, self.cells.len())
    }
}

fn find_nearest_cell(share: f64, cells: usize) -> usize {
    (share.clamp(0.0, 1.0) * (cells - 1) as f64).round() as usize
}
