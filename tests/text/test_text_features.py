"""Text and lists beside other columns, in every classifier."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import softmax

import distbayes
from distbayes import FlexibleNaiveBayes, KDBClassifier, NaiveBayesClassifier, WeightedKDBClassifier
from distbayes.core.text import counting

from ..dask.test_collections import counted
from ..helpers import COUNT_BASED, assert_same_model, cut_up, every_classifier
from ..test_model_file import replaced, rewrite
from .corpus import multinomial_scores, reviews, view_bags

TRAIN, TEST = reviews(), reviews(100, seed=1, n_words=70)
TEXT = ["review", "tags"]


@pytest.fixture(params=[False, True], ids=["by value", "hashed"])
def few_tokens(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(counting, "MAX_TOKENS", 16)


def assert_same_text_model(left, right):
    assert view_bags(left.model_.counts.bags) == view_bags(right.model_.counts.bags)
    assert_same_model(left, right, TEST)


@pytest.mark.parametrize("classifier", [*COUNT_BASED, FlexibleNaiveBayes])
def test_each_bag_adds_a_multinomial_term(classifier):
    model = classifier(alpha=0.5).fit(TRAIN, "label")
    others = classifier(alpha=0.5).fit(TRAIN.drop(TEXT), "label").predict_log_proba(TEST)
    expected = softmax(others + sum(multinomial_scores(TRAIN, TEST, name, 0.5) for name in TEXT), axis=1)
    np.testing.assert_allclose(model.predict_proba(TEST), expected, atol=1e-9)


@pytest.mark.parametrize("blank", [pa.array([np.nan] * 5), pa.nulls(5)], ids=["NaN", "null"])
def test_a_batch_with_no_text_does_not_change_what_a_stream_takes_as_text(blank):
    without = pa.table(dict(zip(TEST.column_names, TEST[:5].columns, strict=True)) | dict.fromkeys(TEXT, blank))
    model = NaiveBayesClassifier().partial_fit(TRAIN, "label").partial_fit(without)
    assert model.text_features_ == TEXT
    assert model.model_.schema.features == TRAIN.drop(["label"]).schema
    np.testing.assert_allclose(model.predict_proba(TEST.to_pylist()), model.predict_proba(TEST))


def test_smoothing_shrinks_where_counts_are_thin():
    train = reviews(40, n_words=300).select(["review", "label"])
    model = NaiveBayesClassifier().fit(train, "label")
    prior = model.predict_log_proba(pa.table({"review": [""]}))
    expected = softmax(prior + multinomial_scores(train, TEST, "review"), axis=1)
    np.testing.assert_allclose(model.predict_proba(TEST), expected, atol=1e-9)


@every_classifier
def test_text_alone_is_enough_and_is_saved(classifier, tmp_path, few_tokens):
    model = classifier().fit(TRAIN.select(["review", "label"]), "label")
    assert model.score(TRAIN) > 0.55
    model.save(tmp_path / "model")
    assert_same_text_model(distbayes.load(tmp_path / "model"), model)
    assert_same_text_model(pickle.loads(pickle.dumps(model)), model)


@pytest.mark.parametrize("bounds", [(150,), (0, 1, 3, 290)], ids=["halves", "slivers that guess wrongly"])
def test_the_model_is_the_same_on_any_engine_and_partitions(engine, bounds, few_tokens):
    shuffled = TRAIN.take(np.random.default_rng(0).permutation(len(TRAIN)))
    model, expected = engine.fit(KDBClassifier(), cut_up(shuffled, *bounds)), KDBClassifier().fit(TRAIN, "label")
    assert_same_text_model(model, expected)
    np.testing.assert_allclose(engine.predict_proba(model, cut_up(TEST, 1, 50)), expected.predict_proba(TEST))


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_arrow,
        lambda table: table.to_pandas().astype({"review": object}),
        lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
        lambda table: table.to_pandas(strings_to_categorical=True),
        lambda table: table.set_column(2, "tags", pa.array(table["tags"].to_pylist(), pa.list_view(pa.string()))),
    ],
)
def test_containers_give_the_same_model(convert):
    assert_same_text_model(KDBClassifier().fit(convert(TRAIN), "label"), KDBClassifier().fit(TRAIN, "label"))


def test_text_takes_no_pass_of_its_own():
    with_text, without, table = Counter(), Counter(), reviews(2000).drop("tags")
    table = table.append_column("length", [np.linspace(0, 1, len(table))])
    assert NaiveBayesClassifier().fit(counted(table, with_text), "label").text_features_ == ["review"]
    NaiveBayesClassifier().fit(counted(table.drop("review"), without), "label")
    assert with_text == without


@pytest.mark.parametrize("classifier", [NaiveBayesClassifier, FlexibleNaiveBayes])
def test_adding_and_merging_equal_a_fresh_fit(classifier, few_tokens):
    is_new = np.array(TRAIN["label"]) == "fair"
    first, second, whole = TRAIN.filter(~is_new), TRAIN.filter(is_new), classifier().fit(TRAIN, "label")
    assert_same_text_model(classifier().fit(first, "label").partial_fit(second), whole)
    assert_same_text_model(classifier().fit(first, "label").merge(classifier().fit(second, "label")), whole)


def test_forgetting_undoes_adding():
    extra = reviews(100, seed=2, n_words=90).set_column(4, "label", [["other", "bad"] * 50])
    model, weights = NaiveBayesClassifier().fit(TRAIN, "label"), np.linspace(0.1, 3, 100)
    model.partial_fit(extra, sample_weight=weights).forget(extra[::-1], sample_weight=weights[::-1])
    expected = NaiveBayesClassifier().fit(TRAIN, "label")
    np.testing.assert_array_equal(model.vocabulary_["review"], expected.vocabulary_["review"])
    np.testing.assert_allclose(model.predict_proba(TEST), expected.predict_proba(TEST), atol=1e-9)


def test_only_what_was_counted_can_be_forgotten(few_tokens):
    model = NaiveBayesClassifier().fit(TRAIN, "label")
    before = model.predict_proba(TEST)
    with pytest.raises(ValueError, match="Cannot forget more"):
        model.forget(TRAIN[:1].set_column(0, "review", [["unheard " * 500]]))
    model.partial_fit(TRAIN[:50]).forget(TRAIN[:50])
    np.testing.assert_array_equal(model.predict_proba(TEST), before)


def test_a_stream_finds_its_text_and_keeps_its_lists(tmp_path):
    start = TRAIN[:1].set_column(0, "review", [["fine"]]).set_column(2, "tags", [[[]]])
    model = NaiveBayesClassifier().partial_fit(start, "label", classes=["bad", "fair", "good"])
    assert "review" not in model.text_features_
    model.partial_fit(TRAIN[:200]).save(tmp_path / "model")
    model = distbayes.load(tmp_path / "model").partial_fit(TRAIN[200:]).forget(start)
    assert_same_text_model(model, NaiveBayesClassifier().fit(TRAIN, "label"))


def test_a_declared_class_has_no_tokens(tmp_path):
    model = NaiveBayesClassifier().fit(TRAIN, "label").partial_fit(TRAIN[:5], classes=["awful"])
    model.save(tmp_path / "model")
    np.testing.assert_allclose(distbayes.load(tmp_path / "model").predict_proba(TEST), model.predict_proba(TEST))
    assert "awful" not in model.predict(TEST)


def test_weights_are_repeats_or_if_small_relative():
    repeats = np.arange(len(TRAIN)) % 3
    named = NaiveBayesClassifier(text_features=["review"])
    expected = named.fit(TRAIN.take(np.repeat(np.arange(len(TRAIN)), repeats)), "label").predict_proba(TEST)
    np.testing.assert_allclose(named.fit(TRAIN, "label", repeats).predict_proba(TEST), expected)
    expected = named.fit(TRAIN, "label").predict_proba(TEST)
    np.testing.assert_allclose(named.fit(TRAIN, "label", np.full(len(TRAIN), 1e-6)).predict_proba(TEST), expected)


def test_rare_tokens_share_buckets_within_the_budget():
    table = reviews(2000).select(["review", "label"])
    noise = [" ".join(f"id{r:04}x{i}" for i in range(20)) for r in range(len(table))]
    texts = [f"{text} {own}" for text, own in zip(table["review"].to_pylist(), noise, strict=True)]
    model = NaiveBayesClassifier(alpha=0.01, max_table_size="400kB").fit(
        table.set_column(0, "review", [texts]), "label"
    )
    clean = NaiveBayesClassifier(alpha=0.01).fit(table, "label")
    assert model.table_size_ < 200_000
    assert set(clean.vocabulary_["review"]) < set(model.vocabulary_["review"])
    assert (model.predict(TRAIN) == clean.predict(TRAIN)).mean() > 0.95


def test_empty_unknown_and_very_long_values():
    model = NaiveBayesClassifier(handle_unknown="error").fit(TRAIN.select([*TEXT, "label"]), "label")
    rows = pa.table({"review": [None, "", "?!", "novel", "word2 " * 300_000], "tags": [None, [], [None], ["new"], []]})
    probabilities = model.predict_proba(rows)
    np.testing.assert_allclose(probabilities[:4], np.tile(np.exp(model.model_.smoothing.log_prior), (4, 1)))
    np.testing.assert_allclose(probabilities[4], [0, 0, 1], atol=1e-12)
    assert model.predict_proba(rows[:0]).shape == (0, 3)
    model.partial_fit(pa.table({"review": ["é" * 10**6], "tags": [None], "label": ["bad"]}))
    assert model.table_size_ < 10_000


@pytest.mark.filterwarnings("ignore:Almost all values")
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, TEXT),
        ({"text_features": None}, ["tags"]),
        ({"text_features": ["colour"]}, ["colour", "tags"]),
        ({"text_features": [0]}, TEXT),
        ({"categorical_features": ["review"]}, ["tags"]),
    ],
)
def test_the_model_shows_what_it_took_as_text(settings, expected):
    model = NaiveBayesClassifier(**settings).fit(TRAIN, "label")
    assert model.text_features_ == list(model.vocabulary_) == expected
    assert model.vocabulary_["tags"].tolist() == [f"tag {v}" for v in range(9)]
    assert not set(expected) & set(model.categories_)


def test_importances_tell_words_from_noise():
    noise = [[f"id {r} {i}" for i in range(5)] for r in range(len(TRAIN))]
    model = NaiveBayesClassifier().fit(TRAIN.append_column("noise", [noise]), "label")
    importances = dict(zip(model.feature_names_in_, model.feature_importances_, strict=True))
    assert importances["review"] > 0.1 > importances["colour"] > importances["noise"] == 0


@pytest.mark.parametrize(
    ("settings", "tags", "message"),
    [
        ({"text_features": ["stars"]}, [], "'stars'.* text feature, but holds int64"),
        ({"text_features": ["reviews"]}, [], "nearest names are: 'review'"),
        ({"text_features": "review"}, [], "text_features must be 'auto', None or a list"),
        ({"text_features": ["colour"], "categorical_features": ["colour"]}, [], "'colour' is in both"),
        ({}, [0.5], "'tags'.* fractions"),
        ({}, [["a"]], "'tags' is nested"),
    ],
)
def test_what_cannot_be_text_is_refused(settings, tags, message):
    with pytest.raises(ValueError, match=message):
        NaiveBayesClassifier(**settings).fit(TRAIN.set_column(2, "tags", [[tags] * len(TRAIN)]), "label")


def test_served_columns_must_be_of_the_fitted_kind():
    model = NaiveBayesClassifier().fit(TRAIN, "label")
    with pytest.raises(ValueError, match=r"'review'.* holds int64"):
        model.predict(TEST.set_column(0, "review", TEST["stars"]))
    with pytest.raises(ValueError, match=r"'colour'.* holds lists"):
        model.predict(TEST.set_column(1, "colour", TEST["tags"]))
    with pytest.raises(ValueError, match="different text features"):
        model.merge(NaiveBayesClassifier(text_features=["colour", "review"]).fit(TRAIN, "label"))


def test_damaged_token_counts_are_refused(tmp_path, few_tokens):
    NaiveBayesClassifier().fit(TRAIN, "label").save(tmp_path / "good")
    changes = [
        replaced(lambda d: d["counts"]["tokens"][0]["keys"], np.flip),
        replaced(lambda d: d["counts"]["tokens"][0]["counts"], lambda counts: counts[1:]),
        replaced(lambda d: d["counts"]["tokens"][0]["counts"], np.negative),
        replaced(lambda d: d["counts"]["tokens"][0]["offsets"], lambda offsets: offsets * 2),
        lambda document, members: document["counts"]["tokens"][0].update(feature=1),
        lambda document, members: document["counts"]["tokens"][0].update(ceiling=5),
        lambda document, members: document["counts"].update(bags=[0, 1, 2]),
    ]
    for change in changes:
        (tmp_path / "bad").write_bytes((tmp_path / "good").read_bytes())
        rewrite(tmp_path / "bad", change)
        with pytest.raises(ValueError, match="corrupt"):
            distbayes.load(tmp_path / "bad")


@pytest.mark.parametrize("convert", [pa.ChunkedArray.to_pandas, pa.ChunkedArray.to_numpy, pl.from_arrow])
def test_a_series_of_text_is_one_feature(convert):
    model = NaiveBayesClassifier().fit(convert(TRAIN["review"]), TRAIN["label"])
    expected = NaiveBayesClassifier().fit(TRAIN.select(["review", "label"]), "label")
    np.testing.assert_array_equal(model.predict_proba(convert(TEST["review"])), expected.predict_proba(TEST))


def test_text_that_cannot_be_read_names_the_remedy():
    with pytest.raises(OSError, match="make it a pandas Series"):
        NaiveBayesClassifier().fit(["very good", "very bad"], [0, 1])
    with pytest.raises(ValueError, match="'t' holds text that is not Unicode"):
        NaiveBayesClassifier().fit(pd.DataFrame({"t": ["half \ud83d", ""]}, dtype=object), [0, 1])


def test_long_varied_text_is_still_known_by_value(engine):
    texts = [
        f"a text that is long enough, number {r % 4500}" if r % 50 else [None, ""][r % 100 > 0] for r in range(9000)
    ]
    table = pa.table({"t": texts, "label": np.arange(9000) % 2})
    model = engine.fit(NaiveBayesClassifier(text_features=None, max_categories=None), cut_up(table, 4600))
    assert model.categories_["t"].tolist() == sorted({*texts} - {None})
    assert len(NaiveBayesClassifier().partial_fit(table, "label").forget(table[:4800]).vocabulary_["t"]) < 4200
    if engine.kind == "path":
        kept = model.predict(engine.load([table]), keep=["t"]).compute()["t"]
        assert kept.fillna("").tolist() == [text or "" for text in texts]


@pytest.mark.parametrize("classifier", [NaiveBayesClassifier, WeightedKDBClassifier])
def test_lists_that_have_become_strings_are_refused(classifier):
    baskets = pd.DataFrame({"towns": [["New York"], ["Los Angeles"]] * 5, "label": [0, 1] * 5})
    model, spoilt = classifier().fit(baskets, "label"), baskets.astype({"towns": str})
    with pytest.raises(ValueError, match=r"'towns'.*fitted on lists"):
        model.predict(spoilt)
    with pytest.raises(ValueError, match=r"'towns'.*fitted on lists"):
        model.partial_fit(spoilt, "label")
