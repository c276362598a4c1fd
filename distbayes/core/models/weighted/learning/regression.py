"""Softmax regression with one weight per term, under a Gaussian penalty."""

from enum import Enum

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from .examples import Examples
from .systematic import systematic_sample
from .terms import Terms
from .threads import Map

_MAX_BIASES = 64  # classes; with more, the prior alone says how common each is
_DRAWS_PER_WEIGHT = 12  # contests from which the Hessian is estimated
_CONVERGED = 2e-4  # a fit ends at a step that gains less than this share of the loss


class Penalty(Enum):
    """How strongly the weights of one kind are pulled toward their centres.

    A value is the greatest strength, and the number of weights at which half of it applies. Few weights are pulled
    less, since the fewer the terms that share the work, the larger each one's weight has to be.
    """

    WEAK = (1.0, 0)  # biases, text, and any factor that several chains share
    ALONE = (10.0, 30)  # the links of a chain of one column
    JOINT = (80.0, 350)  # the links of a chain of several columns

    def strength(self, n_weights: int) -> float:
        greatest, n_at_half = self.value
        return greatest * n_weights / (n_weights + n_at_half)


class Regression:
    """The log-odds of each rival against the true class are `examples.offsets + weights @ terms`."""

    def __init__(self, examples: Examples, capacity: int, map_: Map) -> None:
        """There is room for `capacity` terms, after the biases of the classes and the terms of any text."""
        n_classes = len(examples.log_prior)
        self.n_biases = n_classes if n_classes <= _MAX_BIASES else 0
        self.terms = Terms(self.n_biases + len(examples.text_terms) + capacity, examples.offsets.shape, map_)
        self.weights, self._centres = np.empty(0), np.empty(0)
        self._penalties: list[Penalty] = []
        self._examples = examples
        self.add(Penalty.WEAK, np.zeros(self.n_biases))
        for c in range(self.n_biases):
            self.terms[c : c + 1] = (examples.classes[1:] == c).astype(np.float32) - (examples.classes[0] == c)
        self._text = self.add(Penalty.WEAK, examples.text_weights.ravel())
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

    def revert_to(self, weights: np.ndarray) -> None:
        """Take up some earlier weights, and drop the terms that were added since."""
        self.weights, self._centres = weights, self._centres[: len(weights)]
        del self._penalties[len(weights) :]

    def fit(self, example_weights: np.ndarray, max_steps: int, n_hessians: int = 1) -> None:
        """Minimise the loss of the examples, weighed by `example_weights`, by preconditioned conjugate gradients.

        The preconditioner is the inverse Hessian, which is estimated anew at each of the first `n_hessians` steps.
        This sets `losses` (per example) and `probabilities` (per rival and example).
        """
        penalty, scores = self._penalty(), self._examples.offsets + self.terms.combined(self.weights)
        objective = self._objective(scores, self.weights, example_weights, penalty)
        direction = previous_gradient = np.zeros(len(self))
        slope = 1.0
        for step in range(max_steps):
            gradient = self.terms.dot(len(self), self.probabilities * example_weights)
            gradient += 2 * penalty @ (self.weights - self._centres)
            if step < n_hessians:
                self._cholesky, direction = cho_factor(self._hessian(example_weights) + 2 * penalty), 0 * direction
            newton = cho_solve(self._cholesky, gradient)
            direction = max(0, newton @ (gradient - previous_gradient) / slope) * direction - newton  # Polak-Ribiere
            if (slope := newton @ gradient) <= 0:
                break
            changes, previous_gradient, before = self.terms.combined(direction), gradient, objective
            curvature = self._curvature(changes, example_weights) + 2 * direction @ penalty @ direction
            length = -(gradient @ direction) / curvature
            for _ in range(20):  # shorten the step until the objective does not rise
                weights, trial = self.weights + length * direction, scores + np.float32(length) * changes
                if (objective := self._objective(trial, weights, example_weights, penalty)) <= before * (1 + 1e-6):
                    break
                length /= 3
            self.weights, scores = weights, trial
            if before - objective < _CONVERGED * before and step + 1 >= n_hessians:
                break

    def covariance(self) -> np.ndarray:
        """Of the weights: the inverse of the Hessian that the last fit used."""
        return cho_solve(self._cholesky, np.eye(len(self)))

    def loss_of(self, weights: np.ndarray, example_weights: np.ndarray) -> float:
        """The summed loss under other weights, without the penalty."""
        losses, _ = _softmax(self._examples.offsets + self.terms.combined(weights))
        return float((losses * example_weights).sum(dtype=np.float64))

    def _penalty(self) -> np.ndarray:
        """The matrix P of the penalty (w - centres) P (w - centres).

        Moving all the links of one kind by the same amount costs no more than moving one of them.
        """
        matrix = np.zeros((len(self), len(self)))
        for kind in Penalty:
            if n := len(members := np.flatnonzero([penalty is kind for penalty in self._penalties])):
                shared = 0 if kind is Penalty.WEAK else 1 / (n + 1)
                matrix[np.ix_(members, members)] = kind.strength(n) * (np.eye(n) - shared)
        return matrix

    def _objective(
        self, scores: np.ndarray, weights: np.ndarray, example_weights: np.ndarray, penalty: np.ndarray
    ) -> float:
        self.losses, self.probabilities = _softmax(scores)
        shifts = weights - self._centres
        return float((self.losses * example_weights).sum(dtype=np.float64) + shifts @ penalty @ shifts)

    def _curvature(self, changes: np.ndarray, example_weights: np.ndarray) -> float:
        """The second derivative of the loss, along a direction that changes the scores by `changes`."""
        weighted = self.probabilities * changes
        variances = (weighted * changes).sum(axis=0) - weighted.sum(axis=0) ** 2
        return max(float(variances @ example_weights), 0.0)

    def _hessian(self, example_weights: np.ndarray) -> np.ndarray:
        """Estimated from a sample of the contests.

        With several rivals each contest counts half, since a calibrated model sees each pair of classes both ways.
        """
        probabilities = self.probabilities
        sizes = probabilities * example_weights * (1 - probabilities if len(probabilities) == 1 else 0.5)
        cumulative = np.cumsum(sizes, dtype=np.float64)
        n_draws = min(_DRAWS_PER_WEIGHT * len(self) + 500, 4 * sizes.size)
        contests, times = np.unique(systematic_sample(cumulative, n_draws, phase=0.5), return_counts=True)
        scales = np.sqrt(times * (cumulative[-1] / n_draws)).astype(np.float32)
        hessian = self.terms.gram(len(self), contests, scales)
        return hessian + 1e-3 * np.diag(hessian.diagonal())  # against rounding and the luck of the draw


def _softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The loss of each example, and the probability of each rival."""
    highest = np.maximum(scores.max(axis=0), 0)
    odds = np.exp(np.maximum(scores - highest, -60))  # smaller numbers would be slow, and change nothing
    totals = odds.sum(axis=0) + np.exp(-np.minimum(highest, 60))
    return np.log(totals) + highest, odds / totals
