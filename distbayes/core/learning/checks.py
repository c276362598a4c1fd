"""What a pass must have found for its result to be of use."""

import warnings

import numpy as np

from ..counting.counts import Counts
from ..data.batch import Totals
from ..encoding.classes import Classes
from ..encoding.encoders import Categories
from ..settings.classifiers import Settings
from .priors import check_class_settings
from .profile import Profile


def looks_like_identifier(n_classes: int, totals: Totals) -> bool:
    return n_classes > max(20, 0.9 * max(totals.rows, totals.weight))


def check_labels(classes: Classes, totals: Totals, settings: Settings) -> None:
    if looks_like_identifier(len(classes), totals):
        raise ValueError(
            f"The label {classes.name!r} has {len(classes):,} distinct values in {totals.rows:,} rows. "
            "It looks like an identifier or a continuous quantity, not a class."
        )
    check_class_settings(settings, classes)


def check_rows(totals: Totals, label: str, purpose: str) -> None:
    if not totals.rows:
        cause = f"the label {label!r} is missing in {totals.unlabelled:,} rows" if totals.unlabelled else ""
        raise ValueError(f"There are no rows to {purpose}: {cause or 'the data is empty, or every weight is zero'}.")
    if totals.weight > 1e100:
        raise ValueError(f"sample_weight adds up to {totals.weight:g}, above the limit of 1e100. Scale it down.")
    warn_of_unlabelled(totals.unlabelled, label)


def check_same_rows(first: Counts | Profile, later: Counts | Profile, same_values: bool = True) -> None:
    before, now = first.totals.rows, later.totals.rows
    if not (same_values and now == before and later.classes == first.classes):
        raise ValueError(
            f"The data changed between passes: {before:,} rows, then "
            f"{'others' if now == before else format(now, ',')}. Seed any sampling, or persist the data first."
        )


def warn_of_pooling(counts: Counts, already: Counts | None = None) -> None:
    """Name the features that say next to nothing, unless they were named `already`."""
    named = _almost_wholly_pooled(already) if already else []
    if names := [name for name in _almost_wholly_pooled(counts) if name not in named]:
        warnings.warn(
            f"Almost all values of {', '.join(map(repr, names))} are too rare for a category of their own, and are "
            "pooled. Cast dates or numbers that are held as text to their own type, exclude identifiers, name "
            "free text in text_features, or raise max_categories.",
            stacklevel=2,
        )


def _almost_wholly_pooled(counts: Counts) -> list[str]:
    encoders = counts.encoding.encoders
    if not (pooled := [j for j, own in enumerate(encoders) if isinstance(own, Categories) and own.pooled]):
        return []
    tables = zip(pooled, counts.tables.margins(np.array(pooled)[:, None]).unpacked(), strict=True)
    present = ((j, table[: encoders[j].other_code + 1].sum(axis=1)) for j, table in tables)
    return [counts.encoding.schema.names[j] for j, weights in present if weights[-1] > 0.8 * weights.sum()]


def warn_of_unlabelled(n_rows: int, label: str) -> None:
    if n_rows:
        warnings.warn(f"Left out {n_rows:,} row{'s' * (n_rows > 1)} whose label {label!r} is missing.", stacklevel=2)
