"""The project's images: adding, finding and removing them."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from sqlalchemy import ColumnElement, Row, bindparam, func, insert, select, update

from shapewright.db.project import Project
from shapewright.db.queries import among
from shapewright.db.tables import images
from shapewright.engine.files import free_name

Status = Literal["unlabelled", "draft", "labelled"]


@dataclass(frozen=True)
class NewImage:
    file: str
    """From `project.keep_file("images", data, suffix)`."""
    name: str
    width: int
    height: int
    person: str | None = None
    session: str | None = None
    split: str | None = None
    scale: float | None = None
    priority: float = 0.0


@dataclass(frozen=True)
class ImageRecord:
    id: int
    path: Path
    digest: str
    name: str
    width: int
    height: int
    person: str | None
    session: str | None
    split: str | None
    skipped: bool
    scale: float | None
    """Physical units for each pixel."""
    scale_bar: Mapping[str, Any] | None
    """The `ends`, `length` and `unit` of the bar that a person measured the scale with."""
    priority: float
    """Images above 0 come first in the annotation queue."""
    status: Status
    import_id: int | None
    removed_at: float | None


@dataclass(frozen=True)
class ImageFilter:
    """Which images to take; None takes any."""

    status: Status | None = None
    skipped: bool | None = None
    person: str | None = None
    session: str | None = None
    split: str | None = None
    import_id: int | None = None
    name_contains: str = ""
    ids: Sequence[int] | None = None
    removed: bool = False

    def conditions(self) -> list[ColumnElement[bool]]:
        found: list[ColumnElement[bool]] = [
            images.c.removed_at.is_not(None) if self.removed else images.c.removed_at.is_(None)
        ]
        for name in ("status", "skipped", "person", "session", "split", "import_id"):
            if (value := getattr(self, name)) is not None:
                found.append(images.c[name] == value)
        if self.name_contains:
            found.append(images.c.name.icontains(self.name_contains, autoescape=True))
        if self.ids is not None:
            found.append(among(images.c.id, self.ids))
        return found


ALL_IMAGES = ImageFilter()


def add_images(
    project: Project, new: Sequence[NewImage], import_id: int | None = None
) -> list[int]:
    """Each image's id. Known bytes add nothing, but bring a removed image back.

    Another picture under a name that is taken is numbered: `a (2).jpg`.
    """
    digests = [PurePosixPath(image.file).stem for image in new]
    known = select(images.c.digest, images.c.id).where(among(images.c.digest, digests))
    with project.write() as connection:
        ids = {row.digest: row.id for row in connection.execute(known)}
        returning = among(images.c.id, ids.values()), images.c.removed_at.is_not(None)
        connection.execute(
            update(images).where(*returning).values(removed_at=None, import_id=import_id)
        )
        names = set(connection.scalars(select(images.c.name)))
        rows: dict[str, dict[str, Any]] = {}
        for digest, image in zip(digests, new, strict=True):
            if digest not in ids and digest not in rows:
                suffix = PurePosixPath(image.name).suffix
                name = free_name(image.name.removesuffix(suffix), suffix, names.__contains__)
                names.add(name)
                derived = {"digest": digest, "name": name, "sort_key": _sort_key(name)}
                rows[digest] = asdict(image) | derived | {"import_id": import_id}
        if rows:
            connection.execute(insert(images), list(rows.values()))
        ids = {row.digest: row.id for row in connection.execute(known)}
    return [ids[digest] for digest in digests]


def get_image(project: Project, image_id: int) -> ImageRecord | None:
    """The image, even if it was removed."""
    with project.read() as connection:
        row = connection.execute(select(images).where(images.c.id == image_id)).first()
    return None if row is None else image_record(project, row)


def images_by_digest(project: Project, digests: Sequence[str]) -> dict[str, ImageRecord]:
    """The images that have these bytes, removed ones included."""
    with project.read() as connection:
        rows = connection.execute(select(images).where(among(images.c.digest, digests)))
        return {row.digest: image_record(project, row) for row in rows}


def list_images(
    project: Project, where: ImageFilter = ALL_IMAGES, offset: int = 0, limit: int | None = None
) -> list[ImageRecord]:
    """A page of images in the order of their names."""
    query = select(images).where(*where.conditions()).order_by(images.c.sort_key, images.c.id)
    with project.read() as connection:
        rows = connection.execute(query.offset(offset).limit(limit))
        return [image_record(project, row) for row in rows]


def image_names(project: Project) -> list[str]:
    query = select(images.c.name).where(*ALL_IMAGES.conditions()).order_by(images.c.sort_key)
    with project.read() as connection:
        return list(connection.scalars(query))


def count_images(project: Project, where: ImageFilter = ALL_IMAGES) -> int:
    with project.read() as connection:
        return connection.execute(select(func.count()).where(*where.conditions())).scalar_one()


def count_by(
    project: Project, column: Literal["status", "person", "session", "split"]
) -> dict[str, int]:
    """How many images have each value."""
    value = images.c[column]
    query = select(value, func.count()).where(*ALL_IMAGES.conditions(), value.is_not(None))
    with project.read() as connection:
        return {row[0]: row[1] for row in connection.execute(query.group_by(value))}


def all_people(project: Project) -> list[str]:
    """Those of removed images too."""
    query = select(images.c.person).where(images.c.person.is_not(None)).distinct()
    with project.read() as connection:
        present = connection.scalars(query.where(images.c.removed_at.is_(None))).all()
        removed = connection.scalars(query.where(images.c.removed_at.is_not(None))).all()
    return sorted({*present, *removed})


def count_people(project: Project) -> int:
    people = select(images.c.person).where(*ALL_IMAGES.conditions(), images.c.person.is_not(None))
    with project.read() as connection:
        query = select(func.count()).select_from(people.distinct().subquery())
        return connection.execute(query).scalar_one()


def update_images(project: Project, changes: Mapping[int, Mapping[str, Any]]) -> None:
    """Set `person`, `session`, `split`, `skipped`, `scale`, `scale_bar` or `priority`, by id."""
    alike: dict[frozenset[str], list[dict[str, Any]]] = {}
    for image_id, values in changes.items():
        if values:
            alike.setdefault(frozenset(values), []).append({"image": image_id, **values})
    with project.write() as connection:
        for rows in alike.values():
            connection.execute(update(images).where(images.c.id == bindparam("image")), rows)


def remove_images(project: Project, image_ids: Sequence[int]) -> None:
    """Set images aside with their landmarks. `restore_images` undoes it."""
    now = time.time()
    update_images(project, {image_id: {"removed_at": now} for image_id in image_ids})


def restore_images(project: Project, image_ids: Sequence[int]) -> None:
    update_images(project, {image_id: {"removed_at": None} for image_id in image_ids})


def image_record(project: Project, row: Row[Any]) -> ImageRecord:
    names = (name for name in ImageRecord.__dataclass_fields__ if name != "path")
    return ImageRecord(path=project.folder / row.file, **{n: getattr(row, n) for n in names})


def _sort_key(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.casefold())
