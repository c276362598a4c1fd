"""`drift` flags what has moved, however the model treats the column, and stays quiet otherwise."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given

import distbayes
from distbayes import FlexibleNaiveBayes, NaiveBayesClassifier, WeightedKDBClassifier
from distbayes.core.analysis.drift.observing import Observing
from distbayes.core.analysis.drift.references import references_of
from distbayes.core.data.fingerprints import fingerprints
from distbayes.core.data.values import canonical
from distbayes.core.encoding.baselines import MAX_KNOWN
from distbayes.core.updating.baselines import BaselineCounting

from .core import test_merge_laws as laws
from .helpers import ROOT, cut_up


def bookings(n_rows=8000, seed=0):
    rng = np.random.default_rng(seed)
    price = rng.lognormal(4, 0.5, n_rows)
    return pd.DataFrame(
        {
            "price": price,  # which the label lets the model cut only in its lowest hundredth
            "agent": 2.0 * rng.integers(0, 300, n_rows),
            "shop": [f"shop {n}" for n in rng.integers(0, 2500, n_rows)],  # nearly all pooled
            "booking": [f"{seed}-{n}" for n in range(n_rows)],
            "country": rng.choice(["PT", "GB", "FR", None], n_rows, p=[0.5, 0.3, 0.15, 0.05]),
            "label": np.digitize(price, [13, 15, 17]) % 2,
        }
    )


OLD, NEW = bookings(), bookings(3000, seed=1)
CHANGES = {
    "price": NEW["price"] * 100,
    "agent": NEW["agent"] + 1,  # in the same bins as ever
    "shop": NEW["shop"].str.upper(),
    "country": None,
}
pytestmark = pytest.mark.filterwarnings("ignore:Almost all values")


@pytest.fixture(scope="module")
def model():
    return NaiveBayesClassifier().fit(OLD, "label")


@pytest.mark.parametrize("classifier", [NaiveBayesClassifier, FlexibleNaiveBayes, WeightedKDBClassifier])
def test_each_change_is_flagged_and_nothing_else(tmp_path, classifier):
    classifier().fit(OLD, "label").save(tmp_path / "model")
    model = distbayes.load(tmp_path / "model")
    assert model.drift(NEW).drifted(0.05) == model.drift(NEW[:150]).drifted() == []
    for name, values in CHANGES.items():
        report = model.drift(NEW.drop(columns="label").assign(**{name: values}))
        assert report.drifted(0.05) == report.drifted(1) == [name]
        assert report.table["missing" if name == "country" else "unseen"][name] > 0.9


@pytest.mark.spark_too
def test_the_index_follows_its_formula_on_every_engine(engine, model):
    rows = NEW.assign(
        country=np.resize(np.array(["PT", "GB", "FR", None, "ES"]), 3000), w=np.resize([1, 1, 1, 1, 4], 3000)
    )
    report = model.drift(engine.load(cut_up(pa.table(rows.drop(columns="label")), 0, 700)), "w")
    before = np.append(
        OLD["country"].fillna("none").value_counts(normalize=True)[["PT", "GB", "FR", "none"]], 0.5 / 3000
    )
    now, country = np.array([1, 1, 1, 1, 4]) / 8, report.table.loc["country"]
    assert country["psi"] == pytest.approx((now - before) @ np.log(now / before), rel=1e-3)
    assert country[["missing", "missing_before", "unseen"]].tolist() == pytest.approx([1 / 8, before[3], 1 / 2])
    assert country["moved"].startswith("(unseen, such as ES) 0.0% → 50.0%; PT ")
    pd.testing.assert_frame_equal(report.table, model.drift(rows, "w").table)
    np.testing.assert_allclose(report.values.groupby("feature")[["before", "now"]].sum(), 1)


def test_a_shift_within_one_of_the_model_s_bins_is_measured(model):
    assert model.cuts_["price"].max() < 20
    deciles = np.quantile(OLD["price"], np.arange(1, 10) / 10)
    now = np.bincount(np.digitize(NEW["price"] * 1.4, deciles)) / len(NEW)
    psi = model.drift(NEW.assign(price=NEW["price"] * 1.4)).table["psi"]["price"]
    assert psi == pytest.approx((now - 0.1) @ np.log(now / 0.1), rel=0.05)


def test_baselines_follow_updates():
    model, moved = NaiveBayesClassifier().fit(OLD, "label"), NEW.assign(**CHANGES)
    model.partial_fit(moved)
    both = model.drift(pd.concat([OLD, moved]))
    assert both.drifted(1e-9) == []
    assert both.table["unseen"].max() == 0
    assert model.merge(model).drift(pd.concat([OLD, moved])).drifted(1e-9) == []
    assert model.forget(moved).drift(OLD).drifted(1e-9) == []


def test_more_values_than_are_remembered():
    rng = np.random.default_rng(0)
    old, new = (pa.table({"id": (rng.random(n) ** 1.3 * 3 * MAX_KNOWN).astype(int)}) for n in (200_000, 20_000))
    model = NaiveBayesClassifier(categorical_features=["id"]).fit(old, rng.integers(0, 2, len(old)))
    assert model.drift(new).drifted(0.05) == []
    assert np.isnan(model.drift(new).table["unseen"]["id"])
    assert model.drift(pa.table({"id": -1 - new["id"].to_numpy()})).table["unseen"]["id"] == 1


def test_without_baselines_the_model_s_own_cells_serve():
    model = NaiveBayesClassifier(n_bins=4).fit(OLD, "label")
    counts = model.model_.counts
    model.model_ = replace(model.model_, counts=replace(counts, encoding=replace(counts.encoding, baselines={})))
    assert model.drift(NEW).drifted(0.1) == []
    assert set(model.drift(NEW.assign(**CHANGES | {"agent": 1000})).drifted()) >= {"price", "agent", "country"}


@pytest.mark.parametrize("kind", ["tan", "flexible-nb", "weighted-kdb"])
@pytest.mark.filterwarnings("ignore:The model was fitted with weights")
def test_files_of_format_1(kind):
    folder = ROOT / "tests/saved_models/v1"
    model, rows = distbayes.load(folder / f"{kind}.distbayes"), pq.read_table(folder / "rows.parquet").to_pandas()
    rows = pd.concat([rows] * 10)
    before = model.drift(rows).table["psi"]
    after = model.drift(rows.assign(income=rows["income"] * 100, colour=None, shop="new")).table["psi"]
    assert ((after - before)[["income", "colour"]] > 0.25).all()


def test_arrays_and_mistakes():
    X = np.random.default_rng(0).normal(size=(2000, 2))
    model = NaiveBayesClassifier().fit(X, X[:, 0] > 0)
    assert model.drift(X * [1, 100]).drifted() == ["x1"]
    with pytest.raises(ValueError, match="no rows"):
        model.drift(X[:0])
    with pytest.warns(UserWarning, match="fitted with weights"):
        model.fit(X, X[:, 0] > 0, np.full(len(X), 2)).drift(X)


def test_it_prints_as_plain_text(model):
    text = repr(model.drift(NEW.assign(country="\x1b[31m")))
    assert text.startswith("3,000 rows: 1 of 5 features have a PSI above 0.25")
    assert r"country: (unseen, such as \x1b[31m) 0.0% → 100.0%" in text


def test_fingerprints_depend_on_values_alone_and_never_change():
    def of(values, type_=None):
        return fingerprints([canonical(pa.array(values, type_))]).tolist()

    assert of([1, -2, None], pa.int8()) == of([1.0, -2.0, np.nan], pa.float32())
    assert of(["x", "a", None])[1:] == fingerprints([canonical(pa.array(["a", None]).dictionary_encode())]).tolist()
    assert of([7, 0.5]) + of(["agent"]) == [1061589396743847150, 16840384770399929134, 10049808199551617376]
    assert of(["agent" * 9]) == [11800477205341725248]


@pytest.fixture(scope="module")
def aggregates():
    rows = [(text, n % 18, n / 7, "xy"[n % 2], 1) for n, text in enumerate(["a", "a", "b", "c"] * 10)]
    core = NaiveBayesClassifier(max_categories=1).fit(laws.as_table(rows).drop("weight"), "label").model_

    def view_observed(state):
        return [own.tolist() for own in state.weights], {
            j: laws.view_summary(own) for j, own in state.newcomers.items()
        }

    def view_baselines(state):
        return [(own.weights.tolist(), own.known.tolist()) for own in state.values()]

    return (
        laws.Laws(Observing(core.schema, references_of(core)), view_observed),
        laws.Laws(BaselineCounting(core.counts.encoding.baselines), view_baselines),
    )


@given(laws.ROWS, laws.ROWS)
def test_the_aggregates_merge(aggregates, a, b):
    for own in aggregates:
        left, right = own.of(a), own.of(b)
        assert own.same(own.merge(right, own.merge(own.aggregate.empty(), left)), own.of(a + b))
        assert own.same(left, own.of(a))
