//! Reads integers through the buffer protocol: NumPy arrays, `array.array` and `memoryview`.

use std::slice;

use maybeset_dynamic::{Integer, KeyBatch};
use pyo3::{
    buffer::{ElementType, PyUntypedBuffer},
    prelude::*,
};

use super::{BATCH_SIZE, BatchSink, flush_batch};
use crate::{error::to_exception, interrupt::SignalPoller};

type Reader = fn(&PyUntypedBuffer, &mut KeyBatch, &mut BatchSink<'_>) -> PyResult<()>;

/// A buffer of one dimension, and the reader for its type of integer.
pub(super) struct IntegerBuffer(PyUntypedBuffer, Reader);

impl IntegerBuffer {
    /// Returns `None` unless `keys` is a one-dimensional buffer of native-endian integers.
    pub(super) fn from_object(keys: &Bound<'_, PyAny>) -> Option<Self> {
        let buffer = PyUntypedBuffer::get(keys).ok()?;
        let is_swapped = match buffer.format().to_bytes().first() {
            Some(b'<') => cfg!(target_endian = "big"),
            Some(b'>' | b'!') => cfg!(target_endian = "little"),
            _ => false,
        };
        let is_direct = buffer.dimensions() == 1 && buffer.suboffsets().is_none();
        let is_char = buffer.format().to_bytes().ends_with(b"c");
        if is_swapped || is_char || !is_direct {
            return None;
        }
        let element = ElementType::from_format(buffer.format());
        let reader: Reader = match (element, buffer.item_size()) {
            (ElementType::SignedInteger { .. }, 1) => read::<i8>,
            (ElementType::SignedInteger { .. }, 2) => read::<i16>,
            (ElementType::SignedInteger { .. }, 4) => read::<i32>,
            (ElementType::SignedInteger { .. }, 8) => read::<i64>,
            (ElementType::UnsignedInteger { .. }, 1) => read::<u8>,
            (ElementType::UnsignedInteger { .. }, 2) => read::<u16>,
            (ElementType::UnsignedInteger { .. }, 4) => read::<u32>,
            (ElementType::UnsignedInteger { .. }, 8) => read::<u64>,
            _ => return None,
        };
        Some(Self(buffer, reader))
    }

    /// Passes the integers through `batch` to `sink`. Call it without the GIL.
    pub(super) fn read(&self, batch: &mut KeyBatch, sink: &mut BatchSink<'_>) -> PyResult<()> {
        self.1(&self.0, batch, sink)
    }
}

/// Reads `buffer`, which has one dimension, no suboffsets, and items the size of a `T`.
#[allow(unsafe_code)]
fn read<T: Integer>(
    buffer: &PyUntypedBuffer,
    batch: &mut KeyBatch,
    sink: &mut BatchSink<'_>,
) -> PyResult<()> {
    let (first, len) = (buffer.buf_ptr().cast::<T>(), buffer.item_count());
    let stride = buffer.strides()[0];
    let is_slice = stride == size_of::<T>() as isize && first.is_aligned();
    let (mut gathered, mut signals) = (Vec::new(), SignalPoller::new());
    batch.extend_ints::<T>(&[]).map_err(to_exception)?;
    for start in (0..len).step_by(BATCH_SIZE) {
        let rows = start..len.min(start + BATCH_SIZE);
        // SAFETY: the exporter keeps `len` items allocated, `stride` bytes apart, while the buffer
        // is held, and any bit pattern is a valid `T`. As with NumPy's own calls that release the
        // GIL, the caller must not write to the array meanwhile; no address here depends on its
        // values.
        let values = unsafe {
            if is_slice {
                slice::from_raw_parts(first.add(start), rows.len())
            } else {
                let item = |row: usize| first.byte_offset(row as isize * stride).read_unaligned();
                gathered.clear();
                gathered.extend(rows.map(item));
                &gathered
            }
        };
        batch.extend_ints(values).map_err(to_exception)?;
        flush_batch(batch, sink, None)?;
        signals.poll()?;
    }
    Ok(())
}
