"""Settings under which Spark runs small jobs more quickly, and no differently."""

from ..helpers import ROOT

QUICK_SPARK = {
    "spark.sql.shuffle.partitions": "4",
    "spark.python.daemon.module": "tests.spark_daemon",
    "spark.executorEnv.PYTHONPATH": str(ROOT),
}
