"""The values of settings: checking them, and their plain forms in files and messages."""

import math
import re
from collections.abc import Collection, Hashable, Mapping, Set
from numbers import Integral, Real
from typing import Any

_UNITS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12, "KI": 2**10, "MI": 2**20, "GI": 2**30, "TI": 2**40}


def require(holds: bool, name: str, expectation: str, value: Any) -> None:
    if not holds:
        raise ValueError(f"{name} must be {expectation}, not {value!r}.")


def is_number(value: Any, least: float = -math.inf, most: float = math.inf) -> bool:
    is_finite = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    return is_finite and least <= value <= most


def is_count(value: Any, least: float, most: float = math.inf) -> bool:
    return isinstance(value, Integral) and is_number(value, least, most)


def is_flag(value: Any) -> bool:
    return isinstance(value, Hashable) and value in (True, False)


def is_one_of(value: Any, *choices: str | None) -> bool:
    return isinstance(value, str | None) and value in choices


def is_list(value: Any) -> bool:
    """Whether this is a list, a tuple or a one-dimensional array."""
    is_ordered = isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping | Set)
    return is_ordered and getattr(value, "ndim", 1) == 1


def are_columns(listed: Any) -> bool:
    return is_list(listed) and all(isinstance(column, str) or is_count(column, 0) for column in listed)


def are_probabilities(listed: Any) -> bool:
    return is_list(listed) and all(is_number(p, 0) for p in listed) and abs(sum(listed) - 1) < 1e-6


def is_plain_label(label: Any) -> bool:
    return isinstance(label, str) or is_flag(label) or is_number(label)


def are_class_weights(weights: Any) -> bool:
    return isinstance(weights, Mapping) and all(is_number(weight, 0) for weight in weights.values())


def with_plain_keys(weights: Mapping[Any, Any]) -> dict[Any, float]:
    """Class weights as JSON can hold them. A class that is not a number or text, such as a date, becomes text."""

    def plain(label: Any) -> Any:
        label = label.item() if hasattr(label, "item") and label.dtype.kind not in "mM" else label
        if isinstance(label, bytes):
            return label.decode(errors="surrogateescape")
        return label if isinstance(label, str | int | float) else str(label)

    return {plain(label): float(weight) for label, weight in weights.items()}


def parse_size(size: int | str) -> int:
    """The bytes in a size such as "512MB", or 0 if it is not one."""
    match = re.fullmatch(r"(\d+\.?\d*) *((?:[KMGT]I?)?)B?", str(size).strip().upper())
    return int(float(match[1]) * _UNITS[match[2]]) if match else 0


def format_size(n_bytes: float) -> str:
    power = min(int(math.log10(max(n_bytes, 1))) // 3, 4)
    return f"{n_bytes / 1000**power:,.1f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"
