"""The examples in the README and the manual run."""

import re
import shlex

import matplotlib.pyplot as plt
import pytest

from examples.sample_data import write_folders

from .helpers import ROOT
from .test_cli import call


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    write_folders()


def run_blocks(page, **names):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    assert blocks
    for block in blocks:
        exec(block, names)


RUN_ELSEWHERE = ("spark", "serving", "text")
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "```python" in page.read_text()]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("page", [page.relative_to(ROOT) for page in PAGES if page.stem not in RUN_ELSEWHERE], ids=str)
def test_python_examples(page):
    run_blocks(page)


def test_the_spark_example(spark, tmp_path):
    class Here:
        """The session was started in another folder."""

        read = property(lambda self: self)
        parquet = staticmethod(lambda path: spark.read.parquet(str(tmp_path / path)))

        def __getattr__(self, name):
            return getattr(spark, name)

    run_blocks("docs/spark.md", spark=Here())


def test_the_commands(tmp_path):
    for line in re.findall(r"^distbayes (.*)", (ROOT / "docs/command-line.md").read_text(), re.M):
        assert call(*shlex.split(line))
    assert (tmp_path / "scores/_SUCCESS").exists()


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("cluster_configs/*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
