import io
import json
import pickle
import resource
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import distbayes
from distbayes import KDBClassifier, NaiveBayesClassifier

from .helpers import assert_same_model, every_classifier, mixed_table

TABLE = mixed_table(500)
SAVED = Path(__file__).parent / "saved_models"


@every_classifier
def test_a_loaded_model_is_the_same(tmp_path, classifier):
    model = classifier(alpha=np.float64(0.5), class_prior=np.array([0.2, 0.3, 0.5]), categorical_features=("size",))
    model.fit(TABLE, "label", np.linspace(0, 2, 500)).save(tmp_path / "new/model")
    loaded = distbayes.load(tmp_path / "new/model")
    assert type(loaded) is classifier
    assert_same_model(loaded, model, TABLE)
    np.testing.assert_array_equal(loaded.predict_proba(TABLE), model.predict_proba(TABLE))
    np.testing.assert_equal(loaded.get_params(), model.get_params())
    assert list((tmp_path / "new").iterdir()) == [tmp_path / "new/model"]


@pytest.mark.parametrize(
    "values",
    [
        ["é", ""],
        [b"\xff", b"a"],
        [True, False],
        [2**63 - 1, 1],
        [date(2020, 1, 1), date(1, 1, 1)],
        [Decimal(3), Decimal(10)],
    ],
    ids=str,
)
def test_values_and_labels_keep_their_types(values):
    table = pa.table({"x": values, "label": values})
    NaiveBayesClassifier().fit(table, "label").save("memory://models/typed")
    assert repr(distbayes.load("memory://models/typed").predict(table).tolist()) == repr(values)


@pytest.mark.parametrize("path", sorted(SAVED.glob("v*/*.distbayes")), ids=lambda path: str(path.relative_to(SAVED)))
def test_files_of_every_format_version_open(path):
    model, rows = distbayes.load(path), pq.read_table(path.with_name("rows.parquet"))
    np.testing.assert_allclose(model.predict_proba(rows), rows[path.stem].to_pylist(), rtol=0, atol=1e-9)


@pytest.fixture
def saved(tmp_path):
    KDBClassifier().fit(TABLE, "label").save(tmp_path / "model")
    return tmp_path / "model"


def test_a_failed_save_leaves_the_old_file_whole(saved):
    before, model = saved.read_bytes(), NaiveBayesClassifier().fit(TABLE, "label")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))  # as if the disk filled up
    try:
        with pytest.raises(OSError, match=f"{saved}.*too large"):
            model.save(saved)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_damage_is_reported_or_harmless(saved):
    data, expected, rng = saved.read_bytes(), distbayes.load(saved), np.random.default_rng(0)
    for length in (2, 100, len(data) - 1):
        saved.write_bytes(data[:length])
        with pytest.raises(ValueError, match="truncated or corrupt"):
            distbayes.load(saved)
    complaints = []
    for position in rng.integers(2, len(data), 200):
        saved.write_bytes(data[:position] + bytes([data[position] ^ 0xFF]) + data[position + 1 :])
        try:
            assert_same_model(distbayes.load(saved), expected, TABLE[:5])  # such as a changed time stamp
        except ValueError as error:
            complaints.append(str(error))
    assert len(complaints) > 100
    assert all(str(saved) in complaint for complaint in complaints)


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["distbayes.json"])
    change(document, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"distbayes.json": json.dumps(document)}).items():
            archive.writestr(name, data)


def pickled_array(document, members):
    buffer = io.BytesIO()
    np.save(buffer, np.array([print], object))
    members["0.npy"] = buffer.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document, members: document.update(version=99), "format version 99.*Upgrade"),
        (lambda document, members: document["counts"]["features"][0].update(missing=True), "inconsistent"),
        (lambda document, members: document["learned"]["parents"].reverse(), "inconsistent"),
        (pickled_array, "allow_pickle=False"),
    ],
)
def test_files_that_do_not_add_up_are_refused(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(ValueError, match=message):
        distbayes.load(saved)


def test_foreign_files_are_refused(tmp_path):
    (tmp_path / "pickle").write_bytes(pickle.dumps(KDBClassifier()))
    np.savez(tmp_path / "arrays.npz", np.zeros(3))
    for name in ("pickle", "arrays.npz"):
        with pytest.raises(ValueError, match=f"{name}' is not a distbayes model file"):
            distbayes.load(tmp_path / name)


def test_saving_keeps_permissions_and_links(saved):
    saved.chmod(0o600)
    (link := saved.with_name("link")).symlink_to(saved)
    NaiveBayesClassifier().fit(TABLE, "label").save(link)
    assert (link.is_symlink(), saved.stat().st_mode & 0o777, type(distbayes.load(saved))) == (
        True,
        0o600,
        NaiveBayesClassifier,
    )


def replaced(array, change):
    def edit(document, members):
        name = array(document)["array"]
        np.save(buffer := io.BytesIO(), change(np.load(io.BytesIO(members[name]))))
        members[name] = buffer.getvalue()

    return edit


def huge_shape(document, members):
    np.lib.format.write_array_header_1_0(
        buffer := io.BytesIO(), {"descr": "<i8", "fortran_order": False, "shape": (10**12, 3)}
    )
    members[document["counts"]["counts"]["array"]] = buffer.getvalue() + bytes(64)


@pytest.mark.parametrize(
    "change",
    [
        replaced(lambda d: d["counts"]["counts"], np.negative),
        replaced(lambda d: d["counts"]["counts"], lambda counts: np.where(counts == 1, np.inf, counts)),
        replaced(lambda d: d["counts"]["counts"], lambda counts: counts + (np.arange(len(counts)) == 0)[:, None]),
        replaced(lambda d: d["counts"]["features"][4]["cuts"], np.flip),
        replaced(lambda d: d["counts"]["features"][1]["values"], np.flip),
        replaced(lambda d: d["counts"]["classes"]["bytes"], lambda text: text[:-1]),
        replaced(lambda d: d["learned"]["order"], np.zeros_like),
        lambda document, members: document["settings"].update(class_prior=[0.5, 0.5]),
        lambda document, members: document["counts"]["totals"].update(weight=7),
        huge_shape,
    ],
)
def test_parts_that_disagree_are_corrupt(saved, change):
    rewrite(saved, change)
    with pytest.raises(ValueError, match="corrupt"):
        distbayes.load(saved)


@every_classifier
def test_every_array_is_checked(tmp_path, classifier):
    classifier().fit(mixed_table(200).select(["colour", "size", "income", "label"]), "label").save(tmp_path / "good")
    with zipfile.ZipFile(tmp_path / "good") as archive:
        arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist() if name.endswith("npy")}
    for name in (name for name, array in arrays.items() if array.size):
        for change in (lambda array: array[None], lambda array: np.full(array.shape, np.nan)):
            (tmp_path / "bad").write_bytes((tmp_path / "good").read_bytes())
            rewrite(tmp_path / "bad", replaced(lambda document, name=name: {"array": name}, change))
            with pytest.raises(ValueError, match="corrupt"):
                distbayes.load(tmp_path / "bad")


@pytest.mark.parametrize(("kind", "constant"), [("nb", "ample_count"), ("weighted-kdb", "pseudocount")])
def test_text_is_scored_with_the_constants_in_the_file(tmp_path, kind, constant):
    (path := tmp_path / "model").write_bytes((SAVED / f"v2/{kind}-of-text.distbayes").read_bytes())
    rows, before = pq.read_table(SAVED / "v2/rows.parquet"), distbayes.load(path)
    rewrite(path, lambda document, members: document["counts"]["token_smoothing"].update({constant: 500}))
    changed = distbayes.load(path)
    assert not np.allclose(changed.predict_proba(rows), before.predict_proba(rows))
    assert getattr(changed.partial_fit(rows, rows["label"]).model_.counts.bags.smoothing, constant) == 500
