"""Timing the product and a peer side by side."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow.parquet as pq
from dask.system import CPU_COUNT

SECONDS_EACH = 0.7  # a measurement repeats for about this long, and the best run counts


def plain_read(folder):
    def drain(path):
        for _ in pq.ParquetFile(path).iter_batches():
            pass

    with ThreadPoolExecutor(CPU_COUNT) as pool:
        list(pool.map(drain, folder.glob("*.parquet")))


def seconds(job):
    """One run, for a peer that takes a minute."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def best_seconds(*jobs):
    """The jobs take turns, so that a busy spell on the machine slows them alike."""
    best, spent, rounds = [float("inf")] * len(jobs), 0.0, 0
    while rounds < 2 or spent < SECONDS_EACH * len(jobs):
        for i, job in enumerate(jobs):
            taken = seconds(job)
            best[i], spent = min(best[i], taken), spent + taken * bool(rounds)  # the first round compiles
        rounds += 1
    return best


@dataclass(frozen=True)
class Result:
    work: str
    model: str
    n_rows: int
    seconds: float
    peer: str
    peer_seconds: float
    at_most: float | None = None  # the target, as a multiple of the peer's time ...
    at_least: float | None = None  # ... or of its speed

    HEADER = (
        "| Work | Model | Million rows/s | Peer | Against the peer | Target |\n| --- | --- | --- | --- | --- | --- |"
    )

    @property
    def missed(self):
        ratio = self.seconds / self.peer_seconds
        return bool((self.at_most and ratio > self.at_most) or (self.at_least and 1 / ratio < self.at_least))

    def __str__(self):
        ratio = self.seconds / self.peer_seconds
        outcome = f"{ratio:.2f}x its time" if self.at_most else f"{1 / ratio:.2f}x its speed"
        target = f"at most {self.at_most}x" if self.at_most else f"at least {self.at_least}x" if self.at_least else ""
        target = target.replace("at most infx", "none")
        speed = f"{self.n_rows / self.seconds / 1e6:.3g}"
        return f"| {self.work} | {self.model} | {speed} | {self.peer} | {outcome} | {target}{' MISSED' * self.missed} |"
