"""Whether a collection keeps its rows in the order in which they were read, so that they can be paired by position.

Only what is shown to keep the order passes. So a step that is unknown here, or that Dask renames, is refused.
"""

from collections.abc import Hashable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from dask.core import get_deps
from dask.highlevelgraph import HighLevelGraph

# The kinds of DataFrame step, by the names of their base classes, since Dask does not make the classes public.
_ORDERLY_STEPS = {
    "Blockwise",
    "Concat",
    "CumulativeAggregations",
    "Head",
    "IO",
    "Literal",
    "Loc",
    "MapOverlap",
    "MaybeAlignPartitions",
    "Partitions",
    "Repartition",
    "RollingReduction",
    "Tail",
}
_SUMMARIES = {"Reduction", "SeriesQuantile"}  # of a column, such as its mean, whatever order its rows are in
_MADE_ELSEWHERE = {"FromDelayed", "FromGraph"}


def keeps_order(collection: Any) -> bool:
    if hasattr(collection, "chunks"):
        return _layers_keep_order(collection.dask)
    return all(_step_keeps_order(step) for step in _steps(collection.expr))


def _kinds(step: Any) -> set[str]:
    return {base.__name__ for base in type(step).__mro__}


def _steps(last: Any) -> Iterator[Any]:
    """The steps that the rows go through."""
    waiting, seen = [last], set()
    while waiting:
        if id(step := waiting.pop()) not in seen and not _kinds(step) & _SUMMARIES:
            seen.add(id(step))
            yield step
            waiting += [] if _kinds(step) & _MADE_ELSEWHERE else step.dependencies()


def _step_keeps_order(step: Any) -> bool:
    if _kinds(step) & _MADE_ELSEWHERE:
        return not _mixes_partitions(step.__dask_graph__())
    return bool(_kinds(step) & _ORDERLY_STEPS)


def _layers_keep_order(graph: HighLevelGraph) -> bool:
    """An array's own steps go by position. One that was made from a DataFrame holds all its steps in one layer."""
    return not any(_mixes_partitions(layer) for layer in graph.layers.values() if layer.is_materialized())


def _mixes_partitions(tasks: Mapping[Hashable, Any]) -> bool:
    """Whether two neighbouring results share more than one line of tasks, as they do after any kind of shuffle."""
    inputs, users = get_deps(dict(tasks))

    def ancestors(key: Hashable) -> set[Hashable]:
        found: set[Hashable] = set()
        waiting = [key]
        while waiting:
            new = inputs.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found & inputs.keys()

    results = (key for key in inputs if not users[key])
    for left, right in pairwise(map(ancestors, results)):
        shared = left & right
        if sum(not inputs[key] & shared for key in shared) > 1 or any(len(inputs[key] & shared) > 1 for key in shared):
            return True
    return False
