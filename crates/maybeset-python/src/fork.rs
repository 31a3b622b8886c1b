//! A read-write lock that stays usable in the child of a `fork`.
//!
//! The child has only the thread that forked, so a lock that another thread held or awaited would
//! never be released. Two rules prevent that:
//!
//! 1. `fork` waits for every mutation in progress, so the child's copy of the value is consistent.
//!    It does not wait for readers, which can be blocked on I/O.
//! 2. A process replaces an inherited lock with an unlocked one before it first takes it.

#![allow(unsafe_code)]

use std::{
    cell::UnsafeCell,
    sync::{
        PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use pyo3::{prelude::*, sync::RwLockExt};

/// Increases by 2 in each child. The odd values mark a lock that is being replaced.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static PENDING_FORKS: AtomicUsize = AtomicUsize::new(0);
static ACTIVE_MUTATIONS: AtomicUsize = AtomicUsize::new(0);

#[cfg(unix)]
pub(crate) fn register_handlers() -> std::io::Result<()> {
    extern "C" fn before_fork() {
        PENDING_FORKS.fetch_add(1, SeqCst);
        wait_until_zero(&ACTIVE_MUTATIONS);
    }
    extern "C" fn after_fork_in_parent() {
        PENDING_FORKS.fetch_sub(1, SeqCst);
    }
    extern "C" fn after_fork_in_child() {
        GENERATION.fetch_add(2, SeqCst);
        PENDING_FORKS.store(0, SeqCst);
        ACTIVE_MUTATIONS.store(0, SeqCst);
    }
    // SAFETY: Python never unloads an extension module, so the handlers stay valid. The child's
    // handler only writes to atomics, which is async-signal-safe.
    let status = unsafe {
        libc::pthread_atfork(
            Some(before_fork),
            Some(after_fork_in_parent),
            Some(after_fork_in_child),
        )
    };
    (status == 0).ok_or_else(|| std::io::Error::from_raw_os_error(status))
}

/// Polls, because the child would inherit the waiters of a blocking primitive.
fn wait_until_zero(counter: &AtomicUsize) {
    while counter.load(SeqCst) != 0 {
        thread::sleep(Duration::from_micros(100));
    }
}

/// Delays every `fork` until it is dropped. Its owner must not wait for a lock or the GIL.
struct MutationGuard;

impl MutationGuard {
    fn acquire() -> Self {
        loop {
            ACTIVE_MUTATIONS.fetch_add(1, SeqCst);
            let guard = Self;
            if PENDING_FORKS.load(SeqCst) == 0 {
                return guard;
            }
            drop(guard);
            wait_until_zero(&PENDING_FORKS);
        }
    }
}

impl Drop for MutationGuard {
    fn drop(&mut self) {
        ACTIVE_MUTATIONS.fetch_sub(1, SeqCst);
    }
}

/// `read` and `write` take `Some(py)` if the thread holds the GIL, and release it while they wait.
/// No Python code may run while a guard is alive: it could take the same lock, or fork.
pub(crate) struct ForkSafeLock<T> {
    lock: UnsafeCell<RwLock<T>>,
    /// The [`GENERATION`] of the process that created `lock`.
    generation: AtomicUsize,
}

// SAFETY: the bounds are those of `RwLock`. `current_lock` is the only access to the cell through
// `&self`, and it writes only while no thread of this process has a reference into the cell.
unsafe impl<T: Send + Sync> Sync for ForkSafeLock<T> {}

pub(crate) struct WriteGuard<'a, T>(RwLockWriteGuard<'a, T>);

impl<T> ForkSafeLock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self {
            lock: UnsafeCell::new(RwLock::new(value)),
            generation: AtomicUsize::new(GENERATION.load(SeqCst)),
        }
    }

    /// Returns the value without locking, or `None` if a mutation has panicked.
    #[inline(always)]
    pub(crate) fn get_mut(&mut self) -> Option<&mut T> {
        self.lock.get_mut().get_mut().ok()
    }

    pub(crate) fn read(&self, py: Option<Python<'_>>) -> RwLockReadGuard<'_, T> {
        match py {
            Some(py) => self.current_lock().read_py_attached(py),
            None => self.current_lock().read(),
        }
        .unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn write(&self, py: Option<Python<'_>>) -> WriteGuard<'_, T> {
        let guard = match py {
            Some(py) => self.current_lock().write_py_attached(py),
            None => self.current_lock().write(),
        };
        WriteGuard(guard.unwrap_or_else(PoisonError::into_inner))
    }

    /// Returns the lock, after replacing it if it was inherited from a parent process.
    fn current_lock(&self) -> &RwLock<T> {
        let (lock, current) = (self.lock.get(), GENERATION.load(SeqCst));
        while self.generation.load(SeqCst) != current {
            let _mutation = MutationGuard::acquire();
            let claim = |generation| (generation < current).then_some(current + 1);
            if self.generation.try_update(SeqCst, SeqCst, claim).is_ok() {
                // SAFETY: the threads that held guards do not exist in this process, and the others
                // stay in this loop until the store below. The value is moved, not duplicated.
                unsafe {
                    let value = lock.read().into_inner();
                    lock.write(RwLock::new(value.unwrap_or_else(PoisonError::into_inner)));
                }
                self.generation.store(current, SeqCst);
            }
        }
        // SAFETY: `generation` is current, so this process never writes to the cell again.
        unsafe { &*lock }
    }
}

impl<T> WriteGuard<'_, T> {
    /// Applies `mutation` to the value, and releases the lock. `mutation` must not wait for a lock
    /// or the GIL, since a `fork` waits for it.
    pub(crate) fn mutate<R>(mut self, mutation: impl FnOnce(&mut T) -> R) -> R {
        let _mutation = MutationGuard::acquire();
        mutation(&mut self.0)
    }
}
