//! The input files. They are streamed, since a child's peak memory starts at its parent's.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

use flate2::{Compression, write::GzEncoder};
use maybeset::KeyHasher;

const ACTIONS: [&str; 4] = ["view", "click", "search", "purchase"];

/// One row in this many is a member's.
const ROWS_PER_MEMBER_ROW: u64 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputFormat {
    Csv,
    Quoted,
    Json,
    Gzip,
}

impl InputFormat {
    pub(crate) const ALL: [Self; 4] = [Self::Csv, Self::Quoted, Self::Json, Self::Gzip];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Csv => "CSV",
            Self::Quoted => "quoted CSV",
            Self::Json => "JSON Lines",
            Self::Gzip => "gzipped CSV",
        }
    }

    pub(crate) fn file(self) -> &'static str {
        match self {
            Self::Csv | Self::Quoted => "events.csv",
            Self::Json => "events.jsonl",
            Self::Gzip => "events.csv.gz",
        }
    }
}

/// Returns a pseudorandom key of eleven bytes. The odd multiplier keeps keys distinct below 2^40.
fn key(number: u64) -> String {
    format!("u{:010x}", number.wrapping_mul(0x9e_3779_b97f) % (1 << 40))
}

/// Writes the keys of `numbers`, one per line.
pub(crate) fn write_keys(path: &Path, mut numbers: impl Iterator<Item = u64>) -> io::Result<()> {
    write(path, |file| {
        numbers.try_for_each(|number| writeln!(file, "{}", key(number)))
    })
}

/// Returns `count` pseudorandom numbers below `limit`.
pub(crate) fn generate_numbers(count: u64, limit: u64) -> impl Iterator<Item = u64> {
    (0..count).map(move |draw| KeyHasher::new(1).int(draw) % limit)
}

/// Writes a table of events, and returns the line count of its join with the first `members` keys.
pub(crate) fn write_events(
    path: &Path,
    format: InputFormat,
    rows: u64,
    members: u64,
) -> io::Result<u64> {
    let users = generate_numbers(rows, ROWS_PER_MEMBER_ROW * members);
    write(path, |file| {
        if format != InputFormat::Gzip {
            return write_rows(file, format, users);
        }
        let mut archive = BufWriter::new(GzEncoder::new(file, Compression::default()));
        write_rows(&mut archive, format, users)?;
        archive.into_inner()?.finish().map(drop)
    })?;
    let kept = generate_numbers(rows, ROWS_PER_MEMBER_ROW * members).filter(|&user| user < members);
    Ok(kept.count() as u64 + u64::from(format != InputFormat::Json))
}

fn write_rows(
    file: &mut impl Write,
    format: InputFormat,
    users: impl Iterator<Item = u64>,
) -> io::Result<()> {
    if format != InputFormat::Json {
        writeln!(file, "time,user,action,amount")?;
    }
    let mut random = fastrand::Rng::with_seed(2);
    for (row, user) in (0u64..).zip(users.map(key)) {
        let (time, amount) = (1_767_225_600 + row, random.u32(..100_000));
        let action = ACTIONS[random.usize(..ACTIONS.len())];
        match format {
            InputFormat::Csv | InputFormat::Gzip => {
                writeln!(file, "{time},{user},{action},{amount}")
            }
            InputFormat::Quoted => {
                writeln!(file, r#""{time}","{user}","{action}, ""web""","{amount}""#)
            }
            InputFormat::Json => writeln!(
                file,
                r#"{{"time":{time},"user":"{user}","action":"{action}","amount":{amount}}}"#
            ),
        }?;
    }
    Ok(())
}

/// Writes and syncs a file, so that no job is timed during write-back.
fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(1 << 16, File::create(path)?);
    fill(&mut file)?;
    file.into_inner()?.sync_all()
}
