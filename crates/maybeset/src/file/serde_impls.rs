//! A filter serializes as the bytes of its file, so deserializing checks all that loading does.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{
    AnyFilter, Key, Load, Lookup, ScalableBloom, TableFilter, raw::Access, table_filter::KindLayout,
};

macro_rules! impl_serde {
    ($([$($view_bounds:tt)*] $view:ty, [$($owned_bounds:tt)*] $owned:ty;)*) => {$(
        impl<K: Key + ?Sized, $($view_bounds)*> Serialize for $view {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_bytes(&self.to_bytes().map_err(ser::Error::custom)?)
            }
        }

        impl<'de, K: Key + ?Sized, $($owned_bounds)*> Deserialize<'de> for $owned
        where
            Self: Load,
        {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?;
                Self::from_bytes(&bytes).map_err(de::Error::custom)
            }
        }
    )*};
}

impl_serde! {
    [L: KindLayout, A: Access] TableFilter<K, L, A>, [L] TableFilter<K, L>;
    [A: Access] ScalableBloom<K, A>, [] ScalableBloom<K>;
    [A: Access] AnyFilter<K, A>, [] AnyFilter<K>;
}

#[cfg(target_has_atomic = "64")]
impl_serde! {
    [] crate::AtomicBloom<K>, [] crate::AtomicBloom<K>;
}
