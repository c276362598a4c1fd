"""Weighted KDB weighs text by how well it predicts rows that are left out."""

import numpy as np
import pyarrow as pa
import pytest

from distbayes import NaiveBayesClassifier, WeightedKDBClassifier
from distbayes.core.data.values import canonical
from distbayes.core.models.weighted.learning import drawing
from distbayes.core.text import counting
from distbayes.core.text.shrinkage import ShrunkenTokens

from ..helpers import cut_up
from .corpus import reviews, words
from .test_text_features import assert_same_text_model

TRAIN, TEST = reviews(1500, n_words=900), reviews(1500, seed=1, n_words=900)


def loss(table, weights=None, test=TEST, classifier=WeightedKDBClassifier):
    return classifier(text_features=["review"]).fit(table, "label", weights).evaluate(test).log_loss


def with_reviews(table, change):
    return table.set_column(0, "review", [[*map(change, table["review"].to_pylist())]])


def test_left_out_terms_are_those_of_counts_without_the_row():
    table = with_reviews(reviews(40, n_words=9), lambda text: text and f"{text} {text[:6]}")
    counts = WeightedKDBClassifier().fit(table, "label").model_.counts
    texts, labels = [*map(words, table["review"].to_pylist())], counts.classes.encode(canonical(table["label"]))
    classes, amounts = np.array([labels, (labels + 1) % 3]), np.array([np.ones(40), np.zeros(40)])
    columns = [canonical(table["review"]), canonical(table["tags"])]
    terms = ShrunkenTokens(counts.bags, counts.encoding, counts.classes, 1.0).left_out(columns, classes, amounts)
    totals = np.bincount(labels, [*map(len, texts)]) + 1
    for gram, rows in enumerate((texts, [list(zip(["", *own], own, strict=False)) for own in texts])):
        for k, r in np.ndindex(classes.shape):
            c = classes[k, r]
            others = [token for i, own in enumerate(rows) if i != r and labels[i] == c for token in own]
            expected = sum(np.log1p(others.count(token) / (5 * totals[c] / totals.sum())) for token in rows[r])
            assert terms[0, gram, :, k, r] == pytest.approx([expected, expected / max(len(rows[r]), 1) ** 0.5])


def test_text_and_the_other_columns_each_help():
    assert loss(TRAIN) < 0.95 * loss(TRAIN.select(["review", "label"]))
    assert loss(TRAIN) < 0.95 * loss(with_reviews(TRAIN, lambda text: ""))


def test_words_that_repeat_their_evidence_leave_it_calibrated():
    train, test = (with_reviews(own, lambda text: text and text * 4) for own in (TRAIN, TEST))
    assert loss(train, test=test) < 1.05 * loss(TRAIN) < loss(train, test=test, classifier=NaiveBayesClassifier) / 1.5


def test_text_that_says_nothing_changes_little():
    noise = TRAIN.set_column(0, "review", TEST["review"])
    assert loss(noise) < 1.01 * loss(with_reviews(TRAIN, lambda text: ""))


def test_copies_and_weights_do_not_give_the_label_away():
    text, rng = TRAIN.select(["review", "label"]), np.random.default_rng(0)
    assert loss(text.take(rng.integers(0, len(text), 10 * len(text)))) < 1.03 * loss(text)
    assert loss(text, np.full(len(text), 100.0)) == pytest.approx(loss(text), rel=0.01)


def test_pairs_of_words_tell_what_words_cannot():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 400)
    texts = [f"number {r} was {'not bad but good' if label else 'not good but bad'}" for r, label in enumerate(y)]
    assert (
        WeightedKDBClassifier().fit(pa.table({"t": texts[:300]}), y[:300]).score(pa.table({"t": texts[300:]}), y[300:])
        == 1
    )


def test_a_sample_and_hashed_tokens_are_the_same_on_any_engine(engine, monkeypatch):
    monkeypatch.setattr(drawing, "_MAX_ROWS", 1024)
    monkeypatch.setattr(counting, "MAX_TOKENS", 2048)
    model = engine.fit(WeightedKDBClassifier(), cut_up(TRAIN[::-1], 400, 900))
    assert_same_text_model(model, WeightedKDBClassifier().fit(TRAIN, "label"))
    assert model.evaluate(TEST).log_loss < 1.05 * loss(TRAIN)


@pytest.mark.parametrize("columns", [["review", "label"], TRAIN.column_names], ids=["text", "all"])
def test_updates_follow_the_text(columns):
    table = TRAIN.select(columns)
    model = WeightedKDBClassifier().fit(table[:200], "label").partial_fit(table[200:])
    assert model.evaluate(TEST).log_loss < 1.03 * loss(table)
    vocabulary = model.forget(table[200:]).vocabulary_["review"]
    assert set(vocabulary) == {word for text in table[:200]["review"].to_pylist() for word in words(text)}
