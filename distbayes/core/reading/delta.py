"""One snapshot of a Delta table: parquet files, with the schema and the deleted rows that its log gives them."""

import json
import posixpath
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import numpy as np
import pyarrow as pa

from .commits import DELTA_LOG, has_marker
from .discovery import Listing, Location
from .files import File, Keys
from .parquet.format import Parquet
from .reader import Contents

_READER_FEATURES = {
    *("columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview"),
    *("v2Checkpoint", "vacuumProtocolCheck", "variantType", "variantType-preview"),
}
_USE_SPARK = "Load it as a Spark DataFrame, and pass the DataFrame."


class RowGroup(NamedTuple):
    number: int
    kept: bytes | None  # a bit for each row, where some were deleted
    n_stored: int
    columns: tuple[str, ...]  # by their physical names. The table may have gained others since.


class Delta(Parquet):
    name = "Delta"

    def __init__(self, schema: pa.Schema, kept: Mapping[str, pa.BooleanArray]) -> None:
        """`kept` says which rows remain, for each path that has a deletion vector. Rows past its end all do."""
        self._schema, self._kept = pa.schema(zip(schema.names, schema.types, strict=True)), kept
        self._physical = {
            f.name: (f.metadata or {}).get(b"delta.columnMapping.physicalName", b"").decode() or f.name for f in schema
        }

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}  # each task gets its own part, in its row groups

    def inspect(self, files: list[File], filtered: Collection[str]) -> list[Contents]:
        physical = {self._physical[name]: name for name in filtered if name in self._physical}

        def inspect(file: File) -> Contents:
            stored = self.inspect_one(file, physical)
            bounds = {physical[name]: pair for name, pair in stored.bounds.items()}
            return Contents(self._schema, dict(self._row_groups(file, stored)), bounds=bounds)

        return self.for_each(files, inspect)

    def _row_groups(self, file: File, stored: Contents) -> Iterator[tuple[RowGroup, int]]:
        start, kept = 0, self._kept.get(file.path, pa.array([], pa.bool_()))
        for number, n_rows in stored.chunks.items():
            own = kept[start : start + n_rows].to_numpy(zero_copy_only=False)
            start, n_deleted = start + n_rows, len(own) - int(own.sum())
            mask = np.pad(own, (0, n_rows - len(own)), constant_values=True) if n_deleted else None
            bits = None if mask is None else np.packbits(mask, bitorder="little").tobytes()
            yield RowGroup(number, bits, n_rows, tuple(stored.schema.names)), n_rows - n_deleted

    def read(self, file: File, addresses: list[RowGroup], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        logical = {self._physical[name]: name for name in schema.names}
        if mapped := [f.name for f in schema if f.name not in logical and "struct<" in str(f.type)]:
            raise ValueError(f"the fields within column {mapped[0]!r} are renamed by column mapping. {_USE_SPARK}")
        stored = pa.schema(
            [(name, schema.field(logical[name]).type) for name in logical if name in addresses[0].columns]
        )
        kept = pa.chunked_array(map(_kept_rows, addresses)) if any(group.kept for group in addresses) else None
        for batch in super().read(file, [group.number for group in addresses], stored):
            if kept is not None:
                mask, kept = kept[: len(batch)].combine_chunks(), kept[len(batch) :]
                batch = batch.filter(mask) if batch.num_columns else batch[: mask.true_count]
            yield batch.rename_columns([logical[name] for name in batch.schema.names]) if batch.num_columns else batch


def _kept_rows(group: RowGroup) -> pa.BooleanArray:
    if group.kept is None:
        return pa.repeat(True, group.n_stored)
    return pa.Array.from_buffers(pa.bool_(), group.n_stored, [None, pa.py_buffer(group.kept)])


def is_delta_table(location: Location) -> bool:
    return has_marker(location.filesystem, location.path, DELTA_LOG)


def snapshot(location: Location, version: int | None) -> tuple[Delta, Listing]:
    """The format and the files of a table, at a version or else the latest."""
    try:
        import deltalake
    except ImportError:
        raise ImportError(f"{location.path!r} is a Delta table. To read it: pip install 'distbayes[delta]'") from None
    if not is_delta_table(location):
        raise ValueError(f"{location.path!r} is not a Delta table: it has no {DELTA_LOG} folder.")

    # deltalake has storage clients and credentials of its own. Given a copy of the log, it reaches for no store at all.
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve()
        try:
            _download(location, _log_files(location, version), copy)
            table = deltalake.DeltaTable(copy, version=version)
            actions = pa.table(table.get_add_actions())
            _refuse_unsupported(location, table, actions)
            _refuse_outside_files(location, actions)
            kept = _kept_by_path(location, table, copy) if _deletion_vectors(actions) else {}
            schema = pa.schema(table.schema().to_arrow())
        except deltalake.exceptions.DeltaError as error:
            at = "" if version is None else f" at version {version}"
            reason = str(error).replace(str(copy), location.path)
            raise ValueError(f"Cannot read the Delta table {location.path!r}{at}: {reason}") from None
    if not len(actions):
        raise ValueError(f"The Delta table {location.path!r} has no rows.")

    actions = actions.sort_by([("modification_time", "ascending"), ("path", "ascending")])
    paths, sizes = actions["path"].to_pylist(), actions["size_bytes"].to_pylist()
    files = [
        replace(location.file(f"{location.path}/{unquote(path)}", {"size": size}), keys=keys)
        for path, size, keys in zip(paths, sizes, _partition_keys(actions), strict=True)
    ]
    return Delta(schema, kept), Listing(files, {})


def _partition_keys(actions: pa.Table) -> list[Keys]:
    """Each file's partition values, as text."""
    if "partition" not in actions.column_names:
        return [{} for _ in range(len(actions))]
    values = actions["partition"].combine_chunks()
    texts = {field.name: values.field(field.name).cast(pa.string()).to_pylist() for field in values.type}
    return [{name: own[row] for name, own in texts.items()} for row in range(len(actions))]


def _log_files(location: Location, version: int | None) -> list[str]:
    """The part of the log that a version needs: from the last checkpoint on, unless that is later."""
    filesystem, log = location.filesystem, f"{location.path}/{DELTA_LOG}"
    paths, first = filesystem.find(log), 0
    if f"{log}/_last_checkpoint" in paths:
        checkpoint = json.loads(filesystem.cat_file(f"{log}/_last_checkpoint"))["version"]
        first = checkpoint if version is None or checkpoint <= version else 0
    last = np.inf if version is None else version
    numbers = {path: re.fullmatch(r"(\d{20})\.(json|checkpoint\..*)", path[len(log) + 1 :]) for path in paths}
    needed = [path for path, number in numbers.items() if number and first <= int(number[1]) <= last]
    if version is not None and not any(posixpath.basename(path).startswith(f"{version:020}.") for path in needed):
        known = [int(number[1]) for number in numbers.values() if number] or [0]
        raise ValueError(f"{location.path!r} has no version {version}. Its log has {min(known)} to {max(known)}.")
    return needed + [path for path in paths if path.startswith(f"{log}/_sidecars/") and not path.endswith("/")]


def _download(location: Location, paths: list[str], folder: Path) -> None:
    def download(path: str) -> None:
        target = folder / posixpath.relpath(path, location.path)
        if target.resolve().is_relative_to(folder):  # an object's key may hold ".."
            target.parent.mkdir(parents=True, exist_ok=True)
            location.filesystem.get_file(path, str(target))

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(download, paths))


def _refuse_unsupported(location: Location, table: Any, actions: pa.Table) -> None:
    protocol = table.protocol()
    features = set(protocol.reader_features or ())
    if "deletionVectors" in features and len(actions) and "deletion_vector" not in actions.column_names:
        raise ImportError(f"The Delta table {location.path!r} has deletion vectors. Upgrade deltalake to read them.")
    unknown = sorted(features - _READER_FEATURES)
    if protocol.min_reader_version > 3:
        unknown.append(f"reader version {protocol.min_reader_version}")
    if table.metadata().configuration.get("delta.columnMapping.mode") == "id":
        unknown.append("column mapping by id")
    if unknown:
        raise ValueError(f"The Delta table {location.path!r} uses {unknown[0]}, which is not supported. {_USE_SPARK}")


def _deletion_vectors(actions: pa.Table) -> list[dict[str, Any]]:
    return actions["deletion_vector"].drop_null().to_pylist() if "deletion_vector" in actions.column_names else []


def _refuse_outside_files(location: Location, actions: pa.Table) -> None:
    """A log may name any URL, and only the table's own folder was asked for."""
    paths = map(unquote, actions["path"].to_pylist())
    outside = [path for path in paths if re.match(r"[\w+.-]+:/|/", path) or ".." in path.split("/")]
    outside += [v["pathOrInlineDv"] for v in _deletion_vectors(actions) if v["storageType"] == "p"]
    if outside:
        raise ValueError(
            f"The Delta table {location.path!r} has files outside its folder, as a shallow clone does, "
            f"such as {outside[0]!r}. {_USE_SPARK}"
        )


def _kept_by_path(location: Location, table: Any, copy: Path) -> dict[str, pa.BooleanArray]:
    paths = location.filesystem.find(location.path)
    _download(location, [path for path in paths if re.search(r"/deletion_vector_[^/]*\.bin$", path)], copy)
    kept = {}
    for batch in pa.RecordBatchReader.from_stream(table.deletion_vectors()):
        for url, rows in zip(batch["filepath"].to_pylist(), batch["selection_vector"], strict=True):
            kept[f"{location.path}/{Path(unquote(urlsplit(url).path)).relative_to(copy).as_posix()}"] = rows.values
    return kept
