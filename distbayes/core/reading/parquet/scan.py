"""A parquet data set, known by its footers: its columns, and its row groups to share out."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ...data.schema import as_names, require_columns
from ...data.values import value_type
from ..discovery import Paths, find_files
from ..filters import Filters
from ..hive import Keys, key_column, key_type, keys_of
from ..scan import ROW, Scan
from ..unify import read_type, unify
from .footers import Footer, read_footers
from .reader import ParquetReader, RowGroup


class ParquetScan(Scan):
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
        self.urls = [self._filesystem.unstrip_protocol(path) for path in paths]
        below = {path: keys_of(posixpath.dirname(path)[len(root) :]) for path in paths}
        chosen = _passing(below, self._filters)
        opened = {path: below[path] for path in chosen or paths[:1]}  # even with no rows, there must be a schema
        footers = read_footers(self._filesystem, opened, keys_of(root), self._filters)
        schemas = {footer.schema for footer in footers.values()}
        # Whether every column is read as it is stored, with no widening and no hive key in its place.
        self.is_literal = len(schemas) == 1 and not any(footer.has_stored_keys for footer in footers.values())
        self._key_values = _values_by_name([*below.values(), *(footer.file.keys for footer in footers.values())])
        self._types, self._conflicts, self._stored = _column_types(footers, self._key_values)
        groups = [group for path in paths if chosen and path in footers for group in footers[path].row_groups]
        firsts = accumulate((group.n_rows for group in groups), initial=0)
        self.row_groups = [group._replace(first_row=first) for group, first in zip(groups, firsts, strict=False)]
        self.n_rows, self.all_columns = sum(group.n_rows for group in groups), list(self._types)
        # Keys at or above the root are the same in every row, and an index is no feature. Both can be asked for.
        listed = {name for schema in schemas for name in schema.names}
        listed |= {name for keys in below.values() for name in keys}
        index = {name for footer in footers.values() for name in footer.pandas_index}
        self.stored_columns = [name for name in self._types if name in listed]
        self.columns = [n for n in self.stored_columns if n not in index] if columns is None else as_names(columns)
        require_columns(self.columns, self.all_columns, "selected")
        require_columns(self._filters.columns, self.all_columns, "filter")

    def __repr__(self) -> str:
        n_files, n_rows = len({group.file.path for group in self.row_groups}), self.n_rows
        return f"<ParquetScan of {n_files:,} files, {n_rows:,} rows before filters, columns {self.columns}>"

    def key_values(self, name: str) -> set[Any] | None:
        """The values of a column that folder names spell out, and None for any other column."""
        if name not in self._key_values:
            return None
        return {key_column(text, self._types[name], 1)[0].as_py() for text in self._key_values[name]}

    def splits(self, n_splits: int) -> list[list[RowGroup]]:
        sizes = np.array([group.n_rows for group in self.row_groups], np.int64)
        parts = (np.cumsum(sizes) - sizes / 2) * n_splits // max(sizes.sum(), 1)
        bounds = [0, *(np.flatnonzero(np.diff(parts)) + 1).tolist(), len(sizes)]
        return [self.row_groups[start:stop] for start, stop in pairwise(bounds)]

    def row_bounds(self, splits: list[list[RowGroup]]) -> list[int]:
        return [0, *(split[0].first_row for split in splits[1:]), max(self.n_rows - 1, 0)]

    def reader(self, columns: Sequence[str], fitted: Mapping[str, pa.DataType] | None = None) -> ParquetReader:
        types = self._schema(columns)
        for name, type_ in (fitted or {}).items():
            if name in self._key_values and name not in self._stored and value_type(type_) != pa.null():
                values = value_type(type_)
                naive = pa.timestamp("us") if pa.types.is_timestamp(values) else values
                types[name] = read_type(key_type(self._key_values[name], [naive, pa.float64()]))
        return ParquetReader(
            self._filesystem, pa.schema(types), self._filters, pa.schema(self._schema(self._filters.columns))
        )

    def _schema(self, columns: Sequence[str]) -> dict[str, pa.DataType]:
        for name in columns:
            if name in self._conflicts:
                raise ValueError(self._conflicts[name])
        return {name: pa.int64() if name == ROW else self._types[name] for name in columns}


def _values_by_name(all_keys: Iterable[Keys]) -> dict[str, set[str | None]]:
    values = defaultdict(set)
    for keys in all_keys:
        for name, value in keys.items():
            values[name].add(value)
    return dict(values)


def _column_types(
    footers: Mapping[str, Footer], key_values: Mapping[str, set[str | None]]
) -> tuple[dict[str, pa.DataType], dict[str, str], set[str]]:
    """Each column's type, why some have none, and which are stored in files. A key may be stored in others."""
    schemas: dict[pa.Schema, str] = {}
    for path, footer in footers.items():
        schemas.setdefault(footer.schema, path)
    stored = {name for schema in schemas for name in schema.names}
    if key_values:
        types = unify(schemas)[0] if stored & key_values.keys() else {}
        own = {name: [value_type(types[name])] if name in types else [] for name in key_values}
        keys = pa.schema({name: key_type(values, own[name]) for name, values in key_values.items()})
        schemas[keys] = "the folder names"
    return *unify(schemas), stored


def _passing(keys: dict[str, Keys], filters: Filters) -> list[str]:
    """The files that their keys do not rule out."""
    values = _values_by_name(keys.values())
    filters = filters.on({name for name in values if all(name in own for own in keys.values())})
    if not filters.columns:
        return list(keys)
    columns = {}
    for name in filters.columns:
        texts, type_ = pa.array([own[name] for own in keys.values()], pa.string()), key_type(values[name])
        columns[name] = pa.nulls(len(keys)) if type_ == pa.null() else texts.cast(type_)
    return [path for path, passes in zip(keys, filters.mask(pa.table(columns)), strict=True) if passes]
