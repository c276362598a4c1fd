"""Parquet files, whose chunks are their row groups."""

import math
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..files import File
from ..reader import Contents, FileFormat
from ..unify import disputed_columns
from .footers import bounds_of, empty_columns, schema_of
from .plans import Plan, plan_reads, usual_plan

# As nanoseconds, far-off dates would wrap round.
_open = partial(pq.ParquetFile, coerce_int96_timestamp_unit="us", pre_buffer=False)


class Parquet(FileFormat):
    name = "parquet"
    max_readers = 4  # the last of them decodes the whole row group, so more would gain little

    def inspect(self, files: list[File], filtered: Collection[str]) -> list[Contents]:
        contents = self.for_each(files, partial(self.inspect_one, filtered=filtered))
        # pandas writes a column with no values as floats. Looking for those is slow, so it waits for a dispute.
        if disputed := disputed_columns({id(own.schema): own.schema for own in contents}.values()):
            return self.for_each(files, partial(self.inspect_one, filtered=filtered, maybe_empty=disputed))
        return contents

    def inspect_one(self, file: File, filtered: Collection[str], maybe_empty: Collection[str] = ()) -> Contents:
        with file.open() as source:
            parquet = _open(source)
            metadata = parquet.metadata
            schema, index = schema_of(parquet, untyped=empty_columns(metadata, maybe_empty))
        sizes = {number: metadata.row_group(number).num_rows for number in range(metadata.num_row_groups)}
        return Contents(schema, sizes, index, bounds_of(metadata, schema, filtered))

    def read(self, file: File, addresses: list[Any], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with file.open() as source:

            def opened(plan: Plan, metadata: pq.FileMetaData | None = None) -> pq.ParquetFile:
                options = {"buffer_size": plan.buffer_size, "pre_buffer": not file.is_local and not plan.buffer_size}
                return _open(source, metadata=metadata, read_dictionary=plan.as_dictionaries, **options)

            usual = usual_plan(schema)
            parquet = opened(usual)
            metadata = parquet.metadata
            for run, (plan, row_groups) in enumerate(plan_reads(metadata, addresses, schema, is_local=file.is_local)):
                if run or plan != usual:  # opening twice would slow small files by a third
                    parquet = opened(plan, metadata)
                n_rows = sum(metadata.row_group(number).num_rows for number in row_groups)
                size = math.ceil(n_rows / math.ceil(n_rows / plan.batch_rows))  # a short last batch would be copied
                yield from parquet.iter_batches(size, row_groups, schema.names, use_threads=False)
