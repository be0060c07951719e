"""Changing a project's scheme. Labels follow their points by id, so none is lost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Self

from shapewright.db.images import update_images
from shapewright.db.objects import accepted_without
from shapewright.db.project import Project
from shapewright.db.schemes import StoredScheme, current_scheme, save_scheme, scheme_history
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Scheme

MAX_POINTS = 5000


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
