"""Raw columns, as they really come, on every engine."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest

from distbayes import A2DEClassifier, AODEClassifier, FlexibleNaiveBayes, KDBClassifier, NaiveBayesClassifier, compare
from distbayes.core.data.batch import feature_batches

from .helpers import (
    COUNT_BASED,
    assert_same_model,
    cut_up,
    discrete_table,
    every_classifier,
    every_count_based,
    mixed_table,
)


def fit_column(engine, *parts, **parameters):
    tables = [{"x": part, "label": np.arange(len(part)) % 2} for part in parts]
    return engine.fit(NaiveBayesClassifier(**parameters), tables)


@every_count_based
@pytest.mark.spark_too
def test_an_unseen_value_leaves_the_prior(engine, classifier):
    model = engine.fit(classifier(), [{"x": ["red", "red", "red", "blue"], "label": list("AAAB")}])
    np.testing.assert_allclose(engine.predict_proba(model, [{"x": ["green", None]}]), [[4 / 6, 2 / 6]] * 2)


@pytest.mark.spark_too
def test_dictionaries_count_by_value(engine):
    parts = [pa.DictionaryArray.from_arrays([0, 1, 0], values) for values in (["a", "b"], ["b", "a"], ["a", "b", "z"])]
    model = fit_column(engine, *parts)
    assert model.categories_["x"].tolist() == ["a", "b"]
    assert model.model_.counts.tables.counts.tolist() == [[4, 1], [2, 2]]


@pytest.mark.spark_too
def test_only_null_text_is_missing(engine):
    model = fit_column(engine, ["a", None, "", "nan", "None", "é\0", "é"])
    assert model.categories_["x"].tolist() == ["", "None", "a", "nan", "é", "é\0"]
    assert model.n_categories_.tolist() == [8]


@pytest.mark.spark_too
def test_nan_is_null_and_infinities_lie_in_the_outer_bins(engine):
    model = fit_column(engine, [np.nan, None, np.inf, -np.inf, 0.5, 1.5, 2.5, 3.5], n_bins=2)
    assert model.cuts_["x"].tolist() == [2.0]
    assert model.model_.counts.tables.counts.sum(axis=1).tolist() == [3, 3, 2]


@pytest.mark.spark_too
def test_numbers_count_by_value(engine):
    model = fit_column(engine, pa.array([7, 0], pa.int32()), [7, None, 8], [7.0, -0.0], [None, None])
    assert model.categories_["x"].tolist() == [0, 7, 8]
    assert model.model_.counts.tables.counts.sum(axis=1).tolist() == [2, 3, 1, 3]


@pytest.mark.parametrize(
    "values", [[2**62, 2**62 + 1], [-(2**63), 2**63 - 1], np.array([2**64 - 2, 2**64 - 1], np.uint64)]
)
@pytest.mark.parametrize("beside_floats", [False, True])
def test_large_integers_stay_apart(engine, values, beside_floats):
    table = {"x": values, "label": [0, 1]} | ({"z": [0.5, 0.5]} if beside_floats else {})
    assert engine.predict(engine.fit(NaiveBayesClassifier(), [table]), [table]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([date(1970, 1, 2), date(9999, 1, 1)], [86_400_000_000, 253_370_764_800_000_000]),
        (pa.array([1000, 2000], pa.timestamp("ns")), [1, 2]),
        (pa.array([1, 2], pa.timestamp("s", "America/New_York")), [10**6, 2 * 10**6]),
        ([time(0, 0, 1), time(0, 1)], [10**6, 60 * 10**6]),
        ([timedelta(seconds=-1), timedelta(0)], [-(10**6), 0]),
        ([Decimal("0.30"), Decimal("1234.57")], [0.3, 1234.57]),
        ([Decimal(2**60), Decimal(2**60 + 1)], [2**60, 2**60 + 1]),
        ([False, True], [0, 1]),
        ([b"\xff", b"\xff\xfe"], [b"\xff", b"\xff\xfe"]),
    ],
)
def test_each_type_has_its_documented_value(engine, values, expected):
    model = fit_column(engine, values, categorical_features=["x"])
    assert model.categories_["x"].tolist() == expected
    assert engine.predict(model, [{"x": values}]).tolist() == [0, 1]


@pytest.mark.parametrize(
    "labels",
    [
        [-1, 1],
        pa.array([2, 7], pa.int16()),
        ["no", "yes"],
        [False, True],
        [1.0, 3.0],
        [date(2020, 1, 1), date(2021, 1, 1)],
    ],
    ids=str,
)
@pytest.mark.spark_too
def test_predictions_have_the_labels_type(engine, labels):
    table = pa.table({"x": ["a", "b"], "label": labels})
    model, expected = engine.fit(NaiveBayesClassifier(), [table]), table["label"].to_numpy()
    assert model.classes_.dtype == expected.dtype
    np.testing.assert_array_equal(engine.predict(model, [table]), expected)


@pytest.mark.spark_too
def test_unlabelled_rows_are_left_out_with_one_warning(engine):
    table = mixed_table()
    blank = mixed_table(7, seed=9).set_column(4, "label", pa.nulls(7, pa.string()))
    with pytest.warns(UserWarning, match="Left out 14 rows") as warnings:
        model = engine.fit(KDBClassifier(), [table, blank, blank])
    assert len([warning for warning in warnings if "Left out" in str(warning.message)]) == 1
    assert_same_model(model, KDBClassifier().fit(table, "label"), table)


@pytest.mark.parametrize("classifier", [*COUNT_BASED, FlexibleNaiveBayes])  # weighted KDB also minds the rows
@pytest.mark.spark_too
def test_weights_are_frequencies(engine, classifier):
    table = mixed_table()
    weights = np.random.default_rng(0).integers(0, 4, len(table))
    weighted = engine.fit(classifier(), cut_up(table.append_column("w", [weights]), 700), weight="w")
    repeated = classifier().fit(table.take(np.repeat(np.arange(len(table)), weights)), "label")
    assert weighted.model_.counts.encoding == repeated.model_.counts.encoding
    np.testing.assert_allclose(weighted.predict_proba(table), repeated.predict_proba(table), atol=1e-9)


@pytest.mark.spark_too
def test_columns_are_matched_by_name(engine):
    table = discrete_table()
    model = AODEClassifier().fit(table, "label")
    shuffled = table.select(table.column_names[::-1]).append_column("extra", [[[1]] * len(table)])
    np.testing.assert_allclose(engine.predict_proba(model, [shuffled]), model.predict_proba(table))


@every_classifier
@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1, 2, 1, 2], "b": [1, 2, 1, 2], "c": [1, 2, 1, 2]},
        {"a": [1, 2, 1, 2]},
        {"a": [1, 2, 1, 2], "constant": [0.5] * 4, "empty": [None] * 4},
        {"a": [1, 2, 1, 2], "b": list("xxyy"), "label": [5] * 4},
    ],
)
@pytest.mark.spark_too
def test_degenerate_tables_give_a_valid_model(engine, classifier, columns):
    table = pa.table({"label": [0, 1, 0, 1]} | columns)
    model = engine.fit(classifier(), cut_up(table, 1, 1, 3))
    assert_same_model(model, classifier().fit(table, "label"), table)
    assert engine.predict(model, [table]).tolist() == table["label"].to_pylist()


@pytest.mark.parametrize("classifier", [A2DEClassifier, KDBClassifier, AODEClassifier])
@pytest.mark.parametrize("n_bins", ["auto", None])
@pytest.mark.spark_too
def test_identifier_columns_stay_small(engine, classifier, n_bins):
    ids = {name: [f"{name}{i}" for i in range(2000)] for name in "abc"}
    model = engine.fit(classifier(n_bins=n_bins), [ids | {"label": np.arange(2000) % 2}])
    assert model.n_categories_.tolist() == [2 if n_bins else 2001] * 3
    assert model.table_size_ < 5e6


def test_a_column_of_nan_suits_a_text_feature():
    model = NaiveBayesClassifier().fit(pd.DataFrame({"x": ["a", None]}), [0, 1])
    assert model.predict(pd.DataFrame({"x": [np.nan]})).tolist() == [1]


def test_pandas_categories_are_categorical_whatever_they_hold():
    numbers = np.arange(40) / 2
    frame = pd.DataFrame({"number": pd.Categorical(numbers), "range": pd.cut(numbers, 3)})
    model = NaiveBayesClassifier().fit(frame, numbers > 9)
    assert model.n_categories_.tolist() == [41, 4]
    assert model.score(frame.astype({"number": float}), numbers > 9) == 1


def test_naive_timestamps_are_utc():
    moments = [datetime(2024, 3, 1, 12), datetime(2024, 3, 2, 12)]
    model = NaiveBayesClassifier().fit(pa.table({"x": moments}), [0, 1])
    aware = pa.array([moment.replace(tzinfo=UTC) for moment in moments], pa.timestamp("ms", "Asia/Tokyo"))
    assert model.predict(pa.table({"x": aware})).tolist() == [0, 1]


def test_signed_and_unsigned_integers_compare_exactly():
    X = np.array([[2**60 + 1], [2**60 + 2]])
    model = NaiveBayesClassifier().fit(X, X[:, 0])
    assert model.score(X.astype(np.uint64), X[:, 0].astype(np.uint64)) == 1


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (pd.array([2**60 + 1, None, 2**60 + 2]), [2**60 + 1, 2**60 + 2]),
        (pd.array([True, None, False]), [False, True]),
        (np.ma.masked_equal([0, -9, 1], -9), [0, 1]),
        (pd.cut([1, 2, 3], [0, 2, 4]), ["(0, 2]", "(2, 4]"]),
    ],
)
def test_label_arrays_keep_their_values_and_masks(y, classes):
    assert repr(NaiveBayesClassifier().fit(np.eye(3), y).classes_.tolist()) == repr(classes)


def test_dates_mixed_with_datetimes_are_refused():
    with pytest.raises(TypeError, match="'x' cannot be read"):
        NaiveBayesClassifier().fit(pd.DataFrame({"x": [date(2020, 1, 1), datetime(2020, 1, 1, 12)]}), [0, 1])


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16", "float64", "Int64"])
@pytest.mark.parametrize("classifier", [AODEClassifier, FlexibleNaiveBayes])
def test_a_few_numeric_rows_score_as_many_do(classifier, dtype):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, [3, 40, 5, 2], (1100, 4)), columns=["a", "b", "extra", "label"]).astype(dtype)
    model, shuffled = classifier().fit(frame.drop(columns="extra")[:50], "label"), frame[["label", "b", "extra", "a"]]
    np.testing.assert_allclose(model.predict_proba(shuffled[-100:]), model.predict_proba(shuffled)[-100:], atol=1e-12)
    assert model.predict_proba(shuffled[:0]).shape == (0, 2)


@pytest.mark.parametrize("type_", [pa.string(), pa.string_view()])
def test_long_text_comes_in_short_batches_though_it_shares_memory_or_fills_only_some_rows(type_):
    long = [pa.array(["word " * 200] * 1000, type_)] * 140
    table = pa.table({"text": pa.chunked_array([*long, pa.nulls(3_000_000, type_)])})
    assert [rows.stop for rows, _ in feature_batches(table, range(140_000))] == [70_000, 140_000]


@pytest.mark.parametrize("form", [pd.DataFrame, polars.DataFrame, lambda own: dd.from_pandas(pd.DataFrame(own), 2)])
def test_a_label_that_is_a_column_of_x_is_no_feature(form):
    frame = form({"x": [1, 2, 1, 2] * 5, "label": [0.0, 1.0, 1.0, 1.0] * 5})
    assert NaiveBayesClassifier().fit(frame, frame["label"]).feature_names_in_.tolist() == ["x"]
    assert compare([NaiveBayesClassifier()], frame, frame["label"], folds=2).best.n_features_in_ == 1
    assert NaiveBayesClassifier().fit(frame, frame["label"].shift(1)).n_features_in_ == 2


@pytest.mark.parametrize(
    ("name", "advice"), [("late", "nearest names are: 'LATE'"), ("PRICE,LATE", "Give each name by itself")]
)
def test_an_unknown_column_gets_useful_advice(name, advice):
    frame = pd.DataFrame(np.eye(5), columns=["PRICE", "ORIGIN", "SCHED_DEP_TIME", "LATE", "label"])
    with pytest.raises(ValueError, match=advice):
        NaiveBayesClassifier(exclude=[name]).fit(frame, "label")


def test_a_row_of_a_frame_gets_useful_advice():
    frame = pd.DataFrame({"colour": ["red", "blue"], "size": [1, 2]})
    with pytest.raises(TypeError, match=r"one row of a frame, pass its \.to_dict"):
        NaiveBayesClassifier().fit(frame, [0, 1]).predict(frame.iloc[0])
