"""Reasons, drift, summaries and plots of text, lists and counts."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from scipy import sparse

import distbayes.plot
from distbayes import MultinomialNB, NaiveBayesClassifier, WeightedKDBClassifier
from distbayes.core.analysis.summary import summarise
from distbayes.core.text import counting

from ..helpers import cut_up
from .corpus import reviews
from .test_count_models import FRAME, X, Y

TRAIN, TEST = reviews(1500), reviews(600, seed=1)


def tokens_in(value):
    return {token: float(term) for token, term in re.findall(r"(\w[^,]*) ([+-][\d.]+)", value)}


@pytest.mark.parametrize("classifier", [NaiveBayesClassifier, WeightedKDBClassifier])
def test_reasons_name_the_words_that_mattered(classifier):
    model = classifier().fit(TRAIN.select(["review", "tags", "label"]), "label")
    rows = pa.table({"review": ["Word2 novel word5 WORD2", "word0", None], "tags": [None, ["tag 2"] * 4, None]})
    first, second, third = model.reasons(rows, top=1, toward="good").itertuples()
    assert (first.reason_1, list(tokens_in(first.value_1))[:2]) == ("review", ["word2", "word5"])
    assert sum(tokens_in(first.value_1).values()) == pytest.approx(first.strength_1, abs=0.02)
    assert (second.reason_1, list(tokens_in(second.value_1))) == ("tags", ["tag 2"])
    assert pd.isna(third.reason_1)


def test_reasons_name_the_columns_of_a_matrix():
    model = MultinomialNB().fit(sparse.csr_array(X), Y % 2)
    terms = X * np.diff(model.feature_log_prob_, axis=0)
    reasons = model.reasons(sparse.csr_array(X), toward=1).dropna()
    strongest = [next(iter(tokens_in(value))) for value in reasons["value_1"]]
    assert strongest == [f"x{j}" for j in terms.argmax(axis=1)[reasons.index]] != []


def test_drift_is_quiet_on_like_rows_and_the_same_on_any_engine(engine):
    model = NaiveBayesClassifier().fit(TRAIN, "label")
    table = model.drift(engine.load(cut_up(TEST, 1, 200))).table
    pd.testing.assert_frame_equal(table, model.drift(TEST).table)
    assert table["psi"].max() < 0.05
    assert table["missing"]["review"] == pytest.approx(TEST["review"].null_count / len(TEST))
    assert table["missing_before"]["review"] == pytest.approx(TRAIN["review"].null_count / len(TRAIN))


@pytest.mark.parametrize("max_tokens", [32, 1024])
@pytest.mark.parametrize(
    ("changed", "moved"),
    [
        (pc.replace_substring_regex(TEST["review"], r"Word\d,", "Word3,"), r"word3 \d\.\d% → \d\d"),
        (pc.replace_substring_regex(TEST["review"], r"Word\d,", "new,"), "unseen, such as new"),
        (pa.nulls(len(TEST)), r"\(missing\) \d\.\d% → 100"),
    ],
    ids=["common", "new", "missing"],
)
def test_drift_names_the_words_that_moved(changed, moved, max_tokens, monkeypatch):
    monkeypatch.setattr(counting, "MAX_TOKENS", max_tokens)
    drift = NaiveBayesClassifier().fit(TRAIN, "label").drift(TEST.set_column(0, "review", changed))
    assert drift.drifted() == ["review"]
    assert re.search(moved, drift.table["moved"]["review"])


def test_drift_of_counts():
    changed = X * np.where(np.arange(12) == X.sum(axis=0).argmax(), 6, 1)
    for before, now, name in ((X, changed, "counts"), (FRAME, FRAME * 0 + changed, FRAME.sum().idxmax())):
        model = MultinomialNB().fit(before, Y)
        assert (model.drift(before).table["psi"] == 0).all()
        assert model.drift(now).drifted() == [name]


def test_summaries_and_plots_show_the_tokens():
    plt.switch_backend("agg")
    model, counts = NaiveBayesClassifier().fit(TRAIN, "label"), MultinomialNB().fit(X, Y)
    assert summarise(model.model_)["features"][2]["treatment"] == "text: 9 tokens"
    assert summarise(counts.model_)["features"][0]["treatment"] == "12 counts"
    (ax,) = distbayes.plot.densities(model, "review").axes
    assert [int(tick.get_text()[4:]) % 3 for tick in ax.get_xticklabels()] == [0] * 4 + [1] * 4 + [2] * 4
    assert distbayes.plot.densities(counts).axes[0].get_xticklabels()[0].get_text().startswith("x")
    plt.close("all")
