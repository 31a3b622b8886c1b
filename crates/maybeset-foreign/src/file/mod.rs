//! Reads and writes foreign files: a header, then each table as it is stored in memory.

mod reader;

use std::fs::{File, Metadata};
use std::{borrow::Cow, io::Read, path::Path};

use maybeset::{Error, interop::add_path};
pub(crate) use reader::FileReader;

use crate::formats::redisbloom::LinkSize;
use crate::{ForeignFilter, ForeignGeometry, ForeignKey, Format, body::Body};

/// The maximum size of one reply to `BF.SCANDUMP`.
const REDIS_CHUNK_BYTES: usize = 16 << 20;

/// An upper bound on every format's header size. RedisBloom's is the largest, at 56,995 bytes.
const MAX_HEADER_BYTES: u64 = 64 << 10;

/// The cursor and data of one `BF.LOADCHUNK` call, or of one reply to `BF.SCANDUMP`.
pub type RedisChunk<'a> = (u64, Cow<'a, [u8]>);

/// The decoded header of a file.
pub(crate) struct Header {
    pub(crate) geometry: ForeignGeometry,
    /// The size and key count of each link of a chain, oldest first. Empty for a single table.
    pub(crate) links: Vec<(LinkSize, u64)>,
}

impl From<ForeignGeometry> for Header {
    /// Returns the header of an empty filter.
    fn from(geometry: ForeignGeometry) -> Self {
        let links = Vec::from_iter(geometry.first_link.map(|size| (size, 0)));
        Self { geometry, links }
    }
}

/// # Reading
///
/// The caller specifies the format and the key type, since the files record neither. A truncated
/// file is [`Error::Truncated`], an inconsistent one or one with trailing bytes is
/// [`Error::Damaged`], and other failures are a [`ForeignError`](crate::ForeignError). Memory is
/// allocated in proportion to the bytes read, whatever size the header specifies.
impl<K: ForeignKey + ?Sized> ForeignFilter<K> {
    /// Copies a filter from the `bytes` of a whole file.
    pub fn from_bytes(format: Format, mut bytes: &[u8]) -> Result<Self, Error> {
        let length = Some(bytes.len() as u64);
        let parts = FileReader::new(format, &mut bytes, length).read_filter();
        parts.map(Self::from_parts)
    }

    /// Reads one filter from `reader`, and consumes no byte after it.
    pub fn read_from(format: Format, mut reader: impl Read) -> Result<Self, Error> {
        let parts = FileReader::new(format, &mut reader, None).read_filter();
        parts.map(Self::from_parts)
    }

    /// Reads the file at `path`, which may be a pipe.
    pub fn load(format: Format, path: impl AsRef<Path>) -> Result<Self, Error> {
        let parts =
            read_file(format, path.as_ref()).map_err(|error| add_path(path.as_ref(), error));
        parts.map(Self::from_parts)
    }

    /// Returns the cursor and data of each `BF.LOADCHUNK` call that loads a RedisBloom filter,
    /// which are those that `BF.SCANDUMP` would return. The header chunk must be sent first.
    ///
    /// A server answers from a partly loaded filter, with false negatives, so load under a
    /// temporary key and rename it.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] for any other format.
    pub fn redis_chunks(&self) -> Result<Vec<RedisChunk<'_>>, Error> {
        self.body.redis_chunks(self.geometry)
    }
}

impl Body {
    /// Returns the file's content: the header, then each table.
    pub(crate) fn encode(&self, geometry: ForeignGeometry) -> Vec<Cow<'_, [u8]>> {
        let header = (geometry.format.definition().write_header)(&self.header(geometry));
        let mut pieces = vec![header.into()];
        for (table, bits, _) in self.tables(geometry) {
            pieces.push(table.bytes()[..bits.div_ceil(8) as usize].into());
        }
        pieces
    }

    fn redis_chunks(&self, geometry: ForeignGeometry) -> Result<Vec<RedisChunk<'_>>, Error> {
        let (kind, operation) = (geometry.format.name(), "be loaded into RedisBloom");
        (geometry.format.can_push_to_redis()).ok_or(Error::Unsupported { kind, operation })?;
        let (mut cursor, mut chunks) = (1, Vec::new());
        for piece in self.encode(geometry) {
            match piece {
                Cow::Owned(_) => chunks.push((cursor, piece)),
                Cow::Borrowed(table) => {
                    for data in table.chunks(REDIS_CHUNK_BYTES) {
                        cursor += data.len() as u64;
                        chunks.push((cursor, data.into()));
                    }
                }
            }
        }
        Ok(chunks)
    }
}

impl Format {
    /// Detects the format of a file of `length` bytes. At most 64 KiB are read from `start`.
    ///
    /// A format matches if the header is valid and specifies exactly `length` bytes, so every file
    /// that loads is detected, and a truncated file or other data is not. The result does not say
    /// how to query the file: the key type is unknown, and a [`SparkSql`](Self::SparkSql) file is
    /// reported as [`Spark`](Self::Spark).
    pub fn resembling(start: impl Read, length: u64) -> Option<Self> {
        let mut head = Vec::new();
        start.take(MAX_HEADER_BYTES).read_to_end(&mut head).ok()?;
        let read_header =
            |format| FileReader::new(format, &mut &head[..], Some(length)).read_header();
        (Self::ALL.into_iter()).find(|&format| read_header(format).is_ok())
    }

    /// As [`resembling`](Self::resembling), for the regular file at `path`.
    pub fn resembling_file(path: impl AsRef<Path>) -> Option<Self> {
        // Opening a pipe could block indefinitely.
        let metadata = path.as_ref().metadata().ok().filter(Metadata::is_file)?;
        Self::resembling(File::open(path).ok()?, metadata.len())
    }
}

fn read_file(format: Format, path: &Path) -> Result<(ForeignGeometry, Body), Error> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    let length = metadata.is_file().then_some(metadata.len());
    let mut reader = FileReader::new(format, &mut file, length);
    let parts = reader.read_filter()?;
    reader.check_end().map(|()| parts)
}

pub(crate) fn damaged(reason: impl Into<String>) -> Error {
    let reason = reason.into();
    Error::Damaged { reason }
}
