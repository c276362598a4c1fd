"""What is served means what it meant in training, or is refused or warned of by name."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distbayes import AODEClassifier, FlexibleNaiveBayes, KDBClassifier, NaiveBayesClassifier

from .helpers import assert_same_model, every_classifier

RATES = np.array([0.1, 0.2, 0.35, 0.7, 0.9])
TIMES = {
    "dates or time stamps": pa.array(np.arange(60) * 10**9, pa.timestamp("ms")),
    "durations": pa.array(np.arange(60) * 10**9, pa.duration("ms")),
    "times of day": pa.array(np.arange(60) * 10**9, pa.time64("us")),
    "numbers": pa.array(np.arange(60) * 10**9),
}
LATE = np.arange(60) >= 30


@pytest.mark.parametrize("widths", [("f8", "f4"), ("f4", "f8")], ids=str)
@pytest.mark.parametrize("settings", [{}, {"n_bins": 5}, {"n_bins": None}, {"categorical_features": [0]}], ids=str)
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_a_float_is_the_same_in_either_width(widths, settings, container):
    X, y = np.tile(RATES, 50)[:, None], np.tile(np.arange(5), 50)
    model = NaiveBayesClassifier(**settings).fit(container(X.astype(widths[0])), y)
    assert model.score(served := container(X.astype(widths[1])), y) == 1
    assert model.partial_fit(served, y).n_categories_.tolist() == [6]


@pytest.mark.parametrize("max_categories", ["auto", 3])
def test_partitions_of_different_widths_share_their_categories(engine, max_categories):
    parts = [pa.table({"rate": RATES.astype(width), "label": [0, 1, 0, 1, 1]}) for width in ("f4", "f8")]
    model = engine.fit(NaiveBayesClassifier(categorical_features=["rate"], max_categories=max_categories), parts)
    assert model.categories_["rate"].tolist() == [0.1, 0.2, 0.35, 0.7, 0.9][: 3 if max_categories == 3 else 5]


def test_close_fractions_stay_apart_and_any_fraction_is_served_as_float32():
    X, y = np.tile([1234567.1, 1234567.15, 48.858371, 48.858372, 1 / 3], 9)[:, None], np.tile(np.arange(5), 9)
    for step in (1, -1):
        model = NaiveBayesClassifier(n_bins=None).fit(X[::step], y[::step])
        assert (model.score(X, y), model.predict(np.float32([[1 / 3]]))[0]) == (1, 4)


@given(st.lists(st.integers(-(10**5), 10**5), min_size=3, max_size=20, unique=True), st.sampled_from(["auto", 4]))
def test_no_cut_lies_on_a_value_or_parts_a_number_from_its_float32(thousandths, n_bins):
    values = np.array([*thousandths, 1.5]) / 1000
    model = NaiveBayesClassifier(n_bins=n_bins).fit(values[:, None], np.arange(len(values)) % 2)
    cuts = model.model_.counts.encoding.encoders[0].cuts
    near = np.concatenate([cuts, np.nextafter(cuts, -np.inf), cuts.round(4), values])
    assert not np.isin(cuts, values).any()
    np.testing.assert_array_equal(cuts.searchsorted(near, "right"), cuts.searchsorted(near.astype("f4"), "right"))


@every_classifier
@pytest.mark.parametrize("method", ["predict", "explain", "evaluate", "partial_fit"])
def test_every_method_refuses_another_kind_of_value(classifier, method):
    for fitted, column in TIMES.items():
        model = classifier().fit(pa.table({"seen": column, "late": LATE}), "late")
        for served in TIMES.keys() - {fitted}:
            with pytest.raises(ValueError, match=f"'seen': it held {fitted} in the rows fitted, but holds {served}"):
                getattr(model, method)(pa.table({"seen": TIMES[served], "late": LATE}))


@pytest.mark.spark_too
def test_every_engine_refuses_numbers_for_times(engine):
    model = NaiveBayesClassifier().fit(pa.table({"seen": TIMES["dates or time stamps"], "late": LATE}), "late")
    with pytest.raises(ValueError, match="'seen': it held dates"):
        model.score(engine.load([pa.table({"seen": TIMES["numbers"], "late": LATE})]))


@pytest.mark.parametrize("classifier", [KDBClassifier, FlexibleNaiveBayes])
def test_naive_times_are_read_in_the_zone_that_was_fitted(classifier):
    naive = pd.DataFrame({"seen": pd.date_range("2024-03-01", periods=240, freq="6min")})
    zoned, y = naive.apply(lambda times: times.dt.tz_localize("America/Los_Angeles")), naive["seen"].dt.hour >= 12
    model, twice = classifier().fit(zoned, y), classifier().fit(zoned, y).partial_fit(zoned, y)
    np.testing.assert_array_equal(model.predict_proba(naive), model.predict_proba(zoned))
    assert model.score(naive, y) > 0.95
    assert_same_model(model.partial_fit(naive, y), twice, zoned)


def test_a_matrix_holds_no_times_but_any_column_may_be_all_missing():
    model = NaiveBayesClassifier().fit(pa.table({"seen": TIMES["durations"]}), LATE)
    with pytest.raises(ValueError, match="'seen': it held durations"):
        model.predict(np.zeros((1, 1)))
    np.testing.assert_allclose(model.predict_proba(pd.DataFrame({"seen": [np.nan]})), 0.5)


def test_a_column_that_was_all_missing_may_turn_out_to_hold_times():
    times = pa.table({"seen": TIMES["durations"].take(LATE * 1)})
    model = NaiveBayesClassifier().fit(pd.DataFrame({"seen": [np.nan] * 60}), LATE).partial_fit(times, LATE)
    assert model.score(times, LATE) == 1
    with pytest.raises(ValueError, match="'seen': it held durations"):
        model.predict(pd.DataFrame({"seen": [1]}))


@pytest.mark.parametrize("names", [[101, 205, 307], [0, 1, 2], [2, 0, 1], [0.5, 1.5, 2.5], [("a", 1), ("a", 2), "b"]])
def test_columns_are_matched_by_names_of_any_type(names):
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (200, 3)), columns=names)
    model = NaiveBayesClassifier().fit(X, y := X.iloc[:, 0] > 0)
    for order in ([2, 1, 0], [1, 2, 0]):
        assert model.score(X.iloc[:, order], y) == 1
    assert model.score(X.to_numpy(), y) == model.score(X.iloc[:, ::-1].assign(y=y, extra=0), "y") == 1


def test_labels_with_the_same_index_in_another_order_are_warned_of():
    X = pd.DataFrame({"age": [30, 20, 40]})
    with pytest.warns(UserWarning, match="same index in different orders"):
        NaiveBayesClassifier().fit(X.sort_values("age"), X["age"] > 25)
    with warnings.catch_warnings(action="error"):
        NaiveBayesClassifier().fit(X, (X["age"] > 25).set_axis([7, 8, 9]))


def customers():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.5
    shop = np.where(rng.random(2000) < 0.85, y + 2 * rng.integers(0, 5, 2000), rng.integers(0, 10**6, 2000))
    columns = {"plan": np.where(y, "plus", "basic"), "age": np.where(rng.random(2000) < 0.1, np.nan, rng.normal(y * 3))}
    return pd.DataFrame(columns | {"shop": shop.astype(str), "noise": rng.choice(["a", "b"], 2000)}), y


@every_classifier
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"plan": "PLUS"}, "'plan' holds almost only values .* such as 'PLUS'"),
        ({"shop": "new"}, "'shop' holds almost only values .* such as 'new'"),
        ({"age": np.nan}, "'age' is almost wholly missing"),
    ],
    ids=["unseen", "pooled", "missing"],
)
def test_a_useful_column_of_unknown_values_is_warned_of_once(classifier, change, message):
    X, y = customers()
    model = classifier().fit(X, y)
    with warnings.catch_warnings(action="error"):
        model.predict(X), model.predict(X.assign(noise="c")), model.predict(X.assign(**change)[:20])
    with pytest.warns(UserWarning, match=message) as caught:
        model.predict(X.assign(**change)), model.predict(X.assign(**change))
    assert len(caught) == 1


@every_classifier
@pytest.mark.parametrize("n_rows", [200, 3000, 20_000])
def test_a_column_of_identifiers_changes_nothing(classifier, n_rows):
    rng = np.random.default_rng(0)
    y = rng.random(n_rows) < 0.05
    X = pd.DataFrame({"a": rng.normal(size=n_rows) + 2 * y, "b": rng.integers(0, 3, n_rows) + y})
    X["c"] = X["a"] + X["b"] + rng.normal(size=n_rows)
    tickets = pd.DataFrame({"ticket": [f"t{row // (1 + (n_rows == 3000))}" for row in range(n_rows)]})
    with pytest.warns(UserWarning, match="values of 'ticket' are too rare.*exclude identifiers"):
        model = classifier().fit(tickets.join(X), y)
    expected = classifier().fit(X, y).predict_proba(X)
    for served in (tickets, "new " + tickets):
        np.testing.assert_allclose(model.predict_proba(served.join(X)), expected, atol=1e-9)


@pytest.mark.parametrize("n_rows", [200, 5000, 20_000])
def test_identifiers_change_nothing_under_heavy_weights(n_rows):
    rng = np.random.default_rng(0)
    y = rng.random(n_rows) < 0.03
    X = pd.DataFrame({"a": rng.normal(size=n_rows) + 2 * y, "ticket": [f"t{row}" for row in range(n_rows)]})
    with pytest.warns(UserWarning, match="'ticket' are too rare"):
        model = AODEClassifier().fit(X, y, weights := np.where(y, 30, 1))
    expected = AODEClassifier().fit(X[["a"]], y, weights).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-9)


def test_a_common_value_among_identifiers_keeps_its_category():
    users = [f"user {row}" if row % 10 else "guest" for row in range(5000)]
    with pytest.warns(UserWarning, match="'user' are too rare"):
        model = KDBClassifier().fit(pa.table({"user": users}), np.arange(5000) % 10 == 0)
    assert model.categories_["user"].tolist() == ["guest"]


@every_classifier
@pytest.mark.parametrize("scale", [2.0**-11, 2.0**-300])
def test_weights_whose_mean_is_below_one_are_relative(classifier, scale):
    X, y = customers()
    weights = np.tile([0.5, 1.5], 1000)
    expected, model = (classifier().fit(X, y, own) for own in (weights, weights * scale))
    np.testing.assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-9)


def test_relative_weights_hold_through_updates():
    X, y = customers()
    X, small = X[["plan", "noise"]], np.full(1000, 2.0**-10)
    model = AODEClassifier(min_count=600).fit(X[:1000], y[:1000], small).partial_fit(X[1000:], y[1000:], None, small)
    np.testing.assert_allclose(model.predict_proba(X), AODEClassifier(min_count=600).fit(X, y).predict_proba(X))


@pytest.mark.spark_too
def test_exclude(engine):
    X, y = customers()
    table = pa.Table.from_pandas(X[["plan", "noise"]].assign(label=y))
    model = engine.fit(AODEClassifier(exclude=["plan"]), [table])
    assert_same_model(model, AODEClassifier().fit(table.drop("plan"), "label"), table)
    with pytest.raises(ValueError, match=r"excluded column 'plna' is not in the data.*'plan'"):
        engine.fit(AODEClassifier(exclude=["plna"]), [table])


def test_kdb_without_parents_claims_no_dependencies():
    with pytest.raises(AttributeError, match="k=0"):
        _ = KDBClassifier(0).fit([[0, 0], [1, 1]], [0, 1]).dependencies_
