"""Threads share a filter."""

import operator
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

from maybeset import Filter


@pytest.mark.parametrize("kind", ["blocked", "cuckoo", "scalable"])
def test_no_key_is_lost_between_threads(kind):
    parts = np.arange(80_000).reshape(4, -1)
    shared = Filter(100 if kind == "scalable" else parts.size, kind=kind, key_type=int)

    def add_single_keys(part):
        for key in part.tolist():
            shared.add(key)
            assert key in shared

    def add_arrays(part):
        for chunk in np.split(part, 20):
            shared.update(chunk)
            assert shared.copy().contains_many(chunk).all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(operator.call, [add_single_keys, add_arrays] * 2, parts))
    assert shared.contains_many(parts.ravel()).all()


def test_two_filters_can_merge_into_each_other():
    pair = [Filter.from_keys([key], capacity=10_000) for key in "ab"]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(operator.ior, pair * 500, pair[::-1] * 500))
    assert pair[0] == pair[1]


def test_an_iterator_may_use_the_filter_being_updated():
    seen = Filter(10_000, 1e-9, key_type=int)
    seen.update(key for key in range(5_000) if key not in seen and seen.add(-key - 1))
    assert seen.contains_many(range(-5_000, 5_000)).all()


@pytest.mark.parametrize("container", [np.asarray, pa.array])
@pytest.mark.parametrize("method", [Filter.update, Filter.contains_many])
def test_arrays_are_read_without_the_gil(container, method):
    """With thread switching disabled, the other thread runs only if the call releases the GIL."""
    ids, keys = Filter(100_000, key_type=int), container(np.arange(100_000))
    method(ids, keys)
    start_event, completed = threading.Event(), []
    other = threading.Thread(target=lambda: completed.append(start_event.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1_000)
    try:
        other.start()
        start_event.set()
        for _ in range(2_000):
            method(ids, keys)
            if completed:
                break
        assert completed
    finally:
        sys.setswitchinterval(interval)
        other.join()
