"""One record in Python, and the ONNX export beside LightGBM's, on parquet files of real data. Prints Markdown."""

import argparse
import json
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .models import MODELS
from .peers import lightgbm, lightgbm_frame
from .timing import best_seconds

N_SERVED, N_RECORDS, N_THREADS = 5000, 400, 8


def record_figures(model, served):
    records = json.loads(json.dumps(served[:N_RECORDS].to_pylist(), default=lambda value: value.isoformat()))

    def each(_=None):
        for record in records:
            model.predict_proba(record)

    def in_threads():
        with ThreadPoolExecutor(N_THREADS) as pool:
            list(pool.map(each, range(N_THREADS)))

    alone, together = best_seconds(each, in_threads)
    return {
        "Dict, µs": f"{alone / len(records) * 1e6:.0f}",
        f"Dict, {N_THREADS} threads, µs": f"{together / len(records) / N_THREADS * 1e6:.0f}",
    }


def graph_figures(name, contents, feeds, expected):
    """On one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    run = partial(onnxruntime.InferenceSession(contents, options).run, ["probabilities"])
    rows = [{key: values[row : row + 1] for key, values in feeds.items()} for row in range(len(expected))[:N_RECORDS]]
    singly, at_once = best_seconds(lambda: list(map(run, rows)), partial(run, feeds))
    return {
        f"{name}: MB": f"{len(contents) / 1e6:.2f}",
        f"{name}: one row, µs": f"{singly / len(rows) * 1e6:.0f}",
        f"{name}: a row of a batch, µs": f"{at_once / len(expected) * 1e6:.1f}",
        f"{name}: largest error": f"{abs(run(feeds)[0] - expected).max():.0e}",
    }


def export_figures(model, served):
    with tempfile.TemporaryDirectory() as folder:
        model.to_onnx(path := Path(folder, "model.onnx"))
        return graph_figures("ONNX", path.read_bytes(), model.onnx_inputs(served), model.predict_proba(served))


def lightgbm_figures(features, labels, n_fitted):
    """Its graph takes one float32 matrix, so text must be turned into codes beforehand, which is not timed."""
    from onnxmltools import convert_lightgbm
    from onnxmltools.convert.common.data_types import FloatTensorType

    frame = lightgbm_frame(features)
    peer, served = lightgbm().set_params(n_jobs=1), frame[n_fitted:]  # its threads stall on a busy machine
    peer.fit(frame[:n_fitted], labels[:n_fitted])
    graph = convert_lightgbm(peer, initial_types=[("X", FloatTensorType([None, frame.shape[1]]))], zipmap=False)
    codes = served.apply(lambda own: own.cat.codes.where(own.notna()) if own.dtype == "category" else own)
    feeds = {"X": codes.to_numpy(np.float32, na_value=np.nan)}
    return graph_figures("LightGBM", graph.SerializeToString(), feeds, peer.predict_proba(served))


def figures(table, label, model, with_peer):
    """A fifth of the rows is held out, and some of those are served."""
    table = table.take(np.random.default_rng(0).permutation(len(table))).filter(~pc.field(label).is_null())
    n_fitted = len(table) * 4 // 5
    features, labels = table.drop(label)[: n_fitted + N_SERVED], np.unique(table[label], return_inverse=True)[1]
    model.fit(features[:n_fitted], labels[:n_fitted])
    found = {"Columns": str(features.num_columns)}
    found |= record_figures(model, features[n_fitted:]) | export_figures(model, features[n_fitted:])
    return found | (lightgbm_figures(features, labels, n_fitted) if with_peer else {})


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.serving", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--label", default="class")
    parser.add_argument("--model", choices=[name for name in MODELS if name != "Flexible"], default="Weighted")
    parser.add_argument("--without-peer", action="store_true", help="leave LightGBM out")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for number, path in enumerate(options.files):
        row = {"Data": path.stem}
        row |= figures(pq.read_table(path), options.label, MODELS[options.model](), not options.without_peer)
        for line in [row.keys(), ["---"] * len(row)] * (number == 0) + [row.values()]:
            print(f"| {' | '.join(line)} |", flush=True)


if __name__ == "__main__":
    main()
