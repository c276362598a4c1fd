"""The classifiers as `pyspark.ml` estimators. Their Params are the core's settings, in camel case."""

import re
from dataclasses import fields
from types import SimpleNamespace
from typing import Any, ClassVar

from pyspark.ml import Estimator
from pyspark.ml.util import DefaultParamsReadable

from ...core.contracts.progress import showing
from ...core.models.base import Model
from ...core.models.catalogue import MODELS
from ..backend.frame import FrameSource, as_source
from ..backend.source import FeatureColumns
from .model import BayesModel
from .params import SHARED, BayesParams, declare


def _camel(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


class BayesEstimator(BayesParams, Estimator[BayesModel], DefaultParamsReadable[Any]):
    model_type: ClassVar[type[Model]]

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is None:  # a user's subclass
            return
        cls.model_type = MODELS[kind]
        cls.__module__ = "distbayes.spark"  # saved pipelines record it, so it must be the public one
        cls.__doc__ = f"`distbayes.{cls.__name__}` as a `pyspark.ml` estimator, with its parameters in camel case."
        settings = fields(cls.model_type.settings_type)
        declare(cls, {_camel(f.name): (f.default, f"{f.name} of distbayes.{cls.__name__}") for f in settings})

    def _fit(self, dataset: Any) -> BayesModel:
        values = {f.name: self.getOrDefault(_camel(f.name)) for f in fields(self.model_type.settings_type)}
        settings, source = self.model_type.settings_from(SimpleNamespace(**values)), as_source(dataset)
        label, weight = self.getOrDefault("labelCol"), self.getOrDefault("weightCol") or None
        source.require_labels(label, weight)
        features = self._feature_columns(source)
        if features is None and isinstance(source, FrameSource):
            raise ValueError(
                "Name the features: set featuresCols to raw columns, or featuresCol to a column of vectors."
            )
        features = features or FeatureColumns([name for name in source.columns if name not in (label, weight)])
        if label in features.names:
            raise ValueError(f"The label {label!r} is among the features. Leave it out of featuresCols.")
        with showing(self.getOrDefault("progress")):
            model = BayesModel(self.model_type.learn(source.dataset(features, label, weight, None), settings))
        model.setParams(**{name: self.getOrDefault(name) for name in SHARED if self.isSet(name)})
        return model if features.width else model.setParams(featuresCols=features.names)


declare(BayesEstimator, {"weightCol": (None, "a column of weights, which are frequencies")})


class NaiveBayesClassifier(BayesEstimator, kind="nb"): ...


class TANClassifier(BayesEstimator, kind="tan"): ...


class KDBClassifier(BayesEstimator, kind="kdb"): ...


class AODEClassifier(BayesEstimator, kind="aode"): ...


class A2DEClassifier(BayesEstimator, kind="a2de"): ...


class HiddenNaiveBayesClassifier(BayesEstimator, kind="hnb"): ...


class FlexibleNaiveBayes(BayesEstimator, kind="flexible-nb"): ...


class WeightedKDBClassifier(BayesEstimator, kind="weighted-kdb"): ...
