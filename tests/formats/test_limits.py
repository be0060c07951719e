import re
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import FORMATS, archives, base, read_dataset, write_dataset
from shapewright.engine.formats.labels import read_labels
from tests.formats.making import export, sample_in, save_text

TOKENS = [
    *("", "-1", "0", "2", "1e999", "-inf", "nan", "9" * 30, "null", "true", "[]", "{}", "[[", '"'),
    *("\n", "\0", ",", ";", "=", "<", "&", "é", "²", "..", "/", "x", "z", "LM=1", "\\ud800"),
]
edits = st.lists(st.tuples(st.floats(0, 1), st.sampled_from(TOKENS)), min_size=1, max_size=3)


def mutated(text, changes):
    pieces = re.findall(r"[\w.]+|.", text, re.DOTALL)
    for where, token in changes:
        pieces[round(where * (len(pieces) - 1))] = token
    return "".join(pieces)


def read_or_refuse(path):
    """Whatever reads must be sound, and must export again."""
    try:
        data = read_dataset(path)
        for sample in data:
            assert sample.points.shape == (sample.scheme.n_points, 2)
            assert not np.isinf(sample.points).any()
        write_dataset(data, path.parent / ".out", "coco")
    except ShapewrightError as error:
        assert str(error)


@pytest.fixture(scope="module", params=[*FORMATS, "long", "yaml"])
def sound_file(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    sample = sample_in(folder / "in", hidden=(1,), scale=0.5, person="a", box=(1, 2, 30, 40))
    if request.param == "long":
        return save_text(folder / "in/a.csv", "image,point,x,y\na.jpg,a,1,2\na.jpg,b,3,4\n")
    file, _ = export([sample], folder / "out", request.param.replace("yaml", "yolo"))
    return folder / "out/data.yaml" if request.param == "yaml" else file


@settings(max_examples=80)
@given(changes=edits, junk=st.none() | st.binary(max_size=30))
def test_only_our_error_comes_out_of_a_parser(sound_file, changes, junk):
    sound = sound_file.read_bytes()
    damaged = mutated(sound.decode(), changes).encode()
    sound_file.write_bytes(damaged if junk is None else sound[: len(junk) * 9] + junk)
    try:
        read_or_refuse(sound_file)
    finally:
        sound_file.write_bytes(sound)


@given(edits)
def test_only_our_error_comes_out_of_a_labels_table(changes):
    with tempfile.TemporaryDirectory() as folder:
        text = mutated("image,person,split\na.jpg,Ann,train\nb.jpg,Bo,test\n", changes)
        try:
            table = read_labels(save_text(Path(folder, "labels.csv"), text))
        except ShapewrightError as error:
            assert "labels.csv" in str(error)
        else:
            assert {labels.split for labels in table.values()} <= {"train", "test", None}


@settings(max_examples=100)
@given(st.dictionaries(st.integers(0, 119), st.integers(0, 255), min_size=1, max_size=3))
def test_only_our_error_comes_out_of_a_zip(changes):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.zip")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(zipfile.ZipInfo("a.tps"), "LM=1\n1 2\nID=a b", zipfile.ZIP_DEFLATED)
        data = bytearray(path.read_bytes())
        for position, value in changes.items():
            data[position] = value
        path.write_bytes(data)
        read_or_refuse(path)


@pytest.mark.parametrize("member", ["../a.pts", "x/../../a.pts", "..\\a.pts", "C:/a.pts", None])
def test_a_member_cannot_land_outside(tmp_path, member):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(member or str(tmp_path / "a.pts"), "x")
    with pytest.raises(ShapewrightError, match="outside"):
        archives.unpack(tmp_path / "a.zip", tmp_path / "out")
    assert not list(tmp_path.rglob("*.pts"))


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("MAX_MEMBERS", "files"), ("MAX_UNPACKED_BYTES", "GB"), ("_ALWAYS_ALLOWED_BYTES", "times")],
)
def test_an_archive_past_a_limit_is_refused_before_unpacking(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(archives, limit, 0)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", bytes(10**6))
    with pytest.raises(ShapewrightError, match=cause):
        archives.unpack(tmp_path / "a.zip", tmp_path / "out")
    assert not list(tmp_path.rglob("*.txt"))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.pts", "n_points: 999999999\n{\n}", "limit is 10,000"),
        ("a.pts", "{\n" + "1 2\n" * 10_001 + "}", "limit is 10,000"),
        ("a.ljson", "[" * 100_000, "malformed"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><dataset><images/>&b;</dataset>', "entities"),
        (
            "a.xml",
            '<!DOCTYPE a [<!ENTITY b SYSTEM "b">]><annotations>&b;</annotations>',
            "entities",
        ),
    ],
    ids=["declared", "listed", "nested", "entity", "outside entity"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, name, text, cause):
    with pytest.raises(ShapewrightError, match=cause):
        read_dataset(save_text(tmp_path / name, text))


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_POINTS_IN_FILE"])
def test_a_huge_file_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(base, limit, 1)
    with pytest.raises(ShapewrightError, match="Split it"):
        read_dataset(save_text(tmp_path / "a.tps", "LM=2\n1 2\n3 4"))
