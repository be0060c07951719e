"""What deleting images, models or results for good would take with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from shapewright.db.erasing import runs_that_read
from shapewright.db.images import ImageFilter, ImageRecord, list_images
from shapewright.db.imports import list_imports
from shapewright.db.models import ModelRecord, list_models, removed_models
from shapewright.db.project import Project
from shapewright.db.runs import Run, get_run, list_runs
from shapewright.engine.errors import ShapewrightError
from shapewright.workbench.tasks.held_out import held_out_of
from shapewright.workbench.tasks.wording import counted, moment

_KINDS = {
    "compare-color": "Color comparison",
    "recognize": "Recognition experiment",
    "recognizer": "Recognizer",
    "track": "Tracked video",
}
_MOST_NAMED = 5


@dataclass(frozen=True)
class Request:
    image_ids: Sequence[int] = ()
    model_ids: Sequence[int] = ()
    run_ids: Sequence[int] = ()
    with_models: bool = False
    """Whether the models that were trained on the images go too."""


@dataclass(frozen=True)
class Erasure:
    images: Sequence[ImageRecord]
    models: Sequence[ModelRecord]
    runs: Sequence[Run]
    old_databases: Sequence[Path]
    """The copies that were made before migrations. They hold the images' landmarks."""
    trained: Sequence[ModelRecord]
    """The models that learned from the images, and stay."""

    def lines(self) -> list[str]:
        """All that goes, for a person to read."""
        names = [image.name for image in self.images[:_MOST_NAMED]]
        names += ["…"] if len(self.images) > _MOST_NAMED else []
        images = f"{counted(len(self.images), 'image')} and all landmarks: {', '.join(names)}"
        return [
            *([images] if self.images else []),
            *(f"The model “{record.name}”" for record in self.models),
            *map(title_of, self.runs),
            *(f"{path.name}, from before an update" for path in self.old_databases),
        ]


def title_of(run: Run) -> str:
    name = f" “{run.name}”" if run.name else ""
    return f"{_KINDS.get(run.kind, 'Run')}{name} of {moment(run.created_at)}"


def every_image(project: Project, ids: Sequence[int] | None = None) -> list[ImageRecord]:
    """Removed ones included."""
    filters = (ImageFilter(ids=ids, removed=removed) for removed in (False, True))
    return [image for where in filters for image in list_images(project, where)]


def images_named(project: Project, names: Sequence[str], people: Sequence[str]) -> list[int]:
    """The ids of these images and of all images of these people. Nothing is guessed."""
    if not names and not people:
        raise ShapewrightError("Say what to delete, with --image or --person.")
    found = [i for i in every_image(project) if i.name in names or i.person in people]
    unknown = [f"image {name}" for name in set(names) - {image.name for image in found}]
    unknown += [f"person {name}" for name in set(people) - {image.person for image in found}]
    if unknown:
        raise ShapewrightError(
            f"{project.folder.name} has no {min(unknown)}, so nothing was deleted. "
            "Spell it as the Data page does."
        )
    return [image.id for image in found]


def plan_erasure(project: Project, request: Request) -> Erasure:
    with project.read():
        images = every_image(project, request.image_ids)
        readers = runs_that_read(project, request.image_ids)
        records = [*list_models(project), *removed_models(project)]
        trained = [r for r in records if r.run_id in readers and _learned(project, r, images)]
        going = {r.id for r in trained if request.with_models or _shows(project, r, images)}
        going |= set(request.model_ids)
        return Erasure(
            images,
            [record for record in records if record.id in going],
            _results(project, images, readers | set(request.run_ids)),
            sorted(project.folder.glob("backup-[0-9][0-9][0-9][0-9].sqlite")) if images else (),
            [record for record in trained if record.id not in going],
        )


def _learned(project: Project, record: ModelRecord, images: Sequence[ImageRecord]) -> bool:
    """False for a model that was only tested on the images."""
    if (held_out := held_out_of(project, record)) is None:
        return True
    rows = np.isin(held_out.image_ids, [image.id for image in images])
    return not (rows.any() and held_out.in_test[rows].all())


def _shows(project: Project, record: ModelRecord, images: Sequence[ImageRecord]) -> bool:
    """Whether the model's template is one of the photos themselves, instead of a mean."""
    settings = {} if record.run_id is None else get_run(project, record.run_id).settings
    names = {name.casefold() for i in images for name in (i.name, PurePosixPath(i.name).name)}
    return (settings.get("template_image") or "").casefold() in names


def _results(project: Project, images: Sequence[ImageRecord], run_ids: set[int]) -> list[Run]:
    """These runs, the videos that the images are frames of, and what was built from them."""
    batches = {image.import_id for image in images}
    sources = {batch.source for batch in list_imports(project) if batch.id in batches}
    return [
        run
        for run in (*list_runs(project), *list_runs(project, removed=True))
        if run.kind != "train"
        and (
            run.id in run_ids
            or run.settings.get("run_id") in run_ids
            or (run.kind == "track" and f"Frames of {run.name}" in sources)
        )
    ]
