//! The macro that derives all dispatch on a filter's kind from one row per kind.

/// Expands to `$listed` if the operation is in the list, and otherwise to `$unlisted`.
macro_rules! if_listed {
    (insert, [insert $($rest:ident)*], $listed:expr, $unlisted:expr) => { $listed };
    (remove, [remove $($rest:ident)*], $listed:expr, $unlisted:expr) => { $listed };
    (merge, [merge $($rest:ident)*], $listed:expr, $unlisted:expr) => { $listed };
    ($operation:ident, [], $listed:expr, $unlisted:expr) => { $unlisted };
    ($operation:ident, [$first:ident $($rest:ident)*], $listed:expr, $unlisted:expr) => {
        $crate::kinds::registry::if_listed!($operation, [$($rest)*], $listed, $unlisted)
    };
}
pub(crate) use if_listed;

/// Declares [`AnyFilter`](crate::AnyFilter), `AnyLayout` and the macros that match on them.
///
/// A row is `Kind = number in files: filter type, layout type, [operations];`. A filter that lists
/// `insert` has `with_geometry`, and any other has `from_buffer`. Compilation fails unless every
/// [`Kind`](crate::Kind) has a row whose operations agree with its capabilities.
macro_rules! register_kinds {
    ($($kind:ident = $tag:literal: $filter:ident, $layout:ty, $operations:tt;)*) => {
        use $crate::{
            Access, Error, Geometry, Key, KeyHasher, Kind, Load, Owned, ReadOnly,
            file::{HeaderCodec, read_fields},
            hash_buffer::HashBuffer,
            kinds::registry::if_listed,
        };

        const _: () = {
            assert!([$($tag),*].len() == Kind::ALL.len(), "register every kind");
            $(
                assert!(if_listed!(insert, $operations, true, false) == Kind::$kind.can_insert());
                assert!(if_listed!(remove, $operations, true, false) == Kind::$kind.can_delete());
                assert!(if_listed!(merge, $operations, true, false) == Kind::$kind.can_merge());
            )*
        };

        /// A filter of any kind. Loading gives one when the kind is not known.
        ///
        /// It answers queries itself, and converts to a trait object or, with `try_into`, to its
        /// concrete type.
        ///
        /// ```
        /// use maybeset::{AnyFilter, Cuckoo, Filter, Kind, Load, Lookup, Remove, Spec};
        ///
        /// let mut carts = Cuckoo::<str>::new(Spec::new(100, 0.01)?)?;
        /// carts.insert("cart-7")?;
        ///
        /// let loaded = AnyFilter::<str>::from_bytes(&carts.to_bytes()?)?;
        /// assert_eq!(loaded.kind(), Kind::Cuckoo);
        /// assert!(loaded.into_remove()?.remove("cart-7"));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[non_exhaustive]
        pub enum AnyFilter<K: ?Sized, A = Owned> {
            $(
                #[doc = concat!("A [`", stringify!($filter), "`].")]
                $kind($filter<K, A>),
            )*
        }

        /// The validated layout of any kind: a filter without its tables.
        #[derive(Clone, Debug)]
        pub enum AnyLayout {
            $($kind($layout),)*
        }

        impl AnyLayout {
            /// Returns the kind's number in a file.
            pub(crate) fn tag(&self) -> u32 {
                match self {
                    $(Self::$kind(_) => $tag,)*
                }
            }

            /// Reads the fields of the kind numbered `tag` from the front of `bytes`.
            pub(crate) fn decode(tag: u32, bytes: &mut &[u8]) -> Result<Self, Error> {
                match tag {
                    $($tag => <$layout>::from_fields(read_fields(bytes)?).map(Self::$kind),)*
                    _ => Err($crate::file::damaged(format_args!("its kind, {tag}, is unknown"))),
                }
            }
        }

        #[allow(unused_variables, reason = "a static kind ignores its geometry")]
        impl<K: Key + ?Sized> AnyFilter<K> {
            pub(crate) fn empty(geometry: Geometry, hasher: KeyHasher) -> Result<Self, Error> {
                match geometry {
                    $(Geometry::$kind(geometry) => if_listed!(
                        insert,
                        $operations,
                        $filter::with_geometry(geometry, hasher).map(Self::$kind),
                        Err(Error::static_kind(Kind::$kind))
                    ),)*
                    _ => unreachable!("every kind is registered"),
                }
            }
        }

        #[allow(unused_variables, reason = "an incremental kind ignores its geometry")]
        impl<K: Key + ?Sized> AnyFilter<K> {
            /// Builds a static filter of the hashes in `buffer`.
            pub(crate) fn from_buffer(geometry: Geometry, buffer: HashBuffer<K>) -> Result<Self, Error> {
                match geometry {
                    $(Geometry::$kind(geometry) => if_listed!(
                        insert,
                        $operations,
                        unreachable!("`StaticBuilder` takes only static kinds"),
                        $filter::from_buffer(geometry, buffer).map(Self::$kind)
                    ),)*
                    _ => unreachable!("every kind is registered"),
                }
            }
        }

        $(
            impl From<$layout> for AnyLayout {
                fn from(layout: $layout) -> Self {
                    Self::$kind(layout)
                }
            }

            impl<K: ?Sized, A> From<$filter<K, A>> for AnyFilter<K, A> {
                fn from(filter: $filter<K, A>) -> Self {
                    Self::$kind(filter)
                }
            }

            impl<K: Key + ?Sized, A: Access> TryFrom<AnyFilter<K, A>> for $filter<K, A> {
                type Error = Error;

                fn try_from(any: AnyFilter<K, A>) -> Result<Self, Error> {
                    match any {
                        AnyFilter::$kind(filter) => Ok(filter),
                        other => Err(Error::WrongKind { found: other.kind(), expected: Kind::$kind }),
                    }
                }
            }

            impl<K: Key + ?Sized> Load for $filter<K> {
                type Key = K;
                type View<'a> = $filter<K, ReadOnly<'a>>;
            }
        )*

        /// Evaluates `$body` on the value inside an `AnyFilter` or `AnyLayout`. The forms with `if`
        /// take one or two `AnyFilter`s, and evaluate `$fallback` if the kind lacks the operation
        /// or the two kinds differ.
        macro_rules! dispatch {
            ($enum:ident, $any:expr, $inner:ident => $body:expr) => {
                match $any {
                    $($crate::kinds::$enum::$kind($inner) => $body,)*
                }
            };
            ($any:expr, $inner:ident if $operation:ident => $body:expr, else $fallback:expr) => {
                match $any {
                    $(#[allow(unused_variables)]
                    $crate::AnyFilter::$kind($inner) => {
                        $crate::kinds::registry::if_listed!($operation, $operations, $body, $fallback)
                    })*
                }
            };
            ($pair:expr, ($a:ident, $b:ident) if $operation:ident => $body:expr, else $fallback:expr) => {
                match $pair {
                    $(#[allow(unused_variables)]
                    ($crate::AnyFilter::$kind($a), $crate::AnyFilter::$kind($b)) => {
                        $crate::kinds::registry::if_listed!($operation, $operations, $body, $fallback)
                    })*
                    _ => $fallback,
                }
            };
        }
        pub(crate) use dispatch;
    };
}
pub(super) use register_kinds;
