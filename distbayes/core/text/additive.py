"""What each token says about the class under additive smoothing, as in multinomial naive Bayes."""

import numpy as np

from ..encoding.classes import Classes
from ..encoding.encoding import Encoding
from .counting import Bags
from .term import TextTerm, TokenScores


def multinomial_term(bags: Bags, classes: Classes, encoding: Encoding, alpha: float, unit: float) -> TextTerm:
    """log P(token | class) under additive smoothing. `alpha` is in the units of the counts, as `unit` is.

    With many classes or rare tokens, most counts are zero and `alpha` would drown the others, so it is scaled down.
    """
    parts: dict[int, list[TokenScores]] = {j: [] for j in encoding.bags}
    for (j, gram), table in bags.tables.items():
        counts = bags.counts_by(classes, j, gram)
        is_seen, totals = counts.sum(axis=1) > 0, counts.sum(axis=0)  # a bucket may be empty
        mean_count = totals.sum() / unit / is_seen.sum() / np.count_nonzero(totals)
        pseudocount = max(alpha * min(1, mean_count / bags.smoothing.ample_count), 1e-300)
        values = np.zeros((len(counts) + 1, len(classes)))
        values[:-1] = np.log(counts + pseudocount) - np.log(totals + pseudocount * is_seen.sum())
        values[:-1][~is_seen] = 0
        parts[j].append(TokenScores(table, gram, values))
    return TextTerm(encoding.schema.features, parts)
