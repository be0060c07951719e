"""Backing up a project while it is in use, and restoring it. A backup is the folder as a zip."""

import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from shapewright.db.backup import files_needed, is_sound, snapshot
from shapewright.db.project import DATABASE, Project, open_project
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_file
from shapewright.engine.formats.archives import unpack
from shapewright.engine.records import Problem, Progress, no_progress

_LOST_IMAGE = "Its file is missing. Import the image again; its landmarks are safe."
_LOST_RESULT = "Its file is missing. Train or run it again."


def backup_name(project: Project) -> str:
    return f"{project.folder.name} {time.strftime('%Y-%m-%d %H%M%S')}.zip"


def back_up(project: Project, out: Path, progress: Progress = no_progress) -> list[Problem]:
    """Write the zip `out`, whole or not at all. Returns the files that the project has lost."""
    if out.exists():
        raise ShapewrightError(f"{out} already exists, and a backup replaces nothing. Rename it.")
    with atomic_file(out) as file:
        missing = _write(project, file, out.parent, progress)
        # A file that was deleted with its row meanwhile is not lost: the snapshot is too old.
        while missing.keys() - files_needed(project).keys():
            file.seek(0)
            file.truncate()
            missing = _write(project, file, out.parent, progress)
    return _problems(missing)


def restore(backup: Path, folder: Path, progress: Progress = no_progress) -> list[Problem]:
    """Make the new project `folder`, whole or not at all. Returns the files that it lacks."""
    if not backup.is_file():
        raise ShapewrightError(f"{backup} is not a file. Give the path of a backup's .zip.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ShapewrightError(
            f"{folder} already exists, and restoring replaces nothing. Name a new folder."
        )
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder.parent) as aside:
        unpack(backup, unpacked := Path(aside, "project"), progress)
        # A backup that was unzipped and zipped again has gained a folder.
        databases = [*unpacked.glob(DATABASE), *unpacked.glob(f"*/{DATABASE}")]
        if not databases:
            raise ShapewrightError(
                f"{backup.name} is not a backup: it has no {DATABASE}. "
                "Import it instead if it holds images or landmarks."
            )
        missing = _check(databases[0].parent, backup)
        if folder.exists():
            folder.rmdir()
        databases[0].parent.rename(folder)
    return _problems(missing)


def _write(project: Project, out: BinaryIO, scratch: Path, progress: Progress) -> dict[str, str]:
    """Files are whole before a row refers to them, so those on disk cover an earlier snapshot."""
    with TemporaryDirectory(prefix=".", dir=scratch) as aside:
        progress(0.0, "Copying the landmarks")
        missing = snapshot(project, Path(aside))
        # Images go last, since training replaces models while they are being copied.
        files = sorted(project.kept_files(), key=lambda file: file.startswith("images/"))
        with ZipFile(out, "w", strict_timestamps=False) as archive:
            archive.write(Path(aside, DATABASE), DATABASE, ZIP_DEFLATED, compresslevel=1)
            for index, file in enumerate(files):
                progress(index / len(files), "Copying the files")
                try:
                    archive.write(project.folder / file, file)
                except FileNotFoundError:
                    continue
                except PermissionError:
                    cause = "cannot be read, so no backup was made. Check its permissions."
                    raise ShapewrightError(f"{project.folder / file} {cause}") from None
                missing.pop(file, None)
    return missing


def _check(folder: Path, backup: Path) -> dict[str, str]:
    try:
        project = open_project(folder)
    except ShapewrightError as error:
        # The message names the folder, which is about to go.
        raise ShapewrightError(str(error).replace(str(folder), backup.name)) from error
    with closing(project):
        if not is_sound(project):
            raise ShapewrightError(f"{backup.name} is damaged. Restore another backup.")
        present = set(project.kept_files())
        return {file: name for file, name in files_needed(project).items() if file not in present}


def _problems(missing: dict[str, str]) -> list[Problem]:
    return [
        Problem(name, _LOST_IMAGE if file.startswith("images/") else _LOST_RESULT)
        for file, name in missing.items()
    ]
