"""Counts, to and from documents of plain values and arrays."""

from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.batch import Totals
from ..data.key_index import KeyedCounts
from ..data.schema import Schema
from ..data.values import value_type
from ..encoding.classes import Classes
from ..encoding.encoders import Categories, Encoder, Intervals
from ..encoding.encoding import Encoding
from .counts import Counts
from .layout import Layout, Shape
from .tables import Tables

Document = dict[str, Any]


def ensure(holds: Any, what: str) -> None:
    """The kernels check no bounds, so whatever they index with is checked here."""
    if not holds:
        raise ValueError(f"its {what} are inconsistent")


def dump_counts(counts: Counts) -> Document:
    encoding, tables = counts.encoding, counts.tables
    fields = [*encoding.schema.features, pa.field(counts.classes.name, counts.classes.type)]
    return {
        "schema": np.frombuffer(pa.schema(map(_plain, fields)).serialize(), np.uint8),
        "named": encoding.schema.named,
        "features": [_dump_encoder(encoder) for encoder in encoding.encoders],
        "coarsened": encoding.coarsened,
        "classes": _dump_values(counts.classes.categories.values),
        "totals": asdict(counts.totals),
        "scopes": tables.scopes,
        "dense": tables.layout.dense,
        "keys": tables.store.index.keys,
        "counts": tables.counts,
    }


def load_counts(document: Document) -> Counts:
    *features, label = pa.ipc.read_schema(pa.py_buffer(document["schema"]))
    encoders = tuple(map(_load_encoder, document["features"]))
    encoding = Encoding(Schema(pa.schema(features), label, document["named"]), encoders, tuple(document["coarsened"]))
    classes = Classes(label.name, label.type, Categories(_load_values(document["classes"])))
    scopes, keys, counts = document["scopes"], document["keys"], document["counts"]
    in_range = -1 <= scopes.min() <= scopes.max() < len(encoders)
    ensure(len(features) == len(encoders) and encoding.sizes.all() and in_range, "features")
    layout = Layout.of(Shape(scopes, encoding.sizes, len(classes)), document["dense"])
    ensure(counts.shape == (layout.dense_rows + len(keys), len(classes)), "tables")
    ensure((np.diff(np.concatenate(([layout.dense_rows - 1], keys, [layout.lengths.sum()]))) > 0).all(), "keys")
    return Counts(encoding, classes, Tables(layout, KeyedCounts.of(keys, counts)), Totals(**document["totals"]))


def _plain(field: pa.Field) -> pa.Field:
    """Without extension types, which only the program that registered them can read."""
    values = value_type(field.type)
    return pa.field(field.name, pa.dictionary(pa.int32(), values) if pa.types.is_dictionary(field.type) else values)


def _dump_encoder(encoder: Encoder) -> Document:
    if isinstance(encoder, Intervals):
        return {"cuts": encoder.cuts, "missing": encoder.missing}
    return {"values": _dump_values(encoder.values), "pooled": encoder.pooled, "missing": encoder.missing}


def _load_encoder(document: Document) -> Encoder:
    if "cuts" in document:
        return Intervals(document["cuts"], bool(document["missing"]))
    return Categories(_load_values(document["values"]), bool(document["pooled"]), bool(document["missing"]))


def _dump_values(values: np.ndarray) -> Any:
    if values.dtype != object:
        return values
    is_text = all(isinstance(value, str) for value in values)
    encoded = [value.encode() for value in values] if is_text else values
    return {
        "utf8": is_text,
        "ends": np.cumsum([*map(len, encoded)], dtype=np.int64),
        "bytes": np.frombuffer(b"".join(encoded), np.uint8),
    }


def _load_values(document: Any) -> np.ndarray:
    if isinstance(document, np.ndarray):
        return document
    data = document["bytes"].tobytes()
    encoded = [data[start:end] for start, end in pairwise([0, *document["ends"].tolist()])]
    return np.array([value.decode() for value in encoded] if document["utf8"] else encoded, object)
