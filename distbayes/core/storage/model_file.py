"""A model as the bytes of its file. A file holds data only, so opening one runs no code."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa

from ..counting.documents import ensure
from ..data.kept_rows import KeptRows
from ..models.base import Model
from ..models.catalogue import MODELS, model_type
from ..settings.declaration import validated
from ..settings.values import with_plain_keys
from .archive import DOCUMENT, Archive, pack
from .migrations import upgrade_format_1

FORMAT_VERSION = 2

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    pa.ArrowException,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
)


def to_bytes(model: Model) -> bytes:
    settings = {name: _dump_setting(value) for name, value in asdict(model.settings).items()}
    kept = {"kept_rows": model.kept_rows.to_array()} if model.kept_rows else {}
    return pack({"version": FORMAT_VERSION, "model": model.kind, "settings": settings} | model.to_document() | kept)


def _dump_setting(value: Any) -> Any:
    if isinstance(value, Mapping):  # as pairs, since JSON would turn every key into text
        return {"pairs": list(with_plain_keys(value).items())}
    return list(value) if np.ndim(value) else value


def _load_setting(value: Any) -> Any:
    return dict(value["pairs"]) if isinstance(value, dict) else value


def from_bytes(data: bytes, name: str) -> Model:
    if not data.startswith(b"PK") and len(data) > 1:
        raise ValueError(f"{name!r} is not a distbayes model file.")
    try:
        archive = Archive(data)
        version = archive.header()["version"] if DOCUMENT in archive else None
        if version in range(1, FORMAT_VERSION + 1):
            return _model(archive.document())
    except _DAMAGE as error:
        raise ValueError(f"The model file {name!r} is truncated or corrupt: {error}.") from error
    if version is None:
        raise ValueError(f"{name!r} is not a distbayes model file.")
    raise ValueError(
        f"{name!r} has format version {version!r}, and this distbayes reads up to {FORMAT_VERSION}. Upgrade distbayes."
    )


def _model(document: dict[str, Any]) -> Model:
    if document["model"] not in MODELS:
        raise ValueError(f"its model, {document['model']!r}, is unknown here; a newer distbayes may have written it")
    if document["version"] == 1:
        upgrade_format_1(document)
    type_ = model_type(document["model"])
    settings = {name: _load_setting(value) for name, value in dict(document["settings"]).items()}
    model = type_.from_document(document, validated(type_.settings_type, settings))
    model.check_parts()
    if "kept_rows" not in document:
        return model
    kept = KeptRows.from_array(document["kept_rows"], model.counts.classes.type)
    ensure(kept.n_features == len(model.schema.names) and len(kept) == model.counts.totals.rows, "kept rows")
    return replace(model, kept_rows=kept)
