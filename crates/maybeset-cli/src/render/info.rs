//! A filter file's description.

use maybeset::Count;
use maybeset_dynamic::{DynFilter, Format};
use serde_json::Number;

use super::{printable, record::Record};
use crate::numbers::show;

pub(crate) fn text(filter: &DynFilter) -> String {
    let info = filter.info();
    let stats = info.stats;
    let is_native = info.format == Format::Native;
    let size = format!(
        "{} ({} bits)",
        show::memory(stats.bits),
        show::count(stats.bits)
    );
    let capacity = match info.capacity() {
        Some(keys) if info.grows() => format!("{}, and then it grows", show::count(keys)),
        Some(keys) => show::count(keys),
        None if is_native => "none: it was given only a size".into(),
        None => "not recorded".into(),
    };
    let overfull = if stats.is_overfull() {
        " (overfull)"
    } else {
        ""
    };
    let verified = if is_native {
        "header, length and checksum"
    } else {
        "header and length; the format has no checksum"
    };
    let lines = [
        ("kind", Some(stats.kind.into())),
        ("variant", info.variant.map(|value| value.to_string())),
        (
            "key type",
            Some(get_key_type(filter).unwrap_or("not recorded").into()),
        ),
        ("size", Some(size)),
        ("hashes", info.hashes.map(|value| value.to_string())),
        (
            "fingerprint",
            info.fingerprint_bits.map(|bits| format!("{bits} bits")),
        ),
        ("capacity", Some(capacity)),
        ("keys", Some(show::key_count(stats.keys) + overfull)),
        ("rate now", Some(show::rate(stats.rate, 3))),
        ("seed", Some(info.seed.to_string())),
        ("note", get_note(filter).map(printable)),
        ("verified", Some(verified.into())),
    ];
    let line = |(name, value): (&str, Option<String>)| Some(format!("{name:12} {}\n", value?));
    lines.into_iter().filter_map(line).collect()
}

pub(crate) fn json(filter: &DynFilter) -> String {
    let info = filter.info();
    let stats = info.stats;
    Record::default()
        .with("format", info.format.to_string())
        .with("kind", stats.kind)
        .with("variant", info.variant.map(|variant| variant.name()))
        .with("key_type", get_key_type(filter))
        .with("bits", stats.bits)
        .with("hashes", info.hashes)
        .with("fingerprint_bits", info.fingerprint_bits)
        .with("capacity", info.capacity())
        .with("keys", stats.keys.get())
        .with("keys_exact", matches!(stats.keys, Count::Exact(_)))
        .with("overfull", stats.is_overfull())
        .with("predicted_fp", stats.rate)
        .with("seed", Number::from_i128(info.seed))
        .with("note", get_note(filter))
        .render_json()
}

/// Returns the name of the key type, if the file records it.
fn get_key_type(filter: &DynFilter) -> Option<&'static str> {
    (filter.format() == Format::Native).then(|| filter.key_type().name())
}

fn get_note(filter: &DynFilter) -> Option<&str> {
    Some(filter.note()).filter(|note| !note.is_empty())
}
