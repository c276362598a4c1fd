"""Counts, to and from documents of plain values and arrays."""

from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.batch import Totals
from ..data.key_index import KeyedCounts
from ..data.schema import Schema
from ..data.text import is_text
from ..data.values import value_type
from ..encoding.baselines import Baseline
from ..encoding.classes import Classes
from ..encoding.encoders import Categories, Encoder, Intervals
from ..encoding.encoding import Encoding
from ..settings.values import is_count, is_number
from ..text.counting import Bags, TokenSmoothing
from ..text.table import NO_CEILING, TokenTable
from ..text.tokens import PAIRS, WORDS, buffers_of
from .counts import Counts
from .layout import Layout, Shape
from .tables import Tables

Document = dict[str, Any]


def ensure(holds: Any, what: str) -> None:
    """The kernels check no bounds, so whatever they index with is checked here."""
    if not holds:
        raise ValueError(f"its {what} are inconsistent")


def check_array(
    array: Any, what: str, dtype: Any, shape: tuple[int | None, ...], least: float = -np.inf, most: float = np.inf
) -> None:
    """Refuse anything but an array of finite numbers with this type, range and shape, in which None is any length."""
    ensure(isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == len(shape), what)
    ensure(all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)), what)
    if array.size:
        low, high = array.min(), array.max()
        ensure(np.isfinite(low) and np.isfinite(high) and least <= low and high <= most, what)


def dump_counts(counts: Counts) -> Document:
    encoding, tables = counts.encoding, counts.tables
    fields = [*encoding.schema.features, pa.field(counts.classes.name, counts.classes.type)]
    return {
        "schema": np.frombuffer(pa.schema(map(_plain, fields)).serialize(), np.uint8),
        "named": encoding.schema.named,
        "features": [_dump_encoder(encoder) for encoder in encoding.encoders],
        "coarsened": encoding.coarsened,
        "identifiers": encoding.identifiers,
        "bags": encoding.bags,
        "tokens": counts.bags and _dump_tokens(counts.bags, counts.classes),
        "token_smoothing": counts.bags and asdict(counts.bags.smoothing),
        "chosen_on": encoding.n_rows,
        "baselines": [{"feature": j} | asdict(baseline) for j, baseline in encoding.baselines.items()],
        "classes": _dump_values(counts.classes.categories.values),
        "totals": asdict(counts.totals),
        "scopes": tables.scopes,
        "dense": tables.layout.dense,
        "keys": tables.store.index.keys,
        "counts": tables.counts.astype(tables.wide_type, copy=False),
    }


def load_counts(document: Document) -> Counts:
    check_array(document["schema"], "types", np.uint8, (None,))
    *features, label = pa.ipc.read_schema(pa.py_buffer(document["schema"]))
    encoding = _load_encoding(document, Schema(pa.schema(features), label, bool(document["named"])))
    classes = Classes(label.name, label.type, Categories(_load_values(document["classes"])))
    ensure(len(classes.labels) and is_text(label.type) == (classes.categories.values.dtype == object), "classes")
    tables, totals = _load_tables(document, encoding.sizes, len(classes)), Totals(**document["totals"])
    ensure(is_count(totals.rows, 1) and is_count(totals.unlabelled, 0) and is_number(totals.weight, 0), "totals")
    _check_sums(tables, totals.weight)
    bags = None if document.get("tokens") is None else _load_tokens(document, encoding, classes)
    return Counts(encoding, classes, tables, totals, bags)


def _load_encoding(document: Document, schema: Schema) -> Encoding:
    encoders, bags = tuple(map(_load_encoder, document["features"])), tuple(document.get("bags", ()))
    encoding = Encoding(schema, encoders, tuple(document["coarsened"]), tuple(document["identifiers"]), bags)
    ensure(len(encoders) == len(set(schema.names)) == len(schema.names) and encoding.sizes.all(), "features")
    ensure(all(is_count(j, 0, len(encoders) - 1) for j in encoding.coarsened + encoding.identifiers + bags), "features")
    ensure(encoding == encoding.with_bags(bags), "features")
    ensure(is_count(document["chosen_on"], 0), "totals")
    baselines = dict(_load_baseline(own, encoders) for own in document["baselines"])
    return replace(encoding, baselines=baselines, n_rows=document["chosen_on"])


def _load_baseline(document: Document, encoders: tuple[Encoder, ...]) -> tuple[int, Baseline]:
    feature, cuts, weights, known = (document[name] for name in ("feature", "cuts", "weights", "known"))
    check_array(cuts, "baselines", np.float64, (None,))
    check_array(weights, "baselines", np.float64, (len(cuts) + 1,), least=0)
    check_array(known, "baselines", np.uint32, (None,))
    ensure((cuts[:-1] < cuts[1:]).all() and (known[:-1] < known[1:]).all(), "baselines")
    ensure(is_count(feature, 0) and (isinstance(encoders[feature], Intervals) or not len(cuts)), "baselines")
    return feature, Baseline(cuts, weights, known)


def _load_tables(document: Document, sizes: np.ndarray, n_classes: int) -> Tables:
    scopes, dense, keys, counts = (document[name] for name in ("scopes", "dense", "keys", "counts"))
    check_array(scopes, "features", np.int64, (None, None), least=-1, most=len(sizes) - 1)
    check_array(dense, "tables", bool, (len(scopes),))
    check_array(keys, "keys", np.int64, (None,))
    shape = Shape(scopes, sizes, n_classes)
    ensure(scopes.size and shape.fits(n_rows=0, budget=0), "tables")  # or their keys would overflow
    layout, dtype = Layout.of(shape, dense), np.float64 if counts.dtype.kind == "f" else np.int64
    check_array(counts, "tables", dtype, (layout.dense_rows + len(keys), n_classes), least=0)
    ensure((np.diff(np.concatenate(([layout.dense_rows - 1], keys, [layout.lengths.sum()]))) > 0).all(), "keys")
    return Tables(layout, KeyedCounts.of(keys, counts))


def _dump_tokens(bags: Bags, classes: Classes) -> list[Document]:
    documents = []
    for (j, gram), table in bags.tables.items():
        data, offsets = buffers_of(table.spelt())
        spellings = {"offsets": offsets - offsets[0], "bytes": data[offsets[0] : offsets[-1]]}
        counts = bags.counts_by(classes, j, gram)
        documents.append(
            {
                "feature": j,
                "gram": gram,
                "ceiling": table.ceiling,
                "present": table.present,
                "keys": table.keys,
                "counts": counts,
            }
            | spellings
        )
    return documents


def _load_tokens(counts: Document, encoding: Encoding, classes: Classes) -> Bags:
    documents, smoothing = counts["tokens"], TokenSmoothing(**counts["token_smoothing"])
    ensure(all(is_number(constant, 1e-6, 1e6) for constant in vars(smoothing).values()), "tokens")
    tables = {(own["feature"], own["gram"]): _load_token_table(own, len(classes)) for own in documents}
    is_known = (is_count(j, 0) and j in encoding.bags and gram in (WORDS, PAIRS) for j, gram in tables)
    ensure(
        len(tables) == len(documents) and all(is_known) and all(own.counts.any() for own in tables.values()), "tokens"
    )
    return Bags(classes, tables, smoothing)


def _load_token_table(document: Document, n_classes: int) -> TokenTable:
    keys, counts, ceiling, offsets, data = (
        document[name] for name in ("keys", "counts", "ceiling", "offsets", "bytes")
    )
    ensure(is_count(ceiling, 0, NO_CEILING) and is_number(document["present"], 0), "tokens")
    check_array(keys, "tokens", np.int64, (None,), least=0, most=ceiling)
    check_array(counts, "tokens", np.float64, (None, n_classes), least=0)
    n_buckets, n_spelt = len(counts) - len(keys), len(keys) * (document["gram"] == WORDS)
    ensure((np.diff(keys) > 0).all() and n_buckets >= 0 and n_buckets.bit_count() == (ceiling < NO_CEILING), "tokens")
    check_array(data, "tokens", np.uint8, (None,))
    check_array(offsets, "tokens", np.int64, (n_spelt + 1,), least=0, most=len(data))
    ensure((np.diff(offsets) >= 0).all(), "tokens")
    spelt = pa.Array.from_buffers(pa.large_binary(), n_spelt, [None, pa.py_buffer(offsets), pa.py_buffer(data)])
    return TokenTable(KeyedCounts.of(keys, counts), [spelt] if n_spelt else [], ceiling, document["present"])


def _check_sums(tables: Tables, weight: float) -> None:
    """Every table counts every row once. Fractional counts may have drifted, as heavy rows were forgotten."""
    firsts, ends = tables.spans().T
    ensure((firsts < ends).all(), "tables")
    sums = np.add.reduceat(tables.counts, np.sort(firsts))
    slack = weight * (0.01 if sums.dtype.kind == "f" else 1e-15)
    ensure(weight and np.ptp(sums, axis=0).max() <= slack and abs(sums[0].sum() - weight) <= slack, "counts")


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
        check_array(cuts := document["cuts"], "cuts", np.float64, (None,))
        ensure((cuts[:-1] < cuts[1:]).all(), "cuts")
        return Intervals(cuts, bool(document["missing"]))
    return Categories(_load_values(document["values"]), bool(document["pooled"]), bool(document["missing"]))


def _dump_values(values: np.ndarray) -> Any:
    if values.dtype != object:
        return values
    is_utf8 = all(isinstance(value, str) for value in values)
    encoded = [value.encode() for value in values] if is_utf8 else values
    return {
        "utf8": is_utf8,
        "ends": np.cumsum([*map(len, encoded)], dtype=np.int64),
        "bytes": np.frombuffer(b"".join(encoded), np.uint8),
    }


def _load_values(document: Any) -> np.ndarray:
    """A vocabulary, which must be sorted and free of repeats."""
    if isinstance(values := document, np.ndarray):
        ensure(values.ndim == 1 and values.dtype in (bool, np.int64, np.uint64, np.float64), "values")
    else:
        check_array(document["ends"], "values", np.int64, (None,), least=0)
        check_array(document["bytes"], "values", np.uint8, (None,))
        data, bounds = document["bytes"].tobytes(), [0, *document["ends"].tolist()]
        ensure(bounds == sorted(bounds) and bounds[-1] == len(data), "values")
        encoded = [data[start:end] for start, end in pairwise(bounds)]
        values = np.array([value.decode() for value in encoded] if document["utf8"] else encoded, object)
    ensure((values[:-1] < values[1:]).all() and (values == values).all(), "values")
    return values
