"""A real Spark cluster on this machine, for the benchmark and the tests."""

import os
import sys

from pyspark.sql import SparkSession


def start_two_worker_cluster(gibibytes: int, shuffle_partitions: int) -> SparkSession:
    """Starts two worker processes of one core each, on the loopback interface."""
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable
    )
    settings = {
        "spark.master": f"local-cluster[2,1,{gibibytes * 1024}]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": f"{gibibytes}g",
        "spark.executor.memory": f"{gibibytes}g",
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 2,
        "spark.sql.shuffle.partitions": shuffle_partitions,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        # Otherwise the counts of shuffled bytes lag behind the jobs.
        "spark.ui.liveUpdate.period": 0,
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


def get_shuffled_bytes(spark: SparkSession) -> int:
    """Returns the total bytes that the workers have written to shuffles."""
    context = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    executors = context.statusStore().executorList(False)
    return sum(executors.apply(index).totalShuffleWrite() for index in range(executors.size()))
