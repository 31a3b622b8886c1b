//! The fuzz target of the text reader.

use std::fs;

use maybeset_dynamic::KeyType;
use maybeset_io::{Delimiter, Input, Quoting, ReadOptions};
use tempfile::NamedTempFile;

/// Reads `data` as an input, with the options that its last two bytes select.
pub fn read_keys(data: &[u8]) {
    let Some((content, &choices)) = data.split_last_chunk() else {
        return;
    };
    let select =
        |shift: u32, count: u16| usize::from((u16::from_le_bytes(choices) >> shift) % count);
    let column = [None, Some("user"), Some("1"), Some("2")][select(0, 4)];
    let options = ReadOptions {
        column: column.map(|column| column.parse().expect("it is a column")),
        has_header: Some(select(2, 2) == 0),
        delimiter: [
            None,
            Some(Delimiter::Byte(b';')),
            Some(Delimiter::TAB),
            Some(Delimiter::Whitespace),
        ][select(3, 4)],
        quoting: [
            None,
            Some(Quoting::Double),
            Some(Quoting::Backslash),
            Some(Quoting::Disabled),
        ][select(5, 4)],
        comment: (select(7, 2) == 1).then_some(b'#'),
        key_type: [None, Some(KeyType::Int)][select(8, 2)],
        is_raw: select(9, 2) == 1,
        allows_table_as_lines: select(10, 2) == 1,
    };
    let is_raw = options.is_raw;
    // A reader would get a detached thread, whose buffers could outlive an early error.
    let file = NamedTempFile::new().expect("there is a temporary directory");
    fs::write(&file, content).expect("the file is writable");
    let input = Input::new([file.path()], options);
    let mut key_count = 0;
    let counts = input.expect("the file is readable").scan(
        (),
        |batch, ()| {
            for key in (0..batch.key_count()).map(|index| batch.key_text(index)) {
                assert!(!key.is_empty());
                assert!(
                    is_raw || !(key.starts_with(b" ") || key.ends_with(b" ") || key.contains(&0))
                );
            }
            Ok(())
        },
        |batch, ()| {
            key_count += batch.key_count() as u64;
            Ok(())
        },
    );
    if let Ok(counts) = counts {
        assert_eq!(counts.rows, key_count + counts.keyless);
    }
}
