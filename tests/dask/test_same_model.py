"""The same rows give the same model, on any scheduler, in any partitioning and order."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ..conftest import Engine
from ..helpers import assert_same_model, cut_up, discrete_table, every_classifier, mixed_table

TABLES = {"discrete": discrete_table(2000), "mixed": mixed_table(2000)}


@pytest.fixture(params=["threads", "cluster"])
def scheduler(request):
    if request.param == "cluster":
        request.getfixturevalue("cluster")


@every_classifier
@pytest.mark.parametrize("kind", ["path", "dask-frame"])
@settings(max_examples=4)
@given(st.sampled_from(list(TABLES)), st.lists(st.integers(0, 2000), max_size=6), st.integers(0, 99))
def test_any_partitioning_and_order(scheduler, tmp_path_factory, classifier, kind, name, bounds, seed):
    engine, table = Engine(kind, tmp_path_factory.mktemp("parts")), TABLES[name]
    shuffled = table.take(np.random.default_rng(seed).permutation(len(table)))
    parts = cut_up(shuffled, *sorted(bounds))
    model = engine.fit(classifier(), parts)
    assert_same_model(model, classifier().fit(table, "label"), table)
    np.testing.assert_allclose(engine.predict_proba(model, parts), model.predict_proba(shuffled), atol=1e-12)


@every_classifier
@pytest.mark.parametrize("kind", ["path", "dask-frame"])
def test_partitions_of_one_class_or_no_rows(scheduler, tmp_path, classifier, kind):
    table = TABLES["mixed"].sort_by("label")
    ends = np.cumsum(np.unique(table["label"].to_numpy(), return_counts=True)[1])
    model = Engine(kind, tmp_path).fit(classifier(), cut_up(table, 0, ends[0], ends[0], ends[1], ends[2]))
    assert_same_model(model, classifier().fit(table, "label"), table)


@every_classifier
def test_dask_arrays(scheduler, classifier):
    rng = np.random.default_rng(0)
    y, weights = rng.integers(0, 3, 900), rng.integers(0, 3, 900)
    X = np.column_stack((rng.normal(y), rng.binomial(3, 0.2 + y / 5), rng.exponential(1 + y)))
    blocks = da.from_array(X, (250, 2))
    model = classifier().fit(blocks, da.from_array(y, 400), weights)
    assert_same_model(model, classifier().fit(X, y, weights), X)
    for method in (model.predict, model.predict_proba, model.predict_log_proba):
        lazy = method(blocks)
        assert (lazy.shape, lazy.dtype, lazy.chunks[0]) == (method(X).shape, method(X).dtype, blocks.chunks[0])
        np.testing.assert_allclose(lazy.compute(), method(X))


@every_classifier
def test_fractional_weights_agree_to_rounding(engine, classifier):
    table = TABLES["mixed"].append_column("w", [np.random.default_rng(0).choice([0.1, 0.7, 1.3], 2000)])
    model, expected = (
        engine.fit(classifier(), cut_up(table[::-1], 300, 1100), weight="w"),
        classifier().fit(table, "label", "w"),
    )
    assert model.model_.counts.encoding == expected.model_.counts.encoding
    np.testing.assert_allclose(model.predict_proba(table), expected.predict_proba(table), atol=1e-9)
