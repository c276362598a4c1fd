"""Between Spark's data types and Arrow's."""

import inspect
from typing import Any

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type

from ...core.data.values import value_type

_ZONE = {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_type).parameters else {}  # or it is assumed


def arrow_type(type_: Any) -> pa.DataType:
    return to_arrow_type(type_, **_ZONE)


def spark_type(type_: pa.DataType) -> Any:
    """The Spark type that holds every value of an Arrow type."""
    type_ = value_type(type_)
    if pa.types.is_unsigned_integer(type_):
        type_ = pa.decimal128(20) if type_ == pa.uint64() else pa.int64()
    elif pa.types.is_float16(type_):
        type_ = pa.float32()
    elif pa.types.is_date64(type_):
        type_ = pa.date32()
    elif type_ in (pa.string_view(), pa.binary_view()):
        type_ = pa.string() if type_ == pa.string_view() else pa.binary()
    return from_arrow_type(type_, prefer_timestamp_ntz=True)
