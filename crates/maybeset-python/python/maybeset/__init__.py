"""Approximate membership: no false negatives, and the requested false-positive rate.

>>> seen = Filter(1_000_000, fp=0.01)
>>> seen.update(["alice", "bob"])
>>> "alice" in seen
True
"""

# The extension module uses _pandas. A later import could be in progress when another thread forks.
from maybeset import _pandas  # noqa: F401
from maybeset._maybeset import Filter, FullError, __version__, size

__all__ = ["Filter", "FullError", "__version__", "size"]
