"""Builds a filter on the workers, and merges the partial filters as a tree."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import cast

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from maybeset import Filter, size
from maybeset.spark._keys import to_key_column

# The number of partial filters that one task merges.
FAN_IN = 8

# A partial filter is sent in chunks, because no value in a row may reach 2 GiB.
CHUNK_BYTES = 8 << 20
CHUNK_SCHEMA = "part int, chunk_index int, chunk binary"

# The count is an estimate with a standard deviation of 0.8%, so this margin is six of them.
SKETCH_BUCKET_BITS = 14
CAPACITY_MARGIN = 1.05

# Spark's format meets `fp` only between these rates and at this capacity or more. A filter of this
# capacity is negligible to send.
MIN_SPARK_RATE, MAX_SPARK_RATE = 1e-4, 0.15
MIN_CAPACITY = 100_000


def build(
    df: DataFrame,
    column: str | Column,
    fp: float = 0.01,
    *,
    capacity: int | None = None,
    format: str | None = None,
    partitions: int | None = None,
    allow_overfill: bool = False,
) -> Filter:
    """Builds a filter of the non-null values of `column`. No key reaches the driver.

    Without `capacity`, a first pass estimates the number of distinct keys. The default `format` is
    "spark-sql", which `prefilter` probes fastest, or "maybeset" where that would miss `fp`. Each of
    `partitions` tasks, by default one per core, fills a filter of the full size. Raises FullError
    if the distinct keys exceed the capacity, unless `allow_overfill` is true.
    """
    keys = to_key_column(df, column)
    values = df.select(keys.column.alias("key"))
    min_capacity = MIN_CAPACITY if capacity is None or format is None else capacity
    if format is None:
        format = "spark-sql" if MIN_SPARK_RATE <= fp <= MAX_SPARK_RATE else "maybeset"
    _validate_options(fp, format)
    capacity = max(_estimate_capacity(values) if capacity is None else capacity, min_capacity)
    # Spark's older variant misses its rate in a large table.
    variant = "v2" if format.startswith("spark") else None
    create_filter = partial(
        Filter, capacity, fp, key_type=keys.key_type, format=format, variant=variant
    )
    members = create_filter(allow_overfill=allow_overfill)
    # Only the driver checks the capacity: Spark would retry a task that raised, and wrap its error.
    create_filter = partial(create_filter, allow_overfill=True)
    parse_filter = partial(
        Filter.from_bytes, format=format, key_type=keys.key_type, allow_overfill=True
    )

    part_count = partitions or df.sparkSession.sparkContext.defaultParallelism
    chunks = values.coalesce(part_count).mapInArrow(
        partial(_build_partial_filter, create_filter), CHUNK_SCHEMA
    )
    while part_count > 1:
        part_count = math.ceil(part_count / FAN_IN)
        chunks = (
            chunks.repartitionById(part_count, sql.col("part") % part_count)
            .sortWithinPartitions("part", "chunk_index")
            .mapInArrow(partial(_merge_partial_filters, parse_filter), CHUNK_SCHEMA)
        )
    for part in _concatenate_chunks(cast(pa.Table, chunks.toArrow()).to_batches()):
        members |= parse_filter(part)
    return members


def _validate_options(fp: float, format: str) -> None:
    """Raises if the rate is out of range, or the format is unknown or cannot be merged."""
    size(1, fp)
    test_filter = Filter(100, bits=1_024, format=format)
    test_filter |= test_filter


def _estimate_capacity(values: DataFrame) -> int:
    sketch = sql.hll_sketch_agg("key", SKETCH_BUCKET_BITS)
    [(estimate,)] = values.select(sql.hll_sketch_estimate(sketch)).collect()
    return math.ceil(float(estimate) * CAPACITY_MARGIN)


def _build_partial_filter(
    create_filter: Callable[[], Filter], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    part = create_filter()
    for batch in batches:
        part.update(batch.column(0))
    return _serialize_to_chunks(part)


def _merge_partial_filters(
    parse_filter: Callable[[bytearray], Filter], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    parts = map(parse_filter, _concatenate_chunks(batches))
    if (merged := next(parts, None)) is not None:
        for part in parts:
            merged |= part
        yield from _serialize_to_chunks(merged)


def _serialize_to_chunks(part: Filter) -> Iterator[pa.RecordBatch]:
    partition_id = cast(TaskContext, TaskContext.get()).partitionId()
    data = part.to_bytes()
    for chunk_index, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        yield pa.record_batch(
            {
                "part": pa.array([partition_id], pa.int32()),
                "chunk_index": pa.array([chunk_index], pa.int32()),
                "chunk": pa.array([data[start : start + CHUNK_BYTES]], pa.binary()),
            }
        )


def _concatenate_chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[bytearray]:
    """Yields the bytes of each partial filter, from chunks sorted by part and chunk index."""
    rows = (row for batch in batches for row in batch.to_pylist())
    for _, chunks in itertools.groupby(rows, key=lambda row: row["part"]):
        data = bytearray()
        for row in chunks:
            data += row["chunk"]
        yield data
