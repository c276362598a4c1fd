"""What the plots share."""

from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from ..core.data.text import printable

BLUE, ORANGE, GREY = "#35506b", "#e8883a", "#9aa5b1"


def label(value: object, longest: int = 28) -> str:
    """A user's name or value, shortened, with no dollar sign that Matplotlib would take for mathematics."""
    text = printable(value)
    if len(text) > longest:  # names often differ only in how they end
        text = f"{text[: longest - 9]}…{text[-8:]}"
    return text.replace("$", r"\$")


def axes_of(ax: Axes | None, width: float, height: float) -> Axes:
    return ax or plt.subplots(figsize=(width, height), layout="constrained")[1]


def finished(ax: Axes, title: str, is_new: bool) -> Any:
    """Title the axes, and return their figure.

    A notebook would show a new figure twice, as the result and as an open figure, so there it is closed.
    """
    ax.set_title(title, loc="left")
    if is_new and "inline" in plt.get_backend():
        plt.close(ax.get_figure(root=True))
    return ax.get_figure(root=True)


def heat_map(ax: Axes | None, matrix: np.ndarray, names: Iterable[object], unit: str, **colours: Any) -> Axes:
    side = min(3.5 + 0.17 * len(matrix), 16)
    ax = axes_of(ax, side + 1.5, side + 0.3)
    ax.figure.colorbar(ax.imshow(matrix, cmap="Blues", **colours), ax=ax, label=unit, shrink=0.7)
    step = -(-len(matrix) // 100)
    ticks, names, size = range(0, len(matrix), step), [*map(label, names)][::step], 9 if len(matrix) <= 25 else 7
    rotation = 90 if len(matrix) > 25 else 45 * (max(map(len, names)) > 5)
    ax.set_xticks(ticks, names, rotation=rotation, fontsize=size, rotation_mode="xtick")
    ax.set_yticks(ticks, names, fontsize=size)
    return ax
