"""Text, lists and counts in records."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from distbayes import MultinomialNB, NaiveBayesClassifier

from ..helpers import dask_frame, every_classifier
from .corpus import reviews

TRAIN, TEST = reviews(), reviews(30, seed=1, n_words=70)


@every_classifier
def test_records_score_as_a_table_does(classifier):
    model = classifier(handle_unknown="error").fit(TRAIN, "label")
    np.testing.assert_allclose(model.predict_proba(TEST.to_pylist()), model.predict_proba(TEST))
    np.testing.assert_allclose(model.predict_proba(TEST.to_pandas().to_dict("records")), model.predict_proba(TEST))


def test_a_list_of_undeclared_type_takes_numbers_or_their_digits():
    frame = pd.DataFrame({"basket": [[1, 2], [3], [1], [3, 4]], "label": [0, 1, 0, 1]})
    model = NaiveBayesClassifier().fit(dask_frame([frame]), "label")
    assert model.predict([{"basket": [1, "2"]}, {"basket": ["3", None, 4.0]}]).tolist() == [0, 1]


def test_counts_are_named_or_a_vector():
    counts, y = np.array([[3, 0], [0, 3]]), [0, 1]
    by_name = MultinomialNB().fit(pd.DataFrame(counts, columns=["a", "b"]), y).predict_proba({"b": 0, "a": 1})
    as_vector = MultinomialNB().fit(pa.table({"v": counts.tolist()}), y).predict_proba({"v": [1, 0]})
    np.testing.assert_allclose([*by_name, *as_vector], [[0.8, 0.2]] * 2)


@pytest.mark.parametrize(
    ("record", "message"),
    [({"review": 3}, "'review' must be text"), ({"tags": "a"}, "must be a list"), ({"tags": [1]}, "are each text")],
)
def test_a_value_of_the_wrong_kind_is_refused(record, message):
    with pytest.raises(ValueError, match=message):
        NaiveBayesClassifier().fit(TRAIN, "label").predict(record)


def test_export_names_what_it_cannot_take(tmp_path):
    with pytest.raises(ValueError, match=r"\['review', 'tags'\] are scored as bags"):
        NaiveBayesClassifier().fit(TRAIN, "label").to_onnx(tmp_path / "model.onnx")


@pytest.mark.filterwarnings("error")
def test_text_that_goes_missing_is_warned_of():
    model = NaiveBayesClassifier().fit(TRAIN, "label")
    model.predict(TRAIN)
    with pytest.warns(UserWarning, match="'review' is almost wholly missing"):
        model.predict(TRAIN.set_column(0, "review", pa.nulls(len(TRAIN))))
