//! Renders plain data as text, JSON, CSV, SVG and HTML. It does no I/O.

pub(crate) mod chart;
pub(crate) mod comparison;
pub(crate) mod info;
pub(crate) mod notes;
mod record;
pub(crate) mod report;
pub(crate) mod sizes;
pub(crate) mod summary;
mod table;

/// Returns `text` with its control characters escaped.
pub(crate) fn printable(text: &str) -> String {
    let escape = |character: char| {
        if character.is_control() {
            character.escape_default().to_string()
        } else {
            character.to_string()
        }
    };
    text.chars().map(escape).collect()
}

/// Escapes `text` for an HTML or SVG element or attribute.
fn escape_markup(text: &str) -> String {
    (printable(text).replace('&', "&amp;").replace('"', "&quot;"))
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// Wraps `text` to at most `columns`, and appends a line feed.
fn wrap_paragraph(text: &str, columns: Option<usize>) -> String {
    const MAX_WIDTH: usize = 100;
    let Some(columns) = columns else {
        return printable(text) + "\n";
    };
    // Flags, kinds and paths are never split, so that they can be copied.
    let options = textwrap::Options::new(columns.min(MAX_WIDTH))
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(&printable(text), options) + "\n"
}

/// Formats `notes` as a bulleted list.
fn format_bullets(notes: &[String], columns: Option<usize>) -> String {
    let bullet = |note: &String| {
        let lines = wrap_paragraph(note, columns.map(|columns| columns.saturating_sub(2)));
        format!("- {}\n", lines.trim_end().replace('\n', "\n  "))
    };
    notes.iter().map(bullet).collect()
}

/// Joins the non-empty `blocks` with an empty line between them.
fn join_blocks(blocks: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(blocks.into_iter().filter(|block| !block.is_empty())).join("\n")
}
