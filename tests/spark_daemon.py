"""Spark's daemon of Python workers, with the imports done once for all the workers that it forks."""

import gc

from pyspark import daemon

import distbayes.spark  # noqa: F401

if __name__ == "__main__":
    import pandas  # noqa: F401

    gc.freeze()  # a worker collects garbage after every task, which otherwise takes longer than a small task
    daemon.manager()
