"""Counting the pairs of a feature that nearly always has one code, as flags and rare events do.

The work is in proportion to the rows that have another code. It subtracts, so it is exact only without weights.
"""

import numpy as np

from ..data.runs import run_bounds
from ..kernels.off_mode import MOVED_ROWS, PairTables, add_at_mode, find_off_mode, move_off_mode
from ..profiling.tallies import class_counts, tallied
from .layout import Layout

_SAMPLE_ROWS = 255


class Modes:
    """Each feature's most common code in a sample of a batch. A wrong guess would cost time, but change no count."""

    def __init__(self, codes: np.ndarray) -> None:
        sample = np.sort(codes[:, np.linspace(0, codes.shape[1] - 1, _SAMPLE_ROWS, dtype=np.int64)], axis=1)
        self.codes = sample[:, _SAMPLE_ROWS // 2]  # a code that most rows have is also their median
        self.off_shares = (sample != self.codes[:, None]).mean(axis=1)


def count_pairs_off_mode(
    layout: Layout, tables: np.ndarray, codes: np.ndarray, labels: np.ndarray, counts: np.ndarray
) -> None:
    """Add the rows to these tables. Each is led by whichever of its features is less often off its mode."""
    shape, pairs, modes = layout.shape, layout.shape.scopes[tables], Modes(codes)
    order = np.argsort(-modes.off_shares, kind="stable")  # in which a leader follows its partners
    led_by = _tables_led_by_each(order, tables, pairs)
    single_starts = run_bounds(shape.sizes)
    singles = np.empty((single_starts[-1], shape.n_classes), np.int64)  # each feature's own counts of this batch
    per_class, buffer = class_counts(labels, shape.n_classes), np.empty(len(labels), np.uint32)
    for feature in order[np.isin(order, pairs)].tolist():
        single, mode = singles[single_starts[feature] : single_starts[feature + 1]], int(modes.codes[feature])
        if not len(led_by[feature]):
            single[:] = tallied(codes[feature].astype(np.int32), labels, None, single.shape)
            continue
        rows = buffer[: find_off_mode(codes[feature], mode, buffer)]
        off_codes, off_labels = codes[feature].take(rows).astype(np.int32), labels.take(rows)
        single[:] = tallied(off_codes, off_labels, None, single.shape)
        single[mode] = per_class - single.sum(axis=0)
        led = _pair_tables(layout, led_by[feature], feature, mode)
        add_at_mode(led, singles, single_starts, counts.ravel())
        cells = np.empty((2, len(led.partners), MOVED_ROWS), np.uint32)
        move_off_mode(led, codes, rows, off_labels, off_codes - mode, cells, counts.ravel())


def _tables_led_by_each(order: np.ndarray, tables: np.ndarray, pairs: np.ndarray) -> list[np.ndarray]:
    """For each feature, the tables in whose pair it is the later in `order`."""
    places = np.argsort(order)
    leaders = order[places[pairs].max(axis=1)]
    n_led = np.bincount(leaders, minlength=len(order))
    return np.split(tables[np.argsort(leaders)], np.cumsum(n_led)[:-1])


def _pair_tables(layout: Layout, tables: np.ndarray, leader: int, mode: int) -> PairTables:
    pairs, strides = layout.shape.scopes[tables], layout.strides[tables] * layout.shape.n_classes
    is_leader = pairs == leader
    return PairTables(
        partners=pairs[~is_leader],
        at_mode=layout.starts[tables] * layout.shape.n_classes + mode * strides[is_leader],
        own_strides=strides[is_leader],
        partner_strides=strides[~is_leader],
    )
