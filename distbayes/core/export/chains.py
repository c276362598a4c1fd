"""The scores of `Chains`."""

from collections.abc import Sequence

import numpy as np

from ..encoding.views import View, n_keys
from ..scoring.description import Chains, Step
from .graph import Tensor
from .scopes import Codes
from .tables import Table, looked_up, precision_for


def scores_of_chains(form: Chains, codes: Codes) -> Tensor:
    """All the chains' views stand in one list, so that a step's key is a difference between two running sums.

    Each digit is multiplied by its place value in the key of its whole chain. A step that takes only the first
    views then divides by the place value of the last of those.
    """
    views: list[View] = []
    place_values, tables, firsts, ends = [], [], [], []
    for chain in form.chains:
        for step in chain.steps:
            if len((table := _table(step, n_keys(chain.views[: step.n_views]))).keys):
                tables.append(table)
                firsts.append(len(views))
                ends.append(len(views) + step.n_views)
        views += chain.views
        place_values += [n_keys(chain.views[v + 1 :]) for v in range(len(chain.views))]
    if not tables:
        return codes.in_every_row(form.intercept)

    def sums_by_step(by_view: Tensor) -> Tensor:
        running = by_view.apply("Pad", [1, 0, 0, 0]).apply("CumSum", 0)
        return running.take(ends) - running.take(firsts)

    places = np.array(place_values)[:, None]
    keys = sums_by_step(_digits(views, codes) * places) / places[np.array(ends) - 1]
    n_unseen = sums_by_step(codes.unseen.astype(np.int32).take([view.column for view in views]))
    codes.tensor.graph.row_values += len(views)
    sums = looked_up(tables, keys, n_unseen >= np.int32(1), precision_for(tables, len(tables))).sum(axis=0)
    return sums.apply("Pad", [0, 1, 0, 0]) + form.intercept


def _table(step: Step, length: int) -> Table:
    rows = np.flatnonzero(step.values.any(axis=1))
    return Table(length, rows if step.keys is None else step.keys[rows], step.values[rows], absent=0.0, void=0.0)


def _digits(views: Sequence[View], codes: Codes) -> Tensor:
    """Each view's digit in each row. Chains share many views, which are looked up once. An unseen code gives 0."""
    numbers: dict[tuple[int, bytes], int] = {}
    positions = [numbers.setdefault((view.column, view.digits.tobytes()), len(numbers)) for view in views]
    distinct = list(dict(zip(positions, views, strict=True)).values())
    maps = [np.append(view.digits, 0).astype(np.int32) for view in distinct]
    starts = np.cumsum([0, *map(len, maps[:-1])])
    entries = codes.tensor.take([view.column for view in distinct]) + starts[:, None]
    return entries.pick_from(np.concatenate(maps)).astype(np.int64).take(positions)
