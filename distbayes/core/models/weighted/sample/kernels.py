"""Counting hashes in a count-min sketch of two rows."""

import numpy as np
from numpy import uint64

from ....kernels.jit import kernel

SKETCH_WIDTH = 1 << 14
_MASK = uint64(SKETCH_WIDTH - 1)


@kernel
def add_to_sketch(digests: np.ndarray, sketch: np.ndarray) -> None:
    for digest in digests:
        sketch[0, digest & _MASK] += 1
        sketch[1, (digest >> uint64(16)) & _MASK] += 1


@kernel
def read_sketch(digests: np.ndarray, sketch: np.ndarray, out: np.ndarray) -> None:
    for r, digest in enumerate(digests):
        out[r] = min(sketch[0, digest & _MASK], sketch[1, (digest >> uint64(16)) & _MASK])
