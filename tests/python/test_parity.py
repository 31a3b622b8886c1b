"""Python and the command line build the same bytes. tests/dynamic compares Rust with the latter."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

from maybeset import Filter
from support import FILTER_OPTIONS, generate_keys, get_option_id, run_command

pytestmark = pytest.mark.filterwarnings("ignore:this .* filter gives a rate")


def build_with_command(directory: Path, keys: list[Any], **options: object) -> bytes:
    """Runs `maybeset build` with a flag for each of `options` that is not None."""
    flags = [
        f"--{name.replace('_', '-')}={value}"
        for name, value in options.items()
        if value is not None
    ]
    run_command("build", "-o", directory / "filter", *flags, lines=keys)
    return (directory / "filter").read_bytes()


@pytest.mark.parametrize("options", FILTER_OPTIONS, ids=get_option_id)
@pytest.mark.parametrize("key_type", ["text", "int", "int32"])
@pytest.mark.parametrize("capacity", [None, 10_000])
@pytest.mark.parametrize("distinct_count", [700, 7_000])
def test_from_keys_gives_the_bytes_of_the_command_line(
    options: dict[str, Any],
    key_type: Any,
    capacity: int | None,
    distinct_count: int,
    tmp_path: Path,
) -> None:
    keys = generate_keys(str if key_type == "text" else int, range(distinct_count)) * 10
    options = {**options, "key_type": key_type, "capacity": capacity}
    expected = build_with_command(tmp_path, keys, **options)
    assert Filter.from_keys(keys, **options).to_bytes() == expected


def test_repeats_do_not_enlarge_a_filter(tmp_path: Path) -> None:
    built = Filter.from_keys(np.arange(5_000_000) % 1_000)
    assert built.info()["capacity"] == 1_000
    assert built.to_bytes() == build_with_command(tmp_path, [*range(1_000)], key_type="int")
