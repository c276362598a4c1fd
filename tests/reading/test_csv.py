"""CSV as people save it gives the rows of a clean file, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distbayes import NaiveBayesClassifier, TANClassifier
from distbayes.core.reading.csv import blocks, dialect, survey
from distbayes.core.reading.formats import open_scan
from distbayes.dask import scan_csv

from ..helpers import assert_same_model, cut_up, mixed_table
from .tables import read, values

CLEAN = "town,price,n\nOslo,1.5,3\nRío,,4\nBern,2000.25,5\n"
ROWS = {"town": ["Oslo", "Río", "Bern"], "price": [1.5, None, 2000.25], "n": [3, 4, 5]}


@pytest.fixture
def save(tmp_path):
    def save(content, name="a.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a few dozen rows reach past the sample, and over many blocks."""
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 32)
    monkeypatch.setattr(survey, "SAMPLE_BYTES", 32)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2),
        "\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN + "  \n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("2000", "2.000"),
        CLEAN.replace("2000.25", '"2,000.25"'),
        CLEAN.replace(",,", ",?,").replace(",", ", "),
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace("\n", ",\n"),
        "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
        "".join(f"{index or ''},{line}\n" for index, line in enumerate(CLEAN.splitlines())),
    ],
)
def test_ways_to_save_one_table(save, text):
    assert read(save(text)).to_pydict() == ROWS


def zipped(content):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", content)
    return sink.getvalue()


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("a.csv.gz", lambda content: gzip.compress(content[:20]) + gzip.compress(content[20:])),
        ("a.tsv.bz2", bz2.compress),
        ("a.CSV.xz", lzma.compress),
        ("a.csv.zst", lambda content: pa.compress(content, "zstd", asbytes=True)),
        ("a.zip", zipped),
        ("a.data", bytes),
        ('it\'s "$1"; --.csv', bytes),
    ],
)
def test_names_and_compressions(save, small_blocks, name, compress):
    assert read(save(compress(CLEAN.encode()), name)).to_pydict() == ROWS


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "not UTF-8", {"encoding": "utf-16"}),
        ("Prices,,\n" + CLEAN, "If it is a title", {"skip_rows": 1}),
        ("Prices, by town\n" + CLEAN, "has 3 fields, but the first row has 2", {"skip_rows": 1}),
        ("Prices by town\n\n" + CLEAN, "skip_rows to pass over a title", {"skip_rows": 1}),
        ("text\nhello\nwell, maybe\nno, thanks\n", "'well, maybe' has 2 fields", None),
        (CLEAN + "Total\n", "'Total' has 1 fields", None),
        (CLEAN + "Rome,1,2,3\n" * 9, "'Rome,1,2,3' has 4 fields", None),
        (CLEAN + '"Rome",1,2\n' * 30 + 'Rome,1,"2\nRome,1,2\n', "never closed", None),
        (" \n", "is empty", None),
        (CLEAN * 2, "header is repeated", None),
        (gzip.compress(CLEAN.encode(), mtime=0), "not UTF-8", None),
    ],
)
def test_what_cannot_be_read_is_explained(save, content, message, remedy):
    with pytest.raises(ValueError, match=rf"a\.csv.*{message}"):
        open_scan(file := save(content))
    assert remedy is None or read(scan_csv(file, **remedy)).to_pydict() == ROWS


@pytest.mark.parametrize(
    ("spelt", "remedy", "expected"),
    [
        ("01/02/2024", {"date_format": "%m/%d/%Y"}, date(2024, 1, 2)),
        ("01/02/2024 10:30:00", {"date_format": "%d/%m/%Y %H:%M:%S"}, datetime(2024, 2, 1, 10, 30)),
        ("13/01/24", {"date_format": "%d/%m/%y"}, date(2024, 1, 13)),
        ("11.10.14", {"types": {"x": "text"}}, "11.10.14"),
        ("1,234", {"decimal": ","}, 1.234),
        ("1.234", {"decimal": ","}, 1234),
        ("1.234", {"decimal": "."}, 1.234),
        ("1,234", {"decimal": "."}, 1234),
        ("1,234", {"types": {"x": "text"}}, "1,234"),
    ],
)
def test_an_ambiguous_column_is_refused_only_if_used(save, spelt, remedy, expected):
    file = save(f"x;y\n{spelt};1\n")
    assert values(file, "y") == [1]
    with pytest.raises(ValueError, match=rf"'x'.*ambiguous.*{spelt}"):
        values(file)
    assert values(scan_csv(file, **remedy)) == [expected]


def test_other_files_and_columns_settle_an_ambiguity(save, tmp_path):
    save("x;y;z\n01/02/2024;1.234;0,5\n", "a.csv")
    save("x;y;z\n01/13/2024;12;1\n", "b.csv")
    assert read(tmp_path).to_pydict() == {"x": [date(2024, 1, 2), date(2024, 1, 13)], "y": [1234, 12], "z": [0.5, 1]}


@pytest.mark.filterwarnings("ignore:.*looks like numbers")
@pytest.mark.parametrize(
    ("usual", "last", "expected"),
    [
        ("1", "2.5", [1, 2.5]),
        ("1", "A2", ["1", "A2"]),
        ("7", "007", ["7", "007"]),
        ("1", "1" * 25, ["1", "1" * 25]),
        ("1", "-" + "1" * 25, ["1", "-" + "1" * 25]),
        ("13/01/2024", "01/01/0001", [date(2024, 1, 13), date(1, 1, 1)]),
        ("", "3", [None, 3]),
        ("true", "maybe", ["true", "maybe"]),
        ("yes", "no", ["yes", "no"]),
        ("2024-01-01", "2024-01-01 06:00:00", [datetime(2024, 1, 1), datetime(2024, 1, 1, 6)]),
        ("2024-01-01", "5", ["2024-01-01", "5"]),
        ("a", '"b,""c"', ["a", 'b,"c']),
        ("1", "#2", ["1", "#2"]),
    ],
)
def test_every_row_of_every_file_has_a_say_in_the_type(save, tmp_path, small_blocks, usual, last, expected):
    assert values(save("x,y\n" + f"{usual},0\n" * 60 + f"{last},0\n"))[-2:] == expected
    save(f"x,y\n{usual},0\n", "parts/a.csv")
    save(f"y;X\n0;{last}\n", "parts/b.csv")
    save("", "parts/blank.csv")
    save("x,y\n", "parts/empty.csv")
    assert values(tmp_path / "parts") == expected


@pytest.mark.parametrize(
    ("usual", "misfit", "options"),
    [
        ("13/01/2024", "15/02/24", {"date_format": "%d/%m/%Y", "types": {"x": "date"}}),
        ("2024-01-13", "soon", {"types": {"x": "date"}}),
        ("1,5", "many", {"decimal": ",", "types": {"x": "float"}}),
    ],
)
def test_the_value_that_does_not_fit_is_the_one_named(save, usual, misfit, options):
    with pytest.raises(ValueError, match=f"'x' should hold .* it holds '{misfit}'"):
        values(scan_csv(save(f"x;y\n{usual};0\n{misfit};0\n{usual};0\n"), **options))


def test_numbers_with_a_stray_word_are_pointed_out(save):
    file = save("x,y\n" + "1.5,0\n" * 20 + "unknown,0\n")
    with pytest.warns(UserWarning, match="'x'.*read as text.*'unknown'"):
        values(file)
    assert values(scan_csv(file, null_values=["unknown"]))[-2:] == [1.5, None]
    with pytest.raises(ValueError, match=r"a\.csv.*'x' should hold double.*unknown"):
        values(scan_csv(file, types={"x": "float"}))


@given(
    st.lists(st.text('ab,"\n\r é', min_size=1).filter(lambda text: text == text.strip(" ")), min_size=1, max_size=30)
)
def test_blocks_end_only_between_records(texts):
    csv.writer(sink := io.StringIO()).writerows((text, row) for row, text in enumerate(texts))
    layout = dialect.Dialect(",", '"', "", ("",), ("x", "row"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", 8)
        cut = list(layout.blocks(io.BytesIO(sink.getvalue().encode())))
    assert [text for block in cut for text in layout.parse(block, ["x"])[0].to_pylist()] == texts


def test_a_row_has_a_limit(save, small_blocks, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_RECORD_BYTES", 100)
    with pytest.raises(ValueError, match="is over"):
        open_scan(save("x,y\n" + "a,1\n" * 60 + '"a,1\n' + "a,1\n" * 60))


def test_quotes_that_are_escaped_or_are_only_text(save):
    assert values(save('x,y\n"a \\"b\\", c",1\n')) == ['a "b", c']
    rows = [r'"a \"b\"",1', r"C:\tmp,2", r"\N,3", r'"C:\\New",4']
    assert values(save("\n".join(["x,y", *rows]))) == ['a "b"', r"C:\tmp", None, r"C:\New"]
    assert values(save('x\ty\n"a" b\t1\n"c\t2\nd\t3\n')) == ['"a" b', '"c', "d"]


def test_headers(save):
    file = save("1,a\n2,b\n")
    assert read(file).to_pydict() == {"column0": [1, 2], "column1": ["a", "b"]}
    assert read(scan_csv(file, names=["n", "t"])).to_pydict() == {"n": [1, 2], "t": ["a", "b"]}
    assert read(scan_csv(file, header=True)).to_pydict() == {"1": [2], "a": ["b"]}
    assert read(save('"x\'); --","two\nlines"\n1,2\n')).column_names == ["x'); --", "two\nlines"]
    with pytest.raises(ValueError, match="'x' appears more than once"):
        values(save("x,x\n1,2\n"))


def test_a_part_that_has_lost_its_header_is_refused(save, tmp_path):
    save(CLEAN)
    save("Rome,1.5,3\nBonn,2.5,4\n", "b.csv")
    with pytest.raises(ValueError, match=r"b\.csv' shares no column"):
        open_scan(tmp_path)


def test_prediction_parses_columns_as_they_were_fitted(save):
    model = NaiveBayesClassifier().fit(save("code,n,y\n1.50,1,a\nB,7,b\n"), "y")
    for row, expected in {"1.50,": "a", ",007": "b"}.items():
        assert model.predict(save(f"code,n\n{row}\n", "new.csv")).compute().tolist() == [expected]
    with pytest.raises(ValueError, match=r"new\.csv.*'n'.*seven"):
        model.predict(save("code,n\nB,seven\n", "new.csv")).compute()


def test_the_model_is_that_of_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5000)
    table = mixed_table().select(["colour", "income", "size", "flag", "day", "label"])
    for month, part in enumerate(cut_up(table, 1000)):
        (tmp_path / f"month={month}").mkdir()
        pyarrow.csv.write_csv(part, tmp_path / f"month={month}/part.csv")
    scan = scan_csv(tmp_path, columns=table.column_names)
    assert len(scan.splits(6)) == 6
    model = TANClassifier().fit(scan, "label")
    assert_same_model(model, TANClassifier().fit(table, "label"), table)
    scores = model.predict_proba(scan_csv(tmp_path, filters=[("month", "=", 0), ("colour", "=", "red")])).compute()
    red = np.flatnonzero(table["colour"][:1000].to_numpy() == "red")
    assert scores.index.tolist() == red.tolist()
    np.testing.assert_array_equal(scores, model.predict_proba(table.take(red)))


def test_a_cluster_surveys_the_files(save, tmp_path, cluster, monkeypatch):
    for name in ("a.csv", "b.csv"):
        save(CLEAN, name)
    monkeypatch.setattr(survey, "read_head", None)  # in this process only
    assert values(scan_csv(tmp_path), "n") == ROWS["n"] * 2


def test_duckdb_downloads_nothing():
    with dialect.connect() as connection:
        settings = connection.sql("SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'")
        assert settings.fetchall() == [("false",), ("false",)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delimiter": "::"}, "one ASCII character"),
        ({"types": {"n": int}}, "must be one of"),
        ({"types": {"m": "text"}}, "'m' is not in the data"),
        ({"names": ["a"]}, "3 columns, but 1 names"),
        ({"encoding": "latin-99"}, "latin-99"),
    ],
)
def test_bad_options(save, options, message):
    with pytest.raises(ValueError, match=message):
        scan_csv(save(CLEAN), **options)


@pytest.mark.parametrize("spelling", ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", '"%b %d, %Y"'])
def test_dates_with_named_months(save, spelling):
    days = [date(2013, 2, 26), date(2024, 12, 1)]
    lines = [f"{day.strftime(spelling)},{day:%d/%m/%Y}\n" for day in days]
    assert read(save("named,numbered\n" + "".join(lines))).to_pydict() == {"named": days, "numbered": days}


@pytest.mark.parametrize("stray", ["Total", "31/01/2024"])
def test_dates_that_are_left_as_text_are_not_left_so_in_silence(save, stray):
    path = save("day,n\n" + "2024-01-31,1\n" * 20 + f"{stray},20\n")
    with pytest.warns(UserWarning, match="'day' .* looks like numbers or dates" + ".*'Total'" * (stray == "Total")):
        read(scan_csv(path))
