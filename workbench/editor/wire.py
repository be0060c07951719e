"""Records as the JSON that the editor reads, and its JSON as records. See static/shapes.js."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, get_args

import numpy as np

from shapewright.db.landmarks import Landmarks, Origin
from shapewright.db.objects import ObjectRecord
from shapewright.db.revisions import Edit, Revision, State
from shapewright.db.schemes import StoredScheme
from shapewright.engine.formats.base import MAX_COORDINATE
from shapewright.engine.records import Box, Points
from shapewright.workbench.tasks.annotation import ScaleBar, Sheet
from shapewright.workbench.tasks.scheme import Plan
from shapewright.workbench.tasks.suggestions import Suggestion

Json = dict[str, Any]
_LONGEST_TEXT = 200
_MOST_VERSIONS = 300
_A_CENTURY = 3e9


def scheme_json(stored: StoredScheme | None) -> Json | None:
    if stored is None:
        return None
    plan = Plan.of(stored)
    return {
        "id": stored.id,
        "ids": stored.point_ids,
        "names": plan.names,
        "contours": plan.contours,
    }


def sheet_json(sheet: Sheet, stored: StoredScheme | None) -> Json:
    image, ids = sheet.image, sheet.assistant.point_ids
    fits = {key: suggestion_json(fit, ids) for key, fit in sheet.suggestions.items()}
    shapes = [
        _shape_json(record.key, record.head)
        | {"id": record.id}
        | {name: value for name, value in fits.get(record.key, {}).items() if name != "points"}
        for record in sheet.objects
        if record.head.state != "removed"
    ]
    described = {name: getattr(image, name) for name in ("id", "digest", "name", "width", "height")}
    extras = {
        "skipped": image.skipped,
        "urgent": image.priority > 0,
        "scale": image.scale,
        "scaleBar": image.scale_bar,
    }
    return {
        "image": described | extras | asdict(sheet.place),
        "scheme": scheme_json(stored),
        "shapes": shapes or [_suggested_shape(key, fit) for key, fit in fits.items()],
        "heads": heads_json(sheet.objects),
        "provisional": not shapes and sheet.assistant.model is None,
        "trouble": sheet.trouble,
    }


def heads_json(objects: Sequence[ObjectRecord]) -> dict[str, str]:
    return {record.key: record.head.key for record in objects}


def suggestion_json(suggestion: Suggestion, ids: Sequence[int]) -> Json:
    points = zip(ids, suggestion.points.round(2).tolist(), strict=True)
    radii = zip(ids, suggestion.radii.astype(float).round(2).tolist(), strict=True)
    return {
        "points": {i: _point(x, y, Origin.SUGGESTED) for i, (x, y) in points if np.isfinite(x + y)},
        "radii": {i: radius for i, radius in radii if np.isfinite(radius)},
        "doubtful": not suggestion.ok,
    }


def versions_json(versions: Sequence[Revision], objects: Sequence[ObjectRecord]) -> list[Json]:
    numbers = {record.id: number for number, record in enumerate(objects, 1)}
    by_id = {record.id: record for record in objects}
    rivals = {version.rival_id for version in versions}
    return [
        {
            "time": version.created_at,
            "action": version.action,
            "source": version.source,
            "object": numbers[version.object_id] if len(objects) > 1 else None,
            "current": version.id == by_id[version.object_id].head.id
            and version.state != "removed",
            "rival": version.id in rivals,
            "shape": _shape_json(by_id[version.object_id].key, version),
        }
        for position, version in enumerate(versions, 1)
        # However long the history, its start and the versions of a conflict stay within reach.
        if position <= _MOST_VERSIONS
        or position == len(versions)
        or version.id in rivals
        or version.source == "import"
    ]


def curve_json(points: Points) -> list[Json]:
    return [{"x": x, "y": y} for x, y in points.tolist()]


def read_landmarks(points: Mapping[str, Json], ids: Sequence[int]) -> Landmarks:
    unplaced = _point(np.nan, np.nan, Origin.UNPLACED)
    rows = [points.get(str(point), unplaced) for point in ids]
    return Landmarks(
        tuple(ids),
        read_curve(rows),
        np.array([Origin(row["origin"]) for row in rows], np.uint8),
        np.array([row["hidden"] for row in rows], bool),
    )


def read_curve(points: Sequence[Json]) -> Points:
    values = np.array([(point["x"], point["y"]) for point in points], float).reshape(-1, 2)
    if (np.abs(values) > MAX_COORDINATE).any():
        raise ValueError("a point is out of range")
    return np.where(np.isfinite(values).all(1, keepdims=True), values, np.nan)


def read_box(sent: Sequence[float]) -> Box:
    left, top, width, height = (_number(value, -MAX_COORDINATE, MAX_COORDINATE) for value in sent)
    return left, top, width, height


def read_text(sent: object) -> str:
    """Scripts can send half of a character, which no file or database takes."""
    return str(sent)[:_LONGEST_TEXT].encode(errors="replace").decode()


def read_scale_bar(sent: Json) -> ScaleBar:
    ends = np.array(sent["ends"], float).reshape(2, 2).tolist()
    return ScaleBar(ends, _number(sent["length"], 0, MAX_COORDINATE), read_text(sent["unit"]))


def read_edit(sent: Json) -> Edit:
    if sent["state"] not in get_args(State):
        raise ValueError(f"unknown state {sent['state']!r}")
    ids = list(dict.fromkeys(np.array(sent["pointIds"], np.uint32).tolist()))
    return Edit(
        int(sent["image"]),
        read_landmarks(sent["points"], ids),
        "restore" if sent.get("restored") else "editor",
        sent["state"],
        object_key=read_text(sent["object"]),
        parent_key=read_text(sent["parent"]) if sent["parent"] else None,
        key=read_text(sent["key"]),
        action=read_text(sent.get("action", "")),
        drags=int(np.uint16(int(sent.get("drags", 0)))),
        seconds=round(max(_number(sent.get("seconds", 0), -_A_CENTURY, _A_CENTURY), 0), 3),
    )


def _number(sent: Any, lowest: float, highest: float) -> float:
    if not lowest <= (number := float(sent)) <= highest:
        raise ValueError(f"{number} is out of range")
    return number


def _shape_json(key: str, revision: Revision) -> Json:
    marks = revision.landmarks
    columns = marks.points.tolist(), marks.origins.tolist(), marks.hidden.tolist()
    rows = zip(marks.point_ids, *columns, strict=True)
    return {
        "key": key,
        "accepted": revision.state == "accepted",
        "points": {i: _point(x, y, origin, hidden) for i, (x, y), origin, hidden in rows if origin},
        "radii": {},
        "curves": [curve_json(curve[np.isfinite(curve).all(1)]) for curve in marks.curves],
    }


def _suggested_shape(key: str, fit: Json) -> Json:
    """A failed fit is no shape, but only a guess that the person may ask to see."""
    blank = {"key": key, "accepted": False, "points": {}, "radii": {}, "curves": []}
    return blank | ({"guess": fit} if fit["doubtful"] else fit)


def _point(x: float, y: float, origin: int, hidden: bool = False) -> Json:
    position = {"x": x, "y": y} if np.isfinite(x + y) else {"x": None, "y": None}
    return position | {"origin": int(origin), "hidden": hidden}
