"""Information measures, in nats, and the networks that they select."""

import numpy as np

from ..counting.counts import Counts
from ..counting.tables import Tables
from ..encoding.cuts import quantile_cuts
from ..kernels.entropy import TIE, entropies


def _entropies(counts: np.ndarray, spans: np.ndarray, total: float) -> np.ndarray:
    out = np.empty(len(spans))
    entropies(counts, spans, total, out)
    return out


def _joint_entropies(tables: Tables, total: float) -> np.ndarray:
    """H(scope, Y) for each table."""
    spans = tables.spans()  # first, since it puts the rows in order
    return _entropies(tables.counts, spans, total)


def _class_entropy(counts: Counts) -> tuple[float, float]:
    per_class = counts.class_counts()
    total = float(per_class.sum())
    return _entropies(per_class[None], np.array([[0, 1]]), total)[0], total


def mutual_information(counts: Counts) -> np.ndarray:
    """I(X_i; Y) for each feature."""
    (of_class, total), singles = _class_entropy(counts), counts.singles()
    spans = singles.spans()
    of_feature = _entropies(singles.counts.sum(axis=1, keepdims=True), spans, total)
    return _zero_if_tiny(of_feature + of_class - _joint_entropies(singles, total))


def binned_information(points: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """I(X; Y) for a number that is given as weighted points per class, over its quantile bins."""
    values, inverse = np.unique(np.concatenate([own for own, _ in points]), return_inverse=True)
    totals = np.bincount(inverse, np.concatenate([weights for _, weights in points]))
    cuts = quantile_cuts(values, totals, int(np.clip(totals.sum() ** (1 / 3), 2, 64)))
    table = np.array([np.bincount(cuts.searchsorted(own, "right"), weights, len(cuts) + 1) for own, weights in points])
    margins = table.sum(axis=0, keepdims=True), table.sum(axis=1, keepdims=True), table
    of_bin, of_class, joint = (_entropies(part, np.array([[0, len(part)]]), float(table.sum()))[0] for part in margins)
    return float(_zero_if_tiny(of_bin + of_class - joint))


def conditional_mutual_information(pairs: Counts) -> np.ndarray:
    """The matrix of I(X_i; X_j | Y), with a zero diagonal, from the tables of all pairs. Zero without them."""
    n_features = len(pairs.encoding.encoders)
    matrix = np.zeros((n_features, n_features))
    if pairs.tables.scopes.shape[1] == 2:
        of_class, total = _class_entropy(pairs)
        single, (i, j) = _joint_entropies(pairs.singles(), total), pairs.tables.scopes.T
        matrix[i, j] = matrix[j, i] = single[i] + single[j] - _joint_entropies(pairs.tables, total) - of_class
    return _zero_if_tiny(matrix)


def _zero_if_tiny(information: np.ndarray) -> np.ndarray:
    return np.where(information > TIE, information, 0.0)


def _first_best(scores: np.ndarray) -> int:
    return int((scores >= scores.max() - TIE).argmax())


def ranking(scores: np.ndarray, n: int | None = None) -> np.ndarray:
    """The positions of the `n` highest scores, or of all, highest first. The earlier position wins a tie."""
    remaining, best = scores.copy(), np.empty(len(scores[:n]), np.int64)
    for place in range(len(best)):
        best[place] = _first_best(remaining)
        remaining[best[place]] = -np.inf
    return best


def spanning_tree(weights: np.ndarray) -> np.ndarray:
    """Each feature's parent in the maximum-weight tree rooted at the first, whose parent is -1.

    This is Prim's algorithm. SciPy's takes zero for no edge and has no rule for ties.
    """
    parents, joined = np.full(len(weights), -1), np.arange(len(weights)) == 0
    nearest = weights[0].copy()
    for _ in range(len(weights) - 1):
        child = _first_best(np.where(joined, -np.inf, nearest))
        parents[child] = _first_best(np.where(joined, weights[child], -np.inf))
        joined[child] = True
        np.maximum(nearest, weights[child], out=nearest)
    return parents


def kdb_parents(order: np.ndarray, dependence: np.ndarray, k: int) -> list[np.ndarray]:
    """For each feature, the `k` earlier in `order` on which it depends most, strongest first."""
    places = np.argsort(order)
    return [order[ranking(dependence[child, order[:place]], k)] for child, place in enumerate(places)]
