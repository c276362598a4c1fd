"""Scores, left-out terms, weights and explanations against their plain statements."""

import datetime

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import softmax

from distbayes import WeightedKDBClassifier
from distbayes.core.encoding.cuts import even_cuts
from distbayes.core.encoding.derived import CalendarPart
from distbayes.core.encoding.views import keys_of
from distbayes.core.models.weighted.chains.chain import sorted_with_order
from distbayes.core.models.weighted.chains.tree import Tree
from distbayes.core.models.weighted.learning import regression
from distbayes.core.models.weighted.learning.examples import Examples
from distbayes.core.models.weighted.learning.pruning import prune
from distbayes.core.models.weighted.learning.regression import Penalty, Regression
from distbayes.core.models.weighted.learning.search_kernels import rows_across_sides
from distbayes.core.models.weighted.learning.systematic import systematic_sample
from distbayes.core.models.weighted.learning.terms import Terms
from distbayes.core.models.weighted.sample.observations import Observations, SampleRows
from distbayes.core.scoring.description import Chains

from ..helpers import mixed_table
from .plain import PlainChain, codes_of, digits_of, plain_scores


def hard_table(n_rows, seed):
    """Three classes that only several columns together can tell apart."""
    table, rng = mixed_table(n_rows, seed).drop("label"), np.random.default_rng(seed)
    a, b, c = rng.integers(0, [3, 5, 40], (n_rows, 3)).T
    y = np.where(rng.random(n_rows) < 0.8, (a + b + c // 20) % 3, rng.integers(0, 3, n_rows))
    return pa.table({**table.to_pydict(), "a": a, "b": b, "c": c}), y


@pytest.fixture(scope="module")
def fitted():
    table, y = hard_table(1500, seed=0)
    model = WeightedKDBClassifier().fit(table, y)
    form = model.model_.form()
    assert isinstance(form, Chains)
    assert {step.keys is None for chain in form.chains for step in chain.steps} == {True, False}
    return model, table, y


def test_scores_follow_the_formula(fitted):
    model, table, y = fitted
    new, _ = hard_table(12, seed=5)
    unseen = new.set_column(new.column_names.index("a"), "a", [[7, None, 1] * 4])
    queries = pa.concat_tables([table[:8], new, unseen])
    expected = softmax(plain_scores(model, table, y, np.ones(len(y)), queries), axis=1)
    np.testing.assert_allclose(model.predict_proba(queries), expected, atol=1e-9)


def test_a_long_batch_is_scored_and_explained_as_its_rows_are_alone(fitted):
    model, table, _ = fitted
    queries = table[:7].set_column(table.column_names.index("a"), "a", [[7, None, 1, 0, 2, 1, 0]])
    rows = np.arange(700_003) % 7  # past a block of sums in each of two threads
    np.testing.assert_array_equal(model.predict_proba(queries.take(rows)), model.predict_proba(queries)[rows])
    np.testing.assert_allclose(
        model.explain(queries.take(rows[:5000])), model.explain(queries).iloc[rows[:5000]], atol=1e-12
    )


def test_a_feature_is_credited_with_the_change_in_the_expected_score():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(0, [2, 3, 12], (150, 3)).T
    table, y = pa.table({"a": a, "b": b, "c": c, "same": ["x"] * 150}), (a + b + c // 6) % 2
    model = WeightedKDBClassifier().fit(table, y)
    codes, queries = codes_of(model, table), table[:4].set_column(2, "c", [[0, 5, 7, 11]])
    expected = np.zeros((len(queries), 4))
    for chain in model.model_.ensemble.chains:
        plain = PlainChain(chain, codes, y, np.ones(len(y)))
        distinct, inverse = np.unique(plain.digits.T, axis=0, return_inverse=True)
        of_training = np.array([np.diff(plain.score(digits))[0] for digits in distinct])[inverse]
        for credits, digits in zip(expected, digits_of(chain, codes_of(model, queries)).T, strict=True):
            alike = [plain.alike(digits, n_views) for n_views in range(len(digits) + 1)]
            means = [of_training[rows].mean() if rows.any() else np.diff(plain.score(digits))[0] for rows in alike]
            np.add.at(credits, [view.column for view in chain.links.views], np.diff(means))
    terms = model.explain(queries).to_numpy()[:, :-1]
    np.testing.assert_allclose(terms, expected * np.where(model.predict(queries), 1, -1)[:, None], atol=1e-9)
    assert not terms[:, 3].any()


def examples_of(codes, y, n_classes):
    ones = np.ones(len(y))
    rows = SampleRows(
        codes,
        y.astype(np.uint16),
        ones,
        ones.astype(np.int64),
        ones,
        np.arange(len(y)),
        n_classes,
        np.empty((0, len(y))),
    )
    return Examples.of(Observations.of(rows, codes.max(axis=1) + 1), np.arange(len(codes)), text=None)


def test_left_out_terms_are_those_of_counts_without_the_row(fitted):
    model, table, y = fitted
    codes, chain = codes_of(model, table), max(model.model_.ensemble.chains, key=lambda chain: len(chain.links))
    examples, plain = examples_of(codes, y, 3), PlainChain(chain, codes, y, np.ones(len(y)))
    tree = Tree.of_rows(chain.links.radices, keys_of(chain.links.views, codes), y.astype(np.uint16), plain.amounts, 3)
    terms = examples.terms(tree, tree.leaves, 1.0, chain.shrinkage)
    for row in range(0, len(y), 100):
        expected = plain.terms(plain.digits[:, row], left_out=np.eye(3)[y[row]])[:, examples.classes[:, row]]
        np.testing.assert_allclose(terms[:, :, row], expected[:, 1:] - expected[:, :1], atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_weights_minimise_the_penalised_loss(monkeypatch, n_classes):
    monkeypatch.setattr(regression, "_CONVERGED", 0)
    rng = np.random.default_rng(0)
    terms = np.round(rng.normal(size=(6, n_classes, 2000)) * 16) / 16  # whose differences bfloat16 holds exactly
    amounts = rng.random(2000).astype(np.float32)
    terms[5] = terms[0]  # only the penalty tells these apart
    y = (terms[:3].sum(axis=0) + rng.gumbel(size=terms.shape[1:])).argmax(axis=0)
    examples = examples_of(np.zeros((1, 2000), np.uint16), y, n_classes)
    fit, contests = Regression(examples, 6, map), terms[:, examples.classes, np.arange(2000)]
    fit.terms[fit.add(Penalty.JOINT, np.zeros(6))] = contests[:, 1:] - contests[:, :1]
    fit.fit(amounts, max_steps=25, n_hessians=3)

    bias, weights = np.split(fit.weights, [n_classes])
    scores = (examples.log_prior + bias)[:, None] + np.tensordot(weights, terms, 1)
    scores[y, np.arange(2000)] += np.log(np.bincount(y) / (np.bincount(y) + 1))[y]  # the prior without the row
    errors = amounts * (softmax(scores, axis=0) - np.eye(n_classes)[:, y])
    pull = Penalty.JOINT.strength(6) * np.linalg.solve(np.eye(6) + 1, weights)
    assert abs(np.einsum("pcr,cr->p", terms, errors) + 2 * pull).max() < 0.05 < abs(pull).max()
    assert abs(errors.sum(axis=1) + 2 * bias).max() < 0.05


@pytest.mark.parametrize("n_terms", [1, 4, 7])
def test_the_products_of_the_terms_are_those_of_their_rounded_values(monkeypatch, n_terms):
    monkeypatch.setattr("distbayes.core.models.weighted.learning.terms._PART_TERMS", 100)
    rng = np.random.default_rng(0)
    values, terms = rng.normal(size=(n_terms, 3, 333)) * 10.0 ** rng.integers(-3, 4, 333), Terms(9, (3, 333), map)
    terms[:] = np.full((9, 3, 333), np.nan)  # the spare room must not be read
    terms[:n_terms] = values
    held = np.array([terms.combined(unit) for unit in np.eye(n_terms)], np.float64)
    np.testing.assert_allclose(held, values, rtol=2**-8)

    weights, factors, contests = rng.normal(size=n_terms), rng.normal(size=(3, 333)), np.arange(0, 999, 7)
    np.testing.assert_allclose(terms.combined(weights), np.tensordot(weights, held, 1), atol=1e-2)
    np.testing.assert_allclose(terms.dot(n_terms, factors), np.tensordot(held, factors), rtol=1e-4)
    scaled = held.reshape(n_terms, -1)[:, contests] * factors.flat[contests]
    np.testing.assert_allclose(terms.gram(n_terms, contests, factors.flat[contests]), scaled @ scaled.T, rtol=1e-4)


def test_pruning_drops_last_links_and_makes_up_for_them():
    hessian = np.array([[50, 0, 49.9, 0], [0, 50, 0, 0], [49.9, 0, 50, 0], [0, 0, 0, 50]])
    weights, places, cells = np.array([1.0, 2, 0.5, 1]), [slice(0, 0), slice(1, 3), slice(3, 4)], np.ones(4) * 900

    def pruned(max_cells, steepness=1):
        def loss_of(own):
            return steepness * (own - weights) @ hessian @ (own - weights) / 2

        return prune(weights, np.linalg.inv(hessian), loss_of, places, cells, max_cells)

    assert pruned(np.inf).ends.tolist() == [0, 2, 4]
    np.testing.assert_allclose(pruned(np.inf).weights, [1.499, 2, 0, 1], atol=1e-9)
    assert pruned(1800).ends.tolist() == [0, 2, 3]
    assert pruned(np.inf, steepness=100).ends.tolist() == [0, 3, 4]  # the loss rises far more than was estimated


def test_calendar_parts():
    start = datetime.datetime(1970, 1, 1)
    moments = [start + datetime.timedelta(hours=hours) for hours in np.random.default_rng(0).uniform(-1e6, 1e6, 300)]
    for part, plain in {
        "hour": lambda t: t.hour,
        "weekday": lambda t: t.weekday(),
        "month": lambda t: t.month - 1,
    }.items():
        column, codes = CalendarPart(0, part), np.empty(301, np.uint16)
        column.encode([pa.array([*moments, None], pa.timestamp("us"))], codes)
        assert codes.tolist() == [*map(plain, moments), column.size - 1]


def test_a_common_value_takes_one_of_the_even_bins():
    counts = np.append(1_000_000, np.ones(630))
    sizes = np.bincount(np.searchsorted(even_cuts(np.arange(631.0), counts, 64), np.arange(631)))
    assert sizes.tolist() == [1] + [10] * 63


@pytest.mark.parametrize("largest", [100, 2**62])
def test_sorting_keys_of_any_size(largest):
    keys = np.random.default_rng(0).integers(0, largest, 500)
    ordered, order = sorted_with_order(keys)
    assert ordered.tolist() == keys[order].tolist() == sorted(keys)


@pytest.mark.parametrize(("n_items", "n_draws"), [(1, 5), (50, 1), (50, 1000), (1000, 50)])
@pytest.mark.parametrize("phase", [0.01, 0.5, 0.99])
def test_systematic_draws_fall_on_evenly_spaced_points(n_items, n_draws, phase):
    rng = np.random.default_rng(0)
    sizes = rng.exponential(size=n_items) ** 4 * (rng.random(n_items) < 0.7)
    points = (np.arange(n_draws) + phase) * sizes.sum() / n_draws
    drawn = systematic_sample(np.cumsum(sizes), n_draws, phase)
    assert drawn.tolist() == np.searchsorted(np.cumsum(sizes), points).tolist()


def test_the_search_takes_rows_whose_contest_crosses_sides_up_to_their_limit():
    rng = np.random.default_rng(0)
    classes, sides = rng.integers(0, 5, (4, 30)).astype(np.uint16), np.array([1, -1, 1, -1, 1], np.int16)
    contests, limits = rng.integers(0, 3 * 30, 200).astype(np.uint32), rng.integers(1, 6, 30).astype(np.int16)
    rows = np.empty(200, np.uint32)
    rows = rows[: rows_across_sides(contests, classes, sides, limits.copy(), rows)]
    crosses = (sides[classes[1:]] != sides[classes[0]]).ravel()
    offered = np.bincount(contests[crosses[contests]] % 30, minlength=30)
    assert (offered > limits).any()
    assert np.bincount(rows, minlength=30).tolist() == np.minimum(offered, limits).tolist()
