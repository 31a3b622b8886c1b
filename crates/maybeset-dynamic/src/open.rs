//! Opens a saved filter. Every way verifies it.

use std::path::Path;

use maybeset::{Access, HashFilter, Load};
use maybeset_foreign::{DynKey, ForeignFilter};

use crate::{DynFilter, Error, Format, KeyType, filter::Storage};

impl DynFilter {
    /// Reads the file at `path` into memory. A foreign format requires `key_type`. A native file
    /// records its own, which must agree with any that is given.
    pub fn load(path: &Path, format: Format, key_type: Option<KeyType>) -> Result<Self, Error> {
        let Format::Foreign(foreign) = format else {
            return Self::from_native(HashFilter::load(path)?, key_type);
        };
        let key_type = key_type.ok_or(Error::KeyTypeRequired(format))?;
        Ok(Self::from_foreign(
            ForeignFilter::load(foreign, path)?,
            key_type,
        ))
    }

    /// As [`load`](Self::load), from the `bytes` of a whole file.
    pub fn from_bytes(
        bytes: &[u8],
        format: Format,
        key_type: Option<KeyType>,
    ) -> Result<Self, Error> {
        let Format::Foreign(foreign) = format else {
            return Self::from_native(HashFilter::from_bytes(bytes)?, key_type);
        };
        let key_type = key_type.ok_or(Error::KeyTypeRequired(format))?;
        Ok(Self::from_foreign(
            ForeignFilter::from_bytes(foreign, bytes)?,
            key_type,
        ))
    }

    /// Maps the native file at `path` into memory, read-only, so that processes share one copy.
    ///
    /// # Safety
    ///
    /// Nothing may write to or truncate the file while the filter lives.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: &Path, key_type: Option<KeyType>) -> Result<Self, Error> {
        // SAFETY: the caller guarantees what `Load::map` requires of `path`.
        let filter = unsafe { HashFilter::map(path) }?;
        let (key_type, hasher) = (read_key_type(&filter, key_type)?, filter.hasher());
        Ok(Self::new(Storage::Mapped(filter, hasher), key_type))
    }

    /// Wraps a native `filter`, whose key type must agree with any `key_type` that is given.
    pub fn from_native(filter: HashFilter, key_type: Option<KeyType>) -> Result<Self, Error> {
        let (key_type, hasher) = (read_key_type(&filter, key_type)?, filter.hasher());
        Ok(Self::new(Storage::Native(filter, hasher), key_type))
    }

    /// Wraps a foreign `filter` whose keys are of `key_type`.
    pub fn from_foreign(filter: ForeignFilter<DynKey>, key_type: KeyType) -> Self {
        Self::new(Storage::Foreign(filter), key_type)
    }
}

fn read_key_type(
    filter: &HashFilter<impl Access>,
    requested: Option<KeyType>,
) -> Result<KeyType, Error> {
    let name = filter.key_type();
    let recorded = (KeyType::from_name(&name).filter(|&recorded| recorded == recorded.to_native()))
        .ok_or_else(|| Error::UnsupportedKeyType(name.into_owned()))?;
    recorded.check_accepts(requested.unwrap_or(recorded))?;
    Ok(recorded)
}
