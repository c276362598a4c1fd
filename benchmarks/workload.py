"""Synthetic tables in which each feature depends on the class and on two earlier features."""

import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

CACHE = Path(tempfile.gettempdir(), "distbayes-benchmark")
SIGNAL = 0.3  # the share of a feature's values that its class and parents decide


@dataclass(frozen=True)
class Shape:
    features: int = 20
    values: int = 8
    classes: int = 2
    skewed: bool = False
    files: int = 10
    file_rows: int = 1_000_000
    memory_rows: int = 1_000_000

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

    def parquet(self, kind, cache: Path):
        """A folder of parquet files, which is written once."""
        folder = cache / "-".join(map(str, (kind, *astuple(self))))
        if not (folder / "_SUCCESS").exists():
            folder.mkdir(parents=True, exist_ok=True)
            for part in range(self.files):
                pq.write_table(self.table(kind, self.file_rows, part), folder / f"part-{part}.parquet")
            (folder / "_SUCCESS").touch()
        return folder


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
