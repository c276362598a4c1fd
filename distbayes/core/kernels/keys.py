"""Keys of table rows: a table's first key, plus each of its features' codes times a stride."""

import numpy as np

from .jit import inlined, kernel


@inlined
def fill_keys(
    codes: np.ndarray, start: int, n_rows: int, scope: np.ndarray, strides: np.ndarray, first: int, keys: np.ndarray
) -> None:
    """One table's keys for the rows from `start` on."""
    for r in range(n_rows):
        keys[r] = first
    for a in range(len(scope)):
        column, stride = codes[scope[a], start:], strides[a]
        for r in range(n_rows):
            keys[r] += column[r] * stride


@kernel
def keys_of_codes(
    codes: np.ndarray, scopes: np.ndarray, strides: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    for t in range(len(scopes)):
        fill_keys(codes, 0, out.shape[1], scopes[t], strides[t], starts[t], out[t])


@kernel
def project_keys(
    counts: np.ndarray,
    sparse_keys: np.ndarray,
    spans: np.ndarray,
    scopes: np.ndarray,
    strides: np.ndarray,
    new_starts: np.ndarray,
    new_strides: np.ndarray,
    new_codes: np.ndarray,
    code_starts: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
) -> int:
    """List the occupied rows of some tables, with their keys in another layout. Returns their number.

    A span is a table's first key, first row and end row. `new_codes[code_starts[f] + c]` is what
    code `c` of feature `f` becomes, or -1 to drop its rows.
    """
    n, dense_rows = 0, len(counts) - len(sparse_keys)
    for t in range(len(spans)):
        for row in range(spans[t, 1], spans[t, 2]):
            occupied = False
            for c in range(counts.shape[1]):
                occupied |= counts[row, c] != 0
            if not occupied:
                continue
            rest = np.uint64((row if row < dense_rows else sparse_keys[row - dense_rows]) - spans[t, 0])
            key, kept = new_starts[t], True
            for a in range(scopes.shape[1]):
                if scopes[t, a] >= 0:
                    code = rest // np.uint64(strides[t, a])
                    rest -= code * np.uint64(strides[t, a])
                    new = new_codes[code_starts[scopes[t, a]] + np.int64(code)]
                    key, kept = key + new * new_strides[t, a], kept and new >= 0
            rows[n], keys[n] = row, key
            n += kept
    return n
