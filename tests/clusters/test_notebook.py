import nbformat
from nbclient import NotebookClient

from ..helpers import ROOT, environment


def test_the_example_notebook_runs():
    notebook = nbformat.read(ROOT / "examples/dask_cluster.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": ROOT / "examples"}}).execute(
        env=environment()
    )
    shown = [kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})]
    assert shown.count("image/png") == 3
    assert "text/html" in shown


def test_a_long_pass_draws_a_bar_that_ends_full():
    source = """
import time, dask.dataframe as dd, pandas as pd, distbayes
rows = pd.DataFrame({"x": [1, 2], "label": [0, 1]})
slow = dd.from_map(lambda part: time.sleep(1.5) or rows, [0], meta=rows[:0])
model = distbayes.NaiveBayesClassifier().fit(slow, "label")
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    NotebookClient(notebook, timeout=120).execute(env=environment())
    (bar,) = (output.data["text/html"] for output in notebook.cells[0].outputs if "data" in output)
    assert bar.startswith("Pass 1 <progress value=1.000></progress> 2 rows")
