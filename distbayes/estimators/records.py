"""A long list of dicts as a table, which is scored several times faster than one record after another."""

from typing import Any

import pyarrow as pa

from ..core.data.parsers import WrongValue, parser_of
from ..core.data.records import Records, misspellings
from ..core.data.text import is_text
from ..core.data.values import value_type

MANY_RECORDS = 500  # with fewer, making the columns costs more than it saves


def table_of_records(records: Any, features: pa.Schema) -> pa.Table | None:
    """None unless they are many and plain. The reader of single records then takes them, and words any complaint."""
    if not isinstance(records, list | tuple) or len(records) < MANY_RECORDS or not _are_plain(records, features.names):
        return None
    try:
        columns = [
            _column([record.get(name) for record in records], value_type(type_))
            for name, type_ in zip(features.names, features.types, strict=True)
        ]
    except (WrongValue, pa.ArrowException, UnicodeError, OverflowError):
        return None
    return pa.table(columns, names=features.names)


def _are_plain(records: Any, names: list[str]) -> bool:
    """Whether all are dicts, with text for keys, that name some feature and misspell none."""
    if _types(records) != {dict} or _types(keys := set().union(*records)) != {str}:
        return False
    return not any(map(set(names).isdisjoint, records)) and not misspellings(keys - set(names), names)


def _column(values: list[Any], fitted: pa.DataType) -> pa.Array:
    given = _types(values) - {type(None)}
    if is_text(fitted) and given <= {str, float}:  # pandas spells missing text as NaN, and Arrow refuses other floats
        return pa.array(values, pa.large_string(), from_pandas=True)
    if (pa.types.is_integer(fitted) or pa.types.is_floating(fitted)) and given <= {int, float}:
        return pa.array(values)
    if pa.types.is_boolean(fitted) and given <= {bool}:
        return pa.array(values)
    if pa.types.is_temporal(fitted):
        parse = parser_of(fitted)
        return Records([[None if value is None else parse(value)] for value in values], [fitted])[0]
    raise WrongValue("plain text, a number or a time")


def _types(values: Any) -> set[type]:
    return set(map(type, values))
