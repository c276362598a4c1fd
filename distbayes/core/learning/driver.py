"""The driver, which makes the passes that learners ask for."""

from contextlib import nullcontext
from typing import Any

from ..contracts.aggregate import Aggregate, Dataset, Joined, Learner, Result, SlowToRead, unjoined


def run(data: Dataset, learner: Learner[Result]) -> Result:
    """The learner's result. The data is read once for each aggregate that it yields."""
    state = None
    with data.staged() if isinstance(data, SlowToRead) else nullcontext(data) as rows:
        while True:
            try:
                aggregate = learner.send(state)
            except StopIteration as finished:
                return finished.value
            state = _one_pass(rows, aggregate)


def together(*learners: Learner[Any]) -> Learner[list[Any]]:
    """Several learners in step, so that they take no more passes than the slowest. Returns the result of each."""
    results: list[Any] = [None] * len(learners)
    states: dict[int, Any] = dict.fromkeys(range(len(learners)))
    while True:
        requests = {}
        for i, state in states.items():
            try:
                requests[i] = learners[i].send(state)
            except StopIteration as finished:
                results[i] = finished.value
        if not requests:
            return results
        states = dict(zip(requests, (yield Joined(tuple(requests.values()))), strict=True))


def state_of(aggregate: Aggregate[Result]) -> Learner[Result]:
    """The learner that wants just one aggregate."""
    return (yield aggregate)


def _one_pass(data: Dataset, request: Aggregate[Any]) -> Any:
    """The state of `request`, in which equal parts are computed only once."""
    distinct: list[Aggregate[Any]] = []
    for part in unjoined(request):
        if part not in distinct:
            distinct.append(part)
    states = data.aggregate(Joined(tuple(distinct)))
    return _assembled(request, distinct, states)


def _assembled(request: Aggregate[Any], computed: list[Aggregate[Any]], states: tuple[Any, ...]) -> Any:
    if isinstance(request, Joined):
        return tuple(_assembled(part, computed, states) for part in request.parts)
    return states[computed.index(request)]
