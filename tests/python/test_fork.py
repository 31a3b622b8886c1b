"""The child of a fork can use a filter, whatever the parent's other threads were doing with it."""

import contextlib
import operator
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from maybeset import Filter

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]

# Only a deadlocked child reaches it.
CHILD_TIMEOUT_SECONDS = 60
FORK_COUNT = 15
KEYS = np.arange(20_000)


def assert_passes_in_child(check: Callable[[], None]) -> None:
    if (pid := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(CHILD_TIMEOUT_SECONDS)
            check()
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 0


@contextlib.contextmanager
def repeat_in_threads(*operations: Callable[[], object]) -> Iterator[None]:
    stop, started = threading.Event(), threading.Barrier(len(operations) + 1)

    def repeat(operation: Callable[[], object]) -> None:
        started.wait()
        while not stop.is_set():
            operation()

    with ThreadPoolExecutor(len(operations)) as pool:
        futures = [pool.submit(repeat, operation) for operation in operations]
        try:
            started.wait()
            yield
        finally:
            stop.set()
    for future in futures:
        future.result()


def check_reads_and_writes(shared: Filter) -> None:
    assert 1 in shared
    shared.add(-1)
    shared.update(np.array([-2]))
    assert shared.copy().contains_many(np.arange(-2, KEYS.size)).all()


OPERATIONS: dict[str, Callable[[Filter, Filter], object]] = {
    "update": lambda shared, _: shared.update(KEYS),
    "add": lambda shared, _: shared.add(1),
    "query": lambda shared, _: shared.contains_many(KEYS),
    "info": lambda shared, _: shared.info(),
    "merge into": operator.ior,
    "merge from": lambda shared, other: operator.ior(other, shared),
}


@pytest.mark.parametrize(
    "names",
    [["update"], ["query"], ["merge into"], ["merge from"], ["update", "add"], list(OPERATIONS)],
    ids=str,
)
def test_fork_while_threads_hold_or_await_the_lock(names: list[str]) -> None:
    shared, other = (Filter(200_000, key_type=int) for _ in range(2))
    shared.update(KEYS)
    operations = [lambda name=name: OPERATIONS[name](shared, other) for name in names]
    with repeat_in_threads(*operations):
        for _ in range(FORK_COUNT):
            assert_passes_in_child(lambda: check_reads_and_writes(shared))


def test_the_child_sees_no_partial_mutation() -> None:
    shared = Filter(KEYS.size, key_type=int, kind="cuckoo")

    def refill() -> None:
        shared.clear()
        shared.update(KEYS)

    def check_whole_batches() -> None:
        key_count = Filter.from_bytes(shared.to_bytes()).info()["keys"]
        assert key_count % 2_048 == 0 or key_count == KEYS.size
        assert shared.contains_many(KEYS[:key_count]).all()

    with repeat_in_threads(refill):
        for _ in range(FORK_COUNT):
            assert_passes_in_child(check_whole_batches)


def test_fork_from_inside_an_update_and_again_in_the_child() -> None:
    shared = Filter(200_000, key_type=int)
    shared.update(KEYS)

    def fork_again() -> None:
        with repeat_in_threads(lambda: shared.update(KEYS)):
            for _ in range(FORK_COUNT):
                assert_passes_in_child(lambda: check_reads_and_writes(shared))

    def generate_keys() -> Iterator[int]:
        assert_passes_in_child(fork_again)
        yield -3

    shared.update(generate_keys())
    assert -3 in shared
