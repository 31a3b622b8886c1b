//! Measurements that lie outside the grid: tiny filters, sizing, loading and memory.

use std::{fs, hint::black_box, time::Duration};

use maybeset::{
    AnyFilter, BlockedBloom, Bloom, Cuckoo, DEFAULT_SEED, Filter, Geometry, Kind, Load, Lookup,
    Spec, StaticBuilder, sizing::Model,
};
use serde::{Deserialize, Serialize};

use crate::{
    keys::BenchKey,
    measure::{Repetition, measure_best_times, timed},
};

/// What was measured for one kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extra {
    /// The kind.
    pub kind: String,
    /// Sizing for a million keys at 1%.
    pub sizing_nanos: f64,
    /// Making, filling and dropping a 100-key filter, and the same for fastbloom.
    pub tiny_nanos: Option<[f64; 2]>,
    /// The size of the table that the rest were measured on.
    pub table_bytes: u64,
    /// How far the process's resident memory rose during the build, and where it ended.
    pub resident_bytes: Option<[u64; 2]>,
    /// Opening a view with every check, in bytes per second.
    pub verify_speed: f64,
    /// Loading from a path in the file cache, in bytes per second.
    pub load_speed: f64,
}

/// Measures every kind but the baseline, on filters of `members`.
pub fn measure(members: &[u64], repetition: Repetition) -> anyhow::Result<Vec<Extra>> {
    let kinds = Kind::ALL
        .into_iter()
        .filter(|kind| !kind.capabilities().baseline);
    kinds
        .map(|kind| measure_kind(kind, members, repetition))
        .collect()
}

fn measure_kind(kind: Kind, members: &[u64], repetition: Repetition) -> anyhow::Result<Extra> {
    let best =
        |work: &dyn Fn()| measure_best_times(repetition, 1, |_| timed(work).0)[0].as_secs_f64();
    let spec = Spec::new(1_000_000, 0.01)?;
    let sizing =
        best(&|| (0..1_000).for_each(|_| _ = black_box(Geometry::for_rate(kind, black_box(spec)))));

    let before = reset_resident_peak();
    let filter = build(kind, members)?;
    let resident = |field| Some(resident_bytes(field)?.saturating_sub(before?));
    let resident_bytes = resident("VmHWM:").zip(resident("VmRSS:")).map(Into::into);

    let (bytes, file) = (filter.to_bytes()?, tempfile::NamedTempFile::new()?);
    filter.save(file.path())?;
    Ok(Extra {
        kind: kind.name().into(),
        sizing_nanos: sizing * 1e6,
        tiny_nanos: measure_tiny(kind, repetition),
        table_bytes: filter.stats().bits / 8,
        resident_bytes,
        verify_speed: bytes.len() as f64 / best(&|| drop(AnyFilter::<u64>::view(&bytes).unwrap())),
        load_speed: bytes.len() as f64
            / best(&|| drop(AnyFilter::<u64>::load(file.path()).unwrap())),
    })
}

fn build(kind: Kind, members: &[u64]) -> Result<AnyFilter<u64>, maybeset::Error> {
    let geometry = Geometry::for_rate(kind, Spec::new(members.len() as u64, 0.01)?)?;
    if !kind.can_insert() {
        let mut builder = StaticBuilder::new(geometry, DEFAULT_SEED)?;
        builder.insert_many(members)?;
        return builder.build();
    }
    let mut filter = AnyFilter::with_geometry(geometry, DEFAULT_SEED)?;
    filter.as_filter()?.insert_many(members)?;
    Ok(filter)
}

/// Resets the peak resident size, and returns the current one. Linux only.
fn reset_resident_peak() -> Option<u64> {
    fs::write("/proc/self/clear_refs", "5").ok()?;
    resident_bytes("VmRSS:")
}

fn resident_bytes(field: &str) -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(kibibytes.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

const TINY_KEYS: usize = 100;

type Build = dyn Fn(&[u64]);

/// Times a 100-key filter of `kind` and of fastbloom. Both are sized once, outside the timing.
fn measure_tiny(kind: Kind, repetition: Repetition) -> Option<[f64; 2]> {
    let spec = Spec::new(TINY_KEYS as u64, 0.01).ok()?;
    macro_rules! native {
        ($filter:ident) => {{
            let geometry = Model::for_rate(spec).ok()?;
            Box::new(move |keys: &[u64]| {
                let mut filter = $filter::<u64>::with_geometry(geometry, DEFAULT_SEED).unwrap();
                filter.insert_many(keys).unwrap();
                black_box(&filter);
            })
        }};
    }
    let native: Box<Build> = match kind {
        Kind::Bloom => native!(Bloom),
        Kind::Blocked => native!(BlockedBloom),
        Kind::Cuckoo => native!(Cuckoo),
        _ => return None,
    };
    let sized = fastbloom::BloomFilter::with_false_pos(0.01).expected_items(TINY_KEYS);
    // A clone of an empty filter spares fastbloom the seeding of a hasher that it would not use.
    let peer = move |keys: &[u64]| {
        let mut filter = sized.clone();
        keys.iter()
            .for_each(|key| _ = filter.insert_hash(key.native_hash()));
        black_box(&filter);
    };
    let keys = u64::generate(0, 1_000 * TINY_KEYS);
    let builders: [&Build; 2] = [&native, &peer];
    let times = measure_best_times(repetition, 2, |index| {
        timed(|| keys.chunks(TINY_KEYS).for_each(builders[index])).0
    });
    let nanos = |time: Duration| time.as_nanos() as f64 / 1_000.0;
    Some([nanos(times[0]), nanos(times[1])])
}
