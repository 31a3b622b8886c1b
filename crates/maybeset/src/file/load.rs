//! The `Load` trait.

#[cfg(feature = "fs")]
use std::path::Path;

use super::{Verification, decode};
use crate::{
    Access, AnyFilter, Error, HashFilter, Key, KeyType, Lookup,
    raw::{ReadOnly, Table},
};

/// Opens a filter that [`Lookup::save`], [`write_to`](Lookup::write_to) or
/// [`to_bytes`](Lookup::to_bytes) made. Use it on [`AnyFilter`] if the kind is not known.
///
/// ```
/// use maybeset::{BlockedBloom, Filter, Load, Lookup, Spec};
///
/// let mut members = BlockedBloom::<str>::new(Spec::new(1_000, 0.01)?)?;
/// members.insert("alice")?;
/// let bytes = members.to_bytes()?;
///
/// let mut copy = BlockedBloom::<str>::from_bytes(&bytes)?;
/// copy.insert("bob")?;
///
/// let view = BlockedBloom::<str>::view(&bytes)?; // read-only, and copies nothing
/// assert!(view.contains("alice"));
///
/// assert!(BlockedBloom::<u64>::view(&bytes).is_err()); // it holds text
/// # Ok::<(), maybeset::Error>(())
/// ```
///
/// # Errors
///
/// Each failure has its own variant: [`NotAFilter`](Error::NotAFilter), [`Newer`](Error::Newer),
/// [`Truncated`](Error::Truncated), [`Damaged`](Error::Damaged),
/// [`WrongKeyType`](Error::WrongKeyType) and [`WrongKind`](Error::WrongKind). Whatever a header
/// claims, memory is allocated only in proportion to the bytes that are really there.
pub trait Load: TryFrom<AnyFilter<Self::Key>, Error: Into<Error>> {
    /// The filter's key type.
    type Key: Key + ?Sized;

    /// The same filter over bytes that it does not own. It answers queries and takes no inserts.
    type View<'a>: Lookup<Self::Key>
        + TryFrom<AnyFilter<Self::Key, ReadOnly<'a>>, Error: Into<Error>>;

    /// Copies a filter from the bytes of a whole file.
    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        downcast::<Self::Key, _, _>(copy(bytes, expected_type::<Self::Key>())?)
    }

    /// Reads one filter, and leaves whatever follows it in the stream.
    #[cfg(feature = "std")]
    fn read_from(mut reader: impl std::io::Read) -> Result<Self, Error> {
        downcast::<Self::Key, _, _>(super::reader::read(
            &mut reader,
            expected_type::<Self::Key>(),
            None,
        )?)
    }

    /// Reads the file at `path` into memory.
    #[cfg(feature = "fs")]
    fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        downcast::<Self::Key, _, _>(super::path::load(
            path.as_ref(),
            expected_type::<Self::Key>(),
        )?)
    }

    /// Uses the bytes of a whole file in place. They need not be aligned.
    fn view(bytes: &[u8]) -> Result<Self::View<'_>, Error> {
        downcast::<Self::Key, _, _>(borrow(
            bytes,
            expected_type::<Self::Key>(),
            Verification::Full,
        )?)
    }

    /// As [`view`](Self::view), without reading the table to check it. A damaged table then gives
    /// wrong answers, false negatives included, but never a read out of bounds.
    fn view_unverified(bytes: &[u8]) -> Result<Self::View<'_>, Error> {
        downcast::<Self::Key, _, _>(borrow(
            bytes,
            expected_type::<Self::Key>(),
            Verification::HeaderOnly,
        )?)
    }

    /// Maps the file at `path` into memory, which processes that map it then share.
    ///
    /// # Safety
    ///
    /// Nothing may write to or shorten the file while the view lives. [`Lookup::save`] does
    /// neither: it replaces the file, and the view keeps the old one.
    #[cfg(feature = "fs")]
    #[allow(unsafe_code)]
    unsafe fn map(path: impl AsRef<Path>) -> Result<Self::View<'static>, Error> {
        // SAFETY: the caller promises what `map_file` requires.
        downcast::<Self::Key, _, _>(unsafe {
            map_file(
                path.as_ref(),
                expected_type::<Self::Key>(),
                Verification::Full,
            )
        }?)
    }

    /// As [`map`](Self::map), without reading the table to check it, so it takes the same time at
    /// any size. See [`view_unverified`](Self::view_unverified) for the risk.
    ///
    /// # Safety
    ///
    /// As [`map`](Self::map).
    #[cfg(feature = "fs")]
    #[allow(unsafe_code)]
    unsafe fn map_unverified(path: impl AsRef<Path>) -> Result<Self::View<'static>, Error> {
        // SAFETY: the caller promises what `map_file` requires.
        downcast::<Self::Key, _, _>(unsafe {
            map_file(
                path.as_ref(),
                expected_type::<Self::Key>(),
                Verification::HeaderOnly,
            )
        }?)
    }
}

/// Returns the key type that a file must have to be loaded as `K`, or `None` if any will do.
fn expected_type<K: Key + ?Sized>() -> Option<KeyType> {
    (!K::IS_DYNAMIC).then_some(K::TYPE)
}

/// Converts `filter`, whose key type has been checked against `K`, to the type `F`.
fn downcast<K: Key + ?Sized, A: Access, F>(filter: HashFilter<A>) -> Result<F, Error>
where
    F: TryFrom<AnyFilter<K, A>, Error: Into<Error>>,
{
    F::try_from(filter.cast_key()).map_err(Into::into)
}

fn copy(bytes: &[u8], key_type: Option<KeyType>) -> Result<HashFilter, Error> {
    borrow(bytes, key_type, Verification::Full)?.try_to_owned()
}

fn borrow(
    bytes: &[u8],
    key_type: Option<KeyType>,
    verification: Verification,
) -> Result<HashFilter<ReadOnly<'_>>, Error> {
    decode::view(bytes, key_type, verification, |range| {
        Table::borrowed(&bytes[range])
    })
}

/// # Safety
///
/// The file must not change while the filter lives.
#[cfg(feature = "fs")]
#[allow(unsafe_code)]
unsafe fn map_file(
    path: &Path,
    key_type: Option<KeyType>,
    verification: Verification,
) -> Result<HashFilter<ReadOnly<'static>>, Error> {
    // SAFETY: the map does not outlive the filter, and the caller keeps the file unchanged.
    let map = std::fs::File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    let map =
        alloc::sync::Arc::new(map.map_err(|error| super::path::add_path(path, error.into()))?);
    decode::view(&map, key_type, verification, |range| {
        Table::mapped(map.clone(), range)
    })
}

impl<K: Key + ?Sized> Load for AnyFilter<K> {
    type Key = K;
    type View<'a> = AnyFilter<K, ReadOnly<'a>>;
}
