//! The line that a command ends with.

use std::path::Path;

use maybeset_dynamic::FilterInfo;
use maybeset_io::{JoinCounts, Members, RowCounts, SelectionCounts};

use crate::numbers::show;

/// Describes the `filter` that was saved to `path`, and the rows that were `read` for it.
pub(crate) fn describe_saved(path: &Path, filter: &FilterInfo, read: Option<RowCounts>) -> String {
    let stats = filter.stats;
    let capacity =
        (filter.capacity()).map(|capacity| format!(", capacity {}", show::count(capacity)));
    format!(
        "{}{}: {}, {}{}, keys {}, false-positive rate {}",
        read.map(|read| describe_rows(read) + "; ")
            .unwrap_or_default(),
        path.display(),
        stats.kind,
        show::memory(stats.bits),
        capacity.unwrap_or_default(),
        show::key_count(stats.keys),
        show::rate(stats.rate, 3),
    )
}

pub(crate) fn describe_filtered(counts: SelectionCounts) -> String {
    format!(
        "{}, {} passed",
        describe_rows(counts.read),
        show::count(counts.selected)
    )
}

pub(crate) fn describe_join(members: &Members, counts: JoinCounts, is_inverted: bool) -> String {
    // An inverted join keeps the rows that its filter rejects.
    let verb = if is_inverted { "ruled out" } else { "dropped" };
    format!(
        "{}{}; {}, {} {verb} by the filter, {} caught, {} kept",
        show::pluralize(members.member_count(), "member"),
        describe_keyless(members.row_counts()),
        describe_rows(counts.rows.read),
        show::count(counts.filtered_out),
        show::pluralize(counts.false_positives, "false positive"),
        show::count(counts.rows.selected),
    )
}

fn describe_rows(read: RowCounts) -> String {
    format!(
        "{} read{}",
        show::pluralize(read.rows, "row"),
        describe_keyless(read)
    )
}

fn describe_keyless(read: RowCounts) -> String {
    match read.keyless {
        0 => String::new(),
        rows => format!(" ({} with an empty key)", show::pluralize(rows, "row")),
    }
}
