"""Importing this checks that a PySpark is installed that distbayes can run on."""

from importlib.util import find_spec

if find_spec("pyspark") is None:
    raise ImportError(
        "distbayes.spark needs PySpark 3.5 or later, and Java 17 to run Spark. "
        "Install distbayes with its spark extra: pip install '.[spark]' in a clone."
    )

import pyspark

if tuple(map(int, pyspark.__version__.split(".")[:2])) < (3, 5):
    raise ImportError(
        f"distbayes.spark needs PySpark 3.5 or later, but this is {pyspark.__version__}. "
        "Upgrade Spark, or write the rows as parquet and fit on those with Dask."
    )
