"""The methods and operators of Filter."""

import copy
import enum
import operator
import pickle
import subprocess
import sys
import uuid

import numpy as np
import pytest

import maybeset
from maybeset import Filter, FullError
from support import (
    FILTER_OPTIONS,
    KINDS,
    ROOT,
    assert_rate,
    generate_keys,
    get_option_id,
    run_examples,
)

# Other systems' sizing misses its rate for so few keys. test_files.py checks the warning.
pytestmark = pytest.mark.filterwarnings("ignore:this .* filter gives a rate")

# Single keys reach every foreign format by one path.
CODE_PATH_OPTIONS = [*({"kind": kind} for kind in KINDS), {"format": "hadoop"}]

every_filter = pytest.mark.parametrize("options", FILTER_OPTIONS, ids=get_option_id)
every_key_type = pytest.mark.parametrize("key_type", [int, str])


@every_filter
@every_key_type
def test_members_are_found_and_non_members_match_at_the_predicted_rate(options, key_type):
    members, others = (
        generate_keys(key_type, range(5_000)),
        generate_keys(key_type, range(5_000, 45_000)),
    )
    built = Filter.from_keys(members, 0.02, **options)
    assert built.kind == get_option_id(options)
    assert built.contains_many(members).all()
    assert all(key in built for key in members)

    hits = built.contains_many(others)
    assert hits[:3_000].tolist() == [key in built for key in others[:3_000]]
    predicted = built.info()["predicted_fp"]
    assert predicted < 0.023
    assert_rate(hits.sum(), len(others), predicted)


@pytest.mark.parametrize(
    "options", [o for o in CODE_PATH_OPTIONS if o != {"kind": "fuse"}], ids=get_option_id
)
@every_key_type
def test_add_matches_update_and_clear_removes_all_keys(options, key_type):
    members = generate_keys(key_type, range(300))
    one_by_one = Filter(300, 0.001, key_type=key_type, **options)
    for key in members:
        was_absent = key not in one_by_one
        assert one_by_one.add(key) is was_absent
    assert one_by_one.contains_many(members).all()
    one_by_one.clear()
    assert not one_by_one.contains_many(members).any()
    one_by_one.update(members)
    assert one_by_one == Filter.from_keys(members, 0.001, **options)


@every_filter
@every_key_type
def test_copies_pickles_and_files_are_equal(options, key_type, tmp_path):
    members = generate_keys(key_type, range(500))
    built = Filter.from_keys(members, **options)
    built.save(tmp_path / "filter")
    load_arguments = (built.format, key_type) if "format" in options else ()
    for duplicate in [
        built.copy(),
        copy.copy(built),
        copy.deepcopy(built),
        pickle.loads(pickle.dumps(built)),
        Filter.load(tmp_path / "filter", *load_arguments),
        Filter.from_bytes(built.to_bytes(), *load_arguments),
    ]:
        assert duplicate == built
        assert duplicate.contains_many(members).all()
        if built.kind != "fuse":
            duplicate.clear()
            assert duplicate != built


@pytest.mark.parametrize("options", CODE_PATH_OPTIONS, ids=get_option_id)
@pytest.mark.parametrize(("member", "wrong_key"), [(42, "42"), (42, b"42"), ("42", 42)])
def test_a_key_of_the_other_type_is_an_error(options, member, wrong_key):
    built = Filter.from_keys([member], **options)
    for call in (built.add, built.remove, built.__contains__):
        with pytest.raises(TypeError, match="the filter holds"):
            call(wrong_key)
    for batch in ([wrong_key], [wrong_key] * 200, iter([wrong_key])):
        with pytest.raises(TypeError, match="the filter holds"):
            built.contains_many(batch)


@every_key_type
@pytest.mark.parametrize(
    "value", [1.0, (1,), object(), np.float64(1), np.True_, memoryview(np.arange(2))]
)
def test_other_values_are_not_keys(key_type, value):
    with pytest.raises(TypeError, match="must be an int, str or bytes"):
        _ = value in Filter(10, key_type=key_type)


def test_none_is_never_a_member():
    built = Filter.from_keys([None, "", "None"])
    assert None not in built
    with pytest.raises(TypeError, match="not None"):
        built.add(None)


def test_equal_values_of_any_type_are_one_key():
    class Name(str):
        pass

    level = enum.IntEnum("Level", {"ONE": 1})
    ints = Filter.from_keys([1, 2**64 - 2], 1e-9)
    assert ints.contains_many([np.int8(1), True, level.ONE, np.uint64(2**64 - 2)]).all()
    assert Filter.from_keys(["é"], 1e-9).contains_many(["é".encode(), Name("é")]).all()


def test_integers_go_up_to_128_bits():
    edges = [-(2**127), -(2**63) - 1, -(2**63), 2**63, 2**64, 2**128 - 1, uuid.NAMESPACE_DNS.int]
    built = Filter.from_keys(edges, 1e-9)
    assert all(key in built for key in edges)
    assert 0 not in built
    for key in (2**128, -(2**127) - 1):
        with pytest.raises(OverflowError, match=r"2\*\*128 - 1"):
            built.add(key)


@pytest.mark.parametrize(
    "options", [{"kind": "bit-array"}, {"kind": "bloom"}, {}, {"format": "spark"}]
)
def test_union_and_intersection(options):
    def build_filter(numbers):
        built = Filter(3_000, key_type=int, **options)
        built.update(numbers)
        return built

    low, high = build_filter(range(2_000)), build_filter(range(1_000, 3_000))
    assert low | high == build_filter(range(3_000))
    common = low & high
    assert common.contains_many(range(1_000, 2_000)).all()
    assert common.contains_many(range(1_000)).sum() < 50
    assert low == build_filter(range(2_000))

    alias = low
    low |= low
    low &= high
    assert low is alias
    assert low == common


@pytest.mark.parametrize(
    ("options", "difference"),
    [
        ({"capacity": 5_000}, "size"),
        ({"seed": 1}, "seed"),
        ({"kind": "bloom"}, "kind"),
        ({"key_type": int}, "key type"),
        ({"format": "guava"}, "format"),
    ],
)
def test_incompatible_filters_do_not_merge(options, difference):
    target = Filter.from_keys(generate_keys(str, range(1_000)))
    before = target.copy()
    with pytest.raises(ValueError, match=f"differ in .*{difference}"):
        target |= Filter(**{"capacity": 1_000, **options})
    assert target == before


def test_an_unsupported_operation_is_a_type_error():
    fuse, cuckoo = Filter.from_keys(["a"], kind="fuse"), Filter(10, kind="cuckoo")
    for call in [
        lambda: fuse.add("b"),
        lambda: fuse.update(["b"]),
        fuse.clear,
        lambda: Filter(10).remove("a"),
        lambda: Filter(10, format="guava").remove("a"),
        lambda: operator.ior(cuckoo, cuckoo),
    ]:
        with pytest.raises(TypeError, match="filter cannot"):
            call()
    with pytest.raises(TypeError, match="unsupported operand"):
        Filter(10) | {"a"}


def test_a_cuckoo_filter_removes_one_copy_at_a_time():
    carts = Filter(3, 1e-6, kind="cuckoo")
    carts.update(["a", "a", "b"])
    carts.remove("a")
    assert "a" in carts
    carts.remove("a")
    assert carts.contains_many(["a", "b"]).tolist() == [False, True]
    with pytest.raises(KeyError, match="'a'"):
        carts.remove("a")


@pytest.mark.parametrize("batch", [list(range(9_000)), np.arange(9_000)])
def test_full_error_reports_the_inserted_count(batch):
    full = Filter(5_000, kind="cuckoo", key_type=int)
    with pytest.raises(FullError, match="full") as raised:
        full.update(batch)
    inserted = raised.value.inserted
    assert full.info()["keys"] == inserted >= 5_000
    assert full.contains_many(batch[:inserted]).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_filter_of_no_keys_matches_nothing(kind):
    assert not Filter.from_keys([], kind=kind, key_type=int).contains_many(range(1_000)).any()


def test_info_shows_an_overfull_filter():
    built = Filter(1_000, key_type=int, seed=7, allow_overfill=True)
    built.update(range(3_000))
    info = built.info()
    assert (info["capacity"], info["seed"], info["overfull"]) == (1_000, 7, True)
    assert info["keys"] == pytest.approx(3_000, rel=0.1)
    assert repr(built).startswith("<maybeset.Filter: blocked, for 1,000 int keys")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        *[({"fp": fp}, ValueError, "rate") for fp in (0, 1, -0.1, float("nan"), 1e-300)],
        ({"capacity": -1}, OverflowError, "negative"),
        ({"capacity": 2**64 - 1}, ValueError, "keys"),
        ({"capacity": 10**14, "key_type": int}, MemoryError, "cannot allocate"),
        ({"kind": "ribbon"}, ValueError, "ribbon"),
        ({"kind": "fuse"}, ValueError, "from_keys"),
        ({"format": "parquet"}, ValueError, "parquet"),
        ({"format": "guava", "kind": "cuckoo"}, ValueError, "`kind` does not apply"),
        ({"format": "guava", "variant": "v2"}, ValueError, "no variant v2"),
        ({"variant": "v2"}, ValueError, "`variant` does not apply"),
        ({"hashes": 3}, ValueError, "hashes"),
        ({"fp": 1e-6, "bits": 1_024}, ValueError, "bits"),
        ({"key_type": float}, ValueError, "key_type must be"),
        ({"seed": -1}, ValueError, "seed"),
    ],
)
def test_errors_name_the_invalid_argument(options, error, message):
    with pytest.raises(error, match=message):
        Filter(**{"capacity": 1_000, **options})


def test_size_gives_the_filter_that_is_built():
    for row in maybeset.size(10_000, 0.001)["rows"]:
        built = Filter.from_keys(range(10_000), 0.001, kind=row["kind"])
        assert built.info()["bits"] == row["bits"]
    assert maybeset.size(1_000, needs=["delete"])["recommended"] == "cuckoo"
    assert maybeset.size(bits=1_600_000, kinds=["bloom"])["rows"][0]["keys"] == 166_788
    with pytest.raises(ValueError, match="not a valid item of `needs`"):
        maybeset.size(1_000, needs=["fly"])


def test_the_stubs_match_the_module():
    check = ["mypy.stubtest", "maybeset._maybeset", "--mypy-config-file", "pyproject.toml"]
    assert subprocess.run([sys.executable, "-m", *check], cwd=ROOT, check=False).returncode == 0


def test_the_examples_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples("python.md")
