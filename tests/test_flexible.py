"""Flexible naive Bayes agrees with the sum over every training row."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import logsumexp, softmax

from distbayes import FlexibleNaiveBayes, NaiveBayesClassifier

from .dask.test_collections import counted
from .helpers import cut_up, discrete_table, mixed_table


class BruteForce:
    def __init__(self, X, y, bandwidth="auto"):
        self.prior = np.bincount(y) / len(y)
        self.kernels = []  # per feature and class: the values, and the width in the data's units
        self.floors = []  # per feature, the log of what each density is raised by, in kernel peaks
        for column in X.T:
            finite = np.isfinite(column)
            unit = column[finite].std() if np.ptp(column[finite]) else 1.0
            own = [column[finite & (y == c)] for c in range(len(self.prior))]
            width = 1.06 * column[finite].std() / unit * finite.sum() ** -0.2 if bandwidth == "auto" else bandwidth
            self.floors.append(np.log(len(own) / finite.sum()) if bandwidth == "auto" else -np.inf)
            self.kernels.append(
                [(v, unit * self.width(v, unit, width)) for v in (v if len(v) else column[finite] for v in own)]
            )

    @staticmethod
    def width(values, unit, bandwidth):
        rules = {"john-langley": len(values) ** -0.5, "silverman": 1.06 * values.std() / unit * len(values) ** -0.2}
        return max(rules.get(bandwidth, bandwidth), 1e-3)

    def predict_proba(self, rows):
        scores = np.tile(np.log(self.prior), (len(rows), 1))
        for r, j in zip(*np.nonzero(np.isfinite(rows)), strict=True):
            means = [logsumexp(-(((rows[r, j] - v) / h) ** 2) / 2) - np.log(len(v)) for v, h in self.kernels[j]]
            terms = np.logaddexp(means, self.floors[j]) - np.log([h for _, h in self.kernels[j]])
            scores[r] += terms - terms.max()
        return softmax(scores, axis=1)

    def near_every_class(self, rows):
        return np.array(
            [
                all(abs(v - x).min() <= 5 * h for x, own in zip(row, self.kernels, strict=True) for v, h in own)
                for row in rows
            ]
        )


FEATURES = {
    "skewed": lambda rng, y: rng.exponential(1 + y / 4),
    "multimodal": lambda rng, y: rng.normal(rng.choice([-20, 0, 3], len(y)) + y / 3),
    "heavy-tailed": lambda rng, y: rng.standard_t(2.5, len(y)) + y / 2,
    "cauchy": lambda rng, y: rng.standard_cauchy(len(y)) * (1 + y),
    "integers": lambda rng, y: rng.poisson(3 + y).astype(float),
    "constant": lambda rng, y: np.full(len(y), 0.1),
    "offset": lambda rng, y: 1e9 + rng.normal(y / 2),
}


@pytest.mark.parametrize("bandwidth", ["auto", "john-langley", "silverman", 0.05])
@pytest.mark.parametrize("n_rows", [20, 500, 20_000])
@pytest.mark.parametrize("feature", FEATURES)
def test_an_exact_sample_is_right_everywhere(feature, n_rows, bandwidth):
    rng = np.random.default_rng(n_rows)
    y = np.append(rng.integers(0, 2, n_rows - 1), 2)  # the last class has one row
    x = FEATURES[feature](rng, y)
    spread = x.std() or 1
    far = x.mean() + spread * np.array([-1e4, -50, 50, 1e4])
    queries = np.concatenate(
        (x[-30:], rng.normal(x[:20], spread / 50), np.linspace(x.min() - spread, x.max() + spread, 60), far)
    )
    for rows in (slice(None), slice(-1)):  # with and without that class, whose wide kernel can hide the others
        actual = FlexibleNaiveBayes(bandwidth).fit(x[rows, None], y[rows]).predict_proba(queries[:, None])
        np.testing.assert_allclose(
            actual, BruteForce(x[rows, None], y[rows], bandwidth).predict_proba(queries[:, None]), atol=1e-4
        )


@pytest.mark.parametrize(
    ("feature", "n_rows", "bandwidth"),
    [
        *((feature, 2_000_000, "john-langley") for feature in FEATURES),
        ("skewed", 300_000, "silverman"),
        ("multimodal", 300_000, 0.002),
    ],
)
def test_a_bounded_sample_is_right_near_the_data(feature, n_rows, bandwidth):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, n_rows)
    x = FEATURES[feature](rng, y)[:, None]
    model, brute = FlexibleNaiveBayes(bandwidth).fit(x, y), BruteForce(x, y, bandwidth)
    width = min(h for _, h in brute.kernels[0])
    tails = np.quantile(x, [1e-5, 1e-4, 1e-3, 0.999, 0.9999, 0.99999])
    queries = np.concatenate((x[:10, 0], tails, tails + 2 * width, x.min() - width * np.array([1, 3, 4.9])))[:, None]
    queries = queries[brute.near_every_class(queries)]
    assert len(queries) >= 10
    np.testing.assert_allclose(model.predict_proba(queries), brute.predict_proba(queries), atol=1e-3)
    np.testing.assert_allclose(model.predict_proba([[-1e308], [x.max() * 3], [1e308]]).sum(axis=1), 1)
    assert model.table_size_ < 2 * 65_536 * 40 + 100


def several_features(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, n_rows)
    X = np.column_stack([make(rng, y) for make in FEATURES.values()])
    X[rng.random(X.shape) < 0.1] = np.nan
    X[rng.random(X.shape) < 0.02] = np.inf
    return X, y


def test_missing_and_infinite_values_and_a_class_without_values():
    (X, y), (queries, _) = several_features(900), several_features(100, seed=1)
    X[y == 1, 0] = np.nan
    model, brute = (
        FlexibleNaiveBayes("john-langley", handle_unknown="error").fit(X, y),
        BruteForce(X, y, "john-langley"),
    )
    np.testing.assert_allclose(model.predict_proba(queries), brute.predict_proba(queries), atol=1e-4)
    np.testing.assert_allclose(model.class_prior_, brute.prior)
    n_values = np.array([np.isfinite(X[y == c]).sum(axis=0) for c in range(3)])
    np.testing.assert_allclose(model.bandwidth_, np.where(n_values, n_values, n_values.sum(axis=0)) ** -0.5)


@pytest.mark.parametrize("scale", [1e-200, -3.7, 1e200])
def test_rescaling_changes_nothing(scale):
    X, y = several_features(300_000)
    X = X[:, :5]
    expected = FlexibleNaiveBayes().fit(X, y).predict_proba(X[:500])
    np.testing.assert_allclose(
        FlexibleNaiveBayes().fit(X * scale, y).predict_proba(X[:500] * scale), expected, atol=1e-3
    )


def test_categorical_columns_take_naive_bayes_factors():
    table = discrete_table().to_pandas()
    y, size = np.unique(table.pop("label"), return_inverse=True)[1], table[["size"]].to_numpy()
    model, brute = FlexibleNaiveBayes(class_prior=[0.2, 0.3, 0.5]).fit(table, y), BruteForce(size, y)
    counted = NaiveBayesClassifier(class_prior=[0.2, 0.3, 0.5]).fit(table.drop(columns="size"), y)
    expected = counted.predict_proba(table) * brute.predict_proba(size) / brute.prior
    np.testing.assert_allclose(model.predict_proba(table), expected / expected.sum(axis=1, keepdims=True), atol=1e-4)
    assert np.isnan(model.bandwidth_).all(axis=0).tolist() == [True, False, True, True]
    assert (model.n_categories_.tolist(), model.cuts_) == ([5, 0, 3, 11], {})


@pytest.mark.parametrize("max_table_size", ["512MB", "1MB"])
def test_a_bounded_sample_is_the_same_for_any_partitioning(engine, max_table_size):
    X, y = several_features(300_000)
    table = pa.table({"a": X[:, 0], "b": X[:, 6], "label": y})
    expected = FlexibleNaiveBayes(max_table_size=max_table_size).fit(table, "label")
    model = engine.fit(FlexibleNaiveBayes(max_table_size=max_table_size), cut_up(table.sort_by("a"), 1, 2, 3, 200_000))
    np.testing.assert_allclose(
        model.predict_proba(table[:2000]), expected.predict_proba(table[:2000]), rtol=0, atol=1e-9
    )
    assert model.table_size_ == expected.table_size_ <= {"512MB": 16e6, "1MB": 1e6}[max_table_size]
    assert model.coarsened_features_ == (["a", "b"] if max_table_size == "1MB" else [])


@pytest.mark.parametrize(("table", "passes"), [(mixed_table().drop("shop"), 1), (mixed_table(), 2)])
def test_one_pass_unless_a_column_is_pooled(table, passes):
    reads = Counter()
    FlexibleNaiveBayes().fit(counted(table, reads), "label")
    assert reads == {0: passes, 1: passes}


@pytest.mark.parametrize(
    "parameters",
    [{"bandwidth": v} for v in (0, -1, np.nan, np.inf, "scott", None, True)] + [{"min_bandwidth": 0}],
    ids=str,
)
def test_a_bad_bandwidth_changes_nothing(parameters):
    frame = pd.DataFrame({"x": [0.0, 1.0], "label": [0, 1]})
    model = FlexibleNaiveBayes().fit(frame, "label")
    with pytest.raises(ValueError, match="bandwidth must be"):
        model.set_params(**parameters).fit(frame[:1], "label")
    assert model.set_params(**FlexibleNaiveBayes().get_params()).predict(frame).tolist() == [0, 1]


@pytest.mark.parametrize("scale", [1e-310, 1.7e308])
def test_columns_at_the_ends_of_the_range_of_floats(scale):
    y = np.arange(200) % 2
    x = np.where(np.arange(200) % 20 == 0, -1, 0.7 + 0.2 * y + np.random.default_rng(0).random(200) / 10)[:, None]
    chances = FlexibleNaiveBayes().fit(x * scale, y).predict_proba(x * scale)
    if scale > 1:
        np.testing.assert_allclose(chances, FlexibleNaiveBayes().fit(x, y).predict_proba(x), atol=1e-6)
    else:  # no kernel is narrower than the smallest normal float, beside which these values are all alike
        np.testing.assert_allclose(chances, 0.5, atol=1e-3)


def test_recurring_values_score_as_their_neighbours_do():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 3000)
    X = np.column_stack((rng.poisson(20 + 3 * y), rng.normal(y), rng.integers(0, 2, 3000) * (y > 0), y % 2 * 0.25))
    model, queries = FlexibleNaiveBayes(bandwidth=0.3).fit(X, y), X[:500].copy()
    assert [len(own.recurring) > 0 for own in model.model_.densities.values()] == [True, False, True, True]
    queries[::5] += 0.5
    queries[1::7, 0], queries[2::9, 2] = np.nan, np.inf
    original = queries.copy()
    for method in (model.predict_proba, model.explain):
        np.testing.assert_allclose(method(queries), method(queries + 1e-11), atol=1e-7)
    np.testing.assert_array_equal(queries, original)
