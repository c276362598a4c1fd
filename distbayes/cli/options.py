"""Groups of options that several commands share."""

import inspect
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, make_dataclass
from functools import partial, wraps
from typing import Annotated, Any, Literal

import typer

from ..core.models.catalogue import MODELS
from ..core.settings.classifiers import all_declarations
from ..core.settings.declaration import Declaration, Shapes
from ..core.settings.parsing import parse_list, parse_value, split_list, unquoted


def option(help_: str, *names: str, panel: str | None = None, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help_, rich_help_panel=panel, metavar=metavar, show_default=False)


_input, _engine = partial(option, panel="Input"), partial(option, panel="Engine")
Tests = Annotated[
    list[str] | None,
    _input("Only rows that pass, as in 'month>=3' or 'plan in a,b'. Repeatable.", "--filter", metavar="TEST"),
]
StorageOptions = Annotated[
    list[str] | None, _input("An fsspec option for all URLs. Repeatable.", "--storage-option", metavar="KEY=VALUE")
]


@dataclass(frozen=True)
class Run:
    filters: Tests = None
    storage_options: StorageOptions = None
    csv_options: Annotated[
        list[str] | None,
        _input("A keyword of scan_csv, as in encoding=cp1252. Repeatable.", "--csv-option", metavar="KEY=VALUE"),
    ] = None
    engine: Annotated[Literal["dask", "spark"], _engine("Dask, the default, runs on local threads.")] = "dask"
    scheduler: Annotated[str | None, _engine("Run on this Dask cluster.", metavar="ADDRESS")] = None
    table: Annotated[bool, _engine("On Spark, DATA is a catalog table.", "--table")] = False
    direct: Annotated[bool, typer.Option("--direct", hidden=True)] = False  # does nothing; old scripts pass it
    quiet: Annotated[bool, option("Show no progress.", "--quiet", "-q")] = False

    def __post_init__(self) -> None:
        if self.engine == "spark" and self.scheduler:
            raise ValueError("--scheduler is for Dask. Give Spark's master to spark-submit, or set SPARK_REMOTE.")
        if self.engine == "dask" and (self.table or self.direct):
            raise ValueError("--table and --direct need --engine spark.")
        if self.table and self.direct:
            raise ValueError("--direct reads files, so it cannot read a --table.")

    @property
    def terms(self) -> list[tuple[str, str, Any]]:
        return [*map(_term, self.filters or ())]

    @property
    def storage(self) -> dict[str, Any]:
        if not all("=" in pair for pair in self.storage_options or ()):
            raise ValueError("Write each --storage-option as KEY=VALUE.")
        pairs = (pair.split("=", 1) for pair in self.storage_options or ())
        return {key: {"true": True, "false": False}.get(value.lower(), value) for key, value in pairs}


_folds = partial(option, panel="Folds")


@dataclass(frozen=True)
class Folding:
    """As the arguments of `distbayes.compare`."""

    folds: Annotated[int, _folds("How many; 5 by default.", metavar="N")] = 5
    groups: Annotated[str | None, _folds("Keep each value of this column in one fold.", metavar="COL")] = None
    time: Annotated[str | None, _folds("Train on this column's past, and test on what follows.", metavar="COL")] = None
    metric: Annotated[
        Literal["log_loss", "roc_auc", "average_precision", "accuracy"], _folds("What to rank by; log_loss by default.")
    ] = "log_loss"
    max_memory: Annotated[str, _folds("For the tables of all running fits; 1GB by default.", metavar="SIZE")] = "1GB"


def _term(test: str) -> tuple[str, str, Any]:
    """The values stay text, to be parsed as their columns' types."""
    if not (match := re.fullmatch(r"\s*(.+?)\s*(==?|!=|<=?|>=?|\s(?:not in|in)\s)\s*(.*?)\s*", test)):
        raise ValueError(f"Cannot read the filter {test!r}. Write it as in 'month>=3' or 'plan in a,b'.")
    name, operator, text = match[1], match[2].strip(), match[3]
    if re.search(r"^[<>=(\[]|\s(and|or|&+|\|+)\s", re.sub(r"""(['"]).*?\1""", "_", text), re.IGNORECASE):
        raise ValueError(f"Cannot read the filter {test!r}. Give one test per --filter, and quote unusual values.")
    return name, operator, [*map(unquoted, split_list(text))] if operator.endswith("in") else unquoted(text)


GOALS = "f1, precision=P, recall=R, or costs=FALSE_POSITIVE,FALSE_NEGATIVE"


def threshold_goal(text: str) -> dict[str, Any]:
    """The arguments of `Evaluation.best_threshold`."""
    name, _, value = text.partition("=")
    if text == "f1":
        return {}
    if name not in ("precision", "recall", "costs") or not value:
        raise ValueError(f"--best-threshold must be {GOALS}, not {text!r}.")
    return {name: parse_list(value) if name == "costs" else parse_value(value)}


def _model_option(declaration: Declaration) -> Any:
    """A setting as an annotation that Typer reads. Its value stays text until `given_settings` parses it."""
    if declaration.column_option:
        repeatable = _input(f"{declaration.help} Repeatable.", declaration.column_option, metavar="COL")
        return Annotated[list[str] | None, repeatable]
    described = f"{declaration.help} Must be {declaration.accepts}."
    return Annotated[str | None, option(described, panel="Model parameters", metavar="VALUE")]


def _options_of(is_offered: Callable[[Declaration], bool]) -> Any:
    offered = [(name, _model_option(own), None) for name, own in all_declarations().items() if is_offered(own)]
    return make_dataclass("Options", offered)


ModelOptions: Any = _options_of(lambda own: True)
ScoreOptions: Any = _options_of(lambda own: own.shapes is Shapes.SCORES)
UpdateOptions: Any = _options_of(lambda own: own.shapes is Shapes.SCORES or own.is_limit)


def given_settings(options: Any) -> dict[str, Any]:
    given = {name: value for name, value in vars(options).items() if value is not None}
    declared = all_declarations()
    return {name: own if isinstance(own, list) else declared[name].from_text(own) for name, own in given.items()}


def model_and_settings(description: str) -> tuple[str, dict[str, Any]]:
    """Reads a model with settings of its own, as in "kdb k=3 n-bins=8"."""
    kind, *pairs = shlex.split(description) or [""]
    if kind not in MODELS:
        raise ValueError(f"--model must start with one of {', '.join(MODELS)}, not {kind!r}.")
    settings, declared = {}, all_declarations()
    for name, has_value, text in (pair.partition("=") for pair in pairs):
        if not has_value or (name := name.replace("-", "_")) not in declared:
            raise ValueError(f"{name!r} in --model {description!r} is not a setting with a value, as in 'kdb k=3'.")
        is_list = declared[name].column_option
        settings[name] = [*map(unquoted, split_list(text))] if is_list else declared[name].from_text(text)
    return kind, settings


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of a command's dataclass parameters as options of its own."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    members = [p for group in groups.values() for p in inspect.signature(group).parameters.values()]
    flat = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own.values(), *members) if p.name not in groups]

    @wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    run.__signature__, run.__annotations__ = inspect.Signature(flat), {p.name: p.annotation for p in flat}  # type: ignore[attr-defined]
    return run
