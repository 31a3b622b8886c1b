"""Python, Rust, the command line and other systems read each other's files."""

import copy
import json
import pickle

import numpy as np
import pytest

import maybeset
from maybeset import Filter
from support import KINDS, ROOT, generate_keys, run_command

GOLDEN_DIRECTORY = ROOT / "tests/golden"
FOREIGN_DIRECTORY = ROOT / "tests/foreign/fixtures"

# As in tests/library/golden.rs, which checks that Rust builds and reads the same files.
SEED = 0x0123_4567_89AB_CDEF
GOLDEN_KEYS = {
    "int": [(number - 100) * 1_000_003 for number in range(200)],
    "text": [f"{number}{'é' * (number % 150)}" for number in range(200)],
    "wide-int": [(number - 100) << 60 for number in range(200)],
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("key_type", ["int", "text"])
def test_python_reads_the_files_that_rust_wrote(kind, key_type):
    loaded = Filter.load(GOLDEN_DIRECTORY / f"{kind}.{key_type}.mbs")
    assert (loaded.kind, loaded.key_type, loaded.info()["seed"]) == (kind, key_type, SEED)
    assert loaded.note.endswith(" keys")
    assert loaded.contains_many(GOLDEN_KEYS[key_type]).all()


@pytest.mark.parametrize(
    ("kind", "suffix"),
    [
        *((kind, suffix) for kind in ("bloom", "scalable", "fuse") for suffix in ("int", "text")),
        ("bloom", "wide-int"),
    ],
)
def test_python_writes_the_bytes_that_rust_does(kind, suffix):
    options = {"kind": kind, "seed": SEED, "key_type": suffix.removeprefix("wide-")}
    if kind == "fuse":
        built = Filter.from_keys(GOLDEN_KEYS[suffix], 0.04, **options)
    else:
        size = (
            {"capacity": 200, "bits": 1_501, "hashes": 5} if kind == "bloom" else {"capacity": 20}
        )
        built = Filter(**size, **options)
        built.update(GOLDEN_KEYS[suffix])
    built.note = "200 keys"
    assert built.to_bytes() == (GOLDEN_DIRECTORY / f"{kind}.{suffix}.mbs").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("key_type", "name"), [(int, "int"), (str, "text")])
def test_python_and_the_command_line_give_the_same_results(kind, key_type, name, tmp_path):
    members, probes = generate_keys(key_type, range(1_000)), generate_keys(key_type, range(4_000))
    from_python, from_cli = tmp_path / "python.mbs", tmp_path / "command.mbs"
    Filter.from_keys(members, 0.05, kind=kind).save(from_python)
    run_command(
        "build", "-o", from_cli, "--kind", kind, "--key-type", name, "--fp", "5%", lines=members
    )
    for path in (from_python, from_cli):
        loaded = Filter.load(path)
        passed = [key for key in probes if key in loaded]
        assert passed[:1_000] == members
        assert run_command("filter", path, lines=probes).splitlines() == [
            str(key) for key in passed
        ]
        reported, info = json.loads(run_command("info", "--json", path)), loaded.info()
        assert {field: reported[field] for field in info} == info


def test_size_agrees_with_the_command_line():
    from_python = maybeset.size(1_000_000, 0.001)
    from_cli = json.loads(run_command("size", "--keys", "1M", "--fp", "0.1%", "--json"))
    assert from_python["recommended"] == from_cli["recommended"]
    for python_row, cli_row in zip(from_python["rows"], from_cli["rows"], strict=True):
        assert python_row.items() <= cli_row.items()


@pytest.mark.parametrize(("suffix", "key_type"), [("longs", int), ("strings", str)])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hadoop/jenkins", {"format": "hadoop", "variant": "jenkins", "bits": 9586, "hashes": 7}),
        ("spark/v1", {"format": "spark"}),
        ("spark/v2-seeded", {"format": "spark", "bits": 8086, "seed": 42}),
        ("spark/sql-xxhash64", {"format": "spark-sql", "variant": "v2", "bits": 9600}),
        ("guava/mitz64", {"format": "guava"}),
        ("redisbloom/single", {"format": "redisbloom"}),
    ],
)
def test_other_systems_files_are_read_and_rebuilt(name, options, suffix, key_type):
    def read_lines(file):
        return [
            key_type(line)
            for line in (FOREIGN_DIRECTORY / file).read_bytes().decode().split("\n")[:-1]
        ]

    path = FOREIGN_DIRECTORY / f"{name}-{suffix}.bin"
    probes = read_lines(f"keys/{suffix}-probes.txt")
    hits = Filter.load(path, options["format"], key_type).contains_many(probes)
    passed = [probe for probe, hit in zip(probes, hits, strict=True) if hit]
    assert passed == read_lines(f"{name}-{suffix}.maybe.txt")

    built = Filter(1_000, key_type=key_type, **options)
    built.update(read_lines(f"keys/{suffix}.txt"))
    assert built.to_bytes() == path.read_bytes()


def test_int32_keys_match_guavas_integer_funnel() -> None:
    def read_integers(name: str) -> list[int]:
        return [int(line) for line in (FOREIGN_DIRECTORY / name).read_text().splitlines()]

    path, members = FOREIGN_DIRECTORY / "guava/mitz64-ints.bin", read_integers("keys/ints.txt")
    probes = np.array(read_integers("keys/ints-probes.txt"))
    loaded = Filter.load(path, "guava", "int32")
    for target in (
        loaded,
        loaded.copy(),
        copy.deepcopy(loaded),
        pickle.loads(pickle.dumps(loaded)),
    ):
        assert target.key_type == target.info()["key_type"] == "int32"
        assert target.contains_many(members).all()
        assert all(key in target for key in members)
        passed = probes[target.contains_many(probes)].tolist()
        assert passed == read_integers("guava/mitz64-ints.maybe.txt")
    assert loaded != Filter.load(path, "guava", int)
    assert Filter.from_keys(members, key_type="int32", format="guava") == loaded

    assert members[0] + 2**32 not in loaded
    with pytest.raises(ValueError, match="an int32 key must be from"):
        loaded.add(2**31)


def test_another_systems_sizing_warns_when_it_misses_the_rate():
    with pytest.warns(RuntimeWarning, match="not the 1e-6 asked for"):
        Filter(1_000, 1e-6, format="spark")


def test_file_errors_name_their_cause(tmp_path):
    guava = FOREIGN_DIRECTORY / "guava/mitz64-longs.bin"
    with pytest.raises(ValueError, match="give `format` and `key_type`"):
        Filter.load(guava)
    with pytest.raises(TypeError, match="give `key_type`"):
        Filter.load(guava, "guava")
    with pytest.raises(TypeError, match="holds int keys, not text"):
        Filter.load(GOLDEN_DIRECTORY / "bloom.int.mbs", key_type=str)
    with pytest.raises(TypeError, match=r"holds \(text, int\) keys"):
        Filter.load(GOLDEN_DIRECTORY / "bloom.pair.mbs")
    with pytest.raises(FileNotFoundError, match="absent"):
        Filter.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        Filter(1).save(tmp_path / "absent" / "filter")


def test_a_corrupt_file_is_rejected():
    data = Filter.from_keys(range(100)).to_bytes()
    for offset in range(len(data)):
        flipped = bytearray(data)
        flipped[offset] ^= 1
        for damaged in (data[:offset], flipped):
            with pytest.raises(ValueError, match="file"):
                Filter.from_bytes(damaged)


def test_a_missing_file_has_its_errno_and_name(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        Filter.load(tmp_path / "none.mbs")
    assert (raised.value.errno, raised.value.filename) == (2, str(tmp_path / "none.mbs"))


def test_info_has_the_parameters_of_a_compatible_filter():
    original = Filter(1_000, 0.03, format="guava", variant="mitz32")
    geometry = {name: original.info()[name] for name in ("bits", "hashes", "variant")}
    assert Filter(1, format="guava", **geometry) | original == original
