"""What `pyspark.ml` records about a column in its metadata, as `StringIndexer` and `VectorAssembler` leave it."""

from pyspark.sql.types import StructField

_CATEGORICAL = ("nominal", "binary")


def is_categorical(field: StructField) -> bool:
    return field.metadata.get("ml_attr", {}).get("type") in _CATEGORICAL


def categorical_entries(vectors: StructField) -> frozenset[int]:
    """The positions in a column's vectors that hold the indexes of categories."""
    by_type = vectors.metadata.get("ml_attr", {}).get("attrs", {})
    return frozenset(entry["idx"] for type_ in _CATEGORICAL for entry in by_type.get(type_, ()))


def declared_width(vectors: StructField) -> int | None:
    return vectors.metadata.get("ml_attr", {}).get("num_attrs")
