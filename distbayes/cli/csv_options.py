"""The keywords of `scan_csv`, as the command takes them."""

from collections.abc import Callable, Iterable
from typing import Any


def _types(text: str) -> dict[str, str]:
    return {name: type_ for name, _, type_ in (entry.rpartition(":") for entry in text.split(","))}


_PARSERS: dict[str, Callable[[str], Any]] = {  # a value that cannot be parsed stays text, for the scan to refuse
    "delimiter": lambda text: "\t" if text in ("tab", "\\t") else text,
    "header": lambda text: {"true": True, "false": False}.get(text.lower(), text),
    "skip_rows": lambda text: int(text) if text.isdecimal() else text,
    "names": lambda text: text.split(","),
    "null_values": lambda text: text.split(","),
    "types": _types,
}


def parse_csv_options(pairs: Iterable[str] | None) -> dict[str, Any]:
    options = {}
    for pair in pairs or ():
        key, equals, text = pair.partition("=")
        if not equals:
            raise ValueError(f"Write each --csv-option as KEY=VALUE, not as {pair!r}.")
        key = key.replace("-", "_")
        options[key] = _PARSERS.get(key, str)(text)
    return options
