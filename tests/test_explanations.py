"""Explanations, summaries and plots."""

import io
from html.parser import HTMLParser
from itertools import combinations

import dask
import dask.array as da
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import mutual_info_score

from distbayes import (
    A2DEClassifier,
    AODEClassifier,
    FlexibleNaiveBayes,
    KDBClassifier,
    NaiveBayesClassifier,
    TANClassifier,
    plot,
)

from .helpers import cut_up, discrete_table, every_classifier, mixed_table
from .reference import Reference

TABLE = discrete_table()
ROWS = list(zip(*TABLE.drop("label").to_pydict().values(), strict=True))
QUERIES = [*ROWS[:10], ("pink", 10, True, "town 1"), ("pink", 7, None, "nowhere")]


def ranked(model, rows):
    logs = model.predict_log_proba(rows)
    return logs, *np.argsort(-logs, axis=1, kind="stable").T[:2]


@every_classifier
@pytest.mark.spark_too
def test_terms_sum_to_the_log_odds(engine, classifier):
    model, rows = classifier().fit(mixed_table(300), "label"), mixed_table(200, seed=3)
    (logs, best, second), each = ranked(model, rows), np.arange(200)
    terms = engine.predict(model, cut_up(rows, 50), "explain")
    np.testing.assert_allclose(terms.sum(axis=1), logs[each, best] - logs[each, second], atol=1e-9)
    if classifier not in (AODEClassifier, A2DEClassifier):  # the base is then the same for each pair of classes
        seen = mixed_table(300)
        _, best, second = ranked(model, seen)
        assert model.explain(seen)["(base)"].groupby(3 * best + second).std().max() < 1e-9


def test_a_network_s_terms_are_its_factors():
    model, reference, queries = (
        KDBClassifier().fit(TABLE, "label"),
        Reference(ROWS, TABLE["label"].to_pylist()),
        np.array(QUERIES, object),
    )
    for x, terms, *pair in zip(QUERIES, model.explain(queries).to_numpy(), *ranked(model, queries)[1:], strict=True):
        best, second = (
            [reference.conditional(y, x, i, p) for i, p in enumerate(model.parents_)] + [reference.joint(y, x)]
            for y in model.classes_[pair]
        )
        np.testing.assert_allclose(terms, np.log(np.divide(best, second)), atol=1e-9)


@pytest.mark.parametrize("mode", ["ignore", "smooth"])
@pytest.mark.parametrize(("classifier", "n_parents"), [(AODEClassifier, 1), (A2DEClassifier, 2)])
def test_a_mixture_s_terms_are_means_over_its_parents(classifier, n_parents, mode):
    model, queries = classifier(handle_unknown=mode).fit(TABLE, "label"), np.array(QUERIES, object)
    reference = Reference(ROWS, TABLE["label"].to_pylist(), handle_unknown=mode)

    def mean_terms(y, x):
        scopes = [
            s for s in combinations(range(4), n_parents) if any(reference.n(c, x, s) for c in reference.classes)
        ] or [()]
        shared = [(reference.joint(y, x, s) / reference.joint(y, x)) ** (1 / n_parents) for s in scopes]
        factors = np.array(
            [
                [part if i in s else reference.conditional(y, x, i, s) for i in range(4)]
                for s, part in zip(scopes, shared, strict=True)
            ]
        )
        return np.average(np.log(factors), axis=0, weights=factors.prod(axis=1))

    for x, terms, *pair in zip(QUERIES, model.explain(queries).to_numpy(), *ranked(model, queries)[1:], strict=True):
        best, second = (mean_terms(y, x) for y in model.classes_[pair])
        np.testing.assert_allclose(terms[:-1], best - second, atol=1e-9)


def test_explanations_are_labelled():
    frame = TABLE.to_pandas()[5:8]
    terms = NaiveBayesClassifier().fit(TABLE, "label").explain(frame)
    assert (list(terms.index), list(terms.columns)) == ([5, 6, 7], ["colour", "size", "flag", "town", "(base)"])


def test_terms_can_point_toward_one_class():
    model = TANClassifier().fit(TABLE, "label")
    logs = model.predict_log_proba(TABLE)
    np.testing.assert_allclose(model.explain(TABLE, toward="no").sum(axis=1), logs[:, 1] - logs[:, [0, 2]].max(axis=1))
    with pytest.raises(ValueError, match="toward names 'nope', which is not a class"):
        model.explain(TABLE, toward="nope")


def as_pandas(result):
    return result.toPandas() if hasattr(result, "toPandas") else dask.compute(result)[0].reset_index(drop=True)


@pytest.mark.spark_too
def test_reasons_are_the_largest_terms_with_their_values(engine):
    model, rows = KDBClassifier().fit(TABLE, "label"), engine.load(cut_up(TABLE, 0, 100))
    terms, reasons = as_pandas(model.explain(rows, keep=["town"])), as_pandas(model.reasons(rows, keep=["town"]))
    assert list(terms.columns) == ["town", "colour", "size", "flag", "town (term)", "(base)"]
    assert terms["town"].fillna("").tolist() == reasons["town"].fillna("").tolist() == [row[3] or "" for row in ROWS]
    assert reasons["prediction"].tolist() == model.predict(TABLE).tolist()
    np.testing.assert_allclose(reasons["probability"].to_numpy(float), model.predict_proba(TABLE).max(axis=1))
    for row, own, given in zip(ROWS, terms.iloc[:, 1:5].to_numpy(float), reasons.iloc[:, 3:].to_numpy(), strict=True):
        words = ["(missing)" if value is None else str(value).lower() for value in row]
        expected = [(TABLE.column_names[j], words[j], own[j]) for j in np.argsort(-own)[:3] if own[j] > 1e-9]
        assert [tuple(reason) for reason in given.reshape(3, 3) if not pd.isna(reason).all()] == expected


@pytest.mark.parametrize("are_lengths_known", [True, False])
def test_reasons_for_a_dask_array_of_text_and_numbers(are_lengths_known):
    X = np.array(ROWS, object)
    model, blocks = KDBClassifier().fit(X, TABLE["label"]), da.from_array(X, (70, -1))
    found = model.reasons(blocks if are_lengths_known else blocks[da.ones(len(X), dtype=bool, chunks=70)]).compute()
    pd.testing.assert_frame_equal(found if are_lengths_known else found.reset_index(drop=True), model.reasons(X))


def test_threads_give_the_reasons_that_one_does():
    model, many = KDBClassifier().fit(TABLE, "label"), TABLE.take(np.random.default_rng(0).integers(0, 200, 60_000))
    pd.testing.assert_frame_equal(model.set_params(n_jobs=2).reasons(many), model.set_params(n_jobs=1).reasons(many))


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (pa.array([0.1, 100 / 3]), ["0.1", "33.333332"]),
        (pa.array([123456789.0, float("nan")]), ["123456789", "(missing)"]),
        (pa.array([0, 1]).cast(pa.int32()).cast(pa.date32()), ["1970-01-01", "1970-01-02"]),
        (pa.array([0, 1500], pa.timestamp("ms")), ["1970-01-01", "1970-01-01 00:00:01.500"]),
        (pa.array([0, 60], pa.timestamp("s", "Asia/Tokyo")), ["1970-01-01 09:00:00+0900", "1970-01-01 09:01:00+0900"]),
        (pa.array([90, 86400], pa.duration("s")), ["0:01:30", "1 day, 0:00:00"]),
        (pa.array([b"", b"\xff"]), ["", r"\xff"]),
    ],
    ids=lambda given: str(getattr(given, "type", "")),
)
def test_values_are_put_in_words(values, words):
    rows = pa.table({"x": values})
    assert NaiveBayesClassifier().fit(rows, [0, 1]).reasons(rows)["value_1"].tolist() == words


def test_reasons_for_polars():
    frame = pl.from_arrow(TABLE)
    reasons = TANClassifier().fit(frame, "label").reasons(frame, keep=["colour"])
    expected = TANClassifier().fit(TABLE, "label").reasons(TABLE, keep=["colour"])
    pd.testing.assert_frame_equal(
        reasons[reasons["colour"] == "red"], expected[expected["colour"] == "red"], check_dtype=False
    )


def test_reasons_follow_the_threshold_or_a_chosen_class():
    frame = TABLE.to_pandas().assign(label=lambda rows: rows["label"] == "yes").set_axis(range(5, 605))
    model = NaiveBayesClassifier(threshold=0.02).fit(frame, "label")
    reasons, toward = model.reasons(frame, 1), model.reasons(frame, 1, toward=True)
    assert reasons.index.equals(frame.index)
    assert reasons["prediction"].tolist() == model.predict(frame).tolist()
    flagged = reasons["prediction"].to_numpy(bool)
    assert reasons["probability"][flagged].min() < 0.1
    assert reasons["reason_1"][flagged].equals(toward["reason_1"][flagged])
    np.testing.assert_allclose(toward["probability_True"].to_numpy(float), model.predict_proba(frame)[:, 1])


def test_importances_and_edges():
    information = np.array(
        [mutual_info_score(list(map(str, column)), TABLE["label"]) for column in zip(*ROWS, strict=True)]
    )
    for classifier in (NaiveBayesClassifier, KDBClassifier, A2DEClassifier):
        np.testing.assert_allclose(
            classifier().fit(TABLE, "label").feature_importances_, information / information.sum()
        )
    tan, names = TANClassifier().fit(TABLE, "label"), TABLE.column_names
    assert tan.edges_ == [(names[parent], names[child]) for child, parent in enumerate(tan.parents_) if child]
    np.testing.assert_allclose(A2DEClassifier().fit(TABLE, "label").dependencies_, tan.dependencies_, atol=1e-12)
    assert tan.dependencies_[0, 1] == pytest.approx(Reference(ROWS, TABLE["label"].to_pylist()).dependence(0, 1))
    y = np.arange(3000) % 2
    X = np.random.default_rng(0).normal(y[:, None] * [0, 3, 1])
    assert np.argsort(FlexibleNaiveBayes().fit(X, y).feature_importances_).tolist() == [0, 2, 1]


NASTY = ["<script>x</script>", r"$\bad{$", "_[b]'\"&"]


def nasty(classifier):
    frame = mixed_table(500).to_pandas()[["colour", "income", "day", "label"]]
    frame["colour"] = frame["colour"].replace({"red": NASTY[0], "blue": NASTY[1]})
    frame = frame.replace({"label": dict(zip(["no", "maybe", "yes"], NASTY, strict=True))}).set_axis(
        [*NASTY, "label"], axis=1
    )
    return classifier().fit(frame, "label"), frame


@every_classifier
def test_the_html_summary_holds_names_as_text(classifier):
    parser, texts = HTMLParser(), []
    parser.handle_data = texts.append
    html = nasty(classifier)[0]._repr_mimebundle_()["text/html"]
    parser.feed(html)
    assert "<script" not in html
    assert all(texts.count(name) >= 2 for name in NASTY)
    assert any("500 rows" in text for text in texts)
    assert "sk-" in classifier()._repr_html_()


@pytest.mark.parametrize("classifier", [KDBClassifier, AODEClassifier, FlexibleNaiveBayes])
def test_plots_draw_names_as_text(classifier):
    plt.switch_backend("agg")
    model, frame = nasty(classifier)
    figures = [plot.network(model), plot.densities(model), plot.confusion_matrix(model.evaluate(frame))]
    moved = model.drift(frame.assign(**{NASTY[0]: NASTY[1]}))
    figures += [plot.curves(model.evaluate(frame)), plot.drift(moved)]
    figures += [] if classifier is FlexibleNaiveBayes else [plot.dependencies(model)]
    for figure in figures:
        with plt.rc_context({"svg.fonttype": "none"}):
            figure.savefig(svg := io.StringIO(), format="svg")
        parser, texts = HTMLParser(), []
        parser.handle_data = texts.append
        parser.feed(svg.getvalue())
        assert set(NASTY) <= set(texts)
    evaluation = model.evaluate(frame)
    np.testing.assert_array_equal(
        plot.calibration(evaluation).axes[0].lines[1].get_ydata(), evaluation.calibration["observed"]
    )
    plt.close("all")


def test_a_histogram_s_areas_are_shares_and_missing_values_stand_apart():
    plt.switch_backend("agg")
    frame = mixed_table(500).to_pandas().assign(income=lambda rows: np.log(rows["income"]))
    model = NaiveBayesClassifier(n_bins=5).fit(frame[["income", "label"]], "label")
    (ax,) = plot.densities(model).axes
    for label, stairs, missing in zip(model.classes_, ax.patches, ax.child_axes[0].patches, strict=True):
        (heights, edges, _), incomes = stairs.get_data(), frame["income"][frame["label"] == label]
        np.testing.assert_allclose(edges, [frame["income"].min(), *model.cuts_["income"], frame["income"].max()], 1e-6)
        counted = np.bincount(np.digitize(incomes.dropna(), edges[1:-1]), minlength=5)
        np.testing.assert_allclose(heights * np.diff(edges), counted / len(incomes))
        assert missing.get_height() == pytest.approx(incomes.isna().mean())
    plt.close("all")


def test_a_row_s_bars_add_up_to_its_log_odds():
    plt.switch_backend("agg")
    model, frame = nasty(TANClassifier)
    logs = model.predict_log_proba(frame[:1])[0]
    for row in (frame[:1], frame.iloc[0]):
        (ax,) = plot.explanation(model, row, toward=model.classes_[0], top=2).axes
        ax.figure.draw_without_rendering()
        assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(logs[0] - logs[1:].max())
        assert [tick.get_text() for tick in ax.get_yticklabels()][2:] == ["1 other feature", "(base)"]
    with pytest.raises(ValueError, match="one row"):
        plot.explanation(model, frame)
    plt.close("all")


def test_no_name_in_a_network_leaves_the_axes():
    plt.switch_backend("agg")
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (100, 30))).add_prefix("WWW A LONG NAME IN WIDE LETTERS ")
    (ax,) = (figure := plot.network(TANClassifier().fit(X, X.iloc[:, 0]))).axes
    figure.draw_without_rendering()
    assert all(ax.bbox.count_contains(name.get_window_extent().corners()) == 4 for name in ax.texts)
    plt.close("all")
