"""An exact semi-join with a prefilter."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from maybeset.spark._build import build
from maybeset.spark._keys import KeyColumn, to_key_column
from maybeset.spark._probe import prefilter


def semi_join(
    df: DataFrame, members: DataFrame, on: str | Sequence[str], fp: float = 0.01
) -> DataFrame:
    """Returns `df.join(members, on, "left_semi")`, shuffling few non-matching rows of `df`.

    The filter is built during this call and the join runs later, so `members` must have the same
    rows each time it is read.
    """
    names = [on] if isinstance(on, str) else list(on)
    if not names:
        raise ValueError("`on` must name at least one column")
    left_keys = [to_key_column(df, name) for name in names]
    right_keys = [to_key_column(members, name) for name in names]
    for left, right in zip(left_keys, right_keys, strict=True):
        if left.key_type != right.key_type:
            raise TypeError(
                f"cannot join {left.description} to {right.description}: "
                "cast the text column to bigint, as Spark's own join does with a string"
            )

    # The result is exact at any false-positive rate.
    member_filter = build(members, _combine_keys(right_keys), fp, allow_overfill=True)
    candidates = prefilter(df, _combine_keys(left_keys), member_filter)
    return candidates.join(members, names, "left_semi")


def _combine_keys(keys: list[KeyColumn]) -> Column:
    columns = [key.column for key in keys]
    return columns[0] if len(columns) == 1 else sql.xxhash64(*columns)
