"""The tokens that add most to a score, for showing as the value of a reason."""

import numpy as np
import pyarrow as pa


def largest_by_row(
    bounds: np.ndarray, keys: np.ndarray, terms: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sum each row's terms by key, and keep the `n` largest sums above zero.

    Returns a position of each key that was kept, its sum, and the bounds of the rows among those.
    """
    owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    order = np.lexsort((keys, owners))
    is_first = (np.diff(keys[order], prepend=-1) != 0) | (np.diff(owners, prepend=-1) != 0)
    sums, positions, owners = np.bincount(np.cumsum(is_first) - 1, terms[order]), order[is_first], owners[is_first]
    ranked = np.lexsort((-sums, owners))
    kept = ranked[(np.arange(len(ranked)) - np.searchsorted(owners, owners) < n) & (sums[ranked] > 0)]
    return positions[kept], sums[kept], np.searchsorted(owners[kept], np.arange(len(bounds)))


def token_lists(bounds: np.ndarray, tokens: list[str], terms: np.ndarray) -> pa.Array:
    """A list for each row, of strings such as "soft +1.30"."""
    spelt = [f"{token} {term:+.2f}" for token, term in zip(tokens, terms.tolist(), strict=True)]
    return pa.ListArray.from_arrays(bounds.astype(np.int32), pa.array(spelt, pa.string()))
