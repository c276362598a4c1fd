"""Time every classifier through every interface, beside the peers, and print Markdown tables."""

import argparse
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path

from . import comparing, csv_files, daily, engines, files, memory, spark
from .models import MODELS
from .report import draw_chart, geometric_means, table
from .workload import SHAPES, RealData, flights

SUITES = {
    "parquet": files.parquet,
    "csv": csv_files.csv_files,
    "boosting": files.boosting,
    "command": files.command,
    "numpy": memory.arrays,
    "pandas": memory.frames,
    "first-prediction": memory.first_prediction,
    "scikit-bayes": memory.scikit_bayes,
    "densities": memory.densities,
    "latency": memory.latency,
    "dask-frame": engines.dask_frame,
    "dask-array": engines.dask_array,
    "cluster": engines.cluster,
    "spark": spark.beside_mllib,
    "spark-frame": spark.beside_transfer,
    "daily": daily.daily,
    "compare": comparing.comparing,
}


def parsed_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--shapes", nargs="+", choices=[*SHAPES, "all"], default=[], help="of synthetic data")
    parser.add_argument(
        "--data", nargs="+", type=Path, default=[], metavar="FILE", help="of real data; by default, flights"
    )
    parser.add_argument("--label", default="class", help="of the real data")
    parser.add_argument("--drop", nargs="+", default=[], metavar="COLUMN", help="of the real data")
    parser.add_argument("--rows", type=int, default=4_000_000, help="to draw from each real set; 0 takes it as it is")
    parser.add_argument("--weights", nargs="+", choices=["without", "with"], default=["without"])
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the first data set's fits")
    return parser.parse_args()


def main():
    options = parsed_options()
    warnings.simplefilter("ignore")  # of the peers' deprecations
    shapes, rows = options.shapes, options.rows or None
    sets = {name: shape for name, shape in SHAPES.items() if name in shapes or "all" in shapes}
    sets |= {path.stem: RealData(path, options.label, tuple(options.drop), rows) for path in options.data}
    sets = sets or {"flights": RealData(flights(), "label", rows=rows)}
    runs = []
    for (name, data), weights in product(sets.items(), options.weights):
        data, results = replace(data, weighted=weights == "with"), []
        print(f"## {name}, {weights} weights\n")
        for suite in options.suites:
            if own := list(SUITES[suite](data, options.models)):
                print(table(own, with_targets=(name, weights) == ("reference", "without")), end="\n\n", flush=True)
                results += own
        runs.append(results)
    if len(runs) > 1:
        print(f"## Geometric means of the {len(runs)} runs\n\n{table(geometric_means(runs), with_targets=False)}")
    if options.chart:
        draw_chart(runs[0], options.chart)


if __name__ == "__main__":
    main()
