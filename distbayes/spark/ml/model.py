"""A fitted classifier as a `pyspark.ml` model."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from pyspark.ml import Model as Transformer
from pyspark.ml.functions import array_to_vector
from pyspark.ml.util import DefaultParamsReader, MLReadable, MLReader, MLWriter
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ...core.data.schema import require_columns
from ...core.models.base import Model
from ...core.models.multinomial.model import CountModel
from ...core.settings.classifiers import all_declarations
from ...core.settings.declaration import Shapes, declarations
from ...core.storage import model_file
from ...core.updating.updates import rescored
from ..backend.frame import as_source, column
from ..backend.pieces import PIECES, RecordBatches, as_pieces, fetch
from ..backend.session import is_connect
from ..backend.source import FeatureColumns, SparkSource
from ..backend.transport import Parcel
from ..backend.view import FittedView
from .outputs import VECTORS, TransformColumns, is_numeric
from .params import BayesParams, ParamsWriter, camel_case, declare_settings, plain

if TYPE_CHECKING:
    from ...core.analysis.drift.report import Drift
    from ...core.analysis.evaluation import Evaluation
    from ...estimators.base import BayesClassifier

_PIECES_PER_FILE = 2048  # 16 MB, since Spark holds a file's rows in its heap
_SCORE_SETTINGS = all_declarations(Shapes.SCORES)


class BayesModel(BayesParams, Transformer, MLReadable["BayesModel"]):
    """What every estimator's `fit` returns. `transform` keeps all rows and columns, and adds its own.

    Set an output column's Param to "" to leave that column out. The settings that shape only the scores, such as
    `alpha`, are Params too, and take effect with no refit.
    """

    __module__ = "distbayes.spark"  # saved pipelines record it, so it must be the public one

    def __init__(self, model: Model, **params: Any) -> None:
        super().__init__(**params)
        self._fitted = model
        self._parcel: tuple[Any, Parcel] | None = None
        own = declarations(model.settings_type, Shapes.SCORES)
        self._setDefault(**{camel_case(name): plain(getattr(model.settings, name)) for name in own})

    @property
    def _model(self) -> Model:
        """The fitted model, under the present values of the settings that shape its scores."""
        own = declarations(self._fitted.settings_type, Shapes.SCORES)
        for name in _SCORE_SETTINGS.keys() - own.keys():
            if self.isSet(camel_case(name)):
                raise ValueError(f"{camel_case(name)} does not apply to a model of the kind {self._fitted.kind!r}.")
        self._fitted = rescored(self._fitted, {name: self.getOrDefault(camel_case(name)) for name in own})
        return self._fitted

    @classmethod
    def from_local(cls, estimator: "BayesClassifier") -> Self:
        """The model of a fitted scikit-learn estimator. One fitted without column names takes `featuresCol`."""
        model = estimator._model
        named = {"featuresCols": model.schema.names} if model.schema.named else {}
        return cls(model, labelCol=model.counts.classes.name, **named)

    def to_local(self) -> "BayesClassifier":
        """The same model as a scikit-learn estimator, which can be inspected, updated and saved as one file."""
        from ...estimators.classifiers import estimator_of  # executors do without scikit-learn

        return estimator_of(self._model)

    @property
    def classes(self) -> list[Any]:
        """The sorted classes: the order of the vectors, and what indexes refer to."""
        return self._model.counts.classes.labels.tolist()

    @property
    def numClasses(self) -> int:
        return len(self._model.counts.classes)

    @property
    def numFeatures(self) -> int:
        return self._model.width if isinstance(self._model, CountModel) else len(self._model.schema.names)

    def _features(self, source: SparkSource) -> FeatureColumns:
        fitted = self._model.schema
        features = self._feature_columns(source, self.numFeatures)
        if features is None:
            require_columns([self.getOrDefault("featuresCol")], source.all_columns, "featuresCol")
            raise ValueError("A scan has no vectors. Set featuresCols.")
        if features.width and isinstance(self._model, CountModel) and len(fitted.names) == 1:
            return replace(features, is_packed=True)
        if features.width is None and len(features.names) != len(fitted.names):
            raise ValueError(
                f"featuresCols names {len(features.names)} columns, but the model has {len(fitted.names)} features."
            )
        return FeatureColumns(fitted.names) if set(features.names) == set(fitted.names) else features

    def _transform(self, dataset: Any) -> DataFrame:
        source, classes, label = as_source(dataset), self._model.counts.classes, self.getOrDefault("labelCol")
        features, params = self._features(source), [*VECTORS, "predictionCol", "predictedLabelCol"]
        if label in source.all_columns and not self._is_indexed(source):
            params.append("indexedLabelCol")
        names = {param: name for param in params if (name := self.getOrDefault(param))}
        inputs = list(dict.fromkeys(features.names + [label] * ("indexedLabelCol" in names)))
        if self._parcel is None or self._parcel[0] != (source.spark, self._model):
            self._parcel = (source.spark, self._model), Parcel(source.spark, self._model)
        output = TransformColumns(self._parcel[1], self._model.schema, classes, features, label, names)
        fitted = None if features.width else self._model.schema.types_by(features.names, label)
        scored = source.append(output, inputs, None, fitted)
        metadata = {"ml_attr": {"num_attrs": len(classes)}}
        for name in (names[param] for param in VECTORS if param in names):
            scored = scored.withColumn(name, array_to_vector(column(name))).withMetadata(name, metadata)
        return scored

    def _is_indexed(self, source: SparkSource) -> bool:
        """Whether an earlier stage, such as a `StringIndexer`, has made a numeric label and the column of its index."""
        is_taken = self.getOrDefault("indexedLabelCol").lower() in map(str.lower, source.columns)
        return is_taken and is_numeric(self._model.counts.classes)

    def evaluate(self, dataset: Any, label: str | None = None, weightCol: str | None = None) -> "Evaluation":
        """Accuracy, log-loss, ROC AUC, curves, calibration and more, in one pass. `label` defaults to `labelCol`."""
        return self._local().evaluate(self._view(dataset), label or self.getOrDefault("labelCol"), weightCol)

    def drift(self, dataset: Any, weightCol: str | None = None) -> "Drift":
        """How far each feature has moved since training, in one pass. It needs no labels."""
        return self._local().drift(self._view(dataset), weightCol)

    def explain(self, dataset: Any, *, toward: Any = None, keep: list[str] | None = None) -> DataFrame:
        """One signed term per feature for each row, as the scikit-learn estimators' `explain` gives."""
        return self._local().explain(self._view(dataset), toward=toward, keep=keep)

    def reasons(self, dataset: Any, top: int = 3, *, toward: Any = None, keep: list[str] | None = None) -> DataFrame:
        """Each row's prediction and strongest reasons, as the scikit-learn estimators' `reasons` gives."""
        return self._local().reasons(self._view(dataset), top, toward=toward, keep=keep)

    def _local(self) -> "BayesClassifier":
        return self.to_local().set_params(progress=self.getOrDefault("progress"))

    def _view(self, dataset: Any) -> FittedView:
        source = as_source(dataset)
        return FittedView(source, self._features(source), self._model.schema)

    def _repr_html_(self) -> str:
        return self.to_local()._repr_html_()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_parcel": None}

    def write(self) -> MLWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader["BayesModel"]:
        return _Reader()


declare_settings(BayesModel, _SCORE_SETTINGS)


class _Writer(ParamsWriter):
    """The model file goes in rows of a parquet table, which reaches any storage that Spark can."""

    def saveImpl(self, path: str) -> None:
        parcel = Parcel(self.sparkSession, model_file.to_bytes(self.instance._model))

        def emit(records: RecordBatches) -> RecordBatches:
            return (piece for _ in records for piece in as_pieces(0, parcel.open()))

        pieces = self.sparkSession.range(1, numPartitions=1).mapInArrow(emit, PIECES)
        pieces.write.option("maxRecordsPerFile", _PIECES_PER_FILE).parquet(f"{path}/data")
        super().saveImpl(path)  # last, since it is what marks a saved model


class _Reader(MLReader[BayesModel]):
    def load(self, path: str) -> BayesModel:
        spark = self.sparkSession
        metadata = DefaultParamsReader.loadMetadata(path, spark if is_connect(spark) else spark.sparkContext)
        if metadata["class"] != "distbayes.spark.BayesModel":
            raise ValueError(f"{path!r} holds a {metadata['class']}, not a BayesModel.")
        pieces = spark.read.parquet(f"{path}/data")
        n_bytes = pieces.agg(F.sum(F.length("data"))).first()[0] or 0
        model = BayesModel(model_file.from_bytes(b"".join(fetch(pieces, n_bytes)), path))
        model._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(model, metadata)
        return model
