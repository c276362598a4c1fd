"""ONNX Runtime gives the labels and probabilities that the model does."""

import json
from datetime import date

import dask
import dask.dataframe as dd
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import distbayes
from distbayes import A2DEClassifier, AODEClassifier, FlexibleNaiveBayes, KDBClassifier, NaiveBayesClassifier
from distbayes.core.export import forms, tables

from .awkward_columns import fitted_and_served, with_derived_columns
from .helpers import COUNT_BASED, ROOT, discrete_table, mixed_table
from .test_cli import call

EXPORTABLE = [distbayes.WeightedKDBClassifier, *COUNT_BASED]
TRAIN = mixed_table(800)


def with_strangers(table, seed=0):
    """A fifth of each column's values are missing, and a fifth of some others were never seen."""
    rng, columns = np.random.default_rng(seed), {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        stranger = {pa.string(): "stranger", pa.int64(): 77}.get(column.type)
        draws = zip(column.to_pylist(), rng.integers(0, 5, len(table)), strict=True)
        columns[name] = pa.array([(None, stranger, value)[min(draw, 2)] for value, draw in draws], column.type)
    return pa.table(columns)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("onnx") / "model.onnx"


def session_of(path):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(path, options)


def assert_same_results(model, rows, path, **options):
    model.to_onnx(path, **options)
    labels, probabilities = session_of(path).run(["label", "probabilities"], model.onnx_inputs(rows, **options))
    expected = model.predict_proba(rows)
    np.testing.assert_allclose(probabilities, expected, rtol=0, atol=1e-5)
    is_clear = (expected > expected.max(axis=1, keepdims=True) - 1e-4).sum(axis=1) == 1
    assert labels[is_clear].tolist() == model.predict(rows)[is_clear].tolist()
    return labels


@pytest.mark.parametrize("handle_unknown", ["ignore", "smooth"])
@pytest.mark.parametrize("classifier", EXPORTABLE)
def test_every_count_based_classifier(classifier, handle_unknown, path):
    model = classifier(handle_unknown=handle_unknown, max_categories=30, alpha=0.3)
    model.fit(TRAIN, "label", np.random.default_rng(0).exponential(2, len(TRAIN)))
    assert_same_results(model, with_strangers(mixed_table(1500, seed=3)), path)  # which is several blocks


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=70, deadline=None, derandomize=True)
@given(
    fitted_and_served(),
    st.sampled_from(EXPORTABLE),
    st.fixed_dictionaries(
        {
            "n_bins": st.sampled_from([None, "auto", 3]),
            "max_categories": st.sampled_from(["auto", 2]),
            "handle_unknown": st.sampled_from(["ignore", "smooth"]),
        }
    ),
    st.integers(1, 3),
)
def test_awkward_values_and_names(path, tables, classifier, parameters, n_classes):
    train, served = tables
    model = classifier(**parameters).fit(train, np.arange(len(train)) % n_classes)
    assert_same_results(model, served, path)


def test_values_on_and_beside_the_cuts(path):
    model = NaiveBayesClassifier(n_bins=70).fit(TRAIN.select(["income", "label"]), "label")
    cuts = model.model_.counts.encoding.encoders[0].cuts
    values = np.concatenate((cuts, np.nextafter(cuts, -np.inf), cuts.astype(np.float32), model.cuts_["income"]))
    assert_same_results(model, pa.table({"income": values}), path)


@pytest.mark.parametrize("model", [KDBClassifier(4), A2DEClassifier(min_count=3), AODEClassifier(min_count=10**6)])
def test_hashed_tables_and_rows_without_parents(model, path):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 150, (500, 1)) + rng.integers(0, 2, (500, 5)), rng.integers(0, 2, 500)
    assert_same_results(model.set_params(n_bins=None).fit(X, y), np.where(rng.random(X.shape) < 0.2, -1, X), path)


@pytest.mark.parametrize("handle_unknown", ["ignore", "error"])
def test_the_calendar_and_whole_numbers_of_weighted_kdb(handle_unknown, path):
    train, served = with_derived_columns()
    model = distbayes.WeightedKDBClassifier(handle_unknown=handle_unknown).fit(train, "label")
    derived = model.model_.form().derived
    assert {getattr(own, "part", "whole") for own in derived} == {"hour", "weekday", "month", "whole"}
    assert_same_results(model, served, path)


def test_the_calendar_of_dates_whose_type_dask_never_declared(path):
    days = [date.fromordinal(737_000 + day) for day in range(700)]
    frame = pd.DataFrame({"day": days, "label": [day.weekday() > 4 for day in days]})
    with dask.config.set({"dataframe.convert-string": False}):
        model = distbayes.WeightedKDBClassifier().fit(dd.from_pandas(frame, npartitions=2), "label")
    assert model.model_.schema.features.types == [pa.null()]
    assert model.model_.form().derived
    assert_same_results(model, pa.table({"day": [*days, None]}), path)


def test_the_inputs_are_the_raw_columns(path):
    table = pa.table(
        {
            "plan": ["free", None, ""],
            "age": [30, None, 50],
            "paid": [True, False, None],
            "day": [date(1970, 1, 2), None, date(1970, 1, 3)],
            "account": [2**60, None, 2**60 + 1],
            "label": [0.5, 1.5, 2.5],
        }
    )
    model = NaiveBayesClassifier(n_bins=None).fit(table, ["a", "b", "c"])
    model.to_onnx(path)
    feeds = {
        "plan": np.array(["free", "<NA>", ""], object),
        "age": np.array([30, np.nan, 50]),
        "paid": np.array([1, 0, np.nan]),
        "day": np.array(["1970-01-02", "NaT", "1970-01-03"], "datetime64[us]").view(np.int64),
        "account": np.array([2**60, -(2**63), 2**60 + 1]),
        "label_": np.array([0.5, 1.5, 2.5]),
    }
    session = session_of(path)
    assert [own.name for own in session.get_inputs()] == list(feeds)
    np.testing.assert_allclose(session.run(["probabilities"], feeds)[0], model.predict_proba(table), atol=1e-6)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["a", "b", "c"]
    assert {own.domain for own in onnx.load(path).opset_import} == {"", "ai.onnx.ml"}
    for rows in (table[:0], [], table.to_pylist()[1]):
        assert_same_results(model, rows, path)


@pytest.mark.parametrize("classes", [[False, True], [-3, 2**62], [1.0, 2.0], ["é", ""]])
def test_labels_keep_their_type(classes, path):
    model = NaiveBayesClassifier().fit([[0], [1]], classes)
    assert [(type(own), own) for own in assert_same_results(model, [[0], [1]], path).tolist()] == [
        (type(own), own) for own in classes
    ]


@pytest.mark.parametrize(
    "parameters",
    [
        {"threshold": 0.2},
        {"threshold": 0.2, "pos_label": False},
        {"class_prior": [1, 0]},
        {"class_weight": {True: 5}, "threshold": 0.9},
    ],
)
def test_the_prior_and_the_threshold_are_inside(parameters, path):
    model = KDBClassifier().fit(TRAIN, "flag")
    plain = model.predict(TRAIN)
    assert (assert_same_results(model.set_params(**parameters), TRAIN, path) != plain).any()


def test_unseen_values_can_be_an_error_that_names_the_column(path):
    table = discrete_table()
    model = KDBClassifier(handle_unknown="error").fit(table, "label")
    assert_same_results(model, table, path)
    with pytest.raises(Exception, match="Column 'town' holds a value that was not seen"):
        session_of(path).run(None, model.onnx_inputs(table.to_pylist()[0] | {"town": "Atlantis"}))


def test_the_missing_text_must_be_no_category(path):
    table = pa.table({"code": ["<NA>", None, "x"]})
    model = NaiveBayesClassifier().fit(table, [0, 1, 2])
    with pytest.raises(ValueError, match="'code' has the category '<NA>'"):
        model.to_onnx(path)
    assert assert_same_results(model, table, path, missing_text="").tolist() == [0, 1, 2]


def test_what_cannot_be_exact_is_refused_and_writes_nothing(tmp_path, monkeypatch):
    def refusal(model):
        with pytest.raises(ValueError, match=r"ONNX|exported") as caught:
            model.to_onnx(tmp_path / "model.onnx")
        assert not list(tmp_path.iterdir())
        return str(caught.value)

    assert "'income'" in refusal(FlexibleNaiveBayes().fit(TRAIN, "label"))
    assert "['town']" in refusal(KDBClassifier(text_features=["town"]).fit(TRAIN, "label"))
    assert "['counts']" in refusal(distbayes.MultinomialNB().fit([[1, 0], [0, 1]], [0, 1]))
    assert "'raw'" in refusal(NaiveBayesClassifier().fit(pa.table({"raw": [b"\xff", b"a"]}), [0, 1]))
    monkeypatch.setattr(forms, "MAX_BACKOFFS", 10)
    assert "handle_unknown='smooth'" in refusal(KDBClassifier().fit(TRAIN, "label"))
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    assert "max_table_size" in refusal(AODEClassifier().fit(TRAIN, "label"))


def test_flexible_naive_bayes_with_no_densities(path):
    table = TRAIN.select(["colour", "town", "flag", "label"])
    assert_same_results(FlexibleNaiveBayes().fit(table, "label"), with_strangers(table), path)


@pytest.mark.parametrize("kind", ["weighted-kdb", "kdb", "hnb"])
def test_models_saved_by_the_first_release(kind, path):
    folder = ROOT / "tests/saved_models/v1"
    assert_same_results(distbayes.load(folder / f"{kind}.distbayes"), pq.read_table(folder / "rows.parquet"), path)


def test_the_command(tmp_path):
    model, saved, exported = KDBClassifier().fit(TRAIN, "label"), tmp_path / "model", tmp_path / "model.onnx"
    model.save(saved)
    assert "Exported kdb with 8 inputs" in call("export", saved, "-o", exported, "--missing-text", "?")
    labels, _ = session_of(exported).run(None, model.onnx_inputs(TRAIN, missing_text="?"))
    assert labels.tolist() == model.predict(TRAIN).tolist()
    with pytest.raises(FileExistsError, match="--overwrite"):
        call("export", saved, "-o", exported)
    with pytest.raises(ValueError, match="overlaps the input"):
        call("export", saved, "-o", saved, "--overwrite")
