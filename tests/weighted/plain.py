"""Weighted KDB's formulas, row by row and with no tables."""

import numpy as np

from distbayes.core.data.batch import feature_batches
from distbayes.core.encoding.derived import with_derived


def codes_of(model, table):
    ((_, features),) = feature_batches(table.select(model.model_.schema.names))
    return with_derived(model.model_.counts.encoding.encode(features), features, model.model_.ensemble.derived)


def digits_of(chain, codes):
    """Per view and row, with -1 for an unseen code."""
    return np.array([np.append(view.digits.astype(int), -1)[codes[view.column]] for view in chain.links.views])


class PlainChain:
    def __init__(self, chain, codes, labels, amounts):
        self.chain, self.digits, self.labels, self.amounts = chain, digits_of(chain, codes), labels, amounts
        self.class_counts = np.bincount(labels, amounts)

    def alike(self, digits, n_views):
        return (digits[:n_views] == self.digits[:n_views].T).all(axis=1)

    def terms(self, digits, left_out=0):
        """log Q_d - log Q_(d-1), by link and class."""
        estimate, terms = self.class_counts + 1 - left_out, []
        estimate /= estimate.sum()
        for end in self.chain.links.ends:
            alike = self.alike(digits, end)
            counts = np.bincount(self.labels[alike], self.amounts[alike], len(estimate)) - left_out
            shrunk = (counts + self.chain.shrinkage * estimate) / (counts.sum() + self.chain.shrinkage)
            terms.append(np.log(shrunk / estimate))
            estimate = shrunk
        return np.array(terms)

    def score(self, digits):
        return self.chain.weights @ self.terms(digits)


def plain_scores(model, train, labels, amounts, queries):
    ensemble, codes, served = model.model_.ensemble, codes_of(model, train), codes_of(model, queries)
    scores = np.tile(model.model_.smoothing.log_prior, (len(queries), 1))
    for chain in ensemble.chains:
        plain = PlainChain(chain, codes, labels, amounts)
        for score, digits in zip(scores, digits_of(chain, served).T, strict=True):
            score += plain.score(digits) + (digits[0] >= 0) * chain.bias_share * ensemble.bias
    return scores
