"""Results, as tables and as a chart."""

from dataclasses import dataclass

_CHARTED = {
    ("Fit, path, categorical", "NB"): "naive Bayes, parquet",
    ("Fit, path, categorical", "AODE"): "AODE, parquet",
    ("Fit, path, categorical", "KDB"): "KDB, parquet",
    ("Fit, path, categorical", "Weighted"): "weighted KDB, parquet",
    ("Fit, Spark scan", "AODE"): "AODE, Spark scan",
}
_CHARTED_PEERS = {
    ("Fit, path, categorical", "AODE"): "PyArrow, reading only",
    ("Fit, NumPy", "NB"): "scikit-learn CategoricalNB, in memory",
    ("Fit, NumPy, few rows", "AODE"): "scikit-bayes AODE, in memory",
    ("Fit, categorical", "Weighted"): "LightGBM, in memory",
    ("Fit, Spark scan", "AODE"): "Spark MLlib naive Bayes",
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
        amount = f"{self.seconds * 1e3:.3g} ms" if self.n_rows is None else f"{self.n_rows / self.seconds / 1e6:.3g}"
        missed = f", **misses {self.target}x**" if with_target and self.target and self.missed else ""
        return f"{float(f'{self.ratio:.3g}'):g}x ({amount}){missed}"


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


def draw_chart(results, path):
    import matplotlib.pyplot as plt

    bars = []
    for result in results:
        if name := _CHARTED.get((result.work, result.model)):
            bars.append((result.n_rows / result.seconds / 1e6, name, "#e8883a"))
        if name := _CHARTED_PEERS.get((result.work, result.model)):
            bars.append((result.n_rows / result.peer_seconds / 1e6, name, "#9aa5b1"))
    speeds, names, colours = zip(*sorted(bars), strict=True)
    figure, ax = plt.subplots(figsize=(8, 3.5), layout="constrained")
    ax.bar_label(ax.barh(names, speeds, color=colours), fmt="%.2g", padding=3)
    ax.set_xlabel("million rows fitted a second")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=90)
