"""Long values take another route through `Frequencies` than short ones, and must be counted alike."""

import numpy as np
import pyarrow as pa
import pytest

from distbayes.core.data.text import as_dictionary
from distbayes.core.profiling.frequencies import Frequencies


@pytest.mark.parametrize("limit", [20, 1000])
def test_long_values_are_counted_as_short_ones_are(limit):
    random = np.random.default_rng(0)
    short, long = Frequencies(limit, n_classes=2), Frequencies(limit, n_classes=2)
    for _ in range(9):
        numbers, labels = random.zipf(1.3, 100), random.integers(2, size=100, dtype=np.uint16)
        for summary, padding in ((short, ""), (long, "x" * 1000)):
            summary.add(as_dictionary(pa.array([f"{padding}{number}" for number in numbers])), None, labels)
    (values, counts), (long_values, long_counts) = short.consolidate(), long.consolidate()
    assert [value.lstrip("x") for value in long_values.to_pylist()] == values.to_pylist()
    np.testing.assert_array_equal(long_counts, counts)
    assert long.error == short.error
    assert (long.error > 0) == (limit == 20)
