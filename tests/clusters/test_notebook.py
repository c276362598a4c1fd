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
