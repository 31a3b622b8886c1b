"""Benchmarks the Python package against abloom, rbloom and the Rust batch calls."""

import argparse
import json
import platform
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import abloom
import numpy as np
import pyarrow as pa
import rbloom

import maybeset
from report import format_ratio, format_table, publish_results, run_companion

RATE = 0.01
MIN_ROUNDS = 5
MIN_SECONDS = 0.3

Operation = Callable[[Any, Any], object]


def add_each(target: Any, keys: list[Any]) -> None:
    for key in keys:
        target.add(key)


def query_each(target: Any, keys: list[Any]) -> None:
    for key in keys:
        key in target  # noqa: B015


def update(target: Any, keys: Any) -> None:
    target.update(keys)


def contains_many(target: Any, keys: Any) -> None:
    target.contains_many(keys)


def clone_function(operation: Operation) -> Operation:
    """Returns a copy with its own bytecode, which Python can specialise for one filter type."""
    return type(operation)(operation.__code__.replace(), globals())


def measure_best_times(
    operation: Operation, filters: list[Any], keys: Any, members: Any
) -> list[float]:
    """Returns nanoseconds per key. Rounds are interleaved, so noise affects `filters` equally."""
    operations = [clone_function(operation) for _ in filters]
    best = [float("inf")] * len(filters)
    round_count, deadline = 0, time.perf_counter() + MIN_SECONDS
    while round_count < MIN_ROUNDS or time.perf_counter() < deadline:
        for index, target in enumerate(filters):
            target.clear()
            if keys is not members:
                target.update(members)
            start = time.perf_counter_ns()
            operations[index](target, keys)
            best[index] = min(best[index], (time.perf_counter_ns() - start) / len(keys))
        round_count += 1
    return best


def generate_workload(key_type: type, count: int) -> tuple[list[Any], list[Any]]:
    """Returns `count` members and `count` queries, of which a random half are members."""
    random = np.random.default_rng(1)
    members, non_members = random.integers(1 << 60, size=(2, count))
    queries = np.where(random.random(count) < 0.5, random.permutation(members), non_members)
    if key_type is int:
        return members.tolist(), queries.tolist()
    return [f"{key:016x}" for key in members.tolist()], [f"{key:016x}" for key in queries.tolist()]


def measure_object_calls(key_type: type[int | str], count: int) -> Iterator[list[str]]:
    members, queries = generate_workload(key_type, count)
    filters = [
        maybeset.Filter(count, RATE, key_type=key_type),
        abloom.BloomFilter(count, RATE),
        abloom.BloomFilter(count, RATE, serializable=True),
        rbloom.Bloom(count, RATE),
    ]
    for name, operation, keys, target in [
        ("`add`", add_each, members, 1),
        ("`in`", query_each, queries, 1),
        ("`update(list)`", update, members, 2),
    ]:
        times = measure_best_times(operation, filters, keys, members)
        speedup = times[1] / times[0]
        cells = [name, key_type.__name__, f"{count:,}", *(f"{ns:.1f}" for ns in times)]
        yield [*cells, f"{target}x", format_ratio(speedup, speedup >= target)]


def measure_array_calls(count: int) -> Iterator[list[str]]:
    rust = json.loads(run_companion("batch", count, RATE))
    containers: list[tuple[str, type[int | str], Callable[[list[Any]], Any]]] = [
        ("NumPy int64", int, partial(np.array, dtype=np.int64)),
        ("Arrow int64", int, pa.array),
        ("Arrow string", str, pa.array),
    ]
    for name, key_type, container in containers:
        members, queries = map(container, generate_workload(key_type, count))
        target = maybeset.Filter(count, RATE, key_type=key_type)
        for operation, keys in [(update, members), (contains_many, queries)]:
            [python] = measure_best_times(operation, [target], keys, members)
            native = rust[key_type.__name__][operation.__name__]
            cells = [
                f"`{operation.__name__}`",
                name,
                f"{count:,}",
                f"{python:.2f}",
                f"{native:.2f}",
            ]
            yield [*cells, format_ratio(python / native, python <= 1.3 * native)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="time small inputs, and only print")
    quick = parser.parse_args().quick
    lists, arrays = ([100_000], [1_000_000]) if quick else ([10_000, 10**6], [10**6, 10**7])

    peers = ["abloom", "abloom, serializable", "rbloom"]
    objects = format_table(
        ["Call", "Key", "Keys", "maybeset", *peers, "Target", "Speed over abloom"],
        (row for count in lists for key in (int, str) for row in measure_object_calls(key, count)),
    )
    batches = format_table(
        ["Call", "Array", "Keys", "Python", "Rust", "Time over Rust (target 1.3x)"],
        (row for count in arrays for row in measure_array_calls(count)),
    )
    versions = ", ".join(f"{peer} {version(peer)}" for peer in ("abloom", "rbloom"))
    results = f"{objects}\n{batches}\nPython {platform.python_version()}, {versions}."
    publish_results(results, "docs/python.md", "speed", is_full_run=not quick)


if __name__ == "__main__":
    main()
