//! A file, standard input or any reader, decompressed and decoded.

use std::{
    ffi::OsString,
    fmt,
    fs::{self, File},
    io::{self, BufRead, BufReader, Cursor, ErrorKind, Read},
    path::PathBuf,
    sync::{Arc, Mutex},
};

use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::GzDecoder;

use crate::stream::{ByteStream, Cancellation, Reader};

/// The base-2 logarithm of the largest window that `zstd --long` writes.
const MAX_ZSTD_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };

/// Where records come from.
#[derive(Clone)]
pub enum Source {
    /// Standard input.
    Stdin,
    /// A regular file or a named pipe.
    File(PathBuf),
    /// A reader, which [`from_reader`](Self::from_reader) wraps. It is consumed by the first scan.
    Reader(Arc<Mutex<Option<Reader>>>),
}

impl Source {
    /// Returns a source of the bytes of `reader`.
    pub fn from_reader(reader: impl Read + Send + 'static) -> Self {
        Self::Reader(Arc::new(Mutex::new(Some(Box::new(reader)))))
    }

    /// Returns whether this is standard input.
    pub fn is_stdin(&self) -> bool {
        matches!(self, Self::Stdin)
    }

    /// Checks that the source can be opened, without consuming a pipe.
    pub(crate) fn check_readable(&self) -> io::Result<()> {
        match self {
            Self::File(path) if fs::metadata(path)?.is_dir() => Err(ErrorKind::IsADirectory.into()),
            Self::File(path) if path.is_file() => File::open(path).map(drop),
            _ => Ok(()),
        }
    }

    /// Opens the source as text. Decompression, and any read that may block, get their own thread.
    pub(crate) fn open(&self, cancellation: &Cancellation) -> io::Result<ByteStream> {
        match self.clone() {
            Self::File(path) if path.is_file() => match decode(Box::new(File::open(path)?))? {
                (text, false) => Ok(ByteStream::Direct(text)),
                (text, true) => ByteStream::threaded(|| Ok(text), cancellation),
            },
            source => ByteStream::threaded(|| Ok(decode(source.into_reader()?)?.0), cancellation),
        }
    }

    fn into_reader(self) -> io::Result<Reader> {
        match self {
            Self::Stdin => Ok(Box::new(io::stdin())),
            Self::File(path) => Ok(Box::new(File::open(path)?)),
            Self::Reader(reader) => (reader.lock().ok().and_then(|mut reader| reader.take()))
                .ok_or_else(|| io::Error::other("the reader was consumed by an earlier scan")),
        }
    }
}

/// Returns the bytes of `stored` decompressed, without a BOM, and in UTF-8 if the BOM was that of
/// UTF-16. Also returns whether they were compressed.
fn decode(stored: Reader) -> io::Result<(Reader, bool)> {
    let (magic, stored) = peek_prefix(stored)?;
    let (bytes, is_compressed): (Reader, _) = match magic[..] {
        [0x1f, 0x8b, ..] => {
            let first_member = GzDecoder::new(BufReader::with_capacity(32 << 10, stored));
            (Box::new(Archive(GzipMembers(Some(first_member)))), true)
        }
        // A frame, or the skippable frame that parallel compressors start with.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut decoder = zstd::Decoder::new(stored)?;
            decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
            (Box::new(Archive(decoder)), true)
        }
        _ => (stored, false),
    };
    let (prefix, mut bytes) = peek_prefix(bytes)?;
    match prefix[..] {
        [0xef, 0xbb, 0xbf, ..] => bytes.read_exact(&mut [0; 3])?,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => bytes = Box::new(DecodeReaderBytes::new(bytes)),
        _ => {}
    }
    Ok((bytes, is_compressed))
}

/// Returns the first four bytes of `reader`, and a reader of all its bytes. It stops at a newline,
/// which is in no magic number, so that a short first line is not delayed.
fn peek_prefix(mut reader: Reader) -> io::Result<(Vec<u8>, Reader)> {
    let mut prefix = Vec::new();
    while prefix.len() < 4
        && !prefix.ends_with(b"\n")
        && (&mut reader).take(1).read_to_end(&mut prefix)? > 0
    {}
    Ok((prefix.clone(), Box::new(Cursor::new(prefix).chain(reader))))
}

/// Concatenated gzip members. Like `gzip -d`, it accepts the zeros that pad a tape block.
struct GzipMembers(Option<GzDecoder<BufReader<Reader>>>);

impl Read for GzipMembers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let byte_count = member.read(buffer)?;
            if byte_count > 0 || buffer.is_empty() {
                return Ok(byte_count);
            }
            let stored = member.get_mut();
            while stored.fill_buf()?.first() == Some(&0) {
                stored.consume(1);
            }
            let has_next = !stored.buffer().is_empty();
            let finished = self.0.take().filter(|_| has_next);
            self.0 = finished.map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// A decompressor whose errors name the likely cause.
struct Archive<R>(R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| {
            let message = format!(
                "cannot decompress it ({cause}); if it is truncated or damaged, copy it again"
            );
            io::Error::new(cause.kind(), message)
        })
    }
}

/// `-` is standard input, and anything else is a path.
impl<T: Into<OsString>> From<T> for Source {
    fn from(argument: T) -> Self {
        match argument.into() {
            argument if argument == "-" => Self::Stdin,
            path => Self::File(path.into()),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) => path.display().fmt(f),
            Self::Reader(_) => f.write_str("the reader"),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
}
