//! The keys that the suite inserts.

use alloc::{format, string::String, vec::Vec};

use crate::{AsKey, Key, Pair, hash::mix};

/// A key type that the suite can make values of.
pub trait SampleKey: Key {
    /// A key that owns its data.
    type Owned: AsKey<Self>;

    /// Returns the key numbered `id`. Vary its shape with `id`, edge cases first. Two ids may give
    /// one key.
    fn sample(id: u64) -> Self::Owned;
}

macro_rules! integer_samples {
    ($($int:ty),*) => {$(
        impl SampleKey for $int {
            type Owned = $int;

            fn sample(id: u64) -> $int {
                let small = (id / 4) as $int;
                match id % 4 {
                    0 => small,
                    1 => !small,
                    2 => small.swap_bytes(),
                    _ => mix(id) as $int,
                }
            }
        }
    )*};
}

integer_samples!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

impl SampleKey for str {
    type Owned = String;

    fn sample(id: u64) -> String {
        match id % 4 {
            // Every length from 0, through each of the hash's size classes.
            0 => "x".repeat(id as usize / 4),
            1 => format!("user-{id}"),
            2 => format!("키 {id} é"),
            _ => format!("{:016x}", mix(id)),
        }
    }
}

impl SampleKey for [u8] {
    type Owned = Vec<u8>;

    fn sample(id: u64) -> Vec<u8> {
        match id % 3 {
            0 => str::sample(id / 3).into_bytes(),
            1 => id.to_le_bytes().into(),
            _ => (!id).to_be_bytes().into(),
        }
    }
}

impl<A: SampleKey + ?Sized, B: SampleKey + ?Sized> SampleKey for Pair<A, B> {
    type Owned = (A::Owned, B::Owned);

    fn sample(id: u64) -> Self::Owned {
        (A::sample(id / 40), B::sample(id % 40))
    }
}
