"""The loops of the search for chains."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int16, uint32, uint64

from ....kernels.jit import inlined, kernel

_DAMPING = 6.0  # rows of sign 0 that are added to each cell, so that small cells gain little


class Candidates(NamedTuple):
    """Views from which one chain is made: first the tests, which have two digits, and then the crossings."""

    tests: np.ndarray  # per row and test, its digit
    crossings: np.ndarray  # per crossing and row, its digit
    radices: np.ndarray  # per candidate, as are the next two
    discounts: np.ndarray  # of its gain
    excludes: np.ndarray  # per other candidate, whether that would add nothing to it
    is_offered: np.ndarray  # per step and candidate


class Scratch(NamedTuple):
    order: np.ndarray  # two lists of the rows, cell after cell, with one spare place
    ends: np.ndarray  # two lists of where each cell ends
    digits: np.ndarray  # per row
    sizes: np.ndarray  # per digit, zero between uses
    sums: np.ndarray  # likewise
    touched: np.ndarray  # the digits that a cell holds
    ones: np.ndarray  # per test
    signed_ones: np.ndarray  # per test
    gains: np.ndarray  # per candidate
    is_excluded: np.ndarray  # per candidate, all false


@kernel
def rows_across_sides(
    contests: np.ndarray, classes: np.ndarray, sides: np.ndarray, draws_left: np.ndarray, out: np.ndarray
) -> int:
    """Write the rows of the contests whose two classes are on different sides, and return how many.

    A row is taken no more often than `draws_left` allows.
    """
    n_examples, n_rows = uint32(classes.shape[1]), 0
    for contest in contests:
        rival, row = contest // n_examples, contest % n_examples
        is_taken = (sides[classes[0, row]] != sides[classes[1 + rival, row]]) & (draws_left[row] > 0)
        out[uint64(n_rows)] = row
        draws_left[row] -= is_taken
        n_rows += is_taken
    return n_rows


@kernel
def write_tests(codes: np.ndarray, columns: np.ndarray, lows: np.ndarray, widths: np.ndarray, out: np.ndarray) -> None:
    """`out[row, test]` says whether `codes[row, column]` lies in the test's range."""
    for r in range(len(out)):
        row = codes[r]
        for t in range(out.shape[1]):
            out[r, t] = uint32(row[columns[t]] - lows[t]) < widths[t]


@inlined
def _score_tests(tests: np.ndarray, signs: np.ndarray, order: np.ndarray, ends: np.ndarray, scratch: Scratch) -> None:
    """Add the gain of every test to `scratch.gains`. The inner loops run over the tests, so that they vectorise."""
    ones, signed_ones, gains, start = scratch.ones, scratch.signed_ones, scratch.gains, 0
    damping, one = float32(_DAMPING), float32(1)
    for end in ends:
        for t in range(len(ones)):
            ones[t] = signed_ones[t] = 0
        total = 0
        for i in range(start, end):
            row, sign = tests[order[uint64(i)]], signs[order[uint64(i)]]
            total += sign
            for t in range(len(ones)):
                ones[t] += row[t]
                signed_ones[t] += int16(row[t]) * sign
        size, start = float32(end - start), end
        share = one / (size + damping)
        mean = float32(total) * share
        variance = one - mean * mean
        for t in range(len(ones)):
            a = float32(ones[t])
            b, excess_a = size - a, float32(signed_ones[t]) - a * mean
            excess_b = float32(total) - float32(signed_ones[t]) - b * mean
            gain_a = excess_a * excess_a - variance * a * (one - a * share)
            gain_b = excess_b * excess_b - variance * b * (one - b * share)
            gains[t] += (gain_a * (b + damping) + gain_b * (a + damping)) / ((a + damping) * (b + damping))


@inlined
def _score_crossing(
    digits: np.ndarray, signs: np.ndarray, order: np.ndarray, ends: np.ndarray, scratch: Scratch
) -> float:
    sizes, sums, touched, start, gain = scratch.sizes, scratch.sums, scratch.touched, 0, 0.0
    for end in ends:
        total = n_touched = 0
        for i in range(start, end):
            digit, sign = digits[order[uint64(i)]], signs[order[uint64(i)]]
            touched[uint64(n_touched)] = digit
            n_touched += sizes[digit] == 0
            sizes[digit] += 1
            sums[digit] += sign
            total += sign
        share, start = 1 / (end - start + _DAMPING), end
        mean = total * share
        for digit in touched[:n_touched]:
            size, excess = sizes[digit], sums[digit] - sizes[digit] * mean
            gain += (excess * excess - (1 - mean * mean) * size * (1 - size * share)) / (size + _DAMPING)
            sizes[digit] = sums[digit] = 0
    return gain


@inlined
def _split(order: np.ndarray, ends: np.ndarray, new_order: np.ndarray, new_ends: np.ndarray, scratch: Scratch) -> int:
    """Split each cell by `scratch.digits`, and drop the rows that are left alone. Returns the number of cells."""
    digits, places, touched = scratch.digits, scratch.sizes, scratch.touched
    start = n_cells = n_rows = 0
    for end in ends:
        n_touched = 0
        for row in order[start:end]:
            touched[uint64(n_touched)] = digits[row]
            n_touched += places[digits[row]] == 0
            places[digits[row]] += 1
        for digit in touched[:n_touched]:
            size = places[digit]
            places[digit] = n_rows if size > 1 else len(new_order) - 1
            n_rows += size if size > 1 else 0
            new_ends[uint64(n_cells)] = n_rows
            n_cells += size > 1
        for row in order[start:end]:
            new_order[uint64(places[digits[row]])] = row
            places[digits[row]] += 1
        for digit in touched[:n_touched]:
            places[digit] = 0
        start = end
    return n_cells


@kernel
def choose_views(
    candidates: Candidates, signs: np.ndarray, max_keys: int, max_crossed: int, scratch: Scratch, chosen: np.ndarray
) -> int:
    """Choose candidates one after another, and return how many. The first step takes the one that is offered.

    Each row's sign is 1 or -1. A candidate's gain is how much the mean sign differs between the parts into which it
    splits each cell, beyond what chance would give.
    """
    n_tests, n_cells, n_keys, gains = candidates.tests.shape[1], 1, 1, scratch.gains
    for r in range(len(signs)):
        scratch.order[0, r] = r
    scratch.ends[0, 0] = len(signs)
    for step in range(len(chosen)):
        order, ends, best = scratch.order[step % 2], scratch.ends[step % 2, :n_cells], -1
        for c in range(len(gains)):
            gains[c] = 0
        if step:
            _score_tests(candidates.tests, signs, order, ends, scratch)
        for c in range(len(gains)):
            fits = n_keys * candidates.radices[c] <= (max_keys if c < n_tests else max_crossed)
            if fits and candidates.is_offered[step, c] and not scratch.is_excluded[c]:
                if step and c >= n_tests:
                    gains[c] = _score_crossing(candidates.crossings[c - n_tests], signs, order, ends, scratch)
                gains[c] *= candidates.discounts[c]
                best = c if best < 0 or gains[c] > gains[best] else best
        if best < 0:
            return step
        chosen[step], n_keys = best, n_keys * candidates.radices[best]
        for c in range(len(gains)):
            scratch.is_excluded[c] |= candidates.excludes[best, c]
        for r in range(len(signs)):
            scratch.digits[r] = candidates.tests[r, best] if best < n_tests else candidates.crossings[best - n_tests, r]
        n_cells = _split(order, ends, scratch.order[1 - step % 2], scratch.ends[1 - step % 2], scratch)
        if not n_cells or 2 * n_keys > max_keys:
            return step + 1
    return len(chosen)
