"""Creating a project's tables, and bringing older ones up to date."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from shapewright.db.folder import DATABASE
from shapewright.db.project import Project
from shapewright.engine.errors import ShapewrightError

SCRIPTS = Path(__file__).parent
_ALEMBIC = threading.Lock()  # Alembic keeps the running migration in module globals.


def migrate(project: Project, found: str | None) -> None:
    """Upgrade from the format `found` in one transaction, after a backup."""
    config = Config()
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if found is not None and found not in known:
        raise ShapewrightError(
            f"{project.folder} was saved by a newer release of Shapewright (format {found}), "
            "and has not been changed. Update Shapewright to open it."
        )
    with _ALEMBIC:
        with closing(sqlite3.connect(project.folder / DATABASE)) as database:
            if found is None:
                database.execute("PRAGMA journal_mode = WAL")
            else:
                with closing(sqlite3.connect(project.folder / f"backup-{found}.sqlite")) as backup:
                    database.backup(backup)
        with project.write() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
