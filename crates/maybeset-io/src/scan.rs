//! Runs a job over an input on every core, in order and in bounded memory.
//!
//! Each thread reads a block, processes it, and waits until the blocks before it are committed. So
//! a block stays in one core's cache throughout, and there are never more blocks than threads.

use std::{
    fmt,
    num::NonZeroUsize,
    panic,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
};

use maybeset_dynamic::KeyType;

use crate::{
    Cause, Error, ReadOptions, RecordBatch, RowCounts, Source, stream::Cancellation,
    text::BlockReader,
};

/// Blocks are read and committed one at a time, which leaves no work for further threads.
const MAX_THREADS: usize = 8;

/// Sources that are read one after another, and how to find their keys.
#[derive(Clone)]
pub struct Input {
    sources: Vec<Source>,
    options: ReadOptions,
    /// Whether the job writes results while it reads.
    is_streaming: bool,
    observer: Option<Arc<dyn Fn(u64) + Send + Sync>>,
}

impl Input {
    /// Creates an input, after checking that each of `sources` can be opened.
    pub fn new(
        sources: impl IntoIterator<Item: Into<Source>>,
        options: ReadOptions,
    ) -> Result<Self, Error> {
        let sources = Vec::from_iter(sources.into_iter().map(Into::into));
        for source in &sources {
            (source.check_readable()).map_err(|cause| Cause::Open {
                name: source.to_string(),
                cause,
            })?;
        }
        Ok(Self {
            sources,
            options,
            is_streaming: false,
            observer: None,
        })
    }

    /// Makes each scan call `observer` after each batch, with the number of rows read so far.
    #[must_use]
    pub fn with_observer(self, observer: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self {
            observer: Some(Arc::new(observer)),
            ..self
        }
    }

    /// Returns the sources.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// Returns the options.
    pub fn options(&self) -> &ReadOptions {
        &self.options
    }

    /// Returns this input as it is read by a job that writes results while it reads.
    pub(crate) fn for_streaming(&self) -> Self {
        Self {
            is_streaming: true,
            ..self.clone()
        }
    }

    /// Returns this input as it is read for a filter or a set of `key_type`.
    pub(crate) fn for_key_type(&self, key_type: KeyType) -> Self {
        let mut input = self.clone();
        if key_type.is_integer() {
            input.options.key_type = Some(key_type);
        }
        input
    }

    /// Calls `process` on many batches at once, and then `commit` on each in order. Each thread has
    /// a clone of `scratch`, which carries results from the one to the other.
    ///
    /// Every record before an error is committed, and none after it.
    pub fn scan<Scratch: Clone + Sync>(
        &self,
        scratch: Scratch,
        process: impl Fn(&RecordBatch<'_>, &mut Scratch) -> Result<(), Error> + Sync,
        mut commit: impl FnMut(&RecordBatch<'_>, &mut Scratch) -> Result<(), Error> + Send,
    ) -> Result<RowCounts, Error> {
        let commit = Mutex::new(&mut commit);
        self.run_workers(&|scan| {
            let mut scratch = scratch.clone();
            scan.run_worker(&mut |step, batch| match step {
                Step::Process => process(batch, &mut scratch),
                Step::Commit => lock(&commit)(batch, &mut scratch),
            });
        })
    }

    fn run_workers(&self, worker: &(dyn Fn(&Scan<'_>) + Sync)) -> Result<RowCounts, Error> {
        let cancellation = Cancellation::default();
        let scan = Scan {
            input: self,
            reader: Mutex::new((
                0,
                BlockReader::new(
                    &self.sources,
                    &self.options,
                    self.is_streaming,
                    cancellation.clone(),
                ),
            )),
            state: Mutex::default(),
            committed: Condvar::new(),
            cancellation,
        };
        let core_count = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        thread::scope(|scope| {
            // The job runs on however many threads the system grants.
            let spawn = |_| {
                thread::Builder::new()
                    .spawn_scoped(scope, || worker(&scan))
                    .ok()
            };
            let threads = Vec::from_iter((1..core_count.min(MAX_THREADS)).filter_map(spawn));
            worker(&scan);
            // The scope alone would not wait for them to free their thread-local storage.
            for thread in threads {
                thread
                    .join()
                    .unwrap_or_else(|payload| panic::resume_unwind(payload));
            }
        });
        let mut state = lock(&scan.state);
        state.error.take().map_or(Ok(state.counts), Err)
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({:?}, {:?})", self.sources, self.options)
    }
}

#[derive(Clone, Copy)]
enum Step {
    Process,
    Commit,
}

type StepRunner<'r> = dyn FnMut(Step, &RecordBatch<'_>) -> Result<(), Error> + 'r;

struct Scan<'a> {
    input: &'a Input,
    /// The sequence number of the next block, and its reader.
    reader: Mutex<(u64, BlockReader<'a>)>,
    state: Mutex<ScanState>,
    committed: Condvar,
    cancellation: Cancellation,
}

/// The state that batches update in order.
#[derive(Default)]
struct ScanState {
    next_sequence: u64,
    next_line: u64,
    /// Whether the present source has had a key.
    has_key: bool,
    counts: RowCounts,
    error: Option<Error>,
}

impl Scan<'_> {
    fn run_worker(&self, run_step: &mut StepRunner<'_>) {
        let _guard = CancelOnPanic(self);
        let mut batch = RecordBatch::default();
        loop {
            let sequence = {
                let (next_sequence, reader) = &mut *lock(&self.reader);
                if self.cancellation.is_cancelled() || !reader.read_block(&mut batch.block) {
                    return;
                }
                std::mem::replace(next_sequence, *next_sequence + 1)
            };
            batch.parse(&self.input.options);
            let processed = run_step(Step::Process, &batch);

            let must_wait = |state: &mut ScanState| {
                state.next_sequence != sequence && !self.cancellation.is_cancelled()
            };
            let mut state = (self.committed.wait_while(lock(&self.state), must_wait))
                .unwrap_or_else(PoisonError::into_inner);
            if self.cancellation.is_cancelled() {
                return;
            }
            if let Err(error) =
                processed.and_then(|()| self.commit_batch(&mut state, &mut batch, run_step))
            {
                state.error = Some(error);
                self.cancellation.cancel();
            }
            state.next_sequence += 1;
            self.committed.notify_all();
        }
    }

    fn commit_batch(
        &self,
        state: &mut ScanState,
        batch: &mut RecordBatch<'_>,
        run_step: &mut StepRunner<'_>,
    ) -> Result<(), Error> {
        if let Some(lines_above) = batch.block.lines_above {
            (state.next_line, state.has_key) = (lines_above + 1, false);
        }
        batch.first_line = state.next_line;
        state.next_line += batch.block.line_count;
        let has_first_key = batch.key_count() > 0 && !std::mem::replace(&mut state.has_key, true);
        if has_first_key && self.input.options.key_type.is_none() && batch.reject_float_key() {
            run_step(Step::Process, batch)?;
        }
        run_step(Step::Commit, batch)?;
        batch.take_error()?;
        state.counts += batch.count_rows();
        if let Some(observer) = &self.input.observer {
            observer(state.counts.rows);
        }
        Ok(())
    }
}

/// Keeps the other threads from waiting for a batch that will never be committed.
struct CancelOnPanic<'s, 'a>(&'s Scan<'a>);

impl Drop for CancelOnPanic<'_, '_> {
    fn drop(&mut self) {
        if thread::panicking() {
            let _state = lock(&self.0.state);
            self.0.cancellation.cancel();
            self.0.committed.notify_all();
        }
    }
}

/// Ignores poisoning, since the panic is resumed when the threads are joined.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
