import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distbayes.core.counting import dense
from distbayes.core.counting.layout import Layout, Shape, all_scopes, pad_scopes
from distbayes.core.counting.tables import Tables


def plain_count(codes, labels, weights, sizes, n_classes, scope):
    table = np.zeros((*sizes[scope], n_classes))
    np.add.at(table, (*codes[scope], labels), 1 if weights is None else weights)
    return table


@given(st.integers(0, 10**6), st.sampled_from([1, 50, 3000, 70_000]), st.integers(1, 4), st.booleans())
def test_tables_and_their_margins_equal_plain_counting(seed, n_rows, n_classes, weighted):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 3, 8, 40], 7)
    scopes = [sorted(rng.choice(7, rng.integers(1, 4), replace=False)) for _ in range(25)]
    codes = rng.integers(0, sizes[:, None], (7, n_rows)).astype(np.uint16)
    labels, weights = rng.integers(0, n_classes, n_rows).astype(np.uint16), rng.random(n_rows) if weighted else None
    layout = Layout.of(Shape(pad_scopes(scopes), sizes, n_classes), dense=rng.random(25) < 0.8)
    tables = Tables.zeros(layout, np.float64 if weighted else np.int64)
    tables.count(codes, labels, weights)
    tails = [scope[1:] for scope in scopes]
    for actual, wanted in ((tables, scopes), (tables.margins(pad_scopes(tails), np.arange(25)), tails)):
        for table, scope in zip(actual.unpacked(), wanted, strict=True):
            np.testing.assert_allclose(table, plain_count(codes, labels, weights, sizes, n_classes, scope))


@pytest.mark.parametrize(("n_rows", "n_classes"), [(2100, 1), (4099, 3), (70_001, 2), (40_000, 30)])
def test_bitsets_equal_plain_counting_on_any_processor(n_rows, n_classes, monkeypatch):
    monkeypatch.setattr(dense, "has_cpu_feature", lambda name: True)
    rng = np.random.default_rng(n_rows)
    sizes = np.array([1, 2, 3, 5, 13, 32, 33, 300, *[7, 8, 9] * 8])
    codes = rng.integers(0, sizes[:, None], (len(sizes), n_rows)).astype(np.uint16)
    labels = rng.choice([0, n_classes // 3, n_classes - 1], n_rows, p=[0.9, 0.099, 0.001]).astype(np.uint16)
    scopes = all_scopes(len(sizes), 2)
    tables = Tables.zeros(Layout.of(Shape(scopes, sizes, n_classes), dense=rng.random(len(scopes)) < 0.9), np.int64)
    assert 100 < len(tables._dense_counter._by_bits) < tables.layout.dense.sum()
    for _ in range(2):
        tables.count(codes, labels, None)
    for table, scope in zip(tables.unpacked(), scopes, strict=True):
        np.testing.assert_array_equal(table, 2 * plain_count(codes, labels, None, sizes, n_classes, scope))
