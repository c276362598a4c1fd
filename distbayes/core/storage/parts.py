"""Writing one task's share of the predictions. This runs on the workers."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from uuid import uuid4

import pyarrow as pa

from ..contracts.output import Output
from ..data.values import value_type
from .destination import Destination, writing
from .permissions import Permissions
from .table_formats import WRITERS


@dataclass(frozen=True)
class Staging:
    """Where the parts wait until they are all written."""

    prefix: Destination  # how their paths start
    permissions: Permissions | None
    output_path: str  # where they are going, which is what errors name


@dataclass(frozen=True)
class PartWriter:
    output: Output
    features: list[str]
    keep: list[str]
    format: str
    staging: Staging

    def __call__(self, schema: pa.Schema, tables: Iterable[pa.Table]) -> str:
        """Write the columns to `keep` and the output's results as one file, and return its path.

        Each attempt has a file of its own, so one that failed or was overtaken cannot spoil the one that counts.
        """
        prefix, name = self.staging.prefix, self.staging.output_path
        part = replace(prefix, path=prefix.path + uuid4().hex)
        kept = [(column, _plain(schema.field(column).type)) for column in self.keep]
        written = pa.schema([*kept, *self.output.fields])
        with ExitStack() as opened:
            with writing(name):
                file = opened.enter_context(part.create(self.staging.permissions))
                write = opened.enter_context(WRITERS[self.format](file, written))
            for table in tables:
                results = self.output.to_arrow(table.select(self.features))
                with writing(name):
                    write(pa.table([*table.select(self.keep).columns, *results], schema=written))
            with writing(name):
                opened.close()
        return part.path


def _plain(type_: pa.DataType) -> pa.DataType:
    return value_type(type_) if pa.types.is_dictionary(type_) else type_
