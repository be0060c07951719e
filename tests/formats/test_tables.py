"""Landmark and label files as Windows and spreadsheets save them."""

import csv
import io
import re
from itertools import product

import pytest

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import FORMATS, read_dataset
from shapewright.engine.formats.labels import Labels, match_labels, read_labels
from shapewright.engine.formats.name_labels import labels_from_folders, labels_from_pattern
from shapewright.engine.formats.tables import write_table
from tests.formats.making import POINTS, SCHEME, assert_points, export, sample_in, save_text


def decimal_commas(text):
    return re.sub(r"(\d)\.(\d)", r"\1,\2", text)


ANY_TEXT = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
}
TABLES = {
    "semicolons": lambda text: decimal_commas(text.replace(",", ";")),
    "tabs": lambda text: text.replace(",", "\t"),
    "title": lambda text: "sep=,\nWings, spring 2020,,\n,,,\n" + text,
    "upper case": str.upper,
    "padding": lambda text: text.replace(",", " , ").replace("\n", ",,\n"),
    "total": lambda text: text + "Total,1,2,3,4,5,6\n",
}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("variant", ANY_TEXT)
def test_any_format_as_windows_saves_it(tmp_path, format, variant):
    file, _ = export([sample_in(tmp_path / "in")], tmp_path / "out", format)
    file.write_bytes(ANY_TEXT[variant](file.read_text()))
    file.rename(file.with_name(file.name.upper()))
    (sample,) = read_dataset(tmp_path / "out")
    assert_points(sample.points, POINTS, format)


@pytest.mark.parametrize(
    ("format", "change"),
    [
        *product(["pts", "asf", "tps", "tem", "yolo"], [decimal_commas, str.swapcase]),
        *product(["pts", "asf", "tps", "tem"], ["My wings\n{}".format]),
    ],
)
def test_lines_of_numbers_as_people_type_them(tmp_path, format, change):
    file, _ = export([sample_in(tmp_path / "in")], tmp_path / "out", format)
    save_text(file, change(file.read_text()))
    assert_points(read_dataset(tmp_path / "out")[0].points, POINTS)


@pytest.mark.parametrize("format", ["csv", "dlc", "long"])
@pytest.mark.parametrize("variant", TABLES)
def test_landmark_tables_as_spreadsheets_save_them(tmp_path, format, variant):
    file, _ = export([sample_in(tmp_path / "in")], tmp_path / "out", format.replace("long", "csv"))
    rows = "".join(f"a.jpg,{i},{x},{y}\n" for i, (x, y) in enumerate(POINTS))
    text = "image,point,x,y\n" + rows if format == "long" else file.read_text()
    save_text(file, TABLES[variant](text))
    data = read_dataset(tmp_path / "out")
    assert_points([sample.points for sample in data], [POINTS])
    assert not data.problems


@pytest.mark.parametrize("variant", [*TABLES, *ANY_TEXT])
def test_label_tables_as_spreadsheets_save_them(tmp_path, variant):
    text = "image,age,person,session,split\na.jpg,3,007,1,train\nb.jpg,4,NA,,test\n"
    data = TABLES[variant](text).encode() if variant in TABLES else ANY_TEXT[variant](text)
    (tmp_path / "labels.csv").write_bytes(data)
    assert match_labels(["x/a.jpg", "b.png", "c.jpg"], read_labels(tmp_path / "labels.csv")) == {
        "x/a.jpg": Labels("007", "1", "train"),
        "b.png": Labels("NA", None, "test"),
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('id,x1,y1\na,"1,234",5.5', (1234, 5.5)),
        ('id,x1,y1\na,"1,234","5,5"', (1.234, 5.5)),
        ("id;x1;y1\na;1.234;5,5", (1234, 5.5)),
        ("id;x1;y1\na;1 234,5;−5", (1234.5, -5)),
        ("id;x1;y1\na;1,234;5", (1.234, 5)),
        ("id;date;x1;y1\na;12.03.2020;893,561;5", (893.561, 5)),
        ("id;version;x;y\na;1.2;893,561;5", (893.561, 5)),
        ("x1;y1\n5,5;1.234", (5.5, 1234)),
        ("id;x1;y1\na;893.561;5", (893.561, 5)),
        ("id,x1,y1\n,px,px\na,1.234,5E+01", (1.234, 50)),
    ],
)
def test_the_other_numbers_tell_thousands_from_decimals(tmp_path, text, expected):
    assert_points(read_dataset(save_text(tmp_path / "a.csv", text))[0].points, [expected])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('id,x1,y1\na,"1,234",5', "“1,234”"),
        ("id;x1;y1\na;1.234;567", "“1.234”"),
        ("image,point,x,y\na,1,10,5,20,25", "6 cells under 4"),
        ("image,point,x,y\na,1,10", "3 cells under 4"),
    ],
)
def test_numbers_that_could_be_read_in_two_ways_are_named(tmp_path, text, cause):
    data = read_dataset(save_text(tmp_path / "a.csv", text))
    assert not data and cause in data.problems[0].cause


def test_an_absent_points_row_may_end_early(tmp_path):
    (sample,) = read_dataset(save_text(tmp_path / "a.csv", "image,point,x,y\na,1,5,6\na,2,"))
    assert_points(sample.points, [(5, 6), (float("nan"),) * 2])


def test_a_tps_name_in_another_encoding_is_named_but_a_comment_does_no_harm(tmp_path):
    text = "LM=1\n1 2\nID=Müller\nLM=1\n3 4\nID=b\nCOMMENT=Flügel\n"
    (tmp_path / "a.tps").write_bytes(text.encode("cp1252"))
    data = read_dataset(tmp_path / "a.tps")
    assert [sample.specimen for sample in data] == ["b"]
    assert "not UTF-8" in data.problems[0].cause


def test_yolo_settings_are_used_in_any_letter_case_or_else_named(tmp_path):
    out = tmp_path / "out"
    export([sample_in(tmp_path / "in")], out, "yolo")
    settings = (out / "data.yaml").rename(out / "DATA.YAML")
    save_text(out / "args.yaml", "model:\n  kpt_shape: null")
    assert read_dataset(out)[0].scheme.point_names == SCHEME.point_names
    save_text(settings, "kpt_shape: [3, 3")
    data = read_dataset(out)
    assert not data and "DATA.YAML" in data.problems[0].cause


def test_one_person_typed_in_several_ways_is_one_person(tmp_path):
    text = "image,person,session\na,JOSÉ,1.0\nb,José,1\nc,Jose\u0301,n/a\n"
    table = read_labels(save_text(tmp_path / "l.csv", text))
    assert list(table.values()) == [Labels("José", "1"), Labels("José", "1"), Labels("José")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a,b\n1,2", "no columns titled image and person"),
        (b"image,split\na,maybe", "“maybe” in line 2"),
        (b"image,person\na,Ann\na,Bo", "second time, differently, in line 3"),
        (b"image,person\na,Jos\xe9", "not UTF-8"),
    ],
)
def test_a_bad_labels_table_is_refused(tmp_path, data, cause):
    (tmp_path / "l.csv").write_bytes(data)
    with pytest.raises(ShapewrightError, match=f"l.csv.*{cause}"):
        read_labels(tmp_path / "l.csv")


def test_a_label_for_a_name_that_two_images_have_goes_to_neither():
    table = {"1.jpg": Labels("Ann"), "C:\\x\\s2\\2.jpg": Labels("Bo")}
    names = ["s1/1.jpg", "s2/1.jpg", "s1/2.jpg", "s2/2.jpg"]
    assert match_labels(names, table) == {"s2/2.jpg": Labels("Bo")}


def test_labels_from_folders():
    assert labels_from_folders(["all/train/ann/mon/1.jpg", "all/test/bo/1.jpg", "1.jpg"]) == {
        "all/train/ann/mon/1.jpg": Labels("ann", "mon", "train"),
        "all/test/bo/1.jpg": Labels("bo", None, "test"),
    }


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("{person}-{session}*", "imm/07-12m.jpg", Labels("07", "12")),
        ("i{person:3}{session:1}?-*", "i000qa-fn.jpg", Labels("000", "q")),
        ("{split}/{person}_*.jpg", "x/Test/Ann Lee_3.JPG", Labels("Ann Lee", None, "test")),
        ("{person}-{session}*", "portrait.jpg", None),
    ],
)
def test_labels_from_a_pattern(pattern, name, expected):
    assert labels_from_pattern([name], pattern).get(name) == expected


@pytest.mark.parametrize("pattern", ["*", "{name}", "{person}{person}"])
def test_a_pattern_without_usable_fields_is_refused(pattern):
    with pytest.raises(ShapewrightError, match="must use"):
        labels_from_pattern(["a.jpg"], pattern)


def test_text_stays_text_in_a_spreadsheet():
    data = write_table(["=a", "b", "c"], [['@x, "é"', -1.5, float("nan")]])
    rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))
    assert rows == [["'=a", "b", "c"], ['\'@x, "é"', "-1.5", ""]]
