//! A comparison as text, JSON or CSV.

use super::{
    chart, format_bullets, join_blocks, notes,
    record::{self, Record},
    table::{Cell, Column, Table, Tone, format_figure},
    wrap_paragraph,
};
use crate::{
    measure::{CONFIDENCE, Comparison, Row, Sweep, Verdict},
    numbers::show,
};

const RATE_DIGITS: usize = 4;

pub(crate) fn render_text(comparison: &Comparison, columns: Option<usize>) -> String {
    let parts = Columns::new(comparison);
    let tables = match (parts.full_table(), comparison.plan.sweep) {
        (whole, _) if whole.fits(columns) => vec![whole],
        (_, None) => vec![parts.rates_table(), parts.costs_table()],
        (_, Some(_)) => vec![parts.rates_table()],
    };
    let chart = (comparison.plan.sweep)
        .map(|_| chart::render_text(&chart::plot_rates(comparison), columns));
    let mut blocks = vec![wrap_paragraph(
        &notes::describe_request(comparison),
        columns,
    )];
    blocks.extend(tables.iter().map(Table::render_text).chain(chart));
    blocks.push(wrap_paragraph(
        &notes::summarize_results(comparison),
        columns,
    ));
    blocks.push(format_bullets(&notes::list_notes(comparison), columns));
    join_blocks(blocks)
}

pub(crate) fn render_json(comparison: &Comparison) -> String {
    let rejections = comparison.rejections.iter().map(|rejection| {
        Record::default()
            .with("kind", rejection.contender.name())
            .with("after_keys", rejection.after)
    });
    let rows = comparison.rows.iter().map(to_record);
    let best_hashes = comparison.best_hashes().and_then(|config| config.hashes);
    Record::document(rows, &comparison.plan.skipped)
        .with_list("refusals", rejections)
        .with("best_hashes", best_hashes)
        .with("key_type", comparison.keys.key_type.name())
        .with("seed", comparison.seed)
        .with("notes", notes::list_notes(comparison))
        .render_json()
}

pub(crate) fn render_csv(comparison: &Comparison) -> String {
    record::render_csv(comparison.rows.iter().map(to_record))
}

fn to_record(row: &Row) -> Record {
    Record::from_config(&row.config)
        .with("measured_fp", row.measured())
        .with("ci_low", row.interval.low)
        .with("ci_high", row.interval.high)
        .with("probes", row.schedule.probes)
        .with("builds", row.schedule.builds)
        .with("false_positives", row.errors.false_positives)
        .with("false_negatives", row.errors.false_negatives)
        .with("verdict", row.verdict.name())
        .with("build_ns", row.cost.build_ns)
        .with("query_ns", row.cost.query_ns)
}

/// The table's columns, in the groups that are split for a narrow terminal.
pub(super) struct Columns {
    labels: Vec<Column>,
    sizes: Vec<Column>,
    rates: Vec<Column>,
    costs: Vec<Column>,
}

impl Columns {
    pub(super) fn new(comparison: &Comparison) -> Self {
        let rows = &comparison.rows[..];
        let rate = |rate| show::rate(rate, RATE_DIGITS);
        let mut labels = vec![Column::words("kind", rows, |row| {
            row.config.contender.name()
        })];
        let mut sizes = vec![
            Column::numbers("memory", rows, |row| show::memory(row.config.bits)),
            Column::numbers("bits\nper key", rows, |row| {
                format_figure(row.config.bits_per_key())
            }),
        ];
        labels.extend(match comparison.plan.sweep {
            None => None,
            Some(Sweep::Bits) => sizes.pop(),
            Some(Sweep::Hashes) => Some(Column::numbers("k", rows, |row| {
                row.config.hashes.unwrap_or(1).to_string()
            })),
            Some(Sweep::Load) => Some(Column::numbers("load", rows, |row| {
                format!("{:.0}%", 100.0 * comparison.plan.load(row.config.keys))
            })),
        });
        let interval = format!("{}%\ninterval", show::short(100.0 * CONFIDENCE));
        Self {
            labels,
            sizes,
            rates: vec![
                Column::numbers("predicted\nrate", rows, |row| rate(row.config.predicted)),
                Column::numbers("measured\nrate", rows, |row| rate(row.measured())),
                Column::numbers(&interval, rows, |row| {
                    format!("{} – {}", rate(row.interval.low), rate(row.interval.high))
                }),
                Column::words("verdict", rows, |row| format_verdict(row.verdict)),
            ],
            costs: vec![
                Column::numbers("false\nnegatives", rows, |row| {
                    match row.errors.false_negatives {
                        0 => Cell::from("0"),
                        lost => Cell(show::count(lost), Tone::Bad),
                    }
                }),
                Column::numbers("build\nns/key", rows, |row| {
                    format_figure(row.cost.build_ns)
                }),
                Column::numbers("query\nns/key", rows, |row| {
                    format_figure(Some(row.cost.query_ns))
                }),
            ],
        }
    }

    pub(super) fn full_table(&self) -> Table {
        Table([&self.labels[..], &self.sizes, &self.rates, &self.costs].concat())
    }

    fn rates_table(&self) -> Table {
        Table([&self.labels[..], &self.rates].concat())
    }

    fn costs_table(&self) -> Table {
        Table([&self.labels[..], &self.sizes, &self.costs].concat())
    }
}

fn format_verdict(verdict: Verdict) -> Cell {
    let tone = match verdict {
        Verdict::Agrees => Tone::Good,
        Verdict::Underpowered => Tone::Warning,
        Verdict::Disagrees => Tone::Bad,
    };
    Cell(verdict.name().into(), tone)
}
