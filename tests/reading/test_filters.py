"""Pruning never changes which rows a filter passes."""

import math
import operator
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from urllib.parse import quote

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from distbayes.core.reading.filters import Filters
from distbayes.core.reading.formats import open_scan

from .tables import read, values, write

FLOATS = [-0.0, 0.0, 0.1, 1.0, 2.5, math.nan, math.inf]
DAYS = [date(2024, 1, day) for day in (1, 2, 3)]
TIMES = [datetime(2024, 1, day, hour) for day in (1, 2) for hour in (0, 6)]
# For each kind of column: the types that a file may give it, with values of each, and the literals to compare it with.
KINDS = [
    ({pa.float32(): FLOATS}, [*FLOATS, 0, 1]),
    ({pa.float32(): FLOATS, pa.float64(): FLOATS, pa.int8(): [0, 1, 3]}, [*FLOATS, 0, 1]),
    ({pa.int8(): [-1, 0, 3], pa.int64(): [0, 3, 1000]}, [-1, 0, 2.5, 3, 1000]),
    ({pa.uint64(): [0, 3, 2**63 + 1]}, [0, 3, 2**63 + 1]),
    ({pa.decimal128(5, 2): [Decimal("0.10"), Decimal("3.00")]}, [Decimal("0.1"), Decimal(3), 3]),
    ({pa.string(): ["", "10", "9", "é"], pa.large_string(): ["9", "a"]}, ["", "10", "9", "z", "é"]),
    ({pa.date32(): DAYS, pa.timestamp("ns"): TIMES, pa.timestamp("s", "Asia/Tokyo"): TIMES}, TIMES),
    ({pa.bool_(): [False, True]}, [False, True]),
]
COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def terms(name, literals):
    literal = st.sampled_from(literals)
    compared = st.tuples(st.just(name), st.sampled_from(list(COMPARISONS)), literal)
    return compared | st.tuples(
        st.just(name), st.sampled_from(["in", "not in"]), st.lists(literal | st.none(), max_size=3)
    )


@settings(max_examples=100)
@given(st.data())
def test_a_pruned_read_equals_an_unpruned_one(tmp_path_factory, data):
    folder, (pools, literals), n_rows = tmp_path_factory.mktemp("pruned"), data.draw(st.sampled_from(KINDS)), 0
    for number in range(data.draw(st.integers(1, 3))):
        type_, key = data.draw(st.sampled_from(list(pools))), data.draw(st.sampled_from(["1", "2.5", "10", "NULL"]))
        x = data.draw(st.lists(st.sampled_from([*pools[type_], None]), min_size=1, max_size=4))
        columns = {"x": pa.array(x, type_), "row": range(n_rows, n_rows := n_rows + len(x))}
        write(folder / f"key={key}/{number}.parquet", columns, row_group_size=data.draw(st.integers(1, 2)))
    term = terms("x", literals) | terms("key", [1, 2.5, 9])
    filters = data.draw(st.lists(st.lists(term, min_size=1, max_size=2), min_size=1, max_size=2))
    whole = read(folder)
    expected = whole.filter(Filters.parse(filters).mask(whole))
    assert values(open_scan(folder, filters), "row") == expected["row"].to_pylist()


@given(st.lists(st.sampled_from([*FLOATS, None]), min_size=1), terms("x", [*FLOATS, 0, 1]))
def test_a_term_means_what_it_does_in_python(column, term):
    def meets(x, op, literal):
        if op in COMPARISONS:
            return x is not None and COMPARISONS[op](x, literal)
        return any(x == item or (x != x and item != item) for item in literal) == (op == "in")

    mask = Filters.parse([term]).mask(pa.table({"x": pa.array(column, pa.float64())}))
    assert mask.tolist() == [meets(x, *term[1:]) for x in column]


@pytest.mark.parametrize(
    ("column", "term", "expected"),
    [
        (pa.array([0.0, 0.0, 1.0, 1.0]), ("in", [0]), [0, 1]),
        (pa.array([0.1, 0.1, 0.2, 0.2], pa.float32()), ("in", [0.1]), [0, 1]),
        (pa.array([0.1, 0.1, 0.2, 0.2], pa.float32()), (">", "0.1"), [2, 3]),
        (pa.array([5, 6, 7, 8]).dictionary_encode(), (">=", "7"), [2, 3]),
        (pa.array(["a", "b", "c", "d"]), ("<", "c"), [0, 1]),
        (pa.array(TIMES, pa.timestamp("ms", "America/Lima")), ("<", "2024-01-02"), [0, 1]),
        (pa.array(TIMES), (">=", DAYS[1]), [2, 3]),
        (pa.array(TIMES), (">", datetime(2024, 1, 1, 7, tzinfo=timezone(timedelta(hours=1)))), [2, 3]),
    ],
)
def test_bounds_rule_row_groups_out(tmp_path, column, term, expected):
    scan = open_scan(write(tmp_path / "a", {"x": column, "row": range(4)}, row_group_size=2), [("x", *term)])
    assert (scan.n_rows, values(scan, "row")) == (2, expected)


@pytest.mark.parametrize(
    ("spelt", "parsed", "least"),
    [
        (["2", "9", "10", "NULL"], [2, 9, 10, None], "9"),
        (["2.5", "9.5", "10.5"], [2.5, 9.5, 10.5], "5"),
        (["False", "True", "true"], [False, True, True], "true"),
        (["2024-01-01 00:00:00", "2024-01-01 06:00:00.000", "2024-01-02"], TIMES[:3], "2024-01-01T06:00"),
        ([f"{time}+00:00" for time in TIMES[:3]], [time.replace(tzinfo=UTC) for time in TIMES[:3]], "2024-01-01T06:00"),
        (["0x1", "0x2", "0x3"], ["0x1", "0x2", "0x3"], "0x2"),
        ([str(10**20 + n) for n in range(3)], [str(10**20 + n) for n in range(3)], str(10**20 + 1)),
    ],
)
def test_hive_keys_are_typed(tmp_path, spelt, parsed, least):
    files = [write(tmp_path / f"key={quote(text)}/a", {"x": [row]}) for row, text in enumerate(spelt)]
    assert values(files, "key") == parsed
    assert values(open_scan(files, [("key", ">=", least)])) == [1, 2]


@pytest.mark.parametrize(("term", "expected"), [(("=", "7"), ["7"]), (("<", "5"), ["007", "010"]), (("=", "A"), [])])
def test_a_key_has_the_type_that_its_files_state(tmp_path, term, expected):
    for code in ("007", "7", "010"):
        write(tmp_path / f"code={code}/a", {"code": [code], "x": [1]})
    assert sorted(values(open_scan(tmp_path, [("code", *term)]), "code")) == expected
