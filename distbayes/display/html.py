"""A fitted model in a notebook."""

from html import escape
from typing import Any

from .tables import TextTable, headline, text_tables

_MAX_ROWS = 60
_NO_MATH = "tex2jax_ignore mathjax_ignore"  # or a notebook would typeset whatever lies between two dollar signs


def summary_html(title: str, summary: dict[str, Any]) -> str:
    tables = "".join(map(_table, text_tables(summary, _MAX_ROWS)))
    return (
        f'<div class="{_NO_MATH}"><p><b>{escape(title)}</b><br>{escape(headline(summary))}</p>'
        f'<div style="display:flex;flex-wrap:wrap;gap:1em 2.5em;align-items:flex-start">{tables}</div></div>'
    )


def _table(table: TextTable) -> str:
    def row(tag: str, cells: tuple[str, ...]) -> str:
        sides = ["left"] * (len(cells) - 1) + ["right"]
        styled = (
            f'<{tag} style="text-align:{side};padding:.15em .6em">{escape(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(styled)}</tr>"

    caption = f'<caption style="caption-side:top;text-align:left;font-weight:bold">{table.title}</caption>'
    body = "".join(row("td", cells) for cells in table.rows)
    return f'<table style="margin:0">{caption}<thead>{row("th", table.header)}</thead><tbody>{body}</tbody></table>'
