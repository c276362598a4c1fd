"""What kind of session this is, and its time zone."""

import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import pyspark
from pyspark.sql import SparkSession


def is_connect(spark: SparkSession) -> bool:
    """Whether it is a Spark Connect session. Spark has no public test of one, but only a classic one has a context."""
    try:
        spark.sparkContext  # noqa: B018
    except (AttributeError, NotImplementedError):
        if pyspark.__version__.startswith("3."):
            raise RuntimeError(
                f"distbayes needs Spark 4.0 or later for Spark Connect, but this is {pyspark.__version__}. "
                "Upgrade Spark, or use a classic session."
            ) from None
        return True
    return False


def session_zone(spark: SparkSession) -> str:
    """The session's time zone as Arrow names it, or UTC if Arrow has no such zone."""
    zone = spark.conf.get("spark.sql.session.timeZone")
    if offset := re.fullmatch(r"(?:GMT|UTC|UT)?([+-])(\d\d?):?(\d\d)?", zone):
        return f"{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}"
    try:
        return "UTC" if zone == "Etc/UTC" else ZoneInfo(zone).key
    except (ZoneInfoNotFoundError, ValueError):
        return "UTC"
