"""One schema for files that disagree."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

import pyarrow as pa

from ..data.text import BYTES, TEXT, is_text, large
from ..data.values import value_type


def read_type(type_: pa.DataType) -> pa.DataType:
    """The type in which a stored column is read: text of any kind becomes a dictionary."""
    values = value_type(type_)
    if not is_text(values) or pa.types.is_fixed_size_binary(values):
        return type_
    return TEXT if large(pa.array([], values)).type == pa.large_string() else BYTES


def common_spellings(all_names: Iterable[Collection[str]], preferred: Iterable[str] = ()) -> dict[str, str]:
    """One spelling for names that differ only in case, given each file's names: the preferred one, else the first.

    Names that some file holds side by side stay apart.
    """
    chosen = {name.lower(): name for name in reversed(list(preferred))}
    seen: dict[str, None] = {}
    apart: set[str] = set()
    for names in all_names:
        apart |= {lower for lower, count in Counter(name.lower() for name in set(names)).items() if count > 1}
        seen |= dict.fromkeys(names)
    chosen = {lower: name for lower, name in chosen.items() if name in seen}
    return {name: name if name.lower() in apart else chosen.setdefault(name.lower(), name) for name in seen}


def unify(schemas: Mapping[pa.Schema, str]) -> tuple[dict[str, pa.DataType], dict[str, str]]:
    """Match columns by name and widen them, given a file for each schema.

    Returns each column's type, and an explanation for those that have none.
    """
    seen: dict[str, dict[pa.DataType, str]] = defaultdict(dict)
    conflicts = {}
    for schema, path in schemas.items():
        for field in schema:
            seen[field.name].setdefault(read_type(field.type), path)
            if len(schema.get_all_field_indices(field.name)) > 1:
                conflicts[field.name] = f"Column {field.name!r} appears more than once in {path!r}."
    types = {}
    for name, files in seen.items():
        present = {type_: path for type_, path in files.items() if type_ != pa.null()}
        try:
            types[name] = _widest(list(present))
        except (pa.ArrowTypeError, pa.ArrowInvalid):
            where = " but ".join(f"{value_type(type_)} in {path!r}" for type_, path in present.items())
            types[name] = pa.null()
            conflicts[name] = f"Column {name!r} is {where}. Cast it to one type, or leave it out."
    return types, conflicts


def disputed_columns(schemas: Iterable[pa.Schema]) -> set[str]:
    """The columns to which the schemas give more than one type."""
    typed = {(field.name, read_type(field.type)) for schema in schemas for field in schema if field.type != pa.null()}
    return {name for name, count in Counter(name for name, _ in typed).items() if count > 1}


def _widest(types: list[pa.DataType]) -> pa.DataType:
    if len(types) <= 1:
        return types[0] if types else pa.null()
    if set(types) == {TEXT, BYTES}:
        return BYTES
    if any(pa.types.is_dictionary(type_) and type_ not in (TEXT, BYTES) for type_ in types):  # a category stays one
        return pa.dictionary(pa.int32(), _widest(list({value_type(type_): None for type_ in types})))
    types = [value_type(type_) for type_ in types]
    if all(pa.types.is_timestamp(type_) or pa.types.is_date(type_) for type_ in types):
        return pa.timestamp("us", "UTC" if any(getattr(type_, "tz", None) for type_ in types) else None)
    if any(map(pa.types.is_floating, types)) and all(map(_is_number, types)):
        return pa.float64()  # Arrow would settle for float32, which rounds the others
    mixed_signs = pa.uint64() in types and any(map(pa.types.is_signed_integer, types))
    if mixed_signs or any(map(pa.types.is_decimal, types)):
        types = [pa.decimal128(20) if pa.types.is_integer(type_) else type_ for type_ in types]
    return pa.unify_schemas([pa.schema([("", type_)]) for type_ in types], promote_options="permissive").types[0]


def _is_number(type_: pa.DataType) -> bool:
    return bool(pa.types.is_floating(type_) or pa.types.is_integer(type_) or pa.types.is_decimal(type_))
