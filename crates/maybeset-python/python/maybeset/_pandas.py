"""Converts a pandas column to the NumPy and Arrow arrays that the extension module reads."""

import contextlib
from collections.abc import Iterator
from typing import Any

# Bounds the memory of a conversion, and the time for which it delays a signal handler.
ROWS_PER_CHUNK = 1 << 18


def iter_chunks(column: Any) -> Iterator[object]:
    """Yields arrays of the items of `column`: a Series, an Index or an extension array."""
    # A MultiIndex has no array.
    if hasattr(type(column), "levels"):
        column = column.to_flat_index()
    array, use_arrow = getattr(column, "array", column), _is_arrow_compatible(column.dtype)
    # An empty column yields one chunk, which has its key type.
    end = max(len(array), 1)
    # Each chunk of a categorical would convert all of its categories.
    step = end if column.dtype.name == "category" else ROWS_PER_CHUNK
    for start in range(0, end, step):
        yield _convert_chunk(array[start : start + step], use_arrow)


def _is_arrow_compatible(dtype: Any) -> bool:
    """Returns whether to read a column of `dtype` through PyArrow.

    The storage of other types can differ from their items: a Period is stored as its ordinal, and
    PyArrow truncates NumPy's fixed-width strings at the first NUL.
    """
    if dtype.name == "category":
        categories = dtype.categories.dtype
        return categories.name == "object" or _is_arrow_compatible(categories)
    # Booleans are included so that they are rejected, with or without nulls.
    return hasattr(dtype, "pyarrow_dtype") or dtype.kind in "iub" or dtype.type is str


def _convert_chunk(chunk: Any, use_arrow: bool) -> object:
    if use_arrow:
        # PyArrow is optional, and rejects some keys, such as integers wider than 64 bits.
        with contextlib.suppress(Exception):
            import pyarrow

            return pyarrow.array(chunk)
    is_null = chunk.isna()
    if not is_null.any():
        return chunk.to_numpy()
    items = chunk.astype(object, copy=True)
    items[is_null] = None
    return items
