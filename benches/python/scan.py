"""Benchmarks the history scan on two Spark workers against Spark's plans without maybeset."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

import maybeset.spark
from cluster import get_shuffled_bytes, start_two_worker_cluster
from history_scan import aggregate_events, compute_member_totals, generate_events, generate_members
from report import format_ratio, format_table, publish_results

EVENTS_PER_USER = 5
MEMBER_FRACTIONS = (0.2, 0.02)


def aggregate_with_python_probe(events: DataFrame, members: DataFrame) -> DataFrame:
    blocked = maybeset.spark.build(members, "user", format="maybeset")
    candidates = maybeset.spark.prefilter(events, "user", blocked)
    return aggregate_events(candidates).join(members, "user", "left_semi")


BASELINE, DEFAULT_PLAN = "Aggregate, then join", "maybeset, probed in the JVM (the default)"
PLANS: dict[str, Callable[[DataFrame, DataFrame], DataFrame]] = {
    # An inner join, since Spark may move a semi-join below the aggregate, which is the next plan.
    BASELINE: lambda events, members: aggregate_events(events).join(members, "user"),
    "Join, then aggregate": lambda events, members: aggregate_events(
        events.join(members, "user", "left_semi")
    ),
    "Broadcast the members, join, aggregate": lambda events, members: aggregate_events(
        events.join(sql.broadcast(members), "user", "left_semi")
    ),
    DEFAULT_PLAN: compute_member_totals,
    "maybeset, probed in Python": aggregate_with_python_probe,
}


class PlanResult(NamedTuple):
    seconds: float
    shuffled: int
    digest: tuple[int, int]


def run_plan(plan: str, events: DataFrame, members: DataFrame) -> PlanResult:
    """Runs `plan`. The time and the bytes include sizing and building the filter."""
    before, start = get_shuffled_bytes(events.sparkSession), time.perf_counter()
    result = PLANS[plan](events, members)
    row_hash = sql.xxhash64("user", "events", "cents")
    [(rows, checksum)] = result.select(sql.count("*"), sql.bit_xor(row_hash)).collect()
    seconds = time.perf_counter() - start
    return PlanResult(seconds, get_shuffled_bytes(events.sparkSession) - before, (rows, checksum))


def compare_plans(
    spark: SparkSession, count: int, fractions: tuple[float, ...]
) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as directory:

        def write_and_read(df: DataFrame, name: str) -> DataFrame:
            df.write.parquet(f"{directory}/{name}")
            return spark.read.parquet(f"{directory}/{name}")

        users = count // EVENTS_PER_USER
        events = write_and_read(generate_events(spark, count, users), "events")
        for fraction in fractions:
            members = write_and_read(
                generate_members(spark, round(users * fraction)), f"members-{fraction}"
            )
            results = {plan: run_plan(plan, events, members) for plan in PLANS}
            if len({result.digest for result in results.values()}) != 1:
                raise SystemExit(f"the plans disagree: {results}")
            for plan, result in results.items():
                speedup = results[BASELINE].seconds / result.seconds
                shuffle_reduction = results[BASELINE].shuffled / result.shuffled
                yield [
                    f"{fraction:.0%}",
                    plan,
                    f"{result.seconds:.1f}",
                    format_ratio(speedup, plan != DEFAULT_PLAN or speedup >= 2),
                    f"{result.shuffled / 1e6:,.1f}",
                    format_ratio(shuffle_reduction, plan != DEFAULT_PLAN or shuffle_reduction >= 4),
                ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="time a small input, and only print")
    parser.add_argument("--events", type=int, help="time this many events, and only print")
    options = parser.parse_args()
    count = options.events or (2_000_000 if options.quick else 50_000_000)

    spark = start_two_worker_cluster(gibibytes=3, shuffle_partitions=16)
    if not options.quick:
        # Starts the Python workers, and lets the JVMs compile each plan's code.
        list(compare_plans(spark, 2_000_000, MEMBER_FRACTIONS[:1]))
    results = format_table(
        ["Members", "Plan", "Seconds", "Faster by", "Shuffled MB", "Less by"],
        compare_plans(spark, count, MEMBER_FRACTIONS[:1] if options.quick else MEMBER_FRACTIONS),
    )
    results += (
        f"\n{count:,} events of {count // EVENTS_PER_USER:,} users, on Spark {spark.version}."
        " Every plan gave the same rows."
    )
    spark.stop()
    publish_results(
        results, "docs/spark.md", "scan", is_full_run=not (options.quick or options.events)
    )


if __name__ == "__main__":
    main()
