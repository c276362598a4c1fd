"""Adding rows to count tables.

An increment costs the same whatever it counts. So several small tables are counted at once, as one
joint table (a bundle) that fits the first-level cache, and then recovered as its margins.
"""

import numpy as np
from numpy import uint32, uint64

from .jit import inlined, kernel
from .tiles import TILE, fetch_ahead

BLOCK = 1024
BUNDLE_BYTES = 1 << 15


@kernel
def tally(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, counts: np.ndarray) -> None:
    for r in range(len(rows)):
        if weights is None:
            counts[uint64(rows[r]), labels[r]] += 1
        else:
            counts[uint64(rows[r]), labels[r]] += weights[r]


@kernel
def tally_in_turn(
    values: np.ndarray,
    lowest: int,
    labels: np.ndarray,
    weights: np.ndarray | None,
    shape: tuple[int, int, int],
    cells: np.ndarray,
    copies: np.ndarray,
) -> None:
    """Add to `copies[copy, value - lowest, label]`, which is flat, taking the copies in turn.

    Their number is a power of two. A value that has no row goes in the last.
    """
    last_copy, last_row, row_size = uint32(shape[0] - 1), uint64(shape[1] - 1), uint32(shape[2])
    copy_size = uint32(shape[1] * shape[2])
    for start in range(0, len(values), TILE):
        fetch_ahead(values, start)
        tile, classes = values[start : start + TILE], labels[start:]
        for r in range(len(tile)):
            row = uint32(min(uint64(tile[r] - lowest), last_row))
            cells[r] = (uint32(r) & last_copy) * copy_size + row * row_size + classes[r]
        _increment(cells[: len(tile)], weights, start, copies)


@inlined
def _increment(cells: np.ndarray, weights: np.ndarray | None, start: int, out: np.ndarray) -> None:
    """Add to each cell the weight of its row. The rows run on from `start`."""
    if weights is None:
        for r in range(len(cells)):
            out[cells[r]] += 1
    else:
        amounts = weights[start:]
        for r in range(len(cells)):
            out[cells[r]] += amounts[r]


@kernel
def add_rows(source: np.ndarray, rows: np.ndarray, classes: np.ndarray, targets: np.ndarray, out: np.ndarray) -> None:
    """`out[targets, classes] += source[rows]`, where targets may repeat."""
    for r in range(len(rows)):
        for c in range(len(classes)):
            out[uint64(targets[r]), uint64(classes[c])] += source[uint64(rows[r]), c]


@inlined
def _count_joint(
    codes: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None,
    members: np.ndarray,
    sizes: np.ndarray,
    n_classes: int,
    cells: np.ndarray,
    out: np.ndarray,
) -> None:
    """Count into `out`, whose axes are the members and then the class."""
    for start in range(0, len(labels), BLOCK):
        n = min(BLOCK, len(labels) - start)
        classes, stride = labels[start:], n_classes
        for r in range(n):
            cells[r] = classes[r]
        for m in range(len(members) - 1, -1, -2):  # two members a sweep, the second void if they run out
            inner, outer = codes[members[m], start:], codes[members[m - 1], start:]
            step, leap = uint32(stride), uint32(stride * sizes[members[m]] if m else 0)
            for r in range(n):
                cells[r] += inner[r] * step + outer[r] * leap
            stride *= sizes[members[m]] * sizes[members[m - 1]]
        _increment(cells[:n], weights, start, out)


@inlined
def _holds(scope: np.ndarray, feature: int) -> bool:
    found = False
    for a in range(len(scope)):
        found |= scope[a] == feature
    return found


@inlined
def _add_margin(
    joint: np.ndarray, members: np.ndarray, scope: np.ndarray, sizes: np.ndarray, spare: np.ndarray, out: np.ndarray
) -> None:
    """Sum the members outside `scope` out of `joint`, one axis at a time, and add the rest to `out`."""
    outer, inner, source, turn = 1, len(joint), joint, 0
    for m in range(len(members)):
        size = sizes[members[m]]
        inner //= size
        if _holds(scope, members[m]):
            outer *= size
            continue
        target = spare[turn]
        for o in range(outer):
            sums = target[o * inner :]
            for i in range(inner):
                sums[i] = 0
            for v in range(size):
                terms = source[(o * size + v) * inner :]
                for i in range(inner):
                    sums[i] += terms[i]
        source, turn = target, 1 - turn
    for i in range(outer * inner):
        out[i] += source[i]


@inlined
def _join(members: np.ndarray, n: int, scope: np.ndarray) -> int:
    """Insert the features of `scope` into the sorted `members[:n]`, and return their new number."""
    for a in range(len(scope)):
        if scope[a] >= 0 and not _holds(members[:n], scope[a]):
            at = n
            while at > 0 and members[at - 1] > scope[a]:
                members[at] = members[at - 1]
                at -= 1
            members[at] = scope[a]
            n += 1
    return n


@kernel
def count_dense(
    codes: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None,
    scopes: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    n_classes: int,
    bundle_cells: int,
    members: np.ndarray,
    cells: np.ndarray,
    scratch: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add rows to the flat `counts`, bundling neighbouring tables for as long as they fit `bundle_cells`."""
    first = 0
    while first < len(scopes):
        last, n, n_cells = first, 0, n_classes
        while last < len(scopes):
            grown = n_cells
            for feature in scopes[last]:
                if feature >= 0 and not _holds(members[:n], feature):
                    grown *= sizes[feature]
            if last > first and grown > bundle_cells:
                break
            last, n, n_cells = last + 1, _join(members, n, scopes[last]), grown
        if n_cells > scratch.shape[1]:
            table = counts[starts[first] * n_classes :]
            _count_joint(codes, labels, weights, members[:n], sizes, n_classes, cells, table)
        else:
            joint = scratch[0, :n_cells]
            for i in range(n_cells):
                joint[i] = 0
            _count_joint(codes, labels, weights, members[:n], sizes, n_classes, cells, joint)
            for t in range(first, last):
                _add_margin(joint, members[:n], scopes[t], sizes, scratch[1:], counts[starts[t] * n_classes :])
        first = last
