//! Reads a source's bytes in blocks, without waiting for a slow pipe to fill one.

use std::{
    io::{self, ErrorKind, Read},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    },
    thread,
    time::Duration,
};

/// The largest message from a reader thread, and the number of messages that may be queued.
const MESSAGE_BYTES: usize = 128 << 10;
const QUEUE_LENGTH: usize = 32;

/// How often a thread that waits for input checks for cancellation. It has no effect on results.
const CANCELLATION_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) type Reader = Box<dyn Read + Send>;

/// A flag that makes the threads of a scan stop, including one that waits for input.
#[derive(Clone, Default)]
pub(crate) struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub(crate) fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub(crate) enum ByteStream {
    /// A reader that never blocks.
    Direct(Reader),
    /// An empty message marks the end.
    Threaded(Receiver<io::Result<Vec<u8>>>, Cancellation),
}

impl ByteStream {
    /// Opens and reads a reader on a detached thread, so that an idle pipe cannot delay an exit.
    pub(crate) fn threaded(
        open: impl FnOnce() -> io::Result<Reader> + Send + 'static,
        cancellation: &Cancellation,
    ) -> io::Result<Self> {
        let (sender, receiver) = mpsc::sync_channel(QUEUE_LENGTH);
        let read_all = move || {
            let result = open().and_then(|reader| send_all(reader, &sender));
            // The receiver may have stopped early.
            let _ = sender.send(result.map(|()| Vec::new()));
        };
        (thread::Builder::new().spawn(read_all))
            .map_err(|cause| io::Error::other(format!("cannot start a thread: {cause}")))?;
        Ok(Self::Threaded(receiver, cancellation.clone()))
    }

    /// Waits for input, then appends what is available to `bytes`, up to about `max_bytes`. Returns
    /// whether the stream has ended. Bytes may be appended before an error too.
    pub(crate) fn append_to(&mut self, bytes: &mut Vec<u8>, max_bytes: usize) -> io::Result<bool> {
        let full_length = bytes.len() + max_bytes;
        match self {
            Self::Direct(reader) => {
                bytes.reserve(max_bytes + 1);
                Ok(reader.take(max_bytes as u64).read_to_end(bytes)? < max_bytes)
            }
            Self::Threaded(receiver, cancellation) => {
                let first = loop {
                    match receiver.recv_timeout(CANCELLATION_INTERVAL) {
                        Ok(message) => break message,
                        Err(RecvTimeoutError::Timeout) if !cancellation.is_cancelled() => {}
                        Err(_) => return Err(io::Error::other("reading stopped before the end")),
                    }
                };
                for message in [first].into_iter().chain(receiver.try_iter()) {
                    let message = message?;
                    bytes.extend_from_slice(&message);
                    if message.is_empty() || bytes.len() >= full_length {
                        return Ok(message.is_empty());
                    }
                }
                Ok(false)
            }
        }
    }
}

fn send_all(mut reader: Reader, sender: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut buffer = vec![0; MESSAGE_BYTES];
    loop {
        match reader.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(count @ 1..) if sender.send(Ok(buffer[..count].into())).is_ok() => {}
            result => return result.map(drop),
        }
    }
}
