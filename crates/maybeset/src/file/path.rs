//! Saving to and loading from a path.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use atomic_write_file::AtomicWriteFile;

use super::{Encoded, reader};
use crate::{Error, HashFilter, KeyType};

/// The symbolic link depth limit, as on Linux.
const MAX_LINKS: usize = 40;

impl Encoded<'_> {
    pub(crate) fn save(&self, path: &Path) -> Result<(), Error> {
        self.replace(path).map_err(|error| add_path(path, error))
    }

    /// Writes a new file beside the old one, syncs it, and renames it into place.
    fn replace(&self, path: &Path) -> Result<(), Error> {
        // A rename would replace a device or a pipe with a regular file.
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file").into());
        }
        let mut file = AtomicWriteFile::open(follow_links(path)?)?;
        self.write_to(&mut file)?;
        Ok(file.commit()?)
    }
}

/// Returns the file that `path` leads to, which need not exist yet. Renaming over a link would
/// leave that file stale.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            return Ok(path);
        };
        path.pop();
        path.push(target);
    }
    fs::canonicalize(path)
}

pub(super) fn load(path: &Path, key_type: Option<KeyType>) -> Result<HashFilter, Error> {
    let read = || {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        reader::read(
            &mut file,
            key_type,
            metadata.is_file().then_some(metadata.len()),
        )
    };
    read().map_err(|error| add_path(path, error))
}

/// The payload of an [`Error::Io`] about a file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct PathError {
    /// The file.
    pub path: PathBuf,
    /// The underlying error.
    pub cause: io::Error,
}

/// Adds `path` to `error` if it is an [`Error::Io`]. The operating system's errors do not include
/// it.
pub fn add_path(path: &Path, error: Error) -> Error {
    match error {
        Error::Io(cause) => {
            let path = path.into();
            io::Error::new(cause.kind(), PathError { path, cause }).into()
        }
        other => other,
    }
}
