//! The sentences around a table, which the terminal and the report share.

use maybeset::sizing::Advice;

use crate::{
    measure::{
        Comparison, Contender, DECISIVE_HITS, FilterConfig, Pattern, Row, Skipped, Sweep, Verdict,
    },
    numbers::show,
};

/// Describes the keys and the request in one line.
pub(super) fn describe_request(comparison: &Comparison) -> String {
    let plan = &comparison.plan;
    let noun = format!("{} key", comparison.keys.key_type.name());
    let keys = match &comparison.keys.members {
        Some(file) => {
            let keys = show::pluralize(file.keys, &format!("distinct {noun}"));
            format!("{keys} from {}", file.name)
        }
        None if plan.sweep == Some(Sweep::Load) => format!("Generated {noun}s"),
        None => show::pluralize(plan.capacity, &format!("generated {noun}")),
    };
    let keys = match comparison.keys.pattern {
        None | Some(Pattern::Random) => keys,
        Some(Pattern::Counter) => keys + " from a counter",
        Some(Pattern::Shifted) => keys + " from a shifted counter",
    };
    let target = describe_target(plan.rate, plan.bits);
    match plan.sweep {
        None | Some(Sweep::Hashes) => format!("{keys}, {target}"),
        Some(Sweep::Bits) => format!("{keys}, in filters of rising size"),
        Some(Sweep::Load) => {
            let capacity = show::pluralize(plan.capacity, "key");
            format!("{keys}, filling filters made for {capacity} {target}")
        }
    }
}

/// Returns `at a false-positive rate of 1%`, `in 200 KB (1,600,000 bits)`, or both.
pub(super) fn describe_target(rate: Option<f64>, bits: Option<u64>) -> String {
    let rate = rate.map(|rate| format!("at a false-positive rate of {}", show::short_rate(rate)));
    let format_bits = |bits| show::pluralize(bits, "bit");
    let size = bits.map(|bits| format!("in {} ({})", show::memory(bits), format_bits(bits)));
    Vec::from_iter(size.into_iter().chain(rate)).join(" ")
}

/// Summarises the false negatives and the verdicts in one line.
pub(super) fn summarize_results(comparison: &Comparison) -> String {
    let rows = &comparison.rows;
    let lost: u64 = rows.iter().map(|row| row.errors.false_negatives).sum();
    let members = match lost {
        0 => "No false negatives.".into(),
        _ => format!("False negatives: {}.", show::count(lost)),
    };
    let count_verdicts = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
    let (all, agreeing) = (rows.len(), count_verdicts(Verdict::Agrees));
    let rates = match (count_verdicts(Verdict::Disagrees), all - agreeing) {
        _ if all == 0 => return "No filter accepted all its keys.".into(),
        (0, 0) => "Every rate agrees with its model.".into(),
        (0, _) => format!("No rate disagrees with its model; {agreeing} of {all} confirmed."),
        (wrong, _) => format!("Rates that disagree with their models: {wrong} of {all}."),
    };
    format!("{members} {rates}")
}

pub(super) fn describe_advice(advice: &Advice) -> String {
    let choice = advice.recommended();
    format!(
        "Use {} ({}), because {}.",
        choice.kind(),
        show::memory(choice.bits()),
        advice.reason()
    )
}

/// Returns the notes that follow the table.
pub(super) fn list_notes(comparison: &Comparison) -> Vec<String> {
    let rows = &comparison.rows;
    let configs = || rows.iter().map(|row| row.config);
    let has_crate = configs().any(|config| config.contender == Contender::CuckooCrate);
    let crate_note = "cuckoo-crate is the cuckoofilter crate. Its 8-bit fingerprints fix its rate, \
                    so it is tested against that rate.";
    let best = comparison.best_hashes().map(describe_best_hashes);
    let shown_once = [
        best,
        describe_underpowered(comparison),
        describe_absent_keys(comparison),
        describe_growth(configs()).filter(|_| comparison.plan.sweep != Some(Sweep::Load)),
        has_crate.then(|| crate_note.into()),
    ];
    (rows.iter().filter_map(describe_failure))
        .chain(shown_once.into_iter().flatten())
        .chain(explain_missing_rows(comparison))
        .collect()
}

/// Explains each rejected or skipped contender.
pub(crate) fn explain_missing_rows(comparison: &Comparison) -> impl Iterator<Item = String> {
    let rejections = comparison.rejections.iter().map(|rejection| {
        let load = 100.0 * comparison.plan.load(rejection.after);
        format!(
            "{} rejects keys after {}, at {load:.0}% of its capacity.",
            rejection.contender,
            show::count(rejection.after)
        )
    });
    rejections.chain(comparison.plan.skipped.iter().map(describe_skipped))
}

pub(super) fn describe_skipped(skipped: &Skipped) -> String {
    format!("{} is skipped: {}.", skipped.contender, skipped.reason)
}

pub(super) fn describe_best_hashes(best: &FilterConfig) -> String {
    format!(
        "The lowest rate in {} is {}, at k = {}.",
        show::pluralize(best.bits, "bit"),
        show::rate(best.predicted, 6),
        best.hashes.unwrap_or(1)
    )
}

/// Describes the growth of the last of `configs` that has stages. One that has not grown looks far
/// better than it will in use.
pub(super) fn describe_growth(configs: impl Iterator<Item = FilterConfig>) -> Option<String> {
    let config = configs.filter(|config| config.stages.is_some()).last()?;
    let kind = config.contender;
    Some(match config.stages? {
        1 => format!(
            "{kind} has not grown here: its first stage holds every key, at a fraction of the \
             rate allowed. To see what growth costs, give --initial-capacity."
        ),
        stages => format!(
            "{kind} grows to {stages} stages from an initial capacity of {}.",
            show::pluralize(config.capacity, "key")
        ),
    })
}

fn describe_failure(row: &Row) -> Option<String> {
    let (kind, errors) = (row.config.contender, row.errors);
    if errors.false_negatives > 0 {
        let count = show::pluralize(errors.false_negatives, "false negative");
        return Some(format!("{kind} has {count}, which no filter may have."));
    }
    (errors.rejected_builds > 0).then(|| {
        format!(
            "{kind} rejected a key in {} of {}, which were retried with other seeds.",
            show::count(errors.rejected_builds),
            show::pluralize(row.schedule.builds, "build")
        )
    })
}

fn describe_underpowered(comparison: &Comparison) -> Option<String> {
    /// A run of this many probes takes hours.
    const MAX_PRACTICAL_PROBES: f64 = 1e12;

    let limits = (comparison.rows.iter())
        .filter(|row| row.verdict == Verdict::Underpowered)
        .filter_map(|row| row.schedule.required_probe_limit);
    let max = limits.clone().reduce(f64::max)?;
    let more_absent = match comparison.keys.absent {
        Some(_) => ", as may more absent keys",
        None => "",
    };
    let suggest_limit = |probe_limit, which| {
        let probes = show::count_at_least(probe_limit);
        format!("--probes {probes} would decide {which}{more_absent}")
    };
    let practical = limits.filter(|&limit| limit < MAX_PRACTICAL_PROBES);
    let hint = match practical.reduce(f64::max) {
        Some(limit) if limit == max => suggest_limit(limit, "every row"),
        Some(limit) => suggest_limit(limit, "all but the lowest rates, which are out of reach"),
        None => "Rates so low are out of reach: try more keys, a higher rate or less memory".into(),
    };
    Some(format!(
        "An underpowered row expects under {} false positives, too few to detect an error of 5%. \
         {hint}.",
        show::count(DECISIVE_HITS as u64)
    ))
}

fn describe_absent_keys(comparison: &Comparison) -> Option<String> {
    let file = comparison.keys.absent.as_ref()?;
    let keys = show::pluralize(file.keys, "absent key");
    let mut note = format!("Probed with {keys} from {}", file.name);
    if file.excluded_count > 0 {
        let count = show::count(file.excluded_count);
        note += &format!(", excluding members and duplicates ({count})");
    }
    Some(note + ".")
}
