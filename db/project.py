"""Opening a project folder, and its transactions."""

import hashlib
import os
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection, Engine, NullPool, QueuePool, create_engine, inspect
from sqlalchemy.exc import DBAPIError

from shapewright.db.folder import DATABASE
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_write

FORMAT = "0001"
"""The newest migration. Knowing it spares most starts the import of Alembic."""

KEPT_FILE = re.compile(r"\w+/([0-9a-f]{2})/\1[0-9a-f]{62}(\.[^/\\]*)?|tracks/[0-9a-f]{32}/\w[\w.]*")
"""The relative paths of our own files. The folder may also hold a person's."""

_WAIT_SECONDS = 600
_REMEDIES = {
    sqlite3.SQLITE_FULL: "Free some disk space and try again.",
    sqlite3.SQLITE_IOERR: "Check that the disk is connected and has free space.",
    sqlite3.SQLITE_READONLY: "Make the folder writable, or work on a copy.",
    sqlite3.SQLITE_CANTOPEN: "Check that the folder is there and writable.",
    sqlite3.SQLITE_BUSY: "Close the other program that is writing to it.",
    sqlite3.SQLITE_NOTADB: "Restore it from a backup.",
    sqlite3.SQLITE_CORRUPT: "Restore it from a backup.",
}


@dataclass(frozen=True, eq=False)
class Project:
    """An open project. Threads may share it; another process opens its own."""

    folder: Path
    engine: Engine = field(repr=False)
    _thread: threading.local = field(default_factory=threading.local, repr=False)

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view. It never waits for a writer."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that waits its turn. Store calls inside it succeed or fail as one."""
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        if outer := getattr(self._thread, "connection", None):
            yield outer
            return
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql(begin)
                self._thread.connection = connection
                yield connection
        except DBAPIError as error:
            remedy = _REMEDIES.get(getattr(error.orig, "sqlite_errorcode", 0) & 0xFF)
            if remedy is None:
                raise
            raise ShapewrightError(f"{self.folder / DATABASE}: {error.orig}. {remedy}") from error
        finally:
            self._thread.connection = None

    def keep_file(self, kind: str, data: bytes, suffix: str) -> str:
        """Store bytes in the folder `kind` under their SHA-256; returns the relative path."""
        digest = hashlib.sha256(data).hexdigest()
        file = f"{kind}/{digest[:2]}/{digest}{suffix.lower()}"
        path = self.folder / file
        if not path.exists():
            atomic_write(path, data)
        return file

    def kept_files(self) -> list[str]:
        """The relative paths of the images, models, results and videos that are on disk."""
        found = (path.relative_to(self.folder).as_posix() for path in self.folder.glob("*/*/*"))
        return sorted(filter(KEPT_FILE.fullmatch, found))

    def close(self) -> None:
        self.engine.dispose()


def open_project(folder: str | Path) -> Project:
    """Open the project in `folder`, creating it or bringing its format up to date."""
    folder = Path(folder).expanduser().resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ShapewrightError(f"{folder}: {error.strerror}. Choose another folder.") from error
    path = folder / DATABASE
    # Without a pool, a read-only project takes edits as soon as it is made writable.
    pool = {"poolclass": QueuePool, "max_overflow": -1}
    options = {"poolclass": NullPool} if _is_read_only(path) else pool
    engine = create_engine("sqlite://", creator=lambda: connect(path), **options)
    project = Project(folder, engine)
    try:
        if (found := stored_format(project)) != FORMAT:
            from shapewright.db.migrations import migrate

            migrate(project, found)
    except BaseException:
        project.close()
        raise
    return project


def stored_format(project: Project) -> str | None:
    """The last migration that was applied; None in a new project."""
    with project.read() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def connect(path: Path) -> sqlite3.Connection:
    """A plain connection, for what cannot happen inside a transaction."""
    # SQLite reads a WAL database through files that it makes beside it, unless it is immutable.
    frozen = _is_read_only(path) and not Path(f"{path}-wal").exists()
    connection = sqlite3.connect(
        f"{path.as_uri()}?immutable=1" if frozen else path,
        timeout=_WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        uri=frozen,
    )
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")
    return connection


def _is_read_only(path: Path) -> bool:
    return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
