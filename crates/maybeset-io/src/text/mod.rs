//! Lists, delimited tables and JSON Lines.
//!
//! The result depends on the bytes and the options alone: every decision waits for the bytes it
//! needs, however they arrive.
//!
//! | Step | Modules | Runs |
//! |---|---|---|
//! | buffer whole lines | `buffer` | on one thread at a time |
//! | find the header and the dialect | `detect`, `row`, `shape` | once per source |
//! | find records and fields | `index`, and `dialect` for a record with unusual quoting | on one thread at a time if a block has quotes, and otherwise on every core |
//! | check the rows and extract their keys | `block`, `header`, `json`, `keys` | on every core |

mod block;
mod buffer;
mod detect;
mod dialect;
mod header;
mod index;
mod json;
mod keys;
mod line;
mod reader;
mod row;
mod shape;

pub(crate) use block::Block;
pub(crate) use reader::BlockReader;
