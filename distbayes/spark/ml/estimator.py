"""The base of the `pyspark.ml` estimators, whose Params are the core's settings, in camel case."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pyspark.ml import Estimator
from pyspark.ml.linalg import SparseVector
from pyspark.ml.util import DefaultParamsReadable

from ...core.data.schema import require_columns
from ...core.data.vectors import MAX_SPARSE_COLUMNS, check_sparse_width
from ...core.encoding.classes import Classes
from ...core.models.base import Model
from ...core.models.catalogue import model_type
from ...core.models.multinomial.model import CountModel
from ...core.settings.declaration import declarations, validated
from ...core.updating import updates
from ...display.progress import showing
from ..backend.frame import SparkFrameSource, as_source
from ..backend.source import FeatureColumns, SparkSource
from .model import BayesModel
from .outputs import is_numeric
from .params import SHARED, BayesParams, camel_case, declare, declare_settings, first_vector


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
        features = self._features(source, [label, weight], list(settings.exclude or ()))
        if label in features.names:
            raise ValueError(f"The label {label!r} is among the features. Leave it out of featuresCols.")
        with showing(self.getOrDefault("progress")):
            fitted = updates.fitted(self.model_type, settings, source.dataset(features, label, weight, None))
        _warn_if_not_indexes(fitted.counts.classes)
        model = BayesModel(fitted, **{name: self.getOrDefault(name) for name in SHARED if self.isSet(name)})
        return model if features.width else model.setParams(featuresCols=features.names)

    def _features(self, source: SparkSource, taken: list[str | None], excluded: list[str]) -> FeatureColumns:
        """The features that were named or else, from a scan or with `exclude`, all the other columns."""
        require_columns(excluded, source.all_columns, "excluded")
        named = self._feature_columns(source)
        if named is None and isinstance(source, SparkFrameSource) and not excluded:
            raise ValueError(
                "Name the features: set featuresCols to raw columns, or featuresCol to a column of vectors."
            )
        if named and named.width:
            if excluded:
                raise ValueError(
                    f"exclude cannot leave anything out of the vectors in {named.names[0]!r}. Set featuresCols."
                )
            if issubclass(self.model_type, CountModel):
                return replace(named, is_packed=True)
            if named.width > MAX_SPARSE_COLUMNS and isinstance(first_vector(source, named.names[0]), SparseVector):
                check_sparse_width(named.width, type(self).__name__)
            return named
        names = named.names if named else [name for name in source.columns if name not in taken]
        return FeatureColumns([name for name in names if name not in excluded])


def _warn_if_not_indexes(classes: Classes) -> None:
    """Spark's evaluators take any number for a position in the vectors. Other labels they refuse."""
    if is_numeric(classes) and not np.array_equal(classes.categories.values, np.arange(len(classes))):
        warnings.warn(
            f"The classes of {classes.name!r} are not 0 to {len(classes) - 1}. Give Spark's evaluators "
            "labelCol='indexedLabel' for log-loss and the areas under curves, which are otherwise wrong, and "
            f"labelCol={classes.name!r} for metrics of the prediction, such as accuracy. Or use model.evaluate.",
            stacklevel=4,
        )


declare(BayesEstimator, {"weightCol": (None, "a column of weights, which are frequencies")})
