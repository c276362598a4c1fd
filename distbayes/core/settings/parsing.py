"""Reading the values of settings from the command line."""

import re
from contextlib import suppress
from typing import Any


def parse_value(text: str) -> Any:
    """A number, None for "none", or else the text itself."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return None if text.lower() == "none" else text


def parse_flag(text: str) -> Any:
    return {"true": True, "false": False}.get(text.lower(), text)


def parse_list(text: str) -> list[Any]:
    return [*map(parse_value, text.split(","))]


def split_list(text: str) -> list[str]:
    """The items between commas, each with any quotes still around it. A comma within quotes separates nothing."""
    return [item.strip() for item in re.findall(r"""(?:^|,)(\s*(?:'[^']*'|"[^"]*")?[^,]*)""", text)]


def unquoted(text: str) -> str:
    return re.sub(r"""^(['"])(.*)\1$""", r"\2", text.strip())


def parse_class_weight(text: str) -> Any:
    """A word such as "balanced", or weights as in "yes=5,no=1". The classes stay text."""
    if "=" not in text:
        return parse_value(text)
    pairs = (item.rpartition("=") for item in split_list(text))
    return {unquoted(label): parse_value(weight) for label, _, weight in pairs}
