"""The editor's routes, called as the server calls them."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from starlette.routing import Router

from shapewright.db.images import get_image, list_images, update_images
from shapewright.db.labels import accepted_labels
from shapewright.db.objects import image_history, objects_in
from shapewright.db.revisions import Edit, append_revision
from shapewright.engine.images import decode_image, encode_image
from shapewright.workbench.editor import routes
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.projects import key_of


def call(project, path, body=None):
    """The status and the answer of a GET, or of a POST if there is a body."""
    path, _, query = path.partition("?")
    path = f"/editor/{key_of(project)}/{path}" if project else path
    scope = {"type": "http", "path": path, "query_string": query.encode(), "headers": []}
    sent = []

    async def receive():
        return {"type": "http.request", "body": b"" if body is None else json.dumps(body).encode()}

    async def send(message):
        sent.append(message)

    scope["method"] = "GET" if body is None else "POST"
    # After a browser test, Playwright keeps an event loop running on this thread.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, Router(routes.ROUTES)(scope, receive, send)).result()
    data = b"".join(message.get("body", b"") for message in sent)
    is_json = (b"content-type", b"application/json") in sent[0]["headers"]
    return sent[0]["status"], json.loads(data) if is_json else data


def edit_of(sheet, key, **changes):
    (shape,) = sheet["shapes"]
    return {
        "key": key,
        "image": sheet["image"]["id"],
        "digest": sheet["image"]["digest"],
        "object": shape["key"],
        "parent": sheet["heads"].get(shape["key"]),
        "state": "accepted",
        "pointIds": sheet["scheme"]["ids"],
        "points": shape["points"],
        "action": "Moved",
    } | changes


def test_a_correction_keeps_what_the_editor_does_not_show(labelled):
    (record,) = objects_in(labelled, [1])[1]
    marks = replace(record.head.landmarks, specimen="w7", box=(1, 2, 3, 4))
    append_revision(labelled, Edit(1, marks, "import", "accepted", record.key, record.head.key))
    _, sheet = call(labelled, "images/1")
    sheet["shapes"][0]["points"]["1"] |= {"x": 1 / 3}
    assert call(labelled, "edits", {"edits": [edit_of(sheet, "a")]})[1]["conflicts"] == []
    sample = next(label.sample for label in accepted_labels(labelled) if label.image_id == 1)
    assert (sample.points[0, 0], sample.specimen, sample.box) == (1 / 3, "w7", (1, 2, 3, 4))
    np.testing.assert_array_equal(sample.points[1:], marks.points[1:])


@pytest.mark.parametrize(
    "fault",
    [
        {"image": 404},
        {"digest": "that of a project that stood in this folder before"},
        {"state": "unheard of"},
        {"points": {"1": {"x": "left"}}},
        {"pointIds": [-1]},
        {"seconds": float("nan")},
        {"drags": 10**30},
        {"values": {"scaleBar": {"ends": [[1, 1], [1, 1]], "length": 1, "unit": ""}}},
    ],
)
def test_an_edit_that_cannot_be_stored_does_not_block_those_behind_it(labelled, fault):
    _, sheet = call(labelled, "images/1")
    edits = [edit_of(sheet, "bad", **fault), edit_of(sheet, "good")]
    status, receipt = call(labelled, "edits", {"edits": edits})
    assert (status, len(receipt["refused"])) == (200, 1)
    assert [r.key for r in image_history(labelled, 1) if r.source == "editor"] == ["good"]


def test_a_drag_and_its_refit_are_one_version(labelled):
    _, sheet = call(labelled, "images/1")
    edits = [edit_of(sheet, "drag"), edit_of(sheet, "refit", parent="drag", action="")]
    call(labelled, "edits", {"edits": edits})
    versions = call(labelled, "images/1/history")[1]["versions"]
    assert [(v["action"], v["current"]) for v in versions] == [("Moved", True), ("Imported", False)]


def test_tiles_are_the_exact_pixels_and_the_preview_is_small(project, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (600, 2500, 3), np.uint8)
    (tmp_path / "wide.tif").write_bytes(encode_image(pixels, ".tif"))
    import_source(project, tmp_path / "wide.tif")
    corner = decode_image(call(project, "images/1/pixels?tile=4,1")[1], "tile")
    np.testing.assert_array_equal(corner, pixels[512:, 2048:])
    assert decode_image(call(project, "images/1/pixels")[1], "preview").shape == (492, 2048, 3)
    assert call(project, "images/1/pixels?tile=5,0")[0] == 422


def test_a_lost_photo_is_named_and_its_landmarks_still_open(labelled):
    image = get_image(labelled, 1)
    image.path.unlink()
    _, sheet = call(labelled, "images/1")
    assert image.name in sheet["trouble"] and len(sheet["shapes"][0]["points"]) == 68


def test_two_people_are_offered_different_images(labelled):
    call(labelled, "settings", {"order": "file", "automatic": False})
    first = call(labelled, "queue?tab=one")[1]["image"]["id"]
    call(labelled, "status", {"image": first, "since": 0, "tab": "one"})
    assert call(labelled, "queue?tab=one")[1]["image"]["id"] == first
    assert call(labelled, "queue?tab=two")[1]["image"]["id"] != first
    update_images(labelled, {image.id: {"skipped": True} for image in list_images(labelled)})
    assert call(labelled, f"queue?after={first}")[1] == {"image": None}


def test_bad_requests_get_a_message(labelled, monkeypatch):
    monkeypatch.setattr(routes, "MAX_REQUEST_MEGABYTES", 1)
    answers = [
        call(None, "/editor/unknown/queue"),
        call(None, "/editor/static/routes.py"),
        call(labelled, "images/404"),
        call(labelled, "edits", []),
        call(labelled, "curve", {"curve": [], "count": 10**9, "closed": False}),
        call(labelled, "scheme", {"add": 10**9}),
        call(labelled, "edits", {"edits": "x" * 2**20}),
    ]
    assert [status for status, _ in answers] == [404, 404, 422, 400, 422, 422, 413]
    assert all(answer["error"] for _, answer in answers)
