"""The samples, to and from documents of plain values and arrays."""

import numpy as np

from ...counting.counts import Counts
from ...counting.documents import Document, ensure
from ...data.key_index import KeyedCounts
from ...encoding.classes import Classes
from .sample import Sample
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
        sample = samples[labels[document["class"]], document["feature"]] = Sample(document["cells"])
        sample.width, sample.n_rows = document["width"], document["rows"]
        sample.store = KeyedCounts.of(document["starts"].view(np.int64), document["moments"])
        ensure(len(sample) and document["moments"].shape == (len(sample), 4), "samples")
    return samples
