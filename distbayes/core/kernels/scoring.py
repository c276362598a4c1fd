"""The three shapes of score: a product of factors, a mixture of products, a product of mixtures.

Each kernel works through `len(rows)` rows at a time, table by table, so that one table and the
running `sums` stay in cache, and adds the log of its score to `out`.
"""

import math

import numpy as np
from numpy import uint64

from .exponential import exp, log
from .jit import inlined, kernel
from .lookup import Lookup, add_products, add_values, locate


@inlined
def fill(values: np.ndarray, value: float) -> None:
    for i in range(len(values)):
        values[i] = value


@inlined
def add_out(sums: np.ndarray, lanes: int, out: np.ndarray) -> None:
    for r in range(len(out)):
        for c in range(out.shape[1]):
            out[r, c] += sums[uint64(r * lanes + c)]


@kernel
def score_product(
    factors: Lookup, codes: np.ndarray, unseen: np.ndarray, rows: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    """The sum of one looked-up logarithm per table."""
    lanes = sums.shape[1] // len(rows)
    for start in range(0, len(out), len(rows)):
        block = rows[: len(out) - start]
        fill(sums[0], 0.0)
        for t in range(len(factors.starts)):
            locate(factors, t, codes, unseen, start, block)
            add_values(sums[0], factors.values, block, factors.n_classes, lanes)
        add_out(sums[0], lanes, out[start : start + len(block)])


@inlined
def _log_sum_exp(terms: np.ndarray, n: int, highest: np.ndarray, out: np.ndarray) -> None:
    fill(highest, -np.inf)
    fill(out, 0.0)
    for t in range(len(terms)):
        for i in range(n):
            highest[i] = terms[t, i] if terms[t, i] > highest[i] else highest[i]
    for t in range(len(terms)):
        for i in range(n):
            out[i] += exp(terms[t, i] - highest[i])
    for i in range(n):
        out[i] = highest[i] + log(out[i])


@inlined
def multiply_in(factor: np.ndarray, is_last: bool, product: np.ndarray, logarithm: np.ndarray) -> None:
    """Multiply `product` by a factor. Logarithms are slow, so it moves to `logarithm` only as an underflow nears."""
    is_tiny = False
    for i in range(len(factor)):
        product[i] *= factor[i]
        is_tiny |= (product[i] < 1e-100) & (product[i] > 0)
    if is_tiny or is_last:
        for i in range(len(factor)):
            logarithm[i] += log(product[i])
            product[i] = 1.0


@kernel
def score_mixture(
    heads: Lookup,
    head_counts: np.ndarray,
    numerators: Lookup,
    owners: np.ndarray,
    pseudocounts: np.ndarray,
    ignored: np.ndarray,
    codes: np.ndarray,
    unseen: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """The log-sum-exp over parent sets, each with its head and the numerators that list it in `owners`.

    A head includes the denominator of every child, so those of `ignored` unseen ones are undone.
    `sums` is left with each parent set's term for the last block, and with their log-sum-exp at the end.
    """
    lanes, n_classes, n_heads = sums.shape[1] // len(rows), heads.n_classes, len(heads.starts)
    for start in range(0, len(out), len(rows)):
        block = rows[: len(out) - start]
        for h in range(n_heads):
            fill(sums[h], 0.0)
            locate(heads, h, codes, unseen, start, block)
            add_values(sums[h], heads.values, block, n_classes, lanes)
            for child in ignored:
                for r in range(len(block)):
                    if codes[child, start + r] == heads.sizes[child] and block[r] < len(head_counts):
                        for c in range(n_classes):
                            sums[h, r * lanes + c] += math.log(head_counts[block[r], c] + pseudocounts[child])
        for t in range(len(owners)):
            locate(numerators, t, codes, unseen, start, block)
            for h in owners[t]:
                add_values(sums[h], numerators.values, block, n_classes, lanes)
        _log_sum_exp(sums[:n_heads], len(block) * lanes, sums[n_heads], sums[n_heads + 1])
        add_out(sums[n_heads + 1], lanes, out[start : start + len(block)])


@kernel
def add_shares(
    lookup: Lookup,
    owners: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    codes: np.ndarray,
    unseen: np.ndarray,
    each: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add table `t`'s values, times `shares[owners[t, m]]`, to `sums[targets[t, m]]`. `each` numbers the rows."""
    lanes = sums.shape[1] // len(rows)
    for t in range(len(owners)):
        locate(lookup, t, codes, unseen, 0, rows)
        for m in range(owners.shape[1]):
            target, share = sums[targets[t, m]], shares[owners[t, m]]
            add_products(target, lookup.values, rows, share, each, lanes, lookup.n_classes, lanes)


@kernel
def score_blend(
    numerators: Lookup,
    scales: np.ndarray,
    marginals: np.ndarray,
    code_starts: np.ndarray,
    weights: np.ndarray,
    ignored: np.ndarray,
    codes: np.ndarray,
    unseen: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
    factors: np.ndarray,
    out: np.ndarray,
) -> None:
    """The product over children of the weighted mean of their estimates under each parent.

    `scales[child]` holds weight over denominator for every value of every parent. An `ignored`
    unseen parent has scale 0 and lends its weight to the child's estimate in `marginals`.
    Each child's mean is also added to `factors[child]`, unless that array is empty.
    """
    lanes, n_classes, n_features = sums.shape[1] // len(rows), numerators.n_classes, len(codes)
    sizes, product, logarithm = numerators.sizes, sums[n_features], sums[n_features + 1]
    for start in range(0, len(out), len(rows)):
        block = rows[: len(out) - start]
        for child in range(n_features):
            fill(sums[child], 0.0)
        for t in range(len(numerators.starts)):
            locate(numerators, t, codes, unseen, start, block)
            i, j = numerators.scopes[t, 0], numerators.scopes[t, 1]
            of_i, given_j = scales[i, code_starts[j] * n_classes :], codes[j, start:]
            of_j, given_i = scales[j, code_starts[i] * n_classes :], codes[i, start:]
            add_products(sums[i], numerators.values, block, of_i, given_j, n_classes, n_classes, lanes)
            add_products(sums[j], numerators.values, block, of_j, given_i, n_classes, n_classes, lanes)
        for parent in ignored:
            for r in range(len(block)):
                if codes[parent, start + r] == sizes[parent]:
                    for child in range(n_features):
                        estimate = marginals[code_starts[child] + codes[child, start + r]]
                        for c in range(n_classes):
                            sums[child, r * lanes + c] += weights[child, parent] * estimate[c]
        for child in ignored:
            for r in range(len(block)):
                if codes[child, start + r] == sizes[child]:
                    fill(sums[child, r * lanes : (r + 1) * lanes], 1.0)
        for child in range(len(factors)):
            add_out(sums[child], lanes, factors[child, start : start + len(block)])
        fill(product, 1.0)
        fill(logarithm, 0.0)
        for child in range(n_features):
            multiply_in(sums[child, : len(block) * lanes], child == n_features - 1, product, logarithm)
        add_out(logarithm, lanes, out[start : start + len(block)])
