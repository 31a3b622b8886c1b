"""Probes a filter for each row, in the JVM or in Python workers."""

from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.functions import arrow_udf

from maybeset import Filter
from maybeset.spark._keys import to_key_column

# In the JVM each task unpacks its own copy of the filter onto the heap, while a Python worker keeps
# one copy for all its tasks. Above this size the copies could exhaust an executor's default heap.
MAX_JVM_BITS = 8 * (32 << 20)


def prefilter(df: DataFrame, column: str | Column, filter: Filter) -> DataFrame:
    """Returns the rows whose key may be in `filter`: all members, and a fraction `fp` of others.

    Rows with a null key are dropped. Keys added to the filter after this call are not seen. A
    "spark-sql" filter that Spark itself built from INT values needs `key_type="int32"`.
    """
    keys = to_key_column(df, column)
    if (keys.key_type == "text") != (filter.key_type == "text"):
        raise TypeError(
            f"the filter holds {filter.key_type} keys, which do not match {keys.description}"
        )
    # The JVM probe hashes every integer as a BIGINT.
    has_jvm_hash = filter.format == "spark-sql" and filter.key_type != "int32"
    fits_jvm = has_jvm_hash and filter.info()["bits"] <= MAX_JVM_BITS
    probe = probe_in_jvm if fits_jvm else probe_in_python
    return df.where(keys.column.isNotNull() & probe(df.sparkSession, keys.column, filter))


def probe_in_jvm(spark: SparkSession, key: Column, members: Filter) -> Column:
    """Probes with Spark's `might_contain`, which PySpark does not expose, inside the JVM."""
    # As a literal, the table would be printed in hex in every description of the plan.
    table = spark.createDataFrame(pa.table({"filter": [members.to_bytes()]})).scalar()
    jvm: Any = spark._jvm
    package = jvm.org.apache.spark.sql
    might_contain = package.catalyst.expressions.BloomFilterMightContain(
        spark._jsparkSession.expression(table._jc),
        spark._jsparkSession.expression(sql.xxhash64(key)._jc),
    )
    return Column(package.classic.ExpressionUtils.column(might_contain))


def probe_in_python(spark: SparkSession, key: Column, members: Filter) -> Column:
    """Probes with an Arrow UDF, which sends only the key column to Python."""
    broadcast = spark.sparkContext.broadcast(members)

    def might_contain(keys: pa.Array) -> pa.Array:
        return pa.array(broadcast.value.contains_many(keys))

    # PySpark's stubs require an argument that PySpark warns against.
    probe: Column = arrow_udf(might_contain, "boolean")(key)  # type: ignore[call-overload]
    return probe
