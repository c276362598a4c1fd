"""Learners that run together share passes and aggregates, and learn what they would alone."""

from collections import Counter

import pytest

from distbayes import AODEClassifier, HiddenNaiveBayesClassifier, KDBClassifier, TANClassifier
from distbayes.core.contracts.aggregate import Joined
from distbayes.core.learning.driver import run, together
from distbayes.estimators.classifiers import estimator_of
from distbayes.estimators.inputs import dataset_of, source_of

from ..dask.test_collections import counted
from ..helpers import CLASSIFIERS, assert_same_model, discrete_table, mixed_table

PAIR_MODELS = [TANClassifier, AODEClassifier, HiddenNaiveBayesClassifier, KDBClassifier]


def fit_together(classifiers, data):
    learners = [c.model_type.learn(data.schema, c()._settings()) for c in classifiers]
    return [estimator_of(model) for model in run(data, together(*learners))]


def dataset(X):
    return dataset_of(source_of(X, None), "label", None, "test")


@pytest.mark.parametrize("table", [discrete_table(), mixed_table()], ids=["discrete", "mixed"])
def test_the_pair_models_take_the_passes_of_kdb_alone(table):
    shared, alone = Counter(), Counter()
    fit_together(PAIR_MODELS, dataset(counted(table, shared)))
    KDBClassifier().fit(counted(table, alone), "label")
    assert shared == alone


@pytest.mark.parametrize("table", [discrete_table(), mixed_table()], ids=["discrete", "mixed"])
def test_models_fitted_together_equal_their_separate_fits(table):
    for classifier, model in zip(CLASSIFIERS, fit_together(CLASSIFIERS, dataset(table)), strict=True):
        assert_same_model(model, classifier().fit(table, "label"), table)


def test_equal_aggregates_are_computed_once():
    data, passes = dataset(mixed_table()), []

    class Recording:
        schema = data.schema

        def aggregate(self, aggregate: Joined):
            passes.append([type(part).__name__ for part in aggregate.parts])
            return data.aggregate(aggregate)

    fit_together(PAIR_MODELS, Recording())
    assert passes == [["TextSurvey"], ["Counting"], ["Counting"]]
