"""The pyspark.ml classes. `test_deployment.py` runs this file again on Spark Connect."""

from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark import TaskContext
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.evaluation import BinaryClassificationEvaluator, MulticlassClassificationEvaluator
from pyspark.ml.feature import SQLTransformer
from pyspark.ml.linalg import Vectors
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder
from pyspark.sql import functions as F
from sklearn import metrics

import distbayes
import distbayes.spark
from distbayes.spark import AODEClassifier, BayesModel, KDBClassifier, NaiveBayesClassifier, scan_parquet

from ..helpers import assert_same_model, cut_up, discrete_table, every_classifier, mixed_table, write_parts

MIXED, DISCRETE = mixed_table(), discrete_table()
FEATURES = DISCRETE.drop("label").column_names


def matrix(rows, name):
    return np.array([row[name].toArray() for row in rows])


@pytest.fixture(scope="module")
def frame(spark, tmp_path_factory):
    return spark.read.parquet(write_parts(tmp_path_factory.mktemp("frame"), [DISCRETE]))


@pytest.fixture(scope="module")
def model(frame):
    return AODEClassifier(featuresCols=FEATURES).fit(frame)


@every_classifier
def test_every_engine_gives_the_same_model_and_scores(spark, tmp_path, classifier):
    table = MIXED.append_column("w", [np.arange(len(MIXED)) % 3]).append_column("id", [range(len(MIXED))])
    folder, features = write_parts(tmp_path / "data", cut_up(table, 0, 700)), MIXED.drop("label").column_names
    expected = classifier(alpha=0.5).fit(table.drop("id"), "label", "w")
    estimator = getattr(distbayes.spark, classifier.__name__)(alpha=0.5, weightCol="w")
    frame = spark.read.parquet(folder)
    assert_same_model(estimator.fit(scan_parquet(spark, folder, columns=features)).to_local(), expected, table)
    estimator.setFeaturesCols(features).fit(frame).to_local().save(tmp_path / "model")
    loaded = distbayes.load(tmp_path / "model")
    assert_same_model(loaded, expected, table)
    rows = sorted(BayesModel.from_local(loaded).transform(frame).select("id", "probability").collect())
    np.testing.assert_allclose(matrix(rows, "probability"), expected.predict_proba(table), rtol=0, atol=1e-9)


@pytest.mark.parametrize("driver_takes", [0, 1 << 20])
@pytest.mark.oldest_spark
def test_many_partitions_are_merged_in_a_tree_or_by_the_driver(frame, monkeypatch, driver_takes):
    monkeypatch.setattr("distbayes.spark.backend.reduce.FETCH_BYTES", driver_takes)
    spread = frame.limit(15).repartition(20)  # some are empty
    fitted = NaiveBayesClassifier(featuresCols=FEATURES).fit(spread)
    assert_same_model(fitted.to_local(), distbayes.NaiveBayesClassifier().fit(DISCRETE[:15], "label"), DISCRETE)


def test_transform_keeps_everything_and_adds_its_columns(spark, model):
    odd = (
        DISCRETE[:3]
        .drop("label")
        .append_column("label", [["yes", None, "new"]])
        .append_column("a.b`c", [[[1], None, []]])
    )
    result, local = (
        model.transform(spark.createDataFrame(odd.rename_columns({"a.b`c": "x"})).withColumnRenamed("x", "a.b`c")),
        model.to_local(),
    )
    added = ["rawPrediction", "probability", "prediction", "predictedLabel", "indexedLabel"]
    assert result.columns == odd.column_names + added
    rows = result.collect()
    assert [row["a.b`c"] for row in rows] == [[1], None, []]
    np.testing.assert_allclose(matrix(rows, "rawPrediction"), local.predict_log_proba(odd))
    assert (
        [row.predictedLabel for row in rows]
        == [model.classes[int(row.prediction)] for row in rows]
        == list(local.predict(odd))
    )
    assert [row.indexedLabel for row in rows] == [2, None, 3]
    with pytest.raises(ValueError, match="'rawPrediction' already exists"):
        model.transform(result)


@pytest.mark.oldest_spark
def test_a_scan_can_be_transformed(spark, tmp_path, model):
    scored = (
        model.copy()
        .setRawPredictionCol("")
        .transform(scan_parquet(spark, write_parts(tmp_path, cut_up(DISCRETE, 300))))
    )
    assert scored.columns == [*DISCRETE.column_names, "probability", "prediction", "predictedLabel", "indexedLabel"]
    np.testing.assert_allclose(matrix(scored.collect(), "probability"), model.to_local().predict_proba(DISCRETE))


@pytest.mark.oldest_spark
def test_numeric_labels_are_predicted_by_value_and_names_stay_text(spark):
    frame = spark.createDataFrame([("a", 2), ("b", 7)], "x string, y smallint").toDF("a.`b` c", "the label")
    with pytest.warns(UserWarning, match="not 0 to 1.*indexedLabel"):
        result = NaiveBayesClassifier(featuresCols=["a.`b` c"], labelCol="the label").fit(frame).transform(frame)
    assert dict(result.dtypes)["predictedLabel"] == "smallint"
    assert [row[-3:] for row in result.collect()] == [(2.0, 2, 0.0), (7.0, 7, 1.0)]


@pytest.mark.oldest_spark
def test_dense_sparse_and_plain_features_give_the_same_model(spark, tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (60, 3)) * np.array([1, 1, 0.7]), rng.integers(0, 2, 60)
    vectors = [
        Vectors.dense(x) if i % 2 else Vectors.sparse(3, {j: v for j, v in enumerate(x) if v}) for i, x in enumerate(X)
    ]
    X[7], vectors[7] = np.nan, None
    frame = spark.createDataFrame(
        [(v, x.tolist(), int(c)) for v, x, c in zip(vectors, X, y, strict=True)], ["features", "array", "label"]
    )
    frame.coalesce(1).write.parquet(str(tmp_path / "data"))
    frame = spark.read.parquet(str(tmp_path / "data"))
    expected, fitted = distbayes.AODEClassifier().fit(X, y), AODEClassifier().fit(frame)
    assert_same_model(fitted.to_local(), expected, X)
    for scorer in (fitted, BayesModel.from_local(expected).setFeaturesCol("array")):
        np.testing.assert_allclose(matrix(scorer.transform(frame).collect(), "probability"), expected.predict_proba(X))
    with pytest.raises(ValueError, match="vector of 2 features, where 3"):
        AODEClassifier().fit(
            spark.createDataFrame([(Vectors.dense(x), 0) for x in ([1, 2, 3], [1, 2])], ["features", "label"])
        )


def test_evaluators_agree_with_scikit_learn(frame, model):
    scored, local, y = model.transform(frame), model.to_local(), DISCRETE["label"].to_numpy()
    expected = {
        "accuracy": metrics.accuracy_score(y, local.predict(DISCRETE)),
        "f1": metrics.f1_score(y, local.predict(DISCRETE), average="weighted"),
        "logLoss": metrics.log_loss(y, local.predict_proba(DISCRETE)),
    }
    for name, value in expected.items():
        assert MulticlassClassificationEvaluator(labelCol="indexedLabel", metricName=name).evaluate(
            scored
        ) == pytest.approx(value)
    for own in (model.evaluate(frame), local.evaluate(frame)):
        assert (own.accuracy, own.log_loss) == pytest.approx((expected["accuracy"], expected["logLoss"]))
    binary = distbayes.AODEClassifier().fit(DISCRETE, "flag")
    auc = BinaryClassificationEvaluator(labelCol="indexedLabel").evaluate(
        BayesModel.from_local(binary).transform(frame)
    )
    assert auc == pytest.approx(metrics.roc_auc_score(DISCRETE["flag"], binary.predict_proba(DISCRETE)[:, 1]))


@pytest.mark.oldest_spark
def test_pipelines_and_cross_validation_save_and_load(spark, tmp_path):
    frame = spark.range(200, numPartitions=2).select(
        (F.col("id") % 2).alias("a"), (F.floor(F.col("id") / 2) % 2).alias("b")
    )
    frame = frame.withColumn("label", F.abs(F.col("a") - F.col("b")).cast("double"))
    kdb = KDBClassifier(featuresCols=["a", "c"], classPrior=np.array([0.5, 0.5]))
    pipeline = Pipeline(stages=[SQLTransformer(statement="SELECT *, b AS c FROM __THIS__"), kdb])
    grid = ParamGridBuilder().addGrid(kdb.k, [0, 1]).build()
    evaluator = MulticlassClassificationEvaluator(metricName="accuracy")
    best = CrossValidator(estimator=pipeline, estimatorParamMaps=grid, evaluator=evaluator, numFolds=2, seed=0).fit(
        frame
    )
    assert best.avgMetrics[0] < 0.7 < best.avgMetrics[1] == 1
    best.save(str(tmp_path / "search"))
    loaded = CrossValidatorModel.load(str(tmp_path / "search"))
    assert isinstance(loaded.bestModel, PipelineModel)
    assert evaluator.evaluate(loaded.transform(frame)) == 1
    assert loaded.getEstimator().getStages()[1].getClassPrior() == [0.5, 0.5]


@pytest.mark.oldest_spark
def test_saving_overwrites_only_when_asked(tmp_path, model):
    path = str(tmp_path / "saved")
    KDBClassifier(k=3, nBins=None).save(path)
    assert (KDBClassifier.load(path).getK(), KDBClassifier.load(path).getNBins()) == (3, None)
    with pytest.raises(Exception, match="already exists"):
        model.save(path)
    model.write().overwrite().save(path)
    loaded = BayesModel.load(path)
    assert (loaded.uid, loaded.getFeaturesCols()) == (model.uid, FEATURES)
    assert_same_model(loaded.to_local(), model.to_local(), DISCRETE)


@pytest.mark.oldest_spark
def test_streaming(spark, tmp_path, frame, model):
    stream = spark.readStream.schema(frame.schema).parquet(write_parts(tmp_path / "in", [DISCRETE]))
    writer = model.transform(stream).writeStream.option("checkpointLocation", str(tmp_path / "checkpoint"))
    writer.trigger(availableNow=True).start(str(tmp_path / "out")).awaitTermination()
    rows = spark.read.parquet(str(tmp_path / "out")).collect()
    assert [row.predictedLabel for row in rows] == list(model.to_local().predict(DISCRETE))


def test_the_scikit_learn_classes_take_spark_input(frame, model):
    local = distbayes.AODEClassifier().fit(frame, "label")
    assert_same_model(local, model.to_local(), DISCRETE)
    assert local.score(frame, "label") == local.score(DISCRETE, "label")
    scored = local.predict_proba(frame, keep=["town"]).toArrow()
    np.testing.assert_allclose(scored.drop("town"), local.predict_proba(DISCRETE))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({}, "Name the features"),
        ({"featuresCol": "colour"}, "column of vectors"),
        ({"featuresCols": ["color"]}, "nearest names are: 'colour'"),
        ({"featuresCols": ["colour", "label"]}, "among the features"),
        ({"featuresCols": FEATURES, "labelCol": "lable"}, "nearest names are: 'label'"),
        ({"featuresCols": FEATURES, "alpha": 0}, "alpha must be"),
        ({"featuresCols": ["colour"], "weightCol": "size"}, "^A sample_weight must be finite"),
    ],
)
@pytest.mark.oldest_spark
def test_errors_read_as_they_do_in_memory(frame, params, message):
    with pytest.raises(ValueError, match=message):
        KDBClassifier(**params).fit(frame)


def test_unknown_params_are_refused():
    with pytest.raises(TypeError, match="no parameter 'n_bins'"):
        KDBClassifier(n_bins=3)


def test_tables_of_200_mb_fit_ship_score_and_save(spark, tmp_path):
    rng = np.random.default_rng(0)
    columns = {f"x{j}": rng.integers(0, 100, 60_000) for j in range(51)}
    table = pa.table(
        columns | {"label": rng.integers(0, 2, 60_000), "w": rng.random(60_000)}
    )  # weights do not compress
    frame = spark.read.parquet(write_parts(tmp_path / "data", cut_up(table, 30_000)))
    fitted = AODEClassifier(featuresCols=list(columns), nBins=None, weightCol="w").fit(frame)
    assert fitted.to_local().table_size_ > 200e6
    fitted.save(str(tmp_path / "model"))
    rows = BayesModel.load(str(tmp_path / "model")).transform(spark.createDataFrame(table[:20])).collect()
    expected = distbayes.AODEClassifier(n_bins=None).fit(table, "label", "w").predict_proba(table[:20])
    np.testing.assert_allclose(matrix(rows, "probability"), expected, atol=1e-9)


def test_a_task_that_fails_once_counts_nothing_twice(spark, tmp_path):
    def flaky(batches):
        yield from batches
        if TaskContext.get().attemptNumber() == 0:
            (tmp_path / f"failed-{uuid4()}").touch()
            raise RuntimeError("The executor hiccuped.")

    frame = spark.read.parquet(write_parts(tmp_path / "data", cut_up(MIXED, 700)))
    fitted = KDBClassifier(featuresCols=MIXED.drop("label").column_names).fit(frame.mapInArrow(flaky, frame.schema))
    assert list(tmp_path.glob("failed-*"))
    assert_same_model(fitted.to_local(), distbayes.KDBClassifier().fit(MIXED, "label"), MIXED)


@pytest.mark.oldest_spark
def test_a_scan_reads_hive_folders_and_names_a_damaged_file(spark, tmp_path):
    pq.write_to_dataset(DISCRETE, tmp_path, ["label", "town"])
    write_parts(tmp_path / "_temporary", [DISCRETE])
    scan = scan_parquet(spark, tmp_path)
    assert_same_model(
        AODEClassifier().fit(scan).to_local(), distbayes.AODEClassifier().fit(DISCRETE, "label"), DISCRETE
    )
    damaged = next(tmp_path.glob("label=no/*/*"))
    damaged.write_bytes(damaged.read_bytes()[:-20])
    with pytest.raises(ValueError, match=f"^Cannot read .*{damaged.name}"):
        AODEClassifier().fit(scan)
