//! A comparison as one HTML page that needs no script and no network.

use std::fmt;

use maybeset::sizing::Advice;

use super::{chart, comparison::Columns, escape_markup, notes};
use crate::{
    measure::{CONFIDENCE, Comparison, Row, TOLERANCE, Verdict},
    numbers::show,
};

const STYLE: &str = include_str!("report.css");

pub(crate) struct Report<'a> {
    pub(crate) comparison: &'a Comparison,
    pub(crate) advice: Option<Advice>,
    pub(crate) command: String,
    pub(crate) cpu: String,
}

impl Report<'_> {
    /// Returns whether `text` is the start of a report that some release wrote.
    pub(crate) fn is_start_of_report(text: &str) -> bool {
        text.starts_with("<!DOCTYPE html>\n") && text.contains("\n<title>maybeset: ")
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comparison = self.comparison;
        let heading = escape_markup(&notes::describe_request(comparison));
        let rows = &comparison.rows;
        let tone = if rows.iter().any(Row::has_failed) {
            "failed"
        } else if rows.iter().all(|row| row.verdict == Verdict::Agrees) {
            "passed"
        } else {
            "unsettled"
        };
        let conclusion = escape_markup(&notes::summarize_results(comparison));
        let recommendation = self.advice.as_ref().map_or(String::new(), |advice| {
            let target = notes::describe_target(comparison.plan.rate, comparison.plan.bits);
            format!(
                "<p>Recommendation for {} {target}:<br>{}</p>",
                show::pluralize(comparison.plan.capacity, "key"),
                escape_markup(&notes::describe_advice(advice))
            )
        });
        let figures = [chart::plot_rates(comparison), chart::plot_speed(comparison)].map(|chart| {
            let (drawing, caption) = (chart::render_svg(&chart), escape_markup(&chart.caption));
            format!("<figure>\n{drawing}<figcaption>{caption}</figcaption>\n</figure>\n")
        });
        let figures = figures.concat();
        let table = Columns::new(comparison).full_table().render_html();
        let item = |note: &String| format!("<li>{}</li>\n", escape_markup(note));
        let remarks: String = notes::list_notes(comparison).iter().map(item).collect();
        let [confidence, tolerance] =
            [CONFIDENCE, TOLERANCE].map(|share| show::short(100.0 * share));
        let total = |part: fn(&Row) -> u64| rows.iter().map(part).sum();
        let probes = show::pluralize(total(|row| row.schedule.probes), "probe");
        let builds = show::pluralize(total(|row| row.schedule.builds), "build");
        let (command, cpu) = (escape_markup(&self.command), escape_markup(&self.cpu));
        let (seed, version) = (comparison.seed, env!("CARGO_PKG_VERSION"));
        write!(
            f,
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>maybeset: {heading}</title>
<style>
{STYLE}</style>
</head>
<body>
<h1>Filters compared</h1>
<p class="subtitle">{heading}</p>
<div class="summary {tone}">
<p><strong>{conclusion}</strong></p>
{recommendation}
</div>
<div class="figures">
{figures}</div>
<h2>Measurements</h2>
<p class="if-narrow">Scroll the table sideways for the rest of its columns.</p>
<div class="scrolls" tabindex="0" role="region" aria-label="Measurements">
{table}
</div>
<ul>
{remarks}</ul>
<h2>Method</h2>
<p>Each filter is queried for all its members, and for keys known to be absent. Those probes are
spread over independently seeded builds. A rate disagrees with its model if its whole {confidence}%
Clopper–Pearson interval is more than {tolerance}% from the prediction. Times are medians of batch
calls on one thread. They include hashing and allocation, and exclude generating the keys.</p>
<dl>
<dt>Command</dt><dd><code>{command}</code></dd>
<dt>Seed</dt><dd>{seed}</dd>
<dt>Work</dt><dd>{probes} of {builds}</dd>
<dt>CPU</dt><dd>{cpu}</dd>
<dt>Version</dt><dd>maybeset {version}</dd>
</dl>
</body>
</html>
"#
        )
    }
}
