"""Synthetic rows whose true probabilities are known."""

import numpy as np
import pyarrow as pa
from scipy.special import expit


def customers(n_rows, seed=0):
    """A table, and each row's probability: a trend, a threshold, two interactions, an effect per shop, and noise."""
    rng, effects = np.random.default_rng(seed), np.random.default_rng(99).normal(size=200)
    age, income, noise = rng.normal(size=(3, n_rows))
    plan, region, shop = rng.integers(0, [4, 6, 200], (n_rows, 3)).T
    odds = 0.8 * age + 1.5 * (income > 0.5) * (plan - 1.5) + 1.5 * ((plan + region) % 3 == 0) + 0.7 * effects[shop] - 1
    columns = {
        "age": age,
        "income": income,
        "noise": noise,
        "plan": pa.array([*"abcd"]).take(plan),
        "region": region,
        "shop": shop * 7919 % 100_003,
        "label": rng.random(n_rows) < expit(odds),
    }
    return pa.table(columns), expit(odds)


def excess_loss(model, n_rows=10_000):
    """The expected log-loss on new customers, over that of the true probabilities."""
    table, truth = customers(n_rows, seed=1000)
    truth = np.column_stack((1 - truth, truth))
    return (truth * model.predict_log_proba(table)).sum() / (truth * np.log(truth)).sum()
