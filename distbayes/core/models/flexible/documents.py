"""The samples, to and from documents of plain values and arrays."""

import numpy as np

from ...counting.counts import Counts
from ...counting.documents import Document, check_array, ensure
from ...data.key_index import KeyedCounts
from ...encoding.classes import Classes
from ...encoding.encoders import UNCUT
from ...settings.values import is_count, is_number
from .sample import MAX_CELLS, Sample
from .sampling import Samples


def dump_samples(samples: Samples, classes: Classes) -> list[Document]:
    numbers = {label: c for c, label in enumerate(classes.categories.values.tolist())}
    documents = []
    for (label, feature), sample in sorted(samples.items()):
        order = np.argsort(sample.starts)
        grid = {"cells": sample.cells, "width": sample.width, "rows": sample.n_rows}
        cells = {"starts": sample.starts[order], "moments": sample.store.counts[order]}
        documents.append({"class": numbers[label], "feature": feature} | grid | cells)
    return documents


def load_samples(documents: list[Document], counts: Counts) -> Samples:
    samples, labels = {}, counts.classes.categories.values.tolist()
    for document in documents:
        class_, feature, cells, width = (document[name] for name in ("class", "feature", "cells", "width"))
        ensure(is_count(class_, 0) and is_count(feature, 0) and counts.encoding.encoders[feature] == UNCUT, "samples")
        ensure(is_count(cells, 1, MAX_CELLS) and is_number(width, 0) and is_count(document["rows"], 1), "samples")
        check_array(starts := document["starts"], "samples", np.float64, (None,))
        check_array(moments := document["moments"], "samples", np.float64, (len(starts), 4))
        ensure(0 < len(starts) <= cells and (starts[:-1] < starts[1:]).all() and moments[:, 0].min() > 0, "samples")
        sample = samples[labels[class_], feature] = Sample(cells)
        sample.width, sample.n_rows = width, document["rows"]
        sample.store = KeyedCounts.of(starts.view(np.int64), moments)
    return samples
