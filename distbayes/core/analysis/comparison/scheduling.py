"""Running many fits in step. Those whose tables would not fit in memory beside the others wait for a later pass."""

from collections import defaultdict
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

from ...contracts.aggregate import Learner
from .sharing import PassPlan, Request, SharedPass, size_of
from .splits import Blocks, Splitter

_SPARE = 1 / 16  # of the budget is always open to a pass, since the evaluations that release tables need a little


class Job:
    """A learner that says which rows and columns each of its aggregates is for."""

    def __init__(self, learner: Generator[Request, Any, Any], is_optional: bool = False) -> None:
        self._learner, self.is_optional = learner, is_optional  # an optional one is given up rather than kept waiting
        self.request: Request | None = None
        self.result: Any = None
        self.n_bytes = 0  # of all that it was sent, any of which it may still hold

    def advance(self, state: Any) -> None:
        try:
            self.request = self._learner.send(state)
        except StopIteration as finished:
            self.request, self.result = None, finished.value
            self.n_bytes = size_of(self.result)

    def give_up(self) -> None:
        self._learner.close()
        self.request, self.result, self.n_bytes = None, None, 0


@dataclass(frozen=True)
class Scheduler:
    splitter: Splitter
    budget: int
    n_threads: int

    def run(self, jobs: list[Job]) -> Learner[None]:
        """Leaves each job with its result, unless it was given up."""
        for job in jobs:
            job.advance(None)
        while any(job.request for job in jobs):
            yield from self._one_pass(jobs)

    def _one_pass(self, jobs: list[Job]) -> Learner[None]:
        # Those that hold the most go first, since their finishing makes the most room.
        waiting = sorted((job for job in jobs if job.request), key=lambda job: (job.is_optional, -job.n_bytes))
        requests = [job.request for job in waiting if job.request]
        plan = PassPlan(requests)
        budget = max(self.budget - sum(job.n_bytes for job in jobs), self.budget * _SPARE)
        answers = plan.answers((yield SharedPass(self.splitter, plan.parts, budget, plan.positions_for(requests[0]))))
        for i, job in enumerate(waiting):
            if job.is_optional and i not in answers:
                job.give_up()
        self._advance([(waiting[i], state) for i, state in answers.items()])

    def _advance(self, answered: list[tuple[Job, Any]]) -> None:
        """Jobs on the same rows may share states, which are not safe across threads, so they take turns."""
        by_rows: dict[Blocks | None, list[tuple[Job, Any]]] = defaultdict(list)
        seen: set[int] = set()
        for job, state in answered:
            job.n_bytes += size_of(state, seen)
            by_rows[job.request and job.request.blocks].append((job, state))

        def advance(turns: list[tuple[Job, Any]]) -> None:
            for job, state in turns:
                job.advance(state)

        context = copy_context()  # which holds the limit on a fit's own threads
        with ThreadPoolExecutor(self.n_threads) as pool:
            list(pool.map(lambda turns: context.copy().run(advance, turns), by_rows.values()))
