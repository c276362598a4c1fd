"""What the `export` command does."""

from ..core.data.text import printable
from ..estimators.classifiers import load
from .options import Run
from .outputs import ModelOutput


def export_onnx(model_file: str, url: str, missing_text: str, overwrite: bool, run: Run) -> None:
    estimator = load(model_file, storage_options=run.storage)
    ModelOutput(url, overwrite, run).check([model_file])
    estimator.to_onnx(url, missing_text=missing_text, storage_options=run.storage)
    print(f"Exported {estimator.model_type.kind} with {estimator.n_features_in_:,} inputs: {printable(url)}")
