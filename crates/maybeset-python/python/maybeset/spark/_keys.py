"""Converts a column of a DataFrame to the keys of a filter."""

from dataclasses import dataclass
from typing import Literal

from pyspark.sql import Column, DataFrame
from pyspark.sql import types as sql_types


@dataclass(frozen=True)
class KeyColumn:
    """A column cast to BIGINT or BINARY, so that equal values of any width have equal hashes."""

    column: Column
    key_type: Literal["int", "text"]
    description: str


def to_key_column(df: DataFrame, column: str | Column) -> KeyColumn:
    """Resolves `column` in `df`. A string is a literal name, even with dots or backticks."""
    if isinstance(column, str):
        column = df["`" + column.replace("`", "``") + "`"]
    (field,) = df.select(column).schema
    # The schema shows a CHAR as a string, and has its true type in the metadata.
    declared_type = field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", field.dataType.simpleString())
    description = f"column {field.name!r} ({declared_type})"

    if isinstance(field.dataType, sql_types.IntegralType):
        return KeyColumn(column.cast("bigint"), "int", description)
    # Padding and collations make different bytes equal, so a filter would drop rows that join.
    if declared_type.startswith("char") and field.dataType == sql_types.StringType():
        advice = (
            "to match another CHAR column, apply rtrim to both, since Spark pads them to one "
            "length; to match any other string, cast it to string"
        )
    elif field.dataType in (sql_types.StringType(), sql_types.BinaryType()):
        return KeyColumn(column.cast("binary"), "text", description)
    elif "collate" in field.dataType.simpleString().lower():
        advice = "its collation makes different bytes equal, so use Spark's own join"
    else:
        advice = (
            "cast both sides to the type in which Spark compares them, pass the xxhash64 of each "
            "to build and prefilter, and then join on the original columns"
        )
    raise TypeError(f"{description} cannot be a filter's key: {advice}")
