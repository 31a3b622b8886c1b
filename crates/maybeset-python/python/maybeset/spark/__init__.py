"""Drop the rows of a Spark DataFrame that cannot join, before they are shuffled.

Needs the `spark` extra, on the driver and on every worker.
"""

from maybeset.spark._build import build
from maybeset.spark._join import semi_join
from maybeset.spark._probe import prefilter

__all__ = ["build", "prefilter", "semi_join"]
