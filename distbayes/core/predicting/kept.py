"""The input columns that a caller wants beside the results."""

from collections.abc import Container, Iterable
from typing import Any

from ..data.schema import as_names


def names_to_keep(keep: Any) -> list[str]:
    return [] if keep is None else as_names(keep)


def refuse_clashes(kept: Iterable[str], results: Container[str]) -> None:
    if clashes := [name for name in kept if name in results]:
        raise ValueError(f"Cannot keep {clashes[0]!r}: a column of the result has that name. Rename it first.")
