//! The choices that a format's header records.

use crate::{Format, named_enum::named_enum};

named_enum! {
    /// A [`Format`]'s hash function, index rule or growth policy.
    pub enum Variant, UnknownVariant {
        /// Hadoop's Murmur hash, its default.
        Murmur = "murmur",
        /// Hadoop's Jenkins hash.
        Jenkins = "jenkins",
        /// Spark's first version, which every Spark reads. It uses only the first 2^31 bits.
        V1 = "v1",
        /// Spark's second version, which has a seed and uses any size. Spark 3 cannot read it.
        V2 = "v2",
        /// Guava's `MURMUR128_MITZ_64`, its default.
        Mitz64 = "mitz64",
        /// Guava's older `MURMUR128_MITZ_32`. It uses only the first 2^31 bits.
        Mitz32 = "mitz32",
        /// A RedisBloom filter that grows when it is full, its default.
        Scaling = "scaling",
        /// A RedisBloom filter that rejects new keys when it is full.
        NonScaling = "non-scaling",
    }
}

impl Variant {
    /// Returns whether `format` has this variant.
    pub fn is_of(self, format: Format) -> bool {
        format.definition().variants.contains(&self)
    }

    pub(crate) fn names(predicate: impl Fn(&Self) -> bool) -> String {
        Vec::from_iter(Self::ALL.into_iter().filter(predicate).map(Self::name)).join(", ")
    }
}
