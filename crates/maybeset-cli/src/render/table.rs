//! A table, rendered as aligned text or as HTML.

use anstyle::{AnsiColor, Style};

use super::escape_markup;

const GAP: &str = "  ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

#[derive(Clone, Debug)]
pub(super) struct Cell(pub(super) String, pub(super) Tone);

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self(text.into(), Tone::Plain)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    /// A line feed splits it over two lines.
    header: String,
    is_numeric: bool,
    cells: Vec<Cell>,
}

impl Column {
    pub(super) fn words<R, C: Into<Cell>>(
        header: &str,
        rows: &[R],
        cell: impl Fn(&R) -> C,
    ) -> Self {
        Self {
            header: header.into(),
            is_numeric: false,
            cells: rows.iter().map(|row| cell(row).into()).collect(),
        }
    }

    pub(super) fn numbers<R, C: Into<Cell>>(
        header: &str,
        rows: &[R],
        cell: impl Fn(&R) -> C,
    ) -> Self {
        Self {
            is_numeric: true,
            ..Self::words(header, rows, cell)
        }
    }

    fn width(&self) -> usize {
        let texts = (self.header.lines()).chain(self.cells.iter().map(|cell| &*cell.0));
        texts.map(|text| text.chars().count()).max().unwrap_or(0)
    }

    fn pad_cell(&self, text: &str, style: Style) -> String {
        let padding = " ".repeat(self.width() - text.chars().count());
        match (text, self.is_numeric) {
            ("", _) => padding,
            (_, true) => format!("{padding}{style}{text}{style:#}"),
            (_, false) => format!("{style}{text}{style:#}{padding}"),
        }
    }

    fn class(&self) -> &'static str {
        if self.is_numeric { "number" } else { "word" }
    }
}

pub(super) struct Table(pub(super) Vec<Column>);

impl Table {
    pub(super) fn fits(&self, columns: Option<usize>) -> bool {
        let padded: usize = self.0.iter().map(|column| column.width() + GAP.len()).sum();
        columns.is_none_or(|columns| padded - GAP.len() <= columns)
    }

    pub(super) fn render_text(&self) -> String {
        let line = |cell: &dyn Fn(&Column) -> String| {
            let cells: Vec<_> = self.0.iter().map(cell).collect();
            format!("{}\n", cells.join(GAP).trim_end())
        };
        let header_lines = self.0.iter().map(|column| column.header.lines().count());
        let headers = (0..header_lines.max().unwrap_or(0)).rev().map(|from_last| {
            line(&|column| {
                let text = column.header.lines().nth_back(from_last);
                column.pad_cell(text.unwrap_or(""), Style::new().bold())
            })
        });
        let rows = self.rows().map(|row| {
            line(&|column| {
                let Cell(text, tone) = &column.cells[row];
                column.pad_cell(text, tone.style())
            })
        });
        headers.chain(rows).collect()
    }

    pub(super) fn render_html(&self) -> String {
        let mut html = String::from("<table>\n<thead><tr>");
        for column in &self.0 {
            let header = Vec::from_iter(column.header.lines().map(escape_markup)).join(" <br>");
            let class = column.class();
            html += &format!(r#"<th scope="col" class="{class}">{header}</th>"#);
        }
        html += "</tr></thead>\n<tbody>\n";
        for row in self.rows() {
            html += "<tr>";
            for column in &self.0 {
                let Cell(text, tone) = &column.cells[row];
                let (class, tone, text) = (column.class(), tone.class(), escape_markup(text));
                html += &format!(r#"<td class="{class}{tone}">{text}</td>"#);
            }
            html += "</tr>\n";
        }
        html + "</tbody>\n</table>"
    }

    fn rows(&self) -> std::ops::Range<usize> {
        0..self.0.first().map_or(0, |column| column.cells.len())
    }
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Warning => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
        }
    }

    fn class(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Good => " good",
            Self::Warning => " doubtful",
            Self::Bad => " bad",
        }
    }
}

/// Formats `value` to three digits, or `None` as a dash.
pub(super) fn format_figure(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| crate::numbers::show::digits(value, 3))
}
