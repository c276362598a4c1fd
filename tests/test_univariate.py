from functools import reduce

import numpy as np
import pytest
from scipy.stats import norm

from distbayes import DiscreteEstimator, KernelEstimator, NormalEstimator

every_estimator = pytest.mark.parametrize("make", [lambda: DiscreteEstimator(5), NormalEstimator, KernelEstimator])


def filled(estimator, values, weights=None):
    estimator.add_values(values, weights)
    return estimator


def test_discrete_probabilities():
    estimator = filled(DiscreteEstimator(3), [0, 0.9, 1])
    assert [estimator.get_probability(v) for v in (0, 1.5, 2, 3, -1, np.nan)] == [3 / 6, 2 / 6, 1 / 6, 0, 0, 0]
    assert (estimator.counts.tolist(), estimator.total_count) == ([2, 1, 0], 3)
    assert [estimator.get_count(v) for v in (0, 7)] == [2, 0]
    plain = DiscreteEstimator(3, laplace=False)
    assert plain.get_probability(0) == 0
    assert filled(plain, [0, 1], [3, 1]).get_probability(0) == 0.75


def test_normal_moments_merge_stably_from_single_values():
    rng = np.random.default_rng(0)
    values, weights = 1e9 + rng.normal(size=2000), rng.random(2000)
    merged = reduce(
        NormalEstimator.merge, (filled(NormalEstimator(), [v], [w]) for v, w in zip(values, weights, strict=True))
    )
    mean, std = np.average(values - 1e9, weights=weights), np.cov(values - 1e9, aweights=weights, bias=True) ** 0.5
    assert merged.get_mean() - 1e9 == pytest.approx(mean, abs=1e-5)
    assert merged.get_std_dev() == pytest.approx(std, rel=1e-6)
    assert merged.get_probability(1e9 + 1) == pytest.approx(norm.pdf(1, mean, std), rel=1e-5)


@pytest.mark.parametrize("n_values", [30, 200_000])
@pytest.mark.parametrize("bandwidth", ["silverman", 0.3])
def test_kernel_density_is_the_mean_of_the_kernels(n_values, bandwidth):
    values = 10 * np.random.default_rng(0).lognormal(size=n_values)
    width = 1.06 * values.std() * n_values**-0.2 if bandwidth == "silverman" else bandwidth
    estimator = filled(KernelEstimator(bandwidth), values[:10]).merge(filled(KernelEstimator(bandwidth), values[10:]))
    for query in (-1, 3, 10, values.max()):
        assert estimator.get_probability(query) == pytest.approx(norm.pdf(query, values, width).mean(), rel=1e-6)
    assert estimator.get_probability(1e308) == estimator.get_probability(np.inf) == 0


@pytest.mark.parametrize("make", [NormalEstimator, KernelEstimator])
def test_densities_of_no_values_and_of_one(make):
    assert make().get_probability(0) == 0
    assert filled(make(), [2, 2]).get_probability(2) == pytest.approx(norm.pdf(0, scale=1e-3))


@every_estimator
def test_weights_are_frequencies_and_merging_changes_neither(make):
    left, right = filled(make(), [1, 2, 4], [2, 1, 0]), make()
    right.add_value(3)
    before = left.get_probability(1), right.get_probability(1)
    merged = left.merge(right)
    assert merged.get_probability(2) == pytest.approx(filled(make(), [1, 1, 2, 3]).get_probability(2))
    merged.add_value(1, weight=5)
    assert (left.get_probability(1), right.get_probability(1)) == before


@every_estimator
@pytest.mark.parametrize(
    ("values", "weights", "message"),
    [
        ([1, 2], [1, -1], "not negative"),
        ([1, 2], [1, np.nan], "finite"),
        ([1, np.nan], None, "finite"),
        ([1, 2], [1], "1 weights"),
    ],
)
def test_bad_input_changes_nothing(make, values, weights, message):
    estimator = filled(make(), [0, 3])
    before = estimator.get_probability(1)
    with pytest.raises(ValueError, match=message):
        estimator.add_values(values, weights)
    assert estimator.get_probability(1) == before


def test_bad_symbols_parameters_and_merges():
    estimator = DiscreteEstimator(3)
    with pytest.raises(ValueError, match="symbol 3 is outside the range 0 to 2"):
        estimator.add_values([0, 3])
    assert estimator.total_count == estimator.counts.sum() == 0
    with pytest.raises(ValueError, match="num_symbols"):
        DiscreteEstimator(0)
    with pytest.raises(ValueError, match="bandwidth"):
        KernelEstimator(-1)
    with pytest.raises(ValueError, match="different num_symbols"):
        estimator.merge(DiscreteEstimator(4))
    with pytest.raises(TypeError, match="Cannot merge"):
        estimator.merge(NormalEstimator())


def test_an_outlier_costs_the_other_values_no_precision():
    assert filled(KernelEstimator(1.0), [0, 10, 1e18]).get_probability(5) == pytest.approx(2 / 3 * norm.pdf(5))
