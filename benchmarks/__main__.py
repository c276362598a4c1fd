"""Time distbayes beside its peers, and print Markdown tables."""

import argparse
from pathlib import Path

from .speed import MODELS, SUITES
from .timing import Result
from .workload import CACHE, SHAPES


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["reference"])
    parser.add_argument("--cache", type=Path, default=CACHE, help="for the data")
    options = parser.parse_args()

    for shape in options.shapes:
        print(f"\n## {shape}\n\n{Result.HEADER}")
        for suite in options.suites:
            for result in SUITES[suite](SHAPES[shape], options.cache, {name: MODELS[name] for name in options.models}):
                print(result, flush=True)


if __name__ == "__main__":
    main()
