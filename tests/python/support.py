"""Helpers shared by the test files."""

import math
import os
import re
import subprocess
from pathlib import Path

import maybeset

ROOT = Path(__file__).parents[2]

KINDS = [row["kind"] for row in maybeset.size(1000)["rows"]]
FORMATS = ["hadoop", "spark", "spark-sql", "guava", "redisbloom"]

# The constructor arguments that select each kind and each format.
FILTER_OPTIONS = [{"kind": kind} for kind in KINDS] + [{"format": name} for name in FORMATS]


def get_option_id(options):
    return next(iter(options.values()))


def generate_keys(key_type, numbers):
    return [number * 7919 - 10**6 if key_type is int else f"키-{number}" for number in numbers]


def assert_rate(hits, probes, rate):
    """Asserts that `hits` is within five standard deviations of the binomial mean."""
    assert abs(hits - probes * rate) <= 5 * math.sqrt(probes * rate * (1 - rate))


def run_command(*arguments, lines=()):
    program = os.environ.get("MAYBESET_COMMAND", ROOT / "target/debug/maybeset")
    stdin = "".join(f"{line}\n" for line in lines)
    return subprocess.run(
        [program, *arguments], input=stdin, stdout=subprocess.PIPE, encoding="utf-8", check=True
    ).stdout


def run_examples(page, **names):
    """Runs a page's Python blocks in order, in one namespace."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert blocks
    for number, block in enumerate(blocks, 1):
        exec(compile(block, f"{page}, example {number}", "exec"), names)  # noqa: S102
