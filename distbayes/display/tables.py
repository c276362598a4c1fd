"""A model's summary as a headline and small tables of text, whatever draws them."""

from typing import Any, NamedTuple

from ..core.data.text import printable
from ..core.settings.values import format_size


class TextTable(NamedTuple):
    title: str
    header: tuple[str, ...]  # the last column holds numbers
    rows: list[tuple[str, ...]]


def headline(summary: dict[str, Any]) -> str:
    kept = f" It also holds {summary['kept_rows']:,} raw rows, while its stream is short." * bool(summary["kept_rows"])
    return (
        f"Predicts {printable(summary['label'])} from {len(summary['features']):,} features. "
        f"Fitted on {summary['rows']:,} rows; {format_size(summary['table_size'])} of tables.{kept}"
    )


def text_tables(summary: dict[str, Any], limit: int | None = None) -> list[TextTable]:
    total = sum(entry["weight"] for entry in summary["classes"])
    features = sorted(summary["features"], key=lambda feature: -feature["importance"])
    tables = [
        TextTable(
            "Features",
            ("column", "treatment", "importance"),
            [(printable(f["name"]), f["treatment"], f"{f['importance']:.3f}") for f in features],
        ),
        TextTable(
            "Classes",
            ("class", "share"),
            [(printable(c["class"]), f"{c['weight'] / total:.1%}") for c in summary["classes"]],
        ),
        TextTable(
            "Strongest dependencies",
            ("from", "to", "nats"),
            [(printable(d["parent"]), printable(d["child"]), f"{d['strength']:.3f}") for d in summary["dependencies"]],
        ),
    ]
    return [table._replace(rows=_shortened(table, limit)) for table in tables if table.rows]


def _shortened(table: TextTable, limit: int | None) -> list[tuple[str, ...]]:
    if limit is None or len(table.rows) <= limit:
        return table.rows
    return [*table.rows[:limit], (f"and {len(table.rows) - limit:,} more", *[""] * (len(table.header) - 1))]
