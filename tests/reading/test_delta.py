"""A Delta table is read as its log says, at one version."""

import json
import struct
import zlib
from datetime import UTC, date, datetime

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distbayes import TANClassifier
from distbayes.core.reading.formats import open_scan
from distbayes.core.reading.scan import ROW
from distbayes.dask import scan_delta

from ..helpers import assert_same_model, discrete_table
from .tables import read, values

deltalake = pytest.importorskip("deltalake")


def actions(table, version):
    return list(map(json.loads, (table / f"_delta_log/{version:020}.json").read_text().splitlines()))


def commit(table, version, *actions):
    (table / f"_delta_log/{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


def first(table, kind):
    return next(action[kind] for action in actions(table, 0) if kind in action)


def test_a_path_gives_the_model_of_the_rows_that_remain(tmp_path):
    table = discrete_table()
    deltalake.write_deltalake(tmp_path, table, partition_by=["colour"])
    deltalake.DeltaTable(tmp_path).delete("colour = 'red' OR size = 3")
    remaining = pa.table(deltalake.DeltaTable(tmp_path).scan())
    assert 0 < len(remaining) < len(table)
    scan = scan_delta(tmp_path, columns=table.column_names)
    assert_same_model(TANClassifier().fit(scan, "label"), TANClassifier().fit(remaining, "label"), table)
    assert len(TANClassifier().fit(tmp_path, "label").predict(tmp_path).compute()) == len(remaining)


def test_a_scan_keeps_to_its_version(tmp_path):
    deltalake.write_deltalake(tmp_path, pa.table({"x": [1]}))
    early = open_scan(tmp_path)
    deltalake.write_deltalake(tmp_path, pa.table({"x": [2]}), mode="overwrite")
    deltalake.DeltaTable(tmp_path).create_checkpoint()
    deltalake.write_deltalake(tmp_path, pa.table({"x": [3], "new": ["a"]}), mode="append", schema_mode="merge")
    assert [values(early), *(values(scan_delta(tmp_path, version=v)) for v in (0, 1))] == [[1], [1], [2]]
    assert read(tmp_path).sort_by("x").to_pydict() == {"x": [2, 3], "new": [None, "a"]}
    with pytest.raises(ValueError, match=r"no version 7\. Its log has 0 to 2"):
        scan_delta(tmp_path, version=7)


@pytest.mark.parametrize(
    "keys",
    [["007", "NULL", "a b/%41"], [1.5, 2.0], [False, True], [date(2024, 1, 1)], [datetime(2024, 1, 1, 6, tzinfo=UTC)]],
)
def test_partition_values_have_their_declared_types(tmp_path, keys):
    table = pa.table({"key": [*keys, None], "x": range(len(keys) + 1)})
    deltalake.write_deltalake(tmp_path, table, partition_by=["key"])
    assert read(tmp_path, ["key", "x"]).sort_by("x").to_pydict() == table.to_pydict()
    assert values(scan_delta(tmp_path, filters=[("key", "=", keys[0])])) == [0]


def test_column_mapping_is_followed(tmp_path):
    table = pa.table({"a b": [1, 2], "text": ["u", "v"], "key": [5, 5], "point": [{"n": 1}] * 2})
    deltalake.write_deltalake(tmp_path, table, partition_by=["key"], configuration={"delta.columnMapping.mode": "name"})
    metadata = first(tmp_path, "metaData")
    commit(tmp_path, 1, {"metaData": metadata | {"schemaString": metadata["schemaString"].replace('"a b"', '"x"')}})
    scan = scan_delta(tmp_path, filters=[("x", ">", 1)])
    assert read(scan, ["x", "text", "key"]).to_pydict() == {"x": [2], "text": ["v"], "key": [5]}
    assert scan_delta(tmp_path, filters=[("x", ">", 2)]).n_rows == 0
    with pytest.raises(ValueError, match="'point' are renamed by column mapping"):
        read(scan)
    commit(tmp_path, 2, {"metaData": metadata | {"configuration": {"delta.columnMapping.mode": "id"}}})
    with pytest.raises(ValueError, match="column mapping by id"):
        open_scan(tmp_path)


def deletion_vector(table, rows):
    """Write the rows as Delta's protocol has it: a Roaring bitmap of one array, in a file whose UUID is zero."""
    bitmap = struct.pack(f"<IQIIIHHI{len(rows)}H", 1681511377, 1, 0, 12346, 1, 0, len(rows) - 1, 16, *rows)
    content = b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (table / "deletion_vector_00000000-0000-0000-0000-000000000000.bin").write_bytes(content)
    return {
        "storageType": "u",
        "pathOrInlineDv": "0" * 20,
        "offset": 1,
        "sizeInBytes": len(bitmap),
        "cardinality": len(rows),
    }


@pytest.mark.parametrize("store", ["local", "memory"])
def test_deletion_vectors_are_honoured(tmp_path, store):
    table = pa.table({"x": range(10), "key": ["a b/%41"] * 10})
    deltalake.write_deltalake(
        tmp_path, table, partition_by=["key"], configuration={"delta.enableDeletionVectors": "true"}
    )
    add, (file,) = first(tmp_path, "add"), tmp_path.rglob("*.parquet")
    pq.write_table(table.select(["x"]), file, row_group_size=3)
    deleted = {"size": file.stat().st_size, "deletionVector": deletion_vector(tmp_path, [0, 3, 4, 5, 7])}
    commit(tmp_path, 1, {"remove": {"path": add["path"], "dataChange": True}}, {"add": add | deleted})
    path = tmp_path
    if store == "memory":  # which deltalake itself cannot reach
        path = f"memory://{tmp_path.name}"
        for own in filter(lambda own: own.is_file(), tmp_path.rglob("*")):
            fsspec.filesystem("memory").pipe(f"{path}/{own.relative_to(tmp_path)}", own.read_bytes())
    assert read(path, ["x", ROW], n_splits=1).to_pydict() == {"x": [1, 2, 6, 8, 9], ROW: [0, 1, 2, 3, 4]}
    assert values(path, "key") == ["a b/%41"] * 5
    assert values(scan_delta(path, filters=[("x", ">", 5)])) == [6, 8, 9]
    if store == "memory":
        fsspec.filesystem("memory").rm(path, recursive=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda table: {"add": first(table, "add") | {"path": f"file://{table.parent}/a.parquet"}},
            "outside its folder",
        ),
        (lambda table: {"add": first(table, "add") | {"path": "../a.parquet"}}, "outside its folder"),
        (lambda table: {"remove": {"path": first(table, "add")["path"], "dataChange": True}}, "has no rows"),
        (
            lambda table: {
                "protocol": {
                    "minReaderVersion": 3,
                    "minWriterVersion": 7,
                    "readerFeatures": ["novel"],
                    "writerFeatures": ["novel"],
                }
            },
            "novel",
        ),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(tmp_path, change, message):
    deltalake.write_deltalake(tmp_path, pa.table({"x": [1]}))
    commit(tmp_path, 1, change(tmp_path))
    with pytest.raises(ValueError, match=message):
        open_scan(tmp_path)


def test_part_of_a_table_and_a_plain_folder_are_refused(tmp_path):
    deltalake.write_deltalake(tmp_path / "table", pa.table({"x": [1], "key": [1]}), partition_by=["key"])
    for path in ("table/key=1", "table/*/*.parquet", "*"):
        with pytest.raises(ValueError, match="is a Delta table"):
            open_scan(tmp_path / path)
    with pytest.raises(ValueError, match="is not a Delta table"):
        scan_delta(tmp_path)
