"""The search for a chain whose cells separate the errors that the model still makes.

A chain is built from two kinds of candidate view. A test asks whether a column's code lies in some range, and so has
two digits. A crossing splits by all of a column's categories, or by groups of its bins.
"""

import numpy as np

from ....encoding.views import View
from ..chains.chain import Links
from .columns import Columns
from .examples import Examples
from .search_kernels import Candidates, Scratch, choose_views, rows_across_sides, write_tests
from .systematic import systematic_sample

_MAX_ROWS = 16_384  # on which one chain is searched; the kernel counts them in 16 bits
_ROW_SHARE = 0.25  # of the examples at most, so that the others can tell what the chain is worth
_MAX_VIEWS = 22
_N_TESTS, _N_CROSSINGS = 64, 16  # candidates for one chain
_TESTS_OFFERED, _CROSSINGS_OFFERED = 0.5, 4  # at each step: a share, and a number
_WITH_CROSSINGS = 0.75  # share of the chains
_LINK_RADIX = 8  # tests are gathered into links of this many cells
_OVERSHOOT = 16  # by which a crossing, whose cells are mostly empty, may pass the limit on keys
_WIDE = 64  # columns, past which the informative ones are tried more often


class Search:
    def __init__(self, columns: Columns, codes: np.ndarray, examples: Examples, max_keys: int) -> None:
        """`codes` is by column and example."""
        self._columns, self._examples, self._max_keys = columns, examples, max_keys
        self._by_row, useful = np.ascontiguousarray(codes.T), columns.useful
        sizes, information = columns.sizes[useful], np.maximum(columns.information[useful], 1e-9)
        self._column_weights = 1 + (len(useful) > _WIDE) * information / information.mean()
        n_tests = np.where(sizes > 3, np.where(columns.is_ordered[useful], 6, 3), sizes - 1)
        self._test_shares = np.cumsum(n_tests * self._column_weights)
        self._n_draws = int(min(_MAX_ROWS, _ROW_SHARE * examples.n_independent.sum() + 8))
        self._most_draws = np.minimum(examples.n_independent, _MAX_ROWS).astype(np.int16)  # of each example

    def set_errors(self, probabilities: np.ndarray, example_weights: np.ndarray) -> None:
        """Give the probabilities that the model now puts on the rivals, which the next chains are to lower."""
        self._errors = np.cumsum(probabilities * example_weights, dtype=np.float64)

    def chain(self, seed: int) -> Links | None:
        """Each seed gives another chain, from other rows and candidates."""
        rng = np.random.default_rng(seed)
        rows, signs = self._errors_drawn(rng)
        if len(rows) < 2:
            return None
        codes, sizes = self._by_row.take(rows, axis=0), self._columns.sizes
        columns, lows, widths = self._ranges_drawn(rng, codes)
        crossings = self._crossings_drawn(rng)
        candidates = self._candidates(rng, codes, columns, lows, widths, crossings)
        scratch, chosen = _scratch(candidates), np.empty(_MAX_VIEWS, np.int64)
        n_chosen = choose_views(candidates, signs, self._max_keys, _OVERSHOOT * self._max_keys, scratch, chosen)
        views = [
            View.of_range(int(columns[c]), sizes[columns[c]], lows[c], widths[c])
            if c < _N_TESTS
            else crossings[c - _N_TESTS]
            for c in chosen[:n_chosen].tolist()
        ]
        return Links.of(views, _LINK_RADIX) if views else None

    def _errors_drawn(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Examples in proportion to their errors, and the sign of each, for a random split of the classes in two."""
        examples = self._examples
        contests = systematic_sample(self._errors, self._n_draws, rng.random())
        sides = (rng.permutation(len(examples.log_prior)) % 2 * 2 - 1).astype(np.int16)
        rows = np.empty(len(contests), np.uint32)
        rows = rows[: rows_across_sides(contests, examples.classes, sides, self._most_draws.copy(), rows)]
        rows.sort()
        return rows, sides.take(examples.classes[0].take(rows))

    def _ranges_drawn(self, rng: np.random.Generator, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The columns, lowest codes and widths of some tests, each at the code of a random row.

        A category is tested against the rest. A bin makes a threshold, with missing values on a random side.
        """
        points = (np.arange(_N_TESTS) + rng.random()) * (self._test_shares[-1] / _N_TESTS)
        columns = self._columns.useful[np.searchsorted(self._test_shares[:-1], points)]
        at = codes[rng.integers(len(codes), size=_N_TESTS), columns].astype(np.int64)
        has_missing = self._columns.has_missing[columns]
        n_bins = self._columns.sizes[columns] - has_missing
        is_threshold = self._columns.is_ordered[columns] & (at < n_bins) & (n_bins > 1)
        n_below, is_upper = np.minimum(at + 1, n_bins - 1), has_missing & (rng.random(_N_TESTS) < 0.5)
        lows = np.where(is_threshold, n_below * is_upper, at)
        widths = np.where(is_threshold, np.where(is_upper, n_bins - n_below, n_below), 1)
        return columns.astype(np.uint32), lows.astype(np.uint32), widths.astype(np.uint32)

    def _crossings_drawn(self, rng: np.random.Generator) -> list[View]:
        if rng.random() >= _WITH_CROSSINGS:
            return []
        columns = self._columns.useful[np.argsort(rng.random(len(self._column_weights)) / self._column_weights)]
        return [*map(self._columns.crossing, columns[self._columns.sizes[columns] > 2][:_N_CROSSINGS].tolist())]

    def _candidates(
        self,
        rng: np.random.Generator,
        codes: np.ndarray,
        columns: np.ndarray,
        lows: np.ndarray,
        widths: np.ndarray,
        crossings: list[View],
    ) -> Candidates:
        tests, digits = np.empty((len(codes), _N_TESTS), np.uint8), np.empty((len(crossings), len(codes)), np.uint32)
        write_tests(codes, columns, lows, widths, tests)
        for view, out in zip(crossings, digits, strict=True):
            view.digits.take(codes[:, view.column], out=out, mode="clip")
        radices = np.array([2] * _N_TESTS + [view.radix for view in crossings])
        columns = np.append(columns, [view.column for view in crossings]).astype(np.int64)
        is_crossing = np.arange(len(columns)) >= _N_TESTS
        ranges = np.append(lows.astype(np.int64) << 32 | widths, np.full(len(crossings), -1))
        exhausts_column = is_crossing | (self._columns.sizes[columns] == 2)
        excludes = (columns[:, None] == columns) & (exhausts_column[:, None] | (ranges[:, None] == ranges))

        offer_rates = np.where(is_crossing, min(0.5, _CROSSINGS_OFFERED / max(len(crossings), 1)), _TESTS_OFFERED)
        is_offered = rng.random((_MAX_VIEWS, len(columns))) < offer_rates
        first = rng.integers(_N_TESTS)  # a random start keeps the chains apart
        if not self._columns.is_ordered[columns[first]] or rng.random() < 0.5:
            fits = (columns == columns[first]) & is_crossing & (radices <= _OVERSHOOT * self._max_keys)
            first = fits.argmax() if fits.any() else first
        is_offered[0] = np.arange(len(columns)) == first
        return Candidates(
            tests=tests,
            crossings=digits,
            radices=radices,
            discounts=np.log2(np.maximum(radices, 2)) ** -0.25,
            excludes=excludes,
            is_offered=is_offered,
        )


def _scratch(candidates: Candidates) -> Scratch:
    n_rows, n_candidates, n_digits = len(candidates.tests), len(candidates.radices), candidates.radices.max()
    return Scratch(
        order=np.empty((2, n_rows + 1), np.uint32),
        ends=np.empty((2, n_rows + 1), np.int64),
        digits=np.empty(n_rows, np.uint32),
        sizes=np.zeros(n_digits, np.int32),
        sums=np.zeros(n_digits, np.int32),
        touched=np.empty(n_rows + 1, np.uint32),
        ones=np.empty(_N_TESTS, np.int16),
        signed_ones=np.empty(_N_TESTS, np.int16),
        gains=np.empty(n_candidates, np.float32),
        is_excluded=np.zeros(n_candidates, bool),
    )
