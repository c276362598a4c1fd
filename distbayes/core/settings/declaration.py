"""How a setting is declared. The Python estimators, Spark's Params and the command's options all read this."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any, TypeVar

from .parsing import parse_value
from .values import require

Declared = TypeVar("Declared")


class Shapes(Enum):
    """What a setting decides. Only those that shape the scores can change without a refit."""

    ENCODING = "encoding"
    STRUCTURE = "structure"
    SCORES = "scores"


@dataclass(frozen=True)
class Declaration:
    default: Any
    shapes: Shapes
    help: str
    accepts: str  # the valid values in words, as in "alpha must be ..."
    is_valid: Callable[[Any], bool]
    is_limit: bool = False  # a limit on memory, which an update may raise
    from_text: Callable[[str], Any] = parse_value  # reads the value from the command line
    column_option: str | None = None  # for a list of columns, the command's repeatable option that names one


def setting(default: Any, shapes: Shapes, help: str, **details: Any) -> Any:
    """A dataclass field that carries its `Declaration`."""
    return field(default=default, metadata={"declaration": Declaration(default, shapes, help, **details)})


def declarations(settings_type: type, shapes: Shapes | None = None) -> dict[str, Declaration]:
    """The settings of a class by name: all of them, or those that shape one thing."""
    declared = ((entry.name, entry.metadata["declaration"]) for entry in fields(settings_type))
    return {name: declaration for name, declaration in declared if shapes in (None, declaration.shapes)}


def validated(settings_type: type[Declared], values: Mapping[str, Any]) -> Declared:
    """Settings with copies of these values, or an error that names the first that is not valid."""
    for name, value in values.items():
        declaration = declarations(settings_type)[name]
        require(declaration.is_valid(value), name, declaration.accepts, value)
    return settings_type(**deepcopy(values))
