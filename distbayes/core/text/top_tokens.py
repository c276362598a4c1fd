"""The tokens that add most to a score, for showing as the value of a reason."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..kernels.hashing import GOLDEN
from ..kernels.jit import kernel


def largest_by_row(
    bounds: np.ndarray, keys: np.ndarray, terms: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sums each row's terms by key, and keeps the `n` largest sums above zero. Of equal sums, the lower key's is first.

    Returns a position of each key that was kept, its sum, and the bounds of the rows among those.
    """
    bounds, keys, sums = bounds.astype(np.int64), keys.astype(np.int64), np.zeros(len(terms))
    slots = np.full(1 << int(2 * np.diff(bounds).max(initial=1)).bit_length(), -1)
    _sum_repeats(bounds, keys, terms, slots, sums)
    kept = np.full((len(bounds) - 1, n), -1)
    _rank(bounds, keys, sums, kept)
    positions = kept[kept >= 0]
    return positions, sums[positions], np.append(0, np.cumsum((kept >= 0).sum(axis=1)))


@kernel
def _sum_repeats(bounds: np.ndarray, keys: np.ndarray, terms: np.ndarray, slots: np.ndarray, sums: np.ndarray) -> None:
    """Add each term to the sum at its key's first position in the row. A slot that an earlier row filled is free."""
    mask = len(slots) - 1
    for row in range(len(bounds) - 1):
        for i in range(bounds[row], bounds[row + 1]):
            slot = np.int64((np.uint64(keys[i]) * GOLDEN) >> np.uint64(32)) & mask
            while slots[slot] >= bounds[row] and keys[slots[slot]] != keys[i]:
                slot = (slot + 1) & mask
            if slots[slot] < bounds[row]:
                slots[slot] = i
            sums[slots[slot]] += terms[i]


@kernel
def _rank(bounds: np.ndarray, keys: np.ndarray, sums: np.ndarray, kept: np.ndarray) -> None:
    """Insert the position of each sum above zero into its row of `kept`, which starts as -1."""
    for row in range(len(kept)):
        for i in range(bounds[row], bounds[row + 1]):
            new = i
            for rank in range(kept.shape[1] if sums[i] > 0 else 0):
                held = kept[row, rank]
                if held < 0 or sums[new] > sums[held] or (sums[new] == sums[held] and keys[new] < keys[held]):
                    kept[row, rank], new = new, held
                if new < 0:
                    break


def token_lists(bounds: np.ndarray, tokens: pa.Array, spell: Callable[[Any], str], terms: np.ndarray) -> pa.Array:
    """A list for each row, of strings such as "soft +1.30". `spell` gives the text of a token."""
    words, numbers = _as_text(tokens, spell), _as_text(pa.array(terms.round(2)), "{:+.2f}".format)
    return pa.ListArray.from_arrays(bounds.astype(np.int32), pc.binary_join_element_wise(words, numbers, " "))


def _as_text(values: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    """Python is slow, so it sees each distinct value only once."""
    encoded = values.dictionary_encode()
    return pa.array(map(spell, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)
