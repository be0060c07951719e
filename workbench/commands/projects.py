"""`backup`, `restore` and `delete`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shapewright.workbench.commands import options
from shapewright.workbench.commands.terminal import list_problems, progress_bar, say


def backup(
    out: Annotated[
        Path, Argument(metavar="OUT", help="A new .zip, or a folder to put a dated one in.")
    ],
    project: options.ProjectFolder,
) -> None:
    """Copy a whole project into one file, even while it is open."""
    from shapewright.workbench.tasks.backup import back_up, backup_name
    from shapewright.workbench.tasks.projects import open_existing

    with closing(open_existing(project)) as opened, progress_bar() as progress:
        path = out if out.suffix.lower() == ".zip" else out / backup_name(opened)
        lost = back_up(opened, path, progress)
    list_problems("Not in the backup", lost)
    print(path)


def restore(
    backup: Annotated[Path, Argument(metavar="BACKUP", help="A backup's .zip file.")],
    project: Annotated[Path, Option(metavar="DIR", help="A new folder for the project.")],
) -> None:
    """Make a new project from a backup."""
    from shapewright.workbench.tasks.backup import restore

    with progress_bar() as progress:
        lost = restore(backup, project, progress)
    list_problems("Not in the backup", lost)
    print(f"Restored {backup.name} as {project}.")


def delete(
    project: options.ProjectFolder,
    image: Annotated[
        list[str] | None, Option(metavar="NAME", help="An image to delete. Can be repeated.")
    ] = None,
    person: Annotated[
        list[str] | None, Option(metavar="NAME", help="Delete this person's images. Likewise.")
    ] = None,
    with_models: Annotated[
        bool, Option("--with-models", help="Delete the models that were trained on them too.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Delete, instead of listing what would go.")] = False,
) -> None:
    """Delete images or people for good, with their landmarks and the results that show them."""
    from shapewright.workbench.tasks.erasing import erase
    from shapewright.workbench.tasks.erasing_plan import Request, images_named, plan_erasure
    from shapewright.workbench.tasks.projects import open_existing

    with closing(open_existing(project)) as opened:
        request = Request(images_named(opened, image or (), person or ()), with_models=with_models)
        erasure = erase(opened, request) if yes else plan_erasure(opened, request)
    print("Deleted for good:" if yes else "Would delete for good:")
    print("\n".join(f"  {line}" for line in erasure.lines()))
    if erasure.trained:
        print("Trained on these images, and kept:")
        print("\n".join(f"  {record.name}" for record in erasure.trained))
    if not yes:
        say("Nothing was deleted. To go ahead, add --yes; it cannot be undone.")
