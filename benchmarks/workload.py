"""The data: synthetic tables of many shapes, and real ones. Their files are kept in the temporary folder."""

import hashlib
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from examples.flights import load_flights

CACHE = Path(tempfile.gettempdir(), "distbayes-benchmark")
SIGNAL = 0.3  # the share of a feature's values that its class and parents decide
_BINS = 16  # for the peers that take only categories


def written(folder, n_files, make):
    """A folder of parquet files, which is written once."""
    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for part in range(n_files):
            pq.write_table(pa.table(make(part)), folder / f"part-{part}.parquet")
        (folder / "_SUCCESS").touch()
    return folder


@dataclass(frozen=True, kw_only=True)
class Workload:
    """Gives its rows as a `sample` of integer arrays, as a raw `table` of some kind, and as `parquet`."""

    weighted: bool = False

    @property
    def n_rows(self):
        return self.files * self.file_rows

    @property
    def weight(self):
        """The name of the column of weights in the files."""
        return "weight" if self.weighted else None

    def weights(self, n_rows):
        return 0.5 + np.arange(n_rows) % self.file_rows % 7 / 4 if self.weighted else None

    def parquet(self, kind=None):
        def part(seed):
            table = self.table(kind, self.file_rows, seed)
            return table.append_column("weight", [self.weights(len(table))]) if self.weighted else table

        kind = kind or self.kinds[0]
        return written(CACHE / f"{kind}-{hashlib.sha256(repr(self).encode()).hexdigest()[:12]}", self.files, part)


@dataclass(frozen=True)
class Shape(Workload):
    """Each feature depends on the class and on two earlier features."""

    features: int = 20
    values: int = 8
    classes: int = 2
    skewed: bool = False
    files: int = 10
    file_rows: int = 1_000_000
    memory_rows: int = 1_000_000

    kinds = ("categorical", "mixed")

    def sample(self, n_rows, seed):
        """Integer features and labels. Every seed draws from the same distribution."""
        fixed, rng = np.random.default_rng(0), np.random.default_rng(seed + 1)
        y = rng.choice(self.classes, n_rows, p=fixed.dirichlet([5.0] * self.classes))
        odds = 1 / np.arange(1, self.values + 1) ** (3.0 * self.skewed)
        X = np.empty((self.features, n_rows), np.uint8)
        for j, column in enumerate(X):
            column[:] = rng.choice(self.values, n_rows, p=odds / odds.sum())
            if j >= 2:
                first, second = X[fixed.permutation(j)[:2]]
                outcome = fixed.choice(self.values, (self.classes, self.values, self.values), p=odds / odds.sum())
                decided = rng.random(n_rows) < SIGNAL
                column[decided] = outcome[y, first, second][decided]
        return np.ascontiguousarray(X.T, np.int64), y

    def table(self, kind, n_rows, seed):
        """Strings alternate with integers if `kind` is "categorical", and with floats if it is "mixed"."""
        X, y = self.sample(n_rows, seed)
        names = pa.array([f"level-{value}" for value in range(self.values)])
        noise = np.random.default_rng([seed, 1])

        def column(j):
            if j % 2 == 0:
                return names.take(X[:, j])
            return noise.normal(X[:, j], 0.2) if kind == "mixed" else 10 * X[:, j]

        return pa.table({f"x{j}": column(j) for j in range(self.features)} | {"label": y})


@dataclass(frozen=True)
class RealData(Workload):
    """The labelled rows of one parquet file: shuffled or, to make `rows` of them, drawn with replacement."""

    path: Path
    label: str
    drop: tuple[str, ...] = ()
    rows: int | None = None

    kinds = ("real",)

    @cached_property
    def _rows(self):
        table = pq.read_table(self.path).replace_schema_metadata()
        labels = table[self.label].combine_chunks().dictionary_encode().indices
        features = table.drop([name for name in (self.label, *self.drop) if name in table.column_names])
        return features.append_column("label", labels).filter(labels.is_valid()).combine_chunks()

    @property
    def files(self):
        return 8 if self.rows else 1

    @property
    def file_rows(self):
        return self.rows // self.files if self.rows else len(self._rows)

    @property
    def memory_rows(self):
        return min(self.n_rows, 1_000_000)

    def table(self, kind, n_rows, seed):
        rng, n_own = np.random.default_rng(seed), len(self._rows)
        return self._rows.take(rng.integers(0, n_own, n_rows) if self.rows else rng.permutation(n_own)[:n_rows])

    def sample(self, n_rows, seed):
        def codes(column):
            is_scale = column.dtype.kind in "iufM" and column.nunique() > _BINS
            return pd.factorize(pd.qcut(column, _BINS, False, duplicates="drop") if is_scale else column)[0] + 1

        frame = self.table("real", n_rows, seed).to_pandas()
        y = frame.pop("label").to_numpy()
        return np.column_stack([codes(column) for _, column in frame.items()]), y


def flights():
    """The file of the one real data set that installs as a package: whether New York's flights of 2013 were late."""
    return written(CACHE / "flights", 1, lambda _: load_flights().rename(columns={"late": "label"})) / "part-0.parquet"


SHAPES = {
    "reference": Shape(),
    "5-features": Shape(features=5),
    "100-features": Shape(features=100, file_rows=100_000, memory_rows=100_000),
    "2-values": Shape(values=2),
    "100-values": Shape(values=100, file_rows=300_000),
    "26-classes": Shape(classes=26, file_rows=300_000, memory_rows=300_000),
    "skewed": Shape(skewed=True),
    "small-files": Shape(files=1000, file_rows=10_000),
    "one-file": Shape(files=1, file_rows=10_000_000),
}
