//! One model for each kind of filter.

pub(crate) mod bit_array;
pub(crate) mod blocked;
pub(crate) mod bloom;
pub(crate) mod cuckoo;
pub(crate) mod fuse;
pub(crate) mod scalable;

pub use bit_array::BitArrayGeometry;
pub use blocked::BlockedGeometry;
pub use bloom::BloomGeometry;
pub use cuckoo::{CuckooGeometry, cuckoo_rate};
pub use fuse::FuseGeometry;
pub use scalable::ScalableGeometry;
