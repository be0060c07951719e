"""The exported graph in onnxruntime, against the native fit."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewright.engine import ShapewrightError, read_image, train
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.formats.onnx_export import cascade
from shapewright.engine.formats.onnx_export.check import TOLERANCE, check, compare, open_session
from shapewright.engine.formats.onnx_export.model import build_graph
from shapewright.engine.formats.shape_json import shape_model_json
from shapewright.engine.shape.procrustes import bounding_box
from tests.engine.leaves import draw_leaf, write_leaves

DOCS = Path(__file__).parents[2] / "docs"


def graph_of(model):
    return build_graph(model).SerializeToString()


def assert_agrees(model, graph, probes):
    found = compare(graph, model, probes)
    assert max(found.points.max(), found.uncertainty.max()) < TOLERANCE
    assert found.score.max() < 0.01


@pytest.fixture(scope="module")
def face_graph():
    return graph_of(starter_model())


@pytest.fixture(scope="module")
def session(face_graph):
    return open_session(face_graph)


def test_the_graph_is_valid_and_has_only_standard_operators(face_graph, session):
    proto = onnx.load_from_string(face_graph)
    onnx.checker.check_model(proto, full_check=True)
    assert [opset.domain for opset in proto.opset_import] == [""]
    assert [(i.name, i.type, i.shape) for i in (*session.get_inputs(), *session.get_outputs())] == [
        ("image", "tensor(uint8)", ["height", "width", 3]),
        ("box", "tensor(float)", [4]),
        ("points", "tensor(float)", [68, 2]),
        ("uncertainty", "tensor(float)", [68]),
        ("score", "tensor(float)", []),
    ]
    scheme = json.loads(session.get_modelmeta().custom_metadata_map["scheme"])
    assert tuple(scheme["point_names"]) == starter_model().scheme.point_names


@given(
    number=st.integers(0, 19),
    zoom=st.sampled_from([0.15, 0.6, 1, 2.3, 7]),
    cut=st.floats(0, 0.4),
    shift=st.tuples(st.floats(-0.1, 0.1), st.floats(-0.1, 0.1)),
    stretch=st.tuples(st.floats(0.8, 1.3), st.floats(0.8, 1.3)),
)
def test_faces_of_any_size_and_cut_off_fit_alike(
    session, new_faces, number, zoom, cut, shift, stretch
):
    image = cv2.resize(read_image(new_faces[number].path), None, fx=zoom, fy=zoom)
    first = int(cut * image.shape[1])
    corner, size = np.reshape(bounding_box(new_faces[number].points * zoom - (first, 0)), (2, 2))
    box = np.float32([*(corner + size * shift), *(size * stretch)])
    points, _, score = session.run(None, {"image": image[:, first:], "box": box})
    fit = starter_model().fit(image[:, first:], box.tolist())
    assert np.linalg.norm(points - fit.points, axis=1).mean() < TOLERANCE
    assert score == pytest.approx(fit.score, abs=0.01)


def test_turned_and_mirrored_objects_fit_alike_from_a_box_or_the_whole_image(tmp_path):
    def variation(number):
        return {"size": (241, 240), "turn": number % 2 * np.pi, "hand": -1 if number > 5 else 1}

    model = train(write_leaves(tmp_path, 10, variation), effort=0.5)
    assert model.placement.either_hand and len(model.placement.turns) > 1
    drawn = [draw_leaf(np.random.default_rng(50 + n), **variation(n)) for n in range(4, 8)]
    probes = [(image, bounding_box(points)) for image, points in drawn]
    assert_agrees(model, graph_of(model), probes + [(i, (0, 0, 241, 240)) for i, _ in drawn])


def test_the_accurate_preset_fits_alike(leaves):
    model = train(leaves[:4], preset="accurate", effort=0.1)
    graph, (image, points) = graph_of(model), draw_leaf(np.random.default_rng(7))
    check(graph, model)
    assert_agrees(model, graph, [(image, bounding_box(points))])


@pytest.mark.parametrize("box", [(0, 0, 0, 9), (0, 0, 9, -9), (np.nan, 0, 9, 9), (0, 0, np.inf, 9)])
def test_a_box_that_is_none_gives_no_points(session, box):
    given = {"image": np.zeros((40, 40, 3), np.uint8), "box": np.float32(box)}
    points, uncertainty, score = session.run(None, given)
    assert np.isnan(points).all() and np.isnan(uncertainty).all() and score == 0


def test_a_single_pixel_and_a_box_beside_the_image_fail_alike(face_graph):
    pixel = np.full((1, 1, 3), 90, np.uint8)
    found = compare(face_graph, starter_model(), [(pixel, (0, 0, 1, 1)), (pixel, (50, -90, 9, 9))])
    assert found.score.max() < 0.01 and np.isfinite(found.points).all()


@pytest.mark.parametrize(
    ("constant", "wrong"),
    [("REMIXES", 0), ("LEVEL_BIAS", 1.0), ("FLAT_GRADIENT", 0.25), ("_GRAY", cascade._GRAY[::-1])],
)
def test_the_check_refuses_a_slightly_wrong_graph(face_graph, monkeypatch, constant, wrong):
    check(face_graph, starter_model())
    monkeypatch.setattr(cascade, constant, wrong)
    with pytest.raises(ShapewrightError, match="differs from the model"):
        check(graph_of(starter_model()), starter_model())


def test_another_method_is_refused_by_name():
    model = starter_model()
    other = replace(model, fitter=object(), summary=replace(model.summary, method="aam"))
    with pytest.raises(ShapewrightError, match=r"Only a cascade.*is aam"):
        build_graph(other)


def run_example(number, folder, then):
    """Run one of the manual's Python examples where Shapewright cannot be imported."""
    example = re.findall(r"```python\n(.*?)```", (DOCS / "export.md").read_text(), re.S)[number]
    script = f"import sys; sys.modules['shapewright'] = None\n{example}\nprint({then}.tolist())"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True)
    return np.array(json.loads(printed.splitlines()[-1]))


def test_the_manuals_onnx_example_finds_the_face(face_graph, new_faces, tmp_path):
    (tmp_path / "model.onnx").write_bytes(face_graph)
    (tmp_path / "photo.jpg").write_bytes(new_faces[0].path.read_bytes())
    truth = new_faces[0].points
    errors = np.linalg.norm(run_example(0, tmp_path, "points") - truth, axis=1)
    assert errors.mean() < 0.06 * np.linalg.norm(truth[36] - truth[45])


def test_the_manuals_json_example_makes_the_models_shape(tmp_path):
    model = starter_model()
    (tmp_path / "shape.json").write_bytes(shape_model_json(model.shape_model, model.scheme))
    expected = model.shape_model.instance(np.array([2.0, -1.0]))
    np.testing.assert_allclose(run_example(1, tmp_path, "shape"), expected, atol=1e-12)
