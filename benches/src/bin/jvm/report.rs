//! The results as Markdown.

use maybeset_benches::report::{format_count, format_ratio, format_table};
use maybeset_foreign::{Format, Variant};

/// One class on one set of keys.
pub(crate) struct Row {
    pub(crate) class: (Format, Variant),
    pub(crate) keys: usize,
    pub(crate) key_type: &'static str,
    /// A cell for each operation.
    pub(crate) cells: [Cell; 3],
}

/// Nanoseconds per key.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub(crate) native: f64,
    pub(crate) jvm: f64,
}

impl Cell {
    fn speedup(&self) -> f64 {
        self.jvm / self.native
    }

    fn text(&self) -> String {
        let (Self { native, jvm }, speedup) = (self, format_ratio(self.speedup()));
        format!("{native:.1} / {jvm:.1} ({speedup})")
    }
}

pub(crate) fn markdown(machine: &str, rows: &[Row]) -> String {
    let mut classes = Vec::new();
    for row in rows {
        if !classes.contains(&row.class) {
            classes.push(row.class);
        }
    }
    let rows_of = |class| rows.iter().filter(move |row| row.class == class);
    let name = |(format, variant)| format!("`{format}`, {variant}");

    let summaries = classes.iter().map(|&class| {
        let speedups = Vec::from_iter(rows_of(class).flat_map(|row| &row.cells).map(Cell::speedup));
        let logarithms = speedups.iter().map(|speedup| speedup.ln());
        let mean = (logarithms.sum::<f64>() / speedups.len() as f64).exp();
        let worst = speedups.iter().copied().fold(f64::INFINITY, f64::min);

        vec![name(class), format_ratio(mean), format_ratio(worst)]
    });

    let summary = format_table(&["Filter", "Geometric mean", "Worst cell"], summaries);

    let lines = classes.iter().flat_map(|&class| rows_of(class)).map(|row| {
        let case = [name(row.class), format_count(row.keys), row.key_type.into()];
        [case, row.cells.each_ref().map(Cell::text)].concat()
    });
    let header = ["Filter", "Keys", "Type", "Build", "Absent", "Half present"];
    format!(
        "Measured on {machine}.\n\n{summary}\n\
         <details><summary>Every cell: our nanoseconds per key / the JVM's</summary>\n\n\
         {}\n</details>\n",
        format_table(&header, lines)
    )
}
