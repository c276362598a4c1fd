"""Timing the product and a peer side by side."""

import time

SECONDS_EACH = 0.7  # a measurement repeats for about this long, and the best run counts
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}  # for the clusters that are timed


def drained(make, *arguments):
    """Compute a result, if it is lazy, and keep none of it."""
    result = make(*arguments)
    if hasattr(result, "sparkSession"):
        run(result)
    elif hasattr(result, "map_partitions"):
        result.map_partitions(len).compute()
    elif hasattr(result, "map_blocks"):
        result.sum().compute()


def run(frame):
    """Compute a Spark DataFrame."""
    frame.write.format("noop").mode("overwrite").save()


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
