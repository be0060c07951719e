"""`import`, `export` and `convert`."""

from contextlib import closing
from typing import Annotated, Literal

from typer import Option

from shapewright.workbench.commands import options
from shapewright.workbench.commands.terminal import list_problems, progress_bar, say


def import_(
    source: options.Source,
    project: options.ProjectFolder,
    images: options.Images = None,
    labels: options.LabelsTable = None,
    replace: Annotated[
        bool, Option("--replace", help="Replace the project's landmarks where they differ.")
    ] = False,
    pts_origin: options.PtsOrigin = 1,
) -> None:
    """Add images and landmarks to a project, creating it if need be."""
    from shapewright.db.project import open_project
    from shapewright.engine.errors import ShapewrightError
    from shapewright.workbench.commands.reading import read_table_for
    from shapewright.workbench.tasks.importing import describe, import_source
    from shapewright.workbench.tasks.wording import counted

    if not source.exists():
        raise ShapewrightError(f"{source} does not exist. Check the path.")
    with closing(open_project(project)) as opened, progress_bar() as progress:
        plan = import_source(
            opened,
            source,
            progress,
            images=images,
            labels=labels,
            replace=replace,
            pts_origin=pts_origin,
        )
    list_problems("Skipped", plan.problems)
    if not plan.images or (plan.problems and not any(plan.counts.values())):
        raise ShapewrightError(f"Nothing in {source} could be imported. Correct the above.")
    print(describe(plan, replace))
    if labels:
        table = read_table_for([image.found.name for image in plan.images], labels)
        say(f"Took the labels of {counted(len(table), 'image')} from {labels.name}.")
    if plan.counts["conflicts"] and not replace:
        differing = [image.found.name for image in plan.images if image.conflicts]
        list_problems("Landmarks that differ from the project's", differing)
        say("To take the imported ones instead, add --replace.")


def export(
    out: options.Out,
    project: options.ProjectFolder,
    format: options.Format,
    content: Annotated[
        Literal["labels", "fits", "both"],
        Option(help="Accepted labels, model-labelled fits to the remaining images, or both."),
    ] = "labels",
    with_images: options.WithImages = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a project's landmarks in another tool's format."""
    from shapewright.engine.formats.registry import format_named
    from shapewright.workbench.tasks.exporting import select_landmarks
    from shapewright.workbench.tasks.landmark_files import write_landmarks
    from shapewright.workbench.tasks.projects import open_existing

    format_named(format)
    with closing(open_existing(project)) as opened, progress_bar() as progress:
        selection = select_landmarks(opened, content, progress)
        lost = write_landmarks(
            selection, out, format, with_images=with_images, overwrite=overwrite, progress=progress
        )
    list_problems("Left out", lost)
    print(f"Wrote {selection} to {out}.")


def convert(
    source: options.Source,
    out: options.Out,
    format: options.Format,
    images: options.Images = None,
    with_images: options.WithImages = False,
    overwrite: options.Overwrite = False,
    pts_origin: options.PtsOrigin = 1,
) -> None:
    """Write landmarks in another format, without a project."""
    from shapewright.engine.formats.registry import format_named
    from shapewright.workbench.commands.reading import read_labelled
    from shapewright.workbench.tasks.landmark_files import Selection, write_landmarks
    from shapewright.workbench.tasks.wording import counted

    format_named(format)
    selection = Selection(read_labelled(source, images, pts_origin=pts_origin), (), ())
    with progress_bar() as progress:
        lost = write_landmarks(
            selection, out, format, with_images=with_images, overwrite=overwrite, progress=progress
        )
    list_problems("Left out", lost)
    print(f"Wrote {counted(len(selection.samples), 'object')} to {out}.")
