"""Running many fits in step, and fewer at a time when their tables would not fit in memory together."""

import math
from collections import defaultdict
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from ...contracts.aggregate import Learner
from .sharing import Plan, Request, SharedPass, size_of
from .splits import Blocks, Split


@dataclass(frozen=True, eq=False)
class Job:
    """A learner that says which rows and columns each of its aggregates is for. It may be started more than once."""

    start: Callable[[], Generator[Request, Any, Any]]
    is_optional: bool = False  # if so, it is given up when memory runs short


class _Running:
    def __init__(self, job: Job) -> None:
        self.job, self._learner = job, job.start()
        self.request: Request | None = None
        self.result: Any = None
        self.n_bytes = 0  # of all that it was sent or has built, any of which it may still hold
        self.advance(None)

    def advance(self, state: Any) -> None:
        try:
            self.request = self._learner.send(state)
        except StopIteration as finished:
            self.request, self.result = None, finished.value
            self.n_bytes = size_of(self.result)


@dataclass(frozen=True)
class Scheduler:
    split: Split
    budget: int
    n_threads: int

    def run(self, jobs: list[Job]) -> Learner[dict[Job, Any]]:
        """The result of each job, but for any optional ones that were given up. One job alone has no budget."""
        results: dict[Job, Any] = {}
        waiting, width = jobs, len(jobs)
        while waiting:
            wave = yield from self._finish([*map(_Running, waiting[:width])])
            results |= {own.job: own.result for own in wave}
            waiting, width = [job for job in waiting if job not in results and not job.is_optional], len(wave)
        return results

    def _finish(self, wave: list[_Running]) -> Learner[list[_Running]]:
        """Returns those that were seen through to their end."""
        while active := [own for own in wave if own.request]:
            plan = Plan([own.request for own in active if own.request])
            is_last_resort = len(active) == 1 and not any(own.job.is_optional for own in wave)
            room = math.inf if is_last_resort else self.budget - sum(own.n_bytes for own in wave)
            computed = (yield SharedPass(self.split, plan.parts, room)) if room > 0 else None
            if computed is None:
                dropped = [own for own in wave if own.job.is_optional] or active[len(active) // 2 :]
                wave = [own for own in wave if own not in dropped]
            else:
                states, computed = plan.answers(computed), None
                self._advance(active, states)
        return wave

    def _advance(self, active: list[_Running], states: list[Any]) -> None:
        """Jobs on the same rows may share states, which are not safe across threads, so they take turns."""
        by_rows: dict[Blocks | None, list[tuple[_Running, Any]]] = defaultdict(list)
        seen: set[int] = set()
        for own, state in zip(active, states, strict=True):
            own.n_bytes += size_of(state, seen)
            by_rows[own.request and own.request.blocks].append((own, state))
        states.clear()

        def advance(turns: list[tuple[_Running, Any]]) -> None:
            for own, state in turns:
                own.advance(state)
            for own, _ in turns:  # such as a model to evaluate, and the look-ups that it has built
                own.n_bytes = max(own.n_bytes, size_of(own.request))

        with ThreadPoolExecutor(self.n_threads) as pool:
            list(pool.map(advance, by_rows.values()))
