//! Turns results into Markdown and a chart.

mod chart;
mod ratios;
mod tables;

use std::fs;

use serde::{Deserialize, Serialize};

pub use self::tables::{format_count, format_ratio, format_table};
use crate::{
    extras::Extra,
    grid::Row,
    page::{self, replace_section},
};

/// Everything that one run measured.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Results {
    /// The CPU, instruction set and compiler.
    pub machine: String,
    /// The grid.
    pub rows: Vec<Row>,
    /// What lies outside the grid.
    pub extras: Vec<Extra>,
}

impl Results {
    /// Formats the results as a page of Markdown.
    pub fn markdown(&self) -> String {
        [
            tables::format_summary(self),
            tables::format_extras(&self.extras),
            tables::format_grid(&self.rows),
        ]
        .join("\n")
    }

    /// Rewrites the generated parts of the README and the manual.
    pub fn write_docs(&self) -> anyhow::Result<()> {
        let page = "docs/performance.md";
        replace_section(page, "summary", &tables::format_summary(self))?;
        replace_section(page, "extras", &tables::format_extras(&self.extras))?;
        replace_section(page, "grid", &tables::format_grid(&self.rows))?;
        replace_section("README.md", "speed", &tables::format_headline(self))?;
        Ok(fs::write(
            page::path("docs/images/speed.svg"),
            chart::draw_speedups(&self.rows),
        )?)
    }
}
