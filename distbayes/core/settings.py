"""Parameters, declared once. Every public estimator takes its own from these classes."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

AUTO_CATEGORIES = 256
_UNITS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12, "KI": 2**10, "MI": 2**20, "GI": 2**30, "TI": 2**40}


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """What every classifier takes."""

    alpha: float = 1.0
    class_prior: Sequence[float] | None = None
    categorical_features: Sequence[str | int] | None = None
    max_categories: int | Literal["auto"] | None = "auto"
    handle_unknown: Literal["ignore", "smooth", "error"] = "ignore"
    max_table_size: int | str = "512MB"

    def validate(self) -> None:
        require(is_number(self.alpha) and 1e-100 <= self.alpha <= 1e100, "alpha", "above 0", self.alpha)
        cap, listed, prior = self.max_categories, self.categorical_features, self.class_prior
        require(_is_auto_or_count(cap, 1), "max_categories", "'auto', None or 1 or more", cap)
        modes = ("ignore", "smooth", "error")
        require(self.handle_unknown in modes, "handle_unknown", f"one of {modes}", self.handle_unknown)
        require(_are_columns(listed), "categorical_features", "a list of column names or positions", listed)
        require(prior is None or _are_shares(prior), "class_prior", "a list of probabilities that sum to 1", prior)
        parse_size(self.max_table_size)


@dataclass(kw_only=True, eq=False, repr=False)
class DiscreteSettings(Settings):
    """What the classifiers that turn every column into categories take."""

    n_bins: int | Literal["auto"] | None = "auto"

    def validate(self) -> None:
        super().validate()
        valid = _is_auto_or_count(self.n_bins, 2) and not is_count(self.n_bins, 1_000_001)
        require(valid, "n_bins", "'auto', None or from 2 to 1,000,000", self.n_bins)


def require(holds: bool, name: str, expectation: str, value: Any) -> None:
    if not holds:
        raise ValueError(f"{name} must be {expectation}, not {value!r}.")


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def is_count(value: Any, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def _is_auto_or_count(value: Any, least: int) -> bool:
    return value is None or (isinstance(value, str) and value == "auto") or is_count(value, least)


def _are_columns(listed: Any) -> bool:
    return listed is None or (np.ndim(listed) == 1 and all(isinstance(f, str) or is_count(f, 0) for f in listed))


def _are_shares(shares: Any) -> bool:
    return np.ndim(shares) == 1 and all(is_number(p) and p >= 0 for p in shares) and abs(sum(shares) - 1) < 1e-6


def parse_size(size: int | str) -> int:
    match = re.fullmatch(r"(\d+\.?\d*) *((?:[KMGT]I?)?)B?", str(size).strip().upper())
    n_bytes = int(float(match[1]) * _UNITS[match[2]]) if match else 0
    require(n_bytes > 0, "max_table_size", "a number of bytes or a size such as '512MB'", size)
    return n_bytes


def format_size(n_bytes: float) -> str:
    power = min(int(math.log10(max(n_bytes, 1))) // 3, 4)
    return f"{n_bytes / 1000**power:,.1f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"
