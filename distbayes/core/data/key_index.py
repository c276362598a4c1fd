"""A growing numbering of 64-bit keys."""

from typing import Any, Self

import numpy as np
import pyarrow as pa

from ..kernels.hashing import number_keys
from ..kernels.jit import read_only


class KeyIndex:
    """Numbers keys 0, 1, 2, ... in order of first sight."""

    def __init__(self, keys: np.ndarray | None = None) -> None:
        self._fill(np.empty(0, np.int64) if keys is None else keys)

    def _fill(self, keys: np.ndarray) -> None:
        capacity = max(64, 1 << len(keys).bit_length())
        # Collisions cost mispredicted branches, so a table is kept sparser while it fits the cache.
        self.slots = np.full(capacity * (4 if capacity <= 1 << 15 else 2), -1, np.int32)
        self._keys, self._size = np.empty(capacity, np.int64), 0
        if len(keys):
            self.add(keys)

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> np.ndarray:
        return self._keys[: self._size]

    def add(self, keys: np.ndarray) -> np.ndarray:
        """The number of each key, new ones included."""
        keys = read_only(keys)
        numbers, misses, done = np.empty(len(keys), np.int32), np.empty(1024, np.uint32), 0
        while True:
            self._size, more = number_keys(self.slots, self._keys, self._size, keys[done:], misses, numbers[done:])
            done += more
            if done == len(keys):
                return numbers
            self._fill(self.keys)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.keys,)


class KeyedCounts:
    """Per-class counts by key. Keys below `n_direct` are their own row; the rest get one when seen."""

    def __init__(self, n_classes: int, dtype: Any, n_direct: int = 0, n_spare: int = 0) -> None:
        """Spare rows put off the copying that growth needs, and take no memory until they are used."""
        self.n_direct, self.index = n_direct, KeyIndex()
        self._counts = np.zeros((n_direct + n_spare, n_classes), dtype)

    @classmethod
    def of(cls, keys: np.ndarray, counts: np.ndarray) -> Self:
        """`counts` has the direct rows, and then one for each of `keys`."""
        keyed = cls(counts.shape[1], counts.dtype)
        keyed.n_direct, keyed.index, keyed._counts = len(counts) - len(keys), KeyIndex(keys), counts
        return keyed

    @property
    def counts(self) -> np.ndarray:
        return self._counts[: self.n_direct + len(self.index)]

    @property
    def nbytes(self) -> int:
        return self.counts.nbytes + self.index.keys.nbytes

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """The rows of indirect keys, counted from the first indirect row. Growing moves `counts`."""
        rows = self.index.add(keys)
        if self.n_direct + len(self.index) > len(self._counts):
            grown = np.zeros(((self.n_direct + len(self.index)) * 3 // 2, self._counts.shape[1]), self._counts.dtype)
            grown[: len(self._counts)] = self._counts
            self._counts = grown
        return rows

    def sort(self) -> None:
        keys = self.index.keys
        if (keys[1:] < keys[:-1]).any():
            order = np.argsort(keys)
            indirect = self.counts[self.n_direct :]
            indirect[:] = indirect[order]
            self.index = KeyIndex(keys[order])

    def __getstate__(self) -> dict[str, Any]:
        """Counts are mostly zero bytes, and travel between machines ten or more times smaller."""
        packed = pa.compress(self.counts.ravel().view(np.uint8), "zstd")
        return {**vars(self), "_counts": (self.counts.shape, self.counts.dtype, packed)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        shape, dtype, packed = state["_counts"]
        raw = pa.decompress(packed, shape[0] * shape[1] * dtype.itemsize, "zstd")
        vars(self).update(state, _counts=np.frombuffer(raw, dtype).reshape(shape))


def n_distinct(ordered: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
