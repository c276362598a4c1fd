"""Held-out log-loss of the classifiers and of gradient boosting, as a multiple of LightGBM's, on parquet data sets."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from .models import MODELS
from .peers import BOOSTERS, lightgbm_frame


def losses(table, label, names, order):
    """Of each model, fitted on the first four fifths of the rows in this order and tested on the rest."""
    X, y = table.drop(label), np.unique(table[label].to_numpy(), return_inverse=True)[1]
    train, test = np.split(order, [len(y) * 4 // 5])
    classes, fitted_y = np.unique(y[train], return_inverse=True)
    frame, found = lightgbm_frame(X), []
    for name in names:
        probabilities = np.zeros((len(test), y.max() + 1))  # a class that training lacks gets none
        if name in BOOSTERS:
            probabilities[:, classes] = BOOSTERS[name](frame.iloc[train], fitted_y).predict_proba(frame.iloc[test])
        else:
            probabilities[:, classes] = MODELS[name]().fit(X.take(train), fitted_y).predict_proba(X.take(test))
        found.append(-np.log(np.maximum(probabilities[np.arange(len(test)), y[test]], 1e-15)).mean())
    return found


def parsed_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="one parquet file for each data set")
    parser.add_argument("--label", default="class")
    parser.add_argument("--drop", nargs="+", default=[], help="columns to leave out wherever they occur")
    parser.add_argument("--models", nargs="+", choices=[*MODELS, *BOOSTERS], default=["Weighted", "NB", "Tuned"])
    parser.add_argument("--splits", type=int, default=3, help="how many random splits to average; 0 tests on the end")
    return parser.parse_args()


def main():
    options = parsed_options()
    warnings.simplefilter("ignore")  # of pooled columns, and of the peers' deprecations
    names = [name for name in options.models if name != "LightGBM"]
    print(f"| Data | Rows | LightGBM's loss | {' | '.join(names)} |\n{'| --- ' * (len(names) + 3)}|")
    ratios = []
    for path in options.files:
        table = pq.read_table(path)
        table = table.drop([name for name in options.drop if name in table.column_names])
        table = table.filter(table[options.label].is_valid())
        orders = [np.random.RandomState(11 + split).permutation(len(table)) for split in range(options.splits)]
        runs = [losses(table, options.label, ["LightGBM", *names], own) for own in orders or [np.arange(len(table))]]
        base, *others = np.mean(runs, axis=0)
        ratios.append(np.divide(others, base))
        print(f"| {path.stem} | {len(table):,} | {base:.3g} | {_cells(ratios[-1])} |", flush=True)
    print(f"| Geometric mean | | | {_cells(np.exp(np.log(ratios).mean(axis=0)))} |")
    print(f"| Median | | | {_cells(np.median(ratios, axis=0))} |")


def _cells(ratios):
    return " | ".join(f"{ratio:.2f}" for ratio in ratios)


if __name__ == "__main__":
    main()
