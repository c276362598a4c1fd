"""The commands that write models and predictions. Results go to stdout, and everything else to stderr."""

import reprlib
import time
from typing import Any

from ..core.contracts.output import Output
from ..core.contracts.source import Source
from ..core.data.schema import require_columns
from ..core.data.text import printable
from ..core.models.catalogue import model_type
from ..core.predicting.predictions import LabelsAndProbabilities
from ..core.predicting.reasons import ProbabilitiesAndReasons
from ..display.progress import showing
from ..estimators.base import BayesClassifier
from ..estimators.classifiers import estimator_type, load
from ..estimators.inputs import features_of
from .engines import engine_for
from .options import Run
from .outputs import ModelOutput, PredictionsOutput


def estimator_for(kind: str, parameters: dict[str, Any]) -> BayesClassifier:
    return _with_parameters(estimator_type(model_type(kind))(), parameters)


def loaded(model_file: str, parameters: dict[str, Any], run: Run) -> BayesClassifier:
    return _with_parameters(load(model_file, storage_options=run.storage), parameters | {"progress": not run.quiet})


def _with_parameters(estimator: BayesClassifier, parameters: dict[str, Any]) -> BayesClassifier:
    if foreign := parameters.keys() - estimator.get_params().keys():
        raise ValueError(f"--{foreign.pop().replace('_', '-')} does not apply to --model {estimator.model_type.kind}.")
    estimator.set_params(**parameters)._settings()  # so that a bad value is refused before an engine starts
    return estimator


def with_columns(source: Source, columns: list[str] | None) -> Source:
    require_columns(columns or [], source.all_columns, "chosen")
    return source.select(list(dict.fromkeys(columns or source.columns)))


def fit(
    estimator: BayesClassifier,
    data: str,
    label: str,
    weight: str | None,
    columns: list[str] | None,
    output: ModelOutput,
    run: Run,
) -> None:
    started = time.monotonic()
    with engine_for(run) as engine:
        rows = engine.open(data)
        output.check(rows.locations)
        estimator.set_params(progress=not run.quiet).fit(with_columns(rows.source, columns), label, weight or None)
    output.publish(estimator)
    n_rows, seconds = estimator._model.counts.totals.rows, time.monotonic() - started
    size = f"{n_rows:,} rows and {estimator.n_features_in_:,} features"
    print(f"Fitted {estimator.model_type.kind} on {size} in {seconds:.1f} s: {printable(output.url)}")


def columns_to_write(estimator: BayesClassifier, n_reasons: int | None, toward: str | None) -> Output:
    if n_reasons is None:
        return LabelsAndProbabilities(estimator._model)
    return ProbabilitiesAndReasons(estimator._model, estimator._class_to_explain(toward), n_reasons)


def predict(
    results: Output, model_file: str, data: str, keep: list[str] | None, output: PredictionsOutput, run: Run
) -> None:
    with engine_for(run) as engine, showing(not run.quiet):
        rows = engine.open(data)
        output.check([model_file, *rows.locations])
        features = features_of(rows.source, "the model", results.schema, [])
        kept = list(dict.fromkeys(keep or rows.columns))
        require_columns(kept, rows.source.all_columns, "keep")
        if clashes := set(kept) & set(results.fields.names):
            raise ValueError(
                f"The input already has a column {clashes.pop()!r}. Choose the columns to write with --keep."
            )
        output.publish(rows.source, results, features, kept)
    print(f"Wrote predictions: {printable(output.url)}")


def update(
    estimator: BayesClassifier,
    model_file: str,
    add: list[str],
    forget: list[str],
    label: str | None,
    weight: str | None,
    output: ModelOutput,
    run: Run,
) -> None:
    before = estimator._model.counts
    if (add or forget) and weight is None and before.tables.counts.dtype.kind == "f":
        raise ValueError(
            "The model was fitted with weights. Name their column with --weight, or pass --weight '' for none."
        )
    steps = [(estimator.partial_fit, data) for data in add] + [(estimator.forget, data) for data in forget]
    with engine_for(run) as engine:
        opened = [engine.open(data) for _, data in steps]
        output.check([model_file, *(location for rows in opened for location in rows.locations)])
        for (step, data), rows in zip(steps, opened, strict=True):
            weight_before = estimator._model.counts.totals.weight
            step(rows.source, label or before.classes.name, sample_weight=weight or None)
            if estimator._model.counts.totals.weight == weight_before:
                raise ValueError(f"{data!r} has no labelled rows" + (" that pass the filters." if run.filters else "."))
    estimator.model_ = estimator._to_update(estimator._model)  # which takes up a new limit even with no new rows
    output.publish(estimator)
    after = estimator._model.counts
    change = f"from {before.totals.rows:,} rows to {after.totals.rows:,}" if steps else "the settings"
    if new := sorted(set(after.classes.labels.tolist()) - set(before.classes.labels.tolist())):
        change += f", with the new classes {printable(reprlib.repr(new))}"
    print(f"Updated {change}: {printable(output.url)}")


def export(model_file: str, missing_text: str, output: ModelOutput, run: Run) -> None:
    estimator = load(model_file, storage_options=run.storage)
    output.check([model_file])
    estimator.to_onnx(output.url, missing_text=missing_text, storage_options=run.storage)
    print(f"Exported {estimator.model_type.kind} with {estimator.n_features_in_:,} inputs: {printable(output.url)}")
