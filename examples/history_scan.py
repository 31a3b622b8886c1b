"""Total the events of a set of members: filter, broadcast, aggregate, then join exactly.

python examples/history_scan.py
python examples/history_scan.py --master spark://HOST:7077 --events 10_000_000_000
"""

import argparse
import os
import sys

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

import maybeset.spark


def generate_events(spark: SparkSession, events: int, users: int) -> DataFrame:
    """Returns `events` purchases, distributed at random over `users` users."""
    return spark.range(events).select(
        sql.xxhash64(sql.pmod(sql.xxhash64("id"), sql.lit(users))).alias("user"),
        (sql.col("id") % 10_000).alias("cents"),
    )


def generate_members(spark: SparkSession, members: int) -> DataFrame:
    """Returns the IDs of the first `members` users."""
    return spark.range(members).select(sql.xxhash64("id").alias("user"))


def aggregate_events(events: DataFrame) -> DataFrame:
    return events.groupBy("user").agg(
        sql.count("*").alias("events"), sql.sum("cents").alias("cents")
    )


def compute_member_totals(events: DataFrame, members: DataFrame) -> DataFrame:
    """Aggregates the events of `members`. The final join removes the false positives."""
    member_filter = maybeset.spark.build(members, "user", fp=0.01)
    candidates = maybeset.spark.prefilter(events, "user", member_filter)
    return aggregate_events(candidates).join(members, "user", "left_semi")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--master", help="a cluster's URL (default: local Spark)")
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--users", type=int, default=1_000_000)
    parser.add_argument("--members", type=int, default=20_000)
    options = parser.parse_args()

    builder = SparkSession.builder.appName("maybeset history scan")
    if options.master:
        builder = builder.master(options.master)
    else:
        # Local workers would run `python3`, which may be another Python without the package.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    spark = builder.getOrCreate()
    events = generate_events(spark, options.events, options.users)
    result = compute_member_totals(events, generate_members(spark, options.members))
    [(members, event_count)] = result.select(sql.count("*"), sql.sum("events")).collect()
    print(f"{members:,} members have {event_count or 0:,} of the {options.events:,} events")


if __name__ == "__main__":
    main()
