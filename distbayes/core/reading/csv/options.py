"""What a user may say about CSV files, in place of what would be found."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

NULL_VALUES = ("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "?", "\\N")
TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
}


@dataclass(frozen=True)
class CsvOptions:
    """These are the keywords of `distbayes.dask.scan_csv`, which describes them."""

    delimiter: str | None = None
    quote: str | None = None
    escape: str | None = None
    header: bool | None = None
    names: Sequence[str] | None = None
    skip_rows: int | None = None
    encoding: str = "utf-8"
    null_values: Sequence[str] = NULL_VALUES
    decimal: str | None = None
    date_format: str | None = None
    types: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, lengths in {"delimiter": (1,), "quote": (0, 1), "escape": (0, 1)}.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, str) and len(value.encode()) in lengths):
                raise ValueError(f"{name} must be one ASCII character, not {value!r}.")
        for name, allowed in {"decimal": (".", ","), "header": (True, False)}.items():
            if getattr(self, name) not in (None, *allowed):
                raise ValueError(f"{name} must be {allowed[0]!r} or {allowed[1]!r}, not {getattr(self, name)!r}.")
        for name in ("names", "null_values"):
            if isinstance(getattr(self, name), str):
                raise ValueError(f"{name} must be a list of strings, not {getattr(self, name)!r}.")
        if self.skip_rows is not None and not (isinstance(self.skip_rows, int) and self.skip_rows >= 0):
            raise ValueError(f"skip_rows must be a number of lines, not {self.skip_rows!r}.")
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise ValueError(f"encoding must be one that Python knows, not {self.encoding!r}.") from None
        for name, type_ in self.types.items():
            if type_ not in TYPES:
                raise ValueError(f"The type of {name!r} must be one of {', '.join(TYPES)}, not {type_!r}.")
