"""What all models of an earlier format need, to score as they did. A model migrates its own parts itself."""

import numpy as np
import pyarrow as pa

from ..counting.documents import Document


def upgrade_format_1(document: Document) -> None:
    """Format 1 took every weight as a frequency and every naive time as UTC, and had no identifiers or baselines."""
    counts, totals = document["counts"], document["counts"]["totals"]
    totals["absolute"], counts["identifiers"] = totals["weight"] < totals["rows"], []
    counts["baselines"], counts["chosen_on"] = [], totals["rows"]
    *features, label = pa.ipc.read_schema(pa.py_buffer(counts["schema"]))
    counts["schema"] = np.frombuffer(pa.schema([*map(_in_utc, features), label]).serialize(), np.uint8)


def _in_utc(field: pa.Field) -> pa.Field:
    return field.with_type(pa.timestamp(field.type.unit, "UTC")) if getattr(field.type, "tz", None) else field
