"""Many files as one table. This is all that the engines see of them: a schema, splits to share out, and a reader."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.batch import split as even_ranges
from ..data.schema import as_names, require_columns
from .discovery import Listing
from .files import File
from .filters import Filters
from .hive import key_type, may_pass, values_by_name
from .reader import ROW, Chunk, Contents, FileFormat, Reader, Split, conform
from .table_schema import TableSchema
from .unify import common_spellings

_MIN_SHARE = 1 << 17  # fewer rows than this do not repay a task of their own


class Scan:
    """Files with a choice of columns and rows. Pass it to a classifier in place of a path."""

    columns: list[str]  # those that were selected
    stored_columns: list[str]  # those that the data holds, selected or not
    all_columns: list[str]  # those that can be read, which include the keys of folders above the data
    urls: list[str]  # every file that was found, whether or not the filters rule it out
    files: list[File]  # those that may have rows which pass
    n_rows: int  # in the chunks that may have rows which pass

    def __init__(
        self, format: FileFormat, listing: Listing, columns: Sequence[str] | None, filters: Sequence[Any] | None
    ) -> None:
        self.format, self.filters = format, Filters.parse(filters)
        self.urls = [file.url for file in listing.files]
        selected = None if columns is None else as_names(columns)
        files, contents, self.schema = self._inspect(listing, [*(selected or ()), *self.filters.columns])
        self.all_columns, self.stored_columns = list(self.schema.types), self.schema.stored_columns
        self.columns = self.schema.default_columns if selected is None else selected
        require_columns(self.columns, self.all_columns, "selected")
        require_columns(self.filters.columns, self.all_columns, "filter")

        self._chunks: list[Chunk] = []
        self.n_rows = 0
        for file, own in zip(files, contents, strict=False):
            file, stored_names = self.schema.columns_of(file, own)
            for address, n_rows in self._chunks_passing(file, stored_names, own):
                self._chunks.append(Chunk(file, stored_names, address, n_rows, self.n_rows))
                self.n_rows += n_rows
        self.files = list(dict.fromkeys(chunk.file for chunk in self._chunks))

    def __repr__(self) -> str:
        size = f"{len(self.files):,} {self.format.name} files, {self.n_rows:,} rows before filters"
        return f"<Scan of {size}, columns {self.columns}>"

    def splits(self, n_splits: int) -> list[Split]:
        """From one to `n_splits` shares of about equal size, which together hold every row once, in order."""
        size = max(self.n_rows / n_splits, _MIN_SHARE)
        chunks = [share for chunk in self._chunks for share in self._shares(chunk, round(chunk.n_rows / size))]
        middles = np.array([_first_row(chunk) + len(chunk.share or range(chunk.n_rows)) / 2 for chunk in chunks])
        starts = np.flatnonzero(np.diff(middles * n_splits // max(self.n_rows, 1))) + 1
        return [chunks[start:stop] for start, stop in pairwise([0, *starts.tolist(), len(chunks)])]

    def row_bounds(self, splits: list[Split]) -> list[int]:
        """The first `ROW` of each split, and then the last of all."""
        return [0, *(_first_row(split[0]) for split in splits[1:]), max(self.n_rows - 1, 0)]

    def reader(self, columns: Sequence[str], fitted: Mapping[str, pa.DataType] | None = None) -> Reader:
        """A reader of some columns. Those that the files leave untyped are parsed as their `fitted` types."""
        fitted = fitted or {}
        types = {name: pa.int64() if name == ROW else self._type_of(name, fitted.get(name)) for name in columns}
        # A filter on a hive key means what it meant when it ruled files out.
        filtered = {
            name: types[name] if name in types and name not in self.schema.key_values else self._type_of(name)
            for name in self.filters.columns
        }
        return Reader(self.format, pa.schema(types), self.filters, pa.schema(filtered))

    def _type_of(self, name: str, fitted: pa.DataType | None = None) -> pa.DataType:
        found = self.schema.type_of(name, fitted)
        return found if name in self.schema.key_values else self.format.column_type(name, found, fitted)

    def _inspect(self, listing: Listing, named: list[str]) -> tuple[list[File], list[Contents], TableSchema]:
        """The files that their hive keys do not rule out, with their contents, and the schema that they share."""
        listing = _with_common_key_names(listing, named)
        keys = [file.keys for file in listing.files]
        chosen = np.zeros(len(keys), bool)
        with suppress(ValueError):  # until the files have had their say, the keys' types are a guess
            chosen = may_pass(keys, {n: key_type(texts) for n, texts in values_by_name(keys).items()}, self.filters)
        while True:
            files = list(compress(listing.files, chosen))
            inspected = files or listing.files[:1]  # even with no rows, there must be a schema
            contents = self.format.inspect(inspected, self.filters.columns)
            schema = TableSchema(listing, inspected, contents, named)
            needed = may_pass(keys, schema.types, self.filters)
            if not (needed & ~chosen).any():
                return files, contents, schema
            chosen |= needed

    def _chunks_passing(self, file: File, stored_names: Mapping[str, str], own: Contents) -> Iterator[tuple[Any, int]]:
        """The address and length of each chunk that has rows, and whose bounds do not rule them all out."""
        passing = np.array([n_rows > 0 for n_rows in own.chunks.values()], bool)
        if bounds := {name: own.bounds[stored] for name, stored in stored_names.items() if stored in own.bounds}:
            lows, highs = (
                conform({name: pair[end] for name, pair in bounds.items()}, len(passing), file, self._filter_schema)
                for end in (0, 1)
            )
            passing &= self.filters.may_pass(lows, highs)
        return compress(own.chunks.items(), passing)

    @cached_property
    def _filter_schema(self) -> pa.Schema:
        return self.reader([]).filter_schema

    def _shares(self, chunk: Chunk, n_shares: int) -> list[Chunk]:
        n_shares = min(n_shares, self.format.max_readers if chunk.file.is_local else 1)
        if n_shares <= 1:
            return [chunk]
        return [chunk._replace(share=rows) for rows in even_ranges(range(chunk.n_rows), n_shares)]


def _first_row(chunk: Chunk) -> int:
    return chunk.first_row + (chunk.share.start if chunk.share else 0)


def _with_common_key_names(listing: Listing, preferred: list[str]) -> Listing:
    spelling = common_spellings({tuple(file.keys): None for file in listing.files}, preferred)
    if all(name == common for name, common in spelling.items()):
        return listing
    files = [replace(file, keys={spelling[name]: text for name, text in file.keys.items()}) for file in listing.files]
    return listing._replace(files=files)
