"""What a fitted model is, as plain values for a notebook, a terminal or JSON."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from ..encoding.encoders import UNCUT, Encoder, Intervals
from ..models.base import Model
from ..settings.values import with_plain_keys

_DEPENDENCIES = 10


def summarise(model: Model) -> dict[str, Any]:
    counts, names = model.counts, model.schema.names
    features = enumerate(zip(names, counts.encoding.encoders, importances(model).tolist(), strict=True))
    coarsened, bags = set(model.coarsened), model.bag_treatments()
    return {
        "model": model.kind,
        "parameters": {name: _plain(value) for name, value in asdict(model.settings).items()},
        "label": counts.classes.name,
        "rows": counts.totals.rows,
        "kept_rows": len(model.kept_rows or ()),
        "table_size": model.nbytes,
        "classes": [
            {"class": label, "weight": n}
            for label, n in zip(counts.classes.labels.tolist(), counts.class_counts().tolist(), strict=True)
        ],
        "features": [
            {
                "name": name,
                "treatment": bags.get(j) or _treatment(encoder, j in coarsened, counts.encoding.inert[j]),
                "importance": importance,
            }
            for j, (name, encoder, importance) in features
        ],
        "dependencies": [
            {"parent": names[i], "child": names[j], "strength": s} for i, j, s in strongest_edges(model, _DEPENDENCIES)
        ],
    }


def _plain(setting: Any) -> Any:
    return with_plain_keys(setting) if isinstance(setting, Mapping) else np.asarray(setting, object).tolist()


def importances(model: Model) -> np.ndarray:
    information = model.information()
    return information / (information.sum() or 1)


def strongest_edges(model: Model, n: int | None) -> list[tuple[int, int, float]]:
    """Parent, child and I(parent; child | Y). Where every feature is a parent of every other, each pair comes once."""
    edges = model.edges
    if not len(edges):
        return []
    edges = edges[edges[:, 0] < edges[:, 1]] if model.is_symmetric else edges
    strengths = model.dependencies()[edges[:, 0], edges[:, 1]]
    strongest = np.argsort(-strengths, kind="stable")[:n]
    return [(int(edges[e, 0]), int(edges[e, 1]), float(strengths[e])) for e in strongest]


def _treatment(encoder: Encoder, coarsened: bool, is_inert: bool) -> str:
    if is_inert:
        return "identifiers, not used"
    if encoder == UNCUT:
        parts = ["kernel density"]
    else:
        n = len(encoder.edges)
        noun = ("bin", "bins") if isinstance(encoder, Intervals) else ("category", "categories")
        parts = [
            f"{n:,} {noun[n != 1]}",
            *["the rest pooled"] * getattr(encoder, "pooled", False),
            *["missing"] * encoder.missing,
        ]
    return ", ".join(parts + ["coarsened to fit memory"] * coarsened)
