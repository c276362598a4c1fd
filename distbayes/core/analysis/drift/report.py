"""What `drift` returns."""

import warnings
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...contracts.aggregate import Dataset, Joined
from ...data.text import printable
from ...data.values import canonical
from ...encoding.encoders import Intervals
from ...models.base import Model
from ...predicting.wording import MISSING, as_words, cuts_as_words
from ...profiling.frequencies import Frequencies
from ..summary import importances
from .bags import bag_counting, bag_drifts
from .observing import Observing
from .references import Reference, references_of
from .stability import Stability, stability

MAJOR = 0.25  # the customary level of a major shift
_MOVES, _NOTABLE = 3, 0.005  # how many of a feature's changes the table spells out, and the least of them
_PRINTED_FEATURES = 60


@dataclass(frozen=True, eq=False, repr=False)
class Drift:
    """How far some rows have moved from those of training.

    Attributes
    ----------
    n_rows : int
    table : pandas.DataFrame
        A row for each feature, the most moved first. ``psi`` is the population stability index, ``missing`` and
        ``missing_before`` are the shares now and in training, ``unseen`` is the share of values that training never
        held (NaN if the model cannot tell), ``importance`` is the feature's own, and ``moved`` names what moved most.
    values : pandas.DataFrame
        The cells behind each index: a ``feature``, a ``value`` or range, and its share ``before`` and ``now``.
    """

    n_rows: int
    table: pd.DataFrame
    values: pd.DataFrame

    def drifted(self, level: float = MAJOR) -> list[str]:
        """The features whose index is above `level`, the most moved first."""
        return self.table.index[self.table["psi"] > level].tolist()

    def to_dict(self) -> dict[str, Any]:
        """The attributes as lists, numbers and dictionaries."""
        table, values = self.table.reset_index().to_dict("records"), self.values.to_dict("records")
        return {"n_rows": self.n_rows, "table": table, "values": values}

    def __repr__(self) -> str:
        drifted, table = self.drifted(), self.table[:_PRINTED_FEATURES]
        shown = table[["missing_before", "missing", "unseen"]].map("{:.1%}".format, na_action="ignore").fillna("?")
        shown.insert(0, "psi", table["psi"].map("{:.3f}".format))
        shown["importance"] = table["importance"].map("{:.3f}".format)
        sections = [
            f"{self.n_rows:,} rows: {len(drifted):,} of {len(self.table):,} features have a PSI above {MAJOR}",
            shown.set_axis([*map(printable, table.index)])
            .rename(columns={"missing_before": "was missing"})
            .to_string(),
            "\n".join(printable(f"{name}: {self.table['moved'][name]}") for name in drifted[:_PRINTED_FEATURES]),
        ]
        return "\n\n".join(filter(None, sections))


def drift(model: Model, data: Dataset, is_weighted: bool) -> Drift:
    fitted, references = model.counts.totals, references_of(model)
    observing = Observing(model.schema, references, model.counts.encoding.bags)
    observed, tokens = data.aggregate(Joined((observing, bag_counting(model, data.schema))))
    if not observed.totals.rows:
        raise ValueError("There are no rows to compare with training: the data is empty, or every weight is zero.")
    if fitted.weight != fitted.rows and not is_weighted:
        warnings.warn(
            "The model was fitted with weights, so its shares are weighted, and these rows are not. "
            "Unless those weights only stood for repeated rows, give the same here.",
            stacklevel=2,
        )
    rows, cells, bags = [], [], bag_drifts(model, tokens, observed.totals)
    for j, (field, reference) in enumerate(zip(model.schema.features, references, strict=True)):
        if bag := bags.get(j):
            own = [(field.name, *cell) for cell in bag.cells if any(cell[1:])]
            rows.append((bag.psi, bag.missing, bag.missing_before, bag.unseen, _moves(own)))
            cells += own
            continue
        found = stability(reference, observed.weights[j], fitted.rows, observed.totals.rows)
        names = [
            *_names_of_groups(found, reference, field.type),
            MISSING,
            _unseen(observed.newcomers.get(j), field.type),
        ]
        own = [(field.name, *cell) for cell in zip(names, found.before, found.now, strict=True) if any(cell[1:])]
        rows.append((found.psi, found.now[-2], found.before[-2], found.unseen, _moves(own)))
        cells += own
    features = pd.Index(model.schema.names, name="feature")
    table = pd.DataFrame(rows, features, ["psi", "missing", "missing_before", "unseen", "moved"])
    table.insert(4, "importance", importances(model))
    values = pd.DataFrame(cells, columns=["feature", "value", "before", "now"])
    return Drift(observed.totals.rows, table.sort_values("psi", ascending=False, kind="stable"), values)


def _names_of_groups(found: Stability, reference: Reference, declared: pa.DataType) -> list[str]:
    encoder = reference.encoder
    if not isinstance(encoder, Intervals):
        values = encoder.values[[group[0] for group in found.groups[:-1]]]
        return [*as_words(canonical(pa.array(values)), declared).to_pylist(), "(other)"]
    if not (cuts := cuts_as_words(encoder.cuts[[group[0] - 1 for group in found.groups[1:]]], declared)):
        return ["(any value)"]
    return [f"below {cuts[0]}", *(f"{low} to {high}" for low, high in pairwise(cuts)), f"above {cuts[-1]}"]


def _unseen(newcomers: Frequencies | None, declared: pa.DataType) -> str:
    """With the most frequent new value, unless there are too many to know which that is."""
    if newcomers is not None:
        values, _ = newcomers.ranked(newcomers.weight)
        if not newcomers.error:
            return f"(unseen, such as {as_words(canonical(pa.array(values[:1])), declared)[0]})"
    return "(unseen)"


def _moves(cells: list[tuple[str, str, float, float]]) -> str:
    changes = np.array([abs(now - before) for _, _, before, now in cells]).round(9)
    largest = (cells[i] for i in np.argsort(-changes, kind="stable")[:_MOVES] if changes[i] >= _NOTABLE)
    return "; ".join(f"{value} {before:.1%} → {now:.1%}" for _, value, before, now in largest)
