"""Synthetic reviews, and a plain implementation of what the models make of them."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

CLASSES = np.array(["bad", "fair", "good"])


def reviews(n_rows=300, seed=0, n_words=60):
    """Each class prefers its own third of the words and tags. `stars` is evidence too, and `colour` is not."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])

    def drawn(label, n, n_values):
        values = rng.integers(0, n_values, n)
        return np.where(rng.random(n) < 0.3, values // 3 * 3 + label, values)

    texts = [" ".join(f"Word{v}," for v in drawn(label, rng.integers(3, 12), n_words)) for label in y]
    return pa.table(
        {
            "review": pa.array(texts, mask=rng.random(n_rows) < 0.05),
            "colour": rng.choice(["deep sea blue", "red"], n_rows),
            "tags": [[f"tag {v}" for v in drawn(label, rng.integers(0, 4), 9)] for label in y],
            "stars": y + rng.integers(0, 3, n_rows),
            "label": CLASSES[y],
        }
    )


def words(value):
    return re.findall(r"\w+", value.lower()) if isinstance(value, str) else value or []


def multinomial_scores(train, test, column, alpha=1.0):
    counts = {label: Counter() for label in CLASSES}
    for value, label in zip(train[column].to_pylist(), train["label"].to_pylist(), strict=True):
        counts[label].update(words(value))
    vocabulary = set().union(*counts.values())
    mean_count = sum(own.total() for own in counts.values()) / len(vocabulary) / len(counts)
    alpha *= min(1, mean_count / 4)

    def score(value, own):
        known = [word for word in words(value) if word in vocabulary]
        return sum(np.log((own[word] + alpha) / (own.total() + alpha * len(vocabulary))) for word in known)

    return np.array([[score(value, own) for own in counts.values()] for value in test[column].to_pylist()])


def view_bags(bags):
    """Everything in the token counts, as plain values."""
    return bags.classes.categories, {
        name: (table.ceiling, table.present, table.keys.tolist(), table.spelt().to_pylist(), table.counts.tolist())
        for name, table in bags.tables.items()
    }
