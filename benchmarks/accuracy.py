"""Held-out log-loss of every classifier beside LightGBM, on a folder of parquet data sets."""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from sklearn.metrics import log_loss

from .models import MODELS
from .peers import lightgbm, lightgbm_frame


def losses(table, label, models, seed):
    """On a random 80/20 split. Held-out rows of a class that training lacks are left out."""
    X, y = table.drop(label), table[label].combine_chunks().dictionary_encode().indices.to_numpy()
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) * 4 // 5])
    test, frame = test[np.isin(y[test], y[train])], lightgbm_frame(X)
    peer = lightgbm().fit(frame.iloc[train], y[train])
    chances = [MODELS[name]().fit(X.take(train), y[train]).predict_proba(X.take(test)) for name in models]
    return [log_loss(y[test], own, labels=peer.classes_) for own in (*chances, peer.predict_proba(frame.iloc[test]))]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one NAME.parquet for each data set")
    parser.add_argument("--label", default="class")
    parser.add_argument("--drop", nargs="+", default=[], help="columns to leave out wherever they occur")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--splits", type=int, default=3, help="how many random splits to average")
    options = parser.parse_args()

    print(f"| Data | Rows | {' | '.join(options.models)} | LightGBM |\n{'| --- ' * (len(options.models) + 3)}|")
    results = []
    for path in sorted(options.folder.glob("*.parquet")):
        table = pq.read_table(path)
        table = table.drop([name for name in options.drop if name in table.column_names])
        table = table.filter(table[options.label].is_valid())
        results.append(
            np.mean([losses(table, options.label, options.models, seed) for seed in range(options.splits)], axis=0)
        )
        print(f"| {path.stem} | {len(table):,} | {' | '.join(f'{loss:.3g}' for loss in results[-1])} |", flush=True)
    if not results:
        parser.error(f"there are no .parquet files in {options.folder}")
    ratios = np.exp(np.log(np.divide(results, np.array(results)[:, -1:])).mean(axis=0))
    print(f"| Geometric mean, against LightGBM | | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |")


if __name__ == "__main__":
    main()
