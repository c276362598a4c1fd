"""The base of the `pyspark.ml` estimators, whose Params are the core's settings, in camel case."""

from typing import Any, ClassVar

from pyspark.ml import Estimator
from pyspark.ml.util import DefaultParamsReadable

from ...core.learning.driver import run
from ...core.models.base import Model
from ...core.models.catalogue import model_type
from ...core.settings.declaration import declarations, validated
from ...display.progress import showing
from ..backend.frame import SparkFrameSource, as_source
from ..backend.source import FeatureColumns
from .model import BayesModel
from .params import SHARED, BayesParams, camel_case, declare, declare_settings


class BayesEstimator(BayesParams, Estimator[BayesModel], DefaultParamsReadable[Any]):
    model_type: ClassVar[type[Model]]

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is None:  # a user's subclass
            return
        cls.model_type = model_type(kind)
        cls.__doc__ = f"`distbayes.{cls.__name__}` as a `pyspark.ml` estimator, with its parameters in camel case."
        declare_settings(cls, declarations(cls.model_type.settings_type))

    def _fit(self, dataset: Any) -> BayesModel:
        values = {name: self.getOrDefault(camel_case(name)) for name in declarations(self.model_type.settings_type)}
        settings, source = validated(self.model_type.settings_type, values), as_source(dataset)
        label, weight = self.getOrDefault("labelCol"), self.getOrDefault("weightCol") or None
        source.require_labels(label, weight)
        features = self._feature_columns(source)
        if features is None and isinstance(source, SparkFrameSource):
            raise ValueError(
                "Name the features: set featuresCols to raw columns, or featuresCol to a column of vectors."
            )
        features = features or FeatureColumns([name for name in source.columns if name not in (label, weight)])
        if label in features.names:
            raise ValueError(f"The label {label!r} is among the features. Leave it out of featuresCols.")
        data = source.dataset(features, label, weight, None)
        with showing(self.getOrDefault("progress")):
            model = BayesModel(run(data, self.model_type.learn(data.schema, settings)))
        model.setParams(**{name: self.getOrDefault(name) for name in SHARED if self.isSet(name)})
        return model if features.width else model.setParams(featuresCols=features.names)


declare(BayesEstimator, {"weightCol": (None, "a column of weights, which are frequencies")})
