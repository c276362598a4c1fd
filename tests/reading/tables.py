"""Reading a scan with no model in between."""

import pyarrow as pa
import pyarrow.parquet as pq

from distbayes.core.data.values import value_type
from distbayes.core.reading.formats import open_scan
from distbayes.core.reading.scan import Scan


def read(scan, columns=None, fitted=None, n_splits=3):
    """The rows of a scan or a path, with no dictionaries."""
    scan = scan if isinstance(scan, Scan) else open_scan(scan)
    reader = scan.reader(scan.columns if columns is None else columns, fitted)
    tables = [table for split in scan.splits(n_splits) for table in reader.tables(split)]
    plain = pa.schema([(field.name, value_type(field.type)) for field in reader.schema])
    return pa.concat_tables([reader.schema.empty_table(), *tables]).cast(plain)


def values(scan, name="x", **options):
    return read(scan, [name], **options)[name].to_pylist()


def write(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path
