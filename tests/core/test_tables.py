import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distbayes.core.counting import dense, methods
from distbayes.core.counting.layout import Layout, Shape, all_scopes, pad_scopes
from distbayes.core.counting.methods import Method, quickest_methods
from distbayes.core.counting.off_mode import Modes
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


def skewed_codes(rng, sizes, n_rows):
    """Each feature has a mode, and leaves it in anything from none to all of its rows."""
    off_shares = rng.choice([0, 0.001, 0.05, 0.4, 1], (len(sizes), 1))
    codes = rng.integers(0, sizes[:, None], (len(sizes), n_rows))
    return np.where(rng.random(codes.shape) < off_shares, codes, rng.integers(0, sizes)[:, None])


@pytest.mark.parametrize("code_type", [np.uint16, np.uint32])
@pytest.mark.parametrize(("n_rows", "n_classes"), [(4096, 1), (4099, 3), (70_001, 2), (40_000, 30)])
def test_any_mixture_of_methods_equals_plain_counting(n_rows, n_classes, code_type, monkeypatch):
    def at_random(shape, tables, modes, n_rows):
        chosen = rng.choice(list(Method), len(tables))
        return np.where((chosen == Method.BITSETS) & (shape.axes[tables].max(axis=1) > 32), Method.OFF_MODE, chosen)

    monkeypatch.setattr(dense, "quickest_methods", at_random)
    monkeypatch.setattr(dense, "_ROWS_PER_CHOICE", 50_000)
    rng = np.random.default_rng(n_rows)
    sizes = np.array([1, 2, 3, 5, 13, 32, 33, 300, *[7, 8, 9] * 4])
    scopes = all_scopes(len(sizes), 2)
    tables = Tables.zeros(Layout.of(Shape(scopes, sizes, n_classes), dense=rng.random(len(scopes)) < 0.9), np.int64)
    codes = [skewed_codes(rng, sizes, n_rows).astype(code_type) for _ in range(2)]  # with other modes in each batch
    labels = rng.choice([0, n_classes // 3, n_classes - 1], (2, n_rows), p=[0.9, 0.099, 0.001]).astype(np.uint16)
    for batch in zip(codes, labels, strict=True):
        tables.count(*batch, None)
    for table, scope in zip(tables.unpacked(), scopes, strict=True):
        np.testing.assert_array_equal(
            table, plain_count(np.hstack(codes), labels.ravel(), None, sizes, n_classes, scope)
        )


@pytest.mark.parametrize(
    ("n_values", "off_share", "has_popcount", "expected"),
    [
        (64, 1, True, Method.INCREMENTS),
        (8, 1, True, Method.BITSETS),
        (8, 1, False, Method.INCREMENTS),
        (64, 0.02, True, Method.OFF_MODE),
    ],
)
def test_the_method_suits_the_data_and_the_processor(n_values, off_share, has_popcount, expected, monkeypatch):
    monkeypatch.setattr(methods, "has_cpu_feature", lambda name: has_popcount)
    rng, shape = np.random.default_rng(0), Shape(all_scopes(30, 2), np.full(30, n_values), 2)
    codes = rng.integers(0, n_values, (30, 1000)) * (rng.random((30, 1000)) < off_share)
    assert set(quickest_methods(shape, np.arange(len(shape.scopes)), Modes(codes), 100_000)) == {expected}
