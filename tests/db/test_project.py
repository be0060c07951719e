import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.exc import IntegrityError

from shapewright.db import migrations
from shapewright.db import project as store
from shapewright.db.images import list_images
from shapewright.db.objects import image_history
from shapewright.db.project import DATABASE, FORMAT, open_project, stored_format
from shapewright.db.revisions import Edit, append_revision
from shapewright.db.settings import get_setting, set_setting
from shapewright.db.tables import metadata
from shapewright.engine.errors import ShapewrightError
from tests.db.conftest import add_named, triangle

NEXT_MIGRATION = f"""
from alembic import op
revision, down_revision = "next", "{FORMAT}"
def upgrade():
    op.execute("DELETE FROM settings")
    %s
"""


def test_the_migrations_build_exactly_the_tables(project):
    with project.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    assert ScriptDirectory(migrations.SCRIPTS).get_current_head() == FORMAT


def test_commits_are_durable_and_references_are_checked(project):
    with project.read() as connection:
        pragmas = ("journal_mode", "synchronous")
        assert [connection.exec_driver_sql(f"PRAGMA {p}").scalar() for p in pragmas] == ["wal", 2]
    with pytest.raises(IntegrityError):
        append_revision(project, Edit(404, triangle(0), "editor", "draft"))


def test_a_moved_project_finds_its_files(project, tmp_path):
    add_named(project, "测试/é & a.jpg")
    project.close()
    with closing(open_project(shutil.move(project.folder, tmp_path / "100% new?#"))) as moved:
        assert list_images(moved)[0].path.read_text("utf-8") == "测试/é & a.jpg"


def test_a_newer_project_is_refused_untouched(project):
    with project.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    project.close()
    before = {path.name: path.read_bytes() for path in project.folder.iterdir()}
    with pytest.raises(ShapewrightError, match="newer release"):
        open_project(project.folder)
    assert {path.name: path.read_bytes() for path in project.folder.iterdir()} == before


def test_another_kind_of_file_is_named(tmp_path):
    (tmp_path / DATABASE).write_text("not a database\n" * 100)
    with pytest.raises(ShapewrightError, match=f"{DATABASE}.*backup"):
        open_project(tmp_path)


@pytest.fixture
def next_release(project, tmp_path, monkeypatch):
    def release(last_line):
        scripts = shutil.copytree(migrations.SCRIPTS, tmp_path / "scripts")
        (scripts / "versions" / "next.py").write_text(NEXT_MIGRATION % last_line)
        monkeypatch.setattr(migrations, "SCRIPTS", scripts)
        monkeypatch.setattr(store, "FORMAT", "next")
        set_setting(project, "kept", "yes")
        return open_project(project.folder)

    return release


def test_a_migration_backs_up_first(project, next_release):
    with closing(next_release("pass")) as migrated:
        assert (stored_format(migrated), get_setting(migrated, "kept")) == ("next", None)
    with closing(sqlite3.connect(project.folder / f"backup-{FORMAT}.sqlite")) as backup:
        assert backup.execute("SELECT value FROM settings").fetchall() == [('"yes"',)]


def test_a_failed_migration_changes_nothing(project, next_release):
    with pytest.raises(ZeroDivisionError):
        next_release("1 / 0")
    assert (stored_format(project), get_setting(project, "kept")) == (FORMAT, "yes")


@pytest.mark.parametrize("value", [0, 7, 2.5, "7", False, [1], {"a": None}])
def test_a_setting_keeps_its_type(project, value):
    set_setting(project, "name", value)
    found = get_setting(project, "name", "default")
    assert (found, type(found)) == (value, type(value))


def test_a_save_that_fails_midway_leaves_the_earlier_state(project):
    (image,) = add_named(project, "a.jpg")
    with pytest.raises(OSError, match="midway"), project.write():
        append_revision(project, Edit(image, triangle(0), "editor", "accepted"))
        raise OSError("midway")
    assert image_history(project, image) == []
    assert list_images(project)[0].status == "unlabelled"


def test_threads_and_processes_wait_their_turn(project):
    count_up = """
for _ in range(25):
    with project.write():
        set_setting(project, "count", get_setting(project, "count", 0) + 1)
"""
    start = """import sys
from shapewright.db.project import open_project
from shapewright.db.settings import *
project = open_project(sys.argv[1])
print(flush=True)"""
    command = [sys.executable, "-c", start + count_up, project.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as other, ThreadPoolExecutor(4) as pool:
        other.stdout.readline()
        list(pool.map(lambda _: exec(count_up, {**globals(), "project": project}), range(4)))
    assert get_setting(project, "count") == 125
