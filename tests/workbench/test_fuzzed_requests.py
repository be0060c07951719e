"""Damaged requests to the editor's routes, and damaged wireframes, get a message and do no harm."""

import copy
import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings

from shapewright.db.labels import accepted_labels
from shapewright.db.settings import set_setting
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.shape.wireframe import load_wireframe
from shapewright.workbench.tasks.annotation_training import AUTOMATIC_SETTING
from tests.formats.test_limits import edits, mutated
from tests.workbench.test_editor_routes import call, edit_of

VALUES = [
    *(None, True, 0, -1, 0.5, 2**31, 2**63, 10**400, 1e-320, 1e200, 1.7e308, np.inf, np.nan),
    *("", "x", "1", "\0", "\ud800", [], [[]], [1], [1, 1, 1, 1], [None], {}, {"x": 1}),
]
WIREFRAME = """# VERTEX LIST:\n4\n-1 1 0\n1 1 0\n1 -1 0.5\n-1 -1 0\n# FACE LIST:\n2\n0 1 2\n0 2 3
# ANIMATION UNITS LIST:\n1\n# Jaw\n1\n2 0 -0.1 0\n# SHAPE UNITS LIST:\n1\n# Brow\n1\n0 0 0.1 0"""


def sound_requests(sheet):
    points = {key: sheet["shapes"][0]["points"][key] for key in ("9", "31")}
    edit = edit_of(sheet, "a", drags=1, seconds=1.5, pointIds=[9, 31], points=points)
    own = {name: edit[name] for name in ("key", "image", "digest")}
    bar = {"ends": [[1, 1], [9, 9]], "length": 2, "unit": "mm"}
    curve = [{"x": 0, "y": 0}, {"x": 5, "y": 1}, {"x": 9, "y": 9}]
    return {
        "edit": ("edits", {"edits": [edit]}),
        "scale": ("edits", {"edits": [own | {"values": {"scaleBar": bar, "everywhere": True}}]}),
        "fit": ("images/1/fit", {"points": points, "box": [60, 60, 200, 200]}),
        "refit": ("images/1/fit", {"points": {"9": points["9"]}, "start": copy.deepcopy(points)}),
        "scheme": ("scheme", {"add": 0, "connect": [1, 2], "rename": {"1": "a"}, "remove": [99]}),
        "curve": ("curve", {"curve": curve, "count": 5, "closed": False}),
        "settings": ("settings", {"order": "file", "automatic": False}),
        "status": ("status", {"image": 1, "since": 0, "tab": "a"}),
    }


def places_in(value):
    """Every container and key under which a JSON value stands."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [place for key in keys for place in [(value, key), *places_in(value[key])]]


@pytest.mark.stress
@pytest.mark.parametrize(
    "name", ["edit", "scale", "fit", "refit", "scheme", "curve", "settings", "status"]
)
def test_a_damaged_request_gets_an_answer_and_the_project_still_reads(trained, name, monkeypatch):
    monkeypatch.setattr("shapewright.workbench.editor.handlers.train_when_due", lambda _: None)
    set_setting(trained, AUTOMATIC_SETTING, False)
    path, sound = sound_requests(call(trained, "images/1")[1])[name]
    assert call(trained, path, sound)[0] == 200
    for turn, (place, value) in enumerate(product(range(len(places_in(sound))), VALUES)):
        body = json.loads(json.dumps(sound).replace('"key": "a"', f'"key": "edit {turn}"'))
        container, key = places_in(body)[place]
        container[key] = value
        status, answer = call(trained, path, body)
        assert status == 200 or (status in (400, 422) and answer["error"]), body
        # A batch that is turned down whole is sent again, and holds up all later edits.
        assert status == 200 or path != "edits" or container is body, body
    for read in ("images/1", "images/1/history", "scheme"):
        assert call(trained, read)[0] == 200
    assert call(trained, "status", {"image": 1, "since": 0, "tab": "a"})[0] == 200
    assert not any((np.abs(label.sample.points) > 1e12).any() for label in accepted_labels(trained))


def test_a_damaged_address_gets_an_answer(labelled):
    paths = ("queue?after=", "queue?position=", "images/1/pixels?tile=", "images/1/pixels?v=")
    for path, value in product(paths, ("", "-1", "x", "9" * 30, "1,", "%00", "%ff", "-5,-5")):
        assert call(labelled, path + value)[0] in (200, 400, 422)


@settings(max_examples=300)
@given(edits)
def test_only_our_error_comes_out_of_a_wireframe(changes):
    assert len(load_wireframe(WIREFRAME.encode(), "a.wfm").triangles) == 2
    try:
        wireframe = load_wireframe(mutated(WIREFRAME, changes).encode(), "a.wfm")
    except ShapewrightError as error:
        assert "a.wfm" in str(error)
    else:
        assert np.isfinite(wireframe.mean).all() and np.isfinite(wireframe.units).all()
