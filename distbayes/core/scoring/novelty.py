"""Warning of a served column whose values the model hardly knows, as after a change of spelling or a broken join."""

import threading
from collections.abc import Callable

import numpy as np

from ..contracts.notices import warn
from ..counting.counts import Counts
from ..data.batch import Features, column_of
from ..data.nulls import is_null
from ..data.values import shown

_SIZEABLE = 100  # rows in a batch; it is judged by about this many of them
_ALMOST_ALL, _UNUSUAL = 0.95, 0.5  # shares of novel values: in the batch at least, and in training at most
_USEFUL = 0.01  # share of the information that all the features have about the class


class NoveltyWatch:
    """A value is novel if it has no category or bin of its own: it is pooled, missing or unseen."""

    def __init__(self, counts: Counts, information: Callable[[], np.ndarray]) -> None:
        self._counts, self._information, self._lock = counts, information, threading.Lock()
        self._first_novel = np.array([[len(encoder.edges)] for encoder in counts.encoding.encoders])
        self._unjudged = np.ones(len(self._first_novel), bool)  # each feature is warned of at most once
        # The codes of a bag say nothing, so text is judged by its nulls, if most training rows held a token.
        tables = counts.bags.tables.items() if counts.bags else ()
        self._text = {j for (j, _), table in tables if table.present >= _UNUSUAL * counts.totals.weight}
        self._unjudged[[j for j in counts.encoding.bags if j not in self._text]] = False

    def check(self, features: Features, codes: np.ndarray) -> None:
        if codes.shape[1] < _SIZEABLE:
            return
        step = codes.shape[1] // _SIZEABLE
        is_novel = codes[:, ::step] >= self._first_novel
        for j in self._text:
            is_novel[j] = is_null(column_of(features, j, np.arange(0, codes.shape[1], step)))
        with self._lock:
            suspects = np.flatnonzero((is_novel.mean(axis=1) >= _ALMOST_ALL) & self._unjudged)
            self._unjudged[suspects] = False
        if len(suspects) and (culprits := self._known_and_useful(suspects)):
            found = " ".join(self._complaint(features, j, step * int(is_novel[j].argmax())) for j in culprits)
            warn(f"{found} Check that the data is prepared as it was for training.")

    def _known_and_useful(self, features: np.ndarray) -> list[int]:
        tables = self._counts.tables.margins(features[:, None]).unpacked()
        information = self._information()
        return [
            j
            for j, table in zip(features.tolist(), tables, strict=True)
            if (j in self._text or table[self._first_novel[j, 0] :].sum() <= _UNUSUAL * table.sum())
            and information[j] > _USEFUL * information.sum()
        ]

    def _complaint(self, features: Features, feature: int, row: int) -> str:
        field = self._counts.encoding.schema.features.field(feature)
        example = shown(column_of(features, feature, np.array([row])), field.type)
        if example is None or example != example:
            return f"Column {field.name!r} is almost wholly missing in these rows, unlike in training."
        return f"Column {field.name!r} holds almost only values that the model does not know, such as {example!r}."
