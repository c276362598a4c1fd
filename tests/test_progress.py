"""Bars appear in a terminal, and nowhere else."""

import io
import re
import sys

import pytest

from distbayes import KDBClassifier
from distbayes.display import progress

from .helpers import cut_up, discrete_table, write_parts


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def drawn(monkeypatch, tmp_path):
    """What a fit of two passes draws on a stream."""
    monkeypatch.setattr(progress, "_DELAY", 0)
    monkeypatch.setattr(progress, "_INTERVAL", 0.005)
    folder = write_parts(tmp_path, cut_up(discrete_table(300_000), 150_000))

    def fit(stream, source=lambda folder: folder, **parameters):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", stream)
            KDBClassifier(**parameters).fit(source(folder), "label")
        return re.sub(r"\x1b\[[0-9;?]*\w", "", stream.getvalue())

    return fit


def test_threads(drawn):
    assert re.search(r"(?s)Pass 1 .*100% 300,000 rows.*Pass 2 .*100% 300,000 rows", drawn(Terminal()))
    assert "Pass" not in drawn(Terminal(), progress=False) + drawn(io.StringIO())


def test_a_dask_cluster(cluster, drawn):
    assert re.search(r"(?s)Pass 1 .*100% [\d,]+ rows.*Pass 2 .*100%", drawn(Terminal()))


def test_spark(spark, drawn):
    assert re.search(r"(?s)Pass 1 .*100%.*Pass 2 .*100%", drawn(Terminal(), spark.read.parquet))
