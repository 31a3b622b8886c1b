//! The result of `size`, as text or JSON.

use maybeset::{
    Kind,
    sizing::{Advice, Candidate, Need, Request, textbook},
};

use super::{
    format_bullets, join_blocks, notes,
    record::Record,
    table::{Cell, Column, Table, Tone, format_figure},
    wrap_paragraph,
};
use crate::{
    measure::{FilterConfig, Skipped},
    numbers::show,
};

const RATE_DIGITS: usize = 6;

pub(crate) struct Sizes<'a> {
    pub(crate) request: Request<'a>,
    /// One for each kind or, in a sweep, for each hash count.
    pub(crate) rows: Vec<Candidate>,
    pub(crate) is_sweep: bool,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) advice: &'a Advice,
}

impl Sizes<'_> {
    pub(crate) fn render_text(&self, columns: Option<usize>) -> String {
        let target = notes::describe_target(self.request.rate, self.request.bits);
        let heading = match self.request.keys {
            Some(keys) => format!("{} {target}", show::pluralize(keys, "key")),
            None => format!("The keys that fit {target}"),
        };
        let heading = wrap_paragraph(&heading, columns);
        if let Some(best) = self.best_of_sweep() {
            let best_line = wrap_paragraph(&notes::describe_best_hashes(&best.into()), columns);
            return join_blocks([heading, self.sweep_table(best).render_text(), best_line]);
        }
        join_blocks([
            heading,
            self.table().render_text(),
            format_bullets(&self.list_notes(), columns),
            wrap_paragraph(&notes::describe_advice(self.advice), columns),
        ])
    }

    pub(crate) fn render_json(&self) -> String {
        let rows = self.rows.iter().map(|&row| {
            Record::from_config(&row.into())
                .with("overhead", overhead(&row))
                .with("cache_lines", row.cache_lines())
                .with("can_insert", row.kind().can_insert())
                .with("can_delete", row.kind().can_delete())
                .with("can_grow", row.kind().can_grow())
                .with("can_merge", row.kind().can_merge())
        });
        let textbook = self.textbook().map(|(row, _)| {
            serde_json::json!({
                "bits": row.bits(),
                "hashes": row.geometry().hashes(),
                "predicted_fp": row.rate(),
            })
        });
        let best_hashes = self.best_of_sweep().and_then(|row| row.geometry().hashes());
        Record::document(rows, &self.skipped)
            .with("recommended", self.advice.recommended().kind().name())
            .with("reason", self.advice.reason().to_string())
            .with("best_hashes", best_hashes)
            .with("textbook", textbook)
            .render_json()
    }

    fn table(&self) -> Table {
        let rows = &self.rows[..];
        let recommended = self.advice.recommended().kind();
        Table(vec![
            Column::words("kind", rows, |row| match row.kind() {
                kind if kind == recommended => Cell(kind.to_string(), Tone::Good),
                kind => kind.name().into(),
            }),
            match self.request.keys {
                Some(_) => Column::numbers("memory", rows, |row| show::memory(row.bits())),
                None => Column::numbers("keys", rows, |row| show::count(row.keys())),
            },
            Column::numbers("bits\nper key", rows, |&row| {
                format_figure(FilterConfig::from(row).bits_per_key())
            }),
            Column::numbers("over\nbound", rows, |row| {
                let percent = |share: f64| show::count((100.0 * share).round() as u64);
                overhead(row).map_or("-".into(), |share| format!("+{}%", percent(share)))
            }),
            Column::words("shape", rows, |&row| describe_parameters(&row.into())),
            build_rate_column(rows),
            Column::numbers("cache\nlines", rows, |row| row.cache_lines().to_string()),
            Column::words("can", rows, |row| list_capabilities(row.kind())),
        ])
    }

    fn sweep_table(&self, best: Candidate) -> Table {
        let rows = &self.rows[..];
        Table(vec![
            Column::words("shape", rows, |&row| describe_parameters(&row.into())),
            build_rate_column(rows),
            Column::numbers("against\nthe best", rows, |row| {
                match row.rate() / best.rate() {
                    _ if *row == best => Cell("best".into(), Tone::Good),
                    ratio if ratio >= 10.0 => format!("{} times", show::digits(ratio, 2)).into(),
                    _ if best.rate() == 0.0 => "-".into(),
                    ratio => format!("+{:.1}%", 100.0 * (ratio - 1.0)).into(),
                }
            }),
        ])
    }

    fn best_of_sweep(&self) -> Option<Candidate> {
        let points = self.rows.iter().filter(|_| self.is_sweep);
        points.copied().min_by(|a, b| a.rate().total_cmp(&b.rate()))
    }

    /// Returns the textbook formula's filter and the row of the same kind, if the formula applies.
    fn textbook(&self) -> Option<(Candidate, Candidate)> {
        let spec = maybeset::Spec::new(self.request.keys?, self.request.rate?).ok()?;
        let textbook = Candidate::new(textbook::bloom(spec).ok()?.into(), spec.capacity()).ok()?;
        let row = (self.advice.candidates()).find(|row| row.kind() == textbook.kind())?;
        (row.keys() > 0 && self.request.hashes.is_none()).then_some((textbook, row))
    }

    fn list_notes(&self) -> Vec<String> {
        let textbook = self.textbook().map(|(textbook, row)| {
            format!(
                "The textbook formula gives {kind} {} and k = {}, whose true rate is {}. \
                 The {kind} row has {}.",
                show::pluralize(textbook.bits(), "bit"),
                textbook.geometry().hashes().unwrap_or(1),
                show::rate(textbook.rate(), 4),
                show::pluralize(row.bits(), "bit"),
                kind = row.kind(),
            )
        });
        let static_kinds = (self.rows.iter().map(Candidate::kind))
            .filter(|kind| !kind.can_insert() && !self.request.fixed_set);
        let static_notes = static_kinds.map(|kind| {
            format!(
                "{kind} is built from all its keys at once, and takes no more. If that suits you, \
                 add --fixed-set."
            )
        });

        let legend = "k is the number of bits that a key sets, and f the width of its fingerprint. \
                      The bound, which no filter beats, is log2(1/rate) bits per key.";
        let mut lines = vec![legend.into()];
        lines.extend(textbook.into_iter().chain(static_notes));
        lines.extend(notes::describe_growth(
            self.rows.iter().map(|&row| row.into()),
        ));
        lines.extend(self.skipped.iter().map(notes::describe_skipped));
        lines
    }
}

fn overhead(row: &Candidate) -> Option<f64> {
    (row.keys() > 0).then(|| row.overhead())
}

fn build_rate_column(rows: &[Candidate]) -> Column {
    Column::numbers("rate", rows, |row| show::rate(row.rate(), RATE_DIGITS))
}

fn describe_parameters(config: &FilterConfig) -> String {
    let hashes = config.hashes.map(|hashes| format!("k = {hashes}"));
    let width = config.fingerprint_bits.map(|bits| format!("f = {bits}"));
    let stages = (config.stages).map(|stages| show::pluralize(stages.into(), "stage"));
    hashes.or(width).or(stages).unwrap_or_default()
}

fn list_capabilities(kind: Kind) -> String {
    let met = Need::ALL.into_iter().filter(|need| need.is_met_by(kind));
    match &Vec::from_iter(met.map(Need::name))[..] {
        [] => "-".into(),
        names => names.join(", "),
    }
}
