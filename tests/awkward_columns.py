"""Tables whose values and names sit on every edge that an encoder has."""

from datetime import UTC

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import strategies as st

NAMES = ["", " ", "label", "label_", "probabilities", "/0", "/c0", "/block/codes", "a.b:0", "é 名\n", "0", "rows"]
_LARGE = st.sampled_from([2**53, 2**62, -(2**53), 10**18]).flatmap(lambda near: st.integers(near - 2, near + 2))
VALUES = [
    (pa.int64(), st.integers(-3, 40)),
    (pa.int64(), st.integers(0, 3) | _LARGE),
    (pa.uint64(), st.integers(0, 3) | st.integers(2**64 - 5, 2**64 - 2)),
    (pa.float64(), st.floats()),
    (pa.float64(), st.sampled_from([0.1, 0.2, 0.7, -0.0, 3.0, 1e30, np.inf, -np.inf])),
    (pa.float32(), st.floats(-4, 4, width=32)),
    (pa.bool_(), st.booleans()),
    (pa.string(), st.sampled_from(["", " ", "a", "a\0b", "None", "nan", "é", "名"])),
    (pa.date32(), st.dates()),
    (pa.timestamp("us", "Asia/Tokyo"), st.datetimes(timezones=st.just(UTC))),
    (pa.time64("us"), st.times()),
]


@st.composite
def fitted_and_served(draw):
    """The served table has the fitted values, others, nulls, and numbers on and beside every possible cut."""
    train, served = {}, {}
    for name in draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True)):
        type_, values = draw(st.sampled_from(VALUES))
        pool = draw(st.lists(values | st.none(), min_size=1, max_size=8))
        rng = np.random.default_rng(draw(st.integers(0, 100)))
        train[name] = pa.array(pool, type_).take(rng.integers(0, len(pool), 40))
        others = [*pool, *draw(st.lists(values, max_size=3)), None]
        if type_ == pa.float64():
            others += _beside([value for value in pool if value is not None])
        served[name] = pa.array(others, type_).take(rng.permutation(np.arange(96) % len(others)))
    return pa.table(train), pa.table(served)


def _beside(values):
    with np.errstate(all="ignore"):
        values = np.unique(values)
        narrow = values.astype(np.float32)
        rounding = (narrow.astype(float) + np.nextafter(narrow, np.float32(np.inf))) / 2
        points = np.concatenate((values, narrow, rounding, values[1:] / 2 + values[:-1] / 2))
        return np.concatenate((points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf))).tolist()


def with_derived_columns():
    """Rows to fit, whose label depends on the calendar and on an integer ID, and rows to serve, on their edges."""
    rng = np.random.default_rng(0)
    moments = pd.DatetimeIndex(rng.integers(0, 10**15, 3000).view("datetime64[us]"))
    shop = rng.integers(0, 150, 3000)
    odds = moments.hour % 2 + moments.day_of_week % 2 + moments.month % 2 + rng.permutation(150)[shop] % 2
    mask = rng.random(3000) < 0.05
    train = {"moment": pa.array(moments, mask=mask), "shop": pa.array(shop, mask=mask[::-1]), "label": odds > 2}
    years = ("0002", "1600", "1900", "1969", "1970", "2000", "2023", "2024", "2100", "9999")
    months = np.concatenate([np.datetime64(year, "M") + np.arange(12) for year in years]).astype("datetime64[us]")
    edges = [*np.concatenate((months, months - np.timedelta64(1, "us"))).tolist(), None]
    shops = [(None, -1, 7.5, 2.0**60, *range(60))[row % 64] for row in range(len(edges))]
    return pa.table(train), pa.table({"moment": edges, "shop": shops})
