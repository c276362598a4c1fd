"""Many files as one table. This is all that the engines see of them: a schema, splits to share out, and a reader."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.schema import as_names, require_columns
from ..data.values import value_type
from .discovery import File, Listing
from .filters import Filters
from .hive import key_type, may_pass, values_by_name
from .reader import ROW, Chunk, Contents, FileFormat, Reader, Split
from .unify import disputed_columns, read_type, unify


class Scan:
    """Files with a choice of columns and rows. None of their rows has been read yet."""

    columns: list[str]  # those that were selected
    stored_columns: list[str]  # those that the data holds, selected or not
    all_columns: list[str]  # those that can be read, which include the keys of folders above the data

    def __init__(
        self, format: FileFormat, listing: Listing, columns: Sequence[str] | None, filters: Sequence[Any] | None
    ) -> None:
        self._format, self._filters = format, Filters.parse(filters)
        self.urls = [file.filesystem.unstrip_protocol(file.path) for file in listing.files]
        keys = [file.keys for file in listing.files]
        chosen = list(compress(listing.files, may_pass(keys, self._filters)))
        files = chosen or listing.files[:1]  # even with no rows, there must be a schema
        contents = self._for_each(files, lambda file: format.inspect(file, self._filters))
        self.file_schemas = set({id(own.schema): own.schema for own in contents}.values())  # hashing each is slow
        self._chunks: list[Chunk] = []
        self.n_rows = 0  # before filters
        for file, own in zip(chosen, contents, strict=False):
            names = frozenset(own.schema.names)
            inherited = {name: text for name, text in listing.keys_above.items() if name not in names}
            keyed, names = file._replace(keys=inherited | file.keys), names.difference(file.keys)
            for address, n_rows in own.chunks.items():
                if n_rows:
                    self._chunks.append(Chunk(keyed, names, address, n_rows, self.n_rows))
                self.n_rows += n_rows

        schemas = self._stored_schemas(files, contents)
        stored = unify(schemas)[0]
        above = {n: text for n, text in listing.keys_above.items() if any(n not in own.names for own in schemas)}
        self.key_values, self._stored = values_by_name([*keys, above]), set(stored)
        key_types = {name: key_type(texts, stored.get(name)) for name, texts in self.key_values.items()}
        self._types, self._conflicts = unify(schemas | {pa.schema(key_types): "the folder names"})

        index, listed = {name for own in contents for name in own.index_columns}, self._stored.union(*keys)
        self.all_columns = list(self._types)
        self.stored_columns = [name for name in self._types if name in listed]
        self.columns = [n for n in self.stored_columns if n not in index] if columns is None else as_names(columns)
        require_columns(self.columns, self.all_columns, "selected")
        require_columns(self._filters.columns, self.all_columns, "filter")

    def __repr__(self) -> str:
        n_files = len({chunk.file.path for chunk in self._chunks})
        return f"<Scan of {n_files:,} {self._format.name} files, {self.n_rows:,} rows, columns {self.columns}>"

    def splits(self, n_splits: int) -> list[Split]:
        """From one to `n_splits` shares of about equal size, which together hold every row once, in order."""
        middles = np.array([chunk.first_row + chunk.n_rows / 2 for chunk in self._chunks])
        starts = np.flatnonzero(np.diff(middles * n_splits // max(self.n_rows, 1))) + 1
        return [self._chunks[start:stop] for start, stop in pairwise([0, *starts.tolist(), None])]

    def row_bounds(self, splits: list[Split]) -> list[int]:
        """The first `ROW` of each split, and then the last of all."""
        return [0, *(split[0].first_row for split in splits[1:]), max(self.n_rows - 1, 0)]

    def reader(self, columns: Sequence[str], fitted: Mapping[str, pa.DataType] | None = None) -> Reader:
        """A reader of some columns. Those that the files leave untyped are parsed as their `fitted` types."""
        types = self._types_of(columns)
        for name, type_ in (fitted or {}).items():
            if name in self.key_values and name not in self._stored and value_type(type_) != pa.null():
                naive = pa.timestamp("us") if pa.types.is_timestamp(value_type(type_)) else type_
                types[name] = read_type(key_type(self.key_values[name], naive, pa.float64()))
        filter_schema = pa.schema(self._types_of(self._filters.columns))
        return Reader(self._format, pa.schema(types), self._filters, filter_schema)

    def _types_of(self, columns: Sequence[str]) -> dict[str, pa.DataType]:
        if conflicts := [self._conflicts[name] for name in columns if name in self._conflicts]:
            raise ValueError(conflicts[0])
        return {name: pa.int64() if name == ROW else self._types[name] for name in columns}

    def _stored_schemas(self, files: list[File], contents: list[Contents]) -> dict[pa.Schema, str]:
        """Each distinct schema, less the columns that hive keys override, with the first file that has it."""
        # pandas writes a column with no values as floats. Looking for those is slow, so it waits for a dispute.
        disputed = disputed_columns(self.file_schemas)
        empty = self._for_each(files, lambda file: self._format.empty_columns(file, disputed) if disputed else ())
        variants: dict[tuple[int, frozenset[str], frozenset[str]], tuple[pa.Schema, str]] = {}
        for file, own, nulls in zip(files, contents, empty, strict=True):
            variants.setdefault((id(own.schema), frozenset(file.keys), frozenset(nulls)), (own.schema, file.path))
        return {
            pa.schema([(f.name, pa.null() if f.name in nulls else f.type) for f in schema if f.name not in keys]): path
            for (_, keys, nulls), (schema, path) in variants.items()
        }

    def _for_each(self, files: list[File], function: Callable[[File], Any]) -> list[Any]:
        def call(file: File) -> Any:
            with file.named_in_errors(self._format.name):
                return function(file)

        if files[0].is_local:  # there is no latency to hide, and threads would fight for the GIL
            return list(map(call, files))
        with ThreadPoolExecutor(32) as pool:
            return list(pool.map(call, files))
