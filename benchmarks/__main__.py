"""Time every classifier through every interface, beside the peers, and print Markdown tables."""

import argparse
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path

from . import daily, engines, files, memory, spark
from .models import MODELS
from .report import draw_chart, table
from .workload import SHAPES, RealData

SUITES = {
    "parquet": files.parquet,
    "boosting": files.boosting,
    "command": files.command,
    "numpy": memory.arrays,
    "pandas": memory.frames,
    "scikit-bayes": memory.scikit_bayes,
    "densities": memory.densities,
    "latency": memory.latency,
    "dask-frame": engines.dask_frame,
    "dask-array": engines.dask_array,
    "cluster": engines.cluster,
    "spark": spark.beside_mllib,
    "spark-frame": spark.beside_transfer,
    "daily": daily.daily,
}


def parsed_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--shapes", nargs="+", choices=[*SHAPES, "all"], help="by default, reference")
    parser.add_argument("--data", nargs="+", type=Path, default=[], metavar="FILE", help="parquet files of real data")
    parser.add_argument("--label", default="class", help="of the real data")
    parser.add_argument("--weights", nargs="+", choices=["without", "with"], default=["without"])
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the first data set's fits")
    return parser.parse_args()


def main():
    options = parsed_options()
    warnings.simplefilter("ignore")  # of the peers' deprecations
    shapes = options.shapes or ([] if options.data else ["reference"])
    sets = {name: shape for name, shape in SHAPES.items() if name in shapes or "all" in shapes}
    sets |= {path.stem: RealData(path, options.label) for path in options.data}
    runs = []
    for (name, data), weights in product(sets.items(), options.weights):
        data, results = replace(data, weighted=weights == "with"), []
        print(f"## {name}, {weights} weights\n")
        for suite in options.suites:
            if own := list(SUITES[suite](data, options.models)):
                print(table(own, with_targets=(name, weights) == ("reference", "without")), end="\n\n", flush=True)
                results += own
        runs.append(results)
    if options.chart:
        draw_chart(runs[0], options.chart)


if __name__ == "__main__":
    main()
