//! The README's chart: how many times faster each filter's batch calls are, at each size.

use clap::ValueEnum;

use super::ratios::Speedups;
use crate::{
    contenders::Role,
    grid::{Family, Row, SIZES},
};

const COLOURS: [&str; 3] = ["#9ecae1", "#4292c6", "#08519c"];
const LABELS: [&str; 3] = ["10K keys", "1M keys", "100M keys"];
const LEFT: f64 = 250.0;
const TOP: f64 = 60.0;
const BAR: f64 = 13.0;
const BAND: f64 = 52.0;

/// The axis is logarithmic and bars start at 1x, so a loss would point left.
fn position(ratio: f64) -> f64 {
    LEFT + 100.0 * ratio.log2()
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!("<text x='{x:.0}' y='{y:.0}' text-anchor='{anchor}'>{content}</text>\n")
}

fn bar(from: f64, to: f64, y: f64, colour: &str) -> String {
    let (x, width) = (from.min(to), (to - from).abs());
    format!(
        "<rect x='{x:.1}' y='{y}' width='{width:.1}' height='{}' fill='{colour}'/>\n",
        BAR - 1.0
    )
}

pub(super) fn draw_speedups(rows: &[Row]) -> String {
    let families = Family::value_variants();
    let bottom = TOP + BAND * families.len() as f64;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 {}' font-family='sans-serif' \
         font-size='12' fill='#1f2328'>\n<rect width='100%' height='100%' rx='6' fill='#fff'/>\n",
        bottom + 30.0
    );
    svg += &text(
        16.0,
        24.0,
        "start",
        "<tspan font-weight='bold'>Speed of batch calls, relative to the Rust peer</tspan> (geometric mean; log scale)",
    );
    for (index, (colour, label)) in COLOURS.iter().zip(LABELS).enumerate() {
        let x = LEFT + 100.0 * index as f64;
        svg += &(bar(x, x + 12.0, 36.0, colour) + &text(x + 17.0, 46.0, "start", label));
    }
    for ratio in [1.0, 2.0, 4.0, 8.0, 16.0] {
        let x = position(ratio);
        svg += &format!("<path d='M{x} {}V{bottom}' stroke='#d0d7de'/>\n", TOP - 4.0);
        svg += &text(x, bottom + 16.0, "middle", &format!("{ratio}x"));
    }
    for (index, &family) in families.iter().enumerate() {
        let top = TOP + BAND * index as f64;
        let name = format!(
            "<tspan font-weight='bold'>{}</tspan> against {}",
            family.name(),
            family.peer()
        );
        svg += &text(LEFT - 10.0, top + 1.5 * BAR + 3.0, "end", &name);
        for (index, (keys, colour)) in SIZES.into_iter().zip(COLOURS).enumerate() {
            let include = |row: &Row, _| row.case.family == family && row.case.keys == keys;
            let Some(speedups) = Speedups::collect(rows, (Role::Batch, Role::Peer), include) else {
                continue;
            };
            let (end, y) = (position(speedups.mean()), top + BAR * index as f64);
            svg += &bar(LEFT, end, y, colour);
            svg += &text(
                end.max(LEFT) + 4.0,
                y + 10.0,
                "start",
                &format!("{:.1}x", speedups.mean()),
            );
        }
    }
    svg + "</svg>\n"
}
