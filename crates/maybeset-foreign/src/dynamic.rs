//! Keys whose type is chosen at run time.

use maybeset::{AsKey, Key, KeyHasher, KeyType};

use crate::digest::{Digester, HashJob};
use crate::{ForeignKey, Int32, KeyValue};

/// The key type of a filter whose keys are typed at run time: each key is a [`KeyValue`].
///
/// A batch of one kind of key runs the same SIMD kernel as a batch of `[u8]`, `u64` or [`Int32`].
///
/// ```
/// use maybeset::{Filter, Lookup, Spec};
/// use maybeset_foreign::{DynKey, ForeignFilter, Format, KeyValue};
///
/// let mut filter = ForeignFilter::<DynKey>::new(Format::Guava, Spec::new(100, 1e-6)?)?;
/// filter.insert(KeyValue::Int32(7))?;
/// assert!(filter.contains(KeyValue::Int32(7)) && !filter.contains(KeyValue::Signed(7)));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Debug)]
pub struct DynKey;

impl Key for DynKey {
    type Ref<'a> = KeyValue<'a>;
    const TYPE: KeyType = KeyType::Named("dynamic");

    fn hash(key: KeyValue<'_>, hasher: KeyHasher) -> u64 {
        match key {
            KeyValue::Bytes(bytes) => <[u8]>::hash(bytes, hasher),
            KeyValue::Signed(value) | KeyValue::Int32(value) => i128::hash(value, hasher),
            KeyValue::Unsigned(value) => u128::hash(value, hasher),
        }
    }
}

impl AsKey<DynKey> for KeyValue<'_> {
    fn as_key(&self) -> KeyValue<'_> {
        *self
    }
}

impl ForeignKey for DynKey {
    #[inline(always)]
    fn value<'a>(key: Self::Ref<'a>) -> KeyValue<'a> {
        key
    }

    /// Truncates integers that are out of range: the caller discards their hashes.
    fn hash_batch(keys: &[KeyValue<'_>], job: HashJob<'_>) {
        use Digester::{Guava, Redis, Spark, SparkSql};
        use KeyValue::{Bytes, Signed, Unsigned};

        /// Runs the kernel of `$key` and returns, if every key matches a `$pattern`.
        macro_rules! try_kernel {
            ($key:ty: $($pattern:pat => $value:expr),*) => {
                let extract = |key| match key { $($pattern => Some($value),)* _ => None };
                if let Some(keys) = unpack(keys, extract) {
                    return <$key>::hash_batch(&keys, job);
                }
            };
        }
        try_kernel!([u8]: Bytes(bytes) => bytes);
        try_kernel!(Int32: KeyValue::Int32(value) => value as i32);
        match job {
            // Decimal text depends on more than the low 64 bits.
            HashJob::Digests(Redis, ..) => {}
            HashJob::Digests(Spark { .. } | SparkSql { .. } | Guava, ..)
            | HashJob::Positions(..) => {
                try_kernel!(u64: Signed(value) => value as u64, Unsigned(value) => value as u64);
            }
        }
        match job {
            HashJob::Digests(digester, _, digests) => {
                let pairs = digests.iter_mut().zip(keys);
                pairs.for_each(|(slot, &key)| *slot = digester.digest::<Self>(key));
            }
            HashJob::Positions(layout, _, list) => layout.fill_scalar::<Self>(keys, list),
        }
    }
}

/// Applies `extract` to every key. Returns `None` if it does so for any key.
fn unpack<'a, T: Default>(
    keys: &[KeyValue<'a>],
    extract: impl Fn(KeyValue<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    extract(*keys.first()?)?;
    // Collecting into an `Option` would lose the length, and reallocate.
    let mut is_uniform = true;
    let values = keys.iter().map(|&key| extract(key));
    let values = values.inspect(|value| is_uniform &= value.is_some());
    let values = Vec::from_iter(values.map(Option::unwrap_or_default));
    is_uniform.then_some(values)
}
