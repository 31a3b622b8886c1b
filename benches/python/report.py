"""Formats benchmark results and publishes them in the manual."""

import os
import subprocess
from collections.abc import Iterable, Sequence


def run_companion(*arguments: object, stdin: str = "") -> str:
    """Runs benches/src/bin/companion.rs, which `cargo xtask bench` builds."""
    command = [os.environ["MAYBESET_COMPANION"], *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def format_ratio(ratio: float, is_met: bool) -> str:
    return f"{ratio:.2f}x" if is_met else f"**{ratio:.2f}x, missed**"


def publish_results(results: str, page: str, section: str, *, is_full_run: bool) -> None:
    print(results)
    if is_full_run:
        run_companion("publish", page, section, stdin=results)
