"""Every source of keys gives the same results as single-key calls."""

import array
import fileinput
import io
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from maybeset import Filter

# More than two batches, ending in a short one.
ROW_COUNT = 4_500


def insert_nulls(values):
    rng = random.Random(1)
    return [
        None if 2_000 <= row < 4_200 or rng.random() < 0.2 else value
        for row, value in enumerate(values)
    ]


INTS = [row * 7919 - 10**6 for row in range(ROW_COUNT)]
# Views hold up to twelve bytes inline, and point to longer strings.
TEXTS = [f"{row}{'é' * (row % 20)}" if row else "" for row in range(ROW_COUNT)]
INT_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TEXT_TYPES = ["string", "large_string", "string_view", "binary", "large_binary", "binary_view"]


def check_source(source, values):
    """Checks that the container `source()` is read as `values`."""
    present = [value for value in values if value is not None]
    key_type = int if isinstance(present[0], int) else str
    # RedisBloom hashes an integer's digits, so it detects a lost sign or width.
    for options in ({}, {"format": "redisbloom", "bits": 60_000}):
        one_by_one, batched = (Filter(ROW_COUNT, key_type=key_type, **options) for _ in range(2))
        for value in present[: len(present) // 2]:
            one_by_one.add(value)
        expected = [value in one_by_one for value in values]
        assert one_by_one.contains_many(source()).tolist() == expected

        for value in present[len(present) // 2 :]:
            one_by_one.add(value)
        batched.update(source())
        assert batched == one_by_one


def check_slices_and_chunks(column):
    values = column.to_pylist()
    check_source(lambda: column, values)
    check_source(lambda: column[3:-5], values[3:-5])
    check_source(
        lambda: pa.chunked_array([column[:1], column[1:1], column[1:77], column[77:]]), values
    )


def generate_full_range(dtype):
    limits = np.iinfo(dtype)
    values = np.random.default_rng(1).integers(
        limits.min, limits.max, ROW_COUNT, dtype, endpoint=True
    )
    values[:2] = limits.min, limits.max
    return values


@pytest.mark.parametrize("container", [list, tuple, iter])
@pytest.mark.parametrize(
    "values",
    [
        INTS,
        TEXTS,
        insert_nulls(INTS),
        insert_nulls(TEXTS),
        INTS[:2_048],
        [t.encode() for t in TEXTS],
    ],
)
def test_iterables(container, values):
    check_source(lambda: container(values), values)


@pytest.mark.parametrize("dtype", INT_TYPES)
def test_integers_of_each_width(dtype):
    values = generate_full_range(dtype)
    for source in (values, values.tolist(), pa.array(values)[1:]):
        check_source(lambda source=source: source, values.tolist()[-len(source) :])


@pytest.mark.parametrize(
    "values",
    [
        np.array(INTS)[::-1],
        np.array(INTS).reshape(-1, 2)[:, 1],
        np.array(INTS, np.dtype(np.int64).newbyteorder()),
        np.frombuffer(b"\0" + np.array(INTS).tobytes(), np.int64, offset=1),
        np.array(INTS, object),
        np.array(TEXTS),
        array.array("i", INTS),
        memoryview(np.arange(200, dtype=np.uint8)),
    ],
    ids=["reversed", "strided", "swapped", "unaligned", "objects", "text", "array", "view"],
)
def test_non_contiguous_and_non_native_buffers(values):
    check_source(lambda: values, values.tolist())


@pytest.mark.parametrize("type_name", ["int32", *TEXT_TYPES])
@pytest.mark.parametrize("nulls", [list, insert_nulls])
def test_arrow_columns(type_name, nulls):
    values = nulls(INTS if type_name == "int32" else TEXTS)
    check_slices_and_chunks(pa.array(values, getattr(pa, type_name)()))


def test_fixed_size_binary():
    values = insert_nulls([row.to_bytes(16) for row in range(ROW_COUNT)])
    check_slices_and_chunks(pa.array(values, pa.binary(16)))


@pytest.mark.parametrize("values", [INTS, TEXTS])
def test_dictionaries_with_null_rows_null_entries_and_unused_entries(values):
    indices = pa.array(insert_nulls([row * 7 % 900 for row in range(ROW_COUNT)]), pa.int16())
    entries = pa.array(insert_nulls(values[:1_000]))[1:]
    check_slices_and_chunks(pa.DictionaryArray.from_arrays(indices, entries))

    chunks = [pa.array(values[:99]).dictionary_encode(), pa.array(values[99:]).dictionary_encode()]
    check_source(lambda: pa.chunked_array(chunks), values)


@pytest.mark.parametrize(
    ("values", "series"),
    [
        (INTS, lambda values: pd.Series(values, dtype="Int64")),
        (TEXTS, pd.Series),
        (TEXTS, lambda values: pd.Series(values, dtype="string[pyarrow]")),
        (TEXTS, lambda values: pd.Series(values, dtype="category")),
        ([key << 70 for key in INTS], lambda values: pd.Series(values, dtype=object)),
        (TEXTS, lambda values: pl.Series(values, dtype=pl.Object)),
        (INTS, pl.Series),
        (TEXTS, pl.Series),
        (TEXTS, lambda values: pl.Series(values, dtype=pl.Categorical)),
    ],
)
def test_pandas_and_polars(values, series):
    values = insert_nulls(values)
    check_source(lambda: series(values), values)
    check_source(lambda: series(values).tail(-5), values[5:])


def test_pandas_without_pyarrow(monkeypatch):
    columns = [
        (pd.Index(INTS), INTS),
        (pd.Series(insert_nulls(INTS), dtype="Int64"), insert_nulls(INTS)),
        (pd.Series(insert_nulls(TEXTS), dtype="category"), insert_nulls(TEXTS)),
    ]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    for column, values in columns:
        check_source(lambda column=column: column, values)


@pytest.mark.parametrize(
    "column",
    [
        [],
        np.array([]),
        pa.nulls(3),
        pa.nulls(3, pa.string()).dictionary_encode(),
        pl.Series([None]),
        pl.DataFrame({"id": [None]}),
        pa.table({"id": pa.nulls(3)}),
    ],
)
def test_columns_with_no_keys(column):
    hits = Filter.from_keys([""]).contains_many(column)
    assert hits.dtype == bool
    assert hits.tolist() == [False] * len(column)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("abc", "not one str"),
        (b"abc", "not one bytes"),
        (7, "not iterable"),
        (np.array([1.0]), "not numpy.float64"),
        (np.array([True]), "not numpy.bool"),
        (np.array([[1, 2]]), "not numpy.ndarray"),
        (np.array([1], "datetime64[s]"), "not numpy.datetime64"),
        (pa.array([1.0]), "Float64"),
        (pd.Series([1, None]), "not float"),
        (bytearray(b"abc"), "not one bytearray"),
        (memoryview(b"abc"), "not one memoryview"),
        (pa.py_buffer(b"abc"), "not one Buffer"),
        (pa.allocate_buffer(3, resizable=True), "not one ResizableBuffer"),
        (memoryview(pa.py_buffer(b"abc")), "not one memoryview"),
        (pa.scalar(b"abc", pa.binary(3)), "not one FixedSizeBinaryScalar"),
        *((pa.scalar("abc", getattr(pa, name)()), r"not one \w+Scalar") for name in TEXT_TYPES),
        *(
            (make_table({"id": [1], "n": [2]}), "one column of keys, not a table of 2")
            for make_table in (pa.table, pa.record_batch, pd.DataFrame, pl.DataFrame)
        ),
        (pa.array(["1"]), "holds int keys"),
        (pa.chunked_array([], pa.string()), "holds int keys"),
    ],
)
def test_an_int_filter_rejects_other_sources(source, message):
    with pytest.raises(TypeError, match=message):
        Filter(10, key_type=int).contains_many(source)


@pytest.mark.parametrize(("invalid_key", "error"), [(1, TypeError), ("\ud800", UnicodeEncodeError)])
@pytest.mark.parametrize("container", [list, iter])
def test_exactly_the_keys_before_an_invalid_key_are_inserted(invalid_key, error, container):
    interrupted, expected = Filter(ROW_COUNT), Filter(ROW_COUNT)
    with pytest.raises(error):
        interrupted.update(container([*TEXTS[:3_000], invalid_key, *TEXTS[3_000:]]))
    expected.update(TEXTS[:3_000])
    assert interrupted == expected


def test_a_list_may_shrink_while_it_is_read():
    class ListClearingKey:
        def __index__(self):
            values.clear()
            return 5

    values = [*range(10**6, 10**6 + 100), ListClearingKey(), *range(10**7, 10**7 + 5_000)]
    assert Filter.from_keys([5], 1e-9).contains_many(values).tolist() == [False] * 100 + [True]


def test_arrow_data_is_released_and_cannot_be_read_twice():
    class CachedExporter:
        def __init__(self, method, column):
            capsules = getattr(column, method)()
            setattr(self, method, lambda: capsules)

    before = pa.total_allocated_bytes()
    for method, make in [("__arrow_c_array__", pa.array), ("__arrow_c_stream__", pl.Series)]:
        source = CachedExporter(method, make(TEXTS))
        assert TEXTS[9] in Filter.from_keys(source)
        with pytest.raises(ValueError, match="already read"):
            Filter.from_keys(source)
        assert pa.total_allocated_bytes() <= before


@pytest.mark.parametrize("count", [0, 1, 5_000])
def test_the_result_is_a_writable_array_that_outlives_the_filter(count):
    hits = Filter.from_keys(range(count), key_type=int).contains_many(tuple(range(count)))
    Filter(10, key_type=int).contains_many(range(count))
    assert (hits.dtype, hits.shape, hits.sum()) == (np.bool_, (count,), count)
    hits[:] = False
    assert not hits.any()


@pytest.mark.parametrize(
    "column",
    [
        [1, pd.NA],
        [1, float("nan")],
        np.ma.array([1, 1], mask=[0, 1]),
        pd.Series([1, 2], dtype="Sparse[int]"),
        pd.Series([1, 2**100], dtype="category"),
        pd.Series(np.array([1, 2], dtype=">i8")),
        pl.Series([1, None], dtype=pl.Int128),
    ],
)
def test_uncommon_column_types_and_nulls_are_read(column):
    assert Filter.from_keys([1], fp=1e-9).contains_many(column).tolist() == [True, False]


def test_an_empty_column_of_a_csv_file_is_nulls():
    assert not Filter.from_keys(["a"]).contains_many(pd.Series([np.nan] * 3)).any()


def test_a_cuckoo_filter_is_built_from_each_key_once():
    built = Filter.from_keys([*range(5_000), None] * 10, kind="cuckoo")
    assert built.info()["keys"] == 5_000
    assert built.contains_many(range(5_000)).all()


NUL_KEYS = [b"\0%d\0x" % row for row in range(ROW_COUNT)]


@pytest.mark.parametrize(
    "column",
    [
        np.array(NUL_KEYS),
        np.array(NUL_KEYS).astype(str),
        pd.Series(NUL_KEYS).astype(bytes),
        pd.Series(NUL_KEYS).astype(bytes).array,
        pd.Series(NUL_KEYS).astype(bytes).to_frame(),
        pd.Series(NUL_KEYS, dtype="category"),
        pd.Index(NUL_KEYS),
        pd.Index([key.decode() for key in NUL_KEYS]),
    ],
)
def test_keys_with_nul_bytes_are_not_truncated(column: object) -> None:
    check_source(lambda: column, NUL_KEYS)


@pytest.mark.parametrize("dtype", ["Int64", "object", "category", "int64[pyarrow]"])
def test_a_pandas_column_of_several_chunks(dtype: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("maybeset._pandas.ROWS_PER_CHUNK", 1_000)
    values = insert_nulls(INTS)
    column = pd.Series(values, dtype="Int64").astype(dtype)
    check_source(lambda: column, values)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    if dtype != "int64[pyarrow]":
        check_source(lambda: column, values)


@pytest.mark.parametrize(
    "open_file",
    [
        lambda path: path.open(),
        lambda path: path.open("rb"),
        lambda path: path.open("rb", buffering=0),
        lambda path: io.StringIO("a\n"),
        lambda path: io.BytesIO(b"a\n"),
        lambda path: tempfile.NamedTemporaryFile(dir=path.parent),  # noqa: SIM115
        fileinput.FileInput,
    ],
)
def test_a_file_is_rejected(open_file: Callable[[Path], Any], tmp_path: Path) -> None:
    (path := tmp_path / "ids.txt").write_text("a\n")
    for call in (Filter.from_keys, Filter(10).update, Filter(10).contains_many):
        with open_file(path) as file, pytest.raises(TypeError, match=r"not a file.*line\.rstrip"):
            call(file)


PERIODS = pd.Series(pd.period_range("2020-01", periods=3, freq="M"))


@pytest.mark.parametrize(
    "column",
    [
        PERIODS,
        PERIODS.array,
        PERIODS.shift(),
        PERIODS.to_frame(),
        PERIODS.astype("category"),
        pd.Index(PERIODS),
        pd.Series(pd.interval_range(0, 3)),
        pd.Series(pd.date_range("2020", periods=3, tz="UTC")),
        pd.Series(pd.to_timedelta([1, 2])),
        pd.Series([True, None], dtype="boolean"),
        pd.MultiIndex.from_tuples([(1, 2)]),
        pd.Series(pd.arrays.ArrowExtensionArray(pa.array(PERIODS))),
        pa.array(PERIODS),
        pa.chunked_array([pa.array(PERIODS)]),
        pa.table({"month": PERIODS}),
        pa.DictionaryArray.from_arrays([0], pa.array(PERIODS)),
        pa.array([1], pa.int8()).cast(pa.bool8()),
        pa.array([bytes(16)], pa.uuid()),
        pl.Series([1]).cast(pl.Date),
    ],
)
def test_a_column_whose_storage_is_not_its_value_is_rejected(column: object) -> None:
    with pytest.raises(TypeError, match=r"must be an int, str or bytes, not .*; convert"):
        Filter.from_keys(column)


@pytest.mark.parametrize("values", [INTS, TEXTS])
@pytest.mark.parametrize("run_end_type", [pa.int16(), pa.int32(), pa.int64()])
def test_run_end_arrays(values: list[Any], run_end_type: pa.DataType) -> None:
    runs = insert_nulls(values[:1_500])
    run_ends = pa.array(range(3, ROW_COUNT + 1, 3), run_end_type)
    for run_values in (pa.array(runs), pa.array(runs).dictionary_encode()):
        check_slices_and_chunks(pa.RunEndEncodedArray.from_arrays(run_ends, run_values))


@pytest.mark.parametrize("values", [INTS, insert_nulls(TEXTS)])
@pytest.mark.parametrize(
    "make_table",
    [
        pa.table,
        pa.record_batch,
        lambda columns: pa.table(columns).to_reader(max_chunksize=1_000),
        lambda columns: pa.table({"id": pa.array(columns["id"]).dictionary_encode()}),
        pd.DataFrame,
        pl.DataFrame,
        lambda columns: pl.DataFrame(columns, schema={"id": pl.Object}),
    ],
)
def test_tables_of_one_column(values: list[Any], make_table: Callable[[Any], Any]) -> None:
    check_source(lambda: make_table({"id": values}), values)


def test_a_sliced_struct_with_null_rows() -> None:
    values = insert_nulls(INTS)
    is_null = pa.array([value is None for value in values])
    column = pa.StructArray.from_arrays([pa.array(INTS)], ["id"], mask=is_null)
    check_source(lambda: column[3:], values[3:])
    check_source(lambda: pa.record_batch({"id": INTS})[3:], INTS[3:])


@pytest.mark.parametrize("convert", [bytearray, memoryview])
def test_mutable_bytes_and_views_are_keys(convert: Callable[[bytes], Any]) -> None:
    check_source(lambda: [convert(key) for key in NUL_KEYS], NUL_KEYS)
    target = Filter(10, 1e-6, kind="cuckoo")
    target.add(convert(b"a"))
    assert "a" in target
    assert convert(b"a") in target
    target.remove(convert(b"a"))
    assert "a" not in target
