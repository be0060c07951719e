"""What each route does. `sent` holds the request's path, query and JSON body together."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from starlette.responses import Response

from shapewright.db.activity import effort_since
from shapewright.db.images import count_by, get_image, list_images
from shapewright.db.models import learning_curve
from shapewright.db.objects import objects_in
from shapewright.db.project import Project
from shapewright.db.revisions import Revision
from shapewright.db.schemes import current_scheme
from shapewright.db.settings import set_setting
from shapewright.engine.assist import space_evenly
from shapewright.engine.errors import ShapewrightError
from shapewright.workbench.editor import wire
from shapewright.workbench.editor.wire import Json
from shapewright.workbench.tasks import annotation, annotation_pixels, annotation_queue
from shapewright.workbench.tasks.annotation_training import (
    AUTOMATIC_SETTING,
    train_when_due,
    trains_automatically,
)
from shapewright.workbench.tasks.failures import EXPECTED_FAILURES
from shapewright.workbench.tasks.scheme import MAX_POINTS, change_points
from shapewright.workbench.tasks.suggestions import assistant_of, suggest_around

MALFORMED = (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError)


def open_image(project: Project, sent: Json) -> Json:
    return wire.sheet_json(annotation.open_sheet(project, sent["image"]), current_scheme(project))


def open_from_queue(project: Project, sent: Json) -> Json:
    """The image at `position`, the one to label `after` another, or the one to begin with."""
    after, tab = int(sent["after"]) if "after" in sent else None, sent.get("tab", "")
    image_id = None if "position" in sent else annotation_queue.next_image(project, after, tab)
    if image_id is None and after is None:
        found = list_images(project, offset=int(sent.get("position", 1)) - 1, limit=1)
        image_id = found[0].id if found else None
    return {"image": None} if image_id is None else open_image(project, {"image": image_id})


def pixels(project: Project, sent: Json) -> Response:
    image = annotation.require_image(project, sent["image"], sent.get("v"))
    # Photos of faces stay out of the browser's cache on disk.
    headers = {"Cache-Control": "no-store"}
    if "tile" not in sent:
        return Response(annotation_pixels.preview(image), 200, headers, "image/jpeg")
    column, row = map(int, sent["tile"].split(","))
    return Response(annotation_pixels.tile(image, column, row), 200, headers, "image/bmp")


def history(project: Project, sent: Json) -> Json:
    image_id = sent["image"]
    with project.read():
        objects = objects_in(project, [image_id], removed=True)[image_id]
        return {"versions": wire.versions_json(annotation.versions_of(project, image_id), objects)}


def fit(project: Project, sent: Json) -> Json:
    image, assistant = annotation.require_image(project, sent["image"]), assistant_of(project)
    ids = assistant.point_ids
    placed = wire.read_landmarks(sent["points"], ids).labels
    start = wire.read_landmarks(sent["start"], ids).points if "start" in sent else None
    photo, box = annotation_pixels.pixels_of(image), sent.get("box")
    suggestion = suggest_around(
        assistant, photo, placed, start, wire.read_box(box) if box else None
    )
    return wire.suggestion_json(suggestion, ids)


def save_edits(project: Project, sent: Json) -> Json:
    """Store a batch whole. An edit that can never be stored is refused, so as not to block it."""
    conflicts, refused = {}, []
    with project.write():
        for edit in sent["edits"]:
            try:
                store = _read_edit(project, edit)
            except MALFORMED as error:
                cause = (
                    error if isinstance(error, ShapewrightError) else f"It is damaged: {error!r}."
                )
                refused.append(f"An edit could not be stored. {cause}")
                continue
            if (revision := store()) and revision.rival_id:
                conflicts[edit["image"]] = get_image(project, edit["image"])
    named = [{"id": image.id, "name": image.name} for image in conflicts.values() if image]
    return {"conflicts": named, "refused": refused}


def _read_edit(project: Project, edit: Json) -> Callable[[], Revision | None]:
    image = annotation.require_image(project, int(edit["image"]), edit["digest"])
    if (values := edit.get("values")) is None:
        return partial(annotation.save_edit, project, wire.read_edit(edit))
    if "skipped" in values:
        return partial(annotation.set_skipped, project, image.id, bool(values["skipped"]))
    bar = wire.read_scale_bar(values["scaleBar"])
    return partial(annotation.set_scale, project, image.id, bar, bool(values["everywhere"]))


def scheme(project: Project, sent: Json) -> Json | None:
    return wire.scheme_json(current_scheme(project))


def change_scheme(project: Project, sent: Json) -> Json | None:
    changed = change_points(
        project,
        add=int(sent.get("add", 0)),
        connected=bool(sent.get("connected")),
        connect=[int(point) for point in sent.get("connect", ())],
        rename={int(point): wire.read_text(name) for point, name in sent.get("rename", {}).items()},
        remove=[int(point) for point in sent.get("remove", ())],
    )
    return wire.scheme_json(changed)


def space_along_curve(project: Project, sent: Json) -> Json:
    if not 2 <= (count := int(sent["count"])) <= MAX_POINTS:
        raise ShapewrightError(f"A curve takes from 2 to {MAX_POINTS:,} points.")
    points = space_evenly(wire.read_curve(sent["curve"]), count, bool(sent["closed"]))
    return {"points": wire.curve_json(points)}


def change_settings(project: Project, sent: Json) -> Json:
    if sent["order"] not in annotation_queue.ORDERS:
        raise ValueError(f"unknown order {sent['order']!r}")
    set_setting(project, annotation_queue.ORDER_SETTING, sent["order"])
    set_setting(project, AUTOMATIC_SETTING, bool(sent["automatic"]))
    return {}


def status(project: Project, sent: Json) -> Json:
    """An open editor asks for this every second or two, which also drives the background work."""
    image_id, job = int(sent["image"]), None
    annotation_queue.claim(project, str(sent["tab"]), image_id)
    with suppress(*EXPECTED_FAILURES):  # A read-only project can still be looked at.
        job = train_when_due(project)
    assistant, stored = assistant_of(project), current_scheme(project)
    return {
        "assistant": {"kind": assistant.kind, "label": assistant.label, "stamp": assistant.stamp},
        "training": job and {"progress": job.progress},
        "ranking": annotation_queue.keep_ranked(project, assistant),
        "scheme": stored and stored.id,
        "heads": wire.heads_json(objects_in(project, [image_id], removed=True)[image_id]),
        "session": _session(project, float(sent["since"])),
        "settings": {
            "order": annotation_queue.queue_order(project),
            "automatic": trains_automatically(project),
        },
    }


def _session(project: Project, since: float) -> Json:
    efforts, counts = effort_since(project, since), count_by(project, "status")
    return {
        "drags": [effort.drags for effort in efforts],
        "seconds": [effort.seconds for effort in efforts],
        "labelled": counts.get("labelled", 0),
        "total": sum(counts.values()),
        "curve": list(learning_curve(project).items()),
    }
