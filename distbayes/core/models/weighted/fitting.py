"""Fitting one weight per link to leave-one-out predictions."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from .chains import Links, terms_left_out
from .newton import Regression
from .rows import RowSample

_OWN_SPREAD, _SHARED_SPREAD = 0.3, 1.0  # how freely a weight moves alone, and with all those of its depth
_FIRST_WEIGHT, _DECAY = 0.45, 0.7  # what the penalty pulls toward: less for each further parent
_OWN_WEIGHTS = 256  # less informative features than these share their weights, to bound the Hessian
_MAX_TERMS, _MAX_ROWS = 1 << 25, 1 << 16
_libraries = cache(ThreadpoolController)
_limiting = threading.Lock()  # the limit is the whole process's, and two fits at once would not restore it


def sample_size(depths: np.ndarray, n_classes: int, budget: int) -> int:
    n_parameters = min(depths.sum() + len(depths), (_OWN_WEIGHTS + 1) * (depths.max() + 1)) + n_classes
    row_bytes = 2 * len(depths) + 8 * n_classes + 8
    return int(max(1, min(_MAX_ROWS, _MAX_TERMS // (n_parameters * n_classes), budget // (2 * row_bytes))))


def fit_weights(
    steps: list[Links], order: np.ndarray, classes: np.ndarray, rows: RowSample, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """The weight of each feature and depth, and the bias of each class, given the smoothed class counts."""
    which, labels = (axis[:limit].copy() for axis in np.nonzero(rows.store.counts))
    amounts, n_classes = rows.store.counts[which, labels], len(classes)
    own = np.zeros((len(labels), n_classes))
    own[np.arange(len(labels)), labels] = np.minimum(amounts, 1)

    used = np.arange(len(steps)) <= steps[-1].depths[:, None]
    owners = np.minimum(np.argsort(order), _OWN_WEIGHTS)[:, None] * len(steps) + np.arange(len(steps))
    names, numbers = np.unique(owners[used], return_inverse=True)
    parameters = np.zeros(used.shape, np.int64)
    parameters[used] = numbers
    terms = np.zeros((len(names) + n_classes, len(labels), n_classes - 1), np.float32)
    terms[len(names) :] = (np.eye(n_classes)[:, 1:] - np.eye(n_classes)[:, :1])[:, None]  # the biases
    for links, span, link_terms in terms_left_out(steps, classes, rows.codes[which].T, own):
        for parameter, part in zip(parameters[links.features, links.depths].tolist(), link_terms, strict=True):
            terms[parameter, span] += part
    start = np.append(_FIRST_WEIGHT * _DECAY ** (names % len(steps)), np.zeros(n_classes))
    depths = np.append(names % len(steps), -1 - np.arange(n_classes))  # a bias shares with nothing
    with _one_blas_thread():
        penalty = np.linalg.inv(_OWN_SPREAD * np.eye(len(start)) + _SHARED_SPREAD * (depths[:, None] == depths))
        fitted = Regression(terms.reshape(len(terms), -1), np.log(classes), labels, amounts, start, penalty).minimise()
    return fitted[parameters] * used, fitted[len(names) :]


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The matrices are small, and on a busy machine the library's threads wait for each other many times as long."""
    with _limiting, _libraries().limit(limits=1, user_api="blas"):
        yield
