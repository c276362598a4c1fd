"""The manual's examples and the benchmark run."""

import re

import pyarrow.parquet as pq

from benchmarks import text, timing

from ..helpers import ROOT
from .corpus import reviews


def test_the_examples_give_what_they_say():
    names, code = {}, "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/text.md").read_text(), re.S))
    exec(code, names)
    said = re.findall(r"^(\S.*)  # (.*)$", code, re.M)
    assert (
        [repr(eval(expression, names)).replace("[ ", "[") for expression, _ in said] == [own for _, own in said] != []
    )


def test_the_benchmark_compares_both_models(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(timing, "SECONDS_EACH", 0)
    pq.write_table(reviews().drop("tags"), tmp_path / "real.parquet")
    text.main([str(tmp_path / "real.parquet"), "--label=label", "--megabytes=0.05", "--suites", "accuracy", "speed"])
    printed = capsys.readouterr().out
    assert re.search(r"Weighted, all columns \| 0\.[789]", printed)
    assert re.search(r"Predict, parquet \|.*\| [\d.]+x .*\| [\d.]+x ", printed)
