"""A Spark source as a fitted model sees it, whichever columns or vectors hold the features."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from ...core.contracts.aggregate import Dataset
from ...core.contracts.output import Output
from ...core.contracts.source import Source
from ...core.data.schema import Schema
from .source import FeatureColumns, SparkSource


class FittedView(Source):
    """Offers the `features` of a source under the names with which they were fitted."""

    def __init__(self, source: SparkSource, features: FeatureColumns, fitted: Schema) -> None:
        self._source, self._features = source, features
        self.columns, self.all_columns = fitted.names, list(dict.fromkeys(fitted.names + source.all_columns))

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> Dataset:
        return self._source.dataset(self._features, label, weight, fitted)

    def map(self, output: Output, features: list[str], keep: list[str]) -> DataFrame:
        names = self._features.names
        types = None if self._features.width else output.schema.types_by(names)
        return self._source.append(_OfFeatures(output, self._features), names, keep, types)


@dataclass(frozen=True)
class _OfFeatures(Output):
    output: Output
    features: FeatureColumns

    @property
    def schema(self) -> Schema:
        return self.output.schema

    @property
    def fields(self) -> pa.Schema:
        return self.output.fields

    def to_arrow(self, table: pa.Table) -> list[pa.Array]:
        return self.output.to_arrow(self.features.of(table))
