//! The parts of the file and merge code that other formats and Redis share.
//!
//! Like [`raw`](crate::raw), this module can change in any release.

#[cfg(feature = "std")]
pub use crate::file::read_table;
#[cfg(feature = "fs")]
pub use crate::file::{PathError, add_path, follow_links};
pub use crate::{bit_rule::BitRule, merge::check_equal};
