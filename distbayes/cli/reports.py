"""The commands that report on a model. Reports go to stdout, and everything else to stderr."""

import json
import math
import sys
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from ..core.analysis.summary import summarise
from ..core.data.text import printable
from ..core.models.catalogue import model_type
from ..core.settings.declaration import declarations
from ..display.tables import headline, text_tables
from ..estimators import comparing
from ..estimators.base import BayesClassifier
from ..estimators.classifiers import load
from .engines import engine_for
from .jobs import estimator_for, with_columns
from .options import Folding, Run, model_and_settings
from .outputs import ModelOutput


def candidates(models: list[str] | None, shared: dict[str, Any]) -> dict[str, BayesClassifier]:
    """The estimators by their descriptions. Each takes those of the `shared` settings that it has."""
    estimators, unused = {}, set(shared)
    for description in models or comparing.USUALLY_COMPARED:
        kind, own = model_and_settings(description)
        applicable = shared.keys() & declarations(model_type(kind).settings_type).keys()
        estimators[description] = estimator_for(kind, {name: shared[name] for name in applicable} | own)
        unused -= applicable
    if unused:
        raise ValueError(f"--{unused.pop().replace('_', '-')} applies to none of the models.")
    return estimators


def compare(
    estimators: dict[str, BayesClassifier],
    data: str,
    label: str,
    weight: str | None,
    columns: list[str] | None,
    folding: Folding,
    output: ModelOutput | None,
    as_json: bool,
    run: Run,
) -> None:
    with engine_for(run) as engine:
        rows = engine.open(data)
        if output:
            output.check(rows.locations)
        source = with_columns(rows.source, columns)
        result = comparing.compare(estimators, source, label, weight or None, **vars(folding), progress=not run.quiet)
    print(_json(result.to_dict()) if as_json else result)
    if output:
        output.publish(result.best)
        print(printable(f"Saved {result.table.index[0]}, fitted on all rows: {output.url}"), file=sys.stderr)


def drift(
    estimator: BayesClassifier, data: str, weight: str | None, level: float | None, as_json: bool, run: Run
) -> bool:
    """Whether any feature's index is above the `level`."""
    if level is not None and not 0 <= level < math.inf:
        raise ValueError(f"--fail-above must be 0 or more, not {level}.")
    with engine_for(run) as engine:
        report = estimator.drift(engine.open(data).source, weight or None)
    print(_json(report.to_dict()) if as_json else report)
    if drifted := [] if level is None else report.drifted(level):
        print(printable(f"The PSI is above {level} for {', '.join(drifted)}."), file=sys.stderr)
    return bool(drifted)


def evaluate(
    estimator: BayesClassifier,
    data: str,
    label: str | None,
    weight: str | None,
    goal: dict[str, Any] | None,
    as_json: bool,
    run: Run,
) -> None:
    with engine_for(run) as engine:
        source = engine.open(data).source
        evaluation = estimator.evaluate(source, label or estimator._model.counts.classes.name, weight or None)
    if goal is None:
        print(_json(evaluation.to_dict()) if as_json else evaluation)
    elif as_json:
        print(_json(evaluation.to_dict() | {"best_threshold": evaluation.best_threshold(**goal)}))
    else:
        threshold = evaluation.best_threshold(**goal)
        point = evaluation.curves.set_index("threshold").loc[[threshold]].iloc[0]
        flagged = f"{point['flagged']:.2%} of the rows as {printable(evaluation.classes[evaluation.positive])}"
        effect = f"flags {flagged}, with precision {point['precision']:.4f}"
        print(f"{evaluation}\n\nBest threshold: {threshold!r}, which {effect} and recall {point['recall']:.4f}")


def inspect(model_file: str, as_json: bool, run: Run) -> None:
    estimator = load(model_file, storage_options=run.storage)
    summary = summarise(estimator._model)
    if as_json:
        print(_json(summary))
        return
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(printable(" ".join(repr(estimator).split())), style="bold")
    console.print(headline(summary))
    for title, header, rows in text_tables(summary):
        columns = (Column(name, justify="right" if name == header[-1] else "left", overflow="fold") for name in header)
        table = Table(*columns, box=None, pad_edge=False, header_style="underline")
        for row in rows:
            table.add_row(*row)
        console.print(f"\n{title}", style="bold")
        console.print(table)


def _json(value: Any) -> str:
    """Strict JSON, which has no NaN."""
    return json.dumps(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None), indent=2)
