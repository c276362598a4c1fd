"""The rule for words, the keys of tokens, and telling text from categories."""

import unicodedata
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from distbayes import NaiveBayesClassifier
from distbayes.core.data.fingerprints import fingerprints
from distbayes.core.data.values import canonical
from distbayes.core.data.vectors import vector_table
from distbayes.core.text import tokens
from distbayes.core.text.tokens import PAIRS, string_keys, tokens_of


def split(values):
    rows = [[] for _ in values]
    for chunk in tokens_of(canonical(pa.array(values))):
        spelt = [token.decode() for token in chunk.spelt(np.arange(len(chunk.keys))).to_pylist()]
        rows[chunk.rows] = [spelt[start:end] for start, end in pairwise(chunk.bounds)]
    return rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't STOP_me, 2nd-time!", "don t stop_me 2nd time"),
        ("Größe ÉTÉ—Привет", "größe été привет"),
        ("ΟΔΟΣ οδος İȺ", "οδοσ οδοσ iⱥ"),
        ("हिन्दी भाषा مرحبا 안녕 하세요", "हिन्दी भाषा مرحبا 안녕 하세요"),
        ("我爱NLP。すし", "我 爱 nlp す し"),
        ("good👍❤️ \U00020000", "good 👍 ❤ \U00020000"),
        (" \t.\0", ""),
        (b"caf\xc3\xa9 a\xffb \xe4\xb8", "café a b"),
    ],
)
def test_the_rule(text, expected):
    assert split([None, text, text[:0], text]) == [[], expected.split(), [], expected.split()]


@given(st.lists(st.none() | st.text(st.characters(max_codepoint=0xDFF)) | st.text("aB .Ⱥ"), max_size=8))
def test_words_are_runs_of_letters_digits_and_marks_in_any_chunks(monkeypatch, texts):
    def lower(c):
        return c.casefold() if len(c.casefold()) == 1 else c.lower()[0]

    def words(text):
        runs = groupby(text or "", lambda c: c == "_" or unicodedata.category(c)[0] in "LMN")
        return ["".join(map(lower, run)) for is_word, run in runs if is_word]

    monkeypatch.setattr(tokens, "_CHUNK_BYTES", 7)
    assert split(texts) == [*map(words, texts)]


def test_items_are_kept_as_they_are_whatever_their_type():
    assert split([["New York", None, ""], None, [], [None], ["a"]]) == [["New York", ""], [], [], [], ["a"]]
    assert split([[7, None, 2**40], []]) == split([[7.0, np.nan, 2.0**40], None]) == [["7", str(2**40)], []]


def test_lists_and_vectors_have_fingerprints():
    lists = fingerprints([canonical(pa.array([[9], [1, 2], [2, 1], [1, 2, 2], [], None]))[1:]])
    assert lists[0] == lists[1] == fingerprints([canonical(pa.array([[1.0, 2.0]]))])[0] != lists[2]
    assert lists[3] == lists[4] == fingerprints([pa.nulls(1)])[0]
    vectors = fingerprints([canonical(vector_table(sparse.csr_array([[1, 0], [0, 1], [2, 0], [1, 0]]))[0])])
    assert (len(set(vectors)), vectors[0]) == (3, vectors[3])


def test_keys_stay_as_saved_models_have_them():
    (chunk,) = tokens_of(canonical(pa.array(["a internationalisation"])))
    assert chunk.keys.tolist() == [79692065933882641, 1471521544926180239]
    assert chunk.keys_of(PAIRS).tolist() == [140920477545786917, 1521976073760723139]


def test_keys_are_distinct_and_spread_over_the_buckets():
    names = [f"{start}{i}" for start in ("", "a long shared prefix ") for i in range(50_000)]
    keys = string_keys(pa.array(names, pa.large_string()))
    assert len(set(keys.tolist())) == len(names)
    assert np.bincount(keys & 1023).var() < 1.2 * len(names) / 1024


@pytest.mark.parametrize(
    ("values", "is_text"),
    [
        ([f"it is number {i}" for i in range(40)], True),
        ([f"it is number {i}" for i in range(40)] + ["", None] * 100, True),
        ([f"it is number {i}" for i in range(4097)] * 3, True),
        ([f"第{i}个句子" for i in range(40)], True),
        ([f"it is number {i}" for i in range(4096)] * 3, False),
        ([f"Anna Smith{i}" for i in range(40)], False),
        ([f"2024-01-02 10:{i}:00 UTC" for i in range(40)], False),
        ([f"a{i}-be-ef-de-ad" for i in range(40)], False),
        ([f"it is number {i}".encode() for i in range(40)], False),
    ],
)
@pytest.mark.filterwarnings("ignore:Almost all values")
def test_auto_takes_varied_values_of_several_words(values, is_text):
    model = NaiveBayesClassifier().fit(pa.table({"x": values}), np.arange(len(values)) % 2)
    assert model.text_features_ == ["x"] * is_text
