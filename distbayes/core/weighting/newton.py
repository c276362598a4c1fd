"""Ridge-penalised softmax regression with one weight per term, by Newton's method.

It is run to convergence, so that rounding in the counts cannot steer it to other weights.
"""

import numpy as np

_CHUNK = 1 << 17  # terms at a time, so that they stay in cache
_MAX_STEPS = 100


def fit_softmax(
    terms: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
    penalty: np.ndarray,
) -> np.ndarray:
    """Minimise the summed log-loss of `offsets + w @ terms`, plus `(w - start) @ penalty @ (w - start)`.

    `terms` has the axes parameter, class and row.
    """

    def evaluate(w: np.ndarray, curvature: bool) -> tuple[float, np.ndarray, np.ndarray]:
        loss, gradient, hessian = (w - start) @ penalty @ (w - start), 2 * penalty @ (w - start), 2 * penalty
        step = max(64, _CHUNK * (1 + len(w) // 64) // (len(w) * len(offsets)))
        for first in range(0, len(labels), step):
            rows = slice(first, first + step)
            block, truth = terms[:, :, rows].astype(np.float64), (labels[rows], np.arange(len(labels[rows])))
            flat = block.reshape(len(w), -1)
            scores = (w @ flat).reshape(block.shape[1:]) + offsets[:, None]
            scores -= scores.max(axis=0)
            chances = np.exp(scores)
            totals = chances.sum(axis=0)
            chances /= totals
            loss += weights[rows] @ (np.log(totals) - scores[truth])
            errors = chances.copy()
            errors[truth] -= 1
            gradient += flat @ (errors * weights[rows]).ravel()
            if curvature:
                block -= np.einsum("pcr,cr->pr", block, chances)[:, None]
                block *= np.sqrt(chances * weights[rows])
                hessian += flat @ flat.T
        return loss, gradient, hessian

    w = start
    loss, gradient, hessian = evaluate(w, curvature=True)
    for _ in range(_MAX_STEPS):
        step = np.linalg.solve(hessian + 1e-12 * np.diag(hessian.diagonal()), gradient)
        promise = gradient @ step
        if promise <= 1e-18 * weights.sum():
            break
        settled = promise < 1e-5 * loss  # the curvature has stopped changing, and is the costly part
        while (trial := evaluate(w - step, curvature=not settled))[0] > loss * (1 + 1e-12) and abs(step).max() > 1e-12:
            step /= 4
        w, loss, gradient, hessian = w - step, trial[0], trial[1], hessian if settled else trial[2]
    return w
