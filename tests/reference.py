"""The models of docs/models.md, one row at a time in plain Python. Missing values are None."""

from collections import Counter
from itertools import combinations
from math import inf, log, log2, prod

import numpy as np


class Reference:
    def __init__(self, rows, labels, weights=None, alpha=1.0, handle_unknown="ignore"):
        weights = [1] * len(rows) if weights is None else weights
        self.data = [(tuple(x), y, w) for x, y, w in zip(rows, labels, weights, strict=True) if w > 0]
        self.features = range(len(rows[0]))
        self.classes = sorted({y for _, y, _ in self.data})
        self.values = [{x[i] for x, _, _ in self.data} for i in self.features]
        self.alpha, self.ignore, self.total = alpha, handle_unknown == "ignore", sum(weights)
        self.tables = {}

    def table(self, scope):
        scope = tuple(scope)
        if scope not in self.tables:
            self.tables[scope] = Counter()
            for x, y, w in self.data:
                self.tables[scope][(y, *(x[i] for i in scope))] += w
        return self.tables[scope]

    def n(self, y, x, scope):
        return self.table(scope)[(y, *(x[i] for i in scope))]

    def v(self, i):
        return len(self.values[i]) + 1

    def ignored(self, x, i):
        return self.ignore and x[i] not in self.values[i]

    def joint(self, y, x, scope=()):
        return (self.n(y, x, scope) + self.alpha) / (
            self.total + self.alpha * len(self.classes) * prod(map(self.v, scope))
        )

    def conditional(self, y, x, i, parents=()):
        if self.ignored(x, i):
            return 1.0
        parents = [j for j in parents if not self.ignored(x, j)]
        return (self.n(y, x, [*parents, i]) + self.alpha) / (self.n(y, x, parents) + self.alpha * self.v(i))

    def mutual_information(self, i):
        of_value = Counter()
        for (_, a), n in self.table([i]).items():
            of_value[a] += n
        cells = self.table([i]).items()
        return sum(n / self.total * log(n * self.total / (self.table([])[y,] * of_value[a])) for (y, a), n in cells)

    def dependence(self, i, j):
        return sum(
            n / self.total * log(n * self.table([])[y,] / (self.table([i])[y, a] * self.table([j])[y, b]))
            for (y, a, b), n in self.table([i, j]).items()
        )

    def tan_parents(self):
        parents = {0: -1}
        while len(parents) < len(self.features):
            edges = [(child, parent) for child in self.features if child not in parents for parent in sorted(parents)]
            child, parent = best(edges, lambda edge: self.dependence(*edge), 1)[0]
            parents[child] = parent
        return [parents[i] for i in self.features]

    def kdb_parents(self, k):
        order = best(self.features, self.mutual_information, len(self.features))
        return [best(order[: order.index(i)], lambda j, i=i: self.dependence(i, j), k) for i in self.features]

    def hidden_weights(self):
        weights = np.array([[self.dependence(i, j) * (i != j) for j in self.features] for i in self.features])
        weights[weights <= 1e-12] = 0
        for i in np.flatnonzero(weights.sum(axis=1) == 0):
            weights[i] = np.arange(len(weights)) != i
        return weights / weights.sum(axis=1, keepdims=True)

    def network(self, parents):
        return lambda y, x: self.joint(y, x) * prod(self.conditional(y, x, i, parents[i]) for i in self.features)

    def naive(self):
        return self.network([()] * len(self.features))

    def averaged(self, n_parents, min_count):
        def score(y, x):
            seen = {s: sum(self.n(c, x, s) for c in self.classes) for s in combinations(self.features, n_parents)}
            scopes = [s for s, n in seen.items() if (n >= min_count if min_count > 1 else n > 0)]
            terms = (
                self.joint(y, x, s) * prod(self.conditional(y, x, i, s) for i in self.features if i not in s)
                for s in scopes
            )
            return sum(terms) if scopes else self.naive()(y, x)

        return score

    def hidden(self):
        if len(self.features) == 1:
            return self.naive()
        weights = self.hidden_weights()
        return lambda y, x: (
            self.joint(y, x)
            * prod(
                sum(weights[i, j] * self.conditional(y, x, i, [j]) for j in self.features if j != i)
                for i in self.features
            )
        )

    def predict_proba(self, name, rows, k=2, min_count=1):
        score = {
            "NaiveBayesClassifier": self.naive,
            "TANClassifier": lambda: self.network([[j] if j >= 0 else [] for j in self.tan_parents()]),
            "KDBClassifier": lambda: self.network(self.kdb_parents(k)),
            "AODEClassifier": lambda: self.averaged(1, min_count),
            "A2DEClassifier": lambda: self.averaged(2, min_count),
            "HiddenNaiveBayesClassifier": self.hidden,
        }[name]()
        scores = np.array([[score(y, x) for y in self.classes] for x in rows])
        return scores / scores.sum(axis=1, keepdims=True)


def best(items, score, n):
    items, chosen = list(items), []
    while items and len(chosen) < n:
        top = max(map(score, items))
        chosen.append(next(item for item in items if score(item) >= top - 1e-12))
        items.remove(chosen[-1])
    return chosen


def mdl_cuts(x, y):
    """Fayyad and Irani's recursion, in bits."""

    def entropy(labels):
        return -sum(n / len(labels) * log2(n / len(labels)) for n in Counter(labels.tolist()).values())

    values, lowest, cut = np.unique(x), inf, None
    for candidate in (values[:-1] + values[1:]) / 2:
        left = x < candidate
        remaining = left.mean() * entropy(y[left]) + (1 - left.mean()) * entropy(y[~left])
        if remaining < lowest - 1e-12:
            lowest, cut = remaining, candidate
    if cut is None:
        return []
    left = x < cut
    whole, below, above = (len(set(part.tolist())) * entropy(part) for part in (y, y[left], y[~left]))
    if entropy(y) - lowest <= (log2(len(x) - 1) + log2(3 ** len(set(y.tolist())) - 2) - whole + below + above) / len(x):
        return []
    return [*mdl_cuts(x[left], y[left]), cut, *mdl_cuts(x[~left], y[~left])]
