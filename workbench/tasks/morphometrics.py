"""The morphometrics of a project's accepted labels, and their tables."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import PurePosixPath

import numpy as np

from shapewright.db.images import ImageFilter, ImageRecord, list_images
from shapewright.db.labels import labels_at, spread_of_labels
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.formats.tables import write_table
from shapewright.engine.morphometrics import Morphometrics, analyze
from shapewright.workbench.tasks.wording import counted


@dataclass(frozen=True, eq=False)
class Study:
    shapes: Morphometrics
    numbers: tuple[int, ...]
    """Of each object within its image, from 1."""
    units: tuple[str | None, ...]
    """Of each object's scale, where a scale bar names it. Imported scales name none."""

    @property
    def point_names(self) -> list[str]:
        names = self.shapes.samples[0].scheme.point_names
        return [names[index] for index in self.shapes.used]

    def groupings(self) -> dict[str, list[str | None]]:
        """Each object's label, for every kind of label that tells some objects apart."""
        samples = self.shapes.samples
        kinds: dict[str, list[str | None]] = {
            "Person": [sample.person for sample in samples],
            "Folder": [PurePosixPath(sample.name).parent.name or None for sample in samples],
            "Session": [sample.session for sample in samples],
            "Split": [sample.split for sample in samples],
            "Side": ["mirror image" if each else "as most" for each in self.shapes.reflected],
        }
        return {kind: labels for kind, labels in kinds.items() if len(set(labels)) > 1}

    def notes(self) -> list[str]:
        """What a reader of the tables must know."""
        shapes, notes = self.shapes, []
        if count := int(shapes.estimated.any(axis=1).sum()):
            notes.append(f"Absent points were estimated in {counted(count, 'object')}.")
        if count := int(shapes.reflected.sum()):
            notes.append(f"Mirrored to face as most do: {counted(count, 'object')}.")
        units = [unit for unit, s in zip(self.units, shapes.samples, strict=True) if s.scale]
        if not units:
            notes.append("No image has a scale, so sizes are only in pixels.")
        elif unscaled := len(shapes.samples) - len(units):
            notes.append(f"With no scale, and so no physical size: {counted(unscaled, 'object')}.")
        if len(set(units)) > 1:
            named = ", ".join(sorted({unit or "not stated" for unit in units}))
            notes.append(f"Physical sizes may not be comparable: their units are {named}.")
        return notes

    def coordinates_csv(self) -> bytes:
        header = [f"{name}_{axis}" for name in self.point_names for axis in "xy"]
        return self._table(header, (shape.ravel().tolist() for shape in self.shapes.coordinates))

    def sizes_csv(self) -> bytes:
        """Pixels and physical units never share a column."""
        objects = zip(self.shapes.sizes.tolist(), self.shapes.samples, self.units, strict=True)
        rows = ([size, s.scale, s.scale and size * s.scale, unit] for size, s, unit in objects)
        return self._table(["centroid_size_pixels", "scale", "centroid_size", "unit"], rows)

    def scores_csv(self) -> bytes:
        header = [f"PC{number}" for number in range(1, len(self.shapes.variances) + 1)]
        return self._table(header, self.shapes.scores.tolist())

    def components_csv(self) -> bytes:
        shapes = self.shapes
        header = [f"{name}_{axis}" for name in self.point_names for axis in "xy"]
        figures = np.c_[shapes.variances, shapes.variances / shapes.variances.sum()].tolist()
        rows = [["mean", None, None, *shapes.mean.ravel().tolist()]]
        rows += [
            [f"PC{index + 1}", *figures[index], *component.ravel().tolist()]
            for index, component in enumerate(shapes.components)
        ]
        return write_table(["component", "variance", "share", *header], rows)

    def _table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
        shapes = self.shapes
        about = ["image", "object", "id", "person", "session", "split"]
        marks = np.c_[shapes.reflected, shapes.estimated.sum(axis=1)].tolist()
        lines = (
            [s.name, number, s.specimen, s.person, s.session, s.split, *marked, *row]
            for s, number, marked, row in zip(
                shapes.samples, self.numbers, marks, rows, strict=True
            )
        )
        return write_table([*about, "reflected", "estimated_points", *header], lines)


def study_of(project: Project, estimate_absent: bool = True, limit: int = sys.maxsize) -> Study:
    """Of all labels, or of `limit` from all over the project.

    Computed again only when a label, or what the tables say of an image, has changed.
    """
    revisions = spread_of_labels(project, limit)
    images = list_images(project, ImageFilter(ids=_image_ids(project, revisions)))
    units = _units(project, images)
    details = tuple((i.name, i.person, i.session, i.split, i.scale) for i in images)
    return _study(project, estimate_absent, revisions, units, (current_scheme(project), details))


def _units(project: Project, images: Sequence[ImageRecord]) -> tuple[tuple[int, str | None], ...]:
    """By image id. An image that was given another's scale has the unit of that one's bar."""
    borrowed = any(image.scale and not image.scale_bar for image in images)
    lenders = list_images(project) if borrowed else []
    bars = {image.scale: image.scale_bar for image in lenders if image.scale_bar}
    own = {image.id: image.scale_bar or bars.get(image.scale) or {} for image in images}
    return tuple((image_id, bar.get("unit") or None) for image_id, bar in own.items())


@lru_cache(maxsize=2)
def _image_ids(project: Project, revisions: tuple[int, ...]) -> list[int]:
    return [label.image_id for label in labels_at(project, revisions).values()]


@lru_cache(maxsize=2)
def _study(
    project: Project,
    estimate_absent: bool,
    revisions: tuple[int, ...],
    units: Sequence[tuple[int, str | None]],
    _version: object,
) -> Study:
    labels, unit_of = labels_at(project, revisions).values(), dict(units)
    about = {
        label.sample: (number, unit_of.get(image_id))
        for image_id, in_image in groupby(labels, lambda label: label.image_id)
        for number, label in enumerate(in_image, 1)
    }
    shapes = analyze(list(about), estimate_absent)
    return Study(shapes, *zip(*map(about.__getitem__, shapes.samples), strict=True))
