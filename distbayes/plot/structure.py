"""How the features depend on each other."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.transforms import Bbox
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from ..core.analysis.summary import importances, strongest_edges
from ..estimators.base import BayesClassifier
from .canvas import BLUE, ORANGE, axes_of, finished, heat_map, label


def network(model: BayesClassifier, *, max_edges: int | None = None, ax: Axes | None = None) -> Figure:
    """The features on a ring, sized by importance, and their strongest edges (by default, two per feature).

    The class is a parent of every feature, and is not drawn.
    """
    core = model._model
    names, shares = core.schema.names, importances(core)
    edges = strongest_edges(core, 2 * len(names) if max_edges is None else max_edges)
    order = _related_together(core.dependencies()) if edges else np.argsort(-shares, kind="stable")
    angles = np.pi / 2 - 2 * np.pi * (np.argsort(order) + 0.5) / len(names)
    points, areas = np.column_stack((np.cos(angles), np.sin(angles))), 25 + 450 * shares / (shares.max() or 1)
    side = min(4.8 + 0.09 * len(names), 14) + 0.09 * max(len(label(name)) for name in names)
    is_new, ax = ax is None, axes_of(ax, side, side if len(names) > 16 else 0.75 * side)
    for parent, child, strength in reversed(edges):
        ends = [parent, child]
        _draw_edge(ax, points[ends], areas[ends], strength / (edges[0][2] or 1), core.is_symmetric)
    ax.scatter(points[:, 0], points[:, 1], s=areas, color=ORANGE, edgecolor="white", zorder=3)
    for name, point, area, angle in zip(names, points, areas, np.degrees(angles), strict=True):
        _draw_name(ax, name, point, area, angle if len(names) > 16 else None)
    ax.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal")
    ax.set_axis_off()
    n_edges = len(core.edges) // (1 + core.is_symmetric)
    shown = f"the {len(edges)} strongest of {n_edges:,} edges" if len(edges) < n_edges else f"{n_edges} edges"
    key = "size is importance; width is dependence given the class"
    figure = finished(ax, f"{type(model).__name__}: {shown}\n{key}", is_new)
    _fit_names(ax, figure)
    return figure


def _fit_names(ax: Axes, figure: Figure) -> None:
    """Shrink the ring until every name lies within the axes, and so clear of the title."""
    for text in ax.texts:
        text.set_in_layout(False)
    figure.draw_without_rendering()
    for _ in range(8):  # names keep their size as the ring shrinks, so this takes a few steps to settle
        extent = (
            Bbox.union([text.get_window_extent() for text in ax.texts]).padded(6).transformed(ax.transData.inverted())
        )
        ax.set(xlim=(min(extent.x0, -1.15), max(extent.x1, 1.15)), ylim=(min(extent.y0, -1.15), max(extent.y1, 1.15)))
        ax.apply_aspect()


def _draw_edge(ax: Axes, ends: np.ndarray, areas: np.ndarray, weight: float, is_symmetric: bool) -> None:
    a, b = ends
    curvature = -0.3 * np.sign(a[0] * b[1] - a[1] * b[0]) * max(a @ b, 0.2)  # toward the middle
    arrow = FancyArrowPatch(a, b, arrowstyle="-" if is_symmetric else "-|>", connectionstyle=f"arc3,rad={curvature}")
    arrow.set(color=BLUE, alpha=0.3 + 0.6 * weight, linewidth=0.6 + 3.4 * weight, mutation_scale=11)
    arrow.shrinkA, arrow.shrinkB = np.sqrt(areas) / 2 + 1
    ax.add_patch(arrow)


def _draw_name(ax: Axes, name: str, point: np.ndarray, area: float, angle: float | None) -> None:
    """Outside the ring: along the `angle` of its spoke, or else level."""
    on_left, offset = point[0] < -1e-9, point * (np.sqrt(area) / 2 + 5)
    text = ax.annotate(label(name), tuple(point), tuple(offset), textcoords="offset points", fontsize=9, va="center")
    rotation = 0 if angle is None else angle + 180 * on_left
    text.set(horizontalalignment="right" if on_left else "left", rotation=rotation, rotation_mode="anchor")


def dependencies(model: BayesClassifier, *, ax: Axes | None = None) -> Figure:
    """The matrix of I(X_i; X_j | Y), with related features next to each other."""
    matrix = model.dependencies_
    order = _related_together(matrix)
    names = np.array(model._model.schema.names, object)[order]
    is_new, ax = ax is None, heat_map(ax, matrix[np.ix_(order, order)], names, "nats", norm=PowerNorm(0.5, 0))
    return finished(ax, "Mutual information given the class", is_new)


def _related_together(matrix: np.ndarray) -> np.ndarray:
    if len(matrix) < 3:
        return np.arange(len(matrix))
    return leaves_list(linkage(squareform(matrix.max() - matrix, checks=False), "average"))
