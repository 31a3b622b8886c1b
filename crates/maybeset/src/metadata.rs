//! A filter's hasher, instruction set, note and run-time key type.

use alloc::{
    borrow::Cow,
    string::{String, ToString},
};
use core::{cell::Cell, fmt, marker::PhantomData};

use crate::{
    Key, KeyHasher,
    raw::{Cpu, Hashing, hash_into},
};

pub(crate) struct FilterMetadata<K: ?Sized> {
    pub(crate) hashing: KeyHashing<K>,
    pub(crate) cpu: Cpu,
    pub(crate) note: String,
    /// The name of the key type if `K` is [`DynKey`](crate::DynKey) and one has been set.
    pub(crate) dynamic_key_type: Option<String>,
}

impl<K: Key + ?Sized> FilterMetadata<K> {
    #[inline]
    pub(crate) fn new(hasher: KeyHasher) -> Self {
        Self {
            hashing: KeyHashing::new(hasher),
            cpu: Cpu::detect(),
            note: String::new(),
            dynamic_key_type: None,
        }
    }

    pub(crate) fn hasher(&self) -> KeyHasher {
        self.hashing.0
    }

    pub(crate) fn key_type(&self) -> Cow<'_, str> {
        (self.dynamic_key_type.as_deref()).map_or_else(|| K::TYPE.to_string().into(), Cow::from)
    }

    /// Changes the key type to `J`, without checking that its hashes are those of `K`.
    pub(crate) fn cast_key<J: Key + ?Sized>(self) -> FilterMetadata<J> {
        FilterMetadata {
            hashing: KeyHashing::new(self.hasher()),
            cpu: self.cpu,
            note: self.note,
            dynamic_key_type: self.dynamic_key_type.filter(|_| J::IS_DYNAMIC),
        }
    }

    /// Hashes each key into the same position of `hashes`.
    pub(crate) fn hash_into(&self, keys: &[K::Ref<'_>], hashes: &mut [u64]) {
        self.hashing.hash_into(self.cpu, keys, hashes);
    }

    /// Formats a filter without its table, which may be gigabytes long.
    pub(crate) fn debug(
        &self,
        f: &mut fmt::Formatter<'_>,
        name: &str,
        geometry: &dyn fmt::Debug,
    ) -> fmt::Result {
        f.debug_struct(name)
            .field("key_type", &format_args!("{}", self.key_type()))
            .field("geometry", geometry)
            .field("seed", &self.hasher().seed())
            .finish_non_exhaustive()
    }
}

impl<K: ?Sized> Clone for FilterMetadata<K> {
    fn clone(&self) -> Self {
        Self {
            note: self.note.clone(),
            dynamic_key_type: self.dynamic_key_type.clone(),
            ..*self
        }
    }
}

/// The seeded hash of keys of type `K`.
pub(crate) struct KeyHashing<K: ?Sized>(KeyHasher, PhantomData<fn(&K)>);

impl<K: Key + ?Sized> KeyHashing<K> {
    #[inline]
    pub(crate) fn new(hasher: KeyHasher) -> Self {
        Self(hasher, PhantomData)
    }

    pub(crate) fn hash_into(self, cpu: Cpu, keys: &[K::Ref<'_>], hashes: &mut [u64]) {
        let hashes = Cell::from_mut(hashes).as_slice_of_cells();
        cpu.run(
            #[inline(always)]
            move |_| hash_into(keys, self, hashes),
        );
    }
}

impl<K: ?Sized> Copy for KeyHashing<K> {}

impl<K: ?Sized> Clone for KeyHashing<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, K: Key + ?Sized> Hashing<K::Ref<'a>, u64> for KeyHashing<K> {
    #[inline(always)]
    fn hash(&self, key: K::Ref<'a>) -> u64 {
        K::hash(key, self.0)
    }

    #[inline(always)]
    fn address(&self, key: K::Ref<'a>) -> Option<*const u8> {
        K::address(key)
    }
}

/// The accessors for a filter's `metadata` field.
macro_rules! metadata_accessors {
    () => {
        /// Returns the filter's hash function.
        pub fn hasher(&self) -> $crate::KeyHasher {
            self.metadata.hasher()
        }

        /// Returns the seed of the [`hasher`](Self::hasher).
        pub fn seed(&self) -> u64 {
            self.hasher().seed()
        }

        /// Returns the note that is saved with the filter.
        pub fn note(&self) -> &str {
            &self.metadata.note
        }

        /// Sets the note that is saved with the filter: any text, up to about 1 MB.
        pub fn set_note(&mut self, note: impl Into<alloc::string::String>) {
            self.metadata.note = note.into();
        }

        /// Uses `cpu` in place of the best instruction set, to test or time it.
        #[doc(hidden)]
        #[must_use]
        pub fn on_cpu(mut self, cpu: $crate::raw::Cpu) -> Self {
            self.metadata.cpu = cpu;
            self
        }
    };
}
pub(crate) use metadata_accessors;
