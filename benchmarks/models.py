"""The classifiers, by their short names."""

import distbayes

MODELS = {
    "NB": distbayes.NaiveBayesClassifier,
    "TAN": distbayes.TANClassifier,
    "KDB": distbayes.KDBClassifier,
    "AODE": distbayes.AODEClassifier,
    "HNB": distbayes.HiddenNaiveBayesClassifier,
    "A2DE": distbayes.A2DEClassifier,
    "Flexible": distbayes.FlexibleNaiveBayes,
    "Weighted": distbayes.WeightedKDBClassifier,
}


def passes(name, fitted):
    """How often a fit read the data, barring a closer look at some column."""
    if name == "Weighted":
        return 3  # as it does once the distinct rows outnumber its sample
    return 1 + (name == "KDB") + bool(fitted.cuts_ or fitted.pooled_features_)
