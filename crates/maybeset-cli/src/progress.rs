//! Progress on standard error, which shows only on a terminal and clears itself at the end.

use std::{
    sync::OnceLock,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::measure::{Contender, Progress};

pub(crate) fn new_bar() -> ProgressBar {
    new_styled_bar("{msg:12} [{bar:40}] {percent:>3}%  {elapsed}")
}

fn new_styled_bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    ProgressBar::no_length()
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear)
}

impl Progress for ProgressBar {
    fn begin(&self, contender: Contender, done: u64, total: u64) {
        self.set_length(total);
        self.set_position(done);
        self.set_message(contender.name());
    }

    fn advance(&self, work: u64) {
        self.inc(work);
    }
}

/// Returns an observer that shows the number of rows read, once a scan has lasted half a second.
pub(crate) fn new_row_counter() -> impl Fn(u64) + Send + Sync {
    const DISPLAY_DELAY: Duration = Duration::from_millis(500);

    let (start, bar) = (Instant::now(), OnceLock::new());
    move |row_count| {
        if start.elapsed() > DISPLAY_DELAY {
            bar.get_or_init(|| new_styled_bar("{human_pos} rows read"))
                .set_position(row_count);
        }
    }
}
