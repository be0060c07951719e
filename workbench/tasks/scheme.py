"""Changing a project's scheme. Labels follow their points by id, so none is lost."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, groupby, islice
from typing import Self

import numpy as np

from shapewright.db.activity import latest_accepted
from shapewright.db.images import update_images
from shapewright.db.labels import Label, labels_at
from shapewright.db.objects import accepted_without
from shapewright.db.project import Project
from shapewright.db.schemes import StoredScheme, current_scheme, save_scheme, scheme_history
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.inference import infer_scheme
from shapewright.engine.records import Points, Scheme
from shapewright.engine.shape.procrustes import generalized_procrustes

MAX_POINTS = 5000
_LABELS_LOOKED_AT = 200
_POINTS_THAT_FIX_A_POSE = 2


@dataclass(frozen=True)
class Plan:
    """A scheme by point id, in which points can come and go. New points have negative ids."""

    name: str
    names: Mapping[int, str]
    contours: Sequence[Sequence[int]] = ()
    mirror: Mapping[int, int] | None = None
    reference_pair: Sequence[int] | None = None
    is_face: bool | None = None

    @classmethod
    def of(cls, stored: StoredScheme) -> Self:
        scheme, ids = stored.scheme, stored.point_ids
        return cls(
            scheme.name,
            dict(zip(ids, scheme.point_names, strict=True)),
            [[ids[index] for index in contour] for contour in scheme.contours],
            {ids[i]: ids[j] for i, j in enumerate(scheme.mirror or ())} or None,
            scheme.reference_pair and [ids[index] for index in scheme.reference_pair],
            scheme.is_face,
        )


def save_plan(project: Project, plan: Plan) -> StoredScheme:
    """What refers to a point that is gone goes with it, as does a mirror map with a gap."""
    names = _checked_names(list(plan.names.values()))
    index = {point: position for position, point in enumerate(plan.names)}
    chains = ([index[point] for point in chain if point in index] for chain in plan.contours)
    partners = [index.get((plan.mirror or {}).get(point, 0), -1) for point in index]
    pair = [index[point] for point in plan.reference_pair or () if point in index]
    if len(pair) == 2 and pair[0] == pair[1]:
        raise ShapewrightError("The reference pair is one point twice. Choose two different ones.")
    scheme = Scheme(
        plan.name.strip() or "My scheme",
        names,
        tuple(dict.fromkeys(tuple(chain) for chain in chains if len(set(chain)) > 1)),
        None if -1 in partners else tuple(partners),
        (pair[0], pair[1]) if len(pair) == 2 else None,
        plan.is_face,
    )
    return save_scheme(project, scheme, [point if point > 0 else None for point in index])


def change_points(
    project: Project,
    add: int = 0,
    connected: bool = False,
    connect: Sequence[int] = (),
    rename: Mapping[int, str] | None = None,
    remove: Sequence[int] = (),
) -> StoredScheme:
    """The changes that the editor makes. Points that are added may be `connected` in a contour."""
    with project.write():
        stored = current_scheme(project)
        plan = Plan.of(stored) if stored else Plan("", {})
        names = {point: (rename or {}).get(point, name) for point, name in plan.names.items()}
        unused = (str(n) for n in count(len(names) + 1) if str(n) not in plan.names.values())
        new = {-n: name for n, name in enumerate(islice(unused, min(add, MAX_POINTS + 1)), 1)}
        names = {point: name for point, name in (names | new).items() if point not in remove}
        contours = [*plan.contours, connect, list(new) if connected else []]
        return save_plan(project, replace(plan, names=names, contours=contours))


def start_over(project: Project, scheme: Scheme) -> StoredScheme:
    return save_scheme(project, scheme, [None] * scheme.n_points)


@dataclass(frozen=True, eq=False)
class Study:
    """What the latest labels say about the scheme."""

    labels: Sequence[Label]
    mean_shape: Points | None
    inferred: Scheme
    """The scheme, with whether these are faces and the mirror pairs as the labels have them."""


def study_scheme(project: Project, stored: StoredScheme) -> Study:
    return _study(project, stored, tuple(latest_accepted(project, _LABELS_LOOKED_AT)))


def images_lacking_points(project: Project, stored: StoredScheme) -> list[int]:
    """The labelled images that were accepted before the scheme gained one of its points."""
    versions = scheme_history(project)
    if all(set(stored.point_ids) <= set(version.point_ids) for version in versions):
        return []
    return accepted_without(project, stored.point_ids)


def queue_images(project: Project, image_ids: Sequence[int]) -> None:
    """Have the editor offer these images first, until each is accepted again."""
    update_images(project, {image_id: {"priority": 1.0} for image_id in image_ids})


def last_mirror(project: Project) -> Mapping[int, int]:
    """The pairs of the latest version that had any: adding a point sets them aside."""
    return next(filter(None, (Plan.of(s).mirror for s in scheme_history(project))), {})


def pair_up(names: Mapping[int, str], partners: Mapping[int, int]) -> dict[int, int]:
    """A whole mirror map from pairs given either way round. Other points lie on the midline."""
    mirror: dict[int, int] = {}
    for point, partner in partners.items():
        for one, other in ((point, partner), (partner, point)):
            if mirror.setdefault(one, other) != other:
                raise ShapewrightError(
                    f"{names[one]} mirrors both {names[mirror[one]]} and {names[other]}. "
                    "Give each point one partner."
                )
    return {point: mirror.get(point, point) for point in names}


def write_contours(contours: Sequence[Sequence[int]]) -> str:
    """One line for each contour, with points counted from 1: `37-42, 37`."""

    def ranges(contour: Sequence[int]) -> str:
        runs = groupby(enumerate(contour), lambda pair: pair[1] - pair[0])
        numbers = ([index + 1 for _, index in run] for _, run in runs)
        return ", ".join(f"{n[0]}-{n[-1]}" if len(n) > 1 else str(n[0]) for n in numbers)

    return "\n".join(map(ranges, contours))


def read_contours(text: str, n_points: int) -> list[list[int]]:
    contours = []
    for number, line in enumerate(text.splitlines(), 1):
        contour: list[int] = []
        for part in re.findall(r"[^\s,;]+", re.sub(r"\s*[-–—]\s*", "-", line)):
            match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
            first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
            if not (1 <= first <= n_points and 1 <= last <= n_points):
                raise ShapewrightError(
                    f"Line {number} of the contours has “{part}”. Write point numbers from 1 to "
                    f"{n_points}, or ranges such as 1-{n_points}."
                )
            step = 1 if last >= first else -1
            contour += range(first - 1, last - 1 + step, step)
        if len(set(contour)) == 1:
            raise ShapewrightError(f"Line {number} of the contours has one point. Give it two.")
        contours += [contour] if contour else []
    return contours


def _checked_names(typed: Sequence[str]) -> tuple[str, ...]:
    names = tuple(" ".join(name.split()) for name in typed)
    if not 1 <= len(names) <= MAX_POINTS:
        raise ShapewrightError(f"A scheme has from 1 to {MAX_POINTS:,} points.")
    seen = set()
    for number, name in enumerate(names, 1):
        if not name or name in seen:
            fault = f"is the second one called “{name}”" if name else "has no name"
            raise ShapewrightError(f"Point {number} {fault}. Give each point a name of its own.")
        seen.add(name)
    return names


@lru_cache(maxsize=2)
def _study(project: Project, stored: StoredScheme, revisions: tuple[int, ...]) -> Study:
    labels = [
        label
        for label in labels_at(project, revisions).values()
        if np.isfinite(label.sample.points[:, 0]).sum() > _POINTS_THAT_FIX_A_POSE
    ]
    if not labels:
        return Study([], None, stored.scheme)
    mean, _ = generalized_procrustes(np.array([label.sample.points for label in labels]))
    open_scheme = replace(stored.scheme, is_face=None, mirror=None)
    inferred = infer_scheme([replace(label.sample, scheme=open_scheme) for label in labels])
    return Study(labels, mean, inferred)
