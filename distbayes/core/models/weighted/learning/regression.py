"""Softmax regression with one weight per term, under a Gaussian penalty."""

from enum import Enum

import numpy as np

from .examples import Examples, evenly_spaced
from .threads import Map

_MAX_BIASES = 64  # classes; with more, the prior alone says how common each is
_DRAWS_PER_WEIGHT = 12  # contests from which the Hessian is estimated
_CONVERGED = 2e-4  # share of the loss that a step must gain
_PART_TERMS = 1 << 22  # in one thread's share of a product


class Penalty(Enum):
    """How firmly the weights of a kind are held at their centres, and how many of them are held half as firmly.

    The fewer the terms that share the work, the larger each one's weight has to be.
    """

    FREE = (1.0, 0)
    ALONE = (10.0, 30)  # the links of a chain of one column
    JOINT = (80.0, 350)

    def strength(self, n_weights: int) -> float:
        firmest, half = self.value
        return firmest * n_weights / (n_weights + half)


class Regression:
    """The log-odds of each rival against the true class are `examples.offsets + weights @ terms`."""

    def __init__(self, examples: Examples, capacity: int, map_: Map) -> None:
        """There is room for `capacity` terms, after the biases of the classes and the terms of any text."""
        n_classes = len(examples.log_prior)
        self.n_biases = n_classes if n_classes <= _MAX_BIASES else 0
        self.terms = np.empty(
            (self.n_biases + len(examples.text_terms) + capacity, *examples.offsets.shape), np.float32
        )
        self.weights, self._centres = np.empty(0), np.empty(0)
        self._penalties: list[Penalty] = []
        self._examples, self._map = examples, map_
        self.add(Penalty.FREE, np.zeros(self.n_biases))
        for c in range(self.n_biases):
            self.terms[c] = (examples.classes[1:] == c).astype(np.float32) - (examples.classes[0] == c)
        self._text = self.add(Penalty.FREE, examples.text_weights.ravel())
        self.terms[self._text] = examples.text_terms

    def __len__(self) -> int:
        return len(self.weights)

    def add(self, penalty: Penalty, centres: np.ndarray, starts: np.ndarray | None = None) -> slice:
        """Make room for more terms, which the caller then writes to `terms` at the place returned."""
        place = slice(len(self), len(self) + len(centres))
        self.weights = np.append(self.weights, centres if starts is None else starts)
        self._centres = np.append(self._centres, centres)
        self._penalties += [penalty] * len(centres)
        return place

    def set_biases(self, bias: np.ndarray, centres: np.ndarray | float = 0.0) -> None:
        self.weights[: self.n_biases] = bias[: self.n_biases]
        self._centres[: self.n_biases] = np.broadcast_to(centres, bias.shape)[: self.n_biases]

    def biases(self, weights: np.ndarray) -> np.ndarray:
        return weights[: self.n_biases] if self.n_biases else np.zeros(len(self._examples.log_prior))

    def text_weights(self, weights: np.ndarray) -> np.ndarray:
        return weights[self._text].reshape(self._examples.text_weights.shape)

    def return_to(self, weights: np.ndarray) -> None:
        """Take up some earlier weights, and drop the terms that were added since."""
        self.weights, self._centres = weights, self._centres[: len(weights)]
        del self._penalties[len(weights) :]

    def fit(self, amounts: np.ndarray, max_steps: int, n_hessians: int = 1) -> None:
        """Minimise the loss of the examples, weighed by `amounts`, by preconditioned conjugate gradients.

        This sets `losses` (per example), `probabilities` (per rival and example) and `covariance`.
        """
        penalty, scores = self._penalty(), self._examples.offsets + self._combined(self.weights)
        objective = self._objective(scores, self.weights, amounts, penalty)
        direction = previous = np.zeros(len(self))
        slope = 1.0
        for step in range(max_steps):
            gradient = self._gradient(amounts) + 2 * penalty @ (self.weights - self._centres)
            if step < n_hessians:
                self.covariance, direction = np.linalg.inv(self._hessian(amounts) + 2 * penalty), 0 * direction
            newton = self.covariance @ gradient
            direction = max(0, newton @ (gradient - previous) / slope) * direction - newton
            if (slope := newton @ gradient) <= 0:
                break
            changes, previous, before = self._combined(direction), gradient, objective
            length = -(gradient @ direction) / (self._curvature(changes, amounts) + 2 * direction @ penalty @ direction)
            for _ in range(20):
                weights, trial = self.weights + length * direction, scores + np.float32(length) * changes
                if (objective := self._objective(trial, weights, amounts, penalty)) <= before * (1 + 1e-6):
                    break
                length /= 3
            self.weights, scores = weights, trial
            if before - objective < _CONVERGED * before and step + 1 >= n_hessians:
                break

    def loss_of(self, weights: np.ndarray, amounts: np.ndarray) -> float:
        """The summed loss under other weights, without the penalty."""
        losses, _ = _softmax(self._examples.offsets + self._combined(weights))
        return float((losses * amounts).sum(dtype=np.float64))

    def _penalty(self) -> np.ndarray:
        """The matrix P of (w - centres) P (w - centres). The links of a kind move together as freely as one alone."""
        matrix = np.zeros((len(self), len(self)))
        for kind in Penalty:
            if n := len(members := np.flatnonzero([penalty is kind for penalty in self._penalties])):
                shared = 0 if kind is Penalty.FREE else 1 / (n + 1)
                matrix[np.ix_(members, members)] = kind.strength(n) * (np.eye(n) - shared)
        return matrix

    def _objective(self, scores: np.ndarray, weights: np.ndarray, amounts: np.ndarray, penalty: np.ndarray) -> float:
        self.losses, self.probabilities = _softmax(scores)
        shifts = weights - self._centres
        return float((self.losses * amounts).sum(dtype=np.float64) + shifts @ penalty @ shifts)

    def _curvature(self, changes: np.ndarray, amounts: np.ndarray) -> float:
        weighted = self.probabilities * changes
        variances = (weighted * changes).sum(axis=0) - weighted.sum(axis=0) ** 2
        return max(float(variances @ amounts), 0.0)

    @property
    def _flat(self) -> np.ndarray:
        return self.terms[: len(self)].reshape(len(self), self._examples.offsets.size)

    def _parts(self, n_columns: int) -> list[slice]:
        """The split depends on the sizes alone, so that the sums are the same for any number of threads."""
        step = max(_PART_TERMS // max(len(self), 1), -(-n_columns // 4))
        return [slice(start, start + step) for start in range(0, n_columns, step)]

    def _combined(self, weights: np.ndarray) -> np.ndarray:
        flat, single = self._flat, weights.astype(np.float32)
        parts = self._map(lambda part: single @ flat[:, part], self._parts(flat.shape[1]))
        return np.concatenate([*parts]).reshape(self._examples.offsets.shape)

    def _gradient(self, amounts: np.ndarray) -> np.ndarray:
        flat, errors = self._flat, (self.probabilities * amounts).ravel()
        parts = self._map(lambda part: flat[:, part] @ errors[part], self._parts(flat.shape[1]))
        return np.array([*parts], np.float64).sum(axis=0)

    def _hessian(self, amounts: np.ndarray) -> np.ndarray:
        """From a sample of the contests. If the model is calibrated, each pair of classes meets from either side."""
        probabilities, flat = self.probabilities, self._flat
        sizes = probabilities * amounts * (1 - probabilities if len(probabilities) == 1 else 0.5)
        cumulative = np.cumsum(sizes, dtype=np.float64)
        n_draws = min(_DRAWS_PER_WEIGHT * len(self) + 500, 4 * sizes.size)
        contests, times = evenly_spaced(cumulative, n_draws, phase=0.5)
        scales = np.sqrt(times * (cumulative[-1] / n_draws)).astype(np.float32)

        def product(part: slice) -> np.ndarray:
            drawn = flat.take(contests[part], axis=1) * scales[part]
            return drawn @ drawn.T

        half = -(-len(contests) // 2)
        hessian = np.array([*self._map(product, (slice(half), slice(half, None)))], np.float64).sum(axis=0)
        return hessian + 1e-3 * np.diag(hessian.diagonal())  # against rounding and the luck of the draw


def _softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The loss of each example, and the probability of each rival."""
    highest = np.maximum(scores.max(axis=0), 0)
    odds = np.exp(np.maximum(scores - highest, -60))  # smaller numbers would be slow, and change nothing
    totals = odds.sum(axis=0) + np.exp(-np.minimum(highest, 60))
    return np.log(totals) + highest, odds / totals
