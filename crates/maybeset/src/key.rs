//! The types a filter can be keyed by.

#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc;
use alloc::{
    borrow::Cow,
    boxed::Box,
    rc::Rc,
    string::{String, ToString},
    vec::Vec,
};
use core::{fmt, marker::PhantomData};

use crate::{Error, KeyHasher};

/// A type that filters can be keyed by.
///
/// It is implemented for every integer type, `str`, `[u8]` and [`Pair`]. Integers of any width
/// with one value are one key, and so are a `str` and a `[u8]` with the same bytes. A negative
/// number that fits 64 bits is also one key with its two's complement, as -1 is with `u64::MAX`.
///
/// A filter holds one key type, so asking a filter of integers for `"42"` does not compile:
///
/// ```compile_fail,E0308
/// # use maybeset::{Bloom, Lookup, Spec};
/// let ids = Bloom::<u64>::new(Spec::new(100, 0.01).unwrap()).unwrap();
/// ids.contains("42");
/// ```
///
/// # Keying by a struct
///
/// ```
/// use maybeset::{AsKey, BlockedBloom, Filter, Key, KeyHasher, KeyType, Lookup, Pair, Spec};
///
/// struct Visit {
///     user: u64,
///     page: String,
/// }
///
/// impl Key for Visit {
///     type Ref<'a> = &'a Visit;
///     const TYPE: KeyType = KeyType::Named("visit");
///
///     fn hash(visit: &Visit, hasher: KeyHasher) -> u64 {
///         Pair::<u64, str>::hash((visit.user, &visit.page), hasher)
///     }
/// }
///
/// // Only for the calls that take iterators.
/// impl AsKey<Visit> for Visit {
///     fn as_key(&self) -> &Visit {
///         self
///     }
/// }
///
/// let visit = Visit { user: 7, page: "/pricing".into() };
/// let mut seen = BlockedBloom::<Visit>::new(Spec::new(1_000, 0.01)?)?;
/// seen.insert_all([&visit])?;
/// assert!(seen.contains(&visit));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a filter cannot be keyed by `{Self}`",
    note = "use `str` for strings, `[u8]` for bytes and `maybeset::Pair<A, B>` for tuples, or implement `Key`"
)]
pub trait Key: 'static {
    /// How a key is passed to a filter: `u64` for `u64`, `&'a str` for `str`.
    type Ref<'a>: Copy + Sync;

    /// What a saved filter records, so that it cannot be opened with other keys.
    const TYPE: KeyType;

    /// Whether [`hash`](Self::hash) ignores its hasher.
    #[doc(hidden)]
    const IS_HASHED: bool = false;

    /// Whether a key is its own hash, so that [`as_hashes`](Self::as_hashes) is implemented. All
    /// such key types share one compiled copy of each batch loop.
    #[doc(hidden)]
    const IS_IDENTITY: bool = false;

    /// Returns `keys` unchanged. It is called only if [`IS_IDENTITY`](Self::IS_IDENTITY).
    #[doc(hidden)]
    fn as_hashes<'a>(_keys: &'a [Self::Ref<'_>]) -> &'a [u64] {
        unreachable!("the keys are not hashes")
    }

    /// Whether the filter stores its key type at run time, in place of [`TYPE`](Self::TYPE).
    #[doc(hidden)]
    const IS_DYNAMIC: bool = false;

    /// Hashes a key with `hasher`. Saved filters depend on the result, so it must not vary
    /// between machines or releases, as `core::hash::Hash` may.
    fn hash(key: Self::Ref<'_>, hasher: KeyHasher) -> u64;

    /// Returns where the key's data begins, if it is behind a pointer. Batch calls prefetch from
    /// there. It is only a hint, and is never read through.
    #[inline(always)]
    fn address(_key: Self::Ref<'_>) -> Option<*const u8> {
        None
    }
}

/// The family of keys that a filter holds. Key types of one family can read each other's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyType {
    /// Integers of any width, written `int`.
    Int,
    /// Strings and byte strings, written `text`.
    Text,
    /// Two keys, written `(int, text)`.
    Pair(&'static KeyType, &'static KeyType),
    /// A type of your own, under a name you choose. Saving and loading reject the name of a
    /// built-in type, such as `text` or `(int, text)`.
    Named(&'static str),
}

impl KeyType {
    /// Returns the name that a saved filter records.
    ///
    /// # Errors
    ///
    /// [`Error::ReservedKeyType`] if a [`Named`](Self::Named) type consists of built-in names.
    pub fn to_name(self) -> Result<String, Error> {
        match self {
            Self::Int | Self::Text => {}
            Self::Pair(first, second) => drop((first.to_name()?, second.to_name()?)),
            Self::Named(name) => {
                let words = name.split(['(', ')', ',', ' ']);
                let mut words = words.filter(|word| !word.is_empty()).peekable();
                if words.peek().is_some() && words.all(|word| matches!(word, "int" | "text")) {
                    return Err(Error::ReservedKeyType { name });
                }
            }
        }
        Ok(self.to_string())
    }

    /// Checks that `found`, the name that a saved filter records, is this key type's.
    pub(crate) fn check_name(self, found: &str) -> Result<(), Error> {
        (self.to_name()? == found).ok_or_else(|| Error::WrongKeyType {
            found: found.into(),
            expected: self,
        })
    }
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int => f.write_str("int"),
            Self::Text => f.write_str("text"),
            Self::Pair(first, second) => write!(f, "({first}, {second})"),
            Self::Named(name) => f.write_str(name),
        }
    }
}

/// A value that can be borrowed as a key of type `K`, as `String` does for `str`.
///
/// The calls that take iterators accept items of any such type.
pub trait AsKey<K: Key + ?Sized> {
    /// Borrows this value as a key.
    fn as_key(&self) -> K::Ref<'_>;
}

impl<K: Key + ?Sized, T: AsKey<K> + ?Sized> AsKey<K> for &T {
    #[inline]
    fn as_key(&self) -> K::Ref<'_> {
        T::as_key(self)
    }
}

#[inline(always)]
fn hash_integer(value: i128, hasher: KeyHasher) -> u64 {
    if (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&value) {
        hasher.int(value as u64)
    } else {
        hasher.bytes(&value.to_le_bytes())
    }
}

macro_rules! integer_keys {
    ($($int:ty),*) => {$(
        impl Key for $int {
            type Ref<'a> = $int;
            const TYPE: KeyType = KeyType::Int;

            #[inline(always)]
            fn hash(key: $int, hasher: KeyHasher) -> u64 {
                hash_integer(key as i128, hasher)
            }
        }

        impl AsKey<$int> for $int {
            #[inline]
            fn as_key(&self) -> $int {
                *self
            }
        }
    )*};
}

integer_keys!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

macro_rules! text_key {
    ($text:ty: $($(#[$condition:meta])* $holder:ty),*) => {
        impl Key for $text {
            type Ref<'a> = &'a $text;
            const TYPE: KeyType = KeyType::Text;

            #[inline(always)]
            fn hash(key: &$text, hasher: KeyHasher) -> u64 {
                hasher.bytes(key.as_ref())
            }

            #[inline(always)]
            fn address(key: &$text) -> Option<*const u8> {
                Some(key.as_ptr())
            }
        }

        $($(#[$condition])* impl AsKey<$text> for $holder {
            #[inline]
            fn as_key(&self) -> &$text {
                self.as_ref()
            }
        })*
    };
}

text_key!(str: str, String, Box<str>, Rc<str>, #[cfg(target_has_atomic = "ptr")] Arc<str>, Cow<'_, str>);
text_key!([u8]: [u8], Vec<u8>, Box<[u8]>, Rc<[u8]>, #[cfg(target_has_atomic = "ptr")] Arc<[u8]>, Cow<'_, [u8]>, str, String);

impl<const N: usize> AsKey<[u8]> for [u8; N] {
    #[inline]
    fn as_key(&self) -> &[u8] {
        self
    }
}

/// A key made of two others, passed as a tuple. Nest pairs for more fields.
///
/// ```
/// use maybeset::{BlockedBloom, Filter, Lookup, Pair, Spec};
///
/// let mut shown = BlockedBloom::<Pair<str, u32>>::new(Spec::new(1_000, 0.01)?)?;
/// shown.insert(("alice", 7))?;
/// assert!(shown.contains(("alice", 7)));
/// # Ok::<(), maybeset::Error>(())
/// ```
///
/// The second key cannot be [`Hashed`], since its hash depends on the first:
///
/// ```compile_fail,E0080
/// # use maybeset::{Hashed, Key, KeyHasher, Pair};
/// Pair::<u64, Hashed<str>>::hash((7, 1), KeyHasher::default());
/// ```
#[derive(Debug)]
pub struct Pair<A: ?Sized, B: ?Sized>(PhantomData<A>, PhantomData<B>);

impl<A: Key + ?Sized, B: Key + ?Sized> Key for Pair<A, B> {
    type Ref<'a> = (A::Ref<'a>, B::Ref<'a>);
    const TYPE: KeyType = KeyType::Pair(&A::TYPE, &B::TYPE);
    const IS_HASHED: bool = A::IS_HASHED;

    /// Hashes both fields. The first hash seeds the second, so `("ab", "c")` and `("a", "bc")` are
    /// different keys.
    #[inline(always)]
    fn hash((first, second): Self::Ref<'_>, hasher: KeyHasher) -> u64 {
        const { assert!(!B::IS_HASHED, "hash the whole pair: `Hashed<Pair<A, B>>`") };
        B::hash(second, hasher.with_seed(A::hash(first, hasher)))
    }

    #[inline(always)]
    fn address((first, second): Self::Ref<'_>) -> Option<*const u8> {
        A::address(first).or(B::address(second))
    }
}

impl<A: Key + ?Sized, B: Key + ?Sized, X: AsKey<A>, Y: AsKey<B>> AsKey<Pair<A, B>> for (X, Y) {
    #[inline]
    fn as_key(&self) -> <Pair<A, B> as Key>::Ref<'_> {
        (self.0.as_key(), self.1.as_key())
    }
}

/// Keys of type `K` that the caller has already hashed: on other threads, or to store eight bytes
/// per key until the filter's size is known.
///
/// The filter and its file are those of `K`. Each hash must come from [`Key::hash`] with the
/// filter's hasher: with any other, the key itself will not be found.
///
/// ```
/// use maybeset::{BlockedBloom, Filter, Hashed, Key, Load, Lookup, Spec};
///
/// let mut by_hash = BlockedBloom::<Hashed<str>>::new(Spec::new(1_000, 0.01)?)?;
/// by_hash.insert(str::hash("alice", by_hash.hasher()))?;
///
/// let by_name = BlockedBloom::<str>::from_bytes(&by_hash.to_bytes()?)?;
/// assert!(by_name.contains("alice"));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Debug)]
pub struct Hashed<K: ?Sized>(PhantomData<K>);

impl<K: Key + ?Sized> Key for Hashed<K> {
    type Ref<'a> = u64;
    const TYPE: KeyType = K::TYPE;
    const IS_HASHED: bool = true;
    const IS_IDENTITY: bool = true;

    #[inline(always)]
    fn hash(hash: u64, _: KeyHasher) -> u64 {
        hash
    }

    #[inline(always)]
    fn as_hashes<'a>(keys: &'a [Self::Ref<'_>]) -> &'a [u64] {
        keys
    }
}

impl<K: Key + ?Sized> AsKey<Hashed<K>> for u64 {
    #[inline]
    fn as_key(&self) -> u64 {
        *self
    }
}

/// The key of a [`HashFilter`](crate::HashFilter): the hash of a key whose type is known only at
/// run time.
#[derive(Debug)]
pub enum DynKey {}

impl Key for DynKey {
    type Ref<'a> = u64;
    const TYPE: KeyType = KeyType::Named("hash");
    const IS_HASHED: bool = true;
    const IS_IDENTITY: bool = true;
    const IS_DYNAMIC: bool = true;

    #[inline(always)]
    fn hash(hash: u64, _: KeyHasher) -> u64 {
        hash
    }

    #[inline(always)]
    fn as_hashes<'a>(keys: &'a [Self::Ref<'_>]) -> &'a [u64] {
        keys
    }
}

impl AsKey<DynKey> for u64 {
    #[inline]
    fn as_key(&self) -> u64 {
        *self
    }
}
