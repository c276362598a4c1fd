"""The aggregates obey the laws, and a fit gives one model in few passes, however the rows are laid out."""

import pickle
from collections import Counter
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from threadpoolctl import threadpool_limits

from distbayes import NaiveBayesClassifier, WeightedKDBClassifier
from distbayes.core.data.batch import batches
from distbayes.core.encoding.views import View
from distbayes.core.models.weighted.chains.chain import Links
from distbayes.core.models.weighted.chains.counting import ChainCounting
from distbayes.core.models.weighted.learning import drawing
from distbayes.core.models.weighted.sample.sampling import Prioritiser, PrioritySampling
from distbayes.core.models.weighted.sample.sketches import Digests, Sketching

from ..core import test_merge_laws as suite
from ..core.test_merge_laws import (  # noqa: F401
    test_batches_and_order_do_not_matter,
    test_empty_is_the_identity,
    test_merging_associates,
    test_merging_commutes_and_changes_neither_side,
    test_states_travel,
)
from ..dask.test_collections import counted
from ..helpers import assert_same_model, cut_up
from .data import customers


@cache
def fitted():
    """A model that has a code for every value that the suite's rows can hold."""
    rows = [(None, None, None, "z", 1), *(("ab"[n % 2], n, n / 7, "xy"[n % 2], 1) for n in range(20))]
    return NaiveBayesClassifier(n_bins=3, max_categories=1).fit(suite.as_table(rows).drop("weight"), "label").model_


def sampling():
    counts = fitted().counts
    aggregate = PrioritySampling(counts.encoding, counts.classes, (), (1,), 5, Prioritiser.of(Sketching().empty()))

    def view(state):
        sample = aggregate.trimmed(state)
        order = np.argsort(sample.copies.index.keys)
        entries = [np.nan_to_num(array, nan=-99).tolist() for array in sample.parts[0].take(order)]
        return entries, sample.copies.counts[order].tolist(), sample.ceiling, sample.totals

    return aggregate, view


def chain_counting():
    links = Links.of([*map(View.whole, range(3), fitted().counts.encoding.sizes)])
    aggregate = ChainCounting(fitted().counting(), (), (1.0, 0.3, 7.0), (links, links), are_dense=(True, False))

    def view(state):
        dense, sparse = ([array.tolist() for array in vars(own).values()] for own in aggregate.cell_counts(state))
        assert dense == sparse
        return dense, suite.view_counts(state.singles)

    return aggregate, view


@pytest.fixture(params=[sampling, chain_counting, lambda: (Sketching(), lambda state: np.array(state).tobytes())])
def laws(request):
    return suite.Laws(*request.param())


def test_rows_of_small_numbers_hash_apart():
    X = np.indices((4, 4, 4, 4, 2)).reshape(5, -1).T
    (batch,) = batches(X[:, :3], pa.array(X[:, 3]), pa.array(X[:, 4] + 1))
    assert len(set(Digests.of(batch).row.tolist())) == len(X)


def test_a_row_hashes_alike_whatever_its_types():
    def digests(*columns):
        (batch,) = batches(pa.table(columns, list("abc")), pa.array([1, 2, 3]), None)
        return Digests.of(batch).row.tolist()

    plain = digests([0, None, 2**40], ["x", None, ""], [[1, 2], [], [3]])
    assert digests([-0.0, np.nan, 2.0**40], pa.array(["x", None, ""]).dictionary_encode(), [[1.0, 2], [], [3]]) == plain
    assert not set(digests([0.5, 0, 2**40], ["x", None, ""], [[1, 2], [], [4]])) & set(plain)


TABLE = customers(5000)[0]


@pytest.mark.parametrize(("sample", "passes"), [(5000, 2), (2000, 3)])
def test_passes(monkeypatch, sample, passes):
    monkeypatch.setattr(drawing, "_MAX_ROWS", sample)
    reads = Counter()
    model = WeightedKDBClassifier(k=0).fit(counted(TABLE, reads), "label")
    assert reads == {0: passes, 1: passes}
    model.partial_fit(counted(TABLE, reads), "label").forget(counted(TABLE, reads), "label")
    assert reads == {0: passes + 3, 1: passes + 3}


@pytest.mark.parametrize("changed_pass", [2, 3])
@pytest.mark.parametrize("change", [lambda frame: frame[1:], lambda frame: frame.assign(plan="new")])
def test_data_that_changes_between_passes_is_refused(monkeypatch, change, changed_pass):
    monkeypatch.setattr(drawing, "_MAX_ROWS", 2000)
    data = counted(TABLE, Counter(), lambda frame, n_reads: change(frame) if n_reads == changed_pass else frame)
    with pytest.raises(ValueError, match="changed between passes"):
        WeightedKDBClassifier(k=0).fit(data, "label")


@pytest.mark.spark_too
def test_one_model_from_a_sample_of_weighted_and_repeated_rows(monkeypatch, engine):
    monkeypatch.setattr(drawing, "_MAX_ROWS", 2000)
    rng = np.random.default_rng(0)
    table = TABLE.append_column("w", [rng.lognormal(size=5000)]).take(np.append(rng.integers(0, 5000, 7000), [0] * 500))
    expected = WeightedKDBClassifier().fit(table, "label", "w")
    model = engine.fit(WeightedKDBClassifier(), cut_up(table.sort_by("income"), 10, 4000), weight="w")
    assert model.chains_ == expected.chains_
    np.testing.assert_allclose(model.predict_proba(TABLE), expected.predict_proba(TABLE), atol=1e-9)


def test_one_model_on_any_number_of_threads():
    with threadpool_limits(1):
        expected = WeightedKDBClassifier(n_jobs=1).fit(TABLE, "label")
    with threadpool_limits(3):
        assert_same_model(WeightedKDBClassifier(n_jobs=3).fit(TABLE, "label"), expected, TABLE)


def test_weighted_rows_have_not_drifted_from_themselves():
    weights = np.exp(TABLE["age"].to_numpy())
    model = WeightedKDBClassifier(k=0).fit(TABLE, "label", weights)
    assert model.drift(TABLE, weights).table["psi"].max() < 0.02 < 0.5 < model.drift(TABLE).table["psi"].max()


def test_a_model_travels_compressed():
    model = WeightedKDBClassifier().fit(TABLE, "label").model_
    shipped = pickle.dumps(model.ensemble)
    assert len(shipped) < model.ensemble.nbytes / 2
    for sent, arrived in zip(model.ensemble.chains, pickle.loads(shipped).chains, strict=True):
        np.testing.assert_equal(vars(arrived.counts), vars(sent.counts))
