"""Choosing columns and rows of files, and saying how to read them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import dask

from ..core.reading.csv.options import NULL_VALUES
from ..core.reading.discovery import Paths
from ..core.reading.files import File
from ..core.reading.formats import open_csv, open_delta, open_parquet
from ..core.reading.scan import Scan
from .cluster import current_client, require_same_version


def scan_parquet(
    path: Paths,
    *,
    columns: Sequence[str] | None = None,
    filters: Sequence[Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> Scan:
    """Choose columns and rows of parquet files, to pass to a classifier in place of a path.

    Parameters
    ----------
    path : str, path or list of them
        Files, folders or globs, local or fsspec URLs. Hive keys (``month=1/``) become columns.
    columns : list of str, optional
        The features. The label and the weight need not be listed.
    filters : list, optional
        ``(column, operator, value)`` terms that must all hold, or a list of such lists, one of which must.
    storage_options : dict, optional
        Passed to fsspec, here and on the workers.
    """
    return open_parquet(path, columns, filters, storage_options)


def scan_csv(
    path: Paths,
    *,
    columns: Sequence[str] | None = None,
    filters: Sequence[Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    escape: str | None = None,
    header: bool | None = None,
    names: Sequence[str] | None = None,
    skip_rows: int | None = None,
    encoding: str = "utf-8",
    null_values: Sequence[str] = NULL_VALUES,
    decimal: str | None = None,
    date_format: str | None = None,
    types: Mapping[str, str] | None = None,
) -> Scan:
    """Choose columns and rows of CSV or TSV files, to pass to a classifier in place of a path.

    This reads the files once, to settle their types and count their rows. Whatever is left as None is found from
    the files.

    Parameters
    ----------
    path, columns, filters, storage_options
        As for `scan_parquet`. Files may be compressed: ``.gz``, ``.bz2``, ``.xz``, ``.zst``, ``.lz4`` or ``.zip``.
    delimiter : str, optional
        The character between fields. Commas, semicolons, tabs and bars are recognised.
    quote, escape : str, optional
        The character around a quoted field, and one that escapes a quote within it. ``""`` means none.
    header : bool, optional
        Whether the first line names the columns. If not, they are ``column0``, ``column1`` and so on.
    names : list of str, optional
        A name for every column, in place of those.
    skip_rows : int, optional
        The number of lines to pass over before the header.
    encoding : str, default="utf-8"
        Any that Python knows, such as ``"cp1252"`` or ``"utf-16"``.
    null_values : list of str
        The values that mean there is none, in any column. By default the empty field, ``NA``, ``?`` and the like.
    decimal : {".", ","}, optional
        The decimal mark. The other may then part the thousands.
    date_format : str, optional
        A `strptime` format, such as ``"%d/%m/%Y"``. ISO 8601 is always understood.
    types : dict, optional
        For any column, one of ``"text"``, ``"integer"``, ``"float"``, ``"boolean"``, ``"date"`` and ``"timestamp"``.
    """
    return open_csv(
        path,
        columns,
        filters,
        storage_options,
        map_files=map_on_cluster,
        delimiter=delimiter,
        quote=quote,
        escape=escape,
        header=header,
        names=names,
        skip_rows=skip_rows,
        encoding=encoding,
        null_values=null_values,
        decimal=decimal,
        date_format=date_format,
        types=types or {},
    )


def scan_delta(
    path: Paths,
    *,
    version: int | None = None,
    columns: Sequence[str] | None = None,
    filters: Sequence[Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> Scan:
    """Choose a version, columns and rows of a Delta table, to pass to a classifier in place of a path.

    The scan keeps to that one snapshot, whatever is written to the table later. It needs ``distbayes[delta]``.

    Parameters
    ----------
    path : str or path
        The table's folder, local or an fsspec URL.
    version : int, optional
        By default, the latest.
    columns, filters, storage_options
        As for `scan_parquet`.
    """
    return open_delta(path, columns, filters, storage_options, version=version)


def map_on_cluster(function: Callable[[File], Any], files: list[File]) -> list[Any] | None:
    """The result of a function for each file, from the current cluster's workers. None if there is no cluster."""
    if current_client() is None:
        return None
    require_same_version()
    return list(dask.compute(*(dask.delayed(partial(function, file))() for file in files)))
