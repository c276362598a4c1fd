"""Groups of options that several commands share."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from functools import partial, wraps
from typing import Annotated, Any, Literal

import typer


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
    engine: Annotated[Literal["dask", "spark"], _engine("Dask, the default, runs on local threads.")] = "dask"
    scheduler: Annotated[str | None, _engine("Run on this Dask cluster.", metavar="ADDRESS")] = None
    table: Annotated[bool, _engine("On Spark, DATA is a catalog table.", "--table")] = False
    direct: Annotated[bool, _engine("On Spark, executors read the files themselves: much faster.", "--direct")] = False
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


def _term(test: str) -> tuple[str, str, Any]:
    """The values stay text, to be parsed as their columns' types."""
    if not (match := re.fullmatch(r"\s*(.+?)\s*(==?|!=|<=?|>=?|\s(?:not in|in)\s)\s*(.*?)\s*", test)):
        raise ValueError(f"Cannot read the filter {test!r}. Write it as in 'month>=3' or 'plan in a,b'.")
    name, operator, text = match[1], match[2].strip(), match[3]
    if re.search(r"^[<>=(\[]|\s(and|or|&+|\|+)\s", re.sub(r"""(['"]).*?\1""", "_", text), re.IGNORECASE):
        raise ValueError(f"Cannot read the filter {test!r}. Give one test per --filter, and quote unusual values.")
    return name, operator, [*map(_unquoted, text.split(","))] if operator.endswith("in") else _unquoted(text)


def _unquoted(text: str) -> str:
    return re.sub(r"""^(['"])(.*)\1$""", r"\2", text.strip())


def _parameter(help_: str, metavar: str | None = None) -> Any:
    return option(help_, panel="Model parameters", metavar=metavar)


@dataclass(frozen=True)
class Parameters:
    k: Annotated[int | None, _parameter("The most parents of a feature, in the KDB models.")] = None
    alpha: Annotated[float | None, _parameter("Additive smoothing.")] = None
    n_bins: Annotated[str | None, _parameter("How numeric columns are cut.", "auto|none|N")] = None
    max_categories: Annotated[str | None, _parameter("Values kept per column before pooling.", "auto|none|N")] = None
    max_table_size: Annotated[str | None, _parameter("Memory for one copy of the counts, as in 512MB.", "SIZE")] = None
    handle_unknown: Annotated[str | None, _parameter("What an unseen value does.", "ignore|smooth|error")] = None
    class_prior: Annotated[str | None, _parameter("Probabilities of the sorted classes.", "P,P,...")] = None
    min_count: Annotated[float | None, _parameter("How often a parent must occur, in aode and a2de.")] = None
    bandwidth: Annotated[str | None, _parameter("For flexible-nb.", "john-langley|silverman|X")] = None
    min_bandwidth: Annotated[float | None, _parameter("For flexible-nb.")] = None

    def given(self) -> dict[str, Any]:
        values = {name: _parsed(value) for name, value in vars(self).items() if value is not None}
        return values | ({"class_prior": [*map(_parsed, self.class_prior.split(","))]} if self.class_prior else {})


def _parsed(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    for number in (int, float):
        with suppress(ValueError):
            return number(value)
    return None if value.lower() == "none" else value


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
