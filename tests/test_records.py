"""Dicts and lists of dicts are scored as the same rows are in a table."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from types import MappingProxyType

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from distbayes import KDBClassifier, MultinomialNB, NaiveBayesClassifier, WeightedKDBClassifier
from distbayes.estimators.records import MANY_RECORDS, table_of_records

from .awkward_columns import fitted_and_served, with_derived_columns
from .helpers import dask_frame, environment, every_classifier, mixed_table

TRAIN, NEW = mixed_table(600), mixed_table(60, seed=5)


def as_json(table):
    return json.loads(json.dumps(table.to_pylist(), default=lambda value: value.isoformat()))


@pytest.fixture(scope="module")
def model():
    return KDBClassifier().fit(TRAIN, "label")


@every_classifier
def test_every_method_takes_parsed_json(classifier):
    model, records = classifier().fit(TRAIN, "label"), as_json(NEW)
    for method in (model.predict, model.predict_proba, model.predict_log_proba, model.explain):
        expected = np.asarray(method(NEW))
        for given_, rows in ((records, slice(None)), (records[3], slice(3, 4)), ([], slice(0))):
            np.testing.assert_equal((found := np.asarray(method(given_))).shape, expected[rows].shape)
            assert found.ravel().tolist() == pytest.approx(expected[rows].ravel().tolist(), abs=1e-12)


def test_a_long_list_is_read_by_columns_with_the_same_results(model):
    many = pa.concat_tables([NEW] * 10)
    for records in (as_json(many), many.to_pylist()):
        assert table_of_records(records, model.model_.schema.features) is not None
        np.testing.assert_array_equal(model.predict_proba(records), model.predict_proba(many))
        pd.testing.assert_frame_equal(model.reasons(records), model.reasons(many))
    with pytest.warns(UserWarning, match="none that names a feature"):
        model.predict([*as_json(many), {"instances": 1}])


def test_reasons_and_the_keys_to_keep(model):
    table = NEW.append_column("id", [[f"row {row}" for row in range(len(NEW))]])
    for method in (model.reasons, model.explain):
        expected, records = method(table, keep=["id", "flag"]), as_json(table)
        for given_, rows in ((records, slice(None)), (records[0], slice(1)), ([], slice(0))):
            pd.testing.assert_frame_equal(method(given_, keep=["id", "flag"]), expected[rows], check_dtype=False)
    with pytest.raises(ValueError, match="Cannot keep 'prediction'"):
        model.reasons({}, keep=["prediction"])


def test_text_and_lists():
    table = pa.table(
        {
            "note": ["a fine day", "not so fine", None, ""],
            "tags": [["a", None], [], ["b", "a"], None],
            "items": pa.array([[1, 2**64 - 1], [2], None, [3]], pa.list_(pa.uint64())),
            "visits": [[date(2024, 3, 1)], [date(2024, 3, 2)], [], None],
        }
    )
    model = NaiveBayesClassifier(text_features=["note"]).fit(table, [0, 1, 1, 0])
    for method in (model.predict_proba, model.explain):
        np.testing.assert_allclose(method(as_json(table)), method(table))
        np.testing.assert_allclose(np.concatenate([*map(method, as_json(table))]), method(table), atol=1e-12)
    for record, wanted in [({"note": 3}, "text"), ({"tags": "a"}, "a list,"), ({"tags": [1]}, "a list whose items")]:
        with pytest.raises(TypeError, match=f"Key {next(iter(record))!r} must be {wanted}"):
            model.predict(record)


def test_counts():
    counts = pd.DataFrame({"cat": [3, 0], "dog": [1, 4]})
    named, matrix = MultinomialNB().fit(counts, [0, 1]), MultinomialNB().fit(sparse.csr_array(counts), [0, 1])
    expected = named.predict_proba(counts[:1])
    np.testing.assert_allclose(named.predict_proba({"dog": 1, "cat": 3}), expected)
    np.testing.assert_allclose(matrix.predict_proba({"counts": [3, 1]}), expected)


def test_a_list_of_dicts_can_be_fitted_and_evaluated(model):
    fitted = KDBClassifier().fit(TRAIN.to_pylist(), "label")
    assert fitted.score(NEW.to_pylist()) == model.score(NEW)


@pytest.mark.filterwarnings("ignore:Column .* almost")
@settings(max_examples=60, deadline=None, derandomize=True)
@given(fitted_and_served(), st.sampled_from([None, "auto", 3]), st.sampled_from([2, None]))
def test_values_get_the_codes_that_they_get_in_columns(tables, n_bins, max_categories):
    train, served = tables
    model = NaiveBayesClassifier(n_bins=n_bins, max_categories=max_categories).fit(train, np.arange(len(train)) % 2)
    for n_copies in (1, MANY_RECORDS):
        expected = np.tile(model.predict_log_proba(served), (n_copies, 1))
        np.testing.assert_array_equal(model.predict_log_proba(served.to_pylist() * n_copies), expected)


def test_the_calendar_and_whole_numbers_of_weighted_kdb():
    train, served = with_derived_columns()
    model = WeightedKDBClassifier().fit(train, "label")
    expected, size = model.predict_proba(served), len(pickle.dumps(model.model_))
    np.testing.assert_array_equal(model.predict_proba(as_json(served)), expected)
    shipped = pickle.dumps(model.model_)  # as it would go to workers afterwards
    assert len(shipped) < size + 500
    model.model_ = pickle.loads(shipped)
    np.testing.assert_array_equal(model.predict_proba(as_json(served)), expected)


def test_every_spelling_of_missing(model):
    record = as_json(NEW)[0]
    for name in model.feature_names_in_:
        expected = model.predict_proba(pa.Table.from_pylist([NEW.to_pylist()[0] | {name: None}]))
        spellings = [record | {name: missing} for missing in (None, float("nan"), pd.NA, pd.NaT, np.float32("nan"))]
        absent = {key: value for key, value in record.items() if key != name}
        np.testing.assert_allclose(model.predict_proba([absent, *spellings]), expected.repeat(6, axis=0))
    np.testing.assert_array_equal(model.predict_proba({}), model.predict_proba(dict.fromkeys(record)))


def test_the_rows_of_a_frame_and_other_mappings(model):
    frame, expected = NEW.to_pandas(), model.predict_proba(NEW)
    numpy_scalars = [{name: frame[name].to_numpy()[row] for name in frame} for row in range(len(frame))]
    for records in (frame.to_dict("records"), numpy_scalars, tuple(map(MappingProxyType, NEW.to_pylist()))):
        np.testing.assert_array_equal(model.predict_proba(records), expected)


@pytest.mark.parametrize(
    ("value", "type_", "spellings"),
    [
        (date(2024, 3, 1), pa.date32(), ["2024-03-01", "2024-03-01T00:00:00.000", np.datetime64("2024-03-01")]),
        (
            datetime(2024, 3, 1, 9, 30),
            pa.timestamp("ns"),
            ["2024-03-01 09:30", np.datetime64("2024-03-01T09:30", "ns")],
        ),
        (
            datetime(2024, 3, 1, 9, tzinfo=UTC),
            pa.timestamp("s", "Asia/Tokyo"),
            ["2024-03-01T09:00:00Z", "2024-03-01T10:00+01:00", "2024-03-01T18:00:00"],
        ),
        (datetime(2024, 3, 31, 1, tzinfo=UTC), pa.timestamp("us", "Europe/Paris"), ["2024-03-31T02:30"]),  # skipped
        (time(9, 30), pa.time32("s"), ["09:30", "09:30:00.000"]),
        (timedelta(hours=-36), pa.duration("s"), ["-P1DT12H", "-PT2160M", "-P1.5D", np.timedelta64(-36, "h")]),
        (Decimal("0.30"), pa.decimal128(5, 2), [0.3, Decimal("0.3"), np.float32(0.3)]),
        (7, pa.int8(), [7.0, np.uint8(7), Decimal(7)]),
        (True, pa.bool_(), [1, 1.0, np.True_]),
        (1, pa.int64(), [True]),
        ("é".encode(), pa.binary(), ["é"]),
    ],
)
def test_spellings_of_one_value(value, type_, spellings):
    model = NaiveBayesClassifier(n_bins=None, handle_unknown="error")
    model.fit(pa.table({"x": pa.array([value, None], type_)}), ["it", "missing"])
    assert set(model.predict([{"x": spelling} for spelling in (value, *spellings)])) == {"it"}
    for spelling in (value, *spellings):
        assert set(model.predict([{"x": spelling}] * MANY_RECORDS)) == {"it"}


@pytest.mark.parametrize(
    ("key", "value", "wanted"),
    [
        ("colour", 3, "text"),
        ("colour", ["red", "blue"], "text.*DataFrame"),
        ("income", "3.5", "a number"),
        ("income", True, "a number"),
        ("income", {"amount": 3}, "a number"),
        ("size", date(2024, 3, 1), "a number"),
        ("flag", "true", "true or false"),
        ("flag", 2, "true or false"),
        ("day", 19000, "a date"),
        ("day", "01/03/2024", "a date"),
        ("moment", time(9), "a date"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_by_its_key(model, key, value, wanted):
    with pytest.raises(TypeError, match=f"Key '{key}' must be {wanted}"):
        model.predict({key: value})
    with pytest.raises(ValueError, match=f"Key '{key}' of record 1 must be {wanted}"):
        model.explain([{}, {key: value}])
    with pytest.raises(ValueError, match=f"Key '{key}' of record 600 must be {wanted}"):
        model.predict([*as_json(TRAIN), {key: value}])


@pytest.mark.parametrize("text", ["P1M", "P", "PT", "90", "P9999999999D"])
def test_a_duration_that_has_no_definite_length(text):
    model = NaiveBayesClassifier().fit(pa.table({"wait": [timedelta(1), timedelta(2)]}), [0, 1])
    with pytest.raises(ValueError, match="'wait' must be a duration"):
        model.predict({"wait": text})


def test_other_mistakes(model):
    with pytest.raises(TypeError, match="Record 1 must be a dict"):
        model.predict([{}, ["red"]])
    with pytest.raises(ValueError, match="keep is for lazy"):
        model.predict({}, keep=["colour"])
    with pytest.warns(UserWarning, match="none that names a feature"):
        model.predict({"instances": as_json(NEW)})
    strict = NaiveBayesClassifier(n_bins=None, handle_unknown="error").fit(TRAIN.select(["day", "label"]), "label")
    with pytest.raises(ValueError, match="'day' holds '1999-01-01', which was not seen"):
        strict.predict({"day": "1999-01-01"})


def test_numbers_beyond_64_bits_lie_in_the_outer_bins(model):
    found = model.predict_proba([{"income": 10**30}, {"income": -(10**400)}, {"size": 2**64 - 1}])
    np.testing.assert_array_equal(found, model.predict_proba([{"income": 1e30}, {"income": -1e30}, {"size": 5}]))


def test_dates_in_a_column_whose_type_was_never_declared():
    frame = pd.DataFrame({"day": [date(2024, 3, 1), date(2024, 3, 2)], "label": [0, 1]})
    model = NaiveBayesClassifier().fit(dask_frame([frame]), "label")
    assert model.predict([{"day": "2024-03-02"}, {"day": date(2024, 3, 1)}]).tolist() == [1, 0]
    with pytest.raises(TypeError, match="'day'"):
        model.predict({"day": "20240302"})


def test_columns_that_are_not_named_by_text():
    X = np.array([[0, 5], [1, 5]])
    numbered, unnamed = (NaiveBayesClassifier().fit(data, [0, 1]) for data in (pd.DataFrame(X, columns=[7, 3]), X))
    assert numbered.predict([{7: 1, 3: 5}, {"7": 1}, {7: 0}]).tolist() == [1, 1, 0]
    assert numbered.predict([{7: 1, "3": 5}] * MANY_RECORDS).all()
    assert unnamed.predict([{"x0": 1}, {"x0": 0}]).tolist() == [1, 0]


def test_many_threads_share_a_model_that_has_never_scored():
    model, records = WeightedKDBClassifier().fit(TRAIN, "label"), as_json(NEW) * 10
    with ThreadPoolExecutor(8) as pool:
        found = np.concatenate(list(pool.map(model.predict_proba, records)))
    np.testing.assert_allclose(found, np.tile(model.predict_proba(NEW), (10, 1)), atol=1e-12)


def test_loading_and_scoring_import_no_engine(model, tmp_path):
    model.save(tmp_path / "model")
    program = (
        "import sys, distbayes; model = distbayes.load(sys.argv[1]); model.predict_proba({'day': '2022-01-20'});"
        "model.explain({}); print(*{'dask', 'distributed', 'pyspark', 'onnx', 'duckdb'} & sys.modules.keys())"
    )
    assert not subprocess.check_output([sys.executable, "-c", program, tmp_path / "model"], env=environment()).strip()


@pytest.mark.parametrize("n_records", [1, 600])
@pytest.mark.parametrize("key", ["Income", "in_come", "income "])
def test_a_misspelt_key_is_refused_unless_the_feature_is_there_too(model, key, n_records):
    record = {"colour": "red", key: 2.5}
    with pytest.raises(ValueError, match=f"has the key {key!r} but lacks the feature 'income'"):
        model.predict([record] * n_records)
    found = model.predict_proba([record | {"income": None}] * n_records)
    np.testing.assert_allclose(found, model.predict_proba([{"colour": "red"}] * n_records))
