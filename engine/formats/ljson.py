"""LJSON, from menpo and landmarker.io: points as [y, x]. Versions 1 to 3 are read."""

import json
import re
from collections.abc import Sequence
from typing import Any

from shapewright.engine.formats.base import BadInput, Format, InputFile, Read, Written, attempt
from shapewright.engine.formats.naming import file_for_each
from shapewright.engine.formats.parsing import THREE_D, as_points
from shapewright.engine.formats.skeletons import chain, edges_of, scheme_of
from shapewright.engine.records import Points, Sample
from shapewright.engine.schemes import recognize_scheme

_SIGNS = re.compile(r'"landmarks"\s*:\s*(\{\s*"(points|connectivity)"|\[\s*\{\s*"point")')


def recognize(file: InputFile) -> bool:
    return file.head.lstrip().startswith("{") and bool(_SIGNS.search(file.head))


def read(file: InputFile) -> Read:
    document = file.json()
    version = document["version"]
    if version not in (1, 2, 3):
        raise BadInput(f"is LJSON version {version}. Save it as version 2 or 3.")
    if version == 3:
        groups = document["groups"]
    else:
        groups = {"": document if version == 2 else _from_version_1(document["groups"])}
    if any(len(row) == 3 for group in groups.values() for row in group["landmarks"]["points"][:1]):
        raise BadInput(THREE_D)
    for name, group in groups.items():
        yield attempt(f"group {name}" if len(groups) > 1 else "", _parse, group)


def _from_version_1(groups: list[dict[str, Any]]) -> dict[str, Any]:
    points: list[Any] = []
    edges, labels = [], []
    for group in groups:
        first = len(points)
        points += [landmark["point"] for landmark in group["landmarks"]]
        edges += [(first + a, first + b) for a, b in group.get("connectivity") or ()]
        labels.append({"label": group["label"], "mask": range(first, len(points))})
    return {"landmarks": {"points": points, "connectivity": edges}, "labels": labels}


def _parse(group: dict[str, Any]) -> Sample:
    points = as_points(group["landmarks"]["points"])[:, ::-1].copy()
    contours = chain(group["landmarks"].get("connectivity") or (), len(points))
    names = _names(group.get("labels") or [], points)
    return Sample(None, points, scheme_of(names or len(points), contours))


def _names(labels: list[dict[str, Any]], points: Points) -> tuple[str, ...] | None:
    """Each point's name from the smallest label that has it: `chin`, or `jaw 3`."""
    names: dict[int, str] = {}
    for label in sorted(labels, key=lambda label: -len(label["mask"])):
        title, mask = str(label["label"]), label["mask"]
        names |= {i: title if len(mask) == 1 else f"{title} {k + 1}" for k, i in enumerate(mask)}
    ordered = tuple(names.get(index, str(index + 1)) for index in range(len(points)))
    if len(set(ordered)) < len(points):
        return None
    # A built-in scheme's names say more than numbered parts do.
    return None if len(labels) < len(points) and recognize_scheme([points]) else ordered


def write(samples: Sequence[Sample]) -> Written:
    return file_for_each(samples, ".ljson", _render)


def _render(sample: Sample) -> bytes:
    """Version 2, which both menpo and landmarker.io read."""
    names = sample.scheme.point_names
    document = {
        "version": 2,
        "labels": [{"label": name, "mask": [index]} for index, name in enumerate(names)],
        "landmarks": {
            "points": [[y, x] if x == x else [None, None] for x, y in sample.points.tolist()],
            "connectivity": edges_of(sample.scheme.contours),
        },
    }
    return json.dumps(document).encode()


_HOLDS = ("absent", "names", "contours")
FORMAT = Format("LJSON", ".ljson", False, recognize, read, write, _HOLDS)
