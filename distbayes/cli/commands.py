"""The commands: their options, and the order in which each checks, works and publishes."""

from typing import Annotated, Any, Literal

import typer

from ..core.models.catalogue import MODELS
from .options import (
    GOALS,
    Folding,
    ModelOptions,
    Run,
    ScoreOptions,
    StorageOptions,
    UpdateOptions,
    given_settings,
    option,
    threshold_goal,
    with_groups,
)

app = typer.Typer(
    help="Bayesian network classifiers for data in files and on clusters.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

DRIFTED = 3  # the exit code; 1 is an error, and 2 a mistake in the options

Kind: Any = Literal[tuple(MODELS)]
Data = Annotated[
    str, typer.Argument(metavar="DATA", help="Parquet or CSV (a file, folder or quoted glob), or a Delta table.")
]
ModelFile = Annotated[str, typer.Argument(metavar="MODEL", help="A model file, local or a URL.")]
Label = Annotated[str | None, option("The label, if it is not the column that was fitted.", metavar="COL")]
Weight = Annotated[str | None, option("A column of weights, which are frequencies.", metavar="COL")]
Overwrite = Annotated[bool, option("Replace an existing output.", "--overwrite")]
Json = Annotated[bool, option("Print JSON.", "--json")]


def _rows(help_: str) -> Any:
    return option(f"{help_} Repeatable.", metavar="DATA")


def _columns(help_: str, name: str) -> Any:
    return option(f"{help_} Repeatable.", name, panel="Input", metavar="COL")


@app.command()
@with_groups
def fit(
    data: Data,
    label: Annotated[str, option("The column to predict.", metavar="COL")],
    output: Annotated[str, option("The model file to write.", "--output", "-o", metavar="MODEL")],
    parameters: ModelOptions,
    run: Run,
    model: Annotated[Kind, option("By default, weighted-kdb: the most accurate.")] = "weighted-kdb",
    weight: Weight = None,
    columns: Annotated[list[str] | None, _columns("Use only these features.", "--column")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a model and save it."""
    from . import jobs

    estimator = jobs.estimator_for(model, given_settings(parameters))
    jobs.fit(estimator, data, label, weight, columns, jobs.ModelOutput(output, overwrite, run), run)


@app.command()
@with_groups
def compare(
    data: Data,
    label: Annotated[str, option("The column to predict.", metavar="COL")],
    folding: Folding,
    parameters: ModelOptions,
    run: Run,
    models: Annotated[
        list[str] | None,
        option("As in tan or 'kdb k=3'. Repeatable. By default, the usual five.", "--model", metavar="MODEL"),
    ] = None,
    output: Annotated[
        str | None, option("Save the best, fitted on all rows.", "--output", "-o", metavar="FILE")
    ] = None,
    weight: Weight = None,
    columns: Annotated[list[str] | None, _columns("Use only these features.", "--column")] = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Cross-validate several models and settings in a few passes."""
    from . import jobs, reports

    estimators = reports.candidates(models, given_settings(parameters))
    destination = None if output is None else jobs.ModelOutput(output, overwrite, run)
    reports.compare(estimators, data, label, weight, columns, folding, destination, json, run)


@app.command()
@with_groups
def predict(
    model: ModelFile,
    data: Data,
    output: Annotated[str, option("The folder, or .csv file, to write.", "--output", "-o", metavar="PATH")],
    parameters: ScoreOptions,
    run: Run,
    keep: Annotated[list[str] | None, _columns("Write only these of the input's columns.", "--keep")] = None,
    reasons: Annotated[int | None, option("Also write each row's N strongest reasons.", metavar="N")] = None,
    toward: Annotated[
        str | None, option("Give reasons for this class, not the predicted one.", metavar="CLASS")
    ] = None,
    format: Annotated[Literal["parquet", "csv"] | None, option("Of a folder's files: parquet by default.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write each row's prediction and class probabilities, as parquet or CSV."""
    if toward is not None and reasons is None:
        raise ValueError("--toward needs --reasons.")
    from . import jobs

    estimator = jobs.loaded(model, given_settings(parameters), run)
    jobs.predict(
        jobs.columns_to_write(estimator, reasons, toward),
        model,
        data,
        keep,
        jobs.PredictionsOutput(output, format, overwrite, run),
        run,
    )


@app.command()
@with_groups
def evaluate(
    model: ModelFile,
    data: Data,
    parameters: ScoreOptions,
    run: Run,
    label: Label = None,
    weight: Weight = None,
    best_threshold: Annotated[str | None, option(f"Also find the best threshold for {GOALS}.", metavar="GOAL")] = None,
    json: Json = False,
) -> None:
    """Measure a model on labelled rows."""
    goal = None if best_threshold is None else threshold_goal(best_threshold)
    from . import jobs, reports

    reports.evaluate(jobs.loaded(model, given_settings(parameters), run), data, label, weight, goal, json, run)


@app.command()
@with_groups
def drift(
    model: ModelFile,
    data: Data,
    run: Run,
    fail_above: Annotated[
        float | None, option(f"Exit with {DRIFTED} if a feature's PSI is above this, such as 0.25.", metavar="PSI")
    ] = None,
    weight: Weight = None,
    json: Json = False,
) -> None:
    """Measure how far each feature has moved since training. It needs no labels."""
    from . import jobs, reports

    if reports.drift(jobs.loaded(model, {}, run), data, weight, fail_above, json, run):
        raise typer.Exit(DRIFTED)


@app.command()
@with_groups
def update(
    model: ModelFile,
    output: Annotated[str, option("The new model file. MODEL itself never changes.", "--output", "-o", metavar="NEW")],
    parameters: UpdateOptions,
    run: Run,
    add: Annotated[list[str] | None, _rows("Rows to add.")] = None,
    forget: Annotated[list[str] | None, _rows("Rows to take away, after any are added.")] = None,
    label: Label = None,
    weight: Weight = None,
    overwrite: Overwrite = False,
) -> None:
    """Add rows to a model, take rows away or change its settings, without refitting."""
    if not (settings := given_settings(parameters)) and not add and not forget:
        raise ValueError("There is nothing to do: give --add, --forget or a setting such as --threshold.")
    from . import jobs

    estimator, destination = jobs.loaded(model, settings, run), jobs.ModelOutput(output, overwrite, run)
    jobs.update(estimator, model, add or [], forget or [], label, weight, destination, run)


@app.command()
def export(
    model: ModelFile,
    output: Annotated[str, option("The ONNX file to write.", "--output", "-o", metavar="FILE")],
    missing_text: Annotated[
        str, option("What the graph takes for missing text. By default, <NA>.", metavar="TEXT")
    ] = "<NA>",
    overwrite: Overwrite = False,
    storage_options: StorageOptions = None,
) -> None:
    """Write a model as one ONNX graph, which takes raw columns and runs without Python."""
    from . import jobs

    run = Run(storage_options=storage_options)
    jobs.export(model, missing_text, jobs.ModelOutput(output, overwrite, run), run)


@app.command()
def inspect(model: ModelFile, json: Json = False, storage_options: StorageOptions = None) -> None:
    """Describe a model."""
    from . import reports

    reports.inspect(model, json, Run(storage_options=storage_options))
