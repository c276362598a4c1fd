"""The design matrix of the regression, and its products."""

import numpy as np

from .term_kernels import add_combination, dot_products, narrow
from .threads import Map

_PART_TERMS = 1 << 22  # in one thread's share of a product


class Terms:
    """A value for each weight, rival and example.

    This is the largest array of a fit, and its products wait on memory. So it is held as bfloat16, the upper half of
    each float32, whose rounding is far smaller than the noise in the estimates.
    """

    def __init__(self, capacity: int, shape: tuple[int, ...], map_: Map) -> None:
        """There is room for `capacity` weights. `shape` holds the numbers of rivals and of examples."""
        self.capacity, self._shape, self._map = capacity, shape, map_
        self._values = np.empty((capacity, int(np.prod(shape))), np.uint16)

    def __setitem__(self, place: slice, values: np.ndarray) -> None:
        target = self._values[place]
        narrow(np.ascontiguousarray(values, np.float32).reshape(target.size).view(np.uint32), target.ravel())

    def combined(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the first terms, per rival and example."""
        values, weights = self._values[: len(weights)], weights.astype(np.float32)
        sums = np.zeros(values.shape[1], np.float32)
        list(self._map(lambda part: add_combination(values, weights, part.start, sums[part]), self._parts(len(values))))
        return sums.reshape(self._shape)

    def dot(self, n_terms: int, factors: np.ndarray) -> np.ndarray:
        """The dot product of each of the first terms with `factors`, which are per rival and example."""
        values, factors = self._values[:n_terms], np.ascontiguousarray(factors, np.float32).ravel()

        def of_part(part: slice) -> np.ndarray:
            dot_products(values, factors[part], part.start, products := np.empty(n_terms))
            return products

        return np.sum([*self._map(of_part, self._parts(n_terms))], axis=0)

    def gram(self, n_terms: int, contests: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """The Gram matrix of the first terms in some contests, each multiplied by its scale."""

        def of_part(part: slice) -> np.ndarray:
            bits = np.left_shift(self._values[:n_terms].take(contests[part], axis=1), 16, dtype=np.uint32)
            scaled = bits.view(np.float32)
            scaled *= scales[part]
            return scaled @ scaled.T

        half = -(-len(contests) // 2)
        return np.array([*self._map(of_part, (slice(half), slice(half, None)))], np.float64).sum(axis=0)

    def _parts(self, n_terms: int) -> list[slice]:
        """The split depends on the sizes alone, so that the sums are the same for any number of threads."""
        n_contests = self._values.shape[1]
        step = max(_PART_TERMS // max(n_terms, 1), -(-n_contests // 4))
        return [slice(start, start + step) for start in range(0, n_contests, step)]
