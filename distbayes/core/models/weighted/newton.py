"""Ridge-penalised softmax regression with one weight per term, by a quasi-Newton method.

The gradient is exact and the search runs to convergence, so that neither rounding in the counts nor
the estimate of the curvature can steer it to other weights.
"""

from dataclasses import dataclass

import numpy as np

from .softmax_kernels import add_gradient, mix_classes

_BLOCK_TERMS = 1 << 17  # at a time, so that they stay in cache
_CELLS_PER_WEIGHT = 24.0  # pairs of a row and a class from which the curvature is estimated
_USUAL_STEPS, _MAX_STEPS = 30, 150


@dataclass(frozen=True)
class Regression:
    """The summed log-loss of `offsets + w @ terms`, plus `(w - start) @ penalty @ (w - start)`."""

    terms: np.ndarray  # per weight, row after row: each class's score but the first, relative to that one
    offsets: np.ndarray
    labels: np.ndarray
    amounts: np.ndarray  # the weight of each row
    start: np.ndarray
    penalty: np.ndarray

    def minimise(self) -> np.ndarray:
        w, n_cells = self.start, _CELLS_PER_WEIGHT * len(self.start)
        loss, gradient, probabilities = self._evaluate(w)
        inverse = self._inverse_curvature(probabilities, n_cells)
        for n_steps in range(_MAX_STEPS):
            step = -inverse @ gradient
            predicted_gain, is_hard = -gradient @ step, n_steps >= _USUAL_STEPS
            if predicted_gain <= 1e-21 * loss or abs(step).max() < 1e-13:
                break
            while (trial := self._evaluate(w + step))[0] > loss * (1 + 1e-12) and abs(step).max() > 1e-12:
                step, is_hard = step / 4, True
            change, w, (loss, gradient, probabilities) = trial[1] - gradient, w + step, trial
            if is_hard:  # as under huge weights. With enough cells, this becomes Newton's method.
                n_cells *= 2
            is_far = is_hard or predicted_gain > 1e-2 * loss
            inverse = self._inverse_curvature(probabilities, n_cells) if is_far else _corrected(inverse, step, change)
        return w

    def _evaluate(self, w: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The loss, its gradient, and the probability of each row and class."""
        pull, n_classes = self.penalty @ (w - self.start), len(self.offsets)
        gradient, probabilities = 2 * pull, np.empty((len(self.labels), n_classes))
        block = max(_BLOCK_TERMS // len(w), 256) // n_classes + 1
        scratch = np.empty(block * n_classes)
        loss = add_gradient(
            self.terms, self.offsets, self.labels, self.amounts, w, block, scratch, probabilities, gradient
        )
        return loss + (w - self.start) @ pull, gradient, probabilities

    def _inverse_curvature(self, probabilities: np.ndarray, n_cells: float) -> np.ndarray:
        """From an evenly spaced sample of up to `n_cells`, each taken in proportion to its likely part."""
        weighted, curvature = probabilities * self.amounts[:, None], 2 * self.penalty
        parts = (weighted * (1 - probabilities) ** 2).ravel()
        odds = np.minimum(parts / (parts.sum() or 1) * n_cells, 1)
        chosen = np.flatnonzero(np.diff(np.floor(np.cumsum(odds)), prepend=0))
        for cells in np.array_split(chosen, 1 + len(chosen) // 4096):
            rows, classes = np.divmod(cells, probabilities.shape[1])
            centring = (classes[:, None] == np.arange(1, probabilities.shape[1])) - probabilities[rows, 1:]
            deviations = np.empty((len(self.start), len(cells)))
            scales = np.sqrt(weighted.ravel()[cells] / odds[cells])
            mix_classes(self.terms, rows, centring * scales[:, None], deviations)
            curvature += deviations @ deviations.T
        return np.linalg.inv(curvature + 1e-12 * np.diag(curvature.diagonal()))


def _corrected(inverse: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The BFGS update, for a `step` that brought this `change` in the gradient."""
    if (curvature_along_step := step @ change) <= 0:
        return inverse
    foreseen = inverse @ change
    half = np.outer(step, (step * (1 + change @ foreseen / curvature_along_step) / 2 - foreseen) / curvature_along_step)
    return inverse + half + half.T
