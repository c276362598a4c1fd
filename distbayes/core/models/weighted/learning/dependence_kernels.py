"""The loop that measures dependence."""

import numpy as np

from ....kernels.jit import kernel


@kernel
def pair_entropies(
    digits: np.ndarray, amounts: np.ndarray, class_ends: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    """`out[i, j]` becomes H(X_i, X_j, Y), for j up to i. The rows are sorted by class, and their amounts sum to 1."""
    for i in range(len(digits)):
        for j in range(i + 1):
            entropy, start = 0.0, 0
            for end in class_ends:
                first, second, shares = digits[i, start:end], digits[j, start:end], amounts[start:end]
                for r in range(len(shares)):
                    table[first[r], second[r]] += shares[r]
                for r in range(len(shares)):
                    cell = table[first[r], second[r]]
                    if cell:
                        entropy -= cell * np.log(cell)
                        table[first[r], second[r]] = 0
                start = end
            out[i, j] = entropy
