"""maybeset.spark, on a cluster of two worker processes."""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

import history_scan
from cluster import get_shuffled_bytes, start_two_worker_cluster
from maybeset import Filter, FullError
from maybeset.spark import _probe, build, prefilter, semi_join
from support import assert_rate, run_examples

pytestmark = pytest.mark.spark


@pytest.fixture(scope="module")
def spark():
    session = start_two_worker_cluster(gibibytes=1, shuffle_partitions=2)
    # Otherwise these small joins would be broadcast, and nothing would be shuffled.
    session.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)
    yield session
    session.stop()


def create_frame(spark, **columns):
    return spark.createDataFrame(pa.table(columns))


def get_plan(df):
    return df._jdf.queryExecution().executedPlan().toString()


def test_a_tree_merge_equals_a_local_build(spark):
    """Nine parts take two levels, and a filter of this size is sent in two chunks."""
    ids = spark.range(0, 9_000, numPartitions=9)
    built = build(ids, "id", capacity=7_000_000, format="maybeset", partitions=9)
    expected = Filter(7_000_000, key_type=int)
    expected.update(range(9_000))
    assert built == expected


def test_build_exceeds_the_jvm_size_limit(spark):
    """Spark's own aggregate stops at 2**26 bits."""
    repeated = spark.range(4_400_000).select((sql.col("id") % 3_600_000).alias("id"))
    built = build(repeated, "id", fp=1e-4)
    info = built.info()
    assert built.format == "spark-sql"
    assert info["bits"] > 2**26
    assert 3_600_000 <= info["capacity"] <= 4_000_000
    assert info["predicted_fp"] <= 1e-4
    assert built.contains_many(np.arange(0, 3_600_000, 97)).all()


def test_build_meets_a_rate_that_sparks_format_cannot(spark):
    built = build(spark.range(100_000), "id", fp=1e-8, capacity=100_000, partitions=1)
    assert built.info()["predicted_fp"] < 1.5e-8


@pytest.mark.parametrize("format", ["spark-sql", "maybeset"])
def test_too_small_a_capacity_raises_on_the_driver(spark: SparkSession, format: str) -> None:
    ids = spark.range(5_000, numPartitions=2)
    with pytest.raises(FullError, match="capacity is 1,000 keys"):
        build(ids, "id", capacity=1_000, format=format, partitions=2)
    built = build(ids, "id", capacity=1_000, format=format, partitions=2, allow_overfill=True)
    assert built.allow_overfill
    assert built.contains_many(range(5_000)).all()


def test_a_small_capacity_keeps_the_rate(spark):
    built = build(spark.range(1_000), "id", fp=1e-4, capacity=1_000, partitions=1)
    assert built.info()["predicted_fp"] <= 1e-4


@pytest.mark.parametrize(
    ("column_type", "format", "max_jvm_bits", "probe"),
    [
        ("int", "spark-sql", _probe.MAX_JVM_BITS, "might_contain(Subquery"),
        ("string", "spark-sql", _probe.MAX_JVM_BITS, "might_contain(Subquery"),
        ("int", "spark-sql", 0, "ArrowEvalPython"),
        ("string", "maybeset", _probe.MAX_JVM_BITS, "ArrowEvalPython"),
    ],
)
def test_prefilter_applies_the_filter_before_the_shuffle(
    spark, monkeypatch, column_type, format, max_jvm_bits, probe
):
    monkeypatch.setattr(_probe, "MAX_JVM_BITS", max_jvm_bits)
    key = int if column_type == "int" else str
    probes = [key(number) for number in range(-10_000, 10_000)]
    members = Filter.from_keys(probes[::10], 0.05, format=format)
    rows = create_frame(spark, key=[*probes, None]).repartition(2)
    kept = prefilter(rows.select(sql.col("key").cast(column_type)), "key", members)

    expected = [probe for probe in probes if probe in members]
    assert sorted(row.key for row in kept.collect()) == sorted(expected)
    assert_rate(len(expected) - 2_000, 18_000, members.info()["predicted_fp"])
    steps = get_plan(
        prefilter(spark.range(9).select(sql.col("id").cast(column_type)), "id", members).distinct()
    )
    assert steps.index("Exchange") < steps.index(probe)


def test_prefilter_finds_the_members_of_an_int32_filter(spark: SparkSession) -> None:
    members = Filter.from_keys(range(100), key_type="int32", format="spark-sql", capacity=100_000)
    assert prefilter(spark.range(1_000), "id", members).count() == 100


SPECIAL_NAME = "a.b `c` ${d}; --"


@pytest.mark.parametrize(
    ("left", "right"),
    [
        pytest.param(
            {"id": pa.array([-1, 1, None, 300, *[7] * 5_000], pa.int16())},
            {"id": pa.array([-1, 7, 7, None, 2**32 + 1], pa.int64())},
            id="nulls, skew and a wider right side",
        ),
        pytest.param(
            {
                SPECIAL_NAME: ["", "é", None, "a", "A"],
                "n": pa.array([1, 2, 3, 2**40, 5], pa.int64()),
            },
            {SPECIAL_NAME: ["", "é", None, "a", "a"], "n": pa.array([1, 9, 3, 0, 5], pa.int8())},
            id="two columns, one with special characters in its name",
        ),
        pytest.param({"id": ["a", None]}, {"id": pa.array([], pa.string())}, id="no members"),
        pytest.param({"id": pa.array([], pa.binary())}, {"id": [b"\xff"]}, id="no rows"),
    ],
)
def test_semi_join_equals_sparks(spark, left, right):
    df, members = (
        create_frame(spark, **left).withColumn("other", sql.lit(1)),
        create_frame(spark, **right),
    )
    actual, expected = (
        semi_join(df, members, list(right)),
        df.join(members, list(right), "left_semi"),
    )
    assert actual.schema == expected.schema
    assert Counter(actual.collect()) == Counter(expected.collect())


def test_semi_join_removes_false_positives_and_shuffles_less(spark):
    events = history_scan.generate_events(spark, 400_000, users=100_000)
    members = history_scan.generate_members(spark, 2_000)
    start = get_shuffled_bytes(spark)
    exact = events.join(members, "user", "left_semi").count()
    middle = get_shuffled_bytes(spark)
    assert semi_join(events, members, "user", fp=0.15).count() == exact
    assert get_shuffled_bytes(spark) - middle < (middle - start) / 4


@pytest.mark.parametrize("column_type", ["double", "decimal(9,0)", "string collate utf8_lcase"])
def test_types_whose_equality_is_not_bytewise_are_rejected(spark, column_type):
    with pytest.raises(TypeError, match="cannot be a filter's key"):
        build(spark.range(1).select(sql.col("id").cast(column_type)), "id")


def test_keys_of_the_wrong_type_are_rejected(spark):
    ints, texts = spark.range(1), create_frame(spark, id=["0"])
    with pytest.raises(
        TypeError, match=r"holds int keys, which do not match column 'id' \(string\)"
    ):
        prefilter(texts, "id", Filter.from_keys([0]))
    with pytest.raises(TypeError, match="cannot join"):
        semi_join(ints, texts, "id")
    with pytest.raises(TypeError, match="cannot be merged"):
        build(ints, "id", format="redisbloom")


def test_the_example(spark, monkeypatch, capsys):
    arguments = ["--events", "50000", "--users", "10000", "--members", "2000"]
    monkeypatch.setattr(sys, "argv", ["", "--master", spark.sparkContext.master, *arguments])
    history_scan.main()

    events = history_scan.generate_events(spark, 50_000, 10_000)
    exact = events.join(history_scan.generate_members(spark, 2_000), "user")
    users = exact.toArrow()["user"]
    expected = f"{len(users.unique()):,} members have {len(users):,} of the 50,000 events\n"
    assert capsys.readouterr().out == expected


def test_the_examples_in_the_manual(spark):
    run_examples("spark.md", spark=spark)


def test_the_advice_for_char_columns_gives_sparks_result(
    spark: SparkSession, tmp_path: Path
) -> None:
    def create_table(name: str, column_type: str, rows: str) -> DataFrame:
        spark.sql(
            f"CREATE TABLE {name} (id {column_type}) USING parquet LOCATION '{tmp_path / name}'"
        )
        spark.sql(f"INSERT INTO {name} VALUES {rows}")
        return spark.table(name)

    wide = create_table("wide", "CHAR(5)", "('ab'), ('cd'), (' ab')")
    narrow = create_table("narrow", "CHAR(3)", "('ab'), ('x')")
    plain = create_table("plain", "STRING", "('ab'), ('cd   ')")
    trimmed, cast = sql.rtrim("id"), sql.col("id").cast("string")
    for members, advice, key, expected in [
        (narrow, "another CHAR column, apply rtrim to both", trimmed, ["ab"]),
        (plain, "any other string, cast it to string", cast, ["cd"]),
    ]:
        with pytest.raises(TypeError, match=advice):
            semi_join(wide, members, "id")
        advised = semi_join(wide.withColumn("id", key), members.withColumn("id", key), "id")
        for result in (advised, wide.join(members, "id", "left_semi")):
            assert [row.id.rstrip() for row in result.collect()] == expected


def test_the_advice_for_other_types_gives_sparks_result(spark: SparkSession) -> None:
    df, members = (
        create_frame(spark, id=[-0.0, 1.5, 1.25, float("nan")]),
        create_frame(spark, id=[0.0, 1.5]),
    )
    with pytest.raises(TypeError, match="xxhash64"):
        semi_join(df, members, "id")
    candidates = prefilter(df, sql.xxhash64("id"), build(members, sql.xxhash64("id"), partitions=1))
    assert candidates.join(members, "id", "left_semi").count() == 2

    texts, ints = create_frame(spark, id=["01", "2"]), create_frame(spark, id=[1])
    with pytest.raises(TypeError, match="cast the text column to bigint"):
        semi_join(texts, ints, "id")
    advised = semi_join(texts.withColumn("id", sql.col("id").cast("bigint")), ints, "id")
    assert advised.count() == texts.join(ints, "id", "left_semi").count() == 1
