"""The Spark backend, and the classifiers as `pyspark.ml` estimators."""

from importlib.util import find_spec

if find_spec("pyspark") is None:
    raise ImportError(
        "distbayes.spark needs PySpark 4.0 or later, and Java 17 to run Spark. "
        "Install distbayes with its spark extra: pip install '.[spark]' in a clone."
    )

from .backend.scan import scan_parquet
from .ml.estimator import (
    A2DEClassifier,
    AODEClassifier,
    FlexibleNaiveBayes,
    HiddenNaiveBayesClassifier,
    KDBClassifier,
    NaiveBayesClassifier,
    TANClassifier,
    WeightedKDBClassifier,
)
from .ml.model import BayesModel

__all__ = [
    "A2DEClassifier",
    "AODEClassifier",
    "BayesModel",
    "FlexibleNaiveBayes",
    "HiddenNaiveBayesClassifier",
    "KDBClassifier",
    "NaiveBayesClassifier",
    "TANClassifier",
    "WeightedKDBClassifier",
    "scan_parquet",
]
