"""A signal handler runs during a long call, and its exception stops the call."""

import contextlib
import signal
from collections import Counter
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from maybeset import Filter

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs setitimer")

# Enough for many polls in an optimised build. A call that is interrupted reads only the first part.
KEY_COUNT = 1 << 28

SOURCES: dict[str, Callable[[], Any]] = {
    "numpy": lambda: np.broadcast_to(np.int64(7), KEY_COUNT),
    "arrow": lambda: pa.chunked_array([pa.array(np.arange(KEY_COUNT >> 10))] * 1_024),
    "run-end": lambda: pa.RunEndEncodedArray.from_arrays([KEY_COUNT], [7]),
    "pandas": lambda: pd.Series(np.zeros(KEY_COUNT, np.int8), copy=False),
    "list": lambda: [7] * (KEY_COUNT >> 4),
}


@contextlib.contextmanager
def expect_interrupt(is_armed: Callable[[], bool] = lambda: True) -> Iterator[None]:
    """Raises KeyboardInterrupt when a timer's handler has run three times in one instruction.

    Pending signals coalesce, so a call that never polls runs the handler once, however long it is.
    """
    call_counts: Counter[object] = Counter()

    def handle_timer(_: int, frame: FrameType | None) -> None:
        if frame is not None and frame.f_code is not handle_timer.__code__ and is_armed():
            call_counts[frame, frame.f_lasti] += 1
            if call_counts[frame, frame.f_lasti] == 3:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise KeyboardInterrupt

    previous_handler = signal.signal(signal.SIGALRM, handle_timer)
    signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("method", ["update", "contains_many", "from_keys"])
def test_reading_keys_is_interrupted(source: str, method: str) -> None:
    target, keys = Filter(1_000_000, key_type=int), SOURCES[source]()
    with expect_interrupt():
        getattr(target, method)(keys)
    target.add(-1)
    assert -1 in target


@pytest.mark.parametrize(
    "options",
    [{"kind": "bloom"}, {"kind": "cuckoo"}, {"kind": "fuse"}, {"format": "guava"}],
    ids=str,
)
def test_building_after_the_last_key_is_interrupted(options: dict[str, Any]) -> None:
    is_exhausted = False

    def generate_batches() -> Iterator[pa.RecordBatch]:
        nonlocal is_exhausted
        yield pa.record_batch({"key": np.arange(6_000_000)})
        is_exhausted = True

    keys = pa.RecordBatchReader.from_batches(pa.schema({"key": pa.int64()}), generate_batches())
    with expect_interrupt(lambda: is_exhausted):
        Filter.from_keys(keys, 1e-6, **options)


def test_an_interrupt_while_converting_a_key_is_not_replaced() -> None:
    class InterruptedKey:
        def __index__(self) -> int:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Filter.from_keys([InterruptedKey()])
