"""What a model says about each row, as the backends see it when they predict."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.batch import Features, feature_batches
from ..data.frames import Table
from ..data.schema import Schema


class Output(ABC):
    """A function from a table of features to columns of results, with one row for each of the table's."""

    @property
    @abstractmethod
    def schema(self) -> Schema:
        """The features that it reads."""

    @property
    @abstractmethod
    def fields(self) -> pa.Schema:
        """The names and types of the results."""

    @abstractmethod
    def to_arrow(self, table: Table) -> list[pa.Array]: ...

    def to_pandas(self, table: Table) -> Any:
        """A frame of the results. Its types do not depend on the rows, so an empty table shows them."""
        import pandas as pd

        results = pa.table(self.to_arrow(table), schema=self.fields) if table.shape[0] else self.fields.empty_table()
        return results.to_pandas(types_mapper=pd.ArrowDtype)


class ArrayOutput(Output):
    """The fast path, for results that share one type: they are written straight into a NumPy array."""

    @property
    @abstractmethod
    def example(self) -> np.ndarray:
        """A result for one row, which shows the shape and type of all."""

    @abstractmethod
    def fill(self, features: Features, out: np.ndarray) -> None:
        """Write the results for one batch."""

    def allocate(self, n_rows: int) -> np.ndarray:
        example = self.example
        return np.empty((n_rows, *example.shape[1:]), example.dtype)

    def fill_rows(self, table: Table, rows: range, out: np.ndarray) -> None:
        for span, features in feature_batches(table, rows):
            self.fill(self.schema.localised(features), out[span])

    def to_numpy(self, table: Table) -> np.ndarray:
        self.fill_rows(table, range(table.shape[0]), out := self.allocate(table.shape[0]))
        return out

    def to_arrow(self, table: Table) -> list[pa.Array]:
        return [pa.array(np.ascontiguousarray(column)) for column in np.atleast_2d(self.to_numpy(table).T)]

    def to_pandas(self, table: Table) -> Any:
        """A frame, or a series if there is one result for each row."""
        import pandas as pd

        if (results := self.to_numpy(table)).ndim == 2:
            return pd.DataFrame(results, columns=self.fields.names, copy=False)
        return pd.Series(results, dtype=pd.Series(self.example).dtype, name=self.fields.names[0])
