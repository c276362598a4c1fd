"""Bayesian network classifiers for data that outgrows one machine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core.contracts.version import __version__

if TYPE_CHECKING:
    from .estimators.classifiers import (
        A2DEClassifier,
        AODEClassifier,
        BernoulliNB,
        ComplementNB,
        FlexibleNaiveBayes,
        HiddenNaiveBayesClassifier,
        KDBClassifier,
        MultinomialNB,
        NaiveBayesClassifier,
        TANClassifier,
        WeightedKDBClassifier,
        load,
    )
    from .estimators.comparing import compare
    from .estimators.univariate import DiscreteEstimator, KernelEstimator, NormalEstimator

__all__ = [
    "A2DEClassifier",
    "AODEClassifier",
    "BernoulliNB",
    "ComplementNB",
    "DiscreteEstimator",
    "FlexibleNaiveBayes",
    "HiddenNaiveBayesClassifier",
    "KDBClassifier",
    "KernelEstimator",
    "MultinomialNB",
    "NaiveBayesClassifier",
    "NormalEstimator",
    "TANClassifier",
    "WeightedKDBClassifier",
    "__version__",
    "compare",
    "load",
]


def __getattr__(name: str) -> Any:
    """Import on first use: workers need only the core, and should not pay for scikit-learn."""
    if name in ("dask", "plot", "spark"):
        return import_module(f".{name}", __name__)
    if name in __all__:
        module = "comparing" if name == "compare" else "univariate" if name.endswith("Estimator") else "classifiers"
        return getattr(import_module(f".estimators.{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
