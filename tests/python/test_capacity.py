"""A filter that passes its capacity raises FullError, unless overfilling is allowed."""

import copy
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pytest

from maybeset import Filter, FullError
from support import KINDS

BLOOM_OPTIONS = [
    *({"kind": kind} for kind in ("blocked", "bloom", "bit-array")),
    *({"format": name} for name in ("hadoop", "spark", "spark-sql", "guava")),
]
every_bloom_filter = pytest.mark.parametrize("options", BLOOM_OPTIONS, ids=str)

pytestmark = pytest.mark.filterwarnings("ignore:this .* filter gives a rate")


def add_until_full(target: Filter, keys: list[Any]) -> int:
    """Returns the number of keys added, including the one that raised."""
    for key_count, key in enumerate(keys, 1):
        try:
            target.add(key)
        except FullError as error:
            stored_count = error.inserted
        else:
            continue
        assert stored_count == 1
        assert key in target
        return key_count
    pytest.fail("no add raised FullError")


@every_bloom_filter
@pytest.mark.parametrize("convert", [int, str, np.int64])
def test_add_raises_soon_after_the_capacity(
    options: dict[str, Any], convert: Callable[[int], Any]
) -> None:
    target = Filter(1_000, key_type=str if convert is str else int, **options)
    assert 1_000 < add_until_full(target, [convert(key) for key in range(5_000)]) < 1_300
    with pytest.raises(FullError, match=r"capacity is 1,000 keys.*allow_overfill=True"):
        target.add(convert(0))


@every_bloom_filter
@pytest.mark.parametrize("container", [list, iter, np.array, pa.array])
def test_update_stores_every_key_and_then_raises(
    options: dict[str, Any], container: Callable[[Any], Any]
) -> None:
    target, expected = (
        Filter(2_000, key_type=int, allow_overfill=allow, **options) for allow in (False, True)
    )
    with pytest.raises(FullError, match="overfull") as raised:
        target.update(container(range(5_000)))
    expected.update(range(5_000))
    assert raised.value.inserted == 5_000
    assert target == expected


@every_bloom_filter
@pytest.mark.parametrize("batch_size", [1, 150])
def test_update_raises_exactly_when_the_filter_is_overfull(
    options: dict[str, Any], batch_size: int
) -> None:
    target = Filter(20_000, key_type=int, **options)
    target.update(range(19_900))
    for start in range(19_900, 25_000, batch_size):
        try:
            target.update(range(start, start + batch_size))
        except FullError:
            break
        assert not target.info()["overfull"]
    assert target.info()["overfull"]


def test_keys_of_a_failed_update_count() -> None:
    target = Filter(1_000, key_type=int)
    target.add(0)
    with pytest.raises(TypeError):
        target.update([*range(5_000), "text"])
    with pytest.raises(FullError):
        target.add(0)


def test_duplicates_and_growth_are_not_overfilling() -> None:
    for target, keys in [
        (Filter(1_000, key_type=int), [*range(1_000)] * 20),
        (Filter(100, key_type=int, kind="scalable"), range(20_000)),
        (Filter(100, key_type=int, format="redisbloom"), range(20_000)),
    ]:
        for key in keys:
            target.add(key)
        target.update(keys)
        assert not target.info()["overfull"]


def test_a_cuckoo_filter_is_checked_by_its_exact_count() -> None:
    target = Filter(1_000, key_type=int, kind="cuckoo")
    assert add_until_full(target, list(range(2_000))) == 1_001
    target.remove(0)
    target.remove(1)
    target.add(0)
    assert target.info()["keys"] == 1_000


@every_bloom_filter
def test_a_union_is_checked(options: dict[str, Any]) -> None:
    left, right = (Filter(1_000, key_type=int, **options) for _ in range(2))
    left.update(range(900))
    right.update(range(900, 1_800))
    with pytest.raises(FullError):
        left | right
    assert not left.info()["overfull"]
    with pytest.raises(FullError) as raised:
        left |= right
    assert raised.value.inserted == 0
    assert left.contains_many(range(1_800)).all()

    left.allow_overfill = True
    assert (left | right).allow_overfill
    left.allow_overfill = False
    left.clear()
    left.update(range(1_000))


@every_bloom_filter
@pytest.mark.parametrize("allow_overfill", [False, True])
def test_every_constructor_and_copy_has_the_setting(
    options: dict[str, Any], allow_overfill: bool, tmp_path: Path
) -> None:
    setting = {"allow_overfill": True} if allow_overfill else {}
    original = Filter.from_keys(range(1_000), **options, **setting)
    original.save(tmp_path / "filter")
    for target in [
        original.copy(),
        copy.copy(original),
        copy.deepcopy(original),
        *(pickle.loads(pickle.dumps(original, protocol)) for protocol in (0, 5)),
        Filter.load(tmp_path / "filter", original.format, int, **setting),
        Filter.from_bytes(original.to_bytes(), original.format, int, **setting),
        original,
    ]:
        assert target.allow_overfill is allow_overfill
        if allow_overfill:
            target.update(range(3_000))
            target.add(-1)
            assert target.info()["overfull"]
        else:
            assert add_until_full(target, list(range(1_000, 3_000))) < 1_000


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "scalable"])
def test_from_keys_rejects_more_keys_than_its_capacity(kind: str) -> None:
    with pytest.raises(FullError, match=r"capacity of 1,000 keys.*larger `capacity`") as raised:
        Filter.from_keys(range(2_000), capacity=1_000, kind=kind, allow_overfill=True)
    assert raised.value.inserted == 0


@pytest.mark.skipif(sys.platform != "linux", reason="counts Linux's page faults")
@pytest.mark.parametrize("options", [{}, {"format": "guava"}], ids=str)
def test_a_new_filter_does_not_read_its_table(options: dict[str, Any]) -> None:
    import resource

    def count_page_faults() -> int:
        return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt

    Filter(10, **options).add("loads the code")
    initial_count = count_page_faults()
    target = Filter(10**9, **options)
    target.add("a")
    target.update(["b"])
    # The table is 1.2 GB, which is 570 huge pages.
    assert count_page_faults() - initial_count < 200


def test_a_pickle_of_release_0_1_0_opens_even_if_overfull() -> None:
    loaded = pickle.loads((Path(__file__).parent / "overfull-0.1.0.pickle").read_bytes())
    assert loaded.contains_many(range(300)).all()
    with pytest.raises(FullError):
        loaded.add(300)
