"""What `compare` returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...data.text import printable
from .figures import METRICS
from .validation import Validated

_BASE_RATE = "(base rate)"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The cross-validated quality of some classifiers.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each model, best first. It has the mean over the folds of ``log_loss``, ``roc_auc``,
        ``average_precision`` and ``accuracy``, their standard deviations (``log_loss_std`` and so on), and the
        ``base_rate_log_loss`` that a model must beat to be of any use.
    base_rate : pandas.Series
        The same figures for giving every row the class shares of training.
    folds : pandas.DataFrame
        The figures of each ``model`` on each ``fold``, with its ``training_rows`` and ``test_rows``.
    method : str
        How the folds were made.
    best : classifier
        A copy of the first model in the table, fitted on all the rows.
    """

    table: pd.DataFrame
    base_rate: pd.Series
    folds: pd.DataFrame
    method: str
    best: Any

    @classmethod
    def of(cls, validated: Validated, names: list[str], metric: str) -> "Comparison":
        """With no `best` yet."""
        folds = pd.DataFrame(
            {"model": name, "fold": fold, "training_rows": own.training_rows, "test_rows": own.test_rows} | own.metrics
            for name, figures in zip(names, validated.figures, strict=True)
            for fold, own in enumerate(figures)
        )
        base_rate = _summarised(pd.DataFrame(own.base_rate for own in validated.figures[0])).rename(_BASE_RATE)
        table = pd.DataFrame({name: _summarised(own) for name, own in folds.groupby("model", sort=False)}).T
        table["base_rate_log_loss"] = base_rate["log_loss"]
        # Rounding leaves equal models in the order that they were given, however an engine added up their losses.
        table = table.sort_values(metric, ascending=metric == "log_loss", kind="stable", key=lambda own: own.round(11))
        return cls(table.rename_axis("model"), base_rate, folds, validated.method, best=None)

    def to_dict(self) -> dict[str, Any]:
        """The attributes other than `best`, as lists, numbers and dictionaries."""
        return {
            "method": self.method,
            "table": self.table.reset_index().to_dict("records"),
            "base_rate": self.base_rate.to_dict(),
            "folds": self.folds.to_dict("records"),
        }

    def __repr__(self) -> str:
        rows = pd.concat([self.table, self.base_rate.to_frame().T])
        shown = {name: [*map("{:.4f} ± {:.4f}".format, rows[name], rows[f"{name}_std"])] for name in METRICS}
        text = pd.DataFrame(shown, [*map(printable, rows.index)]).to_string()
        is_beaten = self.table["log_loss"].min() < self.base_rate["log_loss"]
        verdict = "" if is_beaten else "\n\nNo model's log-loss beats the base rate's."
        return f"{self.folds['fold'].nunique()} folds, {printable(self.method)}\n\n{text}{verdict}"


def _summarised(folds: pd.DataFrame) -> pd.Series:
    """Over the folds in which each figure is defined."""
    figures = folds[list(METRICS)]
    return pd.concat([figures.mean(), figures.std(ddof=0).add_suffix("_std")])
