"""The Spark backend, and the classifiers as `pyspark.ml` estimators."""

from . import requirements  # noqa: F401  first, since the others fail obscurely without a recent PySpark
from .backend.files import scan_csv, scan_delta, scan_parquet
from .ml.estimator import BayesEstimator
from .ml.model import BayesModel

# Saved pipelines record the module of each class, so these are defined in the public one.


class NaiveBayesClassifier(BayesEstimator, kind="nb"): ...


class TANClassifier(BayesEstimator, kind="tan"): ...


class KDBClassifier(BayesEstimator, kind="kdb"): ...


class WeightedKDBClassifier(BayesEstimator, kind="weighted-kdb"): ...


class AODEClassifier(BayesEstimator, kind="aode"): ...


class A2DEClassifier(BayesEstimator, kind="a2de"): ...


class HiddenNaiveBayesClassifier(BayesEstimator, kind="hnb"): ...


class FlexibleNaiveBayes(BayesEstimator, kind="flexible-nb"): ...


class MultinomialNB(BayesEstimator, kind="multinomial-nb"): ...


class ComplementNB(BayesEstimator, kind="complement-nb"): ...


class BernoulliNB(BayesEstimator, kind="bernoulli-nb"): ...


__all__ = ["BayesModel", "scan_csv", "scan_delta", "scan_parquet"]
__all__ += [estimator.__name__ for estimator in BayesEstimator.__subclasses__()]
