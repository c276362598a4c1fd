"""How columns are cut, pooled and shrunk."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import KBinsDiscretizer

from distbayes import AODEClassifier, KDBClassifier, NaiveBayesClassifier
from distbayes.core.data.text import as_dictionary
from distbayes.core.encoding.encoders import Categories, Intervals, encode
from distbayes.core.profiling.histogram import EXACT_CELLS, Histogram
from distbayes.estimators.inputs import dataset_of, source_of

from ..helpers import assert_same_model, contents, cut_up, mixed_table
from ..reference import mdl_cuts


def cuts_of(x, y=None, **parameters):
    y = np.arange(len(x)) % 2 if y is None else y
    return NaiveBayesClassifier(**parameters).fit(np.reshape(x, (-1, 1)), y).cuts_["x0"]


@given(st.integers(40, 16_384), st.integers(2, 30))
def test_quantile_bins_equal_scikit_learns(n_rows, n_bins):
    for x in (np.random.default_rng(n_rows).normal(size=n) for n in (n_rows, n_rows // n_bins * n_bins + n_bins)):
        x = x[:16_384] if len(x) >= 2 * n_bins else np.concatenate((x, x + 9))
        theirs = KBinsDiscretizer(n_bins, strategy="quantile", quantile_method="averaged_inverted_cdf", subsample=None)
        edges, model = theirs.fit(x[:, None]).bin_edges_[0][1:-1], NaiveBayesClassifier(n_bins=n_bins)
        cuts = model.fit(x[:, None], np.arange(len(x)) % 2).model_.counts.encoding.encoders[0].cuts
        np.testing.assert_array_equal(cuts.searchsorted(x, "right"), edges.searchsorted(x, "right"))


@pytest.mark.parametrize(
    ("x", "cuts"),
    [
        ([0] * 90 + [1] * 10, [0.5]),
        ([0] * 10 + [1] * 90, [0.5]),
        ([1] * 10 + [2] * 80 + [4] * 10, [1.5, 3]),
        ([3] * 9, []),
    ],
)
def test_a_value_that_fills_several_quantiles_gets_its_own_bin(x, cuts):
    assert cuts_of(x, n_bins=4).tolist() == cuts


@pytest.mark.parametrize("seed", range(4))
def test_mdl_cuts_equal_the_plain_recursion(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 4, 500)
    x = rng.normal(y, 0.4).round(2)
    expected = mdl_cuts(x, y)
    assert len(expected) >= 3
    np.testing.assert_allclose(cuts_of(x, y), expected)


def test_quartiles_join_few_mdl_cuts():
    x = np.arange(1000)
    assert cuts_of(x, x >= 100).tolist() == [99.5, 249.5, 499.5, 749.5]
    assert cuts_of(x, x >= 500).tolist() == [249.5, 499.5, 749.5]


def test_mdl_keeps_the_most_informative_cuts():
    sizes = [400] * 40 + [30] * 60
    y = np.repeat(np.arange(100), sizes)
    cuts = cuts_of(y + 0.5, y)
    assert len(cuts) == 63
    assert set(range(1, 41)) <= set(cuts)


@pytest.mark.parametrize(("values", "categorical"), [(range(16), True), (range(17), False), ([0, 0.5], False)])
def test_few_whole_numbers_are_categories(values, categorical):
    model = NaiveBayesClassifier().fit(np.array([*values] * 2, float)[:, None], [0, 1] * len(values))
    assert ("x0" in model.categories_) == categorical


N = 200_000
DISTRIBUTIONS = {
    "normal": lambda rng: rng.normal(size=N),
    "cauchy": lambda rng: rng.standard_cauchy(N),
    "offset": lambda rng: 1e9 + rng.lognormal(0, 3, N),
    "two scales": lambda rng: rng.normal(size=N) + 1e6 * (rng.random(N) < 0.5),
    "burst": lambda rng: np.where(
        rng.random(N) < 0.5, rng.integers(10**15, 2 * 10**15, N), 15 * 10**14 + rng.integers(0, 10**6, N)
    ),
    "all magnitudes": lambda rng: 10.0 ** rng.uniform(-300, 300, N),
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_cuts_of_many_values_are_close_in_rank_and_independent_of_order(engine, name):
    x = DISTRIBUTIONS[name](np.random.default_rng(0))
    cuts = cuts_of(x, n_bins=20)
    np.testing.assert_allclose(np.searchsorted(np.sort(x), cuts) / N, np.arange(1, 20) / 20, atol=0.005)
    parts = cut_up(pa.table({"x": np.sort(x), "label": np.arange(N) % 2}), 10, 30_000, 170_000)
    np.testing.assert_array_equal(engine.fit(NaiveBayesClassifier(n_bins=20), parts).cuts_["x"], cuts)


@pytest.mark.parametrize("tie", [0.0, 9.99])
def test_a_heavy_tie_among_many_values_gets_its_own_bin(tie):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(N) < 0.6, tie, rng.normal(tie, 3, N))
    bins = np.searchsorted(cuts_of(x, n_bins=10), x, side="right")
    assert (x[bins == bins[np.argmax(x == tie)]] == tie).mean() > 0.999


def test_pooling_keeps_the_most_frequent_values_with_ties_by_value():
    frame = pd.DataFrame({"x": [*"dddcbbaae", None]})
    model = NaiveBayesClassifier(max_categories=2).fit(frame, [0] * 9 + [1])
    assert (model.categories_["x"].tolist(), model.pooled_features_, model.n_categories_[0]) == (["a", "d"], ["x"], 5)
    pooled, newcomer = model.predict_proba(pd.DataFrame({"x": ["b", "new"]}))
    assert pooled.tolist() == newcomer.tolist()


@pytest.mark.parametrize("as_text", [True, False])
def test_a_huge_vocabulary_keeps_its_heavy_values_in_any_order(engine, as_text):
    ids = np.concatenate((np.arange(100, N), np.repeat([1, 2, 3, 4], [5000, 14, 13, 12])))  # 1/16,384 is 12.5 rows
    for order in (np.arange(len(ids)), np.random.default_rng(0).permutation(len(ids))):
        column = pa.array(ids[order]).cast(pa.string() if as_text else pa.int64())
        parts = cut_up(pa.table({"x": column, "label": ids[order] % 2}), 50_000, 150_000)
        model = engine.fit(NaiveBayesClassifier(categorical_features=["x"]), parts)
        assert [int(value) for value in model.categories_["x"]] == [1, 2, 3]
        assert model.model_.counts.tables.counts.sum(axis=1).tolist() == [5000, 14, 13, N - 100 + 12]


def test_a_lifted_cap_keeps_every_value():
    table = pa.table({"x": pa.array(np.arange(70_000)).cast(pa.string()), "label": np.arange(70_000) % 2})
    model = NaiveBayesClassifier(max_categories=None).fit(table, "label")
    assert (model.n_categories_[0], model.score(table, "label")) == (70_001, 1)


@pytest.mark.parametrize("classifier", [AODEClassifier, KDBClassifier])
def test_auto_settings_shrink_to_the_budget(engine, classifier):
    rng = np.random.default_rng(0)
    table = pa.table(
        {name: rng.integers(0, n, 30_000).astype(str) for name, n in {"a": 90, "b": 90, "c": 3, "label": 2}.items()}
    )
    model = engine.fit(classifier(max_table_size="40kB"), cut_up(table, 100, 20_000))
    assert model.coarsened_features_ == model.pooled_features_ == ["a", "b"]
    assert 10_000 < model.table_size_ <= 40_000
    assert_same_model(model, classifier(max_table_size="40kB").fit(table, "label"), table)


@given(
    st.lists(st.none() | st.text(max_size=30) | st.from_regex(r"same at the [ab]{1,2} start and end", fullmatch=True))
)
def test_text_survives_dictionary_encoding(values):
    encoded = as_dictionary(pa.array(["before", *values, *values])[1:])
    assert encoded.to_pylist() == values * 2
    assert len(set(encoded.dictionary.to_pylist())) == len(encoded.dictionary)


@pytest.mark.parametrize("n_edges", [1, 7, 8, 9, 48, 49, 300])
def test_number_kernels_equal_searchsorted(n_edges):
    edges, values = np.arange(n_edges) * 2, np.arange(-3, 1500) / 2
    codes = np.empty(len(values), np.uint16)
    encode(Intervals(edges.astype(float)), pa.array(values), codes)
    np.testing.assert_array_equal(codes, np.searchsorted(edges, values, side="right"))
    encode(Categories(edges), pa.array(values), codes)
    np.testing.assert_array_equal(codes, np.where(np.isin(values, edges), values // 2, n_edges))


@pytest.mark.parametrize("n_values", [3, 4096, 4097, 65_536, 65_537])
@pytest.mark.parametrize("pattern", ["{}", "nine-or-more-{}", "the same start, {}, and the same end"])
def test_strings_that_differ_in_one_place_stay_apart(pattern, n_values):
    distinct = [*map(pattern.format, range(n_values - 3)), "", "\0", "\0\0"]
    values = np.random.default_rng(0).permutation(np.array(distinct * 3, object)).tolist()
    encoded = as_dictionary(pa.array(values))
    assert (encoded.to_pylist(), len(encoded.dictionary.unique())) == (values, n_values)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [3, 120])
def test_naive_bayes_counts_from_its_profile_what_a_second_pass_would(engine, weighted, n_classes):
    table, rows = mixed_table(12_000), np.arange(12_000)
    table = table.drop("label").append_column("label", [rows * 7 % n_classes]).append_column("w", [1 + rows % 3 / 2])
    table = table.append_column("small", pa.array(rows % 50 - 9, mask=rows % 11 == 0))
    model = engine.fit(NaiveBayesClassifier(), cut_up(table, 2, 5000), weight="w" if weighted else None)
    counts = model.model_.counts
    data = dataset_of(source_of(table, None), "label", "w" if weighted else None, "test")
    recounted = data.aggregate(model.model_.counting())
    assert (contents(recounted), recounted.tables.wide_type) == (contents(counts), counts.tables.wide_type)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_guests", [0, 3000])
def test_naive_bayes_pools_identifiers_from_its_profile_as_a_further_pass_would(engine, weighted, n_guests):
    rng = np.random.default_rng(0)
    ids = rng.permutation(np.append(np.arange(3, 40_003), rng.integers(0, 3, n_guests)))
    labels = np.where(ids == 1, 0, rng.choice(3, len(ids), p=[0.9, 0.0995, 0.0005]))
    names = pa.array(np.char.add("user ", ids.astype(str)), mask=ids % 17 == 5)
    table = pa.table({"name": names, "number": ids, "label": labels, "w": rng.random(len(ids)) + 0.5})
    table, weight = table if weighted else table.drop("w"), "w" if weighted else None
    model = engine.fit(NaiveBayesClassifier(categorical_features=["number"]), cut_up(table, 2, 25_000), weight=weight)
    counts = model.model_.counts
    recounted = dataset_of(source_of(table, None), "label", weight, "test").aggregate(model.model_.counting())
    assert [len(encoder.values) for encoder in counts.encoding.encoders] == [3 if n_guests else 0] * 2
    np.testing.assert_allclose(counts.tables.counts, recounted.tables.counts, rtol=1e-12)


@pytest.mark.parametrize("seed", range(40))
def test_numbers_get_the_same_intervals_from_a_guide_as_from_a_search(seed):
    rng = np.random.default_rng(seed)
    draws = (
        rng.choice([-1, 1])
        * 10.0 ** rng.integers(-200, 200)
        * rng.lognormal(0, seed % 3 + 0.1, 4000) ** (seed % 2 or -1)
    )
    cuts = np.quantile(draws - np.median(draws) * (seed % 5), np.linspace(0.2, 0.8, 8 + seed))
    extremes = [-np.inf, np.inf, 0.0, -0.0, np.finfo(float).min, np.finfo(float).max, np.nan, -np.nan]
    values = np.concatenate((draws, -draws, cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf), extremes))
    encoder, codes = Intervals(cuts, missing=True), np.empty(len(values), np.uint16)
    encode(encoder, pa.array(values), codes)
    assert encoder.guide
    np.testing.assert_array_equal(codes, np.where(np.isnan(values), len(cuts) + 1, cuts.searchsorted(values, "right")))


@pytest.mark.parametrize("ends", [(-1e308, 1e308), (-1e18, 1e18), (-1.0, 9 + 1e-12), (-1.7e308, -1e-300)])
def test_cuts_that_are_crowded_or_extreme_still_give_the_right_intervals(ends):
    cuts = np.sort([*ends, *range(10)])
    values = np.resize(np.concatenate((cuts, np.nextafter(cuts, -np.inf), [-np.inf, np.inf])), 5000)
    encode(Intervals(cuts), pa.array(values), codes := np.empty(len(values), np.uint16))
    np.testing.assert_array_equal(codes, cuts.searchsorted(values, "right"))


@given(st.lists(st.integers(-300, 300), min_size=1, max_size=70, unique=True), st.booleans(), st.booleans())
def test_integers_get_the_same_codes_from_a_table_as_from_a_search(edges, are_cuts, pooled):
    edges = np.sort(edges)
    encoder = Intervals(edges / 2, missing=True) if are_cuts else Categories(edges, pooled, missing=True)
    values = np.append(np.arange(5000) % 700 - 350, [-(2**63), 2**63 - 1])
    by_table, by_search = np.empty((2, len(values)), np.uint16)
    encode(encoder, pa.array(values, mask=values == 7), by_table)
    encode(encoder, pa.array(values.astype(float), mask=values == 7), by_search)
    np.testing.assert_array_equal(by_table, by_search)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("outliers", [[], [90, -40], [2**63 - 1, -(2**63), 10**6]])
def test_a_histogram_of_integers_holds_those_that_its_sample_missed(outliers, weighted):
    rng, histogram = np.random.default_rng(0), Histogram(n_classes=3, cells=EXACT_CELLS, dtype=np.dtype(np.int64))
    values, labels = rng.integers(0, 20, 30_000), rng.integers(0, 3, 30_000).astype(np.uint16)
    weights, is_missing = rng.integers(1, 9, 30_000) / 4 if weighted else None, np.arange(30_000) % 7 == 0
    values[15_002 : 15_002 + len(outliers)] = outliers
    for rows in slice(15_000), slice(15_000, None):
        histogram.add(pa.array(values[rows], mask=is_missing[rows]), labels[rows], weights[rows] if weighted else None)
    distinct, places = np.unique(values[~is_missing], return_inverse=True)
    expected, order = np.zeros((len(distinct), 3)), np.argsort(histogram.values)
    np.add.at(expected, (places, labels[~is_missing]), weights[~is_missing] if weighted else 1)
    np.testing.assert_array_equal(histogram.values[order], distinct)
    np.testing.assert_array_equal(histogram.counts[order], expected)
