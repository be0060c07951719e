"""The projects that the workbench has opened, each under a key that can stand in an address.

A key stays valid after a restart, so a page that was left open can still deliver its edits.
"""

import hashlib
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from threading import RLock

from platformdirs import user_data_path

from shapewright.db import project as store
from shapewright.db.folder import is_project
from shapewright.db.project import Project
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_write
from shapewright.engine.records import Progress

SAMPLE_NAME = "Sample (rendered faces)"
_KEY_DIGITS = 16
_FORBIDDEN_IN_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|\.$')
_opened: dict[str, Project] = {}
_inodes: dict[str, int] = {}
_default_by_home: dict[Path, Path] = {}
_opening = RLock()
_making_sample = RLock()


def home() -> Path:
    """Where new projects go, and where the list of known projects is kept."""
    chosen = os.environ.get("SHAPEWRIGHT_HOME")
    return Path(chosen or user_data_path("shapewright", appauthor=False)).expanduser().resolve()


def key_of(project: Project) -> str:
    return _key(project.folder)


def project_by_key(key: str) -> Project | None:
    """The project that was opened under `key`, if it is still there."""
    if _is_open(key):
        return _opened[key]
    folder = next((folder for folder in known_folders() if _key(folder) == key), None)
    return None if folder is None else open_project(folder)


def known_folders() -> list[Path]:
    """The folders of the projects opened so far, the latest first."""
    notes = sorted((home() / "known").glob("*.path"), key=lambda n: n.stat().st_mtime, reverse=True)
    return [folder for note in notes if is_project(folder := Path(os.fsdecode(note.read_bytes())))]


def open_project(folder: str | Path, *, create: bool = False) -> Project:
    """Open a project for the workbench's pages and routes, and remember it."""
    folder = Path(folder).expanduser().resolve()
    key = _key(folder)
    with _opening:
        if not _is_open(key):
            _opened[key] = store.open_project(folder) if create else open_existing(folder)
            _inodes[key] = (folder / store.DATABASE).stat().st_ino
        # Without a writable home, the project works all the same until the server stops.
        with suppress(ShapewrightError):
            atomic_write(home() / "known" / f"{key}.path", os.fsencode(folder))
        return _opened[key]


def open_existing(folder: Path) -> Project:
    """Open a project without creating it or remembering it."""
    if not is_project(folder):
        raise ShapewrightError(
            f"{folder} is not a project: it has no {store.DATABASE}. "
            "Check the path, or create a project and import images into it."
        )
    return store.open_project(folder)


def create_project(name: str, parent: str | Path | None = None) -> Project:
    return open_project(new_folder(name, parent), create=True)


def new_folder(name: str, parent: str | Path | None = None) -> Path:
    """Where a new project of this name goes."""
    name = name.strip()
    if not name or _FORBIDDEN_IN_NAMES.search(name):
        raise ShapewrightError(
            "A project's name is also its folder's. Give one with no dot at either end and none "
            'of < > : " / \\ | ? *'
        )
    folder = Path(parent or home() / "projects").expanduser() / name
    if folder.exists():
        raise ShapewrightError(f"{folder} already exists. Choose another name, or open it.")
    return folder


def set_default(project: Project) -> None:
    _default_by_home[home()] = project.folder


def default_project() -> Project | None:
    """What a new tab shows: the project named at the start, or else the one opened last."""
    if (named := _default_by_home.get(home())) and is_project(named):
        return project_by_key(_key(named)) or open_project(named)
    for folder in known_folders():
        # A damaged project must not lock a person out of the others.
        with suppress(ShapewrightError):
            return open_project(folder)
    return None


def open_sample(progress: Progress) -> Project:
    """The sample project, which is made aside on first use and then moved into place whole."""
    from shapewright.workbench.tasks.sample import fill_sample_project

    folder = home() / "projects" / SAMPLE_NAME
    with _making_sample:
        if not is_project(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            unfinished = Path(mkdtemp(prefix=".", dir=folder.parent))
            try:
                fill_sample_project(unfinished, progress)
                unfinished.rename(folder)
            finally:
                shutil.rmtree(unfinished, ignore_errors=True)
    return open_project(folder)


def _is_open(key: str) -> bool:
    """False once a copy has taken the project's place: edits would go to the file that left."""
    try:
        return (_opened[key].folder / store.DATABASE).stat().st_ino == _inodes[key]
    except (KeyError, OSError):
        return False


def _key(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:_KEY_DIGITS]
