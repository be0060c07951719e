"""Carrying out an import: files first, then every row in one transaction."""

import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path

from shapewright.db.images import NewImage, add_images, images_by_digest, update_images
from shapewright.db.imports import add_import
from shapewright.db.landmarks import Landmarks
from shapewright.db.project import Project
from shapewright.db.revisions import Edit, add_objects, append_revision
from shapewright.db.schemes import current_scheme, save_scheme
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Progress, no_progress, part_of
from shapewright.workbench.tasks.import_plan import ImportPlan, PlannedImage, plan_import
from shapewright.workbench.tasks.import_scan import scan_source
from shapewright.workbench.tasks.labelling import apply_labels, labels_from_table
from shapewright.workbench.tasks.parallel import map_in_threads
from shapewright.workbench.tasks.wording import counted


def import_source(
    project: Project,
    source: Path,
    progress: Progress = no_progress,
    *,
    images: Path | None = None,
    labels: Path | None = None,
    replace: bool = False,
    pts_origin: int = 1,
) -> ImportPlan:
    """Import without a preview, and return what was done. `labels` is a CSV of people."""
    scan = scan_source(
        project, source, part_of(progress, 0, 0.6), images=images, pts_origin=pts_origin
    )
    plan = plan_import(project, scan)
    table = labels_from_table([image.name for image in scan.images], labels) if labels else {}
    apply_import(project, plan, part_of(progress, 0.6, 1), replace=replace)
    if table:
        stored = images_by_digest(project, [image.digest for image in scan.images])
        named = [image for image in scan.images if image.name in table]
        apply_labels(project, {stored[image.digest].name: table[image.name] for image in named})
    return plan


def apply_import(
    project: Project, plan: ImportPlan, progress: Progress = no_progress, *, replace: bool = False
) -> int | None:
    """Do what `plan` showed, and return the import's id unless there was nothing to do.

    `replace` covers only the person's landmarks that the plan listed.
    """
    files = map_in_threads(lambda i: _keep(project, i), plan.images, progress, "Copying image")
    listed = (arrival.existing for image in plan.images for arrival in image.conflicts)
    replaceable = {record.head.key for record in listed if record and replace}
    with project.write():
        # Someone may have annotated since the preview was made.
        current = plan_import(project, plan.scan)
        if not current.adds_something and not replaceable:
            return None
        return _write_rows(project, current, files, replaceable)


def describe(plan: ImportPlan, replace: bool) -> str:
    """What an import did, in a few sentences."""
    counts = plan.counts
    nouns = {"images": "image", "objects": "labelled object"}
    added = " and ".join(counted(counts[key], noun) for key, noun in nouns.items() if counts[key])
    sentences = [f"Added {added or 'nothing new'}."]
    if counts["unchanged"]:
        sentences.append(f"The project already had {counted(counts['unchanged'], 'object')}.")
    if counts["conflicts"]:
        objects = counted(counts["conflicts"], "object")
        verb = "Replaced the" if replace else "Kept the project's own"
        sentences.append(f"{verb} landmarks of {objects} that differed.")
    if counts["updated"]:
        sentences.append(f"Filled in what was missing for {counted(counts['updated'], 'image')}.")
    return " ".join(sentences)


def _keep(project: Project, image: PlannedImage) -> str:
    """The image's file in the project, copied there if it is not there yet."""
    found, known = image.found, image.known
    if known and not image.file_is_lost:
        return known.path.relative_to(project.folder).as_posix()
    file = project.keep_file("images", found.path.read_bytes(), (known or found).path.suffix)
    if Path(file).stem != found.digest:
        raise ShapewrightError(f"{found.name} changed during the import. Import it again.")
    return file


def _write_rows(
    project: Project, plan: ImportPlan, files: Sequence[str], replaceable: Collection[str]
) -> int:
    details = {i.known.id: i.new_details for i in plan.images if i.known and i.new_details}
    summary = {**plan.counts, "replaced": len(replaceable), "details": details}
    import_id = add_import(project, plan.scan.title, summary)
    if scheme := plan.new_scheme:
        save_scheme(project, scheme, [None] * scheme.n_points)
    new = [
        NewImage(file, image.found.name, *image.found.size, **image.found.details)
        for file, image in zip(files, plan.images, strict=True)
    ]
    image_ids = add_images(project, new, import_id)
    update_images(project, details)
    _write_landmarks(project, plan, image_ids, import_id, replaceable)
    return import_id


def _write_landmarks(
    project: Project,
    plan: ImportPlan,
    image_ids: Sequence[int],
    import_id: int,
    replaceable: Collection[str],
) -> None:
    stored = current_scheme(project)
    if stored is None:
        return
    new_objects = []
    for image_id, image in zip(image_ids, plan.images, strict=True):
        for arrival in (*image.additions, *image.conflicts):
            landmarks = Landmarks.from_sample(arrival.sample, stored.point_ids)
            edit = Edit(
                image_id, landmarks, "import", "accepted", action="Imported", import_id=import_id
            )
            if (old := arrival.existing) is None:
                new_objects.append(edit)
            elif not arrival.conflicts or old.head.key in replaceable:
                edit = dataclasses.replace(edit, object_key=old.key, parent_key=old.head.key)
                append_revision(project, edit)
    add_objects(project, new_objects)
