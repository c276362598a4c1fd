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


@pytest.mark.parametrize("n_values", [15, 300])
@pytest.mark.parametrize("lists_each_row", [False, True])
def test_counts_are_by_class_only_while_exact_but_class_totals_always_are(n_values, lists_each_row):
    random = np.random.default_rng(0)
    numbers, labels = random.integers(n_values, size=600), random.integers(3, size=600, dtype=np.uint16)
    names, is_missing = pa.array(numbers.astype(str)), np.arange(600) % 5 == 0
    listed = pa.DictionaryArray.from_arrays(pa.array(np.arange(600, dtype=np.int32), mask=is_missing), names)
    column = as_dictionary(listed if lists_each_row else listed.dictionary_decode())
    left, right = Frequencies(20, n_classes=3), Frequencies(20, n_classes=3)
    left.add(column, None, labels)
    right.add(as_dictionary(column[1:4]), None, labels[1:4])
    merged = right.merge(left)
    assert merged.consolidate()[1].shape[1] == (3 if n_values <= 20 else 1)
    np.testing.assert_array_equal(merged.class_totals, np.bincount(np.append(labels[~is_missing], labels[1:4])))


def test_integers_that_a_float_part_makes_equal_are_still_summarised():
    labels = np.arange(300, dtype=np.uint16) % 2
    integers, floats = Frequencies(20, n_classes=2), Frequencies(20, n_classes=2)
    integers.add(pa.array(2**62 + np.arange(300) % 100), None, labels)
    floats.add(pa.array([2.0**62, 0.5]), None, labels[:2])
    merged = floats.merge(integers)
    assert merged.error > 0
    assert set(merged.consolidate()[0].to_pylist()) == {0.5, 2.0**62}
    np.testing.assert_array_equal(merged.class_totals, [151, 151])
