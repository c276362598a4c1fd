"""The arithmetic of chains: summing counts up a tree, and shrinking estimates down it."""

import numpy as np
from numpy import float32, int64, uint64

from ....kernels.jit import kernel

_LEAST = float32(1e-12)  # no estimate is smaller, so that their ratios stay within single precision


@kernel
def fill_tree(
    cells: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
    amounts: np.ndarray,
    radices: np.ndarray,
    keys: np.ndarray,
    parents: np.ndarray,
    counts: np.ndarray,
    starts: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Row `order[i]` lies in `cells[i]`, and those are sorted. The last five arrays become the fields of a `Tree`."""
    node, last = -1, int64(-1)
    for i in range(len(cells)):
        node, last, row = node + (cells[i] != last), cells[i], uint64(order[i])
        keys[uint64(node)], leaves[row] = last, node
        counts[uint64(node), labels[row]] += amounts[row]
    starts[0], n_classes = 0, counts.shape[1] - 1
    for level in range(len(radices)):
        starts[level + 1], radix, last = node + 1, uint64(radices[len(radices) - 1 - level]), int64(-1)
        for child in range(starts[level], starts[level + 1]):
            key = int64(uint64(keys[uint64(child)]) // radix)
            node, last, total = node + (key != last), key, 0.0
            keys[uint64(node)], parents[uint64(child)] = key, node
            for c in range(n_classes):
                counts[uint64(node), c] += counts[uint64(child), c]
                total += counts[uint64(child), c]
            counts[uint64(child), n_classes] = total
    for c in range(n_classes):
        counts[node, n_classes] += counts[node, c]


@kernel
def shrink_down(parents: np.ndarray, counts: np.ndarray, m: float, estimates: np.ndarray, ratios: np.ndarray) -> None:
    """Write each node's `estimates`, given the root's, and the `ratios` by which it changes the classes' odds.

    Those are the odds of each later class against the first.
    """
    n_classes = estimates.shape[1]
    for node in range(len(ratios) - 1, -1, -1):
        before, n, scale, first = estimates[parents[node]], counts[node], 1 / (counts[node, n_classes] + m), 1.0
        for c in range(n_classes):
            gain = m + n[c] / before[c] if n[c] else m  # the estimate of a class with no rows may have underflowed
            estimates[node, c] = (n[c] + m * before[c]) * scale
            if c:
                ratios[node, c - 1] = gain * first
            else:
                first = 1 / gain


@kernel
def shrink_left_out(
    leaves: np.ndarray,
    parents: np.ndarray,
    counts: np.ndarray,
    classes: np.ndarray,
    left_out: np.ndarray,
    left_out_totals: np.ndarray,
    alpha: float,
    m: np.float32,
    nodes: np.ndarray,
    scratch: np.ndarray,
    ratios: np.ndarray,
) -> None:
    """Write `ratios[link, rival, row]`: how the link changes the odds of `classes[1 + rival]` against `classes[0]`.

    Each row is taken out of all the counts first, the prior's too. The loops that gather are apart from those that
    compute, so that the latter vectorise.
    """
    (n_links, block), zero = nodes.shape, float32(0)
    estimates, class_counts, prior_scales = scratch[2 * n_links], scratch[2 * n_links + 1], scratch[2 * n_links + 2]
    root, n_classes = counts[len(counts) - 1], counts.shape[1] - 1
    for start in range(0, len(leaves), block):
        n, totals_out = min(block, len(leaves) - start), left_out_totals[start:]
        for r in range(n):
            nodes[n_links - 1, r] = leaves[uint64(start + r)]
        for r in range(n):
            prior_scales[r] = 1 / (max(root[n_classes] - totals_out[r], 0.0) + alpha * n_classes)
        for link in range(n_links - 1, -1, -1):
            at, scales = nodes[link], scratch[link]
            for r in range(n):
                scales[r] = counts[at[r], n_classes] - totals_out[r]
            for r in range(n):
                scales[r] = float32(1) / (max(scales[r], zero) + m)
            for r in range(n if link else 0):
                nodes[link - 1, r] = parents[at[r]]
        for j in range(len(classes)):
            labels, taken = classes[j, start:], left_out[j, start:]
            for r in range(n):
                estimates[r] = (max(root[labels[r]] - taken[r], 0.0) + alpha) * prior_scales[r]
            for link in range(n_links):
                at, scales, of_true = nodes[link], scratch[link], scratch[n_links + link]
                for r in range(n):
                    class_counts[r] = counts[at[r], labels[r]] - taken[r]
                changes = ratios[link, j - 1, start:] if j else of_true
                for r in range(n):
                    shrunk = max((max(class_counts[r], zero) + m * estimates[r]) * scales[r], _LEAST)
                    changes[r], estimates[r] = shrunk / max(estimates[r], _LEAST), shrunk
                for r in range(n if j else 0):
                    changes[r] /= of_true[r]
