//! Runs Python's signal handlers during calls that release the GIL, so that Ctrl-C stops them.

use std::{
    panic::resume_unwind,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use pyo3::prelude::*;

/// Each poll takes the GIL, which a busy Python thread gives up only after 5 ms.
const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// Fewer keys than this are built into a filter within about one [`POLL_INTERVAL`].
const MIN_KEYS_FOR_THREAD: u64 = 1 << 19;

/// Polls for signals from a loop that does not hold the GIL.
pub(crate) struct SignalPoller {
    last_poll: Instant,
}

impl SignalPoller {
    pub(crate) fn new() -> Self {
        Self {
            last_poll: Instant::now(),
        }
    }

    /// Runs the pending signal handlers if [`POLL_INTERVAL`] has elapsed. The caller must hold no
    /// filter's lock, since a handler can use the filter.
    pub(crate) fn poll(&mut self) -> PyResult<()> {
        if self.last_poll.elapsed() >= POLL_INTERVAL {
            // A daemon thread cannot attach while the interpreter shuts down.
            Python::try_attach(|py| py.check_signals()).transpose()?;
            self.last_poll = Instant::now();
        }
        Ok(())
    }
}

/// Runs `task`, which processes `key_count` keys and cannot poll for signals, without the GIL.
///
/// A long task runs on its own thread. If a signal handler raises, this returns at once, and the
/// thread finishes the task and drops the result.
pub(crate) fn run_interruptibly<R: Send + 'static>(
    py: Python<'_>,
    key_count: u64,
    task: impl FnOnce() -> R + Send + 'static,
) -> PyResult<R> {
    py.detach(|| {
        if key_count < MIN_KEYS_FOR_THREAD {
            return Ok(task());
        }
        // The sender is dropped when the task returns or panics.
        let (sender, receiver) = mpsc::channel::<()>();
        let worker = thread::Builder::new().spawn(move || {
            let _sender = sender;
            task()
        })?;
        let mut signals = SignalPoller::new();
        while receiver.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            signals.poll()?;
        }
        Ok(worker.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}
