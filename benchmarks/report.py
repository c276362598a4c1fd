"""Results, as tables and as a chart."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import chain
from statistics import geometric_mean

_CHARTED = {
    ("Fit, path", "NB"): "naive Bayes, from parquet",
    ("Fit, path", "AODE"): "AODE, from parquet",
    ("Fit, path", "KDB"): "KDB, from parquet",
    ("Fit, path", "Weighted"): "weighted KDB, from parquet",
    ("Fit, Spark scan", "NB"): "naive Bayes, on Spark",
}
_CHARTED_PEERS = {
    "plain read": "PyArrow, only reading the parquet",
    "CategoricalNB": "scikit-learn CategoricalNB, in memory",
    "scikit-bayes": "scikit-bayes AODE, in memory",
    "LightGBM": "LightGBM, in memory",
    "XGBoost": "XGBoost, in memory",
    "MLlib": "Spark MLlib naive Bayes",
}


@dataclass(frozen=True)
class Result:
    work: str
    model: str
    n_rows: int | None
    seconds: float
    peer: str
    peer_seconds: float  # for the same rows
    target: float | None = None

    def cell(self, with_target):
        amount = (
            f"{_short(self.seconds * 1e3)} ms" if self.n_rows is None else f"{self.n_rows / self.seconds / 1e6:.3g}"
        )
        missed = f", **misses {self.target}x**" if with_target and self.target and self.missed else ""
        return f"{_short(self.ratio)}x ({amount}){missed}"


def _short(number):
    """Three digits, with no exponent for thousands."""
    return f"{float(f'{number:.3g}'):g}"


class Time(Result):
    """Given as a multiple of the peer's time."""

    measure = "time"

    @property
    def ratio(self):
        return self.seconds / self.peer_seconds

    @property
    def missed(self):
        return self.ratio > self.target


class Speed(Result):
    """Given as a multiple of the peer's speed."""

    measure = "speed"

    @property
    def ratio(self):
        return self.peer_seconds / self.seconds

    @property
    def missed(self):
        return self.ratio < self.target


def table(results, with_targets):
    """One row for each kind of work and one column for each model, with million rows a second in brackets."""
    models, rows = list(dict.fromkeys(result.model for result in results)), {}
    for result in results:
        cells = rows.setdefault((result.work, f"{result.measure} of {result.peer}"), {})
        cells[result.model] = result.cell(with_targets)
    lines = [["Work", "Against the", *models], ["---"] * (2 + len(models))]
    lines += [[*heading, *(cells.get(model, "") for model in models)] for heading, cells in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def geometric_means(runs):
    """One result for each that the runs have, with the mean of their seconds per row."""
    groups = defaultdict(list)
    for result in chain.from_iterable(runs):
        groups[result.work, result.model, result.peer].append(result)
    return [
        replace(
            group[0],
            seconds=geometric_mean(own.seconds / (own.n_rows or 1) for own in group),
            peer_seconds=geometric_mean(own.peer_seconds / (own.n_rows or 1) for own in group),
            n_rows=group[0].n_rows and 1,
        )
        for group in groups.values()
    ]


def draw_chart(results, path):
    import matplotlib.pyplot as plt

    fits, bars = [result for result in results if result.work.startswith("Fit") and result.n_rows], {}
    for result in fits:
        if name := _CHARTED.get((result.work.removesuffix(", real"), result.model)):
            bars[name] = result.n_rows / result.seconds / 1e6, name, "#e8883a"
        if (name := _CHARTED_PEERS.get(result.peer)) and (result.peer != "scikit-bayes" or result.model == "AODE"):
            bars.setdefault(name, (result.n_rows / result.peer_seconds / 1e6, name, "#9aa5b1"))
    speeds, names, colours = zip(*sorted(bars.values()), strict=True)
    figure, ax = plt.subplots(figsize=(8, 4), layout="constrained")
    ax.bar_label(ax.barh(names, speeds, color=colours), fmt="%.2g", padding=3)
    ax.set_xlabel("million rows fitted a second")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=90)
