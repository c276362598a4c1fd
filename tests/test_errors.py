"""Bad input gets an error that names its cause, and leaves a fitted estimator as it was."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from distbayes import A2DEClassifier, AODEClassifier, KDBClassifier, NaiveBayesClassifier

from .helpers import discrete_table, every_classifier

TABLE = discrete_table()
N = len(TABLE)


def with_column(name, values):
    return TABLE.drop([name] if name in TABLE.column_names else []).append_column(name, [values])


@pytest.mark.parametrize(
    "parameters",
    [
        *({"alpha": value} for value in (0, -1, np.nan, "1", None)),
        *({"n_bins": value} for value in (1, 2.5, "many", True)),
        *({"max_categories": value} for value in (0, "all")),
        *({"max_table_size": value} for value in (0, "lots", None, -5)),
        *({"class_prior": value} for value in ([0.5, 0.5], [1, 1, 1], [1.5, -0.5, 0], "uniform")),
        *({"categorical_features": value} for value in ("size", ["sise"], [4], [-1], [True, False])),
        {"handle_unknown": "drop"},
        {"k": -1},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        KDBClassifier(**parameters).fit(TABLE, "label")


@pytest.mark.parametrize(
    ("table", "label", "weight", "message"),
    [
        (TABLE, "lable", None, "'lable' is not in the data. The nearest names are: 'label'"),
        (TABLE, "label", "wieght", "weight column 'wieght' is not in the data"),
        (TABLE[:0], "label", None, "no rows"),
        (TABLE.select(["label"]), "label", None, "no feature columns"),
        (with_column("label", pa.nulls(N, pa.string())), "label", None, "'label' is missing in 600 rows"),
        (with_column("label", np.linspace(0, 1, N)), "label", None, "'label' is continuous"),
        (with_column("label", [f"id{i}" for i in range(N)]), "label", None, "looks like an identifier"),
        (with_column("w", np.zeros(N)), "label", "w", "every weight is zero"),
        (with_column("w", np.arange(N) - 1.0), "label", "w", "not negative, but one is -1"),
        (with_column("w", [1.0] * (N - 1) + [None]), "label", "w", "finite and not negative, but one is nan"),
        (with_column("w", ["heavy"] * N), "label", "w", "must hold numbers"),
        (with_column("tags", [[[1], [2]]] * N), "label", None, "'tags'.* is nested"),
    ],
)
@pytest.mark.spark_too
def test_bad_data_changes_nothing(engine, table, label, weight, message):
    model = KDBClassifier().fit(TABLE, "label")
    before = model.predict_proba(TABLE)
    with pytest.raises(ValueError, match=message):
        engine.fit(model, [table], label, weight)
    np.testing.assert_array_equal(model.predict_proba(TABLE), before)


@pytest.mark.spark_too
def test_a_huge_number_of_classes_is_refused(engine):
    with pytest.raises(ValueError, match="more than 10,000 distinct values"):
        engine.fit(AODEClassifier(), [{"x": np.zeros(50_000), "label": np.arange(50_000) // 2}])


@every_classifier
@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.drop("town"), "feature column 'town' is not in the data"),
        (with_column("size", ["10"] * N), "'size': it held numbers .* holds text"),
        (with_column("colour", [1.5] * N), "'colour': it held text .* holds numbers"),
    ],
)
def test_bad_columns_at_prediction(engine, classifier, table, message):
    with pytest.raises(ValueError, match=message):
        engine.predict(classifier().fit(TABLE, "label"), [table])


def test_unseen_values_can_be_refused(engine):
    model = NaiveBayesClassifier(handle_unknown="error").fit(TABLE, "label")
    assert len(engine.predict(model, [TABLE])) == N
    with pytest.raises(ValueError, match="'colour' holds 'pink'"):
        engine.predict(model, [with_column("colour", ["red"] * (N - 1) + ["pink"])])


def test_faults_of_frames_in_memory():
    model = NaiveBayesClassifier()
    with pytest.raises(TypeError, match="Column 'a' cannot be read"):
        model.fit(pd.DataFrame({"a": [1, "x"]}), [0, 1])
    with pytest.raises(ValueError, match="'a' appears 2 times"):
        model.fit(pd.DataFrame([[1, 2]], columns=["a", "a"]), [0])
    with pytest.raises(ValueError, match="X has 600 rows, but y has 2"):
        model.fit(TABLE, [0, 1])
    with pytest.raises(ValueError, match="X has no column names"):
        model.fit(np.eye(2), "label")


def test_explicit_settings_are_refused_rather_than_shrunk():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"small": rng.integers(0, 2, 5000), "a": rng.random(5000), "b": rng.random(5000), "c": rng.random(5000)}
    )
    for n_bins in (50, None):
        with pytest.raises(
            ValueError, match=r"need at least \d+.* kB, above max_table_size of 50.0 kB.*'a' \(.*'b' \(.*'c' \("
        ):
            A2DEClassifier(n_bins=n_bins, max_table_size="50kB").fit(X, X.index % 2)


def test_too_many_tables_are_refused():
    with pytest.raises(ValueError, match="2,000 features make 1,331,334,000 tables"):
        A2DEClassifier().fit(np.zeros((4, 2000)), [0, 1, 0, 1])
