"""A parquet data set, known by its footers: its columns, and its row groups to share out."""

import posixpath
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from fsspec import AbstractFileSystem
from pyarrow.fs import FSSpecHandler, PyFileSystem

from ..data.schema import Schema, require_columns
from ..data.values import value_type
from .discovery import Paths, find_files
from .filters import Filters
from .hive import Keys, key_type, keys_of
from .reader import File, Reader, RowGroup, opened
from .unify import BYTES, TEXT, read_type, unify


class ParquetScan:
    """Parquet files with a choice of columns and rows. Only their footers have been read."""

    def __init__(
        self,
        path: Paths,
        columns: Sequence[str] | None = None,
        filters: Sequence[Any] | None = None,
        storage_options: Mapping[str, Any] | None = None,
    ) -> None:
        self._filters = Filters.parse(filters)
        self._filesystem, paths, root = find_files(path, storage_options)
        keys = {path: keys_of(posixpath.dirname(path)) for path in paths}
        names = dict.fromkeys(name for own in keys.values() for name in own)
        self._key_values = {name: {own.get(name) for own in keys.values()} for name in names}
        key_types = {name: read_type(key_type(values)) for name, values in self._key_values.items()}
        chosen = _passing(keys, key_types, self._filters) or paths[:1]  # one, for its schema
        footers = _read_footers(self._filesystem, {path: keys[path] for path in chosen}, self._filters)
        schemas = {schema: path for path, (schema, _, _) in reversed(footers.items())}
        types, self._conflicts = unify(dict(reversed(schemas.items())))
        # Keys at or above the root are the same in every row, and an index is no feature. Both can be asked for.
        unlisted = (keys_of(root).keys() - types.keys()) | {name for _, index, _ in footers.values() for name in index}
        self._types = types | key_types
        self.row_groups = [group for path in paths if path in footers for group in footers[path][2]]
        self.columns = [name for name in self._types if name not in unlisted] if columns is None else _as_list(columns)
        require_columns(self.columns, self.all_columns, "selected")
        require_columns(self._filters.columns, self.all_columns, "filter")

    @property
    def all_columns(self) -> list[str]:
        """The label, the weight and columns to keep may be any of these, whether selected or not."""
        return list(self._types)

    def __repr__(self) -> str:
        n_files, n_rows = len({group.file.path for group in self.row_groups}), self.n_rows
        return f"<ParquetScan of {n_files:,} files, {n_rows:,} rows before filters, columns {self.columns}>"

    @property
    def n_rows(self) -> int:
        return sum(group.n_rows for group in self.row_groups)

    def split(self, n_parts: int) -> list[list[RowGroup]]:
        """Up to `n_parts` runs of row groups, of about equal size. There is always at least one."""
        sizes = np.array([group.n_rows for group in self.row_groups], np.int64)
        parts = (np.cumsum(sizes) - sizes / 2) * n_parts // max(sizes.sum(), 1)
        bounds = [0, *(np.flatnonzero(np.diff(parts)) + 1).tolist(), len(sizes)]
        return [self.row_groups[start:stop] for start, stop in pairwise(bounds)]

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> tuple[Reader, Schema]:
        if not isinstance(label, str) or not isinstance(weight, str | None):
            raise TypeError("With parquet input, y and sample_weight must be the names of columns.")
        extras = [label] if weight is None else [label, weight]
        reader = self.reader(features + extras, fitted.types_by(features, label) if fitted else None)
        return reader, Schema(pa.schema(map(reader.schema.field, features)), reader.schema.field(label))

    def reader(self, columns: Sequence[str], fitted: Mapping[str, pa.DataType] | None = None) -> Reader:
        """A reader of some columns, which parses hive keys as their `fitted` types."""
        types = self._schema(columns)
        for name, type_ in (fitted or {}).items():
            if name in self._key_values and value_type(type_) != pa.null():
                values = value_type(type_)
                naive = pa.timestamp("us") if pa.types.is_timestamp(values) else values
                types[name] = read_type(key_type(self._key_values[name], [naive, pa.float64()]))
        return Reader(self._filesystem, pa.schema(types), self._filters, pa.schema(self._schema(self._filters.columns)))

    def _schema(self, columns: Sequence[str]) -> dict[str, pa.DataType]:
        for name in columns:
            if name in self._conflicts and name not in self._key_values:
                raise ValueError(self._conflicts[name])
        return {name: self._types[name] for name in columns}


def _as_list(columns: Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))


def _passing(keys: dict[str, Keys], types: dict[str, pa.DataType], filters: Filters) -> list[str]:
    """The files that their keys do not rule out."""
    filters = filters.on(types)
    if not filters.columns:
        return list(keys)
    texts = {name: pa.array([own.get(name) for own in keys.values()], pa.string()) for name in filters.columns}
    table = pa.table(
        {
            name: pa.nulls(len(keys)) if types[name] == pa.null() else text.cast(value_type(types[name]))
            for name, text in texts.items()
        }
    )
    return [path for path, passes in zip(keys, filters.mask(table), strict=True) if passes]


Footer = tuple[pa.Schema, list[str], list[RowGroup]]  # the schema, the pandas index's columns, the row groups


def _read_footers(filesystem: AbstractFileSystem, keys: dict[str, Keys], filters: Filters) -> dict[str, Footer]:
    read = partial(_read_footer, filesystem, filters)
    if "local" in filesystem.protocol:  # there is no latency to hide, and threads would fight for the GIL
        return dict(zip(keys, map(read, keys, keys.values()), strict=True))
    with ThreadPoolExecutor(32) as pool:
        return dict(zip(keys, pool.map(read, keys, keys.values()), strict=True))


def _read_footer(filesystem: AbstractFileSystem, filters: Filters, path: str, keys: Keys) -> Footer:
    with opened(filesystem, path) as parquet:
        metadata, stored = parquet.metadata, parquet.schema_arrow
        schema, index, text_columns = _interpret(stored.serialize().to_pybytes())
        file = File(path, keys, metadata.num_rows, text_columns)
        unfit = keys.keys() | filters.negated  # statistics leave out NaN, which differs from everything
        numbers = _matching(filesystem, path, stored, filters.on(set(stored.names) - unfit))
        numbers = range(metadata.num_row_groups) if numbers is None else numbers
        groups = [RowGroup(file, number, metadata.row_group(number).num_rows) for number in numbers]
    return schema, index, [group for group in groups if group.n_rows]


@lru_cache(maxsize=16)
def _interpret(serialised: bytes) -> tuple[pa.Schema, list[str], list[str]]:
    """Most files of a data set share one schema, so this is worked out, and held in memory, once."""
    schema = pa.ipc.read_schema(pa.py_buffer(serialised))
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
    return schema.remove_metadata(), index, [field.name for field in schema if read_type(field.type) in (TEXT, BYTES)]


def _matching(filesystem: AbstractFileSystem, path: str, schema: pa.Schema, filters: Filters) -> Sequence[int] | None:
    """The row groups that their statistics do not rule out, or None for all."""
    if filters.columns:
        from pyarrow.dataset import ParquetFileFormat  # slow to import, and seldom needed

        format_ = ParquetFileFormat(coerce_int96_timestamp_unit="us")
        fragment = format_.make_fragment(path, PyFileSystem(FSSpecHandler(filesystem)))
        with suppress(pa.ArrowException):  # this file's types may be narrower than the data set's
            return [group.id for group in fragment.subset(filters.expression(schema)).row_groups]
    return None
