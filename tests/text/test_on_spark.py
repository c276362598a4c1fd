"""Text, lists and vectors of counts on Spark."""

import numpy as np
import pytest
from scipy import sparse

import distbayes

from .corpus import reviews
from .test_count_models import X, Y
from .test_text_features import assert_same_text_model


def vectors(spark, counts):
    """Some dense and some sparse, as Spark's own stages leave them."""
    from pyspark.ml.linalg import Vectors

    rows = [
        (Vectors.dense(own) if r % 3 else Vectors.sparse(len(own), {j: own[j] for j in own.nonzero()[0]}), float(y))
        for r, (own, y) in enumerate(zip(counts.astype(float), Y, strict=True))
    ]
    return spark.createDataFrame(rows, ["features", "label"])


def probabilities(model, frame):
    return [row[0].toArray() for row in model.transform(frame).select("probability").collect()]


def test_text_and_lists_give_the_local_model(spark):
    from distbayes.spark import WeightedKDBClassifier

    table = reviews()
    frame, expected = spark.createDataFrame(table), distbayes.WeightedKDBClassifier().fit(table, "label")
    model = WeightedKDBClassifier(featuresCols=table.column_names[:-1], textFeatures=["review"]).fit(frame)
    assert_same_text_model(model.to_local(), expected)
    np.testing.assert_allclose(probabilities(model, frame), expected.predict_proba(table))


@pytest.mark.parametrize("kind", ["multinomial", "complement", "bernoulli"])
def test_the_probabilities_are_those_of_mllib(spark, kind):
    from pyspark.ml.classification import NaiveBayes

    counts = X > 0 if kind == "bernoulli" else X
    frame, prior = vectors(spark, counts), {} if kind == "complement" else {"fitPrior": "smoothed"}
    model = getattr(distbayes.spark, f"{kind.title()}NB")(alpha=0.5, **prior).fit(frame)
    expected = probabilities(NaiveBayes(modelType=kind, smoothing=0.5).fit(frame), frame)
    np.testing.assert_allclose(model.to_local().predict_proba(sparse.csr_array(counts)), expected, rtol=0, atol=1e-9)
    assert model.numFeatures == X.shape[1]


def test_wide_vectors_stay_sparse_or_are_refused(spark):
    from pyspark.ml.linalg import Vectors

    frame = spark.createDataFrame(
        [(Vectors.sparse(10**6, {r: 1.0}), r % 2) for r in range(2000)], ["features", "label"]
    )
    model = distbayes.spark.MultinomialNB().fit(frame)
    np.testing.assert_allclose(probabilities(model, frame), [[2 / 3, 1 / 3], [1 / 3, 2 / 3]] * 1000)
    with pytest.raises(ValueError, match=r"1,000,000 columns.*MultinomialNB"):
        distbayes.spark.NaiveBayesClassifier().fit(frame)
