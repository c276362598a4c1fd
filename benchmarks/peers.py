"""What the classifiers are measured against."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import pyarrow.parquet as pq
from dask.system import CPU_COUNT

from .timing import best_seconds


def plain_read(folder):
    """A thread for each core takes files in turn, and only reads them."""

    def drain(path):
        for _ in pq.ParquetFile(path).iter_batches():
            pass

    with ThreadPoolExecutor(CPU_COUNT) as pool:
        list(pool.map(drain, folder.glob("*.parquet")))


@cache
def read_seconds(folder):
    return best_seconds(partial(plain_read, folder))[0]


def lightgbm():
    from lightgbm import LGBMClassifier

    return LGBMClassifier(reg_lambda=1, verbose=-1)


def lightgbm_frame(table):
    """Text as categories, and dates as numbers."""
    frame = table.to_pandas(strings_to_categorical=True, date_as_object=False)
    frame = frame.apply(lambda column: column.astype("int64") if column.dtype.kind in "mM" else column)
    return frame.set_axis([f"x{j}" for j in range(frame.shape[1])], axis=1)
