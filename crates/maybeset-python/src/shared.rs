//! A filter that threads share.
//!
//! Long calls release the GIL, so they need a lock, which would be a quarter of the cost of a
//! single-key call. A call that takes the lock therefore increments `borrow_count`. While that is
//! 0, holding the GIL gives exclusive access.

use std::{
    cell::{Cell, UnsafeCell},
    marker::PhantomData,
    ops::Deref,
    ptr,
    sync::MutexGuard,
};

use maybeset_dynamic::{DynFilter, Error, Merge};
use pyo3::prelude::*;

use crate::fork::ForkSafeLock;

pub(crate) struct FilterState {
    pub(crate) filter: DynFilter,
    pub(crate) allow_overfill: bool,
}

impl FilterState {
    pub(crate) fn try_clone(&self) -> Result<Self, Error> {
        let filter = self.filter.try_clone()?;
        Ok(Self { filter, ..*self })
    }

    /// Applies `check`, one of the filter's capacity checks, unless overfilling is allowed.
    #[inline(always)]
    pub(crate) fn enforce_capacity(
        &mut self,
        check: impl FnOnce(&mut DynFilter) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.allow_overfill {
            Ok(())
        } else {
            check(&mut self.filter)
        }
    }

    /// Merges `other` into the filter, and checks the capacity of a union.
    fn merge(&mut self, other: &Self, operation: Merge) -> Result<(), Error> {
        self.filter.merge(&other.filter, operation)?;
        match operation {
            Merge::Union => self.enforce_capacity(DynFilter::check_capacity),
            Merge::Intersection => Ok(()),
        }
    }
}

pub(crate) type FilterLock = ForkSafeLock<FilterState>;

pub(crate) struct SharedFilter {
    lock: UnsafeCell<FilterLock>,
    /// The number of [`BorrowGuard`]s. In the child of a `fork` it includes those of the parent's
    /// other threads, so there every call on a filter that they were using takes the lock.
    borrow_count: Cell<usize>,
}

// SAFETY: the module declares that it needs the GIL, and `borrow_count` is accessed only with the
// GIL held. `FilterLock` is `Sync`, and `lock` is borrowed mutably only while `borrow_count` is 0.
#[allow(unsafe_code)]
unsafe impl Sync for SharedFilter {}

/// Gives access to the lock. It is dropped on the thread that created it, with the GIL held.
pub(crate) struct BorrowGuard<'a> {
    shared: &'a SharedFilter,
    sync_but_not_send: PhantomData<MutexGuard<'a, ()>>,
}

impl SharedFilter {
    pub(crate) fn new(state: FilterState) -> Self {
        Self {
            lock: UnsafeCell::new(FilterLock::new(state)),
            borrow_count: Cell::new(0),
        }
    }

    pub(crate) fn borrow<'a>(&'a self, _: Python<'a>) -> BorrowGuard<'a> {
        self.borrow_count.set(self.borrow_count.get() + 1);
        BorrowGuard {
            shared: self,
            sync_but_not_send: PhantomData,
        }
    }

    /// Calls `reader` with the GIL and the read lock held. It must not run Python code.
    pub(crate) fn read<R>(&self, py: Python<'_>, reader: impl FnOnce(&FilterState) -> R) -> R {
        reader(&self.borrow(py).read(Some(py)))
    }

    /// Calls `mutation` with the GIL and the write lock held. It must not run Python code.
    pub(crate) fn mutate<R>(
        &self,
        py: Python<'_>,
        mutation: impl FnOnce(&mut FilterState) -> R,
    ) -> R {
        self.borrow(py).write(Some(py)).mutate(mutation)
    }

    /// Runs `task` without the GIL.
    pub(crate) fn run_detached<R: Send>(
        &self,
        py: Python<'_>,
        task: impl FnOnce(&FilterLock) -> R + Send,
    ) -> R {
        let guard = self.borrow(py);
        py.detach(|| task(&guard))
    }

    /// Returns the filter without locking it, if `borrow_count` is 0.
    ///
    /// # Safety
    ///
    /// While the reference is in use, the caller must not run Python code, release the GIL or
    /// access `self` in any other way.
    #[inline(always)]
    #[allow(unsafe_code, clippy::mut_from_ref)]
    pub(crate) unsafe fn try_get_exclusive(&self, _: Python<'_>) -> Option<&mut FilterState> {
        // SAFETY: no `BorrowGuard` exists, and the caller's contract prevents the creation of one.
        (self.borrow_count.get() == 0)
            .then(|| unsafe { &mut *self.lock.get() })?
            .get_mut()
    }
}

impl Deref for BorrowGuard<'_> {
    type Target = FilterLock;

    #[allow(unsafe_code)]
    fn deref(&self) -> &FilterLock {
        // SAFETY: `borrow_count` includes this guard, so nothing borrows the cell mutably.
        unsafe { &*self.shared.lock.get() }
    }
}

impl Drop for BorrowGuard<'_> {
    fn drop(&mut self) {
        self.shared.borrow_count.update(|count| count - 1);
    }
}

impl FilterLock {
    /// Merges `other` into this filter. Call it without the GIL.
    pub(crate) fn merge(&self, other: &Self, operation: Merge) -> Result<(), Error> {
        if ptr::eq(self, other) {
            // Nothing would change, but the errors must be those of any other merge.
            let state = self.read(None);
            return state.try_clone()?.merge(&state, operation);
        }
        let (target, source) = self.lock_in_order(other, || self.write(None), || other.read(None));
        target.mutate(|state| state.merge(&source, operation))
    }

    /// Returns whether both filters would be saved as the same bytes. Call it without the GIL.
    pub(crate) fn equals(&self, other: &Self) -> Result<bool, Error> {
        if ptr::eq(self, other) {
            return Ok(true);
        }
        let (left, right) = self.lock_in_order(other, || self.read(None), || other.read(None));
        let (left, right) = (&left.filter, &right.filter);
        Ok(left.format() == right.format()
            && left.key_type() == right.key_type()
            && left.encode()?.pieces().eq(right.encode()?.pieces()))
    }

    /// Locks two filters in the order of their addresses, or `a |= b` and `b |= a` could deadlock.
    fn lock_in_order<A, B>(
        &self,
        other: &Self,
        lock_self: impl FnOnce() -> A,
        lock_other: impl FnOnce() -> B,
    ) -> (A, B) {
        if ptr::from_ref(self) < ptr::from_ref(other) {
            (lock_self(), lock_other())
        } else {
            let other_guard = lock_other();
            (lock_self(), other_guard)
        }
    }
}
