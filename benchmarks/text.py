"""Text and sparse counts, beside scikit-learn and MLlib.

Each FILE is a parquet file of real data, whose longest text column is the one that the peers are given.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import distbayes

from .footprint import peak_bytes
from .report import Speed, table
from .timing import best_seconds, drained, seconds

MODELS = {"NB": distbayes.NaiveBayesClassifier, "Weighted": distbayes.WeightedKDBClassifier}
ALPHAS = (1, 0.3, 0.1, 0.03, 0.01)
N_FILES = 8


def pipeline(alpha=1):
    return make_pipeline(CountVectorizer(), naive_bayes.MultinomialNB(alpha=alpha))


def longest_text(frame):
    return max(frame.select_dtypes(["object", "string"]), key=lambda name: frame[name].str.len().sum())


def accuracy(path, options):
    """Means over three 80/20 splits."""
    frame, results = pd.read_parquet(path), {}
    text, label = longest_text(frame.drop(columns=options.label)), options.label
    for seed in range(3):
        train, test = train_test_split(frame, test_size=0.2, random_state=seed)
        probabilities = {
            f"scikit-learn, alpha={alpha}": pipeline(alpha)
            .fit(train[text].fillna(""), train[label])
            .predict_proba(test[text].fillna(""))
            for alpha in ALPHAS
        }
        for name, model in MODELS.items():
            probabilities[f"{name}, the text alone"] = model().fit(train[[text, label]], label).predict_proba(test)
            probabilities[f"{name}, all columns"] = model().fit(train, label).predict_proba(test)
        classes = np.unique(train[label])
        for name, own in probabilities.items():
            correct = np.mean(classes[own.argmax(axis=1)] == test[label])
            results.setdefault(name, []).append((correct, log_loss(test[label], own, labels=classes)))
    rows = [f"| {name} | {np.mean(own, 0)[0]:.3f} | {np.mean(own, 0)[1]:.3f} |" for name, own in results.items()]
    return "\n".join(["| Model | Accuracy | Log-loss |", "| --- | --- | --- |", *rows])


def write_corpus(path, options, folder):
    """Texts drawn with replacement. Each ends in a random number, so that few of them are equal."""
    frame, rng = pd.read_parquet(path), np.random.default_rng(0)
    rows = pa.table(frame[[longest_text(frame.drop(columns=options.label)), options.label]].dropna())
    n_rows = int(options.megabytes * 1e6 / pc.mean(pc.binary_length(rows[0])).as_py() / N_FILES)
    for number in range(N_FILES):
        drawn, endings = rows.take(rng.integers(0, len(rows), n_rows)), pa.array(rng.integers(0, 2000, n_rows))
        texts = pc.binary_join_element_wise(drawn[0].cast(pa.string()), endings.cast(pa.string()), " ")
        pq.write_table(pa.table({"text": texts, "label": drawn[1]}), Path(folder, f"{number}.parquet"))


def speed(path, options):
    """The peer's time grows with the rows, so it is given one file in memory, and its time is scaled up."""
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(path, options, folder)
        frame, part, peer = pd.read_parquet(folder), pd.read_parquet(Path(folder, "0.parquet")), pipeline()
        their_fit = N_FILES * seconds(partial(peer.fit, part["text"], part["label"]))
        their_prediction = N_FILES * seconds(partial(peer.predict, part["text"]))
        results = []
        for name, model in ((name, model(progress=False)) for name, model in MODELS.items()):
            for place, rows, predict in (
                ("memory", frame, model.predict),
                ("parquet", folder, partial(drained, model.predict)),
            ):
                fit, prediction = best_seconds(partial(model.fit, rows, "label"), partial(predict, rows))
                results.append(Speed(f"Fit, {place}", name, len(frame), fit, "pipeline", their_fit, 10))
                results.append(
                    Speed(f"Predict, {place}", name, len(frame), prediction, "pipeline", their_prediction, 10)
                )
    rate = f"The pipeline fits {options.megabytes / their_fit:.0f} MB a second."
    return f"{table(results, with_targets=True)}\n\n{rate}"


def spark(path, options):
    from pyspark.ml import Pipeline, classification, feature
    from pyspark.sql import SparkSession

    from distbayes.spark import NaiveBayesClassifier, scan_parquet

    session = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
    stages = [
        feature.StringIndexer(inputCol="label", outputCol="index"),
        feature.RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+"),
        feature.CountVectorizer(inputCol="words", outputCol="features"),
        classification.NaiveBayes(labelCol="index"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(path, options, folder)
        frame, ours = session.read.parquet(folder), NaiveBayesClassifier(featuresCols=["text"], progress=False)
        Pipeline(stages=stages).fit(frame.limit(10_000))  # so that the JVM is warm
        theirs, results = seconds(partial(Pipeline(stages=stages).fit, frame)), []
        for place, rows in (("Spark DataFrame", frame), ("Spark scan", scan_parquet(session, folder))):
            results.append(
                Speed(f"Fit, {place}", "NB", frame.count(), *best_seconds(partial(ours.fit, rows)), "MLlib", theirs)
            )
    return table(results, with_targets=False)


def word_counts(n_rows, n_columns, n_classes, per_row=50):
    """Columns are drawn with a chance that falls as one over their rank, as words are."""
    rng = np.random.default_rng(0)
    columns = (n_columns ** rng.random(n_rows * per_row)).astype(np.int32)
    counts = sparse.csr_matrix((np.ones(len(columns)), columns, np.arange(n_rows + 1) * per_row), (n_rows, n_columns))
    counts.sum_duplicates()
    return counts, rng.integers(0, n_classes, n_rows)


def counts(options):
    results, n_rows = [], int(options.megabytes * 1000)
    for n_columns, n_classes in ((5_000, 2), (50_000, 20), (1_000_000, 2), (1_000_000, 20)):
        X, y = word_counts(n_rows, n_columns, n_classes)
        for name in ("MultinomialNB", "ComplementNB", "BernoulliNB"):
            models = getattr(distbayes, name)(progress=False), getattr(naive_bayes, name)()
            ours, theirs = best_seconds(*(lambda own=own, X=X, y=y: own.fit(X, y).predict_proba(X) for own in models))
            work = f"Fit and predict, {n_columns:,} columns, {n_classes} classes"
            results.append(Speed(work, name, n_rows, ours, "same in scikit-learn", theirs, 1))
    return table(results, with_targets=True)


def memory(options):
    """Every token is distinct. Each fit has a process of its own, since a peak never falls."""
    lines = ["| Distinct tokens | Peak memory |", "| --- | --- |"]
    with tempfile.TemporaryDirectory() as folder:
        for number in range(40):
            ids = pa.array(np.arange(number * 10**6, (number + 1) * 10**6)).cast(pa.string())
            texts = pc.binary_join(pa.ListArray.from_arrays(np.arange(0, 10**6 + 1, 10, dtype=np.int32), ids), " id")
            pq.write_table(pa.table({"text": texts, "label": np.arange(10**5) % 2}), Path(folder, f"{number}.parquet"))
            if number + 1 in (10, 20, 40):
                command = [sys.executable, "-c", f"from benchmarks.text import peak_of_fit; peak_of_fit({folder!r})"]
                lines.append(f"| {number + 1} million | {subprocess.check_output(command, text=True).strip()} MB |")
    return "\n".join(lines)


def peak_of_fit(folder):
    distbayes.NaiveBayesClassifier(progress=False).fit(folder, "label")
    print(peak_bytes() // 10**6)


ON_REAL_DATA, SYNTHETIC = {"accuracy": accuracy, "speed": speed, "spark": spark}, {"counts": counts, "memory": memory}


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.text", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--suites", nargs="+", choices=ON_REAL_DATA | SYNTHETIC, default=[*ON_REAL_DATA, *SYNTHETIC])
    parser.add_argument("--label", default="class")
    parser.add_argument("--megabytes", type=float, default=200, help="of text to time")
    options = parser.parse_args(arguments)
    for suite in options.suites:
        if suite in SYNTHETIC:
            print(f"## {suite}\n\n{SYNTHETIC[suite](options)}\n", flush=True)
        for path in options.files if suite in ON_REAL_DATA else ():
            print(f"## {suite}, {path.stem}\n\n{ON_REAL_DATA[suite](path, options)}\n", flush=True)


if __name__ == "__main__":
    main()
