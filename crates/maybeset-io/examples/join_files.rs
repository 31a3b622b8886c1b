//! The history scan over files: writes the events whose `user` is in a list of members.
//!
//! `cargo run --release --example join_files -- members.txt events-*.csv.gz > kept.csv`

use std::{env, error::Error, io};

use maybeset_io::{Input, Members, ReadOptions, Selection};

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = env::args_os().skip(1);
    let list = Input::new(
        [paths.next().ok_or("give MEMBERS and EVENTS")?],
        ReadOptions::default(),
    )?;
    let by_user = ReadOptions {
        column: Some("user".parse()?),
        ..ReadOptions::default()
    };
    let selection = Selection {
        is_inverted: false,
        output: Some(&mut io::stdout()),
    };
    let counts =
        Members::read(&list, u64::MAX)?.join_rows(&Input::new(paths, by_user)?, selection)?;
    eprintln!(
        "kept {} of {} rows",
        counts.rows.selected, counts.rows.read.rows
    );
    Ok(())
}
