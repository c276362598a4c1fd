"""The Params that the estimators and their model share."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from pyspark.ml.linalg import Vector, VectorUDT
from pyspark.ml.param import Param, Params
from pyspark.ml.util import DefaultParamsWriter, MLWritable, MLWriter
from pyspark.sql.types import ArrayType, NumericType

from ...core.data.schema import require_columns
from ...core.settings.declaration import Declaration
from ...core.settings.values import are_class_weights, with_plain_keys
from ..backend.attributes import categorical_entries, declared_width
from ..backend.frame import SparkFrameSource, column
from ..backend.source import FeatureColumns, SparkSource

SHARED = {
    "featuresCols": (None, "the raw columns that are the features"),
    "featuresCol": ("features", "a column of vectors or arrays that holds the features, if featuresCols is not set"),
    "progress": (True, "whether long passes show a bar, in a terminal or notebook"),
    "labelCol": ("label", "the column of labels, of any flat type"),
    "predictionCol": ("prediction", "output: a numeric label's value, or else the index into the sorted classes"),
    "predictedLabelCol": ("predictedLabel", "output: the predicted label, in its own type"),
    "indexedLabelCol": ("indexedLabel", "output: the label, if the input has it, as an index into the sorted classes"),
    "probabilityCol": ("probability", "output: the probability of each class"),
    "rawPredictionCol": ("rawPrediction", "output: the logarithm of each class's probability"),
}


def declare(cls: Any, params: Mapping[str, tuple[Any, str]]) -> None:
    """Give a class Params with these defaults and descriptions, each with a getter and a setter."""
    for name, (_, description) in params.items():
        setattr(cls, name, Param(Params._dummy(), name, description, plain))
        for verb, method in (("get", _getter(name)), ("set", _setter(name))):
            setattr(cls, verb + name[0].upper() + name[1:], method)
    cls._defaults = {**cls._defaults, **{name: default for name, (default, _) in params.items()}}
    keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    cls.__signature__ = inspect.Signature([keyword(name, default=value) for name, value in cls._defaults.items()])


def declare_settings(cls: Any, settings: Mapping[str, Declaration]) -> None:
    declare(cls, {camel_case(name): (own.default, own.help) for name, own in settings.items()})


def camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def _getter(name: str) -> Callable[..., Any]:
    return lambda self: self.getOrDefault(name)


def _setter(name: str) -> Callable[..., Any]:
    return lambda self, value: self.setParams(**{name: value})


def plain(value: Any) -> Any:
    """As JSON can save it. The values are checked by `fit`."""
    if are_class_weights(value):
        return with_plain_keys(value)
    value = value.toArray() if isinstance(value, Vector) else value
    return value.item() if isinstance(value, np.generic) else np.asarray(value, object).tolist()


class BayesParams(Params, MLWritable):
    _defaults: Mapping[str, Any] = {}

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(**self._defaults)
        self.setParams(**params)

    def setParams(self, **params: Any) -> Self:
        if unknown := params.keys() - self._defaults.keys():
            raise TypeError(
                f"{type(self).__name__} has no parameter {unknown.pop()!r}. It has {', '.join(self._defaults)}."
            )
        for name, value in params.items():
            self.set(self.getParam(name), value)
        return self

    def _feature_columns(self, source: SparkSource, width: int | None = None) -> FeatureColumns | None:
        """The features that were asked for, if any. The `width` of a vector is looked up if it is not given."""
        names, vector = self.getOrDefault("featuresCols"), self.getOrDefault("featuresCol")
        if names is not None:
            if self.isSet("featuresCol") or isinstance(names, str) or not names or len(set(names)) < len(names):
                raise ValueError(
                    "featuresCols must be a list of distinct column names, and featuresCol then left unset."
                )
            require_columns(names, source.all_columns, "feature")
            return FeatureColumns(names)
        if not self.isSet("featuresCol") and not (isinstance(source, SparkFrameSource) and vector in source.columns):
            return None
        require_columns([vector], source.all_columns, "featuresCol")
        if not (isinstance(source, SparkFrameSource) and _holds_vectors(source.frame.schema[vector].dataType)):
            raise ValueError(
                f"featuresCol {vector!r} must be a DataFrame's column of vectors. For raw columns, set featuresCols."
            )
        categorical = categorical_entries(source.frame.schema[vector])
        return FeatureColumns([vector], width or _width(source, vector), categorical)

    def write(self) -> MLWriter:
        return ParamsWriter(self)


declare(BayesParams, SHARED)


def _holds_vectors(type_: Any) -> bool:
    return isinstance(type_.elementType, NumericType) if isinstance(type_, ArrayType) else isinstance(type_, VectorUDT)


def _width(source: SparkFrameSource, name: str) -> int:
    if known := declared_width(source.frame.schema[name]):
        return known
    return len(first_vector(source, name))


def first_vector(source: Any, name: str) -> Any:
    if not (rows := source.frame.select(column(name)).where(column(name).isNotNull()).take(1)):
        raise ValueError(f"There are no rows to fit: column {name!r} holds no vector.")
    return rows[0][0]


class ParamsWriter(DefaultParamsWriter):
    def save(self, path: str) -> None:
        # Spark's own way to clear the path needs a JVM, which a Connect client lacks.
        nothing = self.sparkSession.createDataFrame([], "value string").coalesce(1)
        nothing.write.mode("overwrite" if self.shouldOverwrite else "error").text(path)
        self.saveImpl(path)
