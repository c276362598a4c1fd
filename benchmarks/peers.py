"""What the classifiers are measured against."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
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


def xgboost():
    from xgboost import XGBClassifier

    return XGBClassifier(enable_categorical=True)


def lightgbm_frame(table):
    """Text as categories, and dates as numbers."""
    frame = table.to_pandas(strings_to_categorical=True, date_as_object=False)
    frame = frame.apply(lambda column: column.astype("int64") if column.dtype.kind in "mM" else column)
    return frame.set_axis([f"x{j}" for j in range(frame.shape[1])], axis=1)


def fit_lightgbm(X, y):
    return lightgbm().fit(X, y)


def fit_tuned_lightgbm(X, y):
    """Larger trees, and as many as help on a tenth of the rows. Each class keeps a row to train on."""
    from lightgbm import early_stopping

    held = np.random.default_rng(0).random(len(y)) < 0.1
    held[np.unique(y, return_index=True)[1]] = False
    model = lightgbm().set_params(num_leaves=63, learning_rate=0.06, colsample_bytree=0.6, n_estimators=600)
    return model.fit(X[~held], y[~held], eval_set=[(X[held], y[held])], callbacks=[early_stopping(30, verbose=False)])


def fit_xgboost(X, y):
    return xgboost().fit(X, y)


def fit_catboost(X, y):
    """With 300 trees rather than 1,000, for which it picks a faster rate. It takes no missing category."""
    from catboost import CatBoostClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    categories = list(X.select_dtypes("category"))
    as_codes = FunctionTransformer(lambda frame: frame.assign(**{name: frame[name].cat.codes for name in categories}))
    model = CatBoostClassifier(iterations=300, cat_features=categories, verbose=0, allow_writing_files=False)
    return make_pipeline(as_codes, model).fit(X, y)


# Each takes a `lightgbm_frame` and classes that are numbered from 0.
BOOSTERS = {
    "LightGBM": fit_lightgbm,
    "Tuned": fit_tuned_lightgbm,
    "XGBoost": fit_xgboost,
    "CatBoost": fit_catboost,
}
