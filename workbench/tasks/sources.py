"""Reading what a person points at: a folder, an annotation file, a zip, a project or uploads."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO

from shapewright.db.folder import DATABASE, is_project
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import absolute
from shapewright.engine.formats import archives, read_dataset
from shapewright.engine.formats.locating import files_under
from shapewright.engine.images import is_image
from shapewright.engine.records import Dataset, Progress, no_progress


def project_folder(source: Path) -> Path | None:
    """The project that `source` names, by its folder or its database."""
    folder = source.parent if source.name == DATABASE else source
    return folder if is_project(folder) else None


def read_source(
    source: Path, images: Path | None = None, progress: Progress = no_progress, pts_origin: int = 1
) -> Dataset:
    """The labelled objects there. A project gives those that a person accepted."""
    if folder := project_folder(source):
        from shapewright.db.labels import accepted_labels
        from shapewright.workbench.tasks.projects import open_existing

        with closing(open_existing(folder)) as project:
            return Dataset(tuple(label.sample for label in accepted_labels(project)))
    return read_dataset(source, images=images, progress=progress, pts_origin=pts_origin)


def image_files(sources: Sequence[Path]) -> dict[Path, str]:
    """The images among these files, folders and projects, each with a name that tells it apart."""
    stored: dict[Path, str] = {}
    roots: dict[Path, Path] = {}
    for source in map(absolute, sources):
        if folder := project_folder(source):
            from shapewright.db.images import list_images
            from shapewright.workbench.tasks.projects import open_existing

            with closing(open_existing(folder)) as project:
                stored |= {image.path: image.name for image in list_images(project)}
        elif source.is_dir():
            paths = (path for path in files_under(source) if is_image(path))
            roots |= {path: source for path in paths if not is_stored_copy(path)}
        elif is_image(source) or not source.exists():
            roots[source] = source.parent
    names = {path: path.relative_to(root).as_posix() for path, root in roots.items()}
    if len(set(names.values())) < len(names):
        names = names_under(roots, list(set(roots.values())))
    return stored | names


def names_under(paths: Iterable[Path], folders: Sequence[Path]) -> dict[Path, str]:
    """Each path as seen from the deepest folder that holds all of `folders`."""
    root = os.path.commonpath(folders) if folders else ""
    return {path: path.relative_to(root).as_posix() for path in paths}


def is_stored_copy(path: Path) -> bool:
    """Whether this image is a project's own copy, in a project inside the folder being read."""
    return path.parent.parent.name == "images" and is_project(path.parents[2])


def save_uploads(uploads: Sequence[tuple[str, IO[bytes]]], folder: Path) -> Path:
    """Put uploaded files into `folder` under their own paths, and unpack the zips among them.

    Returns what to import: the one folder that was uploaded, or else `folder`.
    """
    for name, content in uploads:
        parts = [part.replace(":", "_") for part in re.split(r"[/\\]", name) if part.strip(". ")]
        path = folder.joinpath(*parts)
        if path.exists():
            raise ShapewrightError(
                f"Two of the files are named {name}. Upload them one after the other, or upload "
                "the folder that holds both."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        content.seek(0)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        if path.suffix.lower() == ".zip":
            archives.unpack(path, folder if len(uploads) == 1 else path.with_suffix(""))
            path.unlink()
    entries = [entry for entry in folder.iterdir() if not archives.is_clutter(entry.name)]
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else folder
