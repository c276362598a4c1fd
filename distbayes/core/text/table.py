"""How often each token occurs in each class, in bounded memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.key_index import KeyedCounts
from ..kernels.counting import add_rows
from ..kernels.sparse import tally_sparse
from .table_kernels import find_rows
from .tokens import WORDS, Tokens

NO_CEILING = np.iinfo(np.int64).max

_LONGEST_SPELLING = 128  # bytes that are kept for show; the key stands for the whole token


@dataclass
class TokenTable:
    """A row of counts for each token whose key is at most `ceiling`. Tokens above it share buckets, by hash.

    When there are too many tokens, the ceiling falls until the shortest remain. It depends only on which tokens
    there are, and no count is ever dropped, so the table is the same in whatever order it was filled.
    """

    store: KeyedCounts  # its direct rows are the buckets: none, or a power of two
    spellings: list[pa.Array]  # of the keys, in order; pairs are not spelt
    ceiling: int = NO_CEILING
    present: float = 0.0  # the weight of the rows that held a token

    @classmethod
    def empty(cls, n_classes: int) -> Self:
        return cls(KeyedCounts(n_classes, np.float64), [])

    @property
    def counts(self) -> np.ndarray:
        return self.store.counts

    @property
    def keys(self) -> np.ndarray:
        return self.store.index.keys

    @property
    def n_buckets(self) -> int:
        return self.store.n_direct

    @property
    def nbytes(self) -> int:
        return self.store.nbytes + sum(part.nbytes for part in self.spellings)

    def spelt(self) -> pa.Array:
        return pa.concat_arrays(self.spellings or [pa.array([], pa.large_binary())])

    def vocabulary(self, numbers: np.ndarray | None = None) -> np.ndarray:
        """The tokens that have rows of their own, or some of them, as strings."""
        spelt = self.spelt() if numbers is None else self.spelt().take(numbers)
        return np.array([token.decode(errors="replace") for token in spelt.to_pylist()], object)

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """The row of each key, which is one past the last for a token that was never counted."""
        rows, misses = np.empty(len(keys), np.int32), np.empty(1024, np.uint32)
        find_rows(self.store.index.slots, self.keys, self.ceiling, self.n_buckets, keys, misses, rows)
        return rows

    def count(self, tokens: Tokens, gram: int, labels: np.ndarray, weights: np.ndarray | None) -> None:
        keys = tokens.keys_of(gram)
        rows = self.rows_of(keys)
        if len(new := np.flatnonzero(rows == len(self.counts))):
            n_known = len(self.keys)
            numbers = self.store.rows_of(keys[new])
            rows[new] = self.n_buckets + numbers
            if gram == WORDS:
                examples = np.empty(len(self.keys) - n_known, np.int64)
                examples[numbers - n_known] = new
                self.spellings.append(pc.binary_slice(tokens.spelt(examples), 0, _LONGEST_SPELLING))
        tally_sparse(tokens.bounds, rows, None, labels, weights, self.counts)
        has_tokens = np.diff(tokens.bounds) > 0
        self.present += float(np.count_nonzero(has_tokens) if weights is None else weights[has_tokens].sum())

    def negated(self) -> Self:
        return replace(self.with_counts(-self.counts), present=-self.present)

    def with_counts(self, counts: np.ndarray) -> Self:
        """The same tokens with other counts, less those that then have none."""
        buckets, of_tokens = np.split(counts, [self.n_buckets])
        kept = of_tokens.any(axis=1)
        store = KeyedCounts.of(self.keys[kept], np.ascontiguousarray(np.concatenate((buckets, of_tokens[kept]))))
        return replace(self, store=store, spellings=[self.spelt().filter(kept)] if self.spellings else [])


def summed(parts: Sequence[tuple[TokenTable, np.ndarray]], n_classes: int, size: int) -> TokenTable:
    """The sum of some tables, each given with the new codes of its classes.

    It has at most `size` tokens, in order of key, and at most as many buckets. `size` is a power of two.
    """
    tables = [table for table, _ in parts]
    ceiling = min(table.ceiling for table in tables)
    keys = np.sort(np.concatenate([table.keys[table.keys <= ceiling] for table in tables]))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    if len(keys) > size:
        keys, ceiling = keys[:size], int(keys[size]) - 1
    n_buckets = 0 if ceiling == NO_CEILING else min([size, *(table.n_buckets for table in tables if table.n_buckets)])
    store = KeyedCounts.of(keys, np.zeros((n_buckets + len(keys), n_classes)))
    total = TokenTable(store, [], ceiling, present=max(sum(table.present for table in tables), 0.0))
    examples, n_before = np.empty(n_buckets + len(keys), np.int64), 0
    for table, classes in parts:
        rows = total.rows_of(table.keys)
        targets = np.concatenate((np.arange(table.n_buckets) & (n_buckets - 1), rows))
        add_rows(table.counts, np.arange(len(targets)), classes, targets, total.counts)
        examples[rows], n_before = n_before + np.arange(len(rows)), n_before + len(rows)
    if spellings := [part for table in tables for part in table.spellings]:
        total.spellings = [pa.concat_arrays(spellings).take(examples[n_buckets:])]
    return total
