"""Passes, alignment and lazy prediction on Dask DataFrames."""

import pickle
import time
from collections import Counter

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.dataframe.dask_expr._expr import Expr
from distributed import Client, LocalCluster

from distbayes import AODEClassifier, KDBClassifier, NaiveBayesClassifier
from distbayes.dask.cluster import n_tasks

from ..helpers import assert_same_model, cut_up, dask_frame, discrete_table, every_count_based, mixed_table, write_parts

FRAME = discrete_table().to_pandas()


def counted(table, reads, change=lambda frame, n_reads: frame):
    frames = [part.to_pandas() for part in cut_up(table, len(table) // 3)]

    def read(number):
        reads[number] += 1
        return change(frames[number], reads[number])

    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(read, range(len(frames)), meta=frames[0][:0], enforce_metadata=False)


@every_count_based
@pytest.mark.parametrize(
    ("table", "extra", "naive_extra"),
    [
        (discrete_table(), 0, 0),
        (mixed_table(), 1, 0),
        (mixed_table(40_000).drop("shop"), 1, 1),
        (discrete_table(40_000).append_column("id", [[f"id {i}" for i in range(40_000)]]), 1, 0),
    ],
)
def test_passes(classifier, table, extra, naive_extra):
    reads = Counter()
    classifier().fit(counted(table, reads), "label")
    passes = 1 + (classifier is KDBClassifier) + (naive_extra if classifier is NaiveBayesClassifier else extra)
    assert reads == {0: passes, 1: passes}


@pytest.mark.parametrize("k", [0, 1])
def test_kdb_with_one_parent_needs_one_pass(k):
    reads = Counter()
    frame = counted(discrete_table(), reads)
    KDBClassifier(k).fit(frame.drop(columns="label"), frame["label"])
    assert reads == {0: 1, 1: 1}


def test_prediction_is_lazy_and_scoring_is_one_pass():
    reads, model = Counter(), AODEClassifier().fit(FRAME, "label")
    frame = counted(discrete_table(), reads)
    model.predict_proba(frame, keep=["town"])
    assert not reads
    assert model.score(frame, "label") == model.score(FRAME, "label")
    assert reads == {0: 1, 1: 1}


@pytest.mark.parametrize(
    "change",
    [
        lambda frame, n_reads: frame[n_reads:],
        lambda frame, n_reads: frame.assign(colour=f"colour {n_reads}"),
        lambda frame, n_reads: frame.assign(label=frame["label"] + "!" * n_reads),
    ],
)
def test_data_that_changes_between_passes_is_refused(change):
    with pytest.raises(ValueError, match="changed between passes"):
        AODEClassifier().fit(counted(mixed_table(), Counter(), change), "label")


def test_unknown_categories_are_merged_by_value():
    frame = dd.from_pandas(pd.DataFrame({"x": list("abbc"), "label": [1, 2, 2, 3]}), npartitions=2).astype("category")
    model = NaiveBayesClassifier().fit(frame, "label")
    assert model.categories_["x"].tolist() == ["a", "b", "c"]
    assert model.predict(frame).compute().tolist() == [1, 2, 2, 3]


def test_text_in_one_partition_and_numbers_in_another_is_refused():
    for beside in (0, 0.5):  # while counting, and while profiling
        frames = [pd.DataFrame({"z": beside, "x": [value], "label": 0}) for value in (1, "a")]
        with pytest.raises(ValueError, match=r"'x'.*text"):
            NaiveBayesClassifier().fit(dask_frame(frames), "label")


@pytest.mark.parametrize(
    "labels",
    [
        lambda frame: frame["label"],
        lambda frame: frame[["label"]],
        lambda frame: frame["label"].to_dask_array(),
        lambda frame: da.from_array(FRAME["label"].to_numpy(str), 170),
        lambda frame: FRAME["label"].to_numpy(),
    ],
)
def test_labels_from_a_second_collection(tmp_path, labels):
    frame = dd.read_parquet(write_parts(tmp_path, cut_up(discrete_table(), *range(50, 600, 50))))
    model = AODEClassifier().fit(frame.drop(columns="label"), labels(frame))
    assert_same_model(model, AODEClassifier().fit(FRAME, "label"), FRAME)


@pytest.mark.parametrize("parts", [[slice(0, 6), slice(6, 10)], [slice(5, 10), slice(0, 5)], [slice(0, 10)]])
def test_misaligned_labels_are_never_paired(parts):
    X, y = (
        dask_frame([FRAME[["colour"]][:5], FRAME[["colour"]][5:10]]),
        dask_frame([FRAME["label"][part] for part in parts]),
    )
    with pytest.raises(ValueError, match="partitioned or indexed differently"):
        NaiveBayesClassifier().fit(X, y)


def test_predictions_assign_back_onto_any_index():
    rows = FRAME[:4].set_axis([30, 10, 10, 20])
    frame, model = dask_frame([rows[:2], rows[:0], rows[2:]]), AODEClassifier().fit(FRAME, "label")
    result = frame.assign(guess=model.predict(frame), yes=model.predict_proba(frame)["yes"]).compute()
    assert result.index.tolist() == [30, 10, 10, 20]
    assert result["guess"].tolist() == model.predict(rows).tolist()
    assert result["yes"].tolist() == model.predict_proba(rows)[:, 2].tolist()


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_keep_carries_columns_and_empty_partitions_are_typed(method):
    model = AODEClassifier().fit(FRAME, "label")
    lazy = getattr(model, method)(dask_frame([FRAME[:0], FRAME]), keep=["label", "town"])
    assert list(lazy.columns) == ["label", "town", *(["prediction"] if method == "predict" else model.classes_)]
    pd.testing.assert_frame_equal(lazy.compute()[["label", "town"]], FRAME[["label", "town"]])
    pd.testing.assert_series_equal(lazy.partitions[0].compute().dtypes, lazy.dtypes)
    pd.testing.assert_series_equal(lazy.partitions[1].compute().dtypes, lazy.dtypes)


@pytest.mark.parametrize("kind", ["frame", "array", "path"])
def test_the_graph_holds_the_model_once(tmp_path, kind):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(0, 250, (40_000, 4)), columns=list("abcd"))
    model = AODEClassifier(n_bins=None).fit(rows, rng.integers(0, 2, 40_000))
    rows[:400].to_parquet(tmp_path / "rows.parquet", row_group_size=2)
    sources = {
        "frame": dd.from_pandas(rows[:400], 200),
        "array": da.from_array(rows[:400].to_numpy(), 2),
        "path": tmp_path,
    }
    with dask.config.set(num_workers=200):
        lazy = model.predict(sources[kind])
    sizes = [len(pickle.dumps(task)) for task in dict((lazy if kind == "array" else lazy.optimize()).dask).values()]
    assert lazy.npartitions == 200
    assert model.table_size_ > 5e6
    assert sum(size > len(pickle.dumps(model.model_)) / 2 for size in sizes) == 1


def test_rows_stay_on_the_workers(cluster):
    def read(seed):
        import distributed

        distributed.get_worker()  # which fails on the driver
        return mixed_table(500, seed).to_pandas()

    frame = dd.from_map(read, range(9), meta=mixed_table(1).to_pandas()[:0])
    with pytest.raises(ValueError, match="No worker"):
        frame.compute(scheduler="sync")
    assert KDBClassifier().fit(frame, "label").model_.counts.totals.rows == 4500


def test_collections_that_the_optimiser_would_merge_differently(tmp_path):
    folder = write_parts(tmp_path, cut_up(discrete_table(), *range(50, 600, 50)))
    X, y = dd.read_parquet(folder, columns=["colour", "size"]), dd.read_parquet(folder)["label"]
    expected = AODEClassifier().fit(FRAME[["colour", "size"]], FRAME["label"])
    for weights in (None, np.ones(600)):
        assert_same_model(AODEClassifier().fit(X, y, weights), expected, FRAME)


def test_rows_in_no_fixed_order_are_never_paired_by_position():
    shuffled = dd.from_pandas(FRAME.assign(key=FRAME.index % 7), 4).set_index("key")
    X, y = shuffled[["colour"]], shuffled["label"]
    assert_same_model(AODEClassifier().fit(X, y), AODEClassifier().fit(FRAME[["colour"]], FRAME["label"]), FRAME)
    with pytest.raises(ValueError, match="no fixed order"):
        AODEClassifier().fit(X, y, np.ones(600))


def test_a_series_in_memory_must_have_the_index_of_the_frame():
    mixed_up = FRAME.sample(frac=1, random_state=0)
    in_order = dd.from_pandas(mixed_up, 4)  # which sorts by index
    assert AODEClassifier().fit(in_order[["colour"]], FRAME["label"]).n_features_in_ == 1
    for X, y in ((in_order[["colour"]], mixed_up["label"]), (mixed_up[["colour"]], in_order["label"])):
        with pytest.raises(ValueError, match="indexed differently"):
            AODEClassifier().fit(X, y)


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("step", [1, -1])
def test_labels_that_are_floats_beside_a_null_stay_integers(step):
    frames = [pd.DataFrame({"x": [1, 2], "label": labels}) for labels in ([0, 1], [1, None])][::step]
    assert NaiveBayesClassifier().fit(dask_frame(frames), "label").classes_.dtype == np.int64


def test_tables_that_cannot_fit_are_refused_before_the_pass_ends():
    reads = Counter()
    with dask.config.set(scheduler="sync"), pytest.raises(ValueError, match="above max_table_size"):
        AODEClassifier(n_bins=None, max_table_size="1MB").fit(counted(mixed_table(60_000), reads), "label")
    assert reads.total() == 1


KEYED = pd.DataFrame({"key": np.random.default_rng(0).permutation(600), "x": np.arange(600) % 2})


class Unheard(Expr):
    """A step that a later Dask might add."""

    _parameters = ("frame",)
    _meta = property(lambda self: self.frame._meta)


@pytest.mark.parametrize(
    "step",
    [
        lambda frame: frame.shuffle("key", shuffle_method="tasks"),
        lambda frame: frame.shuffle("key", shuffle_method="disk").assign(z=1).repartition(npartitions=2),
        lambda frame: frame.repartition(npartitions=1).sort_values("key"),
        lambda frame: frame.merge(KEYED[["key"]], on="key"),
        lambda frame: frame.drop_duplicates(),
        lambda frame: dd.concat([frame, frame.set_index("key", drop=False)], interleave_partitions=True),
        lambda frame: frame.shuffle("key", shuffle_method="tasks").to_dask_array() + 1,
        lambda frame: frame.shuffle("key", shuffle_method="disk").to_dask_array(),
        lambda frame: dd.from_delayed(frame.shuffle("key", shuffle_method="tasks").to_delayed(), KEYED[:0]),
        lambda frame: dd.from_dask_array(frame.shuffle("key", shuffle_method="tasks").to_dask_array()),
        lambda frame: type(frame)(Unheard(frame.expr)),
    ],
)
def test_any_step_that_may_reorder_rows_is_refused(step):
    with pytest.raises(ValueError, match=r"X comes from .* no fixed order"):
        NaiveBayesClassifier().fit(step(dd.from_pandas(KEYED, 4)), KEYED["x"].to_numpy())


@pytest.mark.parametrize(
    "step",
    [
        lambda frame: frame.repartition(npartitions=3)[["x"]],
        lambda frame: frame[frame.key >= 0].astype("float32").reset_index(drop=True),
        lambda frame: frame.fillna(frame.mean()).assign(z=frame.key - frame.key.mean(), t=frame.key.cumsum()),
        lambda frame: frame.assign(a=frame.key.shift(1), b=frame.key.rolling(2).sum(), c=frame.key.diff()),
        lambda frame: dd.concat([frame.partitions[:2], frame.loc[300:]]).map_partitions(lambda part: part),
        lambda frame: dd.get_dummies(frame.categorize("x")).persist(),
        lambda frame: dd.from_delayed(frame.repartition(npartitions=7).to_delayed(), KEYED[:0]),
        lambda frame: frame.repartition(npartitions=7).to_dask_array(lengths=True).rechunk((250, 1)),
        lambda frame: (array := frame.to_dask_array(lengths=True)) - array.mean(axis=0),
    ],
)
def test_steps_that_keep_the_order_are_paired(step):
    X, y = step(dd.from_pandas(KEYED, 4)), KEYED["x"].to_numpy()
    assert NaiveBayesClassifier().fit(X, y).score(X.compute(), y) == 1


@pytest.mark.parametrize("names", [[101, 205, 307], [0, 1, 2]])
def test_integer_column_names_are_matched_by_name(names):
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (90, 3)), columns=names)
    y = (rows[names[0]] > 0).to_numpy()
    model = NaiveBayesClassifier().fit(dd.from_pandas(rows, 2), y)
    scored = model.predict(dd.from_pandas(rows[names[::-1]], 2), keep=[str(names[1])]).compute()
    assert scored.to_dict("list") == {names[1]: rows[names[1]].tolist(), "prediction": y.tolist()}


def test_unknown_values_are_warned_of_on_the_client_once(cluster, recwarn):
    model = NaiveBayesClassifier().fit(FRAME[["colour"]], FRAME["label"])
    model.predict(dd.from_pandas(FRAME.assign(colour=FRAME["colour"].str.upper()), 4)).compute()
    for _ in range(100):  # events arrive on a thread of their own
        if found := [warning for warning in recwarn if "'colour' holds almost only" in str(warning.message)]:
            break
        time.sleep(0.05)
    assert len(found) == 1


def test_a_cluster_that_can_grow_gets_more_tasks_than_it_has_cores():
    options = {
        "processes": False,
        "protocol": "tcp",
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster):
        assert (n_tasks(10**6), n_tasks(10**10), n_tasks(10**15)) == (2, 20, 1000)
        cluster.adapt(minimum=1, maximum=8)
        assert n_tasks(10**6) >= 2 * 8
