//! An exclusive lock on a filter file, among the commands that write it.
//!
//! The lock is on an empty file beside the filter. On Windows and SMB a lock is mandatory, so one on
//! the filter itself would make every other handle's reads fail, the holder's included.

use std::{
    ffi::OsString,
    fs::{self, File, TryLockError},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use same_file::Handle;

/// Dropping it removes the lock file. One that a killed command leaves is reused, and then removed.
pub(super) struct FileLock {
    path: PathBuf,
    _handle: Handle,
}

impl FileLock {
    /// Locks the file at the resolved path `target`. It calls `on_wait` first if it must wait.
    pub(super) fn acquire(target: &Path, on_wait: impl FnOnce()) -> io::Result<Self> {
        let name = [
            ".".as_ref(),
            target.file_name().unwrap_or_default(),
            ".lock".as_ref(),
        ];
        let (path, mut on_wait) = (
            target.with_file_name(OsString::from_iter(name)),
            Some(on_wait),
        );
        loop {
            // Windows locks no file that is open only for appending, and NFS none that is open only
            // for reading. Another user's lock file may allow nothing more.
            let file = match File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)
            {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    File::open(&path).or(Err(error))
                }
                result => result,
            }?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    on_wait.take().into_iter().for_each(|notify| notify());
                    file.lock()?;
                }
                result => result?,
            }
            // The previous holder may have removed this file.
            let handle = Handle::from_file(file)?;
            if Handle::from_path(&path).is_ok_and(|current| current == handle) {
                return Ok(Self {
                    path,
                    _handle: handle,
                });
            }
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // A file with content is someone else's. A lock file that remains does no harm.
        if fs::metadata(&self.path).is_ok_and(|metadata| metadata.len() == 0) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
