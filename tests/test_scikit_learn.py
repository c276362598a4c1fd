"""The classifiers are good scikit-learn citizens."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from distbayes import AODEClassifier, KDBClassifier, NaiveBayesClassifier

from .helpers import CLASSIFIERS, assert_same_model, discrete_table, every_classifier, mixed_table


@parametrize_with_checks([classifier() for classifier in CLASSIFIERS])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline_finds_the_dependence():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.choice(["x", "y"], 400), "b": rng.normal(size=400), "id": range(400)})
    y = (X["a"] == "x") ^ (X["b"] > 0)
    columns = make_column_transformer(("drop", ["id"]), remainder="passthrough").set_output(transform="pandas")
    search = GridSearchCV(make_pipeline(columns, KDBClassifier()), {"kdbclassifier__k": [0, 1]}).fit(X, y)
    assert search.best_params_ == {"kdbclassifier__k": 1}
    assert search.best_score_ > 0.9


@every_classifier
def test_pickle_and_clone(classifier):
    table = mixed_table()
    model = classifier(alpha=0.5).fit(table, "label")
    size = len(pickle.dumps(model.model_))
    assert_same_model(pickle.loads(pickle.dumps(model)), model, table)
    assert_same_model(clone(model).fit(table, "label"), model, table)
    assert len(pickle.dumps(model.model_)) < 1.2 * size + 20_000  # scoring tables are not shipped


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table.to_pandas(),
        lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
        lambda table: table.to_pandas().convert_dtypes(),
        lambda table: table.to_pandas(strings_to_categorical=True),
        lambda table: table.to_pandas().astype(object),
        lambda table: table.combine_chunks().to_batches()[0],
        lambda table: table.to_reader(300),
        pl.from_arrow,
        lambda table: pl.from_arrow(table).with_columns(pl.col(pl.String).cast(pl.Categorical)),
    ],
)
def test_every_container_gives_the_same_model(convert):
    table = mixed_table()
    model, expected = AODEClassifier().fit(convert(table), "label"), AODEClassifier().fit(table, "label")
    assert_same_model(model, expected, table)
    np.testing.assert_array_equal(model.predict_proba(convert(table)), expected.predict_proba(table))


@pytest.mark.parametrize(
    "convert",
    [np.asfortranarray, np.float32, np.float16, np.uint8, np.uint64, np.ndarray.tolist, pd.DataFrame, sparse.csc_array],
)
def test_every_kind_of_matrix_gives_the_same_model(convert):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, [2, 9, 100], (500, 3)), rng.integers(0, 2, 500)
    assert_same_model(AODEClassifier().fit(convert(X), y), AODEClassifier().fit(X, y), convert(X))


@pytest.mark.parametrize("convert", [list, pd.Series, pl.Series, pd.Categorical, lambda y: y.astype(str)])
def test_labels_may_be_any_sequence(convert):
    table = discrete_table()
    X, y = table.drop("label"), table["label"].to_numpy()
    assert_same_model(NaiveBayesClassifier().fit(X, convert(y)), NaiveBayesClassifier().fit(table, "label"), X)


def test_masked_cells_are_missing():
    X = np.ma.masked_equal([[1], [9], [1], [2]], 9)
    model = NaiveBayesClassifier().fit(X, [0, 1, 0, 1])
    assert model.categories_["x0"].tolist() == [1, 2]
    assert model.n_categories_.tolist() == [4]


@every_classifier
def test_threads_change_nothing(classifier):
    table = mixed_table(60_000)
    assert_same_model(classifier(n_jobs=3).fit(table, "label"), classifier(n_jobs=1).fit(table, "label"), table)


def test_score_is_weighted_accuracy_over_the_labelled_rows():
    model = NaiveBayesClassifier().fit([["a"], ["b"]], ["A", "B"])
    assert model.score([["a"], ["a"], ["b"], ["b"]], ["A", "B", "new", None], [3, 1, 1, 9]) == 0.6


def test_the_core_imports_no_engine():
    code = "import sys, distbayes.core.predicting.predictions, distbayes.core.reading.formats; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in modules
    assert not {"sklearn", "dask", "distributed", "pyspark"} & set(modules)
